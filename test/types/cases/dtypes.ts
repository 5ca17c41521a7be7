import * as c from "cotangent";
import type { ComplexDType, DType, FloatDType, HalfDType, NDArray } from "cotangent";

declare let shown: "shown";
declare const bare: NDArray;
const z = c.complex(c.ones([3]), 2);
const half = c.ones([3], { dtype: "float16" });
const bytes = c.ones([3], { dtype: "uint8" });

shown = z; // is NDArray<[3], "complex64">
shown = c.array([{ re: 1, im: 2 }, 3]); // is NDArray<[2], "complex64">
shown = c.exp(z.mul(c.ones([], { dtype: "float64" }))); // is NDArray<[3], "complex128">
shown = [c.abs(z), c.angle(z), c.variance(z)] as const; // is readonly [NDArray<[3], "float32">, NDArray<[3], "float32">, NDArray<[], "float32">]
shown = z.sum().item(); // is Complex
shown = z.toArray(); // is Complex[]
shown = z.dataSync(); // is Float32Array<ArrayBuffer>
shown = c.grad((w: typeof z) => c.abs(w).sum())(z); // is NDArray<[3], "complex64">
shown = c.linalg.solve(c.eye(3), z); // is NDArray<[3], "complex64">
shown = c.complex(bare, 1); // is NDArray<Shape, ComplexDType>
c.less(z, 1); // refused: less: needs real numbers, got complex64
c.floor(z); // refused: floor: needs real numbers, got complex64
c.sort(z); // refused: sort: needs real numbers, got complex64
c.at(c.zeros([3]), [0, 1, 2]).set(z); // refused: cannot write complex64 into an array of float32

shown = c.tanh(half.mul(0.5).add(c.arange(3))); // is NDArray<[3], "float16">
shown = half.add(half.astype("bfloat16")); // is NDArray<[3], "float32">
shown = half.dataSync(); // is Float32Array<ArrayBuffer>
shown = bytes.add(1); // is NDArray<[3], "uint8">
shown = bytes.sum(); // is NDArray<[], "uint32">
shown = bytes.div(255); // is NDArray<[3], "float32">
shown = bytes.astype("int8").dataSync(); // is Int8Array<ArrayBuffer>
shown = c.array(new BigInt64Array(2)); // is NDArray<[number], "int32">
bytes.add(bytes.astype("int8")); // refused: add: int8 and uint8 have no common dtype

// An array of unknown dtype may be any of these, and reads as one of the usual ones.
export const all: NDArray[] = [z, half, bytes];
shown = bare.item(); // is number
export const data: Float32Array | Float64Array | Int32Array | Uint32Array | Uint8Array = bare.dataSync();

export function generic<H extends FloatDType | HalfDType, Z extends ComplexDType, D extends DType>(
  x: NDArray<[3], H>,
  w: NDArray<[3], Z>,
  y: NDArray<[3], D>,
) {
  shown = c.exp(x.mul(2)); // is NDArray<[3], H>
  shown = c.conj(w.mul(w)); // is NDArray<[3], Z>
  shown = c.abs(y); // is NDArray<[3], D>
  shown = y.toArray(); // is number[]
}

// Programs that know only the usual five.
const BYTES: Record<DType, number> = { float32: 4, float64: 8, int32: 4, uint32: 4, bool: 4 };
const same = <S, D extends DType>(x: NDArray<S, D>): NDArray<S, D> => x;
shown = BYTES[bare.dtype]; // is number
shown = c.sin(bare).dtype; // is DType
shown = z.dtype; // is "complex64"
export const usual: NDArray<c.Shape, DType>[] = [bare, same(bare), c.sin(bare)];
export const any: NDArray[] = [z, half, bytes, ...usual];
export const named: c.AnyDType[] = [z.dtype, half.dtype, bare.dtype];
export const narrowed: NDArray<c.Shape, "float32"> = bare; // refused: not assignable
