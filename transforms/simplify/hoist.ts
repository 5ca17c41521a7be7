/** Moves work out of the graphs that a node holds, where it would be repeated for nothing. */
import { Graph, Variable, type Node } from "../../core/graph.js";
import { mapSubgraphs, subgraphsOf, type Op } from "../../core/primitive.js";
import { drop, keep, merge, prune } from "../../core/prune.js";
import { sizeOf } from "../../core/shape.js";
import { interpret, type Value } from "../../core/trace.js";
import { rearranged, runsOf, withLeadingInputs } from "../nesting.js";

type Values = readonly Value[];

/** Adds an operation to the open trace, in whatever way the caller's pass does. */
export type Emit = (op: Op, operands: Values) => Values;

const POINTWISE = new Set<Op["name"]>([
  "literal",
  "iota",
  "elementwise",
  "convert",
  "broadcast",
  "reshape",
  "transpose",
]);

/** The nodes that compute fills and index patterns from no input. Fusion makes them free wherever they stand. */
export function freeNodesOf(graph: Graph): ReadonlySet<Node> {
  const [nodes, values] = [new Set<Node>(), new Set<Variable>()];
  for (const node of graph.nodes) {
    if (!POINTWISE.has(node.op.name) || !node.inputs.every((input) => values.has(input))) continue;
    nodes.add(node);
    values.add(node.outputs[0]);
  }
  return nodes;
}

/** The part of a graph that its first `consts` inputs determine, and the rest, which takes those results first. */
function divide(graph: Graph, consts: number, isMovable: (node: Node) => boolean): [invariant: Graph, rest: Graph] {
  const free = freeNodesOf(graph);
  const fixed = new Set(graph.inputs.slice(0, consts));
  const invariant = graph.nodes.filter((node) => {
    const qualifies = (free.has(node) || isMovable(node)) && node.inputs.every((input) => fixed.has(input));
    if (qualifies) for (const output of node.outputs) fixed.add(output);
    return qualifies;
  });
  const moved = new Set(invariant.filter((node) => !free.has(node) && node.op.name !== "broadcast"));
  const nodes = graph.nodes.filter((node) => !moved.has(node));
  const read = new Set([...nodes.flatMap(({ inputs }) => inputs), ...graph.outputs]);
  const passed = [...moved].flatMap(({ outputs }) => outputs).filter((output) => read.has(output));
  return [
    prune(new Graph(graph.inputs.slice(0, consts), invariant, passed)),
    new Graph([...passed, ...graph.inputs], nodes, graph.outputs),
  ];
}

/** What is sure to run may move. From a graph that may never run, or is recomputed on purpose, only scalars do. */
function mobilityIn(op: Op): (node: Node) => boolean {
  if (op.name === "scan") return () => op.length > 0;
  const isPlain = (node: Node): boolean => subgraphsOf(node.op).length === 0;
  return op.name === "while"
    ? isPlain
    : (node) => isPlain(node) && [...node.inputs, ...node.outputs].every(({ shape }) => sizeOf(shape) === 1);
}

function emitHoisted(op: Op, operands: Values, emit: Emit): Values {
  const graphs = subgraphsOf(op);
  const consts = "consts" in op ? op.consts : graphs[0].inputs.length;
  const parts = graphs.map((graph) => divide(graph, consts, mobilityIn(op)));
  const hoisted = parts.flatMap(([invariant]) =>
    interpret(invariant, operands, (node, inputs) => emit(node.op, inputs)),
  );
  if (hoisted.length === 0) return emit(op, operands);
  let next = 0;
  const widened = mapSubgraphs(op, () => {
    const own = next++;
    const [passed, inputs] = runsOf(parts[own][1].inputs, parts[own][0].outputs.length);
    const all = parts.flatMap(([{ outputs }], i) =>
      i === own ? passed : outputs.map((output) => new Variable(output)),
    );
    return rearranged(parts[own][1], () => [...all, ...inputs]);
  });
  return emit(withLeadingInputs(widened, hoisted.length), [...hoisted, ...operands]);
}

/** A carry that the body only passes on is a constant. */
function emitLoop(op: Op<"scan" | "while">, operands: Values, emit: Emit): Values {
  const carries = op.name === "scan" ? op.carries : operands.length - op.consts;
  const passed = op.body.outputs.map((output, i) => i < carries && output === op.body.inputs[op.consts + i]);
  if (!passed.includes(true)) return emitHoisted(op, operands, emit);
  const order = <T>(items: readonly T[]): T[] => {
    const [consts, rest] = runsOf(items, op.consts);
    return [...consts, ...keep(rest, passed), ...drop(rest, passed)];
  };
  const unchanged = keep(operands.slice(op.consts), passed);
  const common = {
    body: rearranged(op.body, order, (outputs) => drop(outputs, passed)),
    consts: op.consts + unchanged.length,
  };
  const narrowed: Op =
    op.name === "scan"
      ? { ...op, ...common, carries: carries - unchanged.length }
      : { ...op, ...common, test: rearranged(op.test, order) };
  return merge(passed, unchanged, emitHoisted(narrowed, order(operands), emit));
}

/** Emits an operation, after the work in its graphs that is the same each time they run. */
export function bindHoisting(op: Op, operands: Values, emit: Emit): Values {
  if (op.name === "scan" || op.name === "while") return emitLoop(op, operands, emit);
  return op.name === "cond" || op.name === "checkpoint" ? emitHoisted(op, operands, emit) : emit(op, operands);
}
