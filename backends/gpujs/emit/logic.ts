/** Masks, and what floats and integers have in common: folding, comparing and choosing. */
import type { AnyDType } from "../../../core/dtype.js";
import { scalarFunction, type ScalarFunction } from "../../../core/scalar.js";
import { expression, type Code, type Value } from "./code.js";

/** gpu.js takes only `&&`, `||`, `<` and `>` to give a Boolean, so a comparison is never put in a variable. */
const comparison = expression("mask");

export const maskLiteral = (value: number): Value => ({
  kind: "mask",
  text: String(value !== 0),
  depth: 0,
  literal: value,
});

/** The result where every operand is a literal. WGSL refuses a constant expression that overflows or is NaN. */
export function folded(fn: ScalarFunction, dtype: AnyDType, ...operands: readonly Value[]): number | undefined {
  const literals = operands.flatMap(({ literal }) => literal ?? []);
  return literals.length === operands.length ? scalarFunction(fn, dtype)(...literals) : undefined;
}

export class Logic {
  readonly code: Code;

  constructor(code: Code) {
    this.code = code;
  }

  less(a: Value, b: Value): Value {
    return this.#compare("less", a, "<", b);
  }

  lessEqual(a: Value, b: Value): Value {
    return this.#compare("lessEqual", a, "<=", b);
  }

  equal(a: Value, b: Value): Value {
    return this.#compare("equal", a, "===", b);
  }

  not(a: Value): Value {
    if (a.literal !== undefined) return maskLiteral(1 - a.literal);
    return a.text.startsWith("!") ? { ...a, text: a.text.slice(1) } : comparison`!${a}`;
  }

  and(a: Value, b: Value): Value {
    if (a.literal !== undefined) return a.literal ? b : a;
    if (b.literal !== undefined) return b.literal ? a : b;
    return this.code.name(comparison`${a} && ${b}`);
  }

  or(a: Value, b: Value): Value {
    if (a.literal !== undefined) return a.literal ? a : b;
    if (b.literal !== undefined) return b.literal ? b : a;
    return this.code.name(comparison`${a} || ${b}`);
  }

  /** Whether exactly one of two masks holds. */
  differ(a: Value, b: Value): Value {
    return this.select(a, this.not(b), b);
  }

  select(test: Value, ifTrue: Value, ifFalse: Value): Value {
    if (test.literal !== undefined) return test.literal ? ifTrue : ifFalse;
    if (ifTrue.kind === "mask") return this.or(this.and(test, ifTrue), this.and(this.not(test), ifFalse));
    const [a, b] = [this.code.standalone(ifTrue), this.code.standalone(ifFalse)];
    return this.code.name(expression(a.kind)`${test} ? ${a} : ${b}`);
  }

  #compare(fn: ScalarFunction, a: Value, operator: string, b: Value): Value {
    const known = folded(fn, "float64", a, b);
    return known === undefined ? comparison`(${a} ${operator} ${b})` : maskLiteral(known);
  }
}
