/** Reads, writes and evaluates a kernel's expressions at one vector of its points. */
import { bytesPerElement, type AnyDType } from "../../../core/dtype.js";
import { range } from "../../../core/shape.js";
import { inOrder, type Address, type Expr } from "../../../compiler/lower/index.js";
import { depthOf, type FunctionBuilder, type Place, type Value } from "../code/function.js";
import { convert } from "../vector/convert.js";
import { apply } from "../vector/elementwise.js";
import { constant, extract, literal, type Lanes, type Site } from "../vector/lanes.js";
import { loadLanes, loadTransposed, SQUARE_BYTES, storeLanes } from "../vector/memory.js";
import { NO_AXIS, type Sizes, type Tile, type Vector } from "./loops.js";
import type { Context } from "./routine.js";

/** Elements in memory, laid over a kernel's loops. */
export interface View {
  readonly dtype: AnyDType;
  /** The address of the element at the origin of the loops. */
  readonly origin: Value;
  readonly strides: Sizes;
  /** The strides inside a block, where a packed layout makes them differ. */
  readonly blockStrides?: Sizes;
}

export const siteOf = ({ fn, hot }: Context, count: number): Site => ({ fn, hot, count });

export const variesAlong = ({ varies }: Expr, axis: number): boolean =>
  axis !== NO_AXIS && (varies & (1 << axis)) !== 0;

/** The address without its dynamic part. */
export const viewOf = ({ fn, pointerOf }: Context, { buffer, offset, strides }: Address): View => ({
  dtype: buffer.dtype,
  origin: fn.add(pointerOf(buffer), offset * bytesPerElement(buffer.dtype)),
  strides,
});

/** A view in which the tile's corner lies at `address`. */
export function viewFrom(fn: FunctionBuilder, tile: Tile, address: Value, dtype: AnyDType, strides: Sizes): View {
  const back = (origin: Value, stride: number, axis: number): Value =>
    fn.add(origin, fn.times(tile.starts[axis], -stride * bytesPerElement(dtype)));
  return { dtype, origin: strides.reduce(back, address), strides };
}

/** Where each lane lies. Terms are added outermost first, so that each loop adds only its own. */
export function placesIn(fn: FunctionBuilder, view: View, { block, shift, axis, count }: Vector): Place[] {
  const { strides, blockStrides = strides } = view;
  const bytes = bytesPerElement(view.dtype);
  const base = block.at
    .map((at, each) => fn.times(at, (strides[each] ?? 0) * bytes))
    .sort((a, b) => depthOf(a) - depthOf(b))
    .reduce((total, term) => fn.add(total, term), view.origin);
  const first = shift.reduce((total, distance, each) => total + distance * (blockStrides[each] ?? 0), 0);
  return range(count).map((lane) => ({ base, delta: (first + lane * (blockStrides[axis] ?? 0)) * bytes }));
}

/** Where a block holds a square's worth of vectors across the contiguous axis, they are read along it and transposed. */
export function readView(fn: FunctionBuilder, view: View, vector: Vector): Lanes {
  const { dtype, strides, blockStrides = strides } = view;
  const { block, shift, axis, count } = vector;
  const [across, side] = [blockStrides.indexOf(1), SQUARE_BYTES / bytesPerElement(dtype)];
  const column = shift[across] % side;
  const isStrided = side <= 4 && count % side === 0 && Math.abs(blockStrides[axis]) > 1;
  if (!isStrided || across < 0 || shift[across] - column + side > block.widths[across]) {
    return loadLanes(fn, dtype, placesIn(fn, view, vector));
  }
  const starts = placesIn(fn, view, { ...vector, shift: shift.with(across, shift[across] - column) });
  return loadTransposed(fn, dtype, starts, column);
}

export const writeView = (fn: FunctionBuilder, view: View, vector: Vector, value: Lanes): void =>
  storeLanes(fn, view.dtype, placesIn(fn, view, vector), value);

const orders = new WeakMap<Expr, readonly Expr[]>();

export function orderOf(root: Expr): readonly Expr[] {
  if (!orders.has(root)) orders.set(root, inOrder([root]));
  return orders.get(root)!;
}

/** A kernel's expressions at one vector. `total` is the finished reduction, in any dtype. */
export class Evaluator {
  readonly site: Site;
  readonly #context: Context;
  readonly #vector: Vector;
  readonly #total: Lanes | undefined;
  readonly #values = new Map<Expr, Lanes>();

  constructor(context: Context, vector: Vector, total?: Lanes) {
    this.site = siteOf(context, vector.count);
    this.#context = context;
    this.#vector = vector;
    this.#total = total;
  }

  /** Computes an expression whose operands have been computed. */
  advance(expr: Expr): void {
    if (!this.#values.has(expr)) this.#values.set(expr, this.#compute(expr));
  }

  value(root: Expr): Lanes {
    if (!this.#values.has(root)) for (const expr of orderOf(root)) this.advance(expr);
    return this.#values.get(root)!;
  }

  /** One lane of an int32 or bool expression, as a scalar. */
  lane(expr: Expr, lane: number): Value {
    const chosen = variesAlong(expr, this.#vector.axis) ? lane : 0;
    return extract(this.site.fn, this.value(expr).parts[0], chosen);
  }

  places(address: Address): Place[] {
    const { fn } = this.site;
    const { dynamic, buffer } = address;
    const places = placesIn(fn, viewOf(this.#context, address), this.#vector);
    if (!dynamic) return places;
    // Only the whole sum is sure not to wrap around, so none of it is left to the instruction's offset.
    const moved = ({ base, delta }: Place, lane: number): Value =>
      fn.add(fn.add(base, delta), fn.times(this.lane(dynamic, lane), bytesPerElement(buffer.dtype)));
    if (variesAlong(dynamic, this.#vector.axis))
      return places.map((place, lane) => ({ base: moved(place, lane), delta: 0 }));
    return places.map(({ delta }) => ({ base: moved(places[0], 0), delta: delta - places[0].delta }));
  }

  /** Stores `value` at `target`, and gives it. */
  store(target: Address, value: Expr): Lanes {
    const lanes = this.value(value);
    storeLanes(this.site.fn, target.buffer.dtype, this.places(target), lanes);
    this.#context.cellOf(target.buffer)?.set(lanes);
    return lanes;
  }

  #compute(expr: Expr): Lanes {
    switch (expr.kind) {
      case "literal":
        return literal(this.site.fn, expr.dtype, expr.value);
      case "index":
        return this.#index(expr.axis);
      case "load":
        return this.#context.cellOf(expr.address.buffer)?.get() ?? this.#load(expr.address);
      case "apply":
        return apply(this.site, expr.fn, ...expr.args.map((arg) => this.value(arg)));
      case "convert":
        return convert(this.site, this.value(expr.arg), expr.dtype);
      case "total":
        return convert(this.site, this.#total!, expr.dtype);
    }
  }

  #index(axis: number): Lanes {
    const { fn, count } = this.site;
    const { block, shift } = this.#vector;
    const lanes = range(axis === this.#vector.axis && count > 1 ? fn.lanes : 1, shift[axis]);
    const first = fn.op("i32.splat", block.at[axis]);
    return { dtype: "int32", parts: [fn.op("i32.add", first, constant(fn, "int32", ...lanes))] };
  }

  #load(address: Address): Lanes {
    const { fn } = this.site;
    if (address.dynamic) return loadLanes(fn, address.buffer.dtype, this.places(address));
    return readView(fn, viewOf(this.#context, address), this.#vector);
  }
}
