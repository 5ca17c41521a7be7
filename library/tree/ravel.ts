/** A tree's elements as one vector. */
import { isComplex } from "../../core/dtype.js";
import { ShapeError } from "../../core/errors.js";
import { checkedValue, dtypeOf, isWeak, promote } from "../../core/functions/promotion.js";
import { zeros } from "../../core/index.js";
import { NDArray } from "../../core/ndarray.js";
import { checkOperand, FRACTION, wrap } from "../../core/operand.js";
import { concatenate, convert, realPart, reshape, sliceAlong } from "../../core/operations.js";
import { sameShape, showShape, sizeOf } from "../../core/shape.js";
import { flatten, leafPaths, unflatten } from "../../core/tree.js";
import type { KindOf } from "../../core/types/arguments.js";
import type { DTypeFor, Meet, Promoted } from "../../core/types/dtypes.js";
import type { Sealed } from "../../core/types/proof.js";
import type { Arrays, Leaves, Tree } from "../../core/types/tree.js";
import type { Fault } from "../../core/types/verdict.js";
import { checkSize } from "../../core/typing.js";

/** Any leaf's kind may be the one that they meet in, unless a float is there to outrank it. */
type Highest<K> = "float64" extends K
  ? "float64"
  : "float32" extends K
    ? "float32"
    : [K] extends ["plainInteger" | "weak"]
      ? "float64"
      : Meet<K, K>;

type Vector<G, T> = Sealed<
  NDArray<
    [number],
    DTypeFor<
      Exclude<
        Promoted<"same", "any" extends KindOf<G, Leaves<G, T>> ? "any" : Highest<KindOf<G, Leaves<G, T>>>>,
        Fault
      >,
      [number]
    >
  >,
  G
>;

/**
 * The leaves end to end in their common dtype, and the function that turns such a vector back into the tree. Where
 * the leaves share a dtype the new ones take the vector's, and otherwise each gets its own back.
 * @example
 * const [vector, unravel] = tree.ravel({ w: ones([2, 2]), b: zeros([2]) });
 * unravel(vector.mul(2));
 */
export function ravel<T extends Tree, G = unknown>(
  tree: T,
): [vector: Vector<G, T>, unravel: (vector: NDArray) => Arrays<G, T>];
export function ravel(tree: unknown): [NDArray, (vector: NDArray) => unknown] {
  const caller = "tree.ravel";
  const [found, def] = flatten(tree);
  const leaves = leafPaths(def, "tree").map((path, i) => checkOperand(caller, found[i], path));
  const values = promote(caller, leaves);
  let total = 0;
  const places = values.map(({ shape }, i) => {
    const start = total;
    total += sizeOf(shape);
    return { start, shape, dtype: dtypeOf(leaves[i]), isPlain: isWeak(leaves[i]) && shape.length === 0 };
  });
  checkSize(caller, [total]);
  const isMixed = places.some(({ dtype }) => dtype !== places[0].dtype);

  function unravel(vector: NDArray): unknown {
    const value = checkedValue(caller, vector);
    if (!sameShape(value.shape, [total])) {
      throw new ShapeError(
        `${caller}: unravel needs a vector of shape [${total}], got shape ${showShape(value.shape)}`,
      );
    }
    const parts = places.map(({ start, shape, dtype, isPlain }) => {
      const slice = reshape(sliceAlong(value, 0, start, sizeOf(shape)), shape);
      const part = isMixed && !isComplex(dtype) ? realPart(slice) : slice;
      return isPlain ? wrap(convert(part, dtype), FRACTION) : new NDArray(isMixed ? convert(part, dtype) : part);
    });
    return unflatten(def, parts);
  }

  const flat = values.map((value) => reshape(value, [sizeOf(value.shape)]));
  return [flat.length === 0 ? zeros([0]) : new NDArray(concatenate(flat, 0)), unravel];
}
