import { describeValue, DTypeError, ShapeError } from "../../core/errors.js";
import { isList } from "../../core/functions/arguments.js";
import { gatherAlong } from "../../core/functions/indices.js";
import { checkedValue } from "../../core/functions/promotion.js";
import { array } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { valueOf, wrap } from "../../core/operand.js";
import { checkOptions } from "../../core/options.js";
import { range, repeated, showShape, type Shape } from "../../core/shape.js";
import type { Checked, NoOptions, Options, Result } from "../../core/types/verdict.js";
import { checkSize } from "../../core/typing.js";
import { floatsOf, specialised } from "../fused.js";
import { checkChoice } from "../settings.js";
import type { Resize } from "../types/windows.js";
import { checkPerAxis } from "./windows.js";

const CALLER = "nn.resize";

export interface ResizeOptions {
  /** `"linear"`, the default, blends the two nearest elements along each axis. `"nearest"` copies one, and keeps the dtype. */
  readonly method?: "linear" | "nearest" | undefined;
}

type Method = NonNullable<ResizeOptions["method"]>;

function resizedAlong(method: Method, x: NDArray, axis: number, size: number): NDArray {
  const extent = x.shape[axis];
  if (size === extent) return x;
  const picked = (places: readonly number[]): NDArray => {
    const value = valueOf(array(Int32Array.from(places)));
    return wrap(gatherAlong(CALLER, valueOf(x), { value, inBounds: true, distinct: false }, axis));
  };
  // The centre of each new cell, where old cell i reaches from i to i + 1.
  const centres = range(size).map((i) => ((i + 0.5) * extent) / size);
  if (method === "nearest") return picked(centres.map(Math.floor));
  const places = centres.map((centre) => Math.min(Math.max(centre - 0.5, 0), extent - 1));
  const shape = [size, ...repeated(x.ndim - 1 - axis, 1)];
  const shares = array(
    places.map((place) => place % 1),
    { dtype: x.dtype, shape },
  );
  const below = picked(places.map(Math.floor));
  return picked(places.map(Math.ceil)).sub(below).mul(shares).add(below);
}

/** One axis at a time. An inner axis costs most for each element, so it goes where the array is smallest. */
const resized = specialised(({ method, sizes }: { method: Method; sizes: Shape }, x: NDArray): NDArray => {
  const [axes, shrinks] = [range(sizes.length, 1), (axis: number): boolean => sizes[axis - 1] < x.shape[axis]];
  const order = [...axes.filter(shrinks), ...axes.filter((axis) => !shrinks(axis)).reverse()];
  return order.reduce((image, axis) => resizedAlong(method, image, axis, sizes[axis - 1]), x);
});

/**
 * `[batch, ...spatial, channels]` at other spatial sizes, with the outer edges of the cells lined up. It does not antialias:
 * pool first to shrink by more than half.
 * @example nn.resize(ones([1, 4, 4, 3]), [8, 6]);
 */
export function resize<
  X extends NDArray,
  const S extends Shape,
  const O extends ResizeOptions = NoOptions,
  G = unknown,
>(
  x: X,
  size: Checked<S, Resize<G, X, S, O>>,
  options?: Options<G, "nn.resize", O, ResizeOptions>,
): Result<Resize<G, X, S, O>>;
export function resize(x: NDArray, size: Shape, options?: ResizeOptions): NDArray {
  const method = checkChoice(CALLER, "method", checkOptions(CALLER, options, ["method"]).method ?? "linear", [
    "linear",
    "nearest",
  ]);
  const image = method === "linear" ? floatsOf(CALLER, x)[0] : wrap(checkedValue(CALLER, x));
  if (!isList(size))
    throw new DTypeError(`${CALLER}: the size must be a list, such as [8, 8], got ${describeValue(size)}`);
  const sizes = checkPerAxis(CALLER, "the size", size, size.length);
  if (image.ndim !== sizes.length + 2) {
    throw new ShapeError(
      `${CALLER}: a size of ${showShape(sizes)} needs ${sizes.length + 2} axes, got shape ${showShape(image.shape)}; ` +
        "the layout is [batch, ...spatial, channels]",
    );
  }
  if (image.shape.slice(1, -1).includes(0))
    throw new ShapeError(`${CALLER}: shape ${showShape(image.shape)} has no element to stretch`);
  checkSize(CALLER, image.shape.toSpliced(1, sizes.length, ...sizes));
  return resized({ method, sizes }, image);
}
