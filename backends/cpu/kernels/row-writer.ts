import { bytesPerElement } from "../../../core/dtype.js";
import { COMBINERS } from "../../../core/scalar.js";
import type { ScatterKernel } from "../../../compiler/lower/index.js";
import type { Value } from "../code/function.js";
import { convert } from "../vector/convert.js";
import { apply } from "../vector/elementwise.js";
import type { Lanes } from "../vector/lanes.js";
import { readView, siteOf, writeView, type View } from "./evaluate.js";
import { HotRows, type HotRowsShape } from "./hot-rows.js";
import {
  cornerOf,
  NO_AXIS,
  stepsOf,
  vectorsOf,
  walk,
  type Block,
  type Sizes,
  type Tile,
  type Vector,
} from "./loops.js";
import type { Context } from "./routine.js";

/** The scatter of one tile, a row at a time. A row lies along `axis`, or with `NO_AXIS` is one element. */
export class RowWriter {
  readonly #context: Context;
  readonly #kernel: ScatterKernel;
  readonly #tile: Tile;
  readonly #axis: number;
  readonly #steps: Sizes;
  readonly #hot: HotRows | undefined;

  constructor(context: Context, kernel: ScatterKernel, tile: Tile, axis: number, steps: Sizes, hot?: HotRowsShape) {
    [this.#context, this.#kernel, this.#tile, this.#axis, this.#steps] = [context, kernel, tile, axis, steps];
    this.#hot = hot && new HotRows(context.fn, hot, context.scratch);
  }

  /** Applies the row of updates at `row` to the row of the target that starts at `address`. */
  apply(row: Block, address: Value, updates: (vector: Vector) => Lanes): void {
    const { fn, pointerOf } = this.#context;
    const { combine, target } = this.#kernel;
    const combineInto = (view: View, steps?: Sizes): void =>
      this.#eachVector(row, steps, (vector) => {
        if (combine === "set") return writeView(fn, view, vector, updates(vector));
        const [site, earlier] = [siteOf(this.#context, vector.count), fn.fence(() => readView(fn, view, vector))];
        writeView(
          fn,
          view,
          vector,
          apply(site, COMBINERS[combine], earlier, convert(site, updates(vector), earlier.dtype)),
        );
      });
    const addInPlace = (): void => combineInto(this.#targetRow(address), this.#steps);
    if (!this.#hot) return addInPlace();
    const offset = fn.op("int.shr_u", fn.op("int.sub", address, pointerOf(target.buffer)), 2);
    const spacing = rowSpacing(this.#kernel, this.#axis);
    this.#hot.update(spacing === 1 ? offset : fn.op("int.div_u", offset, spacing), offset, {
      addInPlace,
      fill: (slot) => this.#copy(this.#targetRow(address), this.#slotRow(slot)),
      addToSlot: (slot) => combineInto(this.#slotRow(slot)),
    });
  }

  finish(): void {
    const { fn, pointerOf } = this.#context;
    const first = pointerOf(this.#kernel.target.buffer);
    this.#hot?.drain((slot, offset) =>
      this.#copy(this.#slotRow(slot), this.#targetRow(fn.add(first, fn.times(offset, 4)))),
    );
  }

  #copy(from: View, to: View): void {
    const { fn } = this.#context;
    this.#eachVector(cornerOf(this.#tile), undefined, (vector) => {
      const elements = fn.fence(() => readView(fn, from, vector));
      writeView(fn, to, vector, convert(siteOf(this.#context, vector.count), elements, to.dtype));
    });
  }

  /** Without `steps` it takes one vector at a time. */
  #eachVector(row: Block, steps: Sizes | undefined, body: (vector: Vector) => void): void {
    const [{ fn }, axis] = [this.#context, this.#axis];
    const by = steps ?? stepsOf(row.at.length, [axis, fn.lanes]);
    walk(fn, this.#tile, axis === NO_AXIS ? [] : [axis], by, row, (block) => vectorsOf(fn, block, axis).forEach(body));
  }

  #rowView(address: Value, dtype: View["dtype"], stride: number): View {
    const { fn } = this.#context;
    const back = this.#axis === NO_AXIS ? 0 : fn.times(this.#tile.starts[this.#axis], -stride * bytesPerElement(dtype));
    const strides = this.#tile.extents.map((_, axis) => (axis === this.#axis ? stride : 0));
    return { dtype, origin: fn.add(address, back), strides };
  }

  #targetRow(address: Value): View {
    const { buffer, strides } = this.#kernel.target;
    return this.#rowView(address, buffer.dtype, strides[this.#axis]);
  }

  #slotRow(slot: Value): View {
    return this.#rowView(slot, "float64", 1);
  }
}

/** No two rows of the target start closer than this many elements. */
export const rowSpacing = ({ extents, target }: ScatterKernel, axis: number): number =>
  target.strides[axis] === 1 ? extents[axis] : 1;
