/** An array as users hold it. The methods that call array functions are in `methods.ts`. */
import { CLONE_KEY, contentsOf } from "./clone.js";
import type { AnyDType, Elements } from "./dtype.js";
import { IndexError } from "./errors.js";
import { arrayRepr, arrayText } from "./print.js";
import { copyOf, itemOf, load, nestedOf, refuseAsNumber, type Item, type Nested } from "./read.js";
import { sizeOf, type Shape } from "./shape.js";
import type { Value } from "./trace.js";
import type { DataOf, Frozen, ItemOf, NestedOf, Presumed } from "./types/members.js";
import type { Checked, Result } from "./types/verdict.js";
import type { Weakness } from "./weakness.js";

/** @internal */
export const VALUE = Symbol("value");
/** @internal */
export const WEAKNESS = Symbol("weakness");

/** `structuredClone` reads only an object's own enumerable properties, so each array has this getter as one. */
const CONTENTS: PropertyDescriptor = {
  enumerable: true,
  get(this: NDArray) {
    return contentsOf(this[VALUE], this[WEAKNESS] !== undefined);
  },
};

declare const SIZES: unique symbol;

/**
 * An immutable array with the shape `S` and the dtype `D`. A type argument that is left out means any:
 * `NDArray<[3]>` takes every dtype, and `NDArray` every array.
 */
export class NDArray<S = Shape, D = AnyDType> {
  /** Never set. It has the compiler compare shapes by their sizes alone, whether or not they are `readonly`. */
  declare readonly [SIZES]?: { readonly [Axis in keyof S]: S[Axis] };
  /** @internal */
  readonly [VALUE]: Value;
  /** @internal */
  declare readonly [WEAKNESS]: Weakness | undefined;

  /** @internal */
  constructor(value: Value, weakness?: Weakness) {
    this[VALUE] = value;
    // Absent rather than undefined, which the `toEqual` of vitest and Jest counts as unequal under a symbol.
    if (weakness) this[WEAKNESS] = weakness;
    Object.defineProperty(this, CLONE_KEY, CONTENTS);
  }

  /** The size of each axis. */
  get shape(): Frozen<this, S> {
    return Object.freeze(this[VALUE].shape) as never;
  }

  /** The type of the elements. */
  get dtype(): Presumed<this, D> {
    return this[VALUE].dtype as never;
  }

  /** The number of axes. */
  get ndim(): number {
    return this[VALUE].shape.length;
  }

  /** The number of elements. */
  get size(): number {
    return sizeOf(this[VALUE].shape);
  }

  /**
   * A copy of the elements in row-major order, on every backend. Bools come as a `Uint8Array`, halves as a
   * `Float32Array`, and complex numbers with their parts interleaved.
   */
  data<X, G = unknown>(this: X): Promise<DataOf<G, X>>;
  data(): Promise<Elements> {
    return load("data", this[VALUE]).then(() => copyOf("data", this[VALUE]));
  }

  /** Resolves to this array once `dataSync`, `toArray` and `item` can read it. */
  ready(): Promise<this> {
    return load("ready", this[VALUE]).then(() => this);
  }

  /** What `data` resolves to. Throws while the value is only on an asynchronous device. */
  dataSync<X, G = unknown>(this: X): DataOf<G, X>;
  dataSync(): Elements {
    return copyOf("dataSync", this[VALUE]);
  }

  /** The elements as nested lists. Throws while the value is only on an asynchronous device. */
  toArray<X, G = unknown>(this: X): NestedOf<G, X>;
  toArray(): Nested<Item> {
    return nestedOf("toArray", this[VALUE]);
  }

  /** The only element. Throws while the value is only on an asynchronous device. */
  item<X, G = unknown>(this: Checked<X, ItemOf<G, X>>): Result<ItemOf<G, X>, number>;
  item(): Item {
    return itemOf("item", this[VALUE]);
  }

  /** The elements as NumPy prints them, abridged if there are over 1,000. */
  toString(): string {
    return arrayText(this[VALUE]);
  }

  /** What `JSON.stringify` writes: the nested lists of `toArray`. */
  toJSON(): Nested<number | boolean> {
    return nestedOf("toJSON", this[VALUE]) as never;
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return arrayRepr(this[VALUE]);
  }

  /** @internal */
  [Symbol.toPrimitive](hint: string): string {
    return hint === "string" ? this.toString() : refuseAsNumber(this[VALUE]);
  }

  static {
    // Otherwise `x[0]` is undefined, and arithmetic on it a constant NaN whose gradient is silently zero.
    for (let index = -1; index < 10; index++) {
      const get = (): never => {
        throw new IndexError(`x[${index}]: brackets do not index an array; use slice(x, ${index}) or at(x, i).get()`);
      };
      Object.defineProperty(this.prototype, index, { get });
    }
  }
}
