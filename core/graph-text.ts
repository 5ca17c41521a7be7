/** A graph as text: for people to read, and as a key that equal structures share. */
import type { Graph, Variable } from "./graph.js";
import { definitionOf, subgraphsOf, titleOf, type Indexing, type Op } from "./primitive.js";
import { showType } from "./shape.js";
import { VariableMap } from "./variable-map.js";

/** Unlike JSON, this tells -0 from 0, and NaN from the infinities. */
export const showNumber = (value: number): string => (Object.is(value, -0) ? "-0" : String(value));

function showParameter(value: unknown): string | undefined {
  if (typeof value === "number") return showNumber(value);
  if (typeof value === "string" || typeof value === "boolean") return String(value);
  return Array.isArray(value) ? `[${value.join(", ")}]` : undefined;
}

const UNSHOWN = new Set(["name", "fn", "identity", "forgetsTangents"]);

/** The parameters that are plain data, as `name=value`. */
export function showParameters(op: Op): string[] {
  const shown: string[] = [];
  for (const [name, value] of Object.entries(op)) {
    const text = UNSHOWN.has(name) ? undefined : showParameter(value);
    if (text !== undefined) shown.push(`${name}=${text}`);
  }
  return shown;
}

const identities = new WeakMap<object, number>();
let identityCount = 0;

/** A number that is this object's alone. */
export function identityOf(item: object): number {
  if (!identities.has(item)) identities.set(item, identityCount++);
  return identities.get(item)!;
}

function parameterKey(value: unknown, omitted: readonly unknown[]): string {
  if (typeof value === "number") return showNumber(value);
  if (typeof value === "boolean") return String(value);
  if (Array.isArray(value)) return `[${value.map((item) => parameterKey(item, omitted)).join()}]`;
  if (typeof value !== "function" && (typeof value !== "object" || value === null)) return JSON.stringify(value);
  return omitted.includes(value) ? "" : `#${identityOf(value)}`;
}

const indexingKey = ({ inBounds, unique }: Indexing): number => 2 * Number(inBounds) + Number(unique);

/** Equal only for equal operations. Graphs, arrays and functions among the parameters count by identity, unless `omitted`. */
export function opKey(op: Op, omitted: readonly Graph[] = []): string {
  if (op.name === "elementwise") return op.fn;
  if (op.name === "literal") return `${op.dtype} ${showNumber(op.value)}`;
  if (op.name === "call" && op.identity) return op.identity;
  // A loop that is written out has these at every step.
  if (op.name === "gather") return `gather ${indexingKey(op)} ${showNumber(op.fill)}`;
  if (op.name === "scatter") return `scatter ${indexingKey(op)} ${op.combine}`;
  let key = "";
  for (const name in op) key += `${name}=${parameterKey(Reflect.get(op, name), omitted)} `;
  return key;
}

/** A line is a rope of many pieces until it is joined, and those of a huge graph would outlive the young generation. */
const LINES_PER_PAGE = 256;

/** Equal for graphs of one structure. `describe` may stand in for the key of an operation. */
export function graphKey(graph: Graph, describe?: (op: Op) => string | undefined): string {
  const numbers = new VariableMap<number>();
  let count = 0;
  const define = (variables: readonly Variable[]): void => variables.forEach((v) => numbers.set(v, count++));
  const refer = (variables: readonly Variable[]): string => variables.map((v) => numbers.get(v)).join();
  define(graph.inputs);
  const [pages, lines]: string[][] = [[], [graph.inputs.map(showType).join()]];
  for (const { op, inputs, outputs } of graph.nodes) {
    const parts = definitionOf(op);
    lines.push(`${describe?.(op) ?? opKey(op, parts)}(${refer(inputs)})`);
    for (const inner of parts) lines.push(`{${graphKey(inner, describe)}}`);
    define(outputs);
    if (lines.length >= LINES_PER_PAGE) pages.push(lines.splice(0).join(";"));
  }
  return [...pages, ...lines, refer(graph.outputs)].join(";");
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
