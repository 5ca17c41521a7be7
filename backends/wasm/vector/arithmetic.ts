/** The shared float functions, in SIMD instructions. */
import type { FloatDType } from "../../../core/dtype.js";
import { repeated } from "../../../core/shape.js";
import { emitMath, type Arithmetic, type HostFunction, type MathFunction } from "../../math/index.js";
import { FunctionBuilder, type Local } from "../assembly/function.js";
import type { Mnemonic, ValueType } from "../assembly/instructions.js";
import { convert } from "./convert.js";
import { hasFusedMultiplyAdd } from "./features.js";
import { blend, constant, LANES, mapParts, type Site } from "./lanes.js";

/** Past this many locals a function calls the float functions, which keeps it within the engine's limits. */
const MOST_LOCALS_TO_INLINE = 3000;

export const shapeOf = (dtype: FloatDType): "f32x4" | "f64x2" => (dtype === "float32" ? "f32x4" : "f64x2");

/** a · b + c, fused where the engine can. */
export function mulAdd(fn: FunctionBuilder, dtype: FloatDType, a: Local, b: Local, c: Local): Local {
  const shape = shapeOf(dtype);
  if (hasFusedMultiplyAdd()) return fn.op(`${shape}.relaxed_madd`, a, b, c);
  return fn.op(`${shape}.add`, fn.op(`${shape}.mul`, a, b), c);
}

/** Calls JavaScript on each lane of float64 vectors. */
function callHost({ module, fn }: Site, name: string, operands: readonly Local[]): Local {
  const callee = module.import(name, repeated<ValueType>(operands.length, "f64"), "f64");
  const [low, high] = [0, 1].map((lane) =>
    fn.call(callee, ...operands.map((operand) => fn.laneOp("f64x2.extract_lane", lane, operand))),
  );
  return fn.laneOp("f64x2.replace_lane", 1, fn.op("f64x2.splat", low), high);
}

/** Workers cannot import core/scalar.ts, so `mod` and `floorDiv` are built here on JavaScript's `%`. */
function exactly(site: Site, name: HostFunction, operands: readonly Local[]): Local {
  if (name !== "mod" && name !== "floorDiv") return callHost(site, name, operands);
  const f = arithmeticOf(site, "float64");
  const [[a, b], zero] = [operands, f.literal(0)];
  const rest = callHost(site, "remainder", operands);
  const crosses = f.and(f.not(f.equal(rest, zero)), site.fn.op("v128.xor", f.less(rest, zero), f.less(b, zero)));
  if (name === "mod") return f.select(crosses, f.add(rest, b), rest);
  const quotient = f.sub(f.round(f.div(f.sub(a, rest), b)), f.and(crosses, f.literal(1)));
  return f.select(f.equal(b, zero), f.div(a, b), quotient);
}

function arithmeticOf(site: Site, dtype: FloatDType): Arithmetic<Local> {
  const { fn } = site;
  const shape = shapeOf(dtype);
  const [whole, fraction, bias] = dtype === "float32" ? (["i32x4", 23, 127] as const) : (["i64x2", 52, 1023] as const);
  const literal = (value: number): Local => constant(fn, dtype, value);
  const op =
    (name: Mnemonic) =>
    (...operands: Local[]): Local =>
      fn.op(name, ...operands);
  return {
    dtype,
    fused: hasFusedMultiplyAdd(),
    literal,
    add: op(`${shape}.add`),
    sub: op(`${shape}.sub`),
    mul: op(`${shape}.mul`),
    div: op(`${shape}.div`),
    mulAdd: (a, b, c) => mulAdd(fn, dtype, a, b, c),
    sqrt: op(`${shape}.sqrt`),
    abs: (a) => fn.op("v128.andnot", a, literal(-0)),
    neg: (a) => fn.op("v128.xor", a, literal(-0)),
    floor: op(`${shape}.floor`),
    round: op(`${shape}.nearest`),
    atMost: op(`${shape}.pmin`),
    atLeast: op(`${shape}.pmax`),
    copySign: (a, sign) => fn.op("v128.bitselect", sign, a, literal(-0)),
    less: op(`${shape}.lt`),
    lessEqual: op(`${shape}.le`),
    equal: op(`${shape}.eq`),
    isNaN: (a) => fn.op(`${shape}.ne`, a, a),
    and: op("v128.and"),
    or: op("v128.or"),
    not: op("v128.not"),
    select: (test, ifTrue, ifFalse) => blend(fn, test, ifTrue, ifFalse),
    powerOfTwo: (n) => fn.op(`${whole}.shl`, fn.op(`${shape}.add`, n, literal(2 ** fraction + bias)), fraction),
    negateIfOdd(a, n) {
      const parity = fn.op(`${shape}.add`, n, literal(1.5 * 2 ** fraction));
      return fn.op("v128.xor", a, fn.op(`${whole}.shl`, parity, dtype === "float32" ? 31 : 63));
    },
    decompose(a) {
      // The exponent field of bits(a) - bits(√½) is the exponent, and its fraction field the distance from √½.
      const distance = fn.op(`${whole}.sub`, a, literal(Math.SQRT1_2));
      const mantissa = fn.op(`${whole}.add`, fn.op("v128.andnot", distance, literal(-Infinity)), literal(Math.SQRT1_2));
      if (dtype === "float32") {
        return { mantissa, exponent: fn.op("f32x4.convert_i32x4_s", fn.op("i32x4.shr_s", distance, fraction)) };
      }
      const biased = fn.op("i64x2.shr_u", fn.op("i64x2.add", distance, literal(1)), fraction);
      const shifted = fn.op("v128.or", biased, literal(2 ** fraction));
      return { mantissa, exponent: fn.op("f64x2.sub", shifted, literal(2 ** fraction + bias)) };
    },
    rarely(test, usual, slow) {
      const result = fn.variable(usual);
      fn.when(fn.op("v128.any_true", test), () => result.set(blend(fn, test, slow(), usual)));
      return result.get();
    },
    host(name, ...operands) {
      const everyLane = { ...site, count: LANES };
      const doubles = operands.map((operand) => convert(everyLane, { dtype, parts: [operand] }, "float64"));
      const result = mapParts("float64", doubles, (...parts) => exactly(site, name, parts));
      return convert(everyLane, result, dtype).parts[0];
    },
  };
}

export function applyMath(site: Site, name: MathFunction, dtype: FloatDType, operands: readonly Local[]): Local {
  const { module, fn } = site;
  const label = `${name} ${dtype}`;
  return fn.derive(label, operands, () => {
    if (site.hot && fn.types.length < MOST_LOCALS_TO_INLINE) return emitMath(arithmeticOf(site, dtype), name, operands);
    const callee = module.once(label, () => {
      const own = new FunctionBuilder(repeated<ValueType>(operands.length, "v128"), "v128");
      own.return(emitMath(arithmeticOf({ ...site, fn: own }, dtype), name, own.params));
      return module.define(own);
    });
    return fn.call(callee, ...operands);
  });
}
