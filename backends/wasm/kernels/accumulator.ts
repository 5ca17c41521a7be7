import type { DType } from "../../../core/dtype.js";
import type { FunctionBuilder, Variable } from "../assembly/function.js";
import { partOf, type Lanes } from "../vector/lanes.js";

/** `count` lanes that may change. */
export class Accumulator {
  readonly #dtype: DType;
  readonly #parts: readonly Variable[];

  constructor(fn: FunctionBuilder, initial: Lanes, count: number) {
    this.#dtype = initial.dtype;
    this.#parts = (initial.dtype === "float64" && count > 2 ? [0, 1] : [0]).map((i) => fn.variable(partOf(initial, i)));
  }

  get(): Lanes {
    return { dtype: this.#dtype, parts: this.#parts.map((part) => part.get()) };
  }

  set(value: Lanes): void {
    this.#parts.forEach((part, i) => part.set(partOf(value, i)));
  }
}
