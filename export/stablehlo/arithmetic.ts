/** What our own float algorithms are made of, for the functions that StableHLO lacks. */
import type { Arithmetic, FloatType } from "../../backends/math/index.js";
import type { ArrayType } from "../../core/shape.js";
import type { Named, Writer } from "./text.js";

const FRACTION_BITS = { float32: 23, float64: 52 };

/** Bits are reached through the 32-bit word that has the exponent. */
export function arithmetic(w: Writer, type: ArrayType & { readonly dtype: FloatType }): Arithmetic<Named> {
  const [bits, isDouble] = [FRACTION_BITS[type.dtype], type.dtype === "float64"];
  const [shift, bias] = [bits % 32, isDouble ? 1023 : 127];
  const of =
    (op: string) =>
    (...operands: Named[]): Named =>
      w.apply(op, ...operands);
  const [word, words] = [type.shape, [...type.shape, 2]].map((shape): ArrayType => ({ shape, dtype: "int32" }));
  const highWord = (a: Named): Named =>
    isDouble ? w.column(w.one("bitcast_convert", [a], words), 1) : w.one("bitcast_convert", [a], word);
  const powerOfTwo = (n: Named): Named => {
    const high = w.apply("shift_left", w.apply("add", w.convert(n, "int32"), bias), shift);
    return w.one("bitcast_convert", [isDouble ? w.stack([w.fill(word, 0), high]) : high], type);
  };
  return {
    dtype: type.dtype,
    fused: false,
    literal: (value) => w.fill(type, value),
    add: of("add"),
    sub: of("subtract"),
    mul: of("multiply"),
    div: of("divide"),
    mulAdd: (a, b, c) => w.apply("add", w.apply("multiply", a, b), c),
    sqrt: of("sqrt"),
    abs: of("abs"),
    neg: of("negate"),
    floor: of("floor"),
    round: of("round_nearest_even"),
    atMost: of("minimum"),
    atLeast: of("maximum"),
    copySign: (a, sign) =>
      w.apply("select", w.apply("LT", highWord(sign), 0), w.apply("negate", w.apply("abs", a)), w.apply("abs", a)),
    less: of("LT"),
    lessEqual: of("LE"),
    equal: of("EQ"),
    isNaN: (a) => w.apply("NE", a, a),
    and: of("and"),
    or: of("or"),
    not: of("not"),
    select: of("select"),
    powerOfTwo,
    decompose: (a) => {
      const rootOfHalf = isDouble ? 0x3fe6a09e : 0x3f3504f3;
      const exponent = w.convert(
        w.apply("shift_right_arithmetic", w.apply("subtract", highWord(a), rootOfHalf), shift),
        type.dtype,
      );
      // In two steps, since the inverse of the largest power is not normal.
      const half = w.apply("floor", w.apply("multiply", exponent, 0.5));
      const scaled = (x: Named, n: Named): Named => w.apply("multiply", x, powerOfTwo(w.apply("negate", n)));
      return { exponent, mantissa: scaled(scaled(a, half), w.apply("subtract", exponent, half)) };
    },
    rarely: (test, usual, slow) => w.apply("select", test, slow(), usual),
    opaque: (a) =>
      w.one("reduce_precision", [a], a, {
        exponent_bits: `${isDouble ? 11 : 8} : i32`,
        mantissa_bits: `${bits} : i32`,
      }),
  };
}
