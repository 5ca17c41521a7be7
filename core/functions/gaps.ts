/** Reductions that skip NaN, as a gap in the data. A gap gets no gradient. */
import { isFloat } from "../dtype.js";
import type { Operand } from "../operand.js";
import * as op from "../operations.js";
import type { Value } from "../trace.js";
import { formula } from "./formula.js";
import { countOf, headroom } from "./moments.js";
import { asFloats, asTerms } from "./promotion.js";
import { extremeOf, reduction, type ReduceOptions, type Reducing } from "./reduce.js";

type Axes = readonly number[];

const filled = (x: Value, fill: number): Value => op.select(op.equal(x, x), x, fill);
const countPresent = (x: Value, axes: Axes): Value => op.reduce("sum", op.convert(op.equal(x, x), "int32"), axes);

const sumPresent = /* @__PURE__ */ formula(([x], axes: Axes) => op.reduce("sum", filled(x, 0), axes));

const meanPresent = /* @__PURE__ */ formula(([x], axes: Axes) => {
  const share = headroom(countOf(x.shape, axes));
  return op.div(sumPresent([op.mul(x, share)], axes), op.mul(op.convert(countPresent(x, axes), x.dtype), share));
});

const extremePresent = /* @__PURE__ */ formula(([x], axes: Axes, combine: "max" | "min") => {
  if (!isFloat(x.dtype)) return extremeOf(`nan${combine}`, combine, x, axes);
  const found = extremeOf(`nan${combine}`, combine, filled(x, combine === "max" ? -Infinity : Infinity), axes);
  return op.select(op.equal(countPresent(x, axes), 0), NaN, found);
});

/**
 * The sum of the elements that are not NaN.
 * @example nansum(array([1, NaN, 3])); // 4
 */
export const nansum = ((x: Operand, options?: ReduceOptions) =>
  reduction("nansum", x, options, (value, axes) => sumPresent([asTerms(value)], axes))) as Reducing<
  "summing",
  "nansum"
>;

/**
 * The mean of the elements that are not NaN, or NaN if all are.
 * @example nanmean(array([1, NaN, 3])); // 2
 */
export const nanmean = ((x: Operand, options?: ReduceOptions) =>
  reduction("nanmean", x, options, (value, axes) => meanPresent([asFloats(value)], axes))) as Reducing<
  "float",
  "nanmean"
>;

/**
 * The greatest element that is not NaN, or NaN if all are.
 * @example nanmax(array([1, NaN, 3])); // 3
 */
export const nanmax = ((x: Operand, options?: ReduceOptions) =>
  reduction("nanmax", x, options, (value, axes) => extremePresent([value], axes, "max"))) as Reducing<
  "ordered",
  "nanmax"
>;

/**
 * The least element that is not NaN, or NaN if all are.
 * @example nanmin(array([1, NaN, 3])); // 1
 */
export const nanmin = ((x: Operand, options?: ReduceOptions) =>
  reduction("nanmin", x, options, (value, axes) => extremePresent([value], axes, "min"))) as Reducing<
  "ordered",
  "nanmin"
>;
