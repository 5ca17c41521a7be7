/** A graph as text: for people to read, and as a key that equal structures share. */
import type { Graph, Variable } from "./graph.js";
import { subgraphsOf, titleOf, type Op } from "./primitive.js";
import { showType } from "./shape.js";

/** Unlike JSON, this tells -0 from 0, and NaN from the infinities. */
export const showNumber = (value: number): string => (Object.is(value, -0) ? "-0" : String(value));

function showParameter(value: unknown): string | undefined {
  if (typeof value === "number") return showNumber(value);
  if (typeof value === "string" || typeof value === "boolean") return String(value);
  return Array.isArray(value) ? `[${value.join(", ")}]` : undefined;
}

/** The parameters that are plain data, as `name=value`. */
export function showParameters(op: Op): string[] {
  const shown: string[] = [];
  for (const [name, value] of Object.entries(op)) {
    const text = name === "name" || name === "fn" ? undefined : showParameter(value);
    if (text !== undefined) shown.push(`${name}=${text}`);
  }
  return shown;
}

/** Equal for equal operations, leaving aside the graphs, rules and arrays that they hold. */
export const opKey = (op: Op): string =>
  op.name === "elementwise" ? op.fn : `${op.name} ${showParameters(op).join(" ")}`;

/** Equal for graphs of one structure, with each operation described by `describe`. */
export function graphKey(graph: Graph, describe: (op: Op) => string = opKey): string {
  const numbers = new Map<Variable, number>();
  const define = (variables: readonly Variable[]): void => variables.forEach((v) => numbers.set(v, numbers.size));
  const refer = (variables: readonly Variable[]): string => variables.map((v) => numbers.get(v)).join();
  define(graph.inputs);
  const lines = [graph.inputs.map(showType).join()];
  for (const { op, inputs, outputs } of graph.nodes) {
    lines.push(`${describe(op)}(${refer(inputs)})`);
    for (const inner of subgraphsOf(op)) lines.push(`{${graphKey(inner, describe)}}`);
    define(outputs);
  }
  lines.push(refer(graph.outputs));
  return lines.join(";");
}

/** a, b, …, z, aa, ab, … */
const letters = (n: number): string =>
  (n < 26 ? "" : letters(Math.floor(n / 26) - 1)) + String.fromCharCode(97 + (n % 26));

export function showGraph(root: Graph): string {
  const names = new Map<Variable, string>();
  const lines: string[] = [];
  let count = 0;
  const declare = (variable: Variable): string => {
    names.set(variable, letters(count++));
    return `${names.get(variable)}: ${showType(variable)}`;
  };
  const show = (graph: Graph, indent: string): void => {
    lines.push(`${indent}(${graph.inputs.map(declare).join(", ")}) => {`);
    for (const { op, inputs, outputs } of graph.nodes) {
      if (op.name === "literal") {
        names.set(outputs[0], op.dtype === "bool" ? String(op.value === 1) : showNumber(op.value));
        continue;
      }
      const operands = [...inputs.map((input) => names.get(input)), ...showParameters(op)];
      lines.push(`${indent}  ${outputs.map(declare).join(", ")} = ${titleOf(op)}(${operands.join(", ")})`);
      for (const inner of subgraphsOf(op)) show(inner, `${indent}    `);
    }
    lines.push(`${indent}  return ${graph.outputs.map((output) => names.get(output)).join(", ")}`, `${indent}}`);
  };
  show(root, "");
  return lines.join("\n");
}
