/** From typed or pasted TypeScript to a syntax tree of plain JavaScript, with every line where it was. */
import { parse as parseJavaScript, type Options, type Program, type Token } from "acorn";
import { transform } from "sucrase";
import { CLOSERS, isCloser, spelledOut, tokensOf } from "./notation.js";

export interface Parsed {
  readonly code: string;
  readonly program: Program;
}

/** A syntax error that more input could cure. */
export class UnfinishedInput extends SyntaxError {}

const OPTIONS: Options = {
  ecmaVersion: "latest",
  allowAwaitOutsideFunction: true,
  allowImportExportEverywhere: true,
  preserveParens: true,
  locations: true,
};

/** Where a bracket, a template or a comment is still open at the end, or an operator still lacks its operand. */
function leftOpen(source: string): string | undefined {
  const { tokens, fault } = tokensOf(source);
  if (fault) return /^Unterminated (template|comment)/.test(fault.message) ? fault.message.toLowerCase() : undefined;
  const open: Token[] = [];
  for (const token of tokens) {
    if (token.type.label in CLOSERS) open.push(token);
    else if (isCloser(token.type.label) && CLOSERS[open.pop()?.type.label ?? ""] !== token.type.label) return undefined;
  }
  const placeOf = ({ loc }: Token): string => `(${loc!.start.line}:${loc!.start.column + 1})`;
  const [bracket, last] = [open.at(-1), tokens.at(-1)];
  if (bracket) return `a ${bracket.type.label} is never closed ${placeOf(bracket)}`;
  const lacksOperand = last && "beforeExpr" in last.type && last.type.beforeExpr === true && last.type.label !== ";";
  return lacksOperand ? `an operand is missing ${placeOf(last)}` : undefined;
}

/** Both parsers throw errors with the offset at which they gave up. */
function attempt<T>(source: string, run: () => T): T {
  try {
    return run();
  } catch (error) {
    const { message, pos = -1 } = error as Error & { readonly pos?: number };
    const cause = leftOpen(source) ?? (pos >= source.trimEnd().length ? message : undefined);
    if (cause) throw new UnfinishedInput(`Unexpected end of input: ${cause}`);
    const isPower = pos >= 0 && source.startsWith("**", pos);
    throw new SyntaxError(
      isPower ? `JavaScript needs brackets for a sign before **, as in -(x ** 2): ${message}` : message,
    );
  }
}

const NAMESPACE = /(?<!declare\s+)\bnamespace\s+[\w$.]+\s*\{/g;

function withoutTypes(text: string): string {
  const { code } = attempt(text, () =>
    transform(text, { transforms: ["typescript"], disableESTransforms: true, keepUnusedImports: true }),
  );
  const [written, left] = [text, code].map((each) => each.match(NAMESPACE)?.length ?? 0);
  if (written === left) return code;
  throw new SyntaxError("A namespace cannot be run; use an object, or write declare before one that holds only types");
}

function parseSpelled(text: string, isJavaScript: boolean): Parsed {
  const code = isJavaScript ? text : withoutTypes(text);
  // As a module, so that `import.meta` is allowed, only where that is needed: a prompt is not strict.
  const sourceType = code.includes("import.meta") ? "module" : "script";
  return { code, program: attempt(code, () => parseJavaScript(code, { ...OPTIONS, sourceType })) };
}

/** Plain JavaScript must be named as such, since TypeScript reads `a < b > (c)` as a call. */
export function parse(source: string, isJavaScript = false): Parsed {
  const text = source
    .replace(/^\uFEFF/, "")
    .replace(/^#!.*/, "")
    .replace(/\r\n?/g, "\n");
  // As it stands first, so that no valid program is ever read another way.
  try {
    return parseSpelled(text, isJavaScript);
  } catch {
    return parseSpelled(spelledOut(text), isJavaScript);
  }
}

/** As `parse`, except that `{ a: 1 }` is an object and not a block. */
export function parseTyped(source: string): Parsed {
  if (!/^\s*\{/.test(source) || /;\s*$/.test(source)) return parse(source);
  try {
    return parse(`(${source}\n)`);
  } catch {
    return parse(source);
  }
}
