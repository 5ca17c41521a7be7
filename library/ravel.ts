/** Trees of floats as one real vector, which is how solvers see them. A complex element takes two places. */
import { isHalf, isInexact, partsIn, realDTypeOf, type AnyDType, type FloatDType } from "../core/dtype.js";
import { DTypeError } from "../core/errors.js";
import type { NDArray } from "../core/ndarray.js";
import { converted, FRACTION, valueOf, wrap } from "../core/operand.js";
import { concatenate, convert, reshape, sliceAlong, zeros } from "../core/operations.js";
import { fromPairs, pairedType, toPairs } from "../core/pairs.js";
import { showType, sizeOf, type ArrayType } from "../core/shape.js";
import type { Value } from "../core/trace.js";
import { leafPaths } from "../core/tree.js";
import { flattenArrays, type Flat } from "../transforms/api/boundary.js";

/** Flattens a tree of float or complex arrays. Its plain numbers count as fractions, as they will not stay integers. */
export function flattenFloats(caller: string, root: string, tree: unknown): Flat {
  const flat = flattenArrays(caller, root, tree);
  const odd = flat.leaves.findIndex(({ dtype }) => !isInexact(dtype));
  if (odd < 0)
    return { ...flat, leaves: flat.leaves.map((leaf) => ({ ...leaf, weakness: leaf.weakness && FRACTION })) };
  throw new DTypeError(
    `${caller}: ${leafPaths(flat.def, root)[odd]} should hold floats, but is ${showType(flat.leaves[odd])}; convert it with astype`,
  );
}

/** The same for what a solver is to find. */
export function flattenUnknowns(caller: string, root: string, tree: unknown): Flat {
  const flat = flattenFloats(caller, root, tree);
  const half = flat.leaves.findIndex(({ dtype }) => isHalf(dtype));
  if (half < 0) return flat;
  const leaf = `${leafPaths(flat.def, root)[half]} is ${showType(flat.leaves[half])}`;
  throw new DTypeError(`${caller}: ${leaf}, which is too coarse to converge in; convert it with astype`);
}

type Typed = { readonly dtype: AnyDType };

const isDouble = ({ dtype }: Typed): boolean => realDTypeOf(dtype) === "float64";

/** The dtypes in which to work on some floats, and in which to judge their rounding. */
export const finestOf = (types: readonly Typed[]): FloatDType => (types.some(isDouble) ? "float64" : "float32");
export const coarsestOf = (types: readonly Typed[]): FloatDType => (types.every(isDouble) ? "float64" : "float32");

export const lengthOf = (types: readonly ArrayType[]): number =>
  types.reduce((total, { shape, dtype }) => total + sizeOf(shape) * partsIn(dtype), 0);

/** The elements of the values, end to end. */
export function ravel(values: readonly Value[], dtype: AnyDType = finestOf(values)): NDArray {
  const parts = values.map((value) => converted(reshape(toPairs(value), [lengthOf([value])]), dtype));
  return wrap(parts.length === 0 ? zeros({ shape: [0], dtype }) : concatenate(parts, 0));
}

export function unravel(types: readonly ArrayType[], vector: NDArray): Value[] {
  let end = 0;
  return types.map((type) => {
    const [{ shape, dtype }, length] = [pairedType(type), lengthOf([type])];
    return fromPairs(
      convert(reshape(sliceAlong(valueOf(vector), 0, (end += length) - length, length), shape), dtype),
      type,
    );
  });
}
