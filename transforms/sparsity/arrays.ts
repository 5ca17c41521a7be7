/** Unions over arrays of sets. */
import { range, sizeOf, type Shape } from "../../core/shape.js";
import { HostStorage, Tensor, type Storage } from "../../core/tensor.js";
import { elementsOf, integers, permuted, stretched } from "./facts.js";
import type { Sets } from "./sets.js";

/** A chain of elementwise operations is joined at once, up to this many operands, and leaves no sets for its middle. */
const MOST_PARTS = 8;

/** An elementwise union that is not taken until it is read. */
class Joined implements Storage {
  readonly #sets: Sets;
  #parts: readonly Storage[];

  constructor(sets: Sets, parts: readonly Storage[]) {
    [this.#sets, this.#parts] = [sets, parts];
  }

  static partsOf = (storage: Storage): readonly Storage[] => (#parts in storage ? storage.#parts : [storage]);

  peek(): Int32Array {
    const parts = this.#parts.map((part) => part.peek() as Int32Array);
    if (parts.length > 1) this.#parts = [new HostStorage(this.#sets.elementwiseUnion(parts))];
    return this.#parts[0].peek() as Int32Array;
  }

  load(): Promise<void> {
    return Promise.resolve();
  }
}

/** The elementwise union of the arrays that are present, broadcast to `shape`. */
export function joined(sets: Sets, arrays: readonly (Tensor | undefined)[], shape: Shape): Tensor | undefined {
  const present = arrays.flatMap((each) => (each ? [stretched(each, shape)] : []));
  if (present.length <= 1) return present[0];
  const partsOf = (): Storage[] => [...new Set(present.flatMap(({ storage }) => Joined.partsOf(storage)))];
  if (partsOf().length > MOST_PARTS) present.forEach(elementsOf);
  return new Tensor({ shape, dtype: "int32" }, new Joined(sets, partsOf()));
}

/** The union along some axes, which stay with size 1. */
export function unionAlong(sets: Sets, x: Tensor, axes: readonly number[]): Tensor {
  if (axes.length === 0) return x;
  const elements = elementsOf(permuted(x, [...range(x.shape.length).filter((axis) => !axes.includes(axis)), ...axes]));
  const shape = x.shape.map((extent, axis) => (axes.includes(axis) ? 1 : extent));
  const count = sizeOf(axes.map((axis) => x.shape[axis]));
  return integers(
    shape,
    new Int32Array(sizeOf(shape)).map((_, i) => sets.unionOf(elements.subarray(i * count, (i + 1) * count))),
  );
}

export function runningUnion(sets: Sets, x: Tensor, axis: number, reverse: boolean): Tensor {
  const [result, stride, extent] = [elementsOf(x).slice(), sizeOf(x.shape.slice(axis + 1)), x.shape[axis]];
  for (let count = 0; count < result.length; count++) {
    const i = reverse ? result.length - 1 - count : count;
    if (Math.floor(count / stride) % extent > 0)
      result[i] = sets.union(result[reverse ? i + stride : i - stride], result[i]);
  }
  return integers(x.shape, result);
}

/**
 * `[batch, rows, inner]` of sets times `[batch, columns, inner]` of flags: each element of `[batch, rows, columns]` is the
 * union of the sets whose flag is set.
 */
export function maskedProduct(sets: Sets, x: Tensor, flags: Tensor): Tensor {
  const [[batch, rows, inner], columns] = [x.shape, flags.shape[1]];
  const [elements, isSet] = [elementsOf(x), elementsOf(flags)];
  const [result, terms] = [new Int32Array(batch * rows * columns), new Int32Array(inner)];
  for (let line = 0; line < batch * columns; line++) {
    const places = range(inner).filter((k) => isSet[line * inner + k]);
    const first = Math.floor(line / columns) * rows;
    for (let row = first; row < first + rows; row++) {
      for (let k = 0; k < places.length; k++) terms[k] = elements[row * inner + places[k]];
      result[row * columns + (line % columns)] = sets.unionOf(terms.subarray(0, places.length));
    }
  }
  return integers([batch, rows, columns], result);
}
