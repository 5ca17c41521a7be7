/** A graph as statements: a short expression that is used once stands where it is used, and the rest get names. */
import { producersOf, type Graph, type Node, type Variable } from "../../core/graph.js";
import { condOperands, loopOperands, type Control } from "../../core/parts.js";
import { showType } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";
import { spelled, spelledWithReshape } from "./arrays.js";
import { controlCall, firstIndexOf, type Producers } from "./control.js";
import { convertedTerm, elementwiseTerm, repeatsOperand } from "./elementwise.js";
import { quoted, type Names } from "./names.js";
import { call, literalTerm, strong, type Term } from "./term.js";

/** The longest expression that is written inside another. */
const LONGEST_INLINE = 36;
/** The longest that is returned without a name. */
const LONGEST_RESULT = 80;

export interface Module {
  readonly names: Names;
  /** The name of an array that is written out at the top. */
  readonly constant: (value: Value) => Term;
}

export interface Block {
  readonly statements: readonly string[];
  readonly results: readonly Term[];
}

/** How often each variable's text is needed. What a loop or a branch reads from outside must have a name. */
function countUses({ nodes, outputs }: Graph, producers: Producers): Map<Variable, number> {
  const uses = new Map<Variable, number>();
  const use = (variables: readonly Variable[], times: number): void =>
    variables.forEach((variable) => uses.set(variable, (uses.get(variable) ?? 0) + times));
  use(outputs, 1);
  for (const node of nodes.toReversed()) {
    const { op, inputs, outputs: results } = node;
    if (!results.some((result) => uses.has(result))) continue;
    if (op.name === "scan" || op.name === "while") {
      const { consts, carry, rows } = loopOperands(op, inputs);
      use(consts, 2);
      use(firstIndexOf(node, producers) === undefined ? [...carry, ...rows] : carry, 1);
    } else if (op.name === "cond") {
      const { args, index } = condOperands(inputs);
      use([...args, ...args, index], 1);
    } else if (op.name === "checkpoint") use(inputs, 2);
    else if (op.name === "sort") use(inputs, results.filter((result) => uses.has(result)).length);
    else use(inputs.slice(op.name === "elementwise" && repeatsOperand(op.fn, inputs) ? 1 : 0), 1);
  }
  return uses;
}

const assertionTerm = (message: string, fires: Term, type: Variable): Term => ({
  text: call("debug.assert", call("logicalNot", call("any", fires.text)), quoted(message), "true"),
  type,
});

export function printBlock(graph: Graph, inputs: readonly (Term | undefined)[], module: Module): Block {
  const terms = new Map(graph.inputs.map((input, i) => [input, inputs[i]]));
  const producers = producersOf(graph);
  const uses = countUses(graph, producers);
  const named = new Set<Variable>();
  const statements: string[] = [];
  const read = (variable: Variable): Term => terms.get(variable)!;

  function define(variable: Variable, term: Term, isAtom = false): void {
    const longest = graph.outputs.length === 1 && graph.outputs[0] === variable ? LONGEST_RESULT : LONGEST_INLINE;
    const isInline = isAtom || !uses.has(variable) || (uses.get(variable) === 1 && term.text.length <= longest);
    const text = isInline ? term.text : module.names.temporary();
    if (!isInline) statements.push(`const ${text} = ${term.text}; // ${showType(variable)}`);
    if (!isInline) named.add(variable);
    terms.set(variable, isInline ? term : { ...term, text, negated: undefined });
  }

  function defineControl(op: Control, node: Node): void {
    const { inputs: operands, outputs } = node;
    const results = outputs.map((type): Term => ({ text: module.names.temporary(), type }));
    outputs.forEach((output, i) => terms.set(output, results[i]));
    const [pattern, text] = controlCall(op, operands.map(read), results, {
      names: module.names,
      firstIndex: firstIndexOf(node, producers),
      print: (inner, innerInputs) => printBlock(inner, innerInputs, module),
    });
    statements.push(...`const ${pattern} = ${text}; // ${outputs.map(showType).join(", ")}`.split("\n"));
  }

  /** A reshape of a slice or a reduction that is written in place may be part of that call. */
  function mergedReshape({ inputs: [x], outputs: [out] }: Node): string | undefined {
    const inner = producers.get(x);
    return inner && !named.has(x) ? spelledWithReshape(inner.op, inner.inputs.map(read), out) : undefined;
  }

  function step(node: Node): void {
    const { op, outputs } = node;
    const operands = node.inputs.map(read);
    const [[x], [type]] = [operands, outputs];
    switch (op.name) {
      case "literal":
        return define(type, literalTerm(op.value, op.dtype), true);
      case "constant":
        return define(type, module.constant(op.tensor), true);
      case "elementwise":
        return define(type, elementwiseTerm(op.fn, operands, type));
      case "convert": {
        const term = convertedTerm(x, type);
        return define(
          type,
          term,
          term.text === x.text && (named.has(node.inputs[0]) || !producers.has(node.inputs[0])),
        );
      }
      case "stopGradient":
        return define(type, { text: call("stopGradient", x.text), type, isWeak: x.isWeak });
      case "effect":
        return define(type, op.action === "assert" ? assertionTerm(op.text[0], x, type) : literalTerm(1, "bool"));
      case "sort":
        return outputs.forEach((out, i) => define(out, { text: call(i ? "argsort" : "sort", strong(x)), type: out }));
      case "scan":
      case "while":
      case "cond":
      case "checkpoint":
        return defineControl(op, node);
      case "call":
      case "adjoint":
        throw new Error(`toSource: a ${op.name} node should have been inlined`);
      default:
        return define(type, {
          text: (op.name === "reshape" && mergedReshape(node)) || spelled(op, operands, type),
          type,
        });
    }
  }

  graph.nodes.forEach(step);
  return { statements, results: graph.outputs.map(read) };
}
