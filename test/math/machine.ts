/** Targets that run the float functions on plain numbers, rounding as real machines do. */
import { emitMath, type Arithmetic, type FloatType, type MathFunction } from "../../backends/math/index.js";
import { STORED } from "../../core/dtype.js";
import { scalarFunction } from "../../core/scalar.js";

export interface Machine {
  readonly dtype: FloatType;
  /** "unannounced" fuses without saying so, as a GPU may. "wide" works in doubles, as gpu.js's cpu mode does. */
  readonly fusion: "fused" | "unfused" | "unannounced" | "wide";
  /** A GPU has no host to call. */
  readonly hasHost: boolean;
  /** Whether a denormal result becomes zero. */
  readonly flushes?: true;
}

function twoSum(a: number, b: number): [number, number] {
  const sum = a + b;
  const part = sum - a;
  return [sum, a - (sum - part) + (b - part)];
}

function split(a: number): [number, number] {
  const spread = a * (2 ** 27 + 1);
  const high = spread - (spread - a);
  return [high, a - high];
}

/** a · b + c from the exact product. It rounds as the hardware does, but for near-ties and the ends of the range. */
function fusedMulAdd(a: number, b: number, c: number): number {
  const [[aHigh, aLow], [bHigh, bLow]] = [split(a), split(b)];
  const productError = aHigh * bHigh - a * b + aHigh * bLow + aLow * bHigh + aLow * bLow;
  const [sum, sumError] = twoSum(a * b, c);
  const error = productError + sumError;
  return Number.isFinite(error) && error !== 0 ? sum + error : sum;
}

/** What the operations give outside their contracts, so that an algorithm which relies on it is caught. */
const JUNK = 12345.678;

function arithmetic({ dtype, fusion, hasHost, flushes }: Machine): Arithmetic<number, boolean> {
  const maxExponent = dtype === "float32" ? 127 : 1023;
  const smallest = 2 ** (1 - maxExponent);
  const rounded = STORED[fusion === "wide" ? "float64" : dtype];
  const stored = (a: number): number => (flushes && Math.abs(a) < smallest ? 0 : rounded(a));
  const host: Arithmetic<number>["host"] = (fn, ...operands) => stored(scalarFunction(fn, "float64")(...operands));
  return {
    dtype,
    fused: fusion === "fused",
    literal(value) {
      if (Object.is(value, -0) || (value !== 0 && Math.abs(value) < smallest)) throw new Error(`literal ${value}`);
      return value;
    },
    add: (a, b) => stored(a + b),
    sub: (a, b) => stored(a - b),
    mul: (a, b) => stored(a * b),
    div: (a, b) => stored(a / b),
    mulAdd: (a, b, c) => stored(fusion === "unfused" ? stored(a * b) + c : fusedMulAdd(a, b, c)),
    sqrt: (a) => stored(Math.sqrt(a)),
    abs: Math.abs,
    neg: (a) => -a,
    floor: Math.floor,
    round: scalarFunction("round", dtype),
    atMost: (a, limit) => (limit < a ? limit : a),
    atLeast: (a, limit) => (a < limit ? limit : a),
    copySign: (a, sign) => (sign < 0 || Object.is(sign, -0) ? -Math.abs(a) : Math.abs(a)),
    less: (a, b) => a < b,
    lessEqual: (a, b) => a <= b,
    equal: (a, b) => a === b,
    isNaN: Number.isNaN,
    and: (a, b) => a && b,
    or: (a, b) => a || b,
    not: (a) => !a,
    select: (test, a, b) => (test ? a : b),
    powerOfTwo: (n) => (Number.isInteger(n) && n > -maxExponent && n <= maxExponent ? 2 ** n : JUNK),
    decompose(a) {
      if (!(a >= smallest && a < Infinity)) return { mantissa: JUNK, exponent: JUNK };
      const exponent = Math.round(Math.log2(a));
      return { mantissa: a * 2 ** -exponent, exponent: exponent + 0 };
    },
    rarely: (test, usual, slow) => (test ? slow() : usual),
    ...(hasHost && { host, negateIfOdd: (a, n) => (n % 2 ? -a : a) }),
  };
}

export function functionOn(machine: Machine, fn: MathFunction): (...operands: number[]) => number {
  const target = arithmetic(machine);
  return (...operands) => STORED[machine.dtype](emitMath(target, fn, operands));
}

export const MACHINES: readonly Machine[] = [
  { dtype: "float32", fusion: "fused", hasHost: true },
  { dtype: "float32", fusion: "unfused", hasHost: true },
  { dtype: "float32", fusion: "unannounced", hasHost: false },
  { dtype: "float32", fusion: "unfused", hasHost: false },
  { dtype: "float32", fusion: "wide", hasHost: false },
  { dtype: "float64", fusion: "fused", hasHost: true },
  { dtype: "float64", fusion: "unfused", hasHost: true },
];
