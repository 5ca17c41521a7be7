/** A tree's arrays laid end to end as one vector, and the way back from a place in it to a path and an index. */
import { partsIn } from "../core/dtype.js";
import { pairedType } from "../core/pairs.js";
import { borrow } from "../core/read.js";
import { showShape, sizeOf, stridesOf, type ArrayType, type Shape } from "../core/shape.js";
import { HostStorage, Tensor } from "../core/tensor.js";

export interface Leaf {
  readonly path: string;
  readonly shape: Shape;
}

/** One element of a tree of arrays. */
export interface Place {
  /** The way to the array, such as `args[0].w`. */
  readonly path: string;
  readonly index: readonly number[];
}

export const totalSize = (leaves: readonly Pick<Leaf, "shape">[]): number =>
  leaves.reduce((total, { shape }) => total + sizeOf(shape), 0);

export function joined(caller: string, tensors: readonly Tensor[]): Float64Array {
  const vector = new Float64Array(totalSize(tensors.map(pairedType)));
  let start = 0;
  for (const tensor of tensors) {
    vector.set(borrow(caller, tensor), start);
    start += sizeOf(pairedType(tensor).shape);
  }
  return vector;
}

/** The inverse of `joined`, in float64. */
export function parted(leaves: readonly Leaf[], vector: Float64Array): Tensor[] {
  let start = 0;
  return leaves.map(
    ({ shape }) =>
      new Tensor({ shape, dtype: "float64" }, new HostStorage(vector.slice(start, (start += sizeOf(shape))))),
  );
}

export const indexAt = (shape: Shape, offset: number): number[] =>
  stridesOf(shape).map((stride, axis) => Math.floor(offset / stride) % shape[axis]);

/** The index of the element that holds the number at this offset. */
export const elementAt = ({ shape, dtype }: ArrayType, offset: number): number[] =>
  indexAt(shape, Math.floor(offset / partsIn(dtype)));

export function placeAt(leaves: readonly Leaf[], position: number): Place {
  let [leaf, offset] = [0, position];
  while (offset >= sizeOf(leaves[leaf].shape)) offset -= sizeOf(leaves[leaf++].shape);
  return { path: leaves[leaf].path, index: indexAt(leaves[leaf].shape, offset) };
}

export const showPlace = ({ path, index }: Place): string =>
  index.length === 0 ? path : `${path} at ${showShape(index)}`;
