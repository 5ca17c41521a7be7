/** One gpu.js kernel: its threads, what they load, and how they give their results. */
import { bytesPerElement, computeDTypeOf, isInteger, isNarrow, type AnyDType } from "../../../core/dtype.js";
import { sizeOf, type Shape } from "../../../core/shape.js";
import { bytesIn, inOrder, type Address, type Buffer, type Expr } from "../../../compiler/lower/index.js";
import { ELEMENTS_PER_MICRO, OPERATIONS_PER_ELEMENT } from "../../device/watchdog.js";
import { Code, expression, joined, type Helper, type Value } from "./code.js";
import type { Dialect } from "./dialect.js";
import { integerOf } from "./integers.js";
import { Scalars } from "./scalars.js";

/** A buffer as gpu.js holds it. One that is `packed` was returned four elements to a thread. */
export interface DeviceBuffer extends Buffer {
  readonly packed?: true;
}

export interface KernelSource {
  readonly name: string;
  readonly source: string;
  readonly helpers: readonly Helper[];
  /** gpu.js's `output` setting: the number of threads along x, and perhaps y. */
  readonly grid: readonly number[];
  /** A guess at its microseconds on a large GPU. */
  readonly load: number;
  readonly reads: readonly DeviceBuffer[];
  readonly target: DeviceBuffer;
  /** Whether the kernel writes all of the target, stores over a part of it, or combines into it atomically. */
  readonly writes: "all" | "part" | "atomically";
}

/** `offset + Σ stride · index`. */
export interface Place {
  readonly offset: number;
  readonly terms: readonly (readonly [index: Value, stride: number])[];
}

/** The place of an index among `extents`, in row-major order. */
export const placeIn = (extents: Shape, index: readonly Value[]): Place => ({
  offset: 0,
  terms: extents.map((_, axis) => [index[axis], sizeOf(extents.slice(axis + 1))]),
});

/** A point of the lowering's loops: the value that an expression has there, and the place of an address. */
interface Point {
  readonly valueOf: (expr: Expr) => Value;
  readonly placeOf: (address: Address) => Place;
}

/** One float is exact only up to 2²⁴, so these take two: their upper and lower 16 bits. */
export const needsTwoWords = (dtype: AnyDType): boolean => isInteger(dtype) && !isNarrow(dtype);
const isHalved = (dialect: Dialect, { dtype }: Buffer): boolean => needsTwoWords(dtype) && !dialect.storesFreely;

/** How many 4-byte words a buffer takes. Only a mode that stores freely packs narrow elements. */
export const wordsIn = (dialect: Dialect, buffer: Buffer): number =>
  dialect.storesFreely ? Math.ceil(bytesIn(buffer) / 4) : buffer.size * (isHalved(dialect, buffer) ? 2 : 1);

/** webasm runs four threads along x at once, and a load is far cheaper if it is the same for all four. */
const SHORTEST_SIMD_ROW = 16;

/** With no workgroup memory, a loop of loads and arithmetic reaches about a quarter of the peak. */
const SLOWER_THAN_TILED = 4;

const integer = expression("integer");

export class KernelWriter extends Scalars {
  readonly code: Code;
  /** This thread's place among the extents that it was made with. */
  readonly index: readonly Value[];
  readonly #grid: number[];
  readonly #reads: DeviceBuffer[] = [];

  constructor(dialect: Dialect, extents: Shape) {
    const code = new Code(dialect);
    super(code);
    this.code = code;
    const isRow = (_: number, axis: number): boolean => sizeOf(extents.slice(axis)) >= SHORTEST_SIMD_ROW;
    const first = dialect.mode === "webasm" ? Math.max(0, extents.findLastIndex(isRow)) : 0;
    const [down, across] = [extents.slice(0, first), extents.slice(first)];
    this.#grid = sizeOf(down) === 1 ? [sizeOf(across)] : [sizeOf(across), sizeOf(down)];
    this.index = [...this.#unravel(integer`this.thread.y`, down), ...this.#unravel(integer`this.thread.x`, across)];
  }

  /** A place as one int32 expression, with the part that each enclosing loop leaves alone summed outside it. */
  address({ offset, terms }: Place): Value {
    const constant = terms.reduce((sum, [index, stride]) => sum + (index.literal ?? 0) * stride, offset);
    const moving = terms
      .filter(([index, stride]) => stride !== 0 && index.literal === undefined)
      .map(([index, stride]) => (stride === 1 ? index : integer`${index} * ${integerOf(stride)}`));
    if (moving.length === 0) return integerOf(constant);
    return constant === 0 ? this.#sum(moving) : integer`${this.#sum(moving)} + ${integerOf(constant)}`;
  }

  load(buffer: DeviceBuffer, place: Place): Value {
    const { code, integers } = this;
    if (!this.#reads.includes(buffer)) this.#reads.push(buffer);
    const word = (at: Place): Value => expression("float")`a${this.#reads.indexOf(buffer)}[${this.address(at)}]`;
    if (isHalved(code.dialect, buffer)) {
      const terms = place.terms.map(([index, stride]) => [index, 2 * stride] as const);
      const [high, low] = [0, 1].map((half) =>
        integers.fromFloat(code.name(word({ offset: 2 * place.offset + half, terms }))),
      );
      return code.integer`${high} * 65536 + ${low}`;
    }
    if (isNarrow(buffer.dtype)) {
      if (!code.dialect.storesFreely) {
        const value = code.name(word(place));
        return isInteger(buffer.dtype) ? integers.fromFloat(value) : value;
      }
      const at = code.name(this.address(place));
      const index = integers.shiftRight(at, bytesPerElement(buffer.dtype) === 1 ? 2 : 1);
      const packed = code.name({ ...word({ offset: 0, terms: [[index, 1]] }), kind: "integer" });
      return code.native(`${buffer.dtype}Load`, packed, at)!;
    }
    const kind = buffer.dtype !== "float32" && code.dialect.storesFreely ? "integer" : "float";
    const value = code.name({ ...word(place), kind });
    return buffer.dtype === "bool" ? integers.less(integerOf(0), value) : value;
  }

  at(index: readonly Value[], total?: Value): Point {
    const values = new Map<Expr, Value>();
    const placeOf = ({ offset, strides, dynamic }: Address): Place => {
      const terms = index.map((position, axis) => [position, strides[axis]] as const);
      return { offset, terms: dynamic ? [...terms, [values.get(dynamic) ?? valueOf(dynamic), 1]] : terms };
    };
    const evaluate = (expr: Expr): Value => {
      switch (expr.kind) {
        case "literal":
          return this.literal(expr.value, expr.dtype);
        case "index":
          return index[expr.axis];
        case "total":
          return total!;
        case "load":
          return this.load(expr.address.buffer, placeOf(expr.address));
        case "convert":
          return this.convert(values.get(expr.arg)!, expr.arg.dtype, expr.dtype);
        case "apply":
          return this.apply(
            expr.fn,
            expr.args[expr.args.length - 1].dtype,
            expr.args.map((arg) => values.get(arg)!),
          );
      }
    };
    const valueOf = (root: Expr): Value => {
      for (const expr of inOrder([root])) if (!values.has(expr)) values.set(expr, evaluate(expr));
      return values.get(root)!;
    };
    return { valueOf, placeOf };
  }

  /** An element as a buffer holds it, in a mode that stores freely. */
  asStored(value: Value): Value {
    return value.kind === "mask" ? this.convert(value, "bool", "int32") : value;
  }

  /** Stores an element of the target, in a mode that stores freely. */
  store(dtype: AnyDType, place: Place, value: Value, guard?: Value): void {
    const name = isNarrow(dtype) ? (`${dtype}Store` as const) : value.kind === "float" ? "storeFloat" : "storeInteger";
    this.code.perform(name, [this.address(place), this.asStored(value)], guard);
  }

  finish(name: string, target: DeviceBuffer, result?: Value, writes: KernelSource["writes"] = "all"): KernelSource {
    const source = this.code.finish(
      "",
      this.#reads.map((_, i) => `a${i}`),
      result,
    );
    const helpers = [...this.code.helpers.values()];
    const operations = sizeOf(this.#grid) * this.code.operations;
    // A gather or a scatter may touch little of a large buffer.
    const traffic = [...this.#reads, target].reduce((sum, { size }) => sum + Math.min(size, operations), 0);
    const arithmetic = operations / OPERATIONS_PER_ELEMENT;
    const load = Math.max(traffic, SLOWER_THAN_TILED * arithmetic) / ELEMENTS_PER_MICRO;
    return { name, source, helpers, load, grid: this.#grid, reads: this.#reads, target, writes };
  }

  #sum(terms: readonly Value[]): Value {
    const all = joined("integer", terms, " + ");
    const outer = terms.filter(({ depth }) => depth < all.depth);
    if (outer.length === 0) return all;
    const inner = terms.filter(({ depth }) => depth === all.depth);
    return joined("integer", [this.code.name(this.#sum(outer)), ...inner], " + ");
  }

  #unravel(flat: Value, extents: Shape): Value[] {
    const index: Value[] = [];
    let [rest, bound] = [flat, sizeOf(extents)];
    for (const extent of extents.toReversed()) {
      const [quotient, remainder] = extent === 1 ? [rest, integerOf(0)] : this.integers.split(rest, extent, bound);
      index.unshift(remainder);
      [rest, bound] = [quotient, bound / extent];
    }
    return index;
  }
}

/** Gives the element at an index. */
export type ElementAt = (writer: KernelWriter, index: readonly Value[]) => Value;

/** A kernel that fills `target`, seen as an array of these extents, with a thread for each word. */
export function fillKernel(
  dialect: Dialect,
  name: string,
  target: Buffer,
  extents: Shape,
  element: ElementAt,
): KernelSource {
  const halved = isHalved(dialect, target);
  const writer = new KernelWriter(dialect, halved ? [...extents, 2] : extents);
  const { integers, index } = writer;
  const value = element(writer, index.slice(0, extents.length));
  if (halved) {
    const isUpper = integers.equal(index[extents.length], integerOf(0));
    const half = integers.select(isUpper, integers.shiftRight(value, 16), integers.bitAnd(value, 0xffff));
    return writer.finish(name, target, integers.toFloat(half));
  }
  if (target.dtype === "float32" || !dialect.storesFreely) {
    return writer.finish(name, target, writer.convert(value, computeDTypeOf(target.dtype), "float32"));
  }
  writer.store(target.dtype, { offset: 0, terms: [[integer`this.thread.x`, 1]] }, value);
  return writer.finish(name, target);
}
