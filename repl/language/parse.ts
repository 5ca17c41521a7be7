/** From typed or pasted TypeScript to a syntax tree of plain JavaScript, with every line where it was. */
import { parse as parseJavaScript, tokenizer, type Options, type Program } from "acorn";
import { transform } from "sucrase";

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

const OPENERS = new Set(["(", "[", "{", "${"]);
const CLOSERS = new Set([")", "]", "}"]);

/** Whether a bracket, a template or a comment is still open at the end, or an operator still lacks its operand. */
function isLeftOpen(source: string): boolean {
  let [depth, lacksOperand] = [0, false];
  try {
    for (const { type } of tokenizer(source, OPTIONS)) {
      depth += Number(OPENERS.has(type.label)) - Number(CLOSERS.has(type.label));
      if (depth < 0) return false;
      lacksOperand = "beforeExpr" in type && type.beforeExpr === true && type.label !== ";";
    }
    return depth > 0 || lacksOperand;
  } catch (error) {
    return /^Unterminated (template|comment)/.test((error as Error).message);
  }
}

/** Both parsers throw errors with the offset at which they gave up. */
function attempt<T>(source: string, run: () => T): T {
  try {
    return run();
  } catch (error) {
    const { message, pos = -1 } = error as Error & { readonly pos?: number };
    const isUnfinished = pos >= source.trimEnd().length || isLeftOpen(source);
    if (isUnfinished) throw new UnfinishedInput("Unexpected end of input");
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

/** Plain JavaScript must be named as such, since TypeScript reads `a < b > (c)` as a call. */
export function parse(source: string, isJavaScript = false): Parsed {
  const text = source
    .replace(/^\uFEFF/, "")
    .replace(/^#!.*/, "")
    .replace(/\r\n?/g, "\n");
  const code = isJavaScript ? text : withoutTypes(text);
  // As a module, so that `import.meta` is allowed, only where that is needed: a prompt is not strict.
  const sourceType = code.includes("import.meta") ? "module" : "script";
  return { code, program: attempt(code, () => parseJavaScript(code, { ...OPTIONS, sourceType })) };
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
