/** Rows grouped by an id. An id below zero belongs to no group, nor does one in an array that is too large. */
import { IndexError, ShapeError } from "../errors.js";
import type { NDArray } from "../ndarray.js";
import type { Operand } from "../operand.js";
import * as op from "../operations.js";
import { identityOf } from "../scalar.js";
import { repeated, sameShape, showShape, sizeOf } from "../shape.js";
import type { Value } from "../trace.js";
import type { OneHot, Segments } from "../types/gather.js";
import type { Checked, NoOptions, Options, Result } from "../types/verdict.js";
import { checkSize } from "../typing.js";
import { checkCount } from "./arguments.js";
import { indicator, type DTypeOptions } from "./create.js";
import { positionsOf, type Indices } from "./indices.js";
import { inFullPrecision } from "./formula.js";
import { headroom } from "./moments.js";
import { asFloats, asNumbers, asOrdered, onValue, viaNumbers } from "./promotion.js";

function idsBelow(caller: string, ids: Indices, count: number): Value {
  return positionsOf(caller, ids, (id) => {
    if (id < count) return id;
    throw new IndexError(
      `${caller}: id ${id} is out of range for a count of ${count}; ids must be less than the count`,
    );
  }).value;
}

/** Joins the rows of each segment. What follows the ids' axes is a row. */
type Joiner = (combine: "sum" | "max", rows: Value) => Value;

function segmented(
  caller: string,
  data: Operand,
  ids: Indices,
  count: number,
  f: (data: Value, join: Joiner, ids: Value) => Value,
): NDArray {
  return onValue(caller, data, (value) => {
    const segments = checkCount(caller, "count", count);
    const given = idsBelow(caller, ids, segments);
    const rank = given.shape.length;
    if (!sameShape(given.shape, value.shape.slice(0, rank))) {
      throw new ShapeError(
        `${caller}: ids ${showShape(given.shape)} do not match data ${showShape(value.shape)}; give one id for each row`,
      );
    }
    checkSize(caller, [segments, ...value.shape.slice(rank)]);
    // A scatter would count a negative id from the end.
    const targets = op.select(op.less(given, 0), segments, given);
    const join: Joiner = (combine, rows) => {
      const empty = op.seeded(identityOf(combine, rows.dtype), rows.dtype);
      const indexing = { inBounds: false, unique: sizeOf(given.shape) <= 1 };
      return op.scatter(combine, op.broadcast(empty, [segments, ...rows.shape.slice(rank)]), rows, [targets], indexing);
    };
    return f(value, join, given);
  });
}

/**
 * Row `k` of the result is the sum of the rows of `data` whose id is `k`, for `count` values of `k`.
 * @example segmentSum(array([1, 2, 3]), [0, 1, 0], 2);
 */
export function segmentSum<X extends Operand, const I extends Indices, N extends number, G = unknown>(
  data: X,
  ids: Checked<I, Segments<G, "segmentSum", "counting", X, I, N>>,
  count: N,
): Result<Segments<G, "segmentSum", "counting", X, I, N>>;
export function segmentSum(data: Operand, ids: Indices, count: number): NDArray {
  return segmented("segmentSum", data, ids, count, (rows, join) => join("sum", asNumbers(rows)));
}

/** The mean of the rows with each id, which is NaN where there are none. */
export function segmentMean<X extends Operand, const I extends Indices, N extends number, G = unknown>(
  data: X,
  ids: Checked<I, Segments<G, "segmentMean", "float", X, I, N>>,
  count: N,
): Result<Segments<G, "segmentMean", "float", X, I, N>>;
export function segmentMean(data: Operand, ids: Indices, count: number): NDArray {
  return segmented("segmentMean", data, ids, count, (rows, join, given) =>
    inFullPrecision([asFloats(rows)], ([floats]) => {
      const share = headroom(sizeOf(given.shape));
      const totals = join("sum", op.mul(floats, share));
      const sizes = op.mul(op.seeded(join("sum", op.full(given, 1)), totals.dtype), share);
      return op.div(totals, op.reshape(sizes, [...sizes.shape, ...repeated(totals.shape.length - 1, 1)]));
    }),
  );
}

/** The greatest of the rows with each id, which is the dtype's least value where there are none. */
export function segmentMax<X extends Operand, const I extends Indices, N extends number, G = unknown>(
  data: X,
  ids: Checked<I, Segments<G, "segmentMax", "ordered", X, I, N>>,
  count: N,
): Result<Segments<G, "segmentMax", "ordered", X, I, N>>;
export function segmentMax(data: Operand, ids: Indices, count: number): NDArray {
  return segmented("segmentMax", data, ids, count, (rows, join) =>
    rows.dtype === "bool"
      ? viaNumbers(rows, (flags) => join("sum", flags))
      : join("max", asOrdered("segmentMax", rows)),
  );
}

/**
 * Adds a last axis of size `count`, with 1 at each id and 0 elsewhere. It is float32 by default.
 * @example oneHot([2, 0], 3);
 */
export function oneHot<
  const I extends Indices,
  N extends number,
  const O extends DTypeOptions = NoOptions,
  G = unknown,
>(
  ids: Checked<I, OneHot<G, I, N, O>>,
  count: N,
  options?: Options<G, "oneHot", O, DTypeOptions>,
): Result<OneHot<G, I, N, O>>;
export function oneHot(ids: Indices, count: number, options?: DTypeOptions): NDArray {
  const classes = checkCount("oneHot", "count", count);
  const given = idsBelow("oneHot", ids, classes);
  checkSize("oneHot", [...given.shape, classes]);
  return indicator("oneHot", op.equal(op.reshape(given, [...given.shape, 1]), op.iota(classes)), options);
}
