/**
 * A sum is taken a chunk of terms at a time. Where its results are too few to share among threads, the chunks are
 * dealt into segments, each with partial results of its own. Both cuts depend on the shape alone.
 */
import { bytesPerElement } from "../../../core/dtype.js";
import type { Address, Buffer } from "../../../compiler/lower/index.js";
import type { FunctionBuilder, Value } from "../code/function.js";
import { viewOf, type View } from "./evaluate.js";
import type { Context } from "./routine.js";

/** Segments are added until there are about this many tiles. */
export const ENOUGH_TILES = 64;

export interface Cuts {
  readonly chunks: number;
  readonly segments: number;
}

/** Even segments, no more than `most` and none of them empty. */
export const cut = (chunks: number, most: number): Cuts => ({
  chunks,
  segments: Math.ceil(chunks / Math.ceil(chunks / Math.max(1, Math.floor(most)))),
});

/** One thread's share: a tile of the results, over the chunks from `first` up to `end`. */
export interface Share {
  readonly tile: Value;
  readonly segment: Value;
  readonly first: Value;
  readonly end: Value;
}

export function shareOf(fn: FunctionBuilder, { chunks, segments }: Cuts, tiles: number, index: Value): Share {
  if (segments === 1) return { tile: index, segment: 0, first: 0, end: chunks };
  const [segment, length] = [fn.op("int.div_u", index, tiles), Math.ceil(chunks / segments)];
  const first = fn.times(segment, length);
  return { tile: fn.op("int.rem_u", index, tiles), segment, first, end: fn.min(fn.add(first, length), chunks) };
}

/** One segment's part of `partials`, laid out as the target is. */
export function segmentView(context: Context, target: Address, partials: Buffer, segment: Value): View {
  const { fn } = context;
  const view = viewOf(context, { ...target, buffer: partials });
  return { ...view, origin: fn.add(view.origin, fn.times(segment, target.buffer.size * bytesPerElement(view.dtype))) };
}
