/** float32 in WGSL, which promises little: constants must be finite, NaN may compare equal, and division is loose. */
import { emitMath, type Arithmetic, type MathFunction } from "../../math/index.js";
import type { Code } from "./code.js";
import { UNKNOWN_ZERO, type Shader } from "./shader.js";

const bitsOf = (value: number): number => new Uint32Array(Float32Array.of(value).buffer)[0];
const hex = (bits: number): string => `0x${bits.toString(16)}u`;

export function floatLiteral(value: number): string {
  const isPlain = Object.is(value, 0) || (Number.isFinite(value) && Math.abs(value) >= 2 ** -126);
  return isPlain ? `${value}f` : `bitcast<f32>(${hex(bitsOf(value))} | ${UNKNOWN_ZERO})`;
}

const magnitudeBits = (a: string): string => `(bitcast<u32>(${a}) & 0x7fffffffu)`;

/** By the bits, since a driver may assume that `a != a` is never so. */
export const isNaNBits = (a: string): string => `(${magnitudeBits(a)} > 0x7f800000u)`;

/** `max` or `min`, giving NaN if either operand is. */
export const extremum = (shader: Shader, builtin: "max" | "min"): string =>
  shader.define(
    `${builtin}_f32`,
    "(a: f32, b: f32) -> f32",
    () => `select(select(${builtin}(a, b), b, ${isNaNBits("b")}), a, ${isNaNBits("a")})`,
  );

/**
 * A GPU multiplies by a reciprocal, so that 41 / 41 may be less than 1, and a divisor over 2¹²⁶ may give 0.
 * Scaling cures the second, and one step of Newton's method the first.
 */
export const quotient = (shader: Shader): string =>
  shader.define("div_f32", "(a: f32, b: f32) -> f32", (code) => {
    code.line("let scale = select(1f, 0.25f, abs(b) > 0x1p126f);");
    code.line("let top = a * scale;");
    code.line("let bottom = b * scale;");
    code.line(`let rough = ${hidden("top / bottom")};`);
    code.line("let correction = fma(-rough, bottom, top) / bottom;");
    return `select(rough, rough + correction, ${magnitudeBits("correction")} - 1u < 0x7f7fffffu)`;
  });

const hidden = (a: string): string => `bitcast<f32>(bitcast<u32>(${a}) ^ ${UNKNOWN_ZERO})`;

function arithmeticIn(code: Code): Arithmetic<string> {
  const infix = (operator: string) => (a: string, b: string) => code.value(`${a} ${operator} ${b}`);
  const call =
    (builtin: string) =>
    (...args: string[]) =>
      code.value(`${builtin}(${args.join(", ")})`);
  const fromBits = (bits: string): string => code.value(`bitcast<f32>(${bits})`);
  return {
    dtype: "float32",
    fused: false,
    comparesLoosely: true,
    literal: (value) => code.value(floatLiteral(value)),
    add: infix("+"),
    sub: infix("-"),
    mul: infix("*"),
    div: infix("/"),
    mulAdd: (a, b, c) => code.value(`${a} * ${b} + ${c}`),
    sqrt: call("sqrt"),
    abs: call("abs"),
    neg: call("-"),
    floor: call("floor"),
    round: call("round"),
    atMost: (a, limit) => code.value(`select(${a}, ${limit}, ${limit} < ${a})`),
    atLeast: (a, limit) => code.value(`select(${a}, ${limit}, ${a} < ${limit})`),
    copySign: (a, sign) => fromBits(`${magnitudeBits(a)} | (bitcast<u32>(${sign}) & 0x80000000u)`),
    less: infix("<"),
    lessEqual: infix("<="),
    equal: infix("=="),
    isNaN: (a) => code.value(isNaNBits(a)),
    and: infix("&"),
    or: infix("|"),
    not: call("!"),
    select: (test, ifTrue, ifFalse) => call("select")(ifFalse, ifTrue, test),
    powerOfTwo: (n) => fromBits(`(i32(${n}) + 127) << 23u`),
    negateIfOdd: (a, n) => fromBits(`bitcast<i32>(${a}) ^ (i32(${n}) << 31u)`),
    decompose: (a) => {
      const exponent = code.value(`(bitcast<i32>(${a}) - ${bitsOf(Math.SQRT1_2)}) >> 23u`);
      return { mantissa: fromBits(`bitcast<i32>(${a}) - (${exponent} << 23u)`), exponent: call("f32")(exponent) };
    },
    rarely: (test, usual, slow) => {
      const result = code.variable(usual);
      code.when([test], () => code.line(`${result} = ${slow()};`));
      return code.snapshot(result);
    },
    opaque: (a) => code.value(hidden(a)),
  };
}

/** The name of the shader's own accurate version of a function. */
export function mathFunction(shader: Shader, fn: MathFunction, arity: number): string {
  const parameters = ["a", "b"].slice(0, arity);
  const signature = `(${parameters.map((name) => `${name}: f32`).join(", ")}) -> f32`;
  return shader.define(`${fn}_f32`, signature, (code) => emitMath(arithmeticIn(code), fn, parameters));
}
