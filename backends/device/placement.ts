/** Which work a GPU backend leaves to the CPU. */
import { allNodes, type Graph, type Node, type Variable } from "../../core/graph.js";
import { loopOperands, loopResults } from "../../core/parts.js";
import { subgraphsOf } from "../../core/primitive.js";
import { sizeOf } from "../../core/shape.js";

/** The cost of launching a kernel, in the unit of all costs here: one operation on one element, on the CPU. */
const LAUNCH = 8192;
/** The cost of moving one element to or from the device. */
const TRANSFER = 4;
/** A guess at the iterations that a `while` takes. */
const ITERATIONS_GUESSED = 100;
/** About how many operations fuse into one kernel. */
const OPERATIONS_PER_KERNEL = 4;

const sum = (numbers: readonly number[]): number => numbers.reduce((total, number) => total + number, 0);
const sizeOfAll = (variables: readonly Variable[]): number => sum(variables.map(({ shape }) => sizeOf(shape)));
const iterationsOf = ({ op }: Node): number =>
  op.name === "scan" ? op.length : op.name === "while" ? ITERATIONS_GUESSED : 1;

/** The work of a node on the CPU. An indexed read or write costs what it touches, not the size of the array. */
export function workOf(node: Node): number {
  const { op, inputs, outputs } = node;
  const graphs = subgraphsOf(op);
  if (graphs.length > 0) return iterationsOf(node) * sum(graphs.flatMap(({ nodes }) => nodes.map(workOf)));
  switch (op.name) {
    case "reshape":
    case "transpose":
    case "broadcast":
    case "stopGradient":
      return 0;
    case "scatter":
      return sizeOf(inputs[1].shape);
    case "reduce":
      return sizeOf(inputs[0].shape);
    case "contract": {
      const extents = new Map<number, number>();
      [op.left, op.right].forEach((labels, i) => labels.forEach((label, a) => extents.set(label, inputs[i].shape[a])));
      // The CPU does about eight multiply-adds in the time of one elementwise operation.
      return sizeOf([...extents.values()]) / 8;
    }
    default:
      return sizeOfAll(outputs);
  }
}

const launchesIn = ({ nodes }: Graph): number => nodes.length / OPERATIONS_PER_KERNEL + sum(nodes.map(launchesOf));

/** About how many kernels the graphs inside a node launch on a GPU, with one an iteration for the loop itself. */
function launchesOf(node: Node): number {
  const graphs = subgraphsOf(node.op);
  return graphs.length === 0 ? 0 : iterationsOf(node) * (1 + sum(graphs.map(launchesIn)));
}

/** Whether a node is a loop that the CPU would finish, moving its arrays included, before a GPU had launched it all. */
function isTinyLoop(node: Node): boolean {
  if (node.op.name !== "scan" && node.op.name !== "while") return false;
  return workOf(node) + TRANSFER * sizeOfAll([...node.inputs, ...node.outputs]) < LAUNCH * launchesOf(node);
}

/** A loop or branch stays on the device though it holds float64 values of up to this size, such as a weak counter. */
const MOST_FLOAT64_ASIDE = 64;

const isFloat64 = ({ dtype }: Variable): boolean => dtype === "float64";

function needsFloat64({ op, inputs, outputs }: Node): boolean {
  const graphs = subgraphsOf(op);
  if (graphs.length === 0) return inputs.some(isFloat64) || outputs.some(isFloat64);
  const stacks = op.name === "scan" ? [...loopOperands(op, inputs).rows, ...loopResults(op, outputs).rows] : [];
  const values = [...inputs, ...graphs.flatMap((graph) => allNodes(graph)).flatMap((inner) => inner.outputs)];
  const isLargeFloat64 = (value: Variable): boolean => isFloat64(value) && sizeOf(value.shape) > MOST_FLOAT64_ASIDE;
  return stacks.some(isFloat64) || values.some(isLargeFloat64);
}

/** `Target.needsHost`, for a backend that can run CPU steps inside its own loops and branches. */
export const needsHost = (node: Node): boolean => needsFloat64(node) || isTinyLoop(node);

/** Reading a value back costs about as much as this many launches. */
export const LAUNCHES_PER_READ = 128;

/** `needsHost` for the nodes of one graph, where a short loop inside another stays, to spare the outer one a read an iteration. */
export function needsHostIn(graph: Graph): (node: Node) => boolean {
  const loops = allNodes(graph).filter(({ op }) => op.name === "scan" || op.name === "while");
  const nested = new Set(loops.flatMap(({ op }) => subgraphsOf(op).flatMap((body) => allNodes(body))));
  return (node) => (nested.has(node) && launchesOf(node) <= LAUNCHES_PER_READ ? needsFloat64(node) : needsHost(node));
}
