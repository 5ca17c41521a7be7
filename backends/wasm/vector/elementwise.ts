/** The elementwise functions of core/scalar.ts, on lanes. */
import { isFloat, type FloatDType } from "../../../core/dtype.js";
import { resultDType, type ScalarFunction } from "../../../core/scalar.js";
import { isMathFunction, type MathFunction } from "../../math/index.js";
import type { FunctionBuilder, Local } from "../assembly/function.js";
import type { Mnemonic } from "../assembly/instructions.js";
import { applyMath, mulAdd, shapeOf } from "./arithmetic.js";
import { convert, signOf, widenMask } from "./convert.js";
import { blend, constant, mapParts, narrow, type Lanes, type Site } from "./lanes.js";

type BitFunction = "not" | "and" | "or" | "xor" | "shiftLeft" | "shiftRight";
type FloatFunction = Exclude<ScalarFunction, MathFunction | BitFunction | "select">;

const COMPARISONS = { equal: "eq", notEqual: "ne", less: "lt", lessEqual: "le" } as const;

/** `pmax` and `pmin` are one instruction where `max` and `min` are eight, and agree with them beside most literals. */
function extreme(fn: FunctionBuilder, which: "max" | "min", dtype: FloatDType, operands: readonly Lanes[]): Lanes {
  const shape = shapeOf(dtype);
  const [x, limit] = operands[0].literal === undefined ? operands : operands.toReversed();
  return mapParts(dtype, [x, limit], (a, b) => {
    if (limit.literal) return fn.op(`${shape}.p${which}`, a, b);
    if (which === "max" && Object.is(limit.literal, 0)) return fn.op("v128.andnot", a, fn.op(`${shape}.le`, a, b));
    return fn.op(`${shape}.${which}`, a, b);
  });
}

function applyFloat(fn: FunctionBuilder, name: FloatFunction, dtype: FloatDType, operands: readonly Lanes[]): Lanes {
  const shape = shapeOf(dtype);
  const each = (operate: (...parts: Local[]) => Local): Lanes => mapParts(dtype, operands, operate);
  const plain = (mnemonic: Mnemonic): Lanes => each((...parts) => fn.op(mnemonic, ...parts));
  const number = (value: number): Local => constant(fn, dtype, value);
  switch (name) {
    case "neg":
      return each((a) => fn.op("v128.xor", a, number(-0)));
    case "abs":
      return each((a) => fn.op("v128.andnot", a, number(-0)));
    case "round":
      return plain(`${shape}.nearest`);
    case "sign":
      return each((a) => {
        const unit = fn.op("v128.bitselect", a, number(1), number(-0));
        return blend(fn, fn.op(`${shape}.lt`, number(0), fn.op("v128.andnot", a, number(-0))), unit, a);
      });
    case "absorb":
      return each((a, b) => {
        // A factor needs its test only if the other may be NaN or infinite.
        const tested = [a, b].filter(
          (_, i) => !Number.isFinite(operands[1 - i].literal) || operands[1 - i].literal === 0,
        );
        const keep = (product: Local, x: Local): Local =>
          fn.op("v128.and", product, fn.op(`${shape}.ne`, x, number(0)));
        return tested.reduce(keep, fn.op(`${shape}.mul`, a, b));
      });
    case "maximum":
    case "minimum":
      return extreme(fn, name === "maximum" ? "max" : "min", dtype, operands);
    case "equal":
    case "notEqual":
    case "less":
    case "lessEqual": {
      const masks = plain(`${shape}.${COMPARISONS[name]}`);
      return { dtype: "bool", parts: dtype === "float64" ? [narrow(fn, masks)] : masks.parts };
    }
    default:
      return plain(`${shape}.${name}`);
  }
}

/** SIMD shifts every lane alike, so a count that may differ is applied one bit at a time. */
function shift(fn: FunctionBuilder, mnemonic: Mnemonic, x: Local, { literal, parts: [count] }: Lanes): Local {
  const number = (value: number): Local => constant(fn, "int32", value);
  const allOut = (): Local => (mnemonic === "i32x4.shr_s" ? fn.op(mnemonic, x, 31) : number(0));
  if (literal !== undefined) return literal >>> 0 < 32 ? fn.op(mnemonic, x, literal) : allOut();
  const lacks = (bits: number): Local => fn.op("i32x4.eq", fn.op("v128.and", count, number(bits)), number(0));
  const shifted = [1, 2, 4, 8, 16].reduce((y, bit) => blend(fn, lacks(bit), y, fn.op(mnemonic, y, bit)), x);
  return blend(fn, lacks(~31), shifted, allOut());
}

/** Doubles divide 32-bit integers exactly enough to round down, and adding 1.5 · 2⁵² leaves the wrapped result. */
function divide(site: Site, name: "mod" | "floorDiv", a: Lanes, b: Lanes): Local {
  const { fn } = site;
  const [[x], [y], divisor = 0] = [a.parts, b.parts, b.literal];
  if (divisor > 0 && (divisor & (divisor - 1)) === 0) {
    if (name === "mod") return fn.op("v128.and", x, constant(fn, a.dtype, divisor - 1));
    return fn.op(`i32x4.shr_${signOf(a.dtype)}`, x, 31 - Math.clz32(divisor));
  }
  const wide = mapParts("float64", [convert(site, a, "float64"), convert(site, b, "float64")], (p, q) =>
    fn.op("f64x2.add", fn.op("f64x2.floor", fn.op("f64x2.div", p, q)), constant(fn, "float64", 1.5 * 2 ** 52)),
  );
  const quotient = narrow(fn, wide);
  const result = name === "mod" ? fn.op("i32x4.sub", x, fn.op("i32x4.mul", quotient, y)) : quotient;
  return divisor ? result : fn.op("v128.and", result, fn.op("i32x4.ne", y, constant(fn, "int32", 0)));
}

/** By squaring. A negative exponent leaves ±1 right, and makes 0 of any other base. */
function integerPower(fn: FunctionBuilder, signed: boolean, base: Local, exponent: Local): Local {
  const one = constant(fn, "int32", 1);
  const [result, square, rest] = [one, base, exponent].map((initial) => fn.variable(initial));
  fn.doWhile(() => {
    const [factor, bits] = [square.get(), rest.get()];
    const isOdd = fn.op("i32x4.eq", fn.op("v128.and", bits, one), one);
    result.set(fn.op("i32x4.mul", result.get(), blend(fn, isOdd, factor, one)));
    square.set(fn.op("i32x4.mul", factor, factor));
    rest.set(fn.op("i32x4.shr_u", bits, 1));
    return fn.op("v128.any_true", rest.get());
  });
  if (!signed) return result.get();
  const isFraction = fn.op(
    "v128.and",
    fn.op("i32x4.shr_s", exponent, 31),
    fn.op("i32x4.ne", fn.op("i32x4.abs", base), one),
  );
  return fn.op("v128.andnot", result.get(), isFraction);
}

/** The masks of bools order and compare as uint32 does. */
function applyInteger(site: Site, name: ScalarFunction, operands: readonly Lanes[]): Local {
  const { fn } = site;
  const [a, b] = operands.map(({ parts }) => parts[0]);
  const sign = signOf(operands[0].dtype);
  switch (name) {
    case "neg":
      return fn.op("i32x4.neg", a);
    case "abs":
      return sign === "s" ? fn.op("i32x4.abs", a) : a;
    case "sign": {
      const atMostOne = fn.op(`i32x4.min_${sign}`, a, constant(fn, "int32", 1));
      return sign === "s" ? fn.op("i32x4.max_s", atMostOne, constant(fn, "int32", -1)) : atMostOne;
    }
    case "not":
      return fn.op("v128.not", a);
    case "and":
    case "or":
    case "xor":
      return fn.op(`v128.${name}`, a, b);
    case "add":
    case "sub":
    case "mul":
      return fn.op(`i32x4.${name}`, a, b);
    case "maximum":
    case "minimum":
      return fn.op(`i32x4.${name === "maximum" ? "max" : "min"}_${sign}`, a, b);
    case "equal":
    case "notEqual":
      return fn.op(`i32x4.${COMPARISONS[name]}`, a, b);
    case "less":
    case "lessEqual":
      return fn.op(`i32x4.${COMPARISONS[name]}_${sign}`, a, b);
    case "shiftLeft":
    case "shiftRight":
      return shift(fn, name === "shiftLeft" ? "i32x4.shl" : `i32x4.shr_${sign}`, a, operands[1]);
    case "mod":
    case "floorDiv":
      return divide(site, name, operands[0], operands[1]);
    case "pow":
      return fn.derive(`pow ${sign}`, [a, b], () => integerPower(fn, sign === "s", a, b));
    default:
      throw new Error(`${name} has no meaning on ${operands[0].dtype}`);
  }
}

function select(site: Site, [test, ifTrue, ifFalse]: readonly Lanes[]): Lanes {
  const { fn } = site;
  const mask = ifTrue.dtype === "float64" ? widenMask(site, test) : test;
  return mapParts(ifTrue.dtype, [mask, ifTrue, ifFalse], (m, a, b) => {
    if (Object.is(ifFalse.literal, 0)) return fn.op("v128.and", a, m);
    return Object.is(ifTrue.literal, 0) ? fn.op("v128.andnot", b, m) : blend(fn, m, a, b);
  });
}

export function apply(site: Site, name: ScalarFunction, ...operands: Lanes[]): Lanes {
  const { dtype } = operands[operands.length - 1];
  if (name === "select") return select(site, operands);
  if (!isFloat(dtype)) return { dtype: resultDType(name, dtype), parts: [applyInteger(site, name, operands)] };
  if (isMathFunction(name)) return mapParts(dtype, operands, (...parts) => applyMath(site, name, dtype, parts));
  return applyFloat(site.fn, name as FloatFunction, dtype, operands);
}

/** `total + a · b`, for sums whose order of rounding is open. */
export function addProduct(site: Site, total: Lanes, a: Lanes, b: Lanes): Lanes {
  const { dtype } = total;
  if (!isFloat(dtype)) return apply(site, "add", total, apply(site, "mul", a, b));
  return mapParts(dtype, [a, b, total], (x, y, sum) => mulAdd(site.fn, dtype, x, y, sum));
}
