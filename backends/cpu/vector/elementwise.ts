/** The elementwise functions of core/scalar.ts, on lanes. */
import { isFullFloat, type FloatDType } from "../../../core/dtype.js";
import { resultDType, type RealFunction, type ScalarFunction } from "../../../core/scalar.js";
import { isMathFunction, type MathFunction } from "../../math/index.js";
import type { FunctionBuilder, Local } from "../code/function.js";
import type { Operation } from "../code/operations.js";
import { applyMath, mulAdd, shapeOf } from "./arithmetic.js";
import { convert, narrowMask, signOf, widenMask } from "./convert.js";
import { blend, constant, mapParts, type Lanes, type Site } from "./lanes.js";
import { lowWords } from "./shuffle.js";

type BitFunction = "not" | "and" | "or" | "xor" | "shiftLeft" | "shiftRight";
type FloatFunction = Exclude<RealFunction, MathFunction | BitFunction | "select">;

const COMPARISONS = { equal: "eq", notEqual: "ne", less: "lt", lessEqual: "le" } as const;

/** `pmax` and `pmin` are one instruction on x86, and agree with `max` and `min` beside most literals. */
function extreme(fn: FunctionBuilder, which: "max" | "min", dtype: FloatDType, operands: readonly Lanes[]): Lanes {
  const shape = shapeOf(dtype);
  const [x, limit] = operands[0].literal === undefined ? operands : operands.toReversed();
  return mapParts(dtype, [x, limit], (a, b) => {
    if (limit.literal) return fn.op(`${shape}.p${which}`, a, b);
    if (which === "max" && Object.is(limit.literal, 0)) return fn.op("vec.andnot", a, fn.op(`${shape}.le`, a, b));
    if (fn.processor.hasExtremes) return fn.op(`${shape}.${which}`, a, b);
    // The two orders differ only at NaN and at zeros of unlike sign. For the greatest, -0 - -0 is the 0 that is wanted.
    const orders = [fn.op(`${shape}.p${which}`, a, b), fn.op(`${shape}.p${which}`, b, a)];
    const either = fn.op("vec.or", ...orders);
    return which === "min" ? either : fn.op(`${shape}.sub`, either, fn.op("vec.xor", ...orders));
  });
}

function applyFloat(fn: FunctionBuilder, name: FloatFunction, dtype: FloatDType, operands: readonly Lanes[]): Lanes {
  const shape = shapeOf(dtype);
  const each = (operate: (...parts: Local[]) => Local): Lanes => mapParts(dtype, operands, operate);
  const plain = (operation: Operation): Lanes => each((...parts) => fn.op(operation, ...parts));
  const number = (value: number): Local => constant(fn, dtype, value);
  switch (name) {
    case "neg":
      return each((a) => fn.op("vec.xor", a, number(-0)));
    case "abs":
      return each((a) => fn.op("vec.andnot", a, number(-0)));
    case "round":
      return plain(`${shape}.nearest`);
    case "sign":
      return each((a) => {
        const unit = fn.op("vec.bitselect", a, number(1), number(-0));
        return blend(fn, fn.op(`${shape}.lt`, number(0), fn.op("vec.andnot", a, number(-0))), unit, a);
      });
    case "absorb":
      return each((a, b) => {
        // A factor needs its test only if the other may be NaN or infinite.
        const tested = [a, b].filter(
          (_, i) => !Number.isFinite(operands[1 - i].literal) || operands[1 - i].literal === 0,
        );
        const keep = (product: Local, x: Local): Local => fn.op("vec.and", product, fn.op(`${shape}.ne`, x, number(0)));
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
      return dtype === "float64" ? narrowMask(fn, masks) : { dtype: "bool", parts: masks.parts };
    }
    default:
      return plain(`${shape}.${name}`);
  }
}

/** SIMD shifts every lane alike, so a count that may differ is applied one bit at a time. */
function shift(fn: FunctionBuilder, operation: Operation, x: Local, { literal, parts: [count] }: Lanes): Local {
  if (literal !== undefined) return fn.op(operation, x, literal);
  const number = (value: number): Local => constant(fn, "int32", value);
  const lacks = (bit: number): Local => fn.op("i32.eq", fn.op("vec.and", count, number(bit)), number(0));
  return [1, 2, 4, 8, 16].reduce((y, bit) => blend(fn, lacks(bit), y, fn.op(operation, y, bit)), x);
}

/** Doubles divide 32-bit integers exactly enough to round down, and adding 1.5 · 2⁵² leaves the result in the low bits. */
function divide(site: Site, operands: readonly Lanes[]): Local {
  const { fn } = site;
  const doubles = operands.map((operand) => convert(site, operand, "float64"));
  const wide = mapParts("float64", doubles, (p, q) =>
    fn.op("f64.add", fn.op("f64.floor", fn.op("f64.div", p, q)), constant(fn, "float64", 1.5 * 2 ** 52)),
  );
  return lowWords(fn, wide);
}

/** Those that lower/integers.ts leaves. The masks of bools order and compare as uint32 does. */
function applyInteger(site: Site, name: ScalarFunction, operands: readonly Lanes[]): Local {
  const { fn } = site;
  const [a, b] = operands.map(({ parts }) => parts[0]);
  const sign = signOf(operands[0].dtype);
  switch (name) {
    case "not":
      return fn.op("vec.not", a);
    case "and":
    case "or":
    case "xor":
      return fn.op(`vec.${name}`, a, b);
    case "add":
    case "sub":
    case "mul":
      return fn.op(`i32.${name}`, a, b);
    case "maximum":
    case "minimum":
      return fn.op(`i32.${name === "maximum" ? "max" : "min"}_${sign}`, a, b);
    case "equal":
    case "notEqual":
      return fn.op(`i32.${COMPARISONS[name]}`, a, b);
    case "less":
    case "lessEqual":
      return fn.op(`i32.${COMPARISONS[name]}_${sign}`, a, b);
    case "shiftLeft":
    case "shiftRight":
      return shift(fn, name === "shiftLeft" ? "i32.shl" : `i32.shr_${sign}`, a, operands[1]);
    case "floorDiv":
      return divide(site, operands);
    default:
      throw new Error(`${name} has no meaning on ${operands[0].dtype}`);
  }
}

function select(site: Site, [test, ifTrue, ifFalse]: readonly Lanes[]): Lanes {
  const { fn } = site;
  const mask = ifTrue.dtype === "float64" ? widenMask(site, test) : test;
  return mapParts(ifTrue.dtype, [mask, ifTrue, ifFalse], (m, a, b) => {
    if (Object.is(ifFalse.literal, 0)) return fn.op("vec.and", a, m);
    return Object.is(ifTrue.literal, 0) ? fn.op("vec.andnot", b, m) : blend(fn, m, a, b);
  });
}

export function apply(site: Site, name: ScalarFunction, ...operands: Lanes[]): Lanes {
  const { dtype } = operands[operands.length - 1];
  if (name === "select") return select(site, operands);
  if (!isFullFloat(dtype)) return { dtype: resultDType(name, dtype), parts: [applyInteger(site, name, operands)] };
  if (isMathFunction(name)) return mapParts(dtype, operands, (...parts) => applyMath(site, name, dtype, parts));
  return applyFloat(site.fn, name as FloatFunction, dtype, operands);
}

/** `total + a · b`, for sums whose order of rounding is open. */
export function addProduct(site: Site, total: Lanes, a: Lanes, b: Lanes): Lanes {
  const { dtype } = total;
  if (!isFullFloat(dtype)) return apply(site, "add", total, apply(site, "mul", a, b));
  return mapParts(dtype, [a, b, total], (x, y, sum) => mulAdd(site.fn, dtype, x, y, sum));
}
