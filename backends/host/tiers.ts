/**
 * What is interpreted before it is compiled: a small operation, and a huge graph of small operations. Each is
 * interpreted until that has cost as much as compiling it would, so the total is never more than twice the least. Both
 * tiers give the same bits. JavaScript does only what has one right result, and leaves the rest to kernels. The sums
 * and matrix products of a huge graph are never fused, so that both tiers add in the same order.
 */
import { hasOneResult } from "../../core/approximation.js";
import type { Backend } from "../../core/backend.js";
import { BoundedCache } from "../../core/cache.js";
import { isFloat } from "../../core/dtype.js";
import { runEagerly } from "../../core/eager.js";
import { Graph, Variable, type Node } from "../../core/graph.js";
import { graphKey } from "../../core/graph-text.js";
import { subgraphsOf } from "../../core/primitive.js";
import { sizeOf } from "../../core/shape.js";
import { Tensor } from "../../core/tensor.js";
import { VariableMap } from "../../core/variable-map.js";
import { interpreter } from "../reference/index.js";
import { walkInside, type Evaluate, type Tensors } from "../reference/walk.js";
import { evaluateDirectly } from "./direct.js";
import type { Run } from "./index.js";

const copying: Evaluate = ({ op }, operands) => [evaluateDirectly(op, operands)!];

export interface Interpreted {
  /** For how many calls. */
  readonly calls: number;
  readonly run: Run;
  /** What the lowering must do for the compiled tier to agree. */
  readonly isolatesSums?: true;
}

/** One operation's costs, counted in elements that the reference backend interprets. */
const COMPILING = 16_000;
const ONE_CALL = 250;
const SORTING_AN_ELEMENT = 16;

/** A graph with fewer nodes than this compiles in a fraction of a second. */
const HUGE_GRAPH = 2048;
/** The costs of each of its nodes, counted in elements that a kernel of its own works through. */
const COMPILING_A_NODE = 64_000;
const INTERPRETING_A_NODE = 1000;
/** Where interpreting saves less than this factor, the graph is one of large arrays, and fusion is worth the wait. */
const LEAST_SAVING = 16;

const LOOPS_KEPT = 64;

/** Whether a node has one right result, which no order of additions and no choice of polynomial can change. */
export function isExact({ op, inputs }: Node): boolean {
  const onFloats = inputs.some(({ dtype }) => isFloat(dtype));
  switch (op.name) {
    case "iota":
    case "convert":
    case "stopGradient":
    case "broadcast":
    case "reshape":
    case "transpose":
    case "slice":
    case "pad":
    case "concatenate":
    case "gather":
    case "sort":
      return true;
    case "elementwise":
      return hasOneResult(op.fn, inputs[inputs.length - 1].dtype);
    case "reduce":
      return !onFloats || !(op.combine === "sum" || op.combine === "prod");
    case "scatter":
      return !onFloats || op.combine !== "sum" || op.unique;
    default:
      return false;
  }
}

const mostElements = (variables: readonly Variable[]): number =>
  variables.reduce((most, { shape }) => Math.max(most, sizeOf(shape)), 0);

/** A read or a write of a part touches only that part, however large the array. */
function elementsTouched({ op, inputs, outputs }: Node): number {
  if (op.name === "reshape" || op.name === "stopGradient" || subgraphsOf(op).length > 0) return 0;
  if (op.name === "gather" || op.name === "slice") return mostElements(outputs);
  return op.name === "scatter" ? sizeOf(inputs[1].shape) : Math.max(mostElements(inputs), mostElements(outputs));
}

function callsOfOperation(node: Node): number {
  const { op, outputs } = node;
  if (!isExact(node)) return 0;
  const elements = op.name === "scatter" ? mostElements(outputs) : elementsTouched(node);
  return Math.floor(COMPILING / (ONE_CALL + elements * (op.name === "sort" ? SORTING_AN_ELEMENT : 1)));
}

const isLoop = ({ op }: Node): boolean => op.name === "scan" || op.name === "while";
const isPower = ({ op }: Node): boolean => op.name === "elementwise" && op.fn === "pow";

/** Runs each node as an eager operation would, which is how a graph that is lowered with `isolatesSums` computes. */
function eagerly(literals: VariableMap<Node>, backend: Backend): Evaluate {
  const compiled = new BoundedCache<string, Run>(LOOPS_KEPT);

  /** A kernel for the node alone. An exponent that is a literal stays one, as it may be multiplied out. */
  function compiledAlone(node: Node, operands: Tensors): Tensors {
    const inputs = node.inputs.map((input) => new Variable(input));
    const exponent = isPower(node) ? literals.get(node.inputs[1]) : undefined;
    const steps = exponent ? [exponent, { ...node, inputs: [inputs[0], node.inputs[1]] }] : [{ ...node, inputs }];
    const alone = new Graph(inputs, steps, node.outputs);
    const key = graphKey(alone);
    const run = compiled.get(key) ?? compiled.set(key, backend.compile(alone, "eager").run);
    return run(operands.map(({ storage }) => storage)).map((storage, i) => new Tensor(node.outputs[i], storage));
  }

  const evaluate: Evaluate = (node, operands) => {
    if (isLoop(node) || isPower(node)) return compiledAlone(node, operands);
    return subgraphsOf(node.op).length > 0
      ? walkInside(node, operands, evaluate)
      : runEagerly(node.op, operands, backend);
  };
  return evaluate;
}

function interpretedOperation(graph: Graph, node: Node): Interpreted | undefined {
  // A copy gains nothing from a kernel.
  if (node.op.name === "slice" || node.op.name === "concatenate")
    return { calls: Infinity, run: interpreter(graph, copying) };
  const calls = callsOfOperation(node);
  return calls > 0 ? { calls, run: interpreter(graph) } : undefined;
}

/** How a graph is interpreted at first, if it is. */
export function interpreted(graph: Graph, backend: Backend): Interpreted | undefined {
  const [first] = graph.nodes;
  if (graph.nodes.length === 1 && subgraphsOf(first.op).length === 0) return interpretedOperation(graph, first);

  const literals = new VariableMap<Node>();
  let [count, cost] = [0, 0];
  const survey = (node: Node): void => {
    count++;
    cost += INTERPRETING_A_NODE + elementsTouched(node);
    if (node.op.name === "literal") literals.set(node.outputs[0], node);
    else if (!isLoop(node)) for (const inner of subgraphsOf(node.op)) inner.nodes.forEach(survey);
  };
  graph.nodes.forEach(survey);
  const calls = Math.floor((COMPILING_A_NODE * count) / cost);
  if (count < HUGE_GRAPH || calls < LEAST_SAVING) return undefined;
  return { calls, run: interpreter(graph, eagerly(literals, backend)), isolatesSums: true };
}
