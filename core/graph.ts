import type { AnyDType } from "./dtype.js";
import { showGraph } from "./graph-text.js";
import { maskKey } from "./mask.js";
import type { Mask } from "./mask.js";
import { mapSubgraphs, subgraphsOf, type Op } from "./primitive.js";
import type { ArrayType, Shape } from "./shape.js";
import { VariableMap } from "./variable-map.js";

let variableCount = 0;

/** A value in a graph, known by its identity. While its trace is open it also stands in for an array. */
export class Variable implements ArrayType {
  readonly shape: Shape;
  readonly dtype: AnyDType;
  /** The trace that made it. */
  readonly scope: symbol | undefined;
  /** How many were made before it. */
  readonly serial = variableCount++;

  constructor({ shape, dtype }: ArrayType, scope?: symbol) {
    this.shape = shape;
    this.dtype = dtype;
    this.scope = scope;
  }
}

/** Where a node came from. Recorded only on request, as a stack trace is slow to take. */
export interface Origin {
  /** The operation that the user's code asked for, and the stack trace of that call. */
  readonly title: string;
  readonly stack: string;
  /** Whether the node computes that operation, a part of its derivative, or a part of the transpose of that. */
  readonly role: "value" | "tangent" | "cotangent";
  /** The size of each `vmap` that gave the node a leading axis, outermost first. */
  readonly batchSizes?: readonly number[];
  /** Whether the node is a loop over the chunks of a batch, and so none of the user's. */
  readonly isChunking?: boolean;
}

export interface Node<O extends Op = Op> {
  readonly op: O;
  readonly inputs: readonly Variable[];
  readonly outputs: readonly Variable[];
  readonly origin?: Origin | undefined;
}

/** An immutable expression graph. It refers to nothing but its inputs, and each node follows those that it reads. */
export class Graph {
  /** @internal */
  readonly inputs: readonly Variable[];
  /** @internal */
  readonly nodes: readonly Node[];
  /** @internal */
  readonly outputs: readonly Variable[];

  /** @internal */
  constructor(inputs: readonly Variable[], nodes: readonly Node[], outputs: readonly Variable[]) {
    this.inputs = inputs;
    this.nodes = nodes;
    this.outputs = outputs;
  }

  /** The number of operations, counting those of loop bodies and branches once each. Plain numbers are none. */
  get size(): number {
    return allNodes(this).filter(({ op }) => op.name !== "literal").length;
  }

  /** The graph as text, one operation to a line. */
  toString(): string {
    return showGraph(this);
  }
}

/** The nodes of a graph and of the graphs inside it, each holder before what it holds. */
export function allNodes(graph: Graph): Node[] {
  const found: Node[] = [];
  const visit = (node: Node): void => {
    found.push(node);
    subgraphsOf(node.op).forEach(visitAll);
  };
  const visitAll = ({ nodes }: Graph): void => nodes.forEach(visit);
  visitAll(graph);
  return found;
}

/** The node that computes each variable. */
export function producersOf(graph: Graph): VariableMap<Node> {
  const producers = new VariableMap<Node>();
  graph.nodes.forEach((node) => node.outputs.forEach((output) => producers.set(output, node)));
  return producers;
}

/** `compute`, run once for each graph. */
export function perGraph<T>(compute: (graph: Graph) => T): (graph: Graph) => T {
  const known = new WeakMap<Graph, T>();
  return (graph) => {
    if (!known.has(graph)) known.set(graph, compute(graph));
    return known.get(graph)!;
  };
}

/** `compute`, run once for each graph and mask. */
export function perMask<T>(compute: (graph: Graph, mask: Mask) => T): (graph: Graph, mask: Mask) => T {
  const tableOf = perGraph(() => new Map<string, T>());
  return (graph, mask) => {
    const [table, key] = [tableOf(graph), maskKey(mask)];
    if (!table.has(key)) table.set(key, compute(graph, mask));
    return table.get(key)!;
  };
}

/** A test of whether an operation, or any that it runs, `isSought`. */
export function searchFor(isSought: (op: Op) => boolean): (op: Op) => boolean {
  const inGraph = perGraph(({ nodes }): boolean => nodes.some(({ op }) => inOp(op)));
  const inOp = (op: Op): boolean => isSought(op) || subgraphsOf(op).some(inGraph);
  return inOp;
}

/** Whether just one operand or output of a graph is this variable. */
export function readOnceIn(graph: Graph): (variable: Variable) => boolean {
  const reads = new Map<Variable, number>();
  for (const { inputs } of [...graph.nodes, { inputs: graph.outputs }])
    for (const variable of inputs) reads.set(variable, (reads.get(variable) ?? 0) + 1);
  return (variable) => reads.get(variable) === 1;
}

/** A rewrite of one graph, applied to all that a graph holds too, innermost first. */
export function atEveryDepth(rewrite: (graph: Graph) => Graph): (graph: Graph) => Graph {
  const deep = (graph: Graph): Graph => {
    const nodes = graph.nodes.map((node) =>
      subgraphsOf(node.op).length > 0 ? { ...node, op: mapSubgraphs(node.op, deep) } : node,
    );
    return rewrite(new Graph(graph.inputs, nodes, graph.outputs));
  };
  return deep;
}
