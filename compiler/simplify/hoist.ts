/** Moves work out of a loop where it would be the same at each iteration, from any depth inside it. */
import { isNested } from "../../core/analysis.js";
import { withGraphs } from "../../core/control.js";
import { isEffectful } from "../../core/effects.js";
import { Graph, searchFor, Variable, type Node } from "../../core/graph.js";
import { drop, keep, merge } from "../../core/mask.js";
import { inheritingOrigin } from "../../core/origin.js";
import { loopOperands, loopResults, type Loop, type Control } from "../../core/parts.js";
import { subgraphsOf, type Op } from "../../core/primitive.js";
import { withInputs } from "../../core/prune.js";
import { sizeOf } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";
import { VariableSet } from "../../core/variable-map.js";

type Values = readonly Value[];

/** Adds an operation to the open trace, in whatever way the caller's pass does. */
export type Emit = (op: Op, operands: Values) => Values;

/** Whether a node may run outside, on these values. */
type Mobility = (node: Node, operands: Values) => boolean;

interface Hoisting {
  readonly emit: Emit;
  /** The values on which the work of a branch may be done ahead, though the branch may never be taken. */
  readonly isSpeculable?: (value: Value) => boolean;
}

const POINTWISE = new Set<Op["name"]>([
  "literal",
  "iota",
  "elementwise",
  "convert",
  "broadcast",
  "reshape",
  "transpose",
]);

/** The fills and index patterns that come from no input. Fusion makes them free wherever they stand. */
export function freeValuesOf(graph: Graph): VariableSet {
  const free = new VariableSet();
  for (const { op, inputs, outputs } of graph.nodes) {
    if (POINTWISE.has(op.name) && inputs.every(free.has)) free.addAll(outputs);
  }
  return free;
}

const holdsWhile = searchFor((op) => op.name === "while" && op.maxSteps === undefined);

/** The library's own loops end on any input. */
const isSureToEnd = ({ op }: Node): boolean => (op.name === "call" && op.identity !== undefined) || !holdsWhile(op);

const isScalarWork = ({ op, inputs, outputs }: Node): boolean =>
  !isNested(op) && [...inputs, ...outputs].every(({ shape }) => sizeOf(shape) === 1);

/** What is sure to run may move. From a checkpoint, which is recomputed on purpose, only scalars do. */
function mobilityIn(op: Control, { isSpeculable = () => false }: Hoisting): Mobility {
  if (op.name === "scan") return () => op.length > 0;
  if (op.name === "while") return isSureToEnd;
  if (op.name === "checkpoint") return isScalarWork;
  return (node, operands) => isScalarWork(node) || (isSureToEnd(node) && operands.every(isSpeculable));
}

/** A graph without the work that moved out, and the value outside of each variable that it now reads but does not define. */
function divide(
  graph: Graph,
  invariants: readonly (Value | undefined)[],
  mayMove: Mobility,
  hoisting: Hoisting,
): [Node[], Map<Variable, Value>] {
  const free = freeValuesOf(graph);
  const outside = new Map(graph.inputs.map((input, i) => [input, invariants[i]]));
  const moved = new Map<Variable, Value>();
  const nodes = graph.nodes.flatMap((node): Node[] => {
    const { op, inputs, outputs, origin } = node;
    const operands = inputs.map((input) => outside.get(input));
    if (operands.every((operand) => operand !== undefined) && (outputs.some(free.has) || mayMove(node, operands))) {
      const results = inheritingOrigin(origin, () => hoisting.emit(op, operands));
      outputs.forEach((output, i) => outside.set(output, results[i]));
      if (outputs.some(free.has) || op.name === "broadcast") return [node];
      outputs.forEach((output, i) => moved.set(output, results[i]));
      return [];
    }
    if (!isNested(op) || op.name === "call" || !operands.some(Boolean)) return [node];
    const [narrowed, hoisted] = hoistFrom(op, operands, hoisting, mayMove);
    const leading = hoisted.map((value) => new Variable(value));
    leading.forEach((variable, i) => moved.set(variable, hoisted[i]));
    return [{ ...node, op: narrowed, inputs: [...leading, ...inputs] }];
  });
  const read = new Set([...nodes.flatMap(({ inputs }) => inputs), ...graph.outputs]);
  return [nodes, new Map([...moved].filter(([variable]) => read.has(variable)))];
}

/** Emits what the invariant operands alone determine. Gives the rest of the operation, and its new leading operands. */
function hoistFrom(
  op: Control,
  operands: readonly (Value | undefined)[],
  hoisting: Hoisting,
  outer: Mobility = () => true,
): [Op, Values] {
  const own = mobilityIn(op, hoisting);
  const mayMove: Mobility = (node, values) => !isEffectful(node.op) && own(node, values) && outer(node, values);
  const invariants = "carries" in op ? loopOperands(op, operands).consts : operands;
  const graphs = subgraphsOf(op);
  const parts = graphs.map((graph) => divide(graph, invariants, mayMove, hoisting));
  const passed = parts.flatMap(([, moved]) => [...moved]);
  if (passed.length === 0) return [op, []];
  const narrowed = graphs.map(({ inputs, outputs }, i) => {
    const [nodes, moved] = parts[i];
    const leading = passed.map(([variable]) => (moved.has(variable) ? variable : new Variable(variable)));
    return new Graph([...leading, ...inputs], nodes, outputs);
  });
  return [withGraphs(op, narrowed, passed.length), passed.map(([, value]) => value)];
}

/** The loop with each carry that the body only passes on as a constant, its operands, and which carries those were. */
function withoutIdleCarries(op: Loop, operands: Values): [Loop, Values, boolean[]] {
  const { carry } = loopOperands(op, op.body.inputs);
  const isIdle = loopResults(op, op.body.outputs).carry.map((output, i) => output === carry[i]);
  if (!isIdle.includes(true)) return [op, operands, isIdle];
  const reordered = <T>(items: readonly T[]): T[] => {
    const parts = loopOperands(op, items);
    return [...parts.consts, ...keep(parts.carry, isIdle), ...drop(parts.carry, isIdle), ...parts.rows];
  };
  const body = new Graph(reordered(op.body.inputs), op.body.nodes, drop(op.body.outputs, isIdle));
  const test = op.name === "while" && { test: withInputs(op.test, reordered(op.test.inputs)) };
  const carries = drop(carry, isIdle).length;
  return [{ ...op, ...test, body, consts: op.consts + op.carries - carries, carries }, reordered(operands), isIdle];
}

/** Emits the work that is the same at each iteration, and then the rest of the loop through `emitLoop`. */
export function bindHoisting(op: Loop, operands: Values, hoisting: Hoisting, emitLoop: Emit): Values {
  const [loop, values, isIdle] = withoutIdleCarries(op, operands);
  const [narrowed, hoisted] = hoistFrom(loop, values, hoisting);
  const results = loopResults(loop, emitLoop(narrowed, [...hoisted, ...values]));
  return [...merge(isIdle, keep(loopOperands(op, operands).carry, isIdle), results.carry), ...results.rows];
}
