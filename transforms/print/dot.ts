/** A traced function as a Graphviz drawing. */
import type { Graph, Variable } from "../../core/graph.js";
import { showParameters } from "../../core/graph-text.js";
import { condOperands } from "../../core/parts.js";
import { subgraphsOf, titleOf, type Op } from "../../core/primitive.js";
import { showType } from "../../core/shape.js";
import { leafPaths } from "../../core/tree.js";
import { checkFunction, type TreeFunction } from "../api/boundary.js";
import { traceExample } from "../api/inspect.js";
import { simplify } from "../../compiler/simplify/simplify.js";
import type { Arguments, ParametersOf, Traceable } from "../types/function.js";
import { Names } from "./names.js";
import { parametersFor } from "./signature.js";
import { elementText } from "./term.js";

/** Each kind is also the node's class in SVG, for pages that restyle it. */
const FILLS = { input: "#dbeafe", constant: "#f1f5f9", operation: "#ffffff", control: "#fef3c7", output: "#dcfce7" };

const PREAMBLE = [
  'graph [fontname="Helvetica", fontsize=11, labeljust=l, style="rounded,dashed", color="#94a3b8", nodesep=0.3, ranksep=0.35];',
  'node [fontname="Helvetica", fontsize=11, shape=box, style="rounded,filled", color="#94a3b8", height=0.3, margin="0.12,0.06"];',
  'edge [fontname="Helvetica", fontsize=9, color="#64748b", arrowsize=0.6];',
];

/** Graphviz reads backslashes and HTML entities even in quoted text. */
const escaped = (text: string): string =>
  text
    .replace(/["\\]/g, "\\$&")
    .replaceAll("&", "&amp;")
    .replace(/\p{Cc}/gu, " ");

/** Graphviz refuses a string of over 16,384 bytes. */
const LONGEST_LINE = 500;

const abridged = (line: string): string => (line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}...` : line);

const label = (lines: readonly string[]): string =>
  `label="${lines.filter(Boolean).map(abridged).map(escaped).join("\\n")}"`;

function headingOf(op: Op): [title: string, details: string] {
  if (op.name === "reduce" || op.name === "scatter") {
    return op.name === "reduce" ? [op.combine, `axes=[${op.axes.join(", ")}]`] : [`scatter ${op.combine}`, ""];
  }
  const isShown = (parameter: string): boolean =>
    !/^(shape|dtype|size|consts|carries|inBounds|unique)=|=(false|NaN)$/.test(parameter);
  return [titleOf(op), showParameters(op).filter(isShown).join(" ")];
}

function partsOf(op: Op, operands: readonly Variable[]): readonly string[] {
  if (op.name !== "cond") return op.name === "while" ? ["test", "body"] : ["body"];
  return condOperands(operands).index.dtype === "bool" ? ["if false", "if true"] : op.branches.map((_, i) => `if ${i}`);
}

function draw(root: Graph, inputNames: readonly (string | undefined)[], outputNames: readonly string[]): string[] {
  const lines: string[] = [];
  let count = 0;

  /** Gives the ids of the graph's outputs. An input without a name is a captured array. */
  function drawGraph(
    graph: Graph,
    inputs: readonly (string | undefined)[],
    outputs: readonly string[],
    indent: string,
  ): string[] {
    const ids = new Map<Variable, string>();
    const numbers = new Map<Variable, string>();
    const node = (kind: keyof typeof FILLS, ...text: readonly string[]): string => {
      lines.push(`${indent}n${count} [${label(text)}, class="${kind}", fillcolor="${FILLS[kind]}"];`);
      return `n${count++}`;
    };
    const connect = (from: Variable, to: string, note = ""): void => {
      if (ids.has(from)) lines.push(`${indent}${ids.get(from)} -> ${to}${note && ` [${label([` ${note}`])}]`};`);
    };
    const read = new Set([...graph.nodes.flatMap(({ inputs: operands }) => operands), ...graph.outputs]);
    graph.inputs.forEach((input, i) => {
      const isShown = read.has(input) || (graph === root && inputs[i] !== undefined);
      if (isShown) ids.set(input, node(inputs[i] ? "input" : "constant", inputs[i] ?? "captured", showType(input)));
    });
    for (const { op, inputs: operands, outputs: results } of graph.nodes) {
      if (op.name === "literal") {
        numbers.set(results[0], elementText(op.value, op.dtype));
        continue;
      }
      const [title, details] = headingOf(op);
      const inner = subgraphsOf(op);
      const args = operands.some((x) => numbers.has(x))
        ? `(${operands.map((x) => numbers.get(x) ?? "·").join(", ")})`
        : "";
      const id = node(
        inner.length > 0 ? "control" : "operation",
        title + args,
        details,
        results.map(showType).join(", "),
      );
      const isOrdered = operands.filter((x) => ids.has(x)).length > 1 && !/^(add|mul|absorb)$/.test(title);
      operands.forEach((operand, i) => connect(operand, id, isOrdered ? String(i) : ""));
      for (const result of results) ids.set(result, id);
      inner.forEach((part, i) => {
        lines.push(
          `${indent}subgraph cluster_${id}_${i} {`,
          `${indent}  ${label([`${title} ${partsOf(op, operands)[i]}`])};`,
        );
        const numbered = (stem: string, { length }: readonly Variable[]): string[] =>
          Array.from({ length }, (_, k) => `${stem} ${k}`);
        const ends = drawGraph(part, numbered("operand", part.inputs), numbered("result", part.outputs), `${indent}  `);
        lines.push(`${indent}}`, ...ends.map((end) => `${indent}${end} -> ${id} [style=dashed];`));
      });
    }
    return graph.outputs.map((output, i) => {
      const id = node(
        "output",
        numbers.has(output) ? `${outputs[i]} = ${numbers.get(output)}` : outputs[i],
        showType(output),
      );
      connect(output, id);
      return id;
    });
  }

  drawGraph(root, inputNames, outputNames, "  ");
  return lines;
}

/**
 * The simplified graph of `f` at example arguments, in the DOT language of Graphviz. Loop bodies and branches are boxes.
 * @example toDot(grad((x) => mul(x, sin(x))))(1);
 */
export function toDot<F extends Traceable, G = unknown>(f: F): (...args: Arguments<G, ParametersOf<G, F>>) => string;
export function toDot(f: TreeFunction): (...args: unknown[]) => string {
  checkFunction("toDot", f);
  return (...args) => {
    const [example, { graph, captured, result }] = traceExample("toDot", f, args);
    const inputs = [...captured.map(() => undefined), ...parametersFor(f, example.def, new Names()).leaves];
    const lines = draw(simplify(graph), inputs, leafPaths(result.def, "result"));
    return ["digraph {", ...PREAMBLE.map((line) => `  ${line}`), ...lines, "}\n"].join("\n");
  };
}
