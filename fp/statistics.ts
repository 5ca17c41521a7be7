/** Steps over samples and series. */
import type { Indices } from "../core/functions/indices.js";
import type { BincountOptions } from "../core/functions/selection.js";
import type { DiffOptions, InterpOptions, TrapezoidOptions } from "../core/functions/series.js";
import type { CorrelationOptions, CovarianceOptions, QuantileOptions } from "../core/functions/statistics.js";
import * as core from "../core/index.js";
import type { NDArray } from "../core/ndarray.js";
import type { Operand } from "../core/operand.js";
import type { NoOptions, Options } from "../core/types/verdict.js";
import { dataLast, optionsFirst, type Step } from "./step.js";

/** The differences of neighbours along an axis. */
export const diff: <const O extends DiffOptions = NoOptions>(
  options?: Options<O, "diff", O, DiffOptions>,
) => Step<"diff", [O]> = optionsFirst("diff", core.diff);

/** The integral along an axis, by the trapezoidal rule. */
export const trapezoid: <const O extends TrapezoidOptions = NoOptions>(
  options?: Options<O, "trapezoid", O, TrapezoidOptions>,
) => Step<"trapezoid", [O]> = optionsFirst("trapezoid", core.trapezoid);

/** The piecewise linear function through `values` at `knots`, at each element of the data. */
export const interp: <K extends NDArray, V extends NDArray>(
  knots: K,
  values: V,
  options?: InterpOptions,
) => Step<"interp", [K, V]> = dataLast(core.interp);

/** The value below which a share `q` of the elements lie. */
export const quantile: <const Q extends Operand | readonly number[], const O extends QuantileOptions = NoOptions>(
  q: Q,
  options?: Options<O, "quantile", O, QuantileOptions>,
) => Step<"quantile", [Q, O]> = dataLast(core.quantile);

/** The covariance of each pair of rows. */
export const cov: <const O extends CovarianceOptions = NoOptions>(
  options?: Options<O, "cov", O, CovarianceOptions>,
) => Step<"covariance", ["cov", O]> = optionsFirst("cov", core.cov);

/** The correlation of each pair of rows. */
export const corrcoef: <const O extends CorrelationOptions = NoOptions>(
  options?: Options<O, "corrcoef", O, CorrelationOptions>,
) => Step<"covariance", ["corrcoef", O]> = optionsFirst("corrcoef", core.corrcoef);

/** How often each of 0, 1, 2, … occurs in the data. */
export const bincount: <const O extends BincountOptions = NoOptions>(
  options?: Options<O, "bincount", O, BincountOptions>,
) => Step<"bincount", [O], Indices> = optionsFirst("bincount", core.bincount);
