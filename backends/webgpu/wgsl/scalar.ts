/** The elementwise functions in WGSL. Operands are names, never constants: WGSL rejects a constant `1 / 0` or overflow. */
import { RANGES, type AnyDType } from "../../../core/dtype.js";
import type { RealFunction, ScalarFunction } from "../../../core/scalar.js";
import { isMathFunction, type MathFunction } from "../../math/index.js";
import { extremum, floatLiteral, isNaNBits, mathFunction, quotient } from "./float.js";
import { wgslType, type Shader, type WgslType } from "./shader.js";

export const literal = (value: number, dtype: AnyDType): string =>
  dtype === "float32" ? floatLiteral(value) : `${wgslType(dtype)}(${value})`;

interface Context {
  readonly shader: Shader;
  /** The type of the last operand. */
  readonly type: WgslType;
}

type Rule = (context: Context, a: string, b: string, c: string) => string;

const builtin =
  (name: string): Rule =>
  (_, a) =>
    `${name}(${a})`;
const infix =
  (operator: string): Rule =>
  (_, a, b) =>
    `${a} ${operator} ${b}`;
const extreme =
  (name: "max" | "min"): Rule =>
  ({ shader, type }, a, b) =>
    `${type === "f32" ? extremum(shader, name) : name}(${a}, ${b})`;

/** A driver may assume that there is no NaN, and turn `a <= b` into `!(a > b)`. */
const comparison =
  (operator: string): Rule =>
  ({ type }, a, b) =>
    type === "f32" ? `((${a} ${operator} ${b}) & !${isNaNBits(a)} & !${isNaNBits(b)})` : `(${a} ${operator} ${b})`;
const [equal, less, lessEqual] = ["==", "<", "<="].map(comparison);
const isZero = (a: string): string => `((${a} == 0) & !${isNaNBits(a)})`;

const RULES: Record<Exclude<RealFunction, MathFunction>, Rule> = {
  neg: (_, a) => `-${a}`,
  abs: builtin("abs"),
  sign: (_, a) => `select(sign(${a}), ${a}, ${isNaNBits(a)} || ${a} == 0)`,
  sqrt: builtin("sqrt"),
  floor: builtin("floor"),
  ceil: builtin("ceil"),
  round: builtin("round"),
  trunc: builtin("trunc"),
  not: (_, a) => `1 - ${a}`,
  add: infix("+"),
  sub: infix("-"),
  mul: infix("*"),
  absorb: ({ type }, a, b) => (type === "f32" ? `select(${a} * ${b}, 0, ${isZero(a)} | ${isZero(b)})` : `${a} * ${b}`),
  div: ({ shader }, a, b) => `${quotient(shader)}(${a}, ${b})`,
  maximum: extreme("max"),
  minimum: extreme("min"),
  equal: (...operands) => `i32(${equal(...operands)})`,
  notEqual: (...operands) => `1 - i32(${equal(...operands)})`,
  less: (...operands) => `i32(${less(...operands)})`,
  lessEqual: (...operands) => `i32(${lessEqual(...operands)})`,
  and: infix("&"),
  or: infix("|"),
  xor: infix("^"),
  shiftLeft: (_, a, b) => `${a} << u32(${b})`,
  shiftRight: (_, a, b) => `${a} >> u32(${b})`,
  select: (_, test, ifTrue, ifFalse) => `select(${ifFalse}, ${ifTrue}, ${test} != 0)`,
};

/** `fn` of the named values, the last of which has this dtype. */
export function apply(shader: Shader, fn: ScalarFunction, dtype: AnyDType, ...args: readonly string[]): string {
  const context = { shader, type: wgslType(dtype) };
  const [a, b, c] = args;
  if (!isMathFunction(fn)) return RULES[fn as keyof typeof RULES](context, a, b, c);
  if (fn === "floorDiv" && dtype === "uint32") return `${a} / ${b}`;
  return `${mathFunction(shader, fn, args.length)}(${args.join(", ")})`;
}

export function convert(a: string, from: AnyDType, to: AnyDType): string {
  const type = wgslType(to);
  if (to === "bool") return from === "float32" ? `i32((bitcast<u32>(${a}) << 1u) != 0u)` : `i32(${a} != 0)`;
  if (from !== "float32" || to === "float32") return `${type}(${a})`;
  // WGSL saturates at the greatest integer that a float holds, which is short of the greatest integer.
  const most = RANGES[to][1];
  return `select(select(${type}(${a}), ${literal(most, to)}, ${a} >= ${most + 1}f), 0, ${isNaNBits(a)})`;
}
