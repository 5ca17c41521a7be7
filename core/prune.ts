/** Dead code elimination, which reaches into loops and branches. */
import { Graph, type Node, type Variable } from "./graph.js";
import type { Op } from "./primitive.js";
import { repeated } from "./shape.js";

/** One flag for each item of some list. */
export type Mask = readonly boolean[];

export const keep = <T>(items: readonly T[], mask: Mask): T[] => items.filter((_, i) => mask[i]);
export const drop = <T>(items: readonly T[], mask: Mask): T[] => items.filter((_, i) => !mask[i]);
export const union = (a: Mask, b: Mask): boolean[] => a.map((flag, i) => flag || b[i]);
export const countOf = (mask: Mask): number => mask.filter(Boolean).length;

/** The inverse of `keep` and `drop`. */
export function merge<T>(mask: Mask, kept: readonly T[], dropped: readonly T[]): T[] {
  let [i, j] = [0, 0];
  return mask.map((flag) => (flag ? kept[i++] : dropped[j++]));
}

/** Grows a mask by `step` until it stops growing: how a property spreads through a loop's carries. */
export function fixpoint(start: Mask, step: (mask: Mask) => Mask): Mask {
  for (let mask = start; ;) {
    const next = union(mask, step(mask));
    if (countOf(next) === countOf(mask)) return mask;
    mask = next;
  }
}

export const withInputs = ({ nodes, outputs }: Graph, inputs: readonly Variable[]): Graph =>
  new Graph(inputs, nodes, outputs);
export const withOutputs = ({ inputs, nodes }: Graph, outputs: readonly Variable[]): Graph =>
  new Graph(inputs, nodes, outputs);

interface Pruned {
  /** It still has every input. */
  readonly graph: Graph;
  readonly reads: Mask;
}

const narrowed = ({ graph }: Pruned, reads: Mask): Graph => withInputs(graph, keep(graph.inputs, reads));

/** A node with only the wanted results, and those that they depend on. */
function pruneNode(node: Node, wanted: Mask): Node {
  const { op } = node;
  const remade = (next: Op, reads: Mask, results: Mask): Node => ({
    op: next,
    inputs: keep(node.inputs, reads),
    outputs: keep(node.outputs, results),
    origin: node.origin,
  });
  if (op.name === "scan") {
    const { consts, carries } = op;
    let body!: Pruned;
    const carried = fixpoint(wanted.slice(0, carries), (mask) => {
      body = pruneTo(op.body, [...mask, ...wanted.slice(carries)]);
      return body.reads.slice(consts, consts + carries);
    });
    const reads = body.reads.toSpliced(consts, carries, ...carried);
    const next = {
      ...op,
      body: narrowed(body, reads),
      consts: countOf(reads.slice(0, consts)),
      carries: countOf(carried),
    };
    return remade(next, reads, [...carried, ...wanted.slice(carries)]);
  }
  if (op.name === "while") {
    const test = pruneTo(op.test, [true]);
    let body!: Pruned;
    const carried = fixpoint(union(wanted, test.reads.slice(op.consts)), (mask) => {
      body = pruneTo(op.body, mask);
      return body.reads.slice(op.consts);
    });
    const consts = union(test.reads, body.reads).slice(0, op.consts);
    const reads = [...consts, ...carried];
    return remade(
      { ...op, test: narrowed(test, reads), body: narrowed(body, reads), consts: countOf(consts) },
      reads,
      carried,
    );
  }
  if (op.name === "cond") {
    const [onTrue, onFalse] = [pruneTo(op.onTrue, wanted), pruneTo(op.onFalse, wanted)];
    const reads = union(onTrue.reads, onFalse.reads);
    return remade(
      { ...op, onTrue: narrowed(onTrue, reads), onFalse: narrowed(onFalse, reads) },
      [...reads, true],
      wanted,
    );
  }
  if (op.name === "checkpoint") {
    const body = pruneTo(op.body, wanted);
    return remade({ ...op, body: narrowed(body, body.reads) }, body.reads, wanted);
  }
  return node;
}

/** The part of a graph that the wanted outputs need, and which inputs it reads. */
export function pruneTo(graph: Graph, wanted: Mask): Pruned {
  const outputs = keep(graph.outputs, wanted);
  const live = new Set(outputs);
  const nodes: Node[] = [];
  for (const node of graph.nodes.toReversed()) {
    if (!node.outputs.some((output) => live.has(output))) continue;
    const pruned = pruneNode(
      node,
      node.outputs.map((output) => live.has(output)),
    );
    for (const input of pruned.inputs) live.add(input);
    nodes.push(pruned);
  }
  return {
    graph: new Graph(graph.inputs, nodes.toReversed(), outputs),
    reads: graph.inputs.map((input) => live.has(input)),
  };
}

export const prune = (graph: Graph): Graph => pruneTo(graph, repeated(graph.outputs.length, true)).graph;
