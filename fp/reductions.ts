/** Steps that reduce, accumulate or sort. Each is called first, even with no options: `pipe(x, sum())`. */
import type { SearchOptions } from "../core/functions/order.js";
import type { AxisOptions, PositionOptions, ReduceOptions, SpreadOptions } from "../core/functions/reduce.js";
import * as core from "../core/index.js";
import type { Operand } from "../core/operand.js";
import type { NoOptions, Options } from "../core/types/verdict.js";
import { dataLast, optionsFirst, type Step } from "./step.js";

type Reducing<Name extends string, R, Known = ReduceOptions> = <const O extends Partial<Known> = NoOptions>(
  options?: Options<O, Name, O, Known>,
) => Step<"reduction", [Name, R, O]>;

type Sweeping<Name extends string, R, Absent> = <const O extends AxisOptions = NoOptions>(
  options?: Options<O, Name, O, AxisOptions>,
) => Step<"sweep", [Name, R, O, Absent]>;

/** The sum. */
export const sum: Reducing<"sum", "summing"> = optionsFirst("sum", core.sum);

/** The product. */
export const prod: Reducing<"prod", "summing"> = optionsFirst("prod", core.prod);

/** The arithmetic mean. */
export const mean: Reducing<"mean", "float"> = optionsFirst("mean", core.mean);

/** The greatest element. */
export const max: Reducing<"max", "ordered"> = optionsFirst("max", core.max);

/** The least element. */
export const min: Reducing<"min", "ordered"> = optionsFirst("min", core.min);

/** Whether any element is true. */
export const any: Reducing<"any", "test"> = optionsFirst("any", core.any);

/** Whether every element is true. */
export const all: Reducing<"all", "test"> = optionsFirst("all", core.all);

/** `log(sum(exp(x)))`. */
export const logsumexp: Reducing<"logsumexp", "float"> = optionsFirst("logsumexp", core.logsumexp);

/** The mean squared distance from the mean. */
export const variance: Reducing<"variance", "floatPart", SpreadOptions> = optionsFirst("variance", core.variance);

/** The standard deviation. */
export const std: Reducing<"std", "floatPart", SpreadOptions> = optionsFirst("std", core.std);

/** The middle element. */
export const median: Reducing<"median", "float"> = optionsFirst("median", core.median);

/** The sum of what is not NaN. */
export const nansum: Reducing<"nansum", "counting"> = optionsFirst("nansum", core.nansum);

/** The mean of what is not NaN. */
export const nanmean: Reducing<"nanmean", "float"> = optionsFirst("nanmean", core.nanmean);

/** The greatest element that is not NaN. */
export const nanmax: Reducing<"nanmax", "ordered"> = optionsFirst("nanmax", core.nanmax);

/** The least element that is not NaN. */
export const nanmin: Reducing<"nanmin", "ordered"> = optionsFirst("nanmin", core.nanmin);

/** The position of the first greatest element. */
export const argmax: Reducing<"argmax", "position", PositionOptions> = optionsFirst("argmax", core.argmax);

/** The position of the first least element. */
export const argmin: Reducing<"argmin", "position", PositionOptions> = optionsFirst("argmin", core.argmin);

/** Running sums. */
export const cumsum: Sweeping<"cumsum", "counting", null> = optionsFirst("cumsum", core.cumsum);

/** Running products. */
export const cumprod: Sweeping<"cumprod", "counting", null> = optionsFirst("cumprod", core.cumprod);

/** The greatest element so far. */
export const cummax: Sweeping<"cummax", "ordered", null> = optionsFirst("cummax", core.cummax);

/** The least element so far. */
export const cummin: Sweeping<"cummin", "ordered", null> = optionsFirst("cummin", core.cummin);

/** Sorts an axis into rising order. */
export const sort: Sweeping<"sort", "ordered", -1> = optionsFirst("sort", core.sort);

/** The indices that sort an axis. */
export const argsort: Sweeping<"argsort", "position", -1> = optionsFirst("argsort", core.argsort);

/** The `k` greatest elements along the last axis, and their indices. */
export const topK: <K extends number>(k: K) => Step<"topK", [K], Operand, "pair"> = dataLast(core.topK);

/** Where each of `values` would go in the data, which is a sorted vector. */
export const searchsorted: <V extends Operand>(values: V, options?: SearchOptions) => Step<"searchsorted", [V]> =
  dataLast(core.searchsorted);
