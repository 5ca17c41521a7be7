/** The patterns of reads and writes. Along an axis whose index is unknown, any place may be meant. */
import type { Op } from "../../core/primitive.js";
import { range, sizeOf, stridesOf, type Shape } from "../../core/shape.js";
import { Tensor, type Storage } from "../../core/tensor.js";
import { joined, unionAlong } from "./arrays.js";
import { elementsOf, integers, read, stretched, type Facts } from "./facts.js";
import type { Sets } from "./sets.js";

/**
 * Sets that a write takes over and changes in place, so that a loop that writes one element an iteration costs its length.
 * The old version keeps what was overwritten, and is rebuilt from the new one if it is ever read again.
 */
class Version implements Storage {
  #elements: Int32Array | undefined;
  #successor: { readonly version: Version; readonly places: Int32Array; readonly before: Int32Array } | undefined;

  constructor(elements: Int32Array) {
    this.#elements = elements;
  }

  peek(): Int32Array {
    if (this.#elements) return this.#elements;
    const changes = [this.#successor!];
    while (!changes.at(-1)!.version.#elements) changes.push(changes.at(-1)!.version.#successor!);
    const elements = changes.at(-1)!.version.peek().slice();
    for (const { places, before } of changes.toReversed()) places.forEach((place, i) => (elements[place] = before[i]));
    this.#successor = undefined;
    return (this.#elements = elements);
  }

  load(): Promise<void> {
    return Promise.resolve();
  }

  /** The next version, which may then be written at `places`. */
  handOver(places: Int32Array): Version {
    const elements = this.peek();
    this.#successor = { version: new Version(elements), places, before: places.map((place) => elements[place]) };
    this.#elements = undefined;
    return this.#successor.version;
  }
}

const unknownAxes = (indices: readonly Facts[]): number[] => range(indices.length).filter((i) => !indices[i].value);

/** Where each element of a selection lies in an array of this shape, or -1. An unknown index counts as 0. */
function placesOf(shape: Shape, indices: readonly Facts[], selection: Shape): Int32Array {
  const [strides, block] = [stridesOf(shape), sizeOf(shape.slice(indices.length))];
  const indexShape = selection.slice(0, selection.length - shape.length + indices.length);
  const starts = new Int32Array(sizeOf(indexShape));
  indices.forEach(({ value }, axis) => {
    if (!value) return;
    elementsOf(stretched(read(value), indexShape)).forEach((given, i) => {
      const index = given < 0 ? given + shape[axis] : given;
      starts[i] = starts[i] >= 0 && index >= 0 && index < shape[axis] ? starts[i] + index * strides[axis] : -1;
    });
  });
  if (block === 1) return starts;
  return new Int32Array(sizeOf(selection)).map((_, i) => {
    const start = starts[Math.floor(i / block)];
    return start < 0 ? -1 : start + (i % block);
  });
}

export function gathered(sets: Sets, x: Tensor, indices: readonly Facts[], selection: Shape): Tensor {
  const source = unionAlong(sets, x, unknownAxes(indices));
  const [places, elements] = [placesOf(source.shape, indices, selection), elementsOf(source)];
  return integers(
    selection,
    places.map((place) => (place < 0 ? 0 : elements[place])),
  );
}

export function scattered(
  sets: Sets,
  { combine }: Op<"scatter">,
  [x, update, ...indices]: readonly Facts[],
  shape: Shape,
  selection: Shape,
): Tensor | undefined {
  const unknown = unknownAxes(indices);
  const overwrites = combine === "set" && unknown.length === 0;
  if (!update.sets && !overwrites) return x.sets;
  const reach = shape.map((extent, axis) => (unknown.includes(axis) ? 1 : extent));
  const [places, target] = [placesOf(reach, indices, selection), unknown.length === 0 ? x.sets : undefined];
  const terms = elementsOf(update.sets ?? integers(selection)).slice();
  const version =
    target?.storage instanceof Version && places.length < sizeOf(shape)
      ? target.storage.handOver(places)
      : new Version(elementsOf(target ?? integers(reach)).slice());
  const elements = version.peek();
  places.forEach((place, i) => {
    if (place >= 0) elements[place] = overwrites ? terms[i] : sets.union(elements[place], terms[i]);
  });
  const written = new Tensor({ shape: reach, dtype: "int32" }, version);
  return unknown.length === 0 ? written : joined(sets, [x.sets, written], shape);
}
