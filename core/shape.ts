import { left, right, type Either } from "fp-ts/lib/Either.js";
import { bytesPerElement, type AnyDType } from "./dtype.js";

/** The size of each axis. */
export type Shape = readonly number[];

/** All that a graph knows about an array. */
export interface ArrayType {
  readonly shape: Shape;
  readonly dtype: AnyDType;
}

/** Indices are int32, which bounds every array. */
export const MAX_SIZE = 2 ** 31 - 1;

export function sizeOf(shape: Shape): number {
  let size = 1;
  for (const extent of shape) size *= extent;
  return size;
}

export const totalSize = (types: readonly Pick<ArrayType, "shape">[]): number =>
  types.reduce((total, { shape }) => total + sizeOf(shape), 0);

export const bytesOf = ({ shape, dtype }: ArrayType): number => sizeOf(shape) * bytesPerElement(dtype);

export function range(count: number, start = 0): number[] {
  const numbers: number[] = [];
  for (let i = 0; i < count; i++) numbers.push(start + i);
  return numbers;
}

export const repeated = <T>(count: number, item: T): T[] => range(count).map(() => item);

export function sameItems<T>(a: readonly T[], b: readonly T[]): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

export const sameShape = (a: Shape, b: Shape): boolean => a === b || sameItems(a, b);

export const sameType = (a: ArrayType, b: ArrayType): boolean => a.dtype === b.dtype && sameShape(a.shape, b.shape);

export const showShape = (shape: Shape): string => `[${shape.join(", ")}]`;
export const showType = ({ shape, dtype }: ArrayType): string => `${dtype}${showShape(shape)}`;

/** Row-major strides, in elements. */
export function stridesOf(shape: Shape): number[] {
  const strides = repeated(shape.length, 1);
  for (let axis = shape.length - 1; axis > 0; axis--) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

/** `shape` with leading ones, up to `rank` axes. */
export const padRank = (shape: Shape, rank: number): Shape => [...repeated(rank - shape.length, 1), ...shape];

/** NumPy's broadcasting rule. */
export function broadcastShapes(shapes: readonly Shape[]): Either<string, Shape> {
  let joined: Shape = shapes[0] ?? [];
  for (const shape of shapes) {
    if (shape.length === 0 || sameShape(shape, joined)) continue;
    const rank = Math.max(shape.length, joined.length);
    const [a, b] = [padRank(joined, rank), padRank(shape, rank)];
    if (a.some((extent, axis) => extent !== b[axis] && extent !== 1 && b[axis] !== 1)) {
      return left(`shapes ${showShape(joined)} and ${showShape(shape)} do not broadcast`);
    }
    joined = a.map((extent, axis) => (extent === 1 ? b[axis] : extent));
  }
  return right(joined);
}

export const broadcastsTo = (from: Shape, to: Shape): boolean =>
  from.length <= to.length && padRank(from, to.length).every((extent, axis) => extent === 1 || extent === to[axis]);

export function invertPermutation(axes: readonly number[]): number[] {
  const inverse = [...axes];
  axes.forEach((axis, position) => (inverse[axis] = position));
  return inverse;
}
