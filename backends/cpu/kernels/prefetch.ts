/** Asks for memory ahead of its use, where the processor would be late to. */
import { bytesPerElement } from "../../../core/dtype.js";
import { bytesIn, type Address, type Buffer, type Expr } from "../../../compiler/lower/index.js";
import type { FunctionBuilder, Place } from "../code/function.js";
import { CACHE_LINE, type Processor } from "../processor.js";
import { addressesIn } from "./cost.js";
import type { Evaluator } from "./evaluate.js";
import type { Sizes } from "./loops.js";

/** How far ahead of a loop to ask: about what memory delivers to one core within its latency. */
const BYTES_AHEAD = 2048;
/** A loop over an array of this many L2 caches is bound by memory. */
const STREAM_CACHES = 4;

/** Whether a buffer is too large to be found in the core's own caches. */
export const isUncached = ({ l2Bytes }: Processor, buffer: Buffer): boolean => 2 * bytesIn(buffer) > l2Bytes;

/** Asks once for each cache line of these places, `bytes` further on. */
export function prefetch(fn: FunctionBuilder, places: readonly Place[], bytes = 0): void {
  if (!fn.processor.prefetches) return;
  const lineOf = ({ delta }: Place): number => Math.floor(Math.abs(delta - places[0].delta) / CACHE_LINE);
  for (const [lane, place] of places.entries()) {
    if (lane === 0 || lineOf(place) !== lineOf(places[lane - 1])) fn.prefetch({ ...place, delta: place.delta + bytes });
  }
}

/** The elements that the loops read without a gap, starting along `axis`. */
function runOf({ strides, dynamic }: Address, extents: Sizes, axis: number): number {
  if (strides[axis] !== 1 || dynamic?.varies) return 1;
  return strides.reduceRight(
    (run, stride, each) => (each !== axis && stride === run ? run * extents[each] : run),
    extents[axis],
  );
}

/** For each vector of `root`, asks for what follows in the large arrays that it reads in long runs. */
export function readingAhead(root: Expr, extents: Sizes, axis: number, processor: Processor): (at: Evaluator) => void {
  const streams = (processor.prefetches ? addressesIn(root) : []).filter(
    (address) =>
      bytesIn(address.buffer) >= STREAM_CACHES * processor.l2Bytes &&
      runOf(address, extents, axis) * bytesPerElement(address.buffer.dtype) >= 4 * BYTES_AHEAD,
  );
  return (at) => streams.forEach((address) => prefetch(at.site.fn, at.places(address), BYTES_AHEAD));
}
