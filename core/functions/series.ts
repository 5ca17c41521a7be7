/** Samples along an axis: their differences, their integral, and the values between them. */
import { DTypeError, ShapeError } from "../errors.js";
import { NDArray } from "../ndarray.js";
import { checkOperand, valueAs, valueOf, type Operand } from "../operand.js";
import * as op from "../operations.js";
import { checkOptions } from "../options.js";
import { broadcastsTo, repeated, showShape } from "../shape.js";
import type { Value } from "../trace.js";
import type { Diff, Interp, Trapezoid } from "../types/series.js";
import type { Checked, NoOptions, Options, Result } from "../types/verdict.js";
import { checkAxis, checkCount, checkStatic, checkVector, isAbsent } from "./arguments.js";
import { formula, onFloats, onInexact } from "./formula.js";
import { searchsorted } from "./order.js";
import { checkedBroadcast, onValue } from "./promotion.js";

/** Each element but the last along an axis, and each but the first. */
function neighbours(x: Value, axis: number): [earlier: Value, later: Value] {
  const count = Math.max(x.shape[axis] - 1, 0);
  return [op.sliceAlong(x, axis, 0, count), op.sliceAlong(x, axis, Math.min(count, 1), count)];
}

function differences(x: Value, axis: number): Value {
  const [earlier, later] = neighbours(x, axis);
  return op.apply(x.dtype === "bool" ? "notEqual" : "sub", later, earlier);
}

const differenced = /* @__PURE__ */ formula(([x], axis: number, order: number) =>
  repeated(order, axis).reduce(differences, x),
);

/** The options of `diff`. */
export interface DiffOptions {
  /** How many times to take differences: 1 by default. */
  readonly n?: number | undefined;
  /** The last by default. */
  readonly axis?: number | undefined;
}

/**
 * `x[i + 1] - x[i]` along an axis, which gets shorter. Bools give whether neighbours differ.
 * @example diff(array([1, 4, 9])); // [3, 5]
 */
export function diff<X extends Operand, const O extends DiffOptions = NoOptions, G = unknown>(
  x: Checked<X, Diff<G, X, O>>,
  options?: Options<G, "diff", O, DiffOptions>,
): Result<Diff<G, X, O>>;
export function diff(x: Operand, options?: DiffOptions): NDArray {
  const { n = 1, axis = -1 } = checkOptions("diff", options, ["n", "axis"]);
  return onValue("diff", x, (value) => {
    const along = checkAxis("diff", axis, value.shape);
    return differenced([value], along, Math.min(checkCount("diff", "n", n), value.shape[along]));
  });
}

/** The options of `trapezoid`. */
export interface TrapezoidOptions {
  /** Where the samples lie: a vector, or an array that broadcasts to them. */
  readonly x?: NDArray | undefined;
  /** How far apart they lie where there is no `x`: 1 by default. */
  readonly dx?: Operand | undefined;
  /** The last by default. */
  readonly axis?: number | undefined;
}

const integrated = /* @__PURE__ */ formula(([y, spacing], axis: number, isWidth: boolean) => {
  const [earlier, later] = neighbours(op.mul(y, 0.5), axis);
  const widths = isWidth ? spacing : differences(spacing, axis - y.shape.length + spacing.shape.length);
  return op.reduce("sum", op.mul(op.add(earlier, later), widths), [axis]);
});

/**
 * The integral of samples along an axis, by the trapezoidal rule.
 * @example trapezoid(array([0, 1, 4]), { x: array([0, 1, 2]) }); // 3
 */
export function trapezoid<Y extends Operand, const O extends TrapezoidOptions = NoOptions, G = unknown>(
  y: Checked<Y, Trapezoid<G, Y, O>>,
  options?: Options<G, "trapezoid", O, TrapezoidOptions>,
): Result<Trapezoid<G, Y, O>>;
export function trapezoid(y: Operand, options?: TrapezoidOptions): NDArray {
  const { x, dx, axis = -1 } = checkOptions("trapezoid", options, ["x", "dx", "axis"]);
  if (!isAbsent(x) && !isAbsent(dx)) throw new DTypeError("trapezoid: got both x and dx; give one of them");
  return onInexact("trapezoid", [y, x ?? dx ?? 1], ([samples, spacing]) => {
    const { shape } = samples;
    const along = checkAxis("trapezoid", axis, shape);
    if (isAbsent(x)) {
      if (spacing.shape.length === 0) return integrated([samples, spacing], along, true);
      throw new ShapeError(
        `trapezoid: dx must be a scalar, got shape ${showShape(spacing.shape)}; give the points as x`,
      );
    }
    const own =
      spacing.shape.length === 1 ? [...spacing.shape, ...repeated(shape.length - 1 - along, 1)] : spacing.shape;
    if (broadcastsTo(own, shape) && own.at(along - shape.length) === shape[along]) {
      return integrated([samples, op.reshape(spacing, own)], along, false);
    }
    throw new ShapeError(
      `trapezoid: points ${showShape(spacing.shape)} do not fit axis ${along} of shape ${showShape(shape)}; give one for each sample`,
    );
  });
}

/**
 * The point a share `t` of the way from `a` to `b`, where `rest` is 1 - t. It is measured from the nearer end, and so is
 * exact at both and between equal ones. Where their distance is not finite, it is their weighted mean.
 */
export function between(a: Value, b: Value, t: Value, rest: Value): Value {
  const gap = op.sub(b, a);
  const near = op.select(op.less(t, 0.5), op.add(a, op.mul(gap, t)), op.sub(b, op.mul(gap, rest)));
  return op.select(op.less(op.apply("abs", gap), Infinity), near, op.add(op.absorb(a, rest), op.absorb(b, t)));
}

const picked = (table: Value, index: Value): Value => op.gather(table, [index], { inBounds: true, unique: false });

const interpolated = /* @__PURE__ */ formula(([x, knots, values, left, right]) => {
  const last = knots.shape[0] - 1;
  const after = valueOf(searchsorted(new NDArray(knots), new NDArray(x), { side: "right" }));
  const upper = op.apply("minimum", op.apply("maximum", after, 1), last);
  const ends = [op.apply("maximum", op.sub(upper, 1), 0), upper];
  const [[from, to], [low, high]] = [knots, values].map((table) => ends.map((end) => picked(table, end)));
  // A stretch of no width is met only at or beyond an end.
  const isPoint = op.equal(from, to);
  const width = op.select(isPoint, 1, op.sub(to, from));
  const inside = op.select(
    isPoint,
    high,
    between(low, high, op.div(op.sub(x, from), width), op.div(op.sub(to, x), width)),
  );
  const edge = (table: Value, index: number): Value => op.reshape(op.sliceAlong(table, 0, index, 1), []);
  const capped = op.select(op.less(edge(knots, last), x), right ?? edge(values, last), inside);
  return op.select(op.equal(x, x), op.select(op.less(x, edge(knots, 0)), left ?? edge(values, 0), capped), NaN);
});

/** One period of the table, in order, with a knot from the period before and one from the period after. */
const interpolatedRound = /* @__PURE__ */ formula(([x, knots, values], period: number) => {
  const [sorted, order] = op.sort(op.apply("mod", knots, period));
  const extended = (table: Value, shift: number): Value => {
    const [first, last] = [0, table.shape[0] - 1].map((index) => op.sliceAlong(table, 0, index, 1));
    return op.concatenate([op.sub(last, shift), table, op.add(first, shift)], 0);
  };
  return interpolated([op.apply("mod", x, period), extended(sorted, period), extended(picked(values, order), 0)]);
});

/** The options of `interp`. */
export interface InterpOptions {
  /** The value before the first knot: its own by default. */
  readonly left?: Operand | undefined;
  /** The value after the last knot: its own by default. */
  readonly right?: Operand | undefined;
  /** A period after which the function repeats. The knots may then be in any order, and there are no ends. */
  readonly period?: number | undefined;
}

/**
 * The piecewise linear function through `values` at `knots`, at each `x`. The knots must be in rising order.
 * @example interp(array([0.5, 9]), array([0, 1, 2]), array([0, 10, 40])); // [5, 40]
 */
export function interp<X extends Operand, K extends NDArray, V extends NDArray, G = unknown>(
  x: X,
  knots: K,
  values: Checked<V, Interp<G, X, K, V>>,
  options?: InterpOptions,
): Result<Interp<G, X, K, V>>;
export function interp(x: Operand, knots: NDArray, values: NDArray, options?: InterpOptions): NDArray {
  const { left, right, period } = checkOptions("interp", options, ["left", "right", "period"]);
  return onFloats("interp", [x, knots, values], (floats) => {
    const [at, ...tables] = floats;
    const [m, n] = tables.map(({ shape }) => checkVector("interp", "each of the knots and the values", shape));
    if (m !== n || n === 0)
      throw new ShapeError(`interp: there are ${m} knots and ${n} values; give as many, and at least one`);
    if (!isAbsent(period)) {
      const length = Math.abs(checkStatic("interp", "period", period));
      if (length > 0 && length < Infinity) return interpolatedRound(floats, length);
      throw new DTypeError(`interp: period must be finite and other than 0, got ${length}`);
    }
    if (isAbsent(left) && isAbsent(right)) return interpolated(floats);
    const beyond = (given: Operand | undefined, index: number): Value =>
      isAbsent(given)
        ? op.reshape(op.sliceAlong(tables[1], 0, index, 1), [])
        : checkedBroadcast("interp", valueAs("interp", checkOperand("interp", given), at.dtype), at.shape);
    return interpolated([...floats, beyond(left, 0), beyond(right, n - 1)]);
  });
}
