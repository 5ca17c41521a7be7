import type { DType } from "./dtype.js";
import { sizeOf, type Shape } from "./shape.js";
import type { Value } from "./trace.js";

/** A check on a plain number, which throws if the number will not do. */
export type NumberCheck = (value: number) => void;

/** Marks a float64 scalar that takes the dtype of the arrays beside it. */
export interface Weakness {
  /** Whether it stands for a whole plain number, and so may become an integer. */
  readonly whole: boolean;
  /** Where it stands for a plain number passed to `jit`: the checks to run on that number at each call. */
  readonly checks?: NumberCheck[];
}

/** @internal */
export const VALUE = Symbol("value");
/** @internal */
export const WEAKNESS = Symbol("weakness");

/** An immutable array with a shape and a dtype. */
export class NDArray<S = Shape, D = DType> {
  /** @internal */
  readonly [VALUE]: Value;
  /** @internal */
  readonly [WEAKNESS]: Weakness | undefined;

  /** @internal */
  constructor(value: Value, weakness?: Weakness) {
    this[VALUE] = value;
    this[WEAKNESS] = weakness;
  }

  /** The size of each axis. */
  get shape(): S {
    return Object.freeze(this[VALUE].shape) as S;
  }

  /** The type of the elements. */
  get dtype(): D {
    return this[VALUE].dtype as D;
  }

  /** The number of axes. */
  get ndim(): number {
    return this[VALUE].shape.length;
  }

  /** The number of elements. */
  get size(): number {
    return sizeOf(this[VALUE].shape);
  }
}
