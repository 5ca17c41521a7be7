/**
 * Stores that go past the caches. An ordinary store first reads its cache line from memory, so a large result that is
 * streamed takes half the traffic. A tile is computed in scratch, and streamed from there in whole lines.
 */
import { bytesPerElement } from "../../../core/dtype.js";
import { sizeOf } from "../../../core/shape.js";
import { allSteps, bytesIn, isWhole, readsOf } from "../../../compiler/lower/index.js";
import type { Buffer, Kernel, MapKernel, Plan, Rows } from "../../../compiler/lower/index.js";
import type { Value } from "../code/function.js";
import { viewFrom } from "./evaluate.js";
import type { Sizes, Tile } from "./loops.js";
import type { Context } from "./routine.js";

/** A smaller result may well lie in memory that is still in cache. */
const LEAST_STREAMED_BYTES = 2 ** 22;
/** A kernel that moves this much leaves little of its result in the last-level cache for the next one. */
const EVICTING_BYTES = 2 ** 25;
/** A shorter run would be mostly ragged ends, and the wait for its stores. */
const LEAST_RUN_BYTES = 2 ** 12;

/** The maps of a plan whose results are large, and will not be read while they are in cache. */
export function worthStreaming(plan: Plan, inPlace: ReadonlySet<Rows>): ReadonlySet<Kernel> {
  const [read, found] = [new Set(plan.steps.flatMap(readsOf)), new Set<Kernel>()];
  const isCold = (array: Buffer, moved: number): boolean =>
    bytesIn(array) >= LEAST_STREAMED_BYTES && (!read.has(array) || moved > EVICTING_BYTES);
  for (const step of allSteps(plan.steps)) {
    if (step.kind === "map") {
      const { buffer: written } = step.target;
      const shares = [written, ...readsOf(step)].map((buffer) => Math.min(bytesIn(written), bytesIn(buffer)));
      const moved = shares.reduce((a, b) => a + b);
      if (isCold(written, moved)) found.add(step);
    } else if (step.kind === "repeat") {
      // A row that is written straight to its stack counts as all of that.
      const cold = step.writes.filter((rows) => inPlace.has(rows) && isCold(rows.stack, bytesIn(rows.stack)));
      const rows = new Set(cold.map(({ row }) => row));
      if (rows.size > 0) for (const buffer of step.body.flatMap(readsOf)) rows.delete(buffer);
      for (const inner of step.body) if (inner.kind === "map" && rows.has(inner.target.buffer)) found.add(inner);
    }
  }
  return found;
}

const leadingAxis = (sizes: Sizes): number => sizes.findIndex((size) => size > 1);

/** The scratch that a tile's results take, or 0 if they are not one long run of memory. */
export function streamedBytes({ extents, target }: MapKernel, sizes: Sizes): number {
  const isRun = sizes.every((size, axis) => axis <= leadingAxis(sizes) || size === extents[axis]);
  const bytes = sizeOf(sizes) * bytesPerElement(target.buffer.dtype);
  return isRun && bytes >= LEAST_RUN_BYTES && isWhole(target, extents) ? bytes : 0;
}

/** Runs `compute` with the target's tile in scratch, and then streams that to its place. */
export function streaming(context: Context, { target }: MapKernel, tile: Tile, compute: (own: Context) => void): void {
  const { fn, scratch, pointerOf } = context;
  const { buffer, strides } = target;
  const { origin } = viewFrom(fn, tile, scratch, buffer.dtype, strides);
  compute({ ...context, pointerOf: (each): Value => (each === buffer ? origin : pointerOf(each)) });
  const axis = leadingAxis(tile.sizes);
  const rows = fn.min(fn.op("int.sub", tile.extents[axis], tile.starts[axis]), tile.sizes[axis]);
  // The tile starts as far from the buffer's start as the scratch does from its view's origin.
  const place = fn.add(pointerOf(buffer), fn.op("int.sub", scratch, origin));
  fn.run("stream", place, scratch, fn.times(rows, strides[axis] * bytesPerElement(buffer.dtype)));
}
