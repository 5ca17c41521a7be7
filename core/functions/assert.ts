/** From a shape that only the run time knows to one that the compiler does. */
import { describeValue, DTypeError, ShapeError } from "../errors.js";
import { NDArray } from "../ndarray.js";
import { valueOf, wrap } from "../operand.js";
import { showShape, type Shape } from "../shape.js";
import { isTracing } from "../trace.js";
import type { Assertable, Asserted } from "../types/assert.js";
import type { Checked } from "../types/verdict.js";
import { checkCount, isList } from "./arguments.js";

/** A shape in which `null` stands for any size. */
export type ShapePattern = readonly (number | null)[];

/** Gives `x` under its checked shape, where an annotation expects an array. */
export function assertShape<D, const S extends ShapePattern, Expected = never, Own = Shape, G = unknown>(
  x: NDArray<Own, D>,
  shape: [Expected] extends [never] ? never : Checked<S, Assertable<G, Own, S>>,
): Expected extends unknown ? NDArray<Asserted<G, S>, D> : Expected;
/**
 * Throws unless `x` has this shape, and from there on the compiler knows that it has. `null` stands for any size.
 * @example
 * const x: NDArray = zeros([2, 3]);
 * assertShape(x, [null, 3]);
 * matmul(x, ones([3, 4])); // NDArray<[number, 4]>
 */
export function assertShape<D, const S extends ShapePattern, Own = Shape, G = unknown>(
  x: NDArray<Own, D> | NDArray<unknown, D>,
  shape: Checked<S, Assertable<G, Own, S>>,
): asserts x is NDArray<Asserted<G, S>, D>;
export function assertShape(x: unknown, shape: unknown): NDArray | void {
  // A boolean passed to `jit` reaches a parameter that is typed as an array.
  if (typeof x === "boolean" && isTracing()) x = wrap(valueOf(x));
  if (!(x instanceof NDArray)) throw new DTypeError(`assertShape: needs an array, got ${describeValue(x)}`);
  if (!isList(shape))
    throw new DTypeError(`assertShape: the shape must be a list of sizes, got ${describeValue(shape)}`);
  const sizes = Array.from(shape, (size) =>
    size === null ? "?" : checkCount("assertShape", "each size in a shape", size),
  );
  if (sizes.length === x.ndim && sizes.every((size, axis) => size === "?" || size === x.shape[axis])) return x;
  throw new ShapeError(`assertShape: expected shape [${sizes.join(", ")}], got ${showShape(x.shape)}`);
}
