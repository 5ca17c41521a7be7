/** Trees of parameters, and their elements as one vector on the host. */
import { ELEMENTS, realDTypeOf, type FloatDType } from "../../core/dtype.js";
import { hostTensor } from "../../core/functions/array.js";
import type { NDArray } from "../../core/ndarray.js";
import { wrap } from "../../core/operand.js";
import { leafPaths } from "../../core/tree.js";
import { flattenArrays, rebuild, valuesOf, type TreeType } from "../../transforms/api/boundary.js";
import { coarsestOf, finestOf, flattenUnknowns, lengthOf, ravel, unravel } from "../ravel.js";

/** Where a tree's elements lie, end to end. Solvers keep such vectors on the host, in float64. */
export class Parameters {
  readonly type: TreeType;
  readonly size: number;
  /** The least and the most precise dtype of any leaf. */
  readonly coarsest: FloatDType;
  readonly finest: FloatDType;
  readonly #starts: readonly number[];

  constructor(caller: string, root: string, tree: unknown) {
    const { def, leaves } = flattenUnknowns(caller, root, tree);
    let size = 0;
    this.#starts = [0, ...leaves.map((leaf) => (size += lengthOf([leaf])))];
    [this.type, this.size] = [{ def, leaves }, size];
    [this.coarsest, this.finest] = [coarsestOf(leaves), finestOf(leaves)];
  }

  #partOf(vector: Float64Array, leaf: number): Float64Array {
    return vector.subarray(this.#starts[leaf], this.#starts[leaf + 1]);
  }

  /** The tree with these elements. */
  treeOf(vector: Float64Array): unknown {
    return rebuild(
      this.type,
      this.type.leaves.map(({ shape, dtype }, i) =>
        hostTensor(shape, dtype, new ELEMENTS[dtype](this.#partOf(vector, i))),
      ),
    );
  }

  /** The same from an array, differentiably. */
  unravel(vector: NDArray): unknown {
    return rebuild(this.type, unravel(this.type.leaves, vector));
  }

  ravel(tree: unknown): NDArray {
    return ravel(valuesOf(flattenArrays("optim", "tree", tree)));
  }

  /** Rounds each element, in place, to what its leaf can hold. */
  round(vector: Float64Array): Float64Array {
    this.type.leaves.forEach(({ dtype }, i) => {
      const part = this.#partOf(vector, i);
      if (realDTypeOf(dtype) === "float32") part.set(new Float32Array(part));
    });
    return vector;
  }

  /** An element, for a message. */
  nameOf(element: number): string {
    const leaf = this.#starts.findLastIndex((start) => start <= element);
    const path = leafPaths(this.type.def, "x0")[leaf];
    return this.type.leaves[leaf].shape.length === 0 ? path : `element ${element - this.#starts[leaf]} of ${path}`;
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
