/** Typed pieces of source text. */
import type { AnyDType } from "../../core/dtype.js";
import { showNumber } from "../../core/graph-text.js";
import type { ArrayType, Shape } from "../../core/shape.js";

export interface Code {
  readonly code: string;
}

/** An expression, and the type of the array that it gives. */
export interface Term extends Code, ArrayType {}

export type Argument =
  Code | string | number | boolean | null | readonly Argument[] | { readonly [option: string]: Argument };

function show(argument: Argument): string {
  if (typeof argument === "number") return showNumber(argument);
  if (typeof argument !== "object" || argument === null) return JSON.stringify(argument);
  if (Array.isArray(argument)) return `[${argument.map(show).join(", ")}]`;
  if ("code" in argument && typeof argument.code === "string") return argument.code;
  const options = Object.entries(argument).map(([name, value]) => `${name}: ${show(value)}`);
  return `{ ${options.join(", ")} }`;
}

export const written = (argument: Argument): Code => ({ code: show(argument) });

export const call = (callee: string | Code, ...args: readonly Argument[]): Code => ({
  code: `${typeof callee === "string" ? callee : callee.code}(${args.map(show).join(", ")})`,
});

export const member = ({ code }: Code, key: string | number): Code => ({
  code: typeof key === "number" ? `${code}[${key}]` : `${code}.${key}`,
});

export const arrow = (parameters: string, result: Argument): Code => ({ code: `(${parameters}) => ${show(result)}` });

export const typed = ({ code }: Code, shape: Shape, dtype: AnyDType): Term => ({ code, shape, dtype });

/** A call that keeps the type of its first argument. */
export const mapped = (name: string, x: Term, ...rest: readonly Argument[]): Term =>
  typed(call(name, x, ...rest), x.shape, x.dtype);

/** A call that keeps the dtype of its first argument. */
export const shaped = (shape: Shape, name: string, x: Term, ...rest: readonly Argument[]): Term =>
  typed(call(name, x, ...rest), shape, x.dtype);
