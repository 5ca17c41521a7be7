/** From input to scripts that `eval` can run: line by line at a prompt, or whole as a program. */
import type { AnyNode, Expression, ImportDeclaration, Program } from "acorn";
import { asWritten } from "./notation.js";
import { parse, parseTyped, type Parsed } from "./parse.js";
import { childrenOf, keyOf, rewriterOf, suspends, unbracketed } from "./rewrite.js";
import { RUNTIME } from "./runtime.js";

type Statement = Program["body"][number];
type Rewriter = (node: AnyNode) => string;

/** A statement without the `export` before it. An anonymous default export is an expression. */
function unexported(statement: Statement): AnyNode[] {
  if (statement.type === "ExportAllDeclaration") return [];
  if (statement.type === "ExportNamedDeclaration") return statement.declaration ? [statement.declaration] : [];
  if (statement.type !== "ExportDefaultDeclaration") return [statement];
  const { declaration } = statement;
  if (declaration.type.endsWith("Declaration") && "id" in declaration && declaration.id) return [declaration];
  return [{ ...statement, type: "ExpressionStatement", expression: declaration as Expression }];
}

const statementsOf = ({ program }: Parsed): AnyNode[] =>
  program.body.flatMap(unexported).filter(({ type }) => type !== "EmptyStatement");

/** An import statement as `pattern = value` pairs. */
function bindingsOf({ source, specifiers, attributes }: ImportDeclaration, text: Rewriter): string[] {
  const named = specifiers.flatMap((specifier) => {
    if (specifier.type === "ImportNamespaceSpecifier") return [];
    const imported = specifier.type === "ImportDefaultSpecifier" ? undefined : specifier.imported;
    const key = imported === undefined ? "default" : imported.type === "Identifier" ? imported.name : imported.value;
    return [{ key: JSON.stringify(key), local: specifier.local.name }];
  });
  const options = attributes.length > 0 ? `, { with: { ${attributes.map(text).join(", ")} } }` : "";
  const module = `await ${RUNTIME}.link(${source.raw}, [${named.map(({ key }) => key).join(", ")}]${options})`;
  const whole = specifiers.filter(({ type }) => type === "ImportNamespaceSpecifier").map(({ local }) => local.name);
  const patterns = [...whole, `{ ${named.map(({ key, local }) => `${key}: ${local}`).join(", ")} }`];
  return patterns.map((pattern) => `${pattern} = ${module}`);
}

/** A script, and whether it gives a promise that must settle before the next one runs. */
export interface Step {
  readonly script: string;
  readonly isAsync: boolean;
}

export interface Entry {
  readonly steps: readonly Step[];
  /** Whether the last step gives a value to show. */
  readonly hasValue: boolean;
}

/** The names that a declaration or a pattern binds. */
function namesOf(node: AnyNode | null | undefined): string[] {
  switch (node?.type) {
    case "Identifier":
      return [node.name];
    case "VariableDeclarator":
    case "ClassDeclaration":
      return namesOf(node.id);
    case "Property":
      return namesOf(node.value);
    case "AssignmentPattern":
      return namesOf(node.left);
    case "ImportDeclaration":
      return node.specifiers.map(({ local }) => local.name);
    case "VariableDeclaration":
    case "ObjectPattern":
    case "ArrayPattern":
    case "RestElement":
      return childrenOf(node).flatMap(namesOf);
    default:
      return [];
  }
}

/** The names that `var` declares in a node, outside any function. */
function varsIn(node: AnyNode): string[] {
  if (node.type === "VariableDeclaration" && node.kind === "var") return namesOf(node);
  return node.type.includes("Function") || node.type === "StaticBlock" ? [] : childrenOf(node).flatMap(varsIn);
}

/** A script in a function of its own, where it can await. Its `var` variables come from the globals, and go back. */
function asAsync(script: string, declared: readonly string[]): string {
  const vars = [...new Set(declared)].join(", ");
  return `(async ({ ${vars} }) => { try { ${script} } finally { Object.assign(globalThis, { ${vars} }); } })(globalThis)`;
}

/** At a prompt a declaration assigns to a global, so that a name can be declared again, and after a failure too. */
function asGlobal(statement: AnyNode, text: Rewriter): string {
  switch (statement.type) {
    case "VariableDeclaration":
      return statement.declarations
        .map(({ id, init }) => {
          const unset = statement.kind === "var" ? `globalThis.${text(id)}` : "undefined";
          return `(${text(id)} = ${init ? text(init) : unset});`;
        })
        .join("");
    case "ImportDeclaration":
      return bindingsOf(statement, text)
        .map((binding) => `(${binding});`)
        .join("");
    case "ClassDeclaration":
      return `${statement.id?.name} = ${text(statement)};`;
    case "ExpressionStatement":
      return `${suspends(statement) ? "return " : ""}(${text(statement.expression)});`;
    default:
      return text(statement);
  }
}

/** Each statement is a script of its own, so that one which follows an `await` can be interrupted like any other. */
export function compileEntry(source: string): Entry {
  const parsed = parseTyped(source);
  const [statements, text] = [statementsOf(parsed), rewriterOf(parsed.code)];
  const isHoisted = ({ type }: AnyNode): boolean => type === "FunctionDeclaration";
  const steps = [...statements.filter(isHoisted), ...statements.filter((s) => !isHoisted(s))].map((statement): Step => {
    const isAsync = statement.type === "ImportDeclaration" || suspends(statement);
    const script = `${RUNTIME}.declare(${JSON.stringify(namesOf(statement))}); ${asGlobal(statement, text)}`;
    return { script: isAsync ? asAsync(script, childrenOf(statement).flatMap(varsIn)) : script, isAsync };
  });
  return { steps, hasValue: statements.at(-1)?.type === "ExpressionStatement" };
}

/** An expression that has yet to run, in the parts that the commands look at. */
export interface Quoted {
  /** As it was written. */
  readonly source: string;
  readonly line: number;
  readonly value: () => unknown;
  /** Where it is a call. */
  readonly call?: { readonly name: string; readonly callee: () => unknown; readonly args: () => unknown };
}

/** The source of the function that is called. A method is bound, so that its receiver is evaluated once. */
function calleeOf(callee: AnyNode, text: Rewriter): string {
  if (callee.type !== "MemberExpression") return text(callee);
  return `${RUNTIME}.method(${text(callee.object)}, ${keyOf(callee, text)})`;
}

/** The source of a `Quoted`. Its first copy of each part is on the line where that was written. */
function quoted(given: AnyNode, code: string): string {
  const [expression, text] = [unbracketed(given), rewriterOf(code)];
  const written = (node: AnyNode): string => JSON.stringify(asWritten(code.slice(node.start, node.end)));
  const delayed = (body: string): string => `${suspends(expression) ? "async " : ""}() => (${body})`;
  let line = given.loc!.start.line;
  const fields = [`source: ${written(expression)}`, `line: ${line}`];
  const inPlace = (node: AnyNode, source = text(node)): string => {
    const placed = "\n".repeat(Math.max(0, node.loc!.start.line - line)) + source;
    line += placed.split("\n").length - 1;
    return placed;
  };
  if (expression.type === "CallExpression") {
    const { callee } = expression;
    const f = delayed(inPlace(callee, calleeOf(unbracketed(callee), text)));
    const args = delayed(`[${expression.arguments.map((arg) => inPlace(arg)).join(", ")}]`);
    fields.push(`call: { name: ${written(callee)}, callee: ${f}, args: ${args} }`);
  }
  return `({ ${fields.join(", ")}, value: ${delayed(inPlace(expression))} })`;
}

/** A script that gives a `Quoted` for each of the expressions that `source` lists. */
export function compileArguments(source: string): string {
  const parsed = parse(source);
  const [statement, ...others] = statementsOf(parsed);
  if (statement?.type !== "ExpressionStatement" || others.length > 0) throw new SyntaxError("Expected an expression");
  const { expression } = statement;
  const items = expression.type === "SequenceExpression" ? expression.expressions : [expression];
  return `[${items.map((item) => quoted(item, parsed.code)).join(", ")}]`;
}

export interface ProgramOptions {
  /** Whether the last expression is left to run later, and the script resolves to it as a `Quoted`. */
  readonly quotesLast?: boolean;
  readonly isJavaScript?: boolean;
}

/** A script that runs a whole program as a module would run: strictly, and with its imports first. */
export function compileProgram(source: string, { quotesLast, isJavaScript }: ProgramOptions): string {
  const parsed = parse(source, isJavaScript);
  const [statements, text] = [statementsOf(parsed), rewriterOf(parsed.code)];
  const printed = (statement: AnyNode): string => {
    if (statement.type === "ImportDeclaration") return `const ${bindingsOf(statement, text).join(", ")}`;
    if (statement.type !== "ExpressionStatement") return text(statement);
    return quotesLast && statement === statements.at(-1)
      ? `return ${quoted(statement.expression, parsed.code)}`
      : `(${text(statement.expression)})`;
  };
  const isImport = ({ type }: AnyNode): boolean => type === "ImportDeclaration";
  const lines = [statements.filter(isImport).reduce((line, statement) => `${line}${printed(statement)};`, "")];
  for (const statement of statements.filter((each) => !isImport(each))) {
    while (lines.length < statement.loc!.start.line) lines.push("");
    lines.push(...`${lines.pop()}${printed(statement)};`.split("\n"));
  }
  return `(async () => { "use strict"; ${lines.join("\n")}\n})()`;
}
