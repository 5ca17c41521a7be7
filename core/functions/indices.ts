/** From users' indices to the operands of `gather` and `scatter`, with all that is known about them. */
import { convertScalar, isInteger, usualFill } from "../dtype.js";
import { describeValue, DTypeError, IndexError, ShapeError } from "../errors.js";
import { NDArray } from "../ndarray.js";
import { checkNumber, checkOperand, knownNumber, valueOf, weaknessOf } from "../operand.js";
import * as op from "../operations.js";
import type { Indexing } from "../primitive.js";
import { MAX_SIZE, showShape, sizeOf, type Shape } from "../shape.js";
import type { Value } from "../trace.js";
import { checkSize } from "../typing.js";
import { isList } from "./arguments.js";
import { array, assembled, forEachLeaf, hostTensor, isNumericArray, nestedShape, type NumericArray } from "./array.js";

/** Integers: one, an integer array, or nested lists of them. */
export type Indices = number | NDArray | NumericArray | readonly Indices[];

/** Positions along one axis. */
export interface Index {
  /** An int32 array. */
  readonly value: Value;
  /** Whether each is known to lie in `[0, size)`. */
  readonly inBounds: boolean;
  /** Whether no two are known to name one place. */
  readonly distinct: boolean;
}

/** Where a plain integer points. It may throw. */
type Placement = (index: number) => number;

function placed(caller: string, index: number, place: Placement): number {
  if (Number.isInteger(index)) return convertScalar(place(index), "float64", "int32");
  throw new IndexError(`${caller}: ${index} is not a whole number; round it first`);
}

/** An index in int32. One that is too large for that, or is no integer, becomes `MAX_SIZE`, which no axis reaches. */
function leafPositions(caller: string, leaf: unknown, place: Placement): Value {
  if (isNumericArray(leaf)) return leafPositions(caller, array(leaf), place);
  if (typeof leaf !== "number" && !(leaf instanceof NDArray)) {
    throw new DTypeError(`${caller}: needs whole numbers or an integer array, got ${describeValue(leaf)}`);
  }
  const index = checkOperand(caller, leaf);
  const known = knownNumber(index);
  if (known !== undefined) return op.literal(placed(caller, known, place), "int32");
  const [value, weakness] = [valueOf(index), weaknessOf(index)];
  if (weakness) {
    checkNumber(index, (number) => placed(caller, number, place));
    const integer = op.convert(value, "int32");
    return weakness.isInteger ? integer : op.select(op.equal(op.apply("trunc", value), value), integer, MAX_SIZE);
  }
  if (!isInteger(value.dtype)) {
    const cure = value.dtype === "bool" ? "choose by a mask with where" : 'convert with astype(x, "int32")';
    throw new DTypeError(`${caller}: needs int32 or uint32 indices, got ${value.dtype}; ${cure}`);
  }
  return op.convert(value.dtype === "uint32" ? op.apply("minimum", value, MAX_SIZE) : value, "int32");
}

/** Indices as an int32 array, and as numbers too if all are known. */
export function positionsOf(caller: string, indices: unknown, place: Placement): { value: Value; known?: Int32Array } {
  if (!isList(indices)) return { value: leafPositions(caller, indices, place) };
  const shape = nestedShape(caller, indices);
  const leaves: unknown[] = [];
  forEachLeaf(caller, indices, shape, (leaf) => leaves.push(leaf));
  if (leaves.every((leaf) => typeof leaf === "number")) {
    const known = new Int32Array(leaves.map((leaf) => placed(caller, leaf, place)));
    return { value: hostTensor(shape, "int32", known), known };
  }
  const parts = leaves.map((leaf) => leafPositions(caller, leaf, place));
  return { value: assembled(parts, shape) };
}

/** One integer, of any size, as an int32 scalar. */
export function scalarPosition(caller: string, index: unknown): Value {
  const { value } = positionsOf(caller, index, (number) => number);
  if (value.shape.length === 0) return value;
  throw new ShapeError(`${caller}: needs one whole number, got shape ${showShape(value.shape)}`);
}

/** A plain index counted from the front. */
export function placeOnAxis(caller: string, index: number, shape: Shape, axis: number): number {
  const extent = shape[axis];
  if (Number.isInteger(index) && index >= -extent && index < extent) return index < 0 ? index + extent : index + 0;
  const fault = Number.isInteger(index) ? "is out of range" : "is not whole, as it must be";
  const cure = extent === 0 ? "that axis is empty" : `use ${-extent} to ${extent - 1}`;
  throw new IndexError(`${caller}: index ${index} ${fault} for axis ${axis} of shape ${showShape(shape)}; ${cure}`);
}

/** Indices into one axis. Plain numbers must be in range. */
export function indexInto(caller: string, indices: unknown, shape: Shape, axis: number): Index {
  const { value, known } = positionsOf(caller, indices, (index) => placeOnAxis(caller, index, shape, axis));
  if (known) return { value, inBounds: true, distinct: new Set(known).size === known.length };
  const inBounds = typeof indices === "number" || (indices instanceof NDArray && knownNumber(indices) !== undefined);
  return { value, inBounds, distinct: sizeOf(value.shape) <= 1 };
}

/** Every position of an axis, followed by `trailing` axes of size 1. */
export const wholeAxis = (extent: number, trailing: number): Index => ({
  value: op.iota(extent, trailing),
  inBounds: true,
  distinct: true,
});

/** Indices into the leading axes of an array, and the shape of what they select. */
export interface Selection extends Indexing {
  readonly indices: readonly Value[];
  readonly shape: Shape;
}

export function selectionOf(caller: string, { shape: whole }: Value, parts: readonly Index[]): Selection {
  const indices = parts.map(({ value }) => value);
  const joint = op.jointShape(caller, indices);
  const shape = [...joint, ...whole.slice(parts.length)];
  checkSize(caller, shape);
  // Two points of the selection differ along some axis, and so does any distinct index that runs along it.
  const isSpanned = (extent: number, axis: number): boolean =>
    extent === 1 || parts.some(({ value, distinct }) => distinct && value.shape.at(axis - joint.length) === extent);
  return { indices, shape, inBounds: parts.every(({ inBounds }) => inBounds), unique: joint.every(isSpanned) };
}

export const gathered = (x: Value, selection: Selection): Value =>
  op.gather(x, selection.indices, selection, selection.inBounds ? 0 : usualFill(x.dtype));

/** The index's axes take the place of `axis`. */
export function gatherAlong(caller: string, x: Value, index: Index, axis: number): Value {
  const rank = axis + index.value.shape.length;
  const leading = x.shape.slice(0, axis).map((extent, i) => wholeAxis(extent, rank - 1 - i));
  return gathered(x, selectionOf(caller, x, [...leading, index]));
}
