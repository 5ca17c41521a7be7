/** Sliding windows over the spatial axes of `[batch, ...spatial, channels]`. */
import { ShapeError } from "../../core/errors.js";
import { checkCount, checkInteger, isList, listOf } from "../../core/functions/arguments.js";
import * as op from "../../core/operations.js";
import type { Window } from "../../core/primitive.js";
import { repeated, showShape, type Shape } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";
import { checkChoice } from "../settings.js";

/** A number for each spatial axis, or one for all of them. */
export type PerAxis = number | readonly number[];

export interface WindowOptions {
  /** How far apart the windows start. */
  readonly stride?: PerAxis | undefined;
  /** `"valid"`, the default, keeps the windows that fit. `"same"` pads both ends to give `ceil(size / stride)` of them. */
  readonly padding?: "valid" | "same" | undefined;
}

/** The zeros to add at both ends of every axis, or for each axis at both ends or as `[before, after]`. */
export type Margins = number | readonly (number | readonly number[])[];

/** How `count` windows lie along an axis of `extent` elements. The first starts `before` places ahead of it. */
export interface Slide {
  readonly extent: number;
  readonly size: number;
  readonly stride: number;
  readonly dilation: number;
  readonly count: number;
  readonly before: number;
}

export function checkPerAxis(caller: string, name: string, given: unknown, rank: number): number[] {
  const numbers = (isList(given) ? [...given] : repeated(rank, given)).map((each) => checkInteger(caller, name, each));
  if (numbers.length === rank && numbers.every((number) => number > 0)) return numbers;
  throw new ShapeError(
    `${caller}: ${name} needs a positive number for each of ${rank} spatial axes, got ${showShape(numbers)}`,
  );
}

function checkMargins(caller: string, given: Margins, rank: number): number[][] {
  const rows = (isList(given) ? [...given] : repeated(rank, given)).map((row) =>
    (isList(row) ? listOf(row) : [row, row]).map((width) => checkCount(caller, "each width of padding", width)),
  );
  if (rows.length === rank && rows.every(({ length }) => length === 2)) return rows;
  throw new ShapeError(
    `${caller}: padding needs a width or [before, after] for each of ${rank} spatial axes, got ${JSON.stringify(given)}`,
  );
}

/** The spatial sizes of an array that a window of this shape is to slide over. */
export function spatialOf(caller: string, shape: Shape, window: Shape): Shape {
  if (shape.length === window.length + 2) return shape.slice(1, -1);
  throw new ShapeError(
    `${caller}: a window of ${showShape(window)} needs ${window.length + 2} axes, got shape ${showShape(shape)}; ` +
      "the layout is [batch, ...spatial, channels]",
  );
}

export const checkPadding = (caller: string, padding: unknown = "valid"): "valid" | "same" =>
  checkChoice(caller, "padding", padding, ["valid", "same"]);

interface Sliding {
  readonly stride?: PerAxis | undefined;
  readonly dilation?: PerAxis | undefined;
  readonly padding?: WindowOptions["padding"] | Margins;
}

export function slidesOver(
  caller: string,
  shape: Shape,
  window: Shape,
  { stride = 1, padding, dilation = 1 }: Sliding,
): Slide[] {
  const [rank, extents] = [window.length, spatialOf(caller, shape, window)];
  const isExplicit = typeof padding === "number" || isList(padding);
  const isSame = !isExplicit && checkPadding(caller, padding) === "same";
  const margins = checkMargins(caller, isExplicit ? padding : 0, rank);
  const strides = checkPerAxis(caller, "stride", stride, rank);
  const dilations = checkPerAxis(caller, "dilation", dilation, rank);
  return checkPerAxis(caller, "the window", window, rank).map((size, axis) => {
    const [extent, step, span] = [extents[axis], strides[axis], (size - 1) * dilations[axis] + 1];
    const [ahead, behind] = margins[axis];
    const count = Math.max(0, Math.ceil((isSame ? extent : ahead + extent + behind - span + 1) / step));
    const missing = count === 0 ? 0 : Math.max(0, (count - 1) * step + span - extent);
    return { extent, size, stride: step, dilation: dilations[axis], count, before: isSame ? missing >> 1 : ahead };
  });
}

/** The batch and spatial indices of each place in each window. They are sums of multiples of `iota`, and so lower to strides. */
export function placesIn(batch: number, slides: readonly Slide[]): Value[] {
  const rank = slides.length;
  const places = slides.map(({ size, stride, dilation, count }, axis) =>
    op.add(op.mul(op.iota(count, 2 * rank - 1 - axis), stride), op.mul(op.iota(size, rank - 1 - axis), dilation)),
  );
  return [op.iota(batch, 2 * rank), ...places];
}

export const areDisjoint = (slides: readonly Slide[]): boolean =>
  slides.every(({ size, stride, dilation }) => (size - 1) * dilation < stride);

/** Where an array lies in one that starts with the first window and reaches at least to the end of the last. */
export function frameOf(shape: Shape, slides: readonly Slide[]): [place: Window, frame: Shape] {
  const reach = ({ extent, size, stride, dilation, count, before }: Slide): number =>
    Math.max(before + extent, count === 0 ? 0 : (count - 1) * stride + (size - 1) * dilation + 1);
  const starts = shape.map((_, axis) => slides[axis - 1]?.before ?? 0);
  return [{ starts, steps: repeated(shape.length, 1) }, shape.toSpliced(1, slides.length, ...slides.map(reach))];
}

/** Every window, as a view of shape `[batch, ...counts, ...sizes, ...channels]` that is never stored. */
export function windowsOf(x: Value, slides: readonly Slide[], fill: number): Value {
  const padded = op.pad(x, fill, ...frameOf(x.shape, slides));
  return op.gather(padded, placesIn(x.shape[0], slides), { inBounds: true, unique: areDisjoint(slides) });
}
