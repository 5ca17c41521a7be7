/** The shared float functions, in SIMD instructions. */
import type { FloatDType } from "../../../core/dtype.js";
import { repeated } from "../../../core/shape.js";
import { emitMath, type Arithmetic, type HostFunction, type MathFunction } from "../../math/index.js";
import { FunctionBuilder, type Local } from "../code/function.js";
import type { Operation, ValueType } from "../code/operations.js";
import { convert } from "./convert.js";
import { blend, constant, mapParts, type Site } from "./lanes.js";

/** Past this many locals a function calls the float functions, which keeps it within a compiler's limits. */
const MOST_LOCALS_TO_INLINE = 3000;

export const shapeOf = (dtype: FloatDType): "f32" | "f64" => (dtype === "float32" ? "f32" : "f64");

/** a · b + c, fused where the processor can. */
export function mulAdd(fn: FunctionBuilder, dtype: FloatDType, a: Local, b: Local, c: Local): Local {
  const shape = shapeOf(dtype);
  if (fn.processor.fused) return fn.op(`${shape}.madd`, a, b, c);
  return fn.op(`${shape}.add`, fn.op(`${shape}.mul`, a, b), c);
}

/** By the platform's library, on float64 lanes. `mod` and `floorDiv` are built on its truncated remainder. */
function exactly(site: Site, name: HostFunction, operands: readonly Local[]): Local {
  if (name !== "mod" && name !== "floorDiv") return site.fn.op(`f64.${name}`, ...operands);
  const f = arithmeticOf(site, "float64");
  const [[a, b], zero] = [operands, f.literal(0)];
  const rest = site.fn.op("f64.remainder", ...operands);
  const crosses = f.and(f.not(f.equal(rest, zero)), site.fn.op("vec.xor", f.less(rest, zero), f.less(b, zero)));
  if (name === "mod") return f.select(crosses, f.add(rest, b), rest);
  const quotient = f.sub(f.round(f.div(f.sub(a, rest), b)), f.and(crosses, f.literal(1)));
  return f.select(f.equal(b, zero), f.div(a, b), quotient);
}

function arithmeticOf(site: Site, dtype: FloatDType): Arithmetic<Local> {
  const { fn } = site;
  const shape = shapeOf(dtype);
  const [integer, fraction, bias] = dtype === "float32" ? (["i32", 23, 127] as const) : (["i64", 52, 1023] as const);
  const literal = (value: number): Local => constant(fn, dtype, value);
  const op =
    (name: Operation) =>
    (...operands: Local[]): Local =>
      fn.op(name, ...operands);
  return {
    dtype,
    fused: fn.processor.fused,
    literal,
    add: op(`${shape}.add`),
    sub: op(`${shape}.sub`),
    mul: op(`${shape}.mul`),
    div: op(`${shape}.div`),
    mulAdd: (a, b, c) => mulAdd(fn, dtype, a, b, c),
    sqrt: op(`${shape}.sqrt`),
    abs: (a) => fn.op("vec.andnot", a, literal(-0)),
    neg: (a) => fn.op("vec.xor", a, literal(-0)),
    floor: op(`${shape}.floor`),
    round: op(`${shape}.nearest`),
    atMost: op(`${shape}.pmin`),
    atLeast: op(`${shape}.pmax`),
    copySign: (a, sign) => fn.op("vec.bitselect", sign, a, literal(-0)),
    less: op(`${shape}.lt`),
    lessEqual: op(`${shape}.le`),
    equal: op(`${shape}.eq`),
    isNaN: (a) => fn.op(`${shape}.ne`, a, a),
    and: op("vec.and"),
    or: op("vec.or"),
    not: op("vec.not"),
    select: (test, ifTrue, ifFalse) => blend(fn, test, ifTrue, ifFalse),
    powerOfTwo: (n) => fn.op(`${integer}.shl`, fn.op(`${shape}.add`, n, literal(2 ** fraction + bias)), fraction),
    negateIfOdd(a, n) {
      const parity = fn.op(`${shape}.add`, n, literal(1.5 * 2 ** fraction));
      return fn.op("vec.xor", a, fn.op(`${integer}.shl`, parity, dtype === "float32" ? 31 : 63));
    },
    decompose(a) {
      // The exponent field of bits(a) - bits(√½) is the exponent, and its fraction field the distance from √½.
      const distance = fn.op(`${integer}.sub`, a, literal(Math.SQRT1_2));
      const mantissa = fn.op(
        `${integer}.add`,
        fn.op("vec.andnot", distance, literal(-Infinity)),
        literal(Math.SQRT1_2),
      );
      if (dtype === "float32") {
        return { mantissa, exponent: fn.op("f32.convert_i32_s", fn.op("i32.shr_s", distance, fraction)) };
      }
      const biased = fn.op("i64.shr_u", fn.op("i64.add", distance, literal(1)), fraction);
      const shifted = fn.op("vec.or", biased, literal(2 ** fraction));
      return { mantissa, exponent: fn.op("f64.sub", shifted, literal(2 ** fraction + bias)) };
    },
    rarely(test, usual, slow) {
      const result = fn.variable(usual);
      fn.rarely(fn.op("vec.any_true", test), () => result.set(blend(fn, test, slow(), usual)));
      return result.get();
    },
    host(name, ...operands) {
      const everyLane = { ...site, count: fn.lanes };
      const doubles = operands.map((operand) => convert(everyLane, { dtype, parts: [operand] }, "float64"));
      const result = mapParts("float64", doubles, (...parts) => exactly(site, name, parts));
      return convert(everyLane, result, dtype).parts[0];
    },
  };
}

const functions = new Map<string, FunctionBuilder>();

/** A float function as a function of its own, for callers like `fn`. */
function functionFor(
  { processor, lanes }: FunctionBuilder,
  name: MathFunction,
  dtype: FloatDType,
  arity: number,
): FunctionBuilder {
  const key = [name, dtype, lanes, processor.fused].join();
  if (!functions.has(key)) {
    const fn = new FunctionBuilder(processor, repeated<ValueType>(arity, "vector"), lanes);
    fn.return(emitMath(arithmeticOf({ fn, count: lanes, hot: true }, dtype), name, fn.params));
    functions.set(key, fn);
  }
  return functions.get(key)!;
}

export function applyMath(site: Site, name: MathFunction, dtype: FloatDType, operands: readonly Local[]): Local {
  const { fn, hot } = site;
  return fn.derive(`${name} ${dtype}`, operands, () =>
    hot && fn.types.length < MOST_LOCALS_TO_INLINE
      ? emitMath(arithmeticOf(site, dtype), name, operands)
      : fn.call(functionFor(fn, name, dtype, operands.length), ...operands),
  );
}
