import { allocate, type DType, type Elements } from "./dtype.js";
import type { ArrayType, Shape } from "./shape.js";

/**
 * Where an array's elements live. They never change, so a backend may key a copy of its own on this object.
 * What `peek` gives is borrowed: never written to, and good only until the next operation.
 */
export interface Storage {
  /** The elements, unless reading them would mean waiting. */
  peek(): Elements | undefined;
  /** Resolves once `peek` gives the elements. A failure in computing them rejects here. */
  load(): Promise<void>;
  /** The elements in a new typed array that is the caller's own, where that is quicker than copying what `peek` gives. */
  copy?(): Elements;
}

/** Elements in a typed array that nothing else holds. */
export class HostStorage implements Storage {
  private readonly elements: Elements;

  constructor(elements: Elements) {
    this.elements = elements;
  }

  peek(): Elements {
    return this.elements;
  }

  load(): Promise<void> {
    return Promise.resolve();
  }
}

/** An array whose elements exist, or are on their way. */
export class Tensor implements ArrayType {
  readonly shape: Shape;
  readonly dtype: DType;
  readonly storage: Storage;

  constructor({ shape, dtype }: ArrayType, storage: Storage) {
    this.shape = shape;
    this.dtype = dtype;
    this.storage = storage;
  }
}

const SCALAR: Shape = [];

export function scalarTensor(value: number, dtype: DType): Tensor {
  const elements = allocate(dtype, 1);
  elements[0] = value;
  return new Tensor({ shape: SCALAR, dtype }, new HostStorage(elements));
}
