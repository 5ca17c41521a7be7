/** Expressions of printed source, and how the array functions will take each one. */
import { isInexact, STORED, TRAITS, type AnyDType } from "../../core/dtype.js";
import { showNumber } from "../../core/graph-text.js";
import { showShape, type ArrayType } from "../../core/shape.js";

/** Every name that printed source may import. */
export const IMPORTABLE: readonly string[] = `
  abs acos acosh add any arange argsort array asin asinh astype at atan atan2 atanh bitwiseAnd bitwiseOr bitwiseXor
  broadcastTo cbrt ceil checkpoint complex concatenate cond cos cosh cummax cummin cumprod cumsum debug div dot einsum equal erf exp
  expm1 flip floor floorDiv foriLoop full greater greaterEqual hypot imag leftShift less lessEqual lgamma log log10
  log1p log2 logaddexp logicalAnd logicalNot logicalOr matmul max maximum min minimum mod mul neg notEqual ones outer
  pad pow primitive prod real reshape rightShift round scan sign sin sinh slice sort special sqrt square stopGradient
  sub sum switchOn tan tanh transpose trunc where whileLoop zeros`
  .trim()
  .split(/\s+/);

/** An expression for a value of the graph. */
export interface Term {
  readonly text: string;
  readonly type: ArrayType;
  /** Set where `text` is a weak scalar, which has the value's dtype only beside an array that has it. */
  readonly isWeak?: boolean;
  /** Set where `text` may be a JavaScript number or boolean. */
  readonly isPlain?: boolean;
  /** The value of a literal. */
  readonly value?: number;
  /** Set where `text` is a call of `neg` on this. */
  readonly negated?: Term | undefined;
}

export const call = (name: string, ...args: readonly (string | undefined)[]): string =>
  `${name}(${args.filter((arg) => arg !== undefined).join(", ")})`;

export const list = (items: readonly (string | number)[]): string => `[${items.join(", ")}]`;

/** A trailing options object, or nothing if no option is given. */
export function options(fields: Readonly<Record<string, string | number | undefined>>): string | undefined {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return given.length === 0 ? undefined : `{ ${given.map(([name, value]) => `${name}: ${value}`).join(", ")} }`;
}

export const dtypeOption = (dtype: AnyDType): string | undefined => (dtype === "float32" ? undefined : `"${dtype}"`);

/** The shortest text that is stored as this element. */
export function elementText(value: number, dtype: AnyDType): string {
  if (dtype === "bool") return String(value !== 0);
  if (TRAITS[dtype].compute !== "float32" || value === 0 || !Number.isFinite(value)) return showNumber(value);
  for (let digits = 1; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (STORED[dtype](short) === value) return String(short);
  }
  return String(Number(value.toPrecision(9)));
}

export const literalTerm = (value: number, dtype: AnyDType): Term => ({
  text: elementText(value, dtype),
  type: { shape: [], dtype },
  isWeak: dtype !== "bool",
  isPlain: true,
  value,
});

/** An array with the same number everywhere. */
export function filled({ shape, dtype }: ArrayType, value: number): string {
  const typed = options({ dtype: dtypeOption(dtype) });
  if (shape.length === 0) return call("array", elementText(value, dtype), dtype === "bool" ? undefined : typed);
  if (Object.is(value, 0) || value === 1) return call(value === 1 ? "ones" : "zeros", showShape(shape), typed);
  return call("full", showShape(shape), elementText(value, dtype), typed);
}

/** The term as an array of its own dtype. */
export function strong({ text, type, isWeak, value }: Term): string {
  if (!isWeak) return text;
  return value === undefined ? call("astype", text, `"${type.dtype}"`) : filled(type, value);
}

/** The term where an array of its dtype stands beside it, and lends a weak float or a whole literal that dtype. */
export const beside = (term: Term): string =>
  isInexact(term.type.dtype) || term.value !== undefined ? term.text : strong(term);
