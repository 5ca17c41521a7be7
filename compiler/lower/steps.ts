/** Turns each root of a fused graph into steps. */
import type { Graph, Node, Variable } from "../../core/graph.js";
import { windowAlong } from "../../core/operations.js";
import type { Op, PrimitiveName } from "../../core/primitive.js";
import { sameShape, sizeOf } from "../../core/shape.js";
import { lowerCond, lowerScan, lowerWhile, type Entry, type Lowered, type LowerInner } from "./control.js";
import { hasElement, type ElementPrimitive } from "./element.js";
import { Frame, repeatedBuffer, type Slot } from "./frame.js";
import { loadsOf } from "./inspect.js";
import { bufferFor, contractKernel, mapKernel, reduceKernel, regionKernel, scatterKernel } from "./kernels.js";
import type { Address, Buffer, LoopKernel, Target } from "./plan.js";

/** The limits of a CPU, which are only those of good sense. */
export const CPU_TARGET: Target = {
  maxReads: 32,
  maxOperations: 400,
  writesInPlace: true,
  tilesFor: "cache",
  needsHost: () => false,
};

function valueKernel(frame: Frame, root: Node, buffer: Buffer): LoopKernel {
  const anchor = frame.fusion.anchors.get(root) ?? root;
  const [{ op }, [result]] = [anchor, root.outputs];
  if (op.name === "contract") return contractKernel(frame.sources, anchor, op, result, buffer, (x) => frame.read(x)!);
  return op.name === "reduce"
    ? reduceKernel(frame.sources, anchor, op, result, buffer)
    : mapKernel(frame.sources, result, buffer);
}

const samePlace = (a: Address, b: Address): boolean =>
  !a.dynamic && a.offset === b.offset && sameShape(a.strides, b.strides);

/** Stores a value: nowhere if a buffer already holds it, and in `home` if what is there is done with. */
function lowerValue(frame: Frame, root: Node, home: Slot): void {
  const [result] = root.outputs;
  const [fresh, regions] = [bufferFor(result), frame.fusion.regions.get(root)];
  const kernels = regions?.map((region) => regionKernel(frame.sources, result, fresh, region)) ?? [
    valueKernel(frame, root, fresh),
  ];
  const existing = kernels.length === 1 && kernels[0].kind === "map" ? repeatedBuffer(kernels[0]) : undefined;
  if (existing) return frame.assign(result, existing, false);

  const isHarmless = (kernel: LoopKernel): boolean =>
    loadsOf(kernel).every(
      (load) =>
        load.buffer !== home || (frame.target.writesInPlace && kernel.kind === "map" && samePlace(load, kernel.target)),
    );
  const buffer = home && frame.isSpent(home) && kernels.every(isHarmless) ? home : fresh;
  for (const kernel of kernels) frame.emit({ ...kernel, target: { ...kernel.target, buffer } }, root);
  frame.assign(result, buffer, true);
}

function lowerScatter(frame: Frame, node: Node, op: Op<"scatter">): Slot {
  const [x] = node.inputs;
  const source = frame.read(x)!;
  const kernel = scatterKernel(frame.sources, node, op, source);
  const buffer = frame.take(x, [source, ...loadsOf(kernel).map((load) => load.buffer)], 0)!;
  frame.emit({ ...kernel, target: { ...kernel.target, buffer } }, node);
  return buffer;
}

function lowerPad(frame: Frame, node: Node, op: Op<"pad">): Slot {
  const [[x, fill], buffer] = [node.inputs, bufferFor(node.outputs[0])];
  if (sizeOf(x.shape) < buffer.size) frame.emit(mapKernel(frame.sources, fill, buffer, op.shape), node);
  frame.emit(mapKernel(frame.sources, x, buffer, x.shape, { window: op, whole: op.shape }), node);
  return buffer;
}

function lowerConcatenate(frame: Frame, node: Node, { axis }: Op<"concatenate">): Slot {
  const [whole, buffer] = [node.outputs[0].shape, bufferFor(node.outputs[0])];
  let start = 0;
  for (const part of node.inputs) {
    frame.emit(
      mapKernel(frame.sources, part, buffer, part.shape, { window: windowAlong(whole.length, axis, start), whole }),
      node,
    );
    start += part.shape[axis];
  }
  return buffer;
}

function lowerCumulate(frame: Frame, node: Node, { combine, axis, reverse }: Op<"cumulate">): Slot {
  const [x] = node.inputs;
  const extents = [sizeOf(x.shape.slice(0, axis)), x.shape[axis], sizeOf(x.shape.slice(axis + 1))] as const;
  const result = bufferFor(x);
  frame.emit({ kind: "cumulate", combine, reverse, extents, source: frame.read(x)!, result }, node);
  return result;
}

function lowerSort(frame: Frame, node: Node): Slot[] {
  const [x] = node.inputs;
  const [values, order] = node.outputs.map((output) =>
    frame.fusion.lastReads.has(output) ? bufferFor(output) : undefined,
  );
  const length = x.shape[x.shape.length - 1];
  frame.emit(
    { kind: "sort", extents: [sizeOf(x.shape) / length, length], source: frame.read(x)!, values, order },
    node,
  );
  return [values, order];
}

/** Adds a node's steps, and gives the buffers of its results. */
type Lowering<N extends PrimitiveName> = (
  frame: Frame,
  node: Node,
  op: Op<N>,
  inner: LowerInner,
) => Slot | readonly Slot[];

/** A `"nest"` of loops computes each element of the result. What is `"gone"` has been rewritten by an earlier pass. */
const LOWERINGS: { readonly [N in Exclude<PrimitiveName, ElementPrimitive>]: Lowering<N> | "nest" | "gone" } = {
  reduce: "nest",
  contract: "nest",
  scatter: lowerScatter,
  pad: lowerPad,
  concatenate: lowerConcatenate,
  cumulate: lowerCumulate,
  sort: lowerSort,
  scan: lowerScan,
  while: lowerWhile,
  cond: lowerCond,
  constant: "gone",
  effect: "gone",
  checkpoint: "gone",
  call: "gone",
  adjoint: "gone",
};

function lowerRoot<N extends keyof typeof LOWERINGS>(frame: Frame, node: Node, op: Op<N>, home: Slot): void {
  const lowering = LOWERINGS[op.name];
  if (lowering === "nest") return lowerValue(frame, node, home);
  if (lowering === "gone") throw new Error(`lower: an earlier pass should have removed ${op.name}`);
  const inner: LowerInner = (graph, entry) =>
    frame.isOnHost(node) ? lowerGraph(graph, entry, CPU_TARGET, true) : lowerGraph(graph, entry, frame.target);
  const slots = [lowering(frame, node, op, inner)].flat();
  node.outputs.forEach((output, i) => frame.assign(output, slots[i], true));
}

export function lowerGraph(
  graph: Graph,
  { inputs, owned, homes = [] }: Entry,
  target: Target,
  insideHost = false,
): Lowered {
  const frame = new Frame(graph, target, insideHost);
  const homeOf = new Map<Variable, Slot>(homes.map((home, i) => [graph.outputs[i], home]));
  graph.inputs.forEach((input, i) => frame.assign(input, inputs[i], owned?.(i) ?? false));
  graph.nodes.forEach((node, position) => {
    if (!frame.fusion.roots.has(node) || node.outputs.every(({ shape }) => sizeOf(shape) === 0)) return;
    frame.position = position;
    const [{ op }, home] = [node, homeOf.get(node.outputs[0])];
    if (hasElement(op)) lowerValue(frame, node, home);
    else lowerRoot(frame, node, op, home);
  });
  return { frame, outputs: graph.outputs.map((output) => frame.read(output)) };
}
