/** The elementwise functions, and what each one means on a single element. */
import { complexDTypeOf, isComplex, RANGES, realDTypeOf, STORED, TRAITS, type AnyDType } from "./dtype.js";
import type { Reduction } from "./primitive.js";
import { erf, erfc, lgamma } from "./special.js";

type Meaning = (a: number, b: number, c: number) => number;

/** A function has a meaning for each kind of operand that it accepts. Results are then stored in their dtype. */
interface Definition {
  readonly arity: 1 | 2 | 3;
  readonly float?: Meaning;
  readonly integer?: Meaning;
  readonly bool?: Meaning;
  /** The dtype of the result, where it is not that of the operands. */
  readonly gives?: (dtype: AnyDType) => AnyDType;
}

const real = (float: (a: number) => number): Definition => ({ arity: 1, float });
const signed = (meaning: (a: number) => number): Definition => ({ arity: 1, float: meaning, integer: meaning });
const realPair = (float: Meaning): Definition => ({ arity: 2, float });
const numeric = (float: Meaning, integer = float): Definition => ({ arity: 2, float, integer });
const ordering = (test: Meaning): Definition => ({ ...numeric(test), gives: () => "bool" });
const equality = (test: Meaning): Definition => ({ ...ordering(test), bool: test });
const bitwise = (meaning: Meaning): Definition => ({ arity: 2, integer: meaning, bool: meaning });
const select: Meaning = (test, a, b) => (test ? a : b);

function roundHalfEven(a: number): number {
  const nearest = Math.round(a);
  return nearest - a === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
}

/** The remainder with the sign of the divisor. */
function floorMod(a: number, b: number): number {
  const remainder = a % b;
  return remainder !== 0 && remainder < 0 !== b < 0 ? remainder + b : remainder;
}

/** The quotient that goes with `floorMod`. `floor(a / b)` is one too many where the division rounds up. */
function floorDivide(a: number, b: number): number {
  const remainder = a % b;
  if (b === 0) return a / b;
  return roundHalfEven((a - remainder) / b) - (remainder !== 0 && remainder < 0 !== b < 0 ? 1 : 0);
}

/** IEEE 754 has 1 for these, where JavaScript has NaN. */
const power: Meaning = (a, b) => (a === 1 || (a === -1 && Math.abs(b) === Infinity) ? 1 : a ** b);

function integerPower(base: number, exponent: number): number {
  if (exponent < 0) return Math.abs(base) === 1 ? base ** (exponent & 1) : 0;
  let result = 1;
  for (let rest = exponent, square = base; rest > 0; rest >>>= 1, square = Math.imul(square, square)) {
    if (rest & 1) result = Math.imul(result, square);
  }
  return result;
}

const logAddExp: Meaning = (a, b) => (a === b ? a + Math.LN2 : Math.max(a, b) + Math.log1p(Math.exp(-Math.abs(a - b))));
const isShift = (count: number): boolean => count >= 0 && count < 32;

const DEFINITIONS = {
  neg: signed((a) => -a),
  abs: signed(Math.abs),
  sign: signed(Math.sign),
  sqrt: real(Math.sqrt),
  cbrt: real(Math.cbrt),
  floor: real(Math.floor),
  ceil: real(Math.ceil),
  round: real(roundHalfEven),
  trunc: real(Math.trunc),
  exp: real(Math.exp),
  expm1: real(Math.expm1),
  log: real(Math.log),
  log1p: real(Math.log1p),
  log2: real(Math.log2),
  log10: real(Math.log10),
  sin: real(Math.sin),
  cos: real(Math.cos),
  tan: real(Math.tan),
  asin: real(Math.asin),
  acos: real(Math.acos),
  atan: real(Math.atan),
  sinh: real(Math.sinh),
  cosh: real(Math.cosh),
  tanh: real(Math.tanh),
  asinh: real(Math.asinh),
  acosh: real(Math.acosh),
  atanh: real(Math.atanh),
  erf: real(erf),
  erfc: real(erfc),
  lgamma: real(lgamma),
  /** How a kernel narrows a float. No graph holds these. */
  roundFloat16: real(STORED.float16),
  roundBfloat16: real(STORED.bfloat16),
  not: { arity: 1, bool: (a) => 1 - a },
  add: numeric((a, b) => a + b),
  sub: numeric((a, b) => a - b),
  mul: numeric((a, b) => a * b, Math.imul),
  /** The product in which zero absorbs NaN and infinity: a tangent times a slope. The sign of a zero is left open. */
  absorb: realPair((a, b) => (a === 0 || b === 0 ? 0 : a * b)),
  div: realPair((a, b) => a / b),
  pow: numeric(power, integerPower),
  mod: numeric(floorMod, (a, b) => (b === 0 ? 0 : floorMod(a, b))),
  floorDiv: numeric(floorDivide, (a, b) => (b === 0 ? 0 : Math.floor(a / b))),
  maximum: numeric((a, b) => Math.max(a, b)),
  minimum: numeric((a, b) => Math.min(a, b)),
  atan2: realPair(Math.atan2),
  hypot: realPair((a, b) => Math.hypot(a, b)),
  logaddexp: realPair(logAddExp),
  equal: equality((a, b) => Number(a === b)),
  notEqual: equality((a, b) => Number(a !== b)),
  less: ordering((a, b) => Number(a < b)),
  lessEqual: ordering((a, b) => Number(a <= b)),
  and: bitwise((a, b) => a & b),
  or: bitwise((a, b) => a | b),
  xor: bitwise((a, b) => a ^ b),
  shiftLeft: { arity: 2, integer: (a, count) => (isShift(count) ? a << count : 0) },
  /** Arithmetic for int32 and logical for uint32. */
  shiftRight: { arity: 2, integer: (a, count) => Math.floor(a / 2 ** (isShift(count) ? count : 32)) },
  select: { arity: 3, float: select, integer: select, bool: select },
  complex: { arity: 2, gives: complexDTypeOf },
  real: { arity: 1, gives: realDTypeOf },
  imag: { arity: 1, gives: realDTypeOf },
} satisfies Record<string, Definition>;

export type ScalarFunction = keyof typeof DEFINITIONS;

export const SCALAR_FUNCTIONS: Readonly<Record<ScalarFunction, Definition>> = DEFINITIONS;

/** The functions that backends have: all but those that join and part complex numbers. */
export type RealFunction = Exclude<ScalarFunction, "complex" | "real" | "imag">;

/** The functions of complex operands. Their meanings are the rewrites of compiler/legalise/complex-functions.ts. */
const ON_COMPLEX: ReadonlySet<ScalarFunction> = new Set([
  ...(["real", "imag", "neg", "add", "sub", "mul", "absorb", "div", "pow", "equal", "notEqual", "select"] as const),
  ...(["sqrt", "exp", "expm1", "log", "log1p", "sin", "cos", "tan", "sinh", "cosh", "tanh"] as const),
]);

function meaningOf(fn: ScalarFunction, dtype: AnyDType): Meaning | undefined {
  const { kind } = TRAITS[dtype];
  return kind === "complex" ? undefined : SCALAR_FUNCTIONS[fn][kind];
}

export function accepts(fn: ScalarFunction, dtype: AnyDType): boolean {
  if (fn === "complex") return realDTypeOf(complexDTypeOf(dtype)) === dtype;
  return isComplex(dtype) ? ON_COMPLEX.has(fn) : meaningOf(fn, dtype) !== undefined;
}

/** The dtype of the result, given that of the last operand. */
export const resultDType = (fn: ScalarFunction, dtype: AnyDType): AnyDType =>
  SCALAR_FUNCTIONS[fn].gives?.(dtype) ?? dtype;

/** `fn` on elements of a dtype that it accepts, where neither they nor the result are complex. */
export function scalarFunction(fn: ScalarFunction, dtype: AnyDType): (...args: number[]) => number {
  const meaning = meaningOf(fn, dtype)!;
  const stored = STORED[resultDType(fn, dtype)];
  return (a, b, c) => stored(meaning(a, b, c));
}

/** The function that joins two elements of each reduction. */
export const COMBINERS = { sum: "add", prod: "mul", max: "maximum", min: "minimum" } as const satisfies Record<
  Reduction,
  ScalarFunction
>;

/** What a reduction of no elements gives. */
export const identityOf = (combine: Reduction, dtype: AnyDType): number =>
  ({ sum: 0, prod: 1, max: RANGES[dtype][0], min: RANGES[dtype][1] })[combine];
