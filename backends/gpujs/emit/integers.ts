/** Exact 32-bit integers in every mode. A uint32 is held as the int32 of the same bits. */
import type { ScalarFunction } from "../../../core/scalar.js";
import { literal, type Value } from "./code.js";
import { folded, Logic } from "./logic.js";
import type { NativeName } from "./natives.js";

/** A number stands for a literal. */
export type IntegerTerm = Value | number;

export const integerOf = (value: IntegerTerm): Value =>
  typeof value === "number" ? literal("integer", value | 0) : value;

const SIGN_BIT = -(2 ** 31);
/** Below this, a correctly rounded float32 quotient of integers never rounds up to the next integer. */
const FLOAT_DIVISION_EXACT = 2 ** 23;

export class Integers extends Logic {
  add(a: IntegerTerm, b: IntegerTerm): Value {
    if (integerOf(a).literal === 0) return integerOf(b);
    return integerOf(b).literal === 0 ? integerOf(a) : this.#operate("add", a, "+", b);
  }

  sub(a: IntegerTerm, b: IntegerTerm): Value {
    return integerOf(b).literal === 0 ? integerOf(a) : this.#operate("sub", a, "-", b);
  }

  mul(a: IntegerTerm, b: IntegerTerm): Value {
    const [x, y] = [integerOf(a), integerOf(b)];
    if (y.literal === 1) return x;
    const needsImul = this.code.dialect.mode === "cpu" && folded("mul", "int32", x, y) === undefined;
    return needsImul ? this.code.integer`Math.imul(${x}, ${y})` : this.#operate("mul", x, "*", y);
  }

  bitAnd(a: IntegerTerm, b: IntegerTerm): Value {
    return this.#operate("and", a, "&", b, "bitAnd");
  }

  bitOr(a: IntegerTerm, b: IntegerTerm): Value {
    return this.#operate("or", a, "|", b, "bitOr");
  }

  bitXor(a: IntegerTerm, b: IntegerTerm): Value {
    return this.#operate("xor", a, "^", b, "bitXor");
  }

  /** The three shifts take a count from 0 to 31. */
  shiftLeft(a: IntegerTerm, count: IntegerTerm): Value {
    return this.#operate("shiftLeft", a, "<<", count, "shiftLeft");
  }

  shiftRight(a: IntegerTerm, count: IntegerTerm): Value {
    return this.#operate("shiftRight", a, ">>", count, "shiftRight");
  }

  shiftRightUnsigned(a: Value, count: IntegerTerm): Value {
    const [x, y] = [this.code.standalone(a), integerOf(count)];
    return this.code.native("shiftRightUnsigned", x, y) ?? this.code.integer`${x} >>> ${y}`;
  }

  minimum(a: Value, b: IntegerTerm): Value {
    return this.select(this.less(a, integerOf(b)), a, integerOf(b));
  }

  /** An int32 that compares with others like it as this uint32 does. */
  unsignedRank(a: Value): Value {
    return this.add(a, SIGN_BIT);
  }

  /** The quotient and remainder of an index below `bound`. */
  split(index: Value, divisor: number, bound: number): [quotient: Value, remainder: Value] {
    if (bound <= divisor) return [integerOf(0), index];
    if (divisor === 1) return [index, integerOf(0)];
    const byFloats = !this.code.dialect.isShader && bound <= FLOAT_DIVISION_EXACT && (divisor & (divisor - 1)) !== 0;
    const quotient = byFloats
      ? this.code.integer`(${index} / ${divisor}) | 0`
      : this.divideUnsigned(index, integerOf(divisor));
    return [quotient, this.code.integer`${index} - ${quotient} * ${divisor}`];
  }

  /** `b` is not zero. gpu.js's own `/` is always a float's, and is inexact even for small numbers. */
  divideUnsigned(a: Value, b: Value): Value {
    const shift = Math.log2((b.literal ?? 0) >>> 0);
    if (Number.isInteger(shift)) return this.shiftRightUnsigned(a, shift);
    return this.code.native("divideUnsigned", a, b) ?? this.#divideByEstimates(a, b);
  }

  toFloat(a: Value): Value {
    return this.code.float`${this.code.standalone(a)}`;
  }

  /** Both halves are exact, so the sum rounds once. */
  unsignedToFloat(a: Value): Value {
    const [high, low] = [this.toFloat(this.shiftRightUnsigned(a, 16)), this.toFloat(this.bitAnd(a, 0xffff))];
    return this.code.float`${high} * 65536 + ${low}`;
  }

  /** The whole part of a float within the range of int32. */
  fromFloat(x: Value): Value {
    return this.code.native("integerPart", x) ?? this.code.integer`${x} | 0`;
  }

  /** The whole part of a float within the range of uint32. */
  unsignedFromFloat(x: Value): Value {
    const high = this.add(this.fromFloat(this.code.float`${x} - ${-SIGN_BIT}`), SIGN_BIT);
    return this.select(this.less(x, literal("float", -SIGN_BIT)), this.fromFloat(x), high);
  }

  /** Each estimate falls short, by less than 2⁻²⁰ of itself, so two of them leave a remainder below 2b. */
  #divideByEstimates(a: Value, b: Value): Value {
    const inverse = this.code.float`${1 - 2 ** -21} / ${this.unsignedToFloat(b)}`;
    const estimate = (rest: Value): Value =>
      this.unsignedFromFloat(this.code.float`${this.unsignedToFloat(rest)} * ${inverse}`);
    const rough = estimate(a);
    const close = this.add(rough, estimate(this.sub(a, this.mul(rough, b))));
    const rest = this.sub(a, this.mul(close, b));
    return this.select(this.less(this.unsignedRank(rest), this.unsignedRank(b)), close, this.add(close, 1));
  }

  #operate(fn: ScalarFunction, a: IntegerTerm, operator: string, b: IntegerTerm, native?: NativeName): Value {
    const [x, y] = [integerOf(a), integerOf(b)];
    const known = folded(fn, "int32", x, y);
    if (known !== undefined) return integerOf(known);
    // WGSL would shift a bare literal as a 64-bit number, and refuses to if the count is not constant.
    const left = fn === "shiftLeft" || fn === "shiftRight" ? this.code.standalone(x) : x;
    return (native && this.code.native(native, left, y)) ?? this.code.integer`${left} ${operator} ${y}`;
  }
}
