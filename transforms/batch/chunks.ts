/** Batching with a bound on memory: a loop over chunks of the batch. */
import { DEPENDENCE } from "../../core/analysis.js";
import { scan } from "../../core/control.js";
import { hasEffects } from "../../core/effects.js";
import type { Graph } from "../../core/graph.js";
import { drop, keep, merge, runsOf } from "../../core/mask.js";
import { add, apply, equal, gather, iota, less, mul, reshape, sliceAlong, zeros } from "../../core/operations.js";
import { inChunks } from "../../core/origin.js";
import type { Value } from "../../core/trace.js";
import { batched, shared, spread, type BatchValue } from "./batched.js";
import { runBatched } from "./rules.js";

/** `runBatched` on at most `chunkSize` examples at a time. The last chunk is filled up with the last example. */
export function runInChunks(
  graph: Graph,
  args: readonly BatchValue[],
  size: number,
  chunkSize = Infinity,
): BatchValue[] {
  if (chunkSize >= size) return runBatched(graph, args, { size });
  const length = Math.ceil(size / chunkSize);
  const width = Math.ceil(size / length);
  const varies = DEPENDENCE.outputs(
    graph,
    args.map(({ isBatched }) => isBatched),
  );
  const step = (_: readonly Value[], [chunk]: readonly Value[]): Value[] => {
    const places = add(iota(width), mul(chunk, width));
    const examples = apply("minimum", places, size - 1);
    const part = args.map((arg) =>
      arg.isBatched ? batched(gather(arg.value, [examples], { inBounds: true, unique: false })) : arg,
    );
    const repeats = hasEffects(graph) && { active: less(places, size), isFirst: equal(chunk, 0) };
    const results = runBatched(graph, part, { size: width, ...repeats });
    return [...drop(results, varies).map(({ value }) => value), ...keep(results, varies).map((x) => spread(x, width))];
  };
  const init = drop(graph.outputs, varies).map(zeros);
  const results = inChunks(() => scan(step, init, [iota(length)], { length, reverse: false }));
  const [same, stacks] = runsOf(results, init.length);
  const joined = stacks.map((stack) =>
    sliceAlong(reshape(stack, [length * width, ...stack.shape.slice(2)]), 0, 0, size),
  );
  return merge(varies, joined.map(batched), same.map(shared));
}
