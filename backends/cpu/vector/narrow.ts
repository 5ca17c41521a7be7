/** Elements of one or two bytes, to and from the 32-bit lanes in which they are computed. */
import { bytesPerElement, computeDTypeOf, isSigned, type AnyDType } from "../../../core/dtype.js";
import type { FunctionBuilder, Local, Place } from "../code/function.js";
import { blend, constant, type Lanes } from "./lanes.js";
import { shuffle } from "./shuffle.js";

const bitsIn = (dtype: AnyDType): 8 | 16 => (bytesPerElement(dtype) === 1 ? 8 : 16);

const inLanes = (stored: AnyDType, x: Local): Lanes => ({ dtype: computeDTypeOf(stored), parts: [x] });

/** The least normal float16, and the difference between the exponent biases of float32 and float16. */
const [LEAST_NORMAL, REBIAS] = [2 ** -14, 112];

/**
 * From sign-extended bits. With the top three bits of its exponent set, a half reads as 2¹¹² a, where a is right for normal
 * numbers, infinity and NaN. A subnormal one is 2 (a ∓ 2⁻¹⁵), which is the smaller of the two just there, though it makes
 * -0 positive. No float32 on the way is subnormal, which would stall some processors.
 */
function fromFloat16(fn: FunctionBuilder, bits: Local): Lanes {
  const [word, float] = (["int32", "float32"] as const).map((dtype) => (value: number) => constant(fn, dtype, value));
  const raised = fn.op("vec.or", fn.op("i32.shl", bits, 13), word(0x70000000));
  const fraction = fn.op("f32.sub", raised, fn.op("vec.and", raised, word(0xf0000000)));
  const smaller = fn.op("i32.min_u", raised, fn.op("f32.add", fraction, fraction));
  const x = fn.op("f32.mul", smaller, float(2 ** -REBIAS));
  return {
    ...inLanes("float16", fn.op("vec.or", x, fn.op("vec.and", bits, float(-0)))),
    upToZeroSign: inLanes("float16", x),
  };
}

/** Of a value that is already rounded. The last place of 0.5 is that of a subnormal float16. */
function toFloat16(fn: FunctionBuilder, x: Local): Local {
  const [word, float] = (["int32", "float32"] as const).map((dtype) => (value: number) => constant(fn, dtype, value));
  const magnitude = fn.op("vec.andnot", x, float(-0));
  const rebiased = fn.op("i32.sub", fn.op("i32.shr_u", magnitude, 13), word(REBIAS << 10));
  const normal = fn.op("i32.min_s", rebiased, blend(fn, fn.op("f32.eq", x, x), word(0x7c00), word(0x7e00)));
  const subnormal = fn.op("f32.add", magnitude, float(0.5));
  const unsigned = blend(fn, fn.op("f32.lt", magnitude, float(LEAST_NORMAL)), subnormal, normal);
  return fn.op("vec.or", unsigned, fn.op("i32.shr_u", fn.op("vec.and", x, float(-0)), 16));
}

/** Each element, repeated to fill its lane. */
function gatherRepeated(fn: FunctionBuilder, bytes: number, places: readonly Place[]): Local {
  if (places.length === 1) return fn.load("vec.load", places[0], bytes);
  const half = 2 ** Math.ceil(Math.log2(places.length) - 1);
  const [low, high] = [places.slice(0, half), places.slice(half)].map((some) => gatherRepeated(fn, bytes, some));
  return shuffle(fn, low, high, (lane) => lane + (lane & half ? fn.lanes : 0));
}

/** `isRun` says that the places are neighbours, and that their number is a power of two. */
export function loadNarrow(fn: FunctionBuilder, dtype: AnyDType, places: readonly Place[], isRun: boolean): Lanes {
  const [bits, sign] = [bitsIn(dtype), isSigned(dtype) ? "s" : "u"] as const;
  const run = isRun && fn.load("vec.load", places[0], (places.length * bits) / 8);
  if (run && dtype === "float16" && fn.processor.convertsHalves) return inLanes(dtype, fn.op("f32.widen_half", run));
  const extended = run
    ? fn.op(`i32.widen_${bits}_${sign}`, run)
    : fn.op(`i32.shr_${sign}`, gatherRepeated(fn, bits / 8, places), 32 - bits);
  if (dtype === "float16") return fromFloat16(fn, extended);
  return inLanes(dtype, dtype === "bfloat16" ? fn.op("i32.shl", extended, 16) : extended);
}

export function storeNarrow(
  fn: FunctionBuilder,
  dtype: AnyDType,
  places: readonly Place[],
  isRun: boolean,
  x: Local,
): void {
  const bytes = bytesPerElement(dtype);
  const words = dtype === "float16" ? toFloat16(fn, x) : dtype === "bfloat16" ? fn.op("i32.shr_u", x, 16) : x;
  if (isRun) fn.store(places[0], fn.op(`i32.narrow_${bitsIn(dtype)}`, words), places.length * bytes, 0);
  else places.forEach((place, lane) => fn.store(place, words, bytes, (4 * lane) / bytes));
}
