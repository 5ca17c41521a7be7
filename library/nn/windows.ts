/** Sliding windows over the spatial axes of `[batch, ...spatial, channels]`. */
import { ShapeError } from "../../core/errors.js";
import { checkWhole, isList } from "../../core/functions/arguments.js";
import * as op from "../../core/operations.js";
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

/** How the windows lie along one axis. */
export interface Slide {
  readonly size: number;
  readonly stride: number;
  readonly dilation: number;
  readonly count: number;
  readonly before: number;
  readonly after: number;
}

function checkPerAxis(caller: string, name: string, given: unknown, rank: number): number[] {
  const numbers = (isList(given) ? [...given] : repeated(rank, given)).map((each) => checkWhole(caller, name, each));
  if (numbers.length === rank && numbers.every((number) => number > 0)) return numbers;
  throw new ShapeError(
    `${caller}: ${name} needs a positive number for each of ${rank} spatial axes, got ${showShape(numbers)}`,
  );
}

export function slidesOver(
  caller: string,
  shape: Shape,
  window: Shape,
  { stride = 1, padding = "valid", dilation = 1 }: WindowOptions & { readonly dilation?: PerAxis | undefined },
): Slide[] {
  const rank = window.length;
  if (shape.length !== rank + 2) {
    throw new ShapeError(
      `${caller}: a window of ${showShape(window)} needs ${rank + 2} axes, got shape ${showShape(shape)}; ` +
        "the layout is [batch, ...spatial, channels]",
    );
  }
  const pads = checkChoice(caller, "padding", padding, ["valid", "same"]) === "same";
  const [strides, dilations] = [
    checkPerAxis(caller, "stride", stride, rank),
    checkPerAxis(caller, "dilation", dilation, rank),
  ];
  return checkPerAxis(caller, "the window", window, rank).map((size, axis) => {
    const [extent, step, span] = [shape[axis + 1], strides[axis], (size - 1) * dilations[axis] + 1];
    const count = Math.max(0, Math.ceil((pads ? extent : extent - span + 1) / step));
    const missing = count === 0 ? 0 : Math.max(0, (count - 1) * step + span - extent);
    const before = Math.floor(missing / 2);
    return { size, stride: step, dilation: dilations[axis], count, before, after: missing - before };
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

/** Every window, as a view of shape `[batch, ...counts, ...sizes, channels]` that is never stored. */
export function windowsOf(x: Value, slides: readonly Slide[], fill: number): Value {
  const [before, after] = [
    [0, ...slides.map((slide) => slide.before), 0],
    [0, ...slides.map((slide) => slide.after), 0],
  ];
  const shape = x.shape.map((extent, axis) => before[axis] + extent + after[axis]);
  const padded = op.pad(x, fill, { starts: before, steps: repeated(shape.length, 1) }, shape);
  const unique = slides.every(({ size, stride, dilation }) => (size - 1) * dilation < stride);
  return op.gather(padded, placesIn(shape[0], slides), { inBounds: true, unique });
}
