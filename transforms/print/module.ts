/** A traced function as an ES module. */
import { inlineCalls } from "../../compiler/passes.js";
import { allNodes, type Graph } from "../../core/graph.js";
import { prune } from "../../core/prune.js";
import { showType } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";
import { checkFunction, type LeafType, type TreeFunction } from "../api/boundary.js";
import { traceExample } from "../api/inspect.js";
import { hasRule } from "../custom-rules.js";
import type { Arguments, ParametersOf, Traceable } from "../types/function.js";
import { printBlock } from "./block.js";
import { arrayLiteral } from "./constants.js";
import { functionNameOf, Names, quoted } from "./names.js";
import { parametersFor, treeExpression } from "./signature.js";
import { call, IMPORTABLE, strong, type Term } from "./term.js";

const LINE_WIDTH = 100;

/** A result as an array that is weak just where the original's is. */
function returned(term: Term, { weakness }: LeafType): string {
  if (weakness) return term.isWeak && !term.isPlain ? term.text : call("primitive.weak", term.text);
  return term.isPlain && !term.isWeak ? call("array", term.text) : strong(term);
}

/** No name of the user's equals one that can be imported, so each use of one outside a string is a use of the import. */
function importsOf(code: string): string[] {
  const used = new Set(code.replace(/"(?:[^"\\]|\\.)*"/g, "").match(/(?<![\p{ID_Continue}$.])\w+(?=[(.])/gu));
  const names = IMPORTABLE.filter((name) => used.has(name));
  if (names.length === 0) return [];
  const inline = `import { ${names.join(", ")} } from "cotangent";`;
  const rows = `${names.join(", ")},`.match(/\S.{0,94},/g)!.map((row) => `  ${row}`);
  return [inline.length <= LINE_WIDTH ? inline : ["import {", ...rows, '} from "cotangent";'].join("\n")];
}

/** A boolean argument is part of the signature, so the source holds for that value alone. */
const flagGuard = (name: string, flag: boolean): string =>
  `if (${name} !== ${flag}) throw new Error(${quoted(`${name} was ${flag} when this function was traced`)});`;

function remarksOn(graph: Graph, code: string): string[] {
  const customs = new Set(allNodes(graph).flatMap(({ op }) => (hasRule(op) ? quoted(op.label) : [])));
  return [
    ...(code.includes("primitive.absorb(")
      ? ["primitive.absorb is mul, except that 0 times NaN or infinity is 0."]
      : []),
    ...(allNodes(graph).some(({ op }) => op.name === "effect" && op.action === "print")
      ? ["What debug.print shows is left out."]
      : []),
    ...[...customs].map((label) => `The custom derivative of ${label} is left out: only its value is written here.`),
  ];
}

/**
 * The source of an ES module that default-exports `f` as traced at example arguments, with the arrays that it closes
 * over written in. It is valid JavaScript and TypeScript, and gives the same values for arguments of the same types.
 * @example toSource(grad((x) => mul(x, sin(x))))(1);
 */
export function toSource<F extends Traceable, G = unknown>(f: F): (...args: Arguments<G, ParametersOf<G, F>>) => string;
export function toSource(f: TreeFunction): (...args: unknown[]) => string {
  checkFunction("toSource", f);
  return (...args) => {
    const [example, traced] = traceExample("toSource", f, args);
    const live = prune(traced.graph);
    const graph = inlineCalls(live);
    const names = new Names();
    const parameters = parametersFor(f, example.def, names);
    const name = names.claim(functionNameOf(f), "f");

    const constants = new Map<Value, Term>();
    const constant = (value: Value): Term =>
      constants.get(value) ?? constants.set(value, { text: names.claim("data"), type: value }).get(value)!;
    const read = new Set([...graph.nodes.flatMap(({ inputs }) => inputs), ...graph.outputs]);
    const inputs = [
      ...traced.captured.map((value, i) => (read.has(graph.inputs[i]) ? constant(value) : undefined)),
      ...example.leaves.map((type, i): Term => {
        const isPlain = typeof example.operands[i] !== "object";
        return { text: parameters.leaves[i], type, isWeak: type.weakness !== undefined, isPlain };
      }),
    ];

    const { statements, results } = printBlock(graph, inputs, { names, constant });
    const result = treeExpression(
      traced.result.def,
      results.map((term, i) => returned(term, traced.result.leaves[i])),
    );
    const noted = results.length === 1 ? ` // ${showType(results[0].type)}` : "";
    const definitions = [...constants].map(
      ([value, { text }]) => `const ${text} = ${arrayLiteral(value)}; // ${showType(value)}`,
    );
    const guards = example.leaves.flatMap(({ flag }, i) =>
      flag === undefined ? [] : flagGuard(parameters.leaves[i], flag),
    );
    const body = [...guards, ...statements, `return ${result};${noted}`].map((line) => `  ${line}`).join("\n");
    const types = example.leaves.map(
      (type, i) => `${parameters.leaves[i]}: ${type.weakness ? "number" : (type.flag ?? showType(type))}`,
    );
    const isShort = types.length > 0 && types.join(", ").length < LINE_WIDTH - 3;
    const comments = [...remarksOn(live, body), ...(isShort ? [types.join(", ")] : types)];
    const definition = [
      ...comments.map((comment) => `// ${comment}`),
      `export default function ${name}(${parameters.patterns.join(", ")}) {`,
      body,
      "}\n",
    ];
    const sections = [importsOf([...definitions, body].join("\n")), definitions, definition];
    return sections.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n");
  };
}
