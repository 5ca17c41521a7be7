/**
 * The passes from a function to its kernels, in their order.
 *
 * Before them, tracing (core/trace.ts) makes a graph, and the transforms rewrite it: forward mode, then partial
 * evaluation and transposition for reverse mode, and batching. After them a backend gives each buffer a place
 * (lower/memory.ts), schedules each kernel and emits its code.
 */
import { pipe } from "fp-ts/lib/function.js";
import type { Backend, BackendSource, Executable, Use } from "../core/backend.js";
import { hasEffects } from "../core/effects.js";
import { forwardOnlyError } from "../core/errors.js";
import { allNodes, atEveryDepth, type Graph } from "../core/graph.js";
import { readsBeforeWrites } from "../core/order.js";
import type { Op } from "../core/primitive.js";
import { prune } from "../core/prune.js";
import { sizeOf } from "../core/shape.js";
import type { Closure } from "../core/trace.js";
import { compileWithEffects } from "./effects/run.js";
import { threadAssertions } from "./effects/thread.js";
import { legalise } from "./legalise/index.js";
import { liftArrays } from "./lift.js";
import { bufferFor } from "./lower/kernels.js";
import type { Plan, Target } from "./lower/plan.js";
import { expandFor, type Limits } from "./lower/prepare.js";
import { regroupSums } from "./lower/regroup.js";
import { lowerGraph } from "./lower/steps.js";
import { tileChains } from "./lower/tile.js";
import { simplifier, simplify } from "./simplify/simplify.js";

/** Whether a library function is to stay one node, for whoever has an operation of its own for it. */
export type Claims = (op: Op<"call">) => boolean;

/** 1. Nothing more will be differentiated, so calls that no one claims are inlined, and the graph is simplified. */
export function inlineCalls(graph: Graph, claims: Claims = () => false): Graph {
  const inlined = simplifier({ keeps: (op) => op.claimable !== undefined && claims(op) })(graph);
  for (const { op } of allNodes(inlined)) if (op.name === "adjoint") throw forwardOnlyError(op.label);
  return inlined;
}

/** 2. The arrays that those calls held become the first inputs. */
export const finish = (graph: Graph, claims?: Claims): Closure => liftArrays(inlineCalls(graph, claims));

/** 3. Assertions become data, and the backend is given only the stretches between the effects that are left. */
export const compile = (graph: Graph, backend: Backend, use: Use): Executable =>
  hasEffects(graph) ? compileWithEffects(threadAssertions(graph), backend) : backend.compile(graph, use);

/** 4. Complex and narrow arithmetic becomes that of the dtypes which every backend has. An eager operation starts here. */
export function inKernelDTypes(graph: Graph): Graph {
  const legal = legalise(graph);
  return legal === graph ? graph : simplify(legal);
}

/** A backend's source, with pass 4 in front of it. */
export function legalising(source: BackendSource): BackendSource {
  let wrapped: Backend | undefined;
  const wrap = (backend: Backend): Backend =>
    (wrapped ??= { ...backend, compile: (graph, use) => backend.compile(inKernelDTypes(graph), use) });
  return { get: () => wrap(source.get()), open: () => source.open().then(wrap) };
}

/**
 * 5. Sums of products are regrouped, what the target lacks is rewritten, each update is put after the reads of its
 * array, and chains of work on large arrays are cut into tiles. Neither the first nor the last keeps the order of a sum.
 */
export function prepare(graph: Graph, target: Limits): Graph {
  const regrouped = target.isolatesSums ? graph : regroupSums(graph);
  const expanded = (each: Graph): Graph => pipe(expandFor(each, target), prune, atEveryDepth(readsBeforeWrites));
  const whole = expanded(regrouped);
  const tiled = tileChains(whole, { ...target, needsHost: () => false });
  // A tile's products may be thin, and tiles are joined by concatenation.
  return tiled === whole ? whole : expanded(tiled);
}

/**
 * 6. Fusion picks the values that get a buffer, and each becomes a nest of loops, in which the integer functions that
 * processors lack are expanded. `owned` inputs may be written over.
 */
export function lowerPrepared(graph: Graph, target: Target, owned = (_input: number): boolean => false): Plan {
  const inputs = graph.inputs.map((input) => (sizeOf(input.shape) === 0 ? undefined : bufferFor(input)));
  const { frame, outputs } = lowerGraph(graph, { inputs, owned }, target);
  return { inputs, steps: frame.steps, outputs };
}

/** Passes 5 and 6, for a backend that has no need to look between them. */
export const lower = (graph: Graph, target: Target): Plan => lowerPrepared(prepare(graph, target), target);
