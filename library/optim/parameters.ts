/** Trees of parameters, and their elements as one vector. */
import { ELEMENTS, isHalf, isInexact, partsIn, realDTypeOf, type FloatDType } from "../../core/dtype.js";
import { DTypeError } from "../../core/errors.js";
import { hostTensor } from "../../core/functions/array.js";
import type { NDArray } from "../../core/ndarray.js";
import { FRACTION, valueOf, wrap } from "../../core/operand.js";
import { convert, reshape, sliceAlong } from "../../core/operations.js";
import { fromPairs, pairedType } from "../../core/pairs.js";
import { showType, sizeOf } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";
import { leafPaths } from "../../core/tree.js";
import { flattenArrays, rebuild, valuesOf, type Flat, type LeafType } from "../../transforms/api/boundary.js";

/** Flattens a tree of float or complex arrays. Its plain numbers count as fractions, as they will not stay whole. */
export function flattenFloats(caller: string, root: string, tree: unknown): Flat {
  const flat = flattenArrays(caller, root, tree);
  const odd = flat.leaves.findIndex(({ dtype }) => !isInexact(dtype));
  if (odd < 0)
    return { ...flat, leaves: flat.leaves.map((leaf) => ({ ...leaf, weakness: leaf.weakness && FRACTION })) };
  throw new DTypeError(
    `${caller}: ${leafPaths(flat.def, root)[odd]} should hold floats, but is ${showType(flat.leaves[odd])}; convert it with astype`,
  );
}

const lengthOf = ({ shape, dtype }: LeafType): number => sizeOf(shape) * partsIn(dtype);

/** The layout of a tree's elements, end to end, with two places for a complex one. Solvers keep such vectors on the host, in float64. */
export class Layout {
  readonly #tree: Flat;
  readonly #starts: readonly number[];
  /** The least and the most precise dtype of any leaf. */
  readonly coarsest: FloatDType;
  readonly finest: FloatDType;

  constructor(caller: string, root: string, tree: unknown) {
    this.#tree = flattenFloats(caller, root, tree);
    const { def, leaves } = this.#tree;
    const half = leaves.findIndex(({ dtype }) => isHalf(dtype));
    if (half >= 0) {
      const leaf = `${leafPaths(def, root)[half]} is ${showType(leaves[half])}`;
      throw new DTypeError(`${caller}: ${leaf}, which is too coarse to converge in; convert it with astype`);
    }
    let size = 0;
    this.#starts = leaves.map((leaf) => (size += lengthOf(leaf)) - lengthOf(leaf));
    const parts = leaves.map(({ dtype }) => realDTypeOf(dtype));
    this.coarsest = parts.includes("float32") ? "float32" : "float64";
    this.finest = parts.includes("float64") ? "float64" : "float32";
  }

  #build(valueFor: (leaf: LeafType, start: number, end: number) => Value): unknown {
    const values = this.#tree.leaves.map((leaf, i) =>
      valueFor(leaf, this.#starts[i], this.#starts[i] + lengthOf(leaf)),
    );
    return rebuild(this.#tree, values);
  }

  /** The tree with these elements. */
  treeOf(vector: Float64Array): unknown {
    return this.#build(({ shape, dtype }, start, end) =>
      hostTensor(shape, dtype, new ELEMENTS[dtype](vector.subarray(start, end))),
    );
  }

  /** The same from an array, differentiably. */
  unravel(vector: NDArray): unknown {
    return this.#build((leaf, start, end) => {
      const { shape, dtype } = pairedType(leaf);
      return fromPairs(convert(reshape(sliceAlong(valueOf(vector), 0, start, end - start), shape), dtype), leaf);
    });
  }

  /** Rounds each element, in place, to what its leaf can hold. */
  round(vector: Float64Array): Float64Array {
    this.#tree.leaves.forEach((leaf, i) => {
      const part = vector.subarray(this.#starts[i], this.#starts[i] + lengthOf(leaf));
      if (realDTypeOf(leaf.dtype) === "float32") part.set(new Float32Array(part));
    });
    return vector;
  }
}

/** The elements of a tree of arrays and numbers, end to end. */
export async function readVector(tree: unknown): Promise<Float64Array> {
  const parts = await Promise.all(valuesOf(flattenArrays("optim", "tree", tree)).map((value) => wrap(value).data()));
  const vector = new Float64Array(parts.reduce((size, { length }) => size + length, 0));
  let start = 0;
  for (const part of parts) {
    vector.set(part, start);
    start += part.length;
  }
  return vector;
}
