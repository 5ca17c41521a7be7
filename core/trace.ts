/** Tracing: while a trace is open, every operation adds a node to the innermost one instead of running. */
import { runEagerly } from "./eager.js";
import { TraceError } from "./errors.js";
import { Graph, Variable, type Node } from "./graph.js";
import { repairer } from "./interruption.js";
import { inheritingOrigin, originFor } from "./origin.js";
import type { Op } from "./primitive.js";
import { sameType, showType, type ArrayType } from "./shape.js";
import { Tensor } from "./tensor.js";
import { resultTypes } from "./typing.js";
import { VariableMap } from "./variable-map.js";

/** What operations act on. */
export type Value = Tensor | Variable;

/** A graph, and the values from outside for its leading inputs. */
export interface Closure {
  readonly graph: Graph;
  readonly captured: readonly Value[];
}

class Trace {
  readonly scope = Symbol();
  readonly nodes: Node[] = [];
  /** The variable that stands for each value from outside. */
  readonly foreign = new Map<Value, Variable>();

  readonly fresh = (type: ArrayType): Variable => new Variable(type, this.scope);

  readonly variableFor = (value: Value): Variable => {
    if (value instanceof Variable && value.scope === this.scope) return value;
    let standIn = this.foreign.get(value);
    if (!standIn) {
      if (value instanceof Variable && !isLive(value)) throw escapeError("trace", value);
      this.foreign.set(value, (standIn = this.fresh(value)));
    }
    return standIn;
  };
}

const open: Trace[] = [];
const closeLeftovers = repairer(() => (open.length = 0));

export const isTracing = (): boolean => open.length > 0;

/** Whether a variable still means something: its trace is open. */
export const isLive = (variable: Variable): boolean =>
  open.findLast(({ scope }) => scope === variable.scope) !== undefined;

export const escapeError = (caller: string, variable: Variable): TraceError =>
  new TraceError(
    `${caller}: a traced ${showType(variable)} escaped from the transform that made it, and has no value outside; ` +
      "return it from the function (with hasAux, under grad) instead of keeping it in an outer variable",
  );

export function expectTensor(value: Value, caller: string): Tensor {
  if (value instanceof Tensor) return value;
  throw escapeError(caller, value);
}

/** Applies an operation: adds a node inside a trace, and runs it outside. `types` are those of its results, if known. */
export function bind(op: Op, operands: readonly Value[], types?: readonly ArrayType[]): readonly Value[] {
  if (open.length === 0) {
    for (const operand of operands) expectTensor(operand, op.name);
    return runEagerly(op, operands as readonly Tensor[]);
  }
  const trace = open[open.length - 1];
  const inputs = operands.map(trace.variableFor);
  const outputs = (types ?? resultTypes(op, inputs)).map(trace.fresh);
  trace.nodes.push({ op, inputs, outputs, origin: originFor(op) });
  return outputs;
}

export type Traceable = (inputs: readonly Variable[]) => readonly Value[];

/** Traces `f` on fresh variables. What it reads from outside becomes the graph's leading inputs. */
export function traceClosure(types: readonly ArrayType[], f: Traceable): Closure {
  const trace = new Trace();
  const parameters = types.map(trace.fresh);
  closeLeftovers();
  open.push(trace);
  try {
    const outputs = f(parameters).map(trace.variableFor);
    const graph = new Graph([...trace.foreign.values(), ...parameters], trace.nodes, outputs);
    return { graph, captured: [...trace.foreign.keys()] };
  } finally {
    open.pop();
  }
}

/** The graph of `f`, with exactly these inputs. Arrays that it reads from outside become `constant` nodes. */
export function buildGraph(types: readonly ArrayType[], f: Traceable): Graph {
  const { graph, captured } = traceClosure(types, f);
  if (captured.length === 0) return graph;
  const constants = captured.map((value, i): Node => {
    const tensor = expectTensor(value, "trace");
    return { op: { name: "constant", tensor }, inputs: [], outputs: [graph.inputs[i]] };
  });
  return new Graph(graph.inputs.slice(captured.length), [...constants, ...graph.nodes], graph.outputs);
}

/** Walks a graph in order, giving each variable a `T`: `args` for its inputs, and what `step` makes for the rest. */
export function interpret<T>(
  graph: Graph,
  args: readonly T[],
  step: (node: Node, operands: readonly T[]) => readonly T[],
): T[] {
  const values = new VariableMap<T>();
  graph.inputs.forEach((input, i) => values.set(input, args[i]));
  const read = (variable: Variable): T => values.get(variable)!;
  let current: Node;
  const stepCurrent = (): readonly T[] => step(current, current.inputs.map(read));
  for (const node of graph.nodes) {
    current = node;
    const results = inheritingOrigin(node.origin, stepCurrent);
    for (let i = 0; i < node.outputs.length; i++) values.set(node.outputs[i], results[i]);
  }
  return graph.outputs.map(read);
}

/** Applies a node's operation to other operands. If they have the types of its own, so have the results. */
export function bindAgain({ op, inputs, outputs }: Node, operands: readonly Value[]): readonly Value[] {
  for (let i = 0; i < inputs.length; i++) if (!sameType(operands[i], inputs[i])) return bind(op, operands);
  return bind(op, operands, outputs);
}

/** Copies a graph's operations into the open trace. */
export const inline = (graph: Graph, args: readonly Value[]): Value[] => interpret(graph, args, bindAgain);

/** Tells the innermost open trace from every other. */
export const innermostScope = (): symbol | undefined => open.at(-1)?.scope;

/** How a live variable is computed, from what its trace has captured and from that trace's parameters, which are left free. */
export function traceSoFar(variable: Variable): Closure | undefined {
  const trace = open.findLast(({ scope }) => scope === variable.scope);
  if (!trace) return undefined;
  const graph = new Graph([...trace.foreign.values()], [...trace.nodes], [variable]);
  return { graph, captured: [...trace.foreign.keys()] };
}
