/** Cuts loops into tiles, walks a tile in blocks, and lists the vectors of a block. */
import { range, repeated } from "../../../core/shape.js";
import type { FunctionBuilder, Value } from "../code/function.js";

/** Stands for the vector axis of code that handles one element at a time. */
export const NO_AXIS = -1;

/** How a kernel's points lie in vectors: `lanes` at a time along `axis`. */
export interface Vectoring {
  readonly axis: number;
  readonly lanes: number;
}

export const roundUp = (value: number, multiple: number): number => Math.ceil(value / multiple) * multiple;
export const productOf = (values: readonly number[], axes: readonly number[]): number =>
  axes.reduce((product, axis) => product * values[axis], 1);

export const endingIn = (axes: readonly number[], last: number): number[] => [
  ...axes.filter((axis) => axis !== last),
  last,
];

/** A size along each axis. A tile's size is its extent, or 1, or a multiple of the step that walks it. */
export type Sizes = readonly number[];

/** `sizes`, with `axes` grown from the last to the first until they span about `points`, in even shares. */
export function growTile(extents: Sizes, sizes: Sizes, axes: readonly number[], points: number): number[] {
  const grown = [...sizes];
  for (const axis of axes.toReversed()) {
    const wanted = Math.max(1, Math.floor(points / productOf(grown, axes))) * grown[axis];
    const shares = Math.max(1, Math.round(extents[axis] / wanted));
    grown[axis] = Math.min(extents[axis], roundUp(extents[axis] / shares, grown[axis]));
    if (shares > 1) break;
  }
  return grown;
}

export const countTiles = (extents: Sizes, sizes: Sizes, axes: readonly number[]): number =>
  axes.reduce((count, axis) => count * Math.ceil(extents[axis] / sizes[axis]), 1);

/** One box in a grid over a kernel's loops. */
export interface Tile {
  readonly extents: Sizes;
  readonly sizes: Sizes;
  readonly starts: readonly Value[];
}

export const firstTile = (extents: Sizes, sizes: Sizes): Tile => ({
  extents,
  sizes,
  starts: repeated<Value>(extents.length, 0),
});

/** `tile`, moved along `axes` to number `index` of their grid, in row-major order. */
export function moveTile(fn: FunctionBuilder, tile: Tile, axes: readonly number[], index: Value): Tile {
  const { extents, sizes } = tile;
  const starts = [...tile.starts];
  const cut = axes.filter((axis) => sizes[axis] < extents[axis]);
  let rest = index;
  for (const axis of cut.toReversed()) {
    const count = Math.ceil(extents[axis] / sizes[axis]);
    starts[axis] = fn.times(axis === cut[0] ? rest : fn.op("int.rem_u", rest, count), sizes[axis]);
    if (axis !== cut[0]) rest = fn.op("int.div_u", rest, count);
  }
  return { extents, sizes, starts };
}

/** The points that one iteration of the loops handles: `widths[a]` of them from `at[a]`, along each axis. */
export interface Block {
  readonly at: readonly Value[];
  readonly widths: Sizes;
}

export const cornerOf = ({ starts }: Tile): Block => ({ at: starts, widths: repeated(starts.length, 1) });

/** Full steps in a loop, then what the extent leaves over, whose width is known as it can only end the last tile. */
function sweep(
  fn: FunctionBuilder,
  tile: Tile,
  axis: number,
  step: number,
  body: (at: Value, width: number) => void,
): void {
  const [extent, size, start] = [tile.extents[axis], tile.sizes[axis], tile.starts[axis]];
  if (size === 1) return body(start, 1);
  if (size < extent && size % step !== 0) throw new Error(`a tile of ${size} cannot be walked in steps of ${step}`);
  const rest = extent % step;
  const stepped = extent - rest;
  const limit = fn.add(start, size);
  const steps = (): void => {
    if (size === step) body(start, step);
    else
      fn.loop(start, extent % size === 0 && rest === 0 ? limit : fn.min(limit, stepped), step, (at) => body(at, step));
  };
  if (size === extent) {
    if (stepped > 0) steps();
    if (rest > 0) body(stepped, rest);
    return;
  }
  if (rest > 0 && stepped % size === 0) fn.when(fn.op("int.lt_u", start, stepped), steps);
  else steps();
  if (rest > 0) fn.when(fn.op("int.lt_u", stepped, limit), () => body(stepped, rest));
}

/** Loops over `axes` of the tile, outermost first. The other axes stay as `outer` has them. */
export function walk(
  fn: FunctionBuilder,
  tile: Tile,
  axes: readonly number[],
  steps: Sizes,
  outer: Block,
  body: (block: Block) => void,
): void {
  if (axes.length === 0) return body(outer);
  const [axis, ...inner] = axes;
  sweep(fn, tile, axis, steps[axis], (at, width) =>
    walk(fn, tile, inner, steps, { at: outer.at.with(axis, at), widths: outer.widths.with(axis, width) }, body),
  );
}

/** `count` points in a row along `axis`, the first of them `shift` from the block's corner. */
export interface Vector {
  readonly block: Block;
  readonly shift: Sizes;
  readonly axis: number;
  readonly count: number;
}

/** The vectors that cover a block, in row-major order. */
export function vectorsOf({ lanes }: FunctionBuilder, block: Block, axis: number): Vector[] {
  let shifts: number[][] = [[]];
  block.widths.forEach((width, each) => {
    const stride = each === axis ? lanes : 1;
    shifts = shifts.flatMap((shift) => range(Math.ceil(width / stride)).map((i) => [...shift, i * stride]));
  });
  const countAt = (shift: Sizes): number => (axis === NO_AXIS ? 1 : Math.min(lanes, block.widths[axis] - shift[axis]));
  return shifts.map((shift) => ({ block, shift, axis, count: countAt(shift) }));
}

/** Steps of 1, except along the axes given. */
export function stepsOf(rank: number, ...given: readonly (readonly [axis: number, step: number])[]): number[] {
  const steps = repeated(rank, 1);
  for (const [axis, step] of given) if (axis !== NO_AXIS) steps[axis] = step;
  return steps;
}
