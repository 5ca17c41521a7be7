/** Steps that read or write at indices. */
import type { DTypeOptions } from "../core/functions/create.js";
import type { Indices } from "../core/functions/indices.js";
import type { AxisOptions } from "../core/functions/reduce.js";
import type { CompressOptions, SizeOptions, UniqueOptions } from "../core/functions/selection.js";
import type { SliceSpec } from "../core/functions/slice.js";
import type { Starts } from "../core/functions/window.js";
import * as core from "../core/index.js";
import type { Operand } from "../core/operand.js";
import type { Shape } from "../core/shape.js";
import type { NoOptions, Options } from "../core/types/verdict.js";
import { dataLast, optionsFirst, type Step } from "./step.js";

/** Takes part of each leading axis. */
export const slice: <const Specs extends readonly SliceSpec[]>(...specs: Specs) => Step<"slice", [Specs]> = dataLast(
  core.slice,
);

/** The entries at these indices along an axis. */
export const take: <const I extends Indices, const O extends AxisOptions = NoOptions>(
  indices: I,
  options?: Options<O, "take", O, AxisOptions>,
) => Step<"take", [I, O]> = dataLast(core.take);

/** Picks from each line along `axis` by the matching line of `indices`. */
export const takeAlongAxis: <const I extends Indices, Axis extends number>(
  indices: I,
  axis: Axis,
) => Step<"takeAlongAxis", [I, Axis]> = dataLast(core.takeAlongAxis);

/** The places named by one index for each leading axis. */
export const at: <const Is extends readonly Indices[]>(...indices: Is) => Step<"at", [Is], Operand, "places"> =
  dataLast(core.at);

/** The window of these sizes at starts that may be computed. */
export const dynamicSlice: <const From extends Starts, const S extends Shape>(
  starts: From,
  sizes: S,
) => Step<"dynamicSlice", [From, S]> = dataLast(core.dynamicSlice);

/** Writes `update` at starts that may be computed. */
export const dynamicUpdateSlice: <U extends Operand, const From extends Starts>(
  update: U,
  starts: From,
) => Step<"dynamicUpdateSlice", [U, From]> = dataLast(core.dynamicUpdateSlice);

type Segmenting<Name, R> = <const I extends Indices, N extends number>(
  ids: I,
  count: N,
) => Step<"segments", [Name, R, I, N]>;

/** The sum of the rows with each id. */
export const segmentSum: Segmenting<"segmentSum", "counting"> = dataLast(core.segmentSum);

/** The mean of the rows with each id. */
export const segmentMean: Segmenting<"segmentMean", "float"> = dataLast(core.segmentMean);

/** The greatest of the rows with each id. */
export const segmentMax: Segmenting<"segmentMax", "ordered"> = dataLast(core.segmentMax);

/** Adds a last axis of size `count`, with 1 at each id in the data. */
export const oneHot: <N extends number, const O extends DTypeOptions = NoOptions>(
  count: N,
  options?: Options<O, "oneHot", O, DTypeOptions>,
) => Step<"oneHot", [N, O], Indices> = dataLast(core.oneHot);

/** The places that `slice` reads. */
export const atSlice: <const Specs extends readonly SliceSpec[]>(
  ...specs: Specs
) => Step<"atSlice", [Specs], Operand, "places"> = dataLast(core.atSlice);

/** The entries of the data where `mask` is true. */
export const compress: <M extends Operand, const O extends CompressOptions = NoOptions>(
  mask: M,
  options?: Options<O, "compress", O, CompressOptions>,
) => Step<"compress", [M, O]> = dataLast((x: Operand, mask: Operand, options?: CompressOptions) =>
  core.compress(mask, x, options),
);

/** Where the elements are other than zero, as a vector of indices for each axis. */
export const nonzero: <const O extends SizeOptions = NoOptions>(
  options?: Options<O, "nonzero", O, SizeOptions>,
) => Step<"nonzero", [O], Operand, "list"> = optionsFirst("nonzero", core.nonzero);

/** The distinct elements, in rising order. */
export const unique: <const O extends UniqueOptions = NoOptions>(
  options?: Options<O, "unique", O, UniqueOptions>,
) => Step<"unique", [O], Operand, "any"> = optionsFirst("unique", core.unique);
