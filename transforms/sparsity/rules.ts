/**
 * A pattern rule for each primitive: from the inputs that each element of its operands depends on, to those of its results.
 * They run on the graph of a derivative, where `stopGradient`, `floor` and custom rules have already had their say.
 */
import { hasTangent } from "../../core/dtype.js";
import { Graph, type Node } from "../../core/graph.js";
import { isRearrangement, subgraphsOf, type Op, type PrimitiveName } from "../../core/primitive.js";
import { keep } from "../../core/mask.js";
import { pruneTo } from "../../core/prune.js";
import { sizeOf, type Shape } from "../../core/shape.js";
import type { Tensor } from "../../core/tensor.js";
import { interpret } from "../../core/trace.js";
import { joined, maskedProduct, runningUnion, unionAlong } from "./arrays.js";
import { branchSets, scanSets, loopSets } from "./control.js";
import { discreteValue, elementsOf, integers, nonzeros, permuted, read, reshaped, run, runGraph } from "./facts.js";
import { stretched, UNKNOWN, type Facts, type Known } from "./facts.js";
import { gathered, scattered } from "./indexing.js";
import { EMPTY, type Sets } from "./sets.js";

export interface Analysis {
  readonly sets: Sets;
  /** The facts of a literal or a constant. */
  readonly factsOf: (op: Op<"literal" | "constant">) => Facts;
}

export type Results = readonly (Tensor | undefined)[];

type NodeOf<N extends PrimitiveName> = Omit<Node, "op"> & { readonly op: Op<N> };

/** Some operand depends on an input. */
type Rule<N extends PrimitiveName> = (analysis: Analysis, node: NodeOf<N>, operands: readonly Facts[]) => Results;

const none = (): Results => [];
const same = (_: Analysis, { outputs }: Node, [x]: readonly Facts[]): Results => [reshaped(x.sets!, outputs[0].shape)];

/** The sets move as the elements do. */
const moved = (_: Analysis, { op, inputs }: Node, operands: readonly Facts[]): Results => [
  run(op, ...operands.map(({ sets }, i) => sets ?? integers(inputs[i].shape))),
];

const called = (analysis: Analysis, { op }: Node, operands: readonly Facts[]): Results =>
  propagate(analysis, subgraphsOf(op)[0], operands).map(({ sets }) => sets);

/** The sets, emptied where a known mask is not `wanted`. */
function masked({ sets }: Facts, mask: Known | undefined, wanted: 0 | 1, shape: Shape): Tensor | undefined {
  if (!sets || !mask) return sets;
  const flags = elementsOf(stretched(nonzeros(read(mask)), shape));
  return integers(
    shape,
    elementsOf(stretched(sets, shape)).map((set, i) => (flags[i] === wanted ? set : EMPTY)),
  );
}

function elementwiseParts({ fn }: Op<"elementwise">, operands: readonly Facts[], shape: Shape): Results {
  const [a, b, c] = operands;
  if (fn === "select") return [masked(b, discreteValue(a), 1, shape), masked(c, discreteValue(a), 0, shape)];
  if (fn === "mul" || fn === "absorb")
    return [masked(a, discreteValue(b), 1, shape), masked(b, discreteValue(a), 1, shape)];
  return operands.map(({ sets }) => sets);
}

/** What one side of a contraction brings to the result. The zeros of a known matrix on the other side take nothing. */
function contracted(
  sets: Sets,
  [x, own]: readonly [Tensor | undefined, readonly number[]],
  [{ support }, other]: readonly [Facts, readonly number[]],
  out: readonly number[],
): Tensor | undefined {
  if (!x) return undefined;
  const [batch, rows, columns] = [
    out.filter((label) => own.includes(label) && other.includes(label)),
    out.filter((label) => !other.includes(label)),
    out.filter((label) => !own.includes(label)),
  ];
  const inner = own.filter((label) => !out.includes(label));
  const flags = support && nonzeros(read(support));
  const extentOf = (label: number): number => x.shape[own.indexOf(label)] ?? flags!.shape[other.indexOf(label)];
  const grouped = (array: Tensor, labels: readonly number[], ...groups: readonly number[][]): Tensor =>
    reshaped(
      permuted(
        array,
        groups.flat().map((label) => labels.indexOf(label)),
      ),
      groups.map((group) => sizeOf(group.map(extentOf))),
    );
  const lines = grouped(x, own, batch, rows, inner);
  const isSparse = flags !== undefined && elementsOf(flags).includes(0);
  const product = isSparse
    ? maskedProduct(sets, lines, grouped(flags, other, batch, columns, inner))
    : unionAlong(sets, lines, [2]);
  const labels = [...batch, ...rows, ...columns];
  const shape = labels.map((label) => (isSparse || own.includes(label) ? extentOf(label) : 1));
  return permuted(
    reshaped(product, shape),
    out.map((label) => labels.indexOf(label)),
  );
}

export const PATTERN_RULES: { [N in PrimitiveName]: Rule<N> } = {
  literal: none,
  constant: none,
  iota: none,
  effect: none,
  convert: same,
  stopGradient: same,
  reshape: same,
  broadcast: (_, { op }, [x]) => [stretched(x.sets!, op.shape)],
  transpose: moved,
  slice: moved,
  pad: moved,
  concatenate: moved,
  elementwise: ({ sets }, { op, outputs: [{ shape }] }, operands) => [
    joined(sets, elementwiseParts(op, operands, shape), shape),
  ],
  reduce: ({ sets }, { op, outputs }, [x]) => [reshaped(unionAlong(sets, x.sets!, op.axes), outputs[0].shape)],
  cumulate: ({ sets }, { op }, [x]) => [runningUnion(sets, x.sets!, op.axis, op.reverse)],
  sort: ({ sets }, { outputs: [{ shape }] }, [x]) => [stretched(unionAlong(sets, x.sets!, [shape.length - 1]), shape)],
  gather: ({ sets }, { outputs }, [x, ...indices]) => [gathered(sets, x.sets!, indices, outputs[0].shape)],
  scatter: ({ sets }, { op, inputs }, operands) => [scattered(sets, op, operands, inputs[0].shape, inputs[1].shape)],
  contract: ({ sets }, { op: { left, right, out }, outputs }, [a, b]) => [
    joined(
      sets,
      [contracted(sets, [a.sets, left], [b, right], out), contracted(sets, [b.sets, right], [a, left], out)],
      outputs[0].shape,
    ),
  ],
  scan: scanSets,
  while: loopSets,
  cond: branchSets,
  checkpoint: called,
  call: called,
  // A function that holds one is analysed in reverse mode, where it is gone.
  adjoint: none,
};

/** For each result of a node, the graph that computes it alone, and the operands that this reads. */
const slices = new WeakMap<Node, readonly (readonly [Graph, readonly boolean[]])[]>();

function slicesOf(node: Node): readonly (readonly [Graph, readonly boolean[]])[] {
  const sliceTo = (result: number): readonly [Graph, readonly boolean[]] => {
    const wanted = node.outputs.map((_, i) => i === result);
    const { graph, reads } = pruneTo(new Graph(node.inputs, [node], node.outputs), wanted);
    return [new Graph(keep(graph.inputs, reads), graph.nodes, graph.outputs), reads];
  };
  return (
    slices.get(node) ??
    slices
      .set(
        node,
        node.outputs.map((_, i) => sliceTo(i)),
      )
      .get(node)!
  );
}

/** A result is known if all that it reads is. */
function knownFacts(node: Node, operands: readonly Facts[], result: number): Facts {
  const isSimple = node.outputs.length === 1 && subgraphsOf(node.op).length === 0;
  if (isSimple && !operands.every(({ value }) => value)) return UNKNOWN;
  const [graph, reads] = slicesOf(node)[result];
  const given = keep(operands, reads);
  if (!given.every(({ value }) => value)) return UNKNOWN;
  const compute = (inputs: readonly Tensor[]): Tensor => runGraph(graph, inputs)[0];
  const value = { inputs: given.map((facts) => facts.value!), compute };
  if (given.every(discreteValue) && (isSimple || !hasTangent(node.outputs[result].dtype)))
    return { value, support: value };
  const keepsZeros = isRearrangement(node.op) || node.op.name === "slice" || node.op.name === "convert";
  return { value, support: keepsZeros && given[0].support ? { inputs: [given[0].support], compute } : undefined };
}

const applyRule = <N extends PrimitiveName>(analysis: Analysis, node: NodeOf<N>, operands: readonly Facts[]): Results =>
  PATTERN_RULES[node.op.name](analysis, node, operands);

/** The facts of a graph's outputs, from those of its inputs. */
export const propagate = (analysis: Analysis, graph: Graph, inputs: readonly Facts[]): Facts[] =>
  interpret(graph, inputs, (node, operands) => {
    const { op, outputs } = node;
    if (op.name === "literal" || op.name === "constant") return [analysis.factsOf(op)];
    const isReached = operands.some(({ sets }) => sets) && outputs.some(({ dtype }) => hasTangent(dtype));
    const results = isReached ? applyRule(analysis, node, operands) : [];
    return outputs.map(({ dtype }, i) =>
      results[i] && hasTangent(dtype) ? { sets: results[i] } : knownFacts(node, operands, i),
    );
  });
