/** Indices and ranges along each axis, as between Python's brackets. */
import { describeValue, DTypeError, IndexError, ShapeError, TraceError } from "../errors.js";
import { Variable } from "../graph.js";
import { NDArray, VALUE } from "../ndarray.js";
import { knownNumber, type Operand } from "../operand.js";
import * as op from "../operations.js";
import { repeated, showShape, type Shape } from "../shape.js";
import type { Value } from "../trace.js";
import type { Mapped } from "../types/broadcast.js";
import type { Slice } from "../types/slice.js";
import type { Checked, Result } from "../types/verdict.js";
import { checkRank, checkStatic, isAbsent, isList } from "./arguments.js";
import { placesAt, type Places } from "./gather.js";
import { gatherAlong, indexInto, placeOnAxis, wholeAxis, type Index } from "./indices.js";
import { checkedValue, onValue } from "./promotion.js";

/**
 * What `slice` takes of one axis: one index, `[]` for all of it, or `[start, stop, step?]` with `null` for an open end.
 * `"..."` takes all of as many axes as the other specs leave.
 */
export type SliceSpec = number | NDArray | readonly (number | null | undefined)[] | "...";

interface Run {
  readonly start: number;
  readonly step: number;
  readonly count: number;
}

function checkBound(caller: string, what: string, bound: unknown): number {
  const number = checkStatic(caller, what, bound);
  if (Math.trunc(number) === number) return number + 0;
  throw new IndexError(`${caller}: ${what} must be a whole number, got ${number}`);
}

/** The positions of `start:stop:step` in Python, along an axis of this size. */
export function resolveRange(caller: string, bounds: readonly unknown[], extent: number): Run {
  const step = checkBound(caller, "a range's step", bounds[2] ?? 1);
  if (step === 0) throw new IndexError(`${caller}: a range's step cannot be 0`);
  const [least, most] = step > 0 ? [0, extent] : [-1, extent - 1];
  const clamped = (bound: unknown, open: number): number => {
    if (isAbsent(bound)) return open;
    const index = checkBound(caller, "a range's bound", bound);
    return Math.min(Math.max(index < 0 ? index + extent : index, least), most);
  };
  const [start, stop] = [clamped(bounds[0], step > 0 ? least : most), clamped(bounds[1], step > 0 ? most : least)];
  const span = (stop - start) * Math.sign(step);
  if (span <= 0) return { start: 0, step: 1, count: 0 };
  return Math.abs(step) >= span
    ? { start, step: 1, count: 1 }
    : { start, step, count: Math.ceil(span / Math.abs(step)) };
}

const isComputed = (spec: unknown): spec is NDArray => spec instanceof NDArray && knownNumber(spec) === undefined;

function runOf(caller: string, spec: unknown, shape: Shape, axis: number): Run {
  if (isComputed(spec)) return { start: 0, step: 1, count: shape[axis] };
  if (typeof spec === "number" || spec instanceof NDArray) {
    return { start: placeOnAxis(caller, checkStatic(caller, "an index", spec), shape, axis), step: 1, count: 1 };
  }
  if (isList(spec) && spec.some((bound) => isComputed(bound) && bound[VALUE] instanceof Variable)) {
    throw new TraceError(
      `${caller}: the range for axis ${axis} is traced, so its size is unknown; use dynamicSlice, or jit's staticArgnums`,
    );
  }
  if (isList(spec) && [0, 2, 3].includes(spec.length)) return resolveRange(caller, spec, shape[axis]);
  throw new DTypeError(
    `${caller}: got ${describeValue(spec)} for axis ${axis}; use a whole number, [] or [start, stop, step?]`,
  );
}

/** One spec for each axis. */
function specsFor(caller: string, specs: readonly SliceSpec[], shape: Shape): SliceSpec[] {
  const place = specs.indexOf("...");
  if (place !== specs.lastIndexOf("...")) throw new IndexError(`${caller}: "..." may stand only once`);
  const count = specs.length - Number(place >= 0);
  if (count > shape.length)
    throw new ShapeError(`${caller}: ${count} indices are too many for shape ${showShape(shape)}`);
  return specs.toSpliced(place < 0 ? count : place, 1, ...repeated(shape.length - count, []));
}

function scalarIndex(caller: string, spec: unknown, shape: Shape, axis: number): Index {
  const index = indexInto(caller, spec, shape, axis);
  if (index.value.shape.length === 0) return index;
  throw new ShapeError(
    `${caller}: an index must be a scalar, got shape ${showShape(index.value.shape)}; use take or at`,
  );
}

/**
 * Takes part of each leading axis. An index drops its axis. Negative numbers count from the end, and ranges are clamped.
 * @example slice(array([[1, 2, 3], [4, 5, 6]]), -1, [1, null]);
 * @example slice(arange(5), [null, null, -2]);
 * @example slice(ones([4, 5, 3]), "...", 0);
 */
export function slice<X extends Operand, const Specs extends readonly SliceSpec[], G = unknown>(
  x: Checked<X, Slice<G, X, Specs>>,
  ...specs: Specs
): Result<Slice<G, X, Specs>>;
export function slice(x: Operand, ...specs: readonly SliceSpec[]): NDArray {
  return onValue("slice", x, (value) => {
    const { shape } = value;
    const padded = specsFor("slice", specs, shape);
    const runs = padded.map((spec, axis) => runOf("slice", spec, shape, axis));
    const window = { starts: runs.map(({ start }) => start), steps: runs.map(({ step }) => step) };
    const counts = runs.map(({ count }) => count);
    const picked = padded.reduceRight(
      (part: Value, spec, axis) =>
        isComputed(spec) ? gatherAlong("slice", part, scalarIndex("slice", spec, shape, axis), axis) : part,
      op.slice(value, window, counts),
    );
    const kept = counts.filter((_, axis) => isList(padded[axis]));
    return op.reshape(picked, kept);
  });
}

/**
 * The places that `slice` reads, with the methods of `at`: JAX's `x.at[:, 0].set(v)` is `atSlice(x, [], 0).set(v)`.
 * @example atSlice(zeros([2, 3]), [], 0).set(1);
 * @example atSlice(ones([3, 4]), "...", [1, -1]).add(array([10, 20]));
 */
export function atSlice<X extends Operand, const Specs extends readonly SliceSpec[], G = unknown>(
  x: Checked<X, Slice<G, X, Specs, "atSlice">>,
  ...specs: Specs
): Places<Result<Mapped<G, "atSlice", "same", X>>, Result<Slice<G, X, Specs, "atSlice">>>;
export function atSlice(x: Operand, ...specs: readonly SliceSpec[]): Places {
  const target = checkedValue("atSlice", x);
  const { shape } = target;
  const padded = specsFor("atSlice", specs, shape);
  checkRank("atSlice", shape, 1);
  const runs = padded.map((spec, axis) => runOf("atSlice", spec, shape, axis));
  // The trailing axes that are taken whole need no index.
  const isPart = ({ step, count }: Run, axis: number): boolean =>
    !isList(padded[axis]) || step !== 1 || count !== shape[axis];
  const indexed = padded.slice(0, Math.max(runs.findLastIndex(isPart), 0) + 1);
  const parts = indexed.map((spec, axis): Index => {
    if (!isList(spec)) return scalarIndex("atSlice", spec, shape, axis);
    const { start, step, count } = runs[axis];
    const steps = wholeAxis(count, indexed.slice(axis + 1).filter(isList).length);
    const spread = step === 1 ? steps.value : op.mul(steps.value, step);
    return { ...steps, value: start === 0 ? spread : op.add(spread, start) };
  });
  return placesAt("atSlice", target, parts);
}
