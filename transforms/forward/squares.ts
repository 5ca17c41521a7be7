/**
 * The square of a root or a norm is smooth at 0, but the chain rule meets 0 times infinity there, and zero stays zero.
 * So at 0, and only there, such a square is computed without its root, which gives the same value.
 */
import { perGraph, producersOf, type Graph, type Node, type Variable } from "../../core/graph.js";
import { add, apply, div, equal, mul, neg, select } from "../../core/operations.js";
import { isRearrangement, mapSubgraphs, subgraphsOf } from "../../core/primitive.js";
import { bind, buildGraph, interpret, type Value } from "../../core/trace.js";
import { isStrict } from "./tangent.js";

/** Adds an expression to the open trace, given the value there of each earlier variable. */
type Formula = (read: (variable: Variable) => Value) => Value;

/** How many operations may lie between a root and its square. */
const FARTHEST = 8;

const squared = (x: Value): Value => mul(x, x);
const applied = (
  inner: Formula | undefined,
  f: (x: Value, read: Parameters<Formula>[0]) => Value,
): Formula | undefined => inner && ((read) => f(inner(read), read));

/** For each node that squares a root: that root, and what the node comes to without it. */
function squaresIn(graph: Graph): Map<Node, readonly [Variable, Formula]> {
  const producers = producersOf(graph);
  const numberIn = (variable: Variable): number | undefined => {
    const op = producers.get(variable)?.op;
    return op?.name === "literal" ? op.value : undefined;
  };
  const operandsOf = (fn: string, variable: Variable): readonly Variable[] | undefined => {
    const node = producers.get(variable);
    return node?.op.name === "elementwise" && node.op.fn === fn ? node.inputs : undefined;
  };

  function squareOf(root: Variable, depth = 0): Formula | undefined {
    const { op, inputs: [x, y, z] = [] } = (depth < FARTHEST && producers.get(root)) || {};
    const inner = (source: Variable): Formula | undefined => squareOf(source, depth + 1);
    if (!op) return undefined;
    if (isRearrangement(op) || op.name === "slice" || op.name === "convert")
      return applied(inner(x), (u) => bind(op, [u])[0]);
    switch (op.name === "elementwise" && op.fn) {
      case "sqrt":
        return (read) => read(x);
      case "pow":
        return numberIn(y) === 0.5 ? (read) => read(x) : undefined;
      case "hypot":
        return (read) => add(inner(x)?.(read) ?? squared(read(x)), inner(y)?.(read) ?? squared(read(y)));
      case "neg":
      case "abs":
        return inner(x);
      case "mul":
        return (
          applied(inner(x), (u, read) => mul(u, squared(read(y)))) ??
          applied(inner(y), (u, read) => mul(u, squared(read(x))))
        );
      case "div":
        return applied(inner(x), (u, read) => div(div(u, read(y)), read(y)));
      case "select": {
        // `where(r == 0, 0, r)` is how a norm chooses its slope at the origin.
        const [tested, zero] = operandsOf("equal", x) ?? [];
        return tested === z && numberIn(zero) === 0 && numberIn(y) === 0 ? inner(z) : undefined;
      }
      default:
        return undefined;
    }
  }

  /** `multiple · root`, where the multiple is the root itself, perhaps scaled. */
  function productOf(multiple: Variable, root: Variable): Formula | undefined {
    if (multiple === root) return squareOf(root);
    const [factors, quotient] = [operandsOf("mul", multiple), operandsOf("div", multiple)];
    if (factors?.includes(root))
      return applied(squareOf(root), (u, read) => mul(u, read(factors[1 - factors.indexOf(root)])));
    if (quotient?.[0] === root) return applied(squareOf(root), (u, read) => div(u, read(quotient[1])));
    return operandsOf("neg", multiple)?.[0] === root ? applied(squareOf(root), neg) : undefined;
  }

  const found = new Map<Node, readonly [Variable, Formula]>();
  const note = (node: Node, root: Variable, formula: Formula | undefined): unknown =>
    formula && found.set(node, [root, formula]);
  for (const node of graph.nodes) {
    const {
      op,
      inputs: [x, y],
    } = node;
    if (op.name !== "elementwise") continue;
    if (op.fn === "mul" && !note(node, y, productOf(x, y))) note(node, x, productOf(y, x));
    const half = op.fn === "pow" ? numberIn(y)! / 2 : NaN;
    if (Number.isInteger(half) && half > 0)
      note(
        node,
        x,
        applied(squareOf(x), (u) => apply("pow", u, half)),
      );
  }
  return found;
}

const rewritten = perGraph((graph): Graph => {
  const squares = squaresIn(graph);
  const isSame = ({ op }: Node): boolean =>
    op.name === "call" || subgraphsOf(op).every((inner) => rewritten(inner) === inner);
  if (squares.size === 0 && graph.nodes.every(isSame)) return graph;
  return buildGraph(graph.inputs, (inputs) => {
    const values = new Map<Variable, Value>(graph.inputs.map((input, i) => [input, inputs[i]]));
    const read = (variable: Variable): Value => values.get(variable)!;
    return interpret<Value>(graph, inputs, (node, operands) => {
      const results = bind(isSame(node) ? node.op : mapSubgraphs(node.op, rewritten), operands);
      const [root, formula] = squares.get(node) ?? [];
      const exact = root && formula ? [select(equal(read(root), 0), formula(read), results[0])] : results;
      node.outputs.forEach((output, i) => values.set(output, exact[i]));
      return exact;
    });
  });
});

/** For a simplified graph that is about to be differentiated. Strict products give NaN there instead. */
export const withExactSquares = (graph: Graph): Graph => (isStrict() ? graph : rewritten(graph));
