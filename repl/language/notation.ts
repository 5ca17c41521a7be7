/** The notation that JavaScript lacks, `a @ b` and `x[1:3, ...]`, spelled so that its parsers can read it. */
import { tokenizer, type Token } from "acorn";
import { RUNTIME } from "./runtime.js";

/** `@` is read as `%`, which binds as tightly. Reading stops at the first text that is no token. */
export function tokensOf(source: string): { tokens: Token[]; fault?: Error } {
  const tokens: Token[] = [];
  try {
    for (const token of tokenizer(source.replaceAll("@", "%"), { ecmaVersion: "latest", locations: true })) {
      tokens.push(token);
    }
    return { tokens };
  } catch (fault) {
    return { tokens, fault: fault as Error };
  }
}

/** The closing bracket of each opening one. */
export const CLOSERS: Readonly<Record<string, string>> = { "(": ")", "[": "]", "{": "}", "${": "}" };
export const isCloser = (label: string): boolean => label === ")" || label === "]" || label === "}";

/** Each spelling stands between two comments, the first of which keeps what was written. */
const opening = (written: string): string => `/*\uE001${written}*/`;
const SPELLING = /\/\*\uE001(.*?)\*\/.*?\/\*\uE002\*\//g;

export const asWritten = (code: string): string => code.replace(SPELLING, "$1");

/** Whether the text between two operands was written as `@` or `@=`. */
export const isMatrixProduct = (between: string): boolean =>
  between.includes(opening("@")) || between.includes(opening("@="));

const OPERAND_ENDS = new Set(["name", "privateId", "num", "string", "this", "`", ")", "]", "!/~", "?."]);
/** After these words a bracket opens a type, whose colons are TypeScript's. */
const BEFORE_TYPE = new Set(["as", "is", "keyof", "readonly", "satisfies", "static"]);

/** An open bracket, and in a subscript the index that is being read. */
interface Bracket {
  readonly isSubscript: boolean;
  start: number;
  isRange: boolean;
  /** Each `?` claims the next colon. */
  conditionals: number;
}

/** `a @ b` becomes `a % b`, `1:3` becomes `range([1, 3])` with holes for open ends, and every line stays where it is. */
export function spelledOut(source: string): string {
  const edits: { start: number; end: number; code: string }[] = [];
  const open: Bracket[] = [];
  const { tokens } = tokensOf(source);
  const textOf = ({ start, end }: Token): string => source.slice(start, end);

  tokens.forEach((token, i) => {
    const [{ start, end, type }, previous, bracket] = [token, tokens[i - 1], open.at(-1)];
    const followsOperand = i > 0 && OPERAND_ENDS.has(previous.type.label);
    if (source[start] === "@" && ["%", "_="].includes(type.label) && followsOperand) {
      edits.push({ start, end, code: textOf(token).replace("@", "%") });
    }
    if (bracket?.isSubscript) {
      if (type.label === "?") bracket.conditionals++;
      else if (type.label === ":" && bracket.conditionals > 0) bracket.conditionals--;
      else if (type.label === ":") {
        if (!bracket.isRange) edits.push({ start: bracket.start, end: bracket.start, code: `${RUNTIME}.range([` });
        edits.push({ start, end, code: "," });
        bracket.isRange = true;
      } else if (type.label === "..." && [",", "]"].includes(tokens[i + 1]?.type.label)) {
        edits.push({ start, end, code: `${RUNTIME}.ellipsis` });
      } else if (type.label === "," || type.label === "]") {
        if (bracket.isRange) edits.push({ start, end: start, code: "])" });
        [bracket.start, bracket.isRange] = [end, false];
      }
    }
    if (isCloser(type.label)) open.pop();
    if (type.label in CLOSERS) {
      const isAttached = followsOperand && previous.loc!.end.line === token.loc!.start.line;
      const isSubscript = type.label === "[" && isAttached && !BEFORE_TYPE.has(textOf(previous));
      open.push({ isSubscript, start: end, isRange: false, conditionals: 0 });
    }
  });

  return edits
    .sort((a, b) => a.start - b.start)
    .reduceRight(
      (text, { start, end, code }) =>
        `${text.slice(0, start)}${opening(source.slice(start, end))}${code}/*\uE002*/${text.slice(end)}`,
      source,
    );
}
