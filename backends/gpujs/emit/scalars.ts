/** The elementwise functions and conversions, on values of each dtype. */
import { RANGES, type AnyDType } from "../../../core/dtype.js";
import type { ScalarFunction } from "../../../core/scalar.js";
import { isMathFunction } from "../../math/index.js";
import type { Code, Value } from "./code.js";
import { Floats } from "./floats.js";
import { Integers, integerOf } from "./integers.js";
import { maskLiteral } from "./logic.js";

function unsupported(fn: ScalarFunction, dtype: AnyDType): never {
  throw new Error(`${fn} has no meaning on ${dtype}`);
}

export class Scalars {
  readonly floats: Floats;
  readonly integers: Integers;

  constructor(code: Code) {
    this.floats = new Floats(code);
    this.integers = new Integers(code);
  }

  literal(value: number, dtype: AnyDType): Value {
    if (dtype === "float32") return this.floats.literal(Math.fround(value));
    return dtype === "bool" ? maskLiteral(value) : integerOf(value);
  }

  /** `dtype` is that of the last operand. */
  apply(fn: ScalarFunction, dtype: AnyDType, operands: readonly Value[]): Value {
    const [a, b, c] = operands;
    if (fn === "select") return this.floats.select(a, b, c);
    if (fn === "notEqual") return this.floats.not(this.apply("equal", dtype, operands));
    if (dtype === "float32") return this.#onFloats(fn, operands);
    return dtype === "bool" ? this.#onMasks(fn, a, b) : this.#onIntegers(fn, dtype, a, b);
  }

  convert(a: Value, from: AnyDType, to: AnyDType): Value {
    const { floats, integers } = this;
    if (from === to) return a;
    if (from === "bool") return floats.select(a, this.literal(1, to), this.literal(0, to));
    if (to === "bool") return this.apply("notEqual", from, [a, this.literal(0, from)]);
    if (to === "float32") return from === "int32" ? integers.toFloat(a) : integers.unsignedToFloat(a);
    if (from !== "float32") return a;

    const [least, most] = RANGES[to];
    const raised = floats.atLeast(a, floats.literal(least));
    const inRange = to === "int32" ? integers.fromFloat(raised) : integers.unsignedFromFloat(raised);
    const saturated = floats.select(floats.less(a, floats.literal(most + 1)), inRange, integerOf(most));
    return floats.select(floats.isNaN(a), integerOf(0), saturated);
  }

  #onFloats(fn: ScalarFunction, operands: readonly Value[]): Value {
    const [{ floats }, [a, b]] = [this, operands];
    if (isMathFunction(fn)) return floats.transcendental(fn, operands);
    switch (fn) {
      case "neg":
      case "sign":
      case "round":
        return floats[fn](a);
      case "abs":
      case "sqrt":
      case "floor":
      case "ceil":
      case "trunc":
        return floats.builtIn(fn, a);
      case "add":
      case "sub":
      case "mul":
      case "div":
        return floats[fn](a, b);
      case "equal":
      case "less":
      case "lessEqual":
        return floats.compare(fn, a, b);
      case "absorb": {
        const zero = floats.literal(0);
        return floats.select(
          floats.or(floats.compare("equal", a, zero), floats.compare("equal", b, zero)),
          zero,
          floats.mul(a, b),
        );
      }
      case "maximum":
        return floats.extreme("max", a, b);
      case "minimum":
        return floats.extreme("min", a, b);
      default:
        return unsupported(fn, "float32");
    }
  }

  #onMasks(fn: ScalarFunction, a: Value, b: Value): Value {
    const { floats: logic } = this;
    switch (fn) {
      case "not":
        return logic.not(a);
      case "and":
      case "or":
        return logic[fn](a, b);
      case "xor":
        return logic.differ(a, b);
      case "equal":
        return logic.not(logic.differ(a, b));
      default:
        return unsupported(fn, "bool");
    }
  }

  #onIntegers(fn: ScalarFunction, dtype: AnyDType, a: Value, b: Value): Value {
    const { integers } = this;
    const isSigned = dtype === "int32";
    const rank = (x: Value): Value => (isSigned ? x : integers.unsignedRank(x));
    switch (fn) {
      case "add":
      case "sub":
      case "mul":
      case "equal":
        return integers[fn](a, b);
      case "less":
      case "lessEqual":
        return integers[fn](rank(a), rank(b));
      case "maximum":
        return integers.select(integers.less(rank(a), rank(b)), b, a);
      case "minimum":
        return integers.select(integers.less(rank(a), rank(b)), a, b);
      case "and":
        return integers.bitAnd(a, b);
      case "or":
        return integers.bitOr(a, b);
      case "xor":
        return integers.bitXor(a, b);
      case "shiftLeft":
        return integers.shiftLeft(a, b);
      case "shiftRight":
        return isSigned ? integers.shiftRight(a, b) : integers.shiftRightUnsigned(a, b);
      case "floorDiv":
        return integers.divideUnsigned(a, b);
      default:
        return unsupported(fn, dtype);
    }
  }
}
