/**
 * The primitives as functions on values: no promotion, no negative axes and no options. The array functions and the
 * rules of the transforms are both written in these. Each skips the operation where it would change nothing.
 */
import { getOrElseW } from "fp-ts/lib/Either.js";
import { isComplex, STORED, type AnyDType } from "./dtype.js";
import { ShapeError } from "./errors.js";
import type { Indexing, Op, Reduction, Window } from "./primitive.js";
import { bindTracked, isSingle, SEED, type Seeded } from "./provisional.js";
import type { ScalarFunction } from "./scalar.js";
import { broadcastShapes, range, repeated, sameShape, type ArrayType, type Shape } from "./shape.js";
import type { Value } from "./trace.js";

/** A number takes the dtype of the values beside it. */
export type Term = Value | number;

const single = (op: Seeded, operands: readonly Value[]): Value => bindTracked(op, operands)[0];

export const literal = (value: number, dtype: AnyDType): Value =>
  single({ name: "literal", value: STORED[dtype](value), dtype }, []);

/** A number or another value in a dtype that nobody named, so that a float32 is provisional. */
export function seeded(x: Term, dtype: AnyDType): Value {
  if (typeof x !== "number" && x.dtype === dtype) return x;
  if (!isSingle({ dtype })) return typeof x === "number" ? literal(x, dtype) : convert(x, dtype);
  return typeof x === "number"
    ? single({ name: "literal", value: Math.fround(x), dtype, [SEED]: x }, [])
    : single({ name: "convert", dtype, [SEED]: true }, [x]);
}

export const full = ({ shape, dtype }: ArrayType, value: number): Value => broadcast(literal(value, dtype), shape);
export const zeros = (type: ArrayType): Value => full(type, 0);

/** `0 .. size - 1`, followed by `trailing` axes of size 1 so that it broadcasts along an inner axis. */
export const iota = (size: number, trailing = 0): Value =>
  reshape(single({ name: "iota", size }, []), [size, ...repeated(trailing, 1)]);

/** Applies an elementwise function. At least one term, after the test of `select`, is a value. */
export function apply(fn: ScalarFunction, ...terms: readonly Term[]): Value {
  const { dtype } = terms.findLast((term) => typeof term !== "number")!;
  return single(
    { name: "elementwise", fn },
    terms.map((term) => (typeof term === "number" ? seeded(term, dtype) : term)),
  );
}

const binary =
  (fn: ScalarFunction) =>
  (a: Term, b: Term): Value =>
    apply(fn, a, b);

export const add = binary("add");
export const sub = binary("sub");
export const mul = binary("mul");
export const div = binary("div");
export const absorb = binary("absorb");
export const equal = binary("equal");
export const less = binary("less");
export const lessEqual = binary("lessEqual");
export const neg = (x: Value): Value => apply("neg", x);
export const select = (test: Value, a: Term, b: Term): Value => apply("select", test, a, b);

/** These four take real values too. */
export const realPart = (z: Value): Value => (isComplex(z.dtype) ? apply("real", z) : z);
export const imagPart = (z: Value): Value => (isComplex(z.dtype) ? apply("imag", z) : zeros(z));
export const conjugate = (z: Value): Value =>
  isComplex(z.dtype) ? apply("complex", realPart(z), neg(imagPart(z))) : z;
export const magnitude = (z: Value): Value =>
  isComplex(z.dtype) ? apply("hypot", realPart(z), imagPart(z)) : apply("abs", z);

/** |z|², without the root. */
export const squaredMagnitude = (z: Value): Value =>
  (isComplex(z.dtype) ? [realPart(z), imagPart(z)] : [z]).map((part) => mul(part, part)).reduce(add);

/** x to an integer power above 0, by squaring. */
export function integerPower(x: Value, exponent: number): Value {
  if (exponent === 1) return x;
  const root = integerPower(x, Math.floor(exponent / 2));
  return exponent % 2 === 0 ? mul(root, root) : mul(mul(root, root), x);
}

export const convert = (x: Value, dtype: AnyDType): Value =>
  x.dtype === dtype ? x : single({ name: "convert", dtype }, [x]);

export const stopGradient = (x: Value): Value => single({ name: "stopGradient" }, [x]);

export const broadcast = (x: Value, shape: Shape): Value =>
  sameShape(x.shape, shape) ? x : single({ name: "broadcast", shape }, [x]);

export const reshape = (x: Value, shape: Shape): Value =>
  sameShape(x.shape, shape) ? x : single({ name: "reshape", shape }, [x]);

export const transpose = (x: Value, axes: readonly number[]): Value =>
  axes.every((axis, i) => axis === i) ? x : single({ name: "transpose", axes }, [x]);

export const moveAxis = (x: Value, from: number, to: number): Value =>
  transpose(x, range(x.shape.length).toSpliced(from, 1).toSpliced(to, 0, from));

const isWhole = ({ steps }: Window, a: Shape, b: Shape): boolean =>
  sameShape(a, b) && steps.every((step) => step === 1);

export const slice = (x: Value, window: Window, shape: Shape): Value =>
  isWhole(window, x.shape, shape)
    ? x
    : single({ name: "slice", starts: window.starts, steps: window.steps, shape }, [x]);

export function pad(x: Value, fill: Term, window: Window, shape: Shape): Value {
  if (isWhole(window, x.shape, shape)) return x;
  const op: Op = { name: "pad", starts: window.starts, steps: window.steps, shape };
  return single(op, [x, typeof fill === "number" ? seeded(fill, x.dtype) : fill]);
}

/** The window that starts at `start` along one axis, and takes the other axes whole. */
export const windowAlong = (rank: number, axis: number, start: number, step = 1): Window => ({
  starts: repeated(rank, 0).with(axis, start),
  steps: repeated(rank, 1).with(axis, step),
});

export const sliceAlong = (x: Value, axis: number, start: number, count: number, step = 1): Value =>
  slice(x, windowAlong(x.shape.length, axis, start, step), x.shape.with(axis, count));

export const concatenate = (parts: readonly Value[], axis: number): Value =>
  parts.length === 1 ? parts[0] : single({ name: "concatenate", axis }, parts);

export const reduce = (combine: Reduction, x: Value, axes: readonly number[]): Value =>
  axes.length === 0 ? x : single({ name: "reduce", combine, axes }, [x]);

/** Puts back the axes that a reduction of `shape` dropped, with size 1. */
export const keepAxes = (reduced: Value, shape: Shape, axes: readonly number[]): Value =>
  reshape(
    reduced,
    shape.map((extent, axis) => (axes.includes(axis) ? 1 : extent)),
  );

export const cumulate = (combine: Reduction, x: Value, axis: number, reverse = false): Value =>
  single({ name: "cumulate", combine, axis, reverse }, [x]);

/** The sorted values, and where each came from. */
export const sort = (x: Value): readonly Value[] => bindTracked({ name: "sort" }, [x]);

export const gather = (x: Value, indices: readonly Value[], { inBounds, unique }: Indexing, fill = 0): Value =>
  single({ name: "gather", inBounds, unique, fill }, [x, ...indices]);

export const scatter = (
  combine: Op<"scatter">["combine"],
  x: Value,
  update: Value,
  indices: readonly Value[],
  { inBounds, unique }: Indexing,
): Value => single({ name: "scatter", inBounds, unique, combine }, [x, update, ...indices]);

export const contract = (a: Value, b: Value, { left, right, out }: Omit<Op<"contract">, "name">): Value =>
  single({ name: "contract", left, right, out }, [a, b]);

/** Indices that walk these leading axes in step with a selection of `rank` axes. */
export const leadingIndices = (leading: Shape, rank: number): Value[] =>
  leading.map((size, axis) => iota(size, rank - 1 - axis));

/** The shape that arrays broadcast to. */
export const jointShape = (caller: string, types: readonly { readonly shape: Shape }[]): Shape =>
  getOrElseW((reason: string): never => {
    throw new ShapeError(`${caller}: ${reason}`);
  })(broadcastShapes(types.map(({ shape }) => shape)));
