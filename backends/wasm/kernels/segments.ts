/**
 * A sum is taken a stretch of terms at a time. Where its results are too few to share among threads, the stretches are
 * dealt into segments, each with partial results of its own. Both cuts depend on the shape alone.
 */
import { bytesPerElement } from "../../../core/dtype.js";
import type { Address, Buffer } from "../../lower/index.js";
import type { FunctionBuilder, Value } from "../assembly/function.js";
import { viewOf, type View } from "./evaluate.js";
import type { Context } from "./routine.js";

/** Segments are added until there are about this many tiles. */
export const ENOUGH_TILES = 64;

export interface Cuts {
  readonly stretches: number;
  readonly segments: number;
}

/** Even segments, no more than `most` and none of them empty. */
export const cut = (stretches: number, most: number): Cuts => ({
  stretches,
  segments: Math.ceil(stretches / Math.ceil(stretches / Math.max(1, Math.floor(most)))),
});

/** One thread's share: a tile of the results, over the stretches from `first` up to `end`. */
export interface Share {
  readonly tile: Value;
  readonly segment: Value;
  readonly first: Value;
  readonly end: Value;
}

export function shareOf(fn: FunctionBuilder, { stretches, segments }: Cuts, tiles: number, index: Value): Share {
  if (segments === 1) return { tile: index, segment: 0, first: 0, end: stretches };
  const [segment, length] = [fn.op("i32.div_u", index, tiles), Math.ceil(stretches / segments)];
  const first = fn.times(segment, length);
  return { tile: fn.op("i32.rem_u", index, tiles), segment, first, end: fn.min(fn.add(first, length), stretches) };
}

/** One segment's part of `partials`, laid out as the target is. */
export function segmentView(context: Context, target: Address, partials: Buffer, segment: Value): View {
  const { fn } = context;
  const view = viewOf(context, { ...target, buffer: partials });
  return { ...view, origin: fn.add(view.origin, fn.times(segment, target.buffer.size * bytesPerElement(view.dtype))) };
}
