/** What `structuredClone` and `postMessage` make of an array, and the way back. */
import { allocate, DTYPES, ELEMENTS, type AnyDType, type Elements } from "./dtype.js";
import { DTypeError } from "./errors.js";
import { borrowStored } from "./read.js";
import { sizeOf, type Shape } from "./shape.js";
import { HostStorage, Tensor } from "./tensor.js";
import type { Value } from "./trace.js";

/** The one property that a clone has. Browsers keep clones in IndexedDB, so this and `Contents` are a stored format. */
export const CLONE_KEY = "cotangent.NDArray";

export interface Contents {
  readonly dtype: AnyDType;
  readonly shape: Shape;
  /** As they are stored. */
  readonly elements: Elements;
  readonly isWeak: boolean;
}

export interface Clone {
  readonly [CLONE_KEY]: Contents;
}

/** Throws for a value that is traced or only on a device, so that no clone is ever made without its elements. */
export const contentsOf = (value: Value, isWeak: boolean): Contents => ({
  dtype: value.dtype,
  shape: value.shape,
  elements: new ELEMENTS[value.dtype](borrowStored("structuredClone", value)),
  isWeak,
});

export const isClone = (x: unknown): x is Clone => typeof x === "object" && x !== null && Object.hasOwn(x, CLONE_KEY);

function isSound({ dtype, shape, elements }: Partial<Contents>): boolean {
  if (!dtype || !DTYPES.includes(dtype) || !Array.isArray(shape)) return false;
  if (!shape.every((extent) => Number.isInteger(extent) && extent >= 0)) return false;
  // By name, as a typed array from another realm fails `instanceof`.
  return (
    elements?.[Symbol.toStringTag] === ELEMENTS[dtype].name &&
    elements.length === sizeOf(shape) * allocate(dtype, 1).length
  );
}

export function tensorOfClone({ [CLONE_KEY]: contents }: Clone): Tensor {
  if (!isSound(contents ?? {})) {
    throw new DTypeError(
      "array: the clone of an array has lost its elements, as it does in JSON or once they are transferred; " +
        "send it with postMessage alone, or as io.encodeNpy(x)",
    );
  }
  const { dtype, shape, elements } = contents;
  return new Tensor({ shape: [...shape], dtype }, new HostStorage(new ELEMENTS[dtype](elements)));
}
