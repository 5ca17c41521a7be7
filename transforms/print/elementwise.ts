/** Elementwise primitives as calls of the array functions. */
import { isFloat, isInteger } from "../../core/dtype.js";
import type { ScalarFunction } from "../../core/scalar.js";
import type { ArrayType } from "../../core/shape.js";
import { beside, call, strong, type Term } from "./term.js";

type Spellings = Partial<Record<ScalarFunction, string>>;

/** The functions whose public name differs from their own. */
const PUBLIC_NAMES: Spellings = {
  absorb: "primitive.absorb",
  erfc: "special.erfc",
  not: "logicalNot",
  and: "bitwiseAnd",
  or: "bitwiseOr",
  xor: "bitwiseXor",
  shiftLeft: "leftShift",
  shiftRight: "rightShift",
};
const ON_BOOLS: Spellings = { and: "logicalAnd", or: "logicalOr" };
const MIRRORED: Spellings = { less: "greater", lessEqual: "greaterEqual" };

/** Whether an operation is written with its operand once: `square(x)`, where zero has nothing to absorb, or `mul(2, x)`. */
export const repeatsOperand = <T>(fn: ScalarFunction, [a, b]: readonly T[]): boolean =>
  (fn === "mul" || fn === "absorb" || fn === "add") && a === b;

/** Operands that will meet in their own dtype. Weak ones may stay so if they meet in `alone` by themselves. */
function meeting(operands: readonly Term[], alone: string): string[] {
  const anchor = operands.findIndex(({ isWeak }) => !isWeak);
  if (anchor >= 0 || operands[0].type.dtype === alone) return operands.map(beside);
  return operands.map((operand, i) => (i === 0 ? strong(operand) : beside(operand)));
}

export function elementwiseTerm(fn: ScalarFunction, operands: readonly Term[], type: ArrayType): Term {
  if (fn === "select") return { text: call("where", operands[0].text, ...meeting(operands.slice(1), "float32")), type };
  const [a, b] = operands;
  if (fn === "add" && a !== b && b.negated) return elementwiseTerm("sub", [a, b.negated], type);
  if (fn === "add" && a !== b && a.negated) return elementwiseTerm("sub", [b, a.negated], type);
  const { dtype } = a.type;
  const isWeak = type.dtype === "float64" && operands.every((operand) => operand.isWeak);
  // `pow` refuses a negative plain exponent of an integer.
  const isRefused = fn === "pow" && isInteger(dtype) && (b.value ?? 0) < 0;
  const args = isRefused ? operands.map(strong) : meeting(operands, "float64");
  const mirrored = a.value === undefined ? undefined : MIRRORED[fn];
  if (mirrored) return { text: call(mirrored, args[1], args[0]), type };
  if (repeatsOperand(fn, operands))
    return { text: fn === "add" ? call("mul", "2", args[0]) : call("square", args[0]), type, isWeak };
  if (fn === "neg") return { text: call(fn, ...args), type, isWeak, negated: a };
  const name = (dtype === "bool" ? ON_BOOLS[fn] : undefined) ?? PUBLIC_NAMES[fn] ?? fn;
  return { text: call(name, ...args), type, isWeak };
}

/** A weak scalar becomes a float32 by meeting one, so that conversion is written only where it meets none. */
export function convertedTerm(x: Term, type: ArrayType): Term {
  if (x.isWeak && x.value === undefined && isFloat(type.dtype) && x.type.dtype === "float64")
    return { ...x, type, negated: undefined };
  return {
    text: call("astype", x.type.dtype === "float64" && x.value === undefined ? x.text : strong(x), `"${type.dtype}"`),
    type,
  };
}
