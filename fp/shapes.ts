/** Steps that change the shape. */
import type { Axes } from "../core/functions/arguments.js";
import type { ShapePattern } from "../core/functions/assert.js";
import type { PadOptions, PadWidths } from "../core/functions/pad.js";
import type { JoinOptions } from "../core/functions/join.js";
import type { TriangleOptions } from "../core/functions/matrix.js";
import type { AxisOptions } from "../core/functions/reduce.js";
import type { AxesOptions, TransposeOptions } from "../core/functions/shape.js";
import * as core from "../core/index.js";
import type { NDArray } from "../core/ndarray.js";
import type { Operand } from "../core/operand.js";
import type { Shape } from "../core/shape.js";
import type { NoOptions, Options } from "../core/types/verdict.js";
import { dataLast, optionsFirst, type Step } from "./step.js";

/** Gives the data under this shape, and throws if it has another. `null` stands for any size. */
export const assertShape: <const S extends ShapePattern>(shape: S) => Step<"assertShape", [S], NDArray> = dataLast(
  core.assertShape,
);

/** The elements in another shape. */
export const reshape: <const S extends Shape | number>(shape: S) => Step<"reshape", [S]> = dataLast(core.reshape);

/** Stretches the data to a shape. */
export const broadcastTo: <const S extends Shape | number>(shape: S) => Step<"broadcastTo", [S]> = dataLast(
  core.broadcastTo,
);

/** Reorders the axes. */
export const transpose: <const O extends TransposeOptions = NoOptions>(
  options?: Options<O, "transpose", O, TransposeOptions>,
) => Step<"transpose", [O]> = optionsFirst("transpose", core.transpose);

/** Drops axes of size 1. */
export const squeeze: <const O extends AxesOptions = NoOptions>(
  options?: Options<O, "squeeze", O, AxesOptions>,
) => Step<"squeeze", [O]> = optionsFirst("squeeze", core.squeeze);

/** Reverses the order of the elements along axes. */
export const flip: <const O extends AxesOptions = NoOptions>(
  options?: Options<O, "flip", O, AxesOptions>,
) => Step<"flip", [O]> = optionsFirst("flip", core.flip);

/** Joins a list of arrays along an axis that they have. */
export const concatenate: <const O extends JoinOptions = NoOptions>(
  options?: Options<O, "concatenate", O, JoinOptions>,
) => Step<"concatenate", [O], readonly Operand[]> = optionsFirst("concatenate", core.concatenate);

/** Joins a list of arrays along a new axis. */
export const stack: <const O extends JoinOptions = NoOptions>(
  options?: Options<O, "stack", O, JoinOptions>,
) => Step<"stack", [O], readonly Operand[]> = optionsFirst("stack", core.stack);

/** Moves axes to new places. */
export const moveaxis: <const From extends Axes, const To extends Axes>(
  from: From,
  to: To,
) => Step<"moveaxis", [From, To]> = dataLast(core.moveaxis);

/** Inserts axes of size 1. */
export const expandDims: <const Axis extends Axes>(axis: Axis) => Step<"expandDims", [Axis]> = dataLast(
  core.expandDims,
);

/** Cuts the data into equal parts, or before each index of a list. */
export const split: <const At extends number | readonly number[], const O extends JoinOptions = NoOptions>(
  countOrIndices: At,
  options?: Options<O, "split", O, JoinOptions>,
) => Step<"split", [At, O], Operand, "list"> = dataLast(core.split);

/** Moves elements toward the end, and those that fall off to the front. */
export const roll: <const O extends AxesOptions = NoOptions>(
  shift: Operand | readonly Operand[],
  options?: Options<O, "roll", O, AxesOptions>,
) => Step<"roll", [O]> = dataLast(core.roll);

/** Repeats the whole array along each axis. */
export const tile: <const Reps extends number | readonly number[]>(reps: Reps) => Step<"tile", [Reps]> = dataLast(
  core.tile,
);

/** Repeats each element. */
export const repeat: <const N extends number | readonly number[], const O extends AxisOptions = NoOptions>(
  n: N,
  options?: Options<O, "repeat", O, AxisOptions>,
) => Step<"repeat", [N, O]> = dataLast(core.repeat);

/** Surrounds the data with a value. */
export const pad: <const Widths extends PadWidths, const O extends PadOptions = NoOptions>(
  widths: Widths,
  options?: Options<O, "pad", O, PadOptions>,
) => Step<"pad", [Widths, O]> = dataLast(core.pad);

/** Zeroes the last two axes above a diagonal. */
export const tril: (options?: TriangleOptions) => Step<"triangle", ["tril"]> = optionsFirst("tril", core.tril);

/** Zeroes the last two axes below a diagonal. */
export const triu: (options?: TriangleOptions) => Step<"triangle", ["triu"]> = optionsFirst("triu", core.triu);

/** Exchanges two axes. */
export const swapaxes: <A extends number, B extends number>(a: A, b: B) => Step<"swapaxes", [A, B]> = dataLast(
  core.swapaxes,
);

/** The list of subarrays along an axis. */
export const unstack: <const O extends JoinOptions = NoOptions>(
  options?: Options<O, "unstack", O, JoinOptions>,
) => Step<"unstack", [O], Operand, "list"> = optionsFirst("unstack", core.unstack);
