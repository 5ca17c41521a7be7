import type { AnyDType } from "../../../core/dtype.js";
import type { FunctionBuilder, Variable } from "../code/function.js";
import { partOf, partsFor, type Lanes } from "./lanes.js";

/** `count` lanes that may change. */
export class Accumulator {
  readonly #dtype: AnyDType;
  readonly #parts: readonly Variable[];

  constructor(fn: FunctionBuilder, initial: Lanes, count: number) {
    this.#dtype = initial.dtype;
    this.#parts = partsFor(fn, initial.dtype, count).map((i) => fn.variable(partOf(initial, i)));
  }

  get(): Lanes {
    return { dtype: this.#dtype, parts: this.#parts.map((part) => part.get()) };
  }

  set(value: Lanes): void {
    this.#parts.forEach((part, i) => part.set(partOf(value, i)));
  }
}
