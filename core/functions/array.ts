/** Arrays from JavaScript data. */
import { CLONE_KEY, isClone, tensorOfClone, type Clone } from "../clone.js";
import { defaultFloat } from "../default-float.js";
import {
  allocate,
  complexDTypeOf,
  convertScalar,
  ELEMENTS,
  isComplex,
  isInexact,
  RANGES,
  writerOf,
  type Complex,
  type AnyDType,
  type Elements,
} from "../dtype.js";
import { describeValue, DTypeError, ShapeError } from "../errors.js";
import { NDArray, VALUE } from "../ndarray.js";
import { checkNumber, checkOperand, converted, knownNumber, valueOf, weakScalar, type Operand } from "../operand.js";
import { concatenate, literal, reshape } from "../operations.js";
import { checkOptions } from "../options.js";
import { asData } from "../provisional.js";
import { sameShape, showShape, sizeOf, type Shape } from "../shape.js";
import { HostStorage, Tensor } from "../tensor.js";
import type { Value } from "../trace.js";
import type { FromData } from "../types/create.js";
import type { Checked, NoOptions, Options, Result } from "../types/verdict.js";
import { checkSize } from "../typing.js";
import { checkDType, checkReshape, isList } from "./arguments.js";
import { checkReal, dtypeOf, inexact, isWeak, joinDTypes } from "./promotion.js";

/** A typed array of numbers. */
export type NumericArray = Elements | Uint8ClampedArray | Int16Array | BigInt64Array | BigUint64Array;

/** What `array` takes: numbers, booleans, `{ re, im }`, typed arrays and arrays, in lists nested to any depth. */
export type ArrayData = Operand | Complex | NumericArray | readonly ArrayData[];

const MAX_NESTING = 64;

/** By name, as a typed array from another realm fails `instanceof`. */
const TYPED_DTYPES: Readonly<Record<string, AnyDType | undefined>> = {
  Float16Array: "float32",
  Float32Array: "float32",
  Float64Array: "float64",
  Int8Array: "int32",
  Uint8Array: "int32",
  Uint8ClampedArray: "int32",
  Int16Array: "int32",
  Uint16Array: "int32",
  Int32Array: "int32",
  Uint32Array: "uint32",
  BigInt64Array: "int32",
  BigUint64Array: "int32",
};

const typedDType = (x: unknown): AnyDType | undefined =>
  ArrayBuffer.isView(x) ? TYPED_DTYPES[(x as NumericArray)[Symbol.toStringTag]] : undefined;

export const isNumericArray = (x: unknown): x is NumericArray => typedDType(x) !== undefined;

export const hostTensor = (shape: Shape, dtype: AnyDType, elements: Elements): Tensor =>
  new Tensor({ shape, dtype }, new HostStorage(elements));

/** What nested lists hold at their innermost level. */
export type Leaf = Operand | Complex | NumericArray;

export const isComplexItem = (x: unknown): x is Complex =>
  typeof (x as Complex | null)?.re === "number" && typeof (x as Complex).im === "number";

const leafShape = (leaf: unknown): Shape =>
  leaf instanceof NDArray ? leaf[VALUE].shape : isNumericArray(leaf) ? [leaf.length] : [];

/** The shape of nested lists, going by the first item at each level. */
export function nestedShape(caller: string, data: unknown): Shape {
  const extents: number[] = [];
  let item = data;
  for (; isList(item); item = item[0]) {
    if (extents.push(item.length) > MAX_NESTING) {
      throw new ShapeError(`${caller}: lists are nested more than ${MAX_NESTING} deep; does one contain itself?`);
    }
  }
  const shape = [...extents, ...leafShape(item)];
  checkSize(caller, shape);
  return shape;
}

/** Visits the leaves in order. Throws, with the path to the place, where the data is ragged or not numeric. */
export function forEachLeaf(caller: string, data: unknown, shape: Shape, visit: (leaf: Leaf) => void): void {
  const path: number[] = [];
  const place = (depth: number): string => `data${path.slice(0, depth).reduce((text, i) => `${text}[${i}]`, "")}`;
  const ragged = (item: unknown, depth: number): ShapeError =>
    new ShapeError(
      `${caller}: ragged data: ${place(depth)} has shape ${showShape(nestedShape(caller, item))}, ` +
        `but ${showShape(shape.slice(depth))} is expected there; give every row the same length`,
    );
  const walk = (item: unknown, depth: number): void => {
    if (typeof item === "number" || typeof item === "boolean" || isComplexItem(item)) {
      if (depth !== shape.length) throw ragged(item, depth);
      visit(item);
    } else if (isList(item)) {
      if (item.length !== shape[depth]) throw ragged(item, depth);
      for (let i = 0; i < item.length; i++) walk(item[(path[depth] = i)], depth + 1);
    } else if (item instanceof NDArray || isNumericArray(item)) {
      if (!sameShape(leafShape(item), shape.slice(depth))) throw ragged(item, depth);
      visit(isNumericArray(item) ? item : checkOperand(caller, item));
    } else {
      throw new DTypeError(
        `${caller}: ${place(depth)} is ${describeValue(item)}; use numbers, booleans, or lists or typed arrays of them`,
      );
    }
  };
  walk(data, 0);
}

/** Values that hold the elements of an array of this shape between them, in order. */
export const assembled = (parts: readonly Value[], shape: Shape): Value =>
  reshape(
    concatenate(
      parts.map((part) => reshape(part, [sizeOf(part.shape)])),
      0,
    ),
    shape,
  );

/** A plain number in a dtype that the user named. Its fraction may go, but it must be in range. */
function castNumber(caller: string, number: number, dtype: AnyDType): number {
  if (isInexact(dtype)) return number;
  if (dtype === "bool") return Number(number !== 0);
  const integer = Math.trunc(number);
  if (integer >= RANGES[dtype][0] && integer <= RANGES[dtype][1]) return integer;
  throw new DTypeError(`${caller}: ${number} does not fit ${dtype}; use a float dtype`);
}

/** An operand in a dtype that the user named. */
export function castValue(caller: string, x: Operand, dtype: AnyDType): Value {
  const known = knownNumber(x);
  if (known !== undefined) return literal(castNumber(caller, known, dtype), dtype);
  if (!isComplex(dtype) && dtype !== "bool") checkReal(caller, dtypeOf(x));
  checkNumber(x, (number) => castNumber(caller, number, dtype));
  return asData(converted(valueOf(x), dtype));
}

function copyInto(elements: Elements, offset: number, source: NumericArray, dtype: AnyDType): void {
  const [from, write] = [typedDType(source)!, writerOf(elements, dtype)];
  if (typeof source[0] === "bigint") {
    source.forEach((long, i) => write(offset + i, castNumber("array", Number(long), dtype)));
  } else if (from === dtype || dtype === "float32" || dtype === "float64") {
    if (source.length > 0) elements.set(source as Elements, offset);
  } else {
    for (let i = 0; i < source.length; i++) write(offset + i, convertScalar(source[i] as number, from, dtype));
  }
}

/** Data that holds no `NDArray`. */
function fromHost(data: unknown, shape: Shape, dtype: AnyDType): Tensor {
  if (data instanceof ELEMENTS[dtype] && typedDType(data) === dtype)
    return hostTensor(shape, dtype, new ELEMENTS[dtype](data));
  const elements = allocate(dtype, sizeOf(shape));
  const write = writerOf(elements, dtype);
  let next = 0;
  forEachLeaf("array", data, shape, (leaf) => {
    if (typeof leaf !== "object") {
      write(next++, castNumber("array", Number(leaf), dtype));
    } else if (isNumericArray(leaf)) {
      copyInto(elements, next, leaf, dtype);
      next += leaf.length;
    } else if (isComplexItem(leaf)) {
      if (!isComplex(dtype)) checkReal("array", "complex64");
      elements.set([leaf.re, leaf.im], 2 * next++);
    }
  });
  return hostTensor(shape, dtype, elements);
}

function fromArrays(data: unknown, shape: Shape, dtype: AnyDType): Value {
  const parts: Value[] = [];
  forEachLeaf("array", data, shape, (leaf) =>
    parts.push(
      isNumericArray(leaf) || isComplexItem(leaf)
        ? fromHost(leaf, leafShape(leaf), dtype)
        : castValue("array", leaf, dtype),
    ),
  );
  return assembled(parts, shape);
}

/** The dtype of data that names none, and whether it holds an `NDArray`. A plain number asks for a float. */
function survey(data: unknown, shape: Shape): { naturalDType: () => AnyDType; holdsArrays: boolean } {
  const dtypes = new Set<AnyDType>();
  let [holdsNumbers, holdsArrays] = [false, false];
  forEachLeaf("array", data, shape, (leaf) => {
    if (typeof leaf === "number") holdsNumbers = true;
    else if (typeof leaf === "boolean") dtypes.add("bool");
    else if (isNumericArray(leaf)) dtypes.add(typedDType(leaf)!);
    else if (isComplexItem(leaf)) dtypes.add(complexDTypeOf(defaultFloat()));
    else {
      holdsArrays = true;
      if (isWeak(leaf)) holdsNumbers = true;
      else dtypes.add(leaf[VALUE].dtype);
    }
  });
  const naturalDType = (): AnyDType => {
    const joined = dtypes.size === 0 ? defaultFloat() : joinDTypes("array", [...dtypes]);
    return holdsNumbers ? inexact(joined) : joined;
  };
  return { naturalDType, holdsArrays };
}

function revived(clone: Clone): NDArray {
  const tensor = tensorOfClone(clone);
  return clone[CLONE_KEY].isWeak ? weakScalar(tensor.storage.peek()![0]) : new NDArray(tensor);
}

/** The options of `array`. */
export interface ArrayOptions {
  readonly dtype?: AnyDType | undefined;
  /** The shape to lay the elements out in. One size may be -1. */
  readonly shape?: Shape | undefined;
}

/**
 * An array with a copy of the data. Numbers give float32, booleans bool and `{ re, im }` complex64, and a typed
 * array keeps its dtype. With `shape`, the elements are laid out in that shape, in row-major order.
 * @example array([[1, 2], [3, 4]]);
 * @example array(new Float64Array(6), { shape: [2, 3] });
 * @example array(structuredClone(arange(3))); // [0, 1, 2]
 */
export function array<const Data extends ArrayData, const O extends ArrayOptions = NoOptions, G = unknown>(
  data: Checked<Data, FromData<G, Data, O>>,
  options?: Options<G, "array", O, ArrayOptions>,
): Result<FromData<G, Data, O>>;
export function array(data: ArrayData, options?: ArrayOptions): NDArray {
  const { dtype: named, shape: wanted } = checkOptions("array", options, ["dtype", "shape"]);
  if (isClone(data) && !(data instanceof NDArray)) return options ? array(revived(data), options) : revived(data);
  const own = nestedShape("array", data);
  const { naturalDType, holdsArrays } = survey(data, own);
  const dtype = named === undefined ? naturalDType() : checkDType("array", named);
  const shape = wanted === undefined ? own : checkReshape("array", own, wanted);
  if (holdsArrays) return new NDArray(reshape(fromArrays(data, own, dtype), shape));
  return new NDArray(new Tensor({ shape, dtype }, fromHost(data, own, dtype).storage));
}
