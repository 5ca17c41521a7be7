/** float32 arithmetic that keeps to IEEE 754 as far as each mode allows. */
import { range } from "../../../core/shape.js";
import { SCALAR_FUNCTIONS, type ScalarFunction } from "../../../core/scalar.js";
import { emitMath, type Arithmetic, type MathFunction } from "../../math/index.js";
import { Code, expression, joined, literal, type Helper, type Value } from "./code.js";
import type { Dialect } from "./dialect.js";
import { Integers, integerOf } from "./integers.js";
import { folded, Logic, maskLiteral } from "./logic.js";

const bitsOf = (value: number): number => new Int32Array(new Float32Array([value]).buffer)[0];

const MAGNITUDE_BITS = 2 ** 31 - 1;
const MANTISSA_LENGTH = 23;
/** From here on every float32 is an integer. */
const ALL_WHOLE = 2 ** MANTISSA_LENGTH;

/** Those that the kernel language lacks. On the CPU the others are JavaScript's own. */
const MISSING: ReadonlySet<MathFunction> = new Set([
  "cbrt",
  "roundFloat16",
  "roundBfloat16",
  "erf",
  "erfc",
  "lgamma",
  "hypot",
  "logaddexp",
  "mod",
  "floorDiv",
]);

export class Floats extends Logic implements Arithmetic<Value> {
  readonly dtype = "float32";
  readonly fused = false;
  readonly comparesLoosely = this.code.dialect.isShader;
  readonly #integers = new Integers(this.code);

  /** In a shader, gpu.js writes `Infinity` as the largest finite float, and `-0` as 0. It has no `NaN` at all. */
  literal(value: number): Value {
    if (Number.isFinite(value) && !Object.is(value, -0)) return literal("float", value);
    const spelled = Number.isNaN(value) ? "Infinity - Infinity" : value === 0 ? "-0" : value;
    const fromBits = this.code.native("fromBits", integerOf(bitsOf(value)));
    return fromBits ? this.opaque(fromBits) : this.code.float`${spelled}`;
  }

  add(a: Value, b: Value): Value {
    return this.#folded("add", a, b) ?? this.code.float`${a} + ${b}`;
  }

  sub(a: Value, b: Value): Value {
    return this.#folded("sub", a, b) ?? this.code.float`${a} - ${b}`;
  }

  mul(a: Value, b: Value): Value {
    return this.#folded("mul", a, b) ?? this.code.float`${this.#hideZero(a)} * ${this.#hideZero(b)}`;
  }

  div(a: Value, b: Value): Value {
    return this.#folded("div", a, b) ?? this.code.float`${this.#hideZero(a)} / ${this.#hideZero(b)}`;
  }

  mulAdd(a: Value, b: Value, c: Value): Value {
    if (a.literal !== undefined && b.literal !== undefined) return this.add(this.mul(a, b), c);
    return this.code.float`${a} * ${b} + ${c}`;
  }

  neg(a: Value): Value {
    return this.#folded("neg", a) ?? this.code.float`-${a}`;
  }

  sqrt(a: Value): Value {
    return this.builtIn("sqrt", a);
  }

  abs(a: Value): Value {
    return this.builtIn("abs", a);
  }

  floor(a: Value): Value {
    return this.builtIn("floor", a);
  }

  /** Ties go to the even side. gpu.js's own is `floor(a + 0.5)`, which errs just below a half and above 2²³. */
  round(a: Value): Value {
    const native = this.code.native("nearestEven", a);
    if (native) return native;
    const [size, shift] = [this.abs(a), this.literal(ALL_WHOLE)];
    return this.select(this.less(size, shift), this.copySign(this.sub(this.add(size, shift), shift), a), a);
  }

  sign(a: Value): Value {
    const [zero, one] = [this.literal(0), this.literal(1)];
    return this.select(
      this.compare("less", zero, a),
      one,
      this.select(this.compare("less", a, zero), this.neg(one), a),
    );
  }

  atMost(a: Value, limit: Value): Value {
    return this.select(this.less(limit, a), limit, a);
  }

  atLeast(a: Value, limit: Value): Value {
    return this.select(this.less(a, limit), limit, a);
  }

  /** `maximum` or `minimum`, which a shader's own would let lose a NaN. */
  extreme(name: "max" | "min", a: Value, b: Value): Value {
    if (!this.code.dialect.isShader) return this.code.float`Math.${name}(${a}, ${b})`;
    const [low, high] = name === "max" ? [b, a] : [a, b];
    return this.select(this.#eitherIsNaN(a, b), this.add(a, b), this.select(this.less(low, high), a, b));
  }

  copySign(a: Value, sign: Value): Value {
    const integers = this.#integers;
    if (this.code.dialect.isShader) {
      const signBit = integers.bitAnd(this.#bits(sign), ~MAGNITUDE_BITS);
      return this.#fromBits(integers.bitOr(integers.bitAnd(this.#bits(a), MAGNITUDE_BITS), signBit));
    }
    // Adding the reciprocal gives -0 and 0 a sign that compares.
    const isNegative = this.less(this.add(sign, this.div(this.literal(1), sign)), this.literal(0));
    return this.select(isNegative, this.neg(this.abs(a)), this.abs(a));
  }

  /** Shader compilers take a float to equal itself. */
  isNaN(a: Value): Value {
    if (!this.code.dialect.isShader) return this.not(super.equal(a, a));
    return this.less(integerOf(bitsOf(Infinity)), this.#integers.bitAnd(this.#bits(a), MAGNITUDE_BITS));
  }

  /** A comparison that is false for NaN even if the shader's compiler assumes that there is none. */
  compare(fn: "equal" | "less" | "lessEqual", a: Value, b: Value): Value {
    return this.comparesLoosely ? this.and(this[fn](a, b), this.not(this.#eitherIsNaN(a, b))) : this[fn](a, b);
  }

  override equal(a: Value, b: Value): Value {
    return a.text === b.text ? this.not(this.isNaN(a)) : super.equal(a, b);
  }

  powerOfTwo(n: Value): Value {
    if (!this.code.dialect.isShader) return this.code.float`Math.pow(2, ${n})`;
    const biased = this.#integers.add(this.#integers.fromFloat(n), 127);
    return this.#fromBits(this.#integers.shiftLeft(biased, MANTISSA_LENGTH));
  }

  decompose(a: Value): { readonly mantissa: Value; readonly exponent: Value } {
    if (!this.code.dialect.isShader) {
      const exponent = this.code.float`Math.floor(Math.log2(${a}) + 0.5)`;
      return { mantissa: this.mul(a, this.powerOfTwo(this.neg(exponent))), exponent };
    }
    const [integers, bits] = [this.#integers, this.#bits(a)];
    const power = integers.shiftRight(integers.sub(bits, bitsOf(Math.SQRT1_2)), MANTISSA_LENGTH);
    const mantissa = this.#fromBits(integers.sub(bits, integers.shiftLeft(power, MANTISSA_LENGTH)));
    return { mantissa, exponent: integers.toFloat(power) };
  }

  rarely(test: Value, usual: Value, slow: () => Value): Value {
    return this.code.branch(test, usual, slow);
  }

  opaque(a: Value): Value {
    return this.code.native("opaque", a) ?? a;
  }

  builtIn(fn: ScalarFunction, ...operands: readonly Value[]): Value {
    return this.#folded(fn, ...operands) ?? this.code.float`Math.${fn}(${joined("float", operands, ", ")})`;
  }

  /** A shader's own functions are off by up to a few percent, and wrong outright at the ends of their ranges. */
  transcendental(fn: MathFunction, operands: readonly Value[]): Value {
    const { code } = this;
    if (code.dialect.isShader || MISSING.has(fn)) {
      const { helper, needs } = mathHelper(code.dialect, fn);
      for (const need of needs) code.helpers.set(need.name, need);
      return code.call(helper, operands);
    }
    const result = this.builtIn(fn, ...operands);
    if (fn !== "pow") return result;
    // JavaScript has NaN for 1 to any power that is not finite, and for -1 to an infinite one.
    const [[base, exponent], one] = [operands, this.literal(1)];
    const isInfinite = this.equal(this.abs(exponent), this.literal(Infinity));
    return this.select(
      this.or(this.equal(base, one), this.and(this.equal(this.abs(base), one), isInfinite)),
      one,
      result,
    );
  }

  #eitherIsNaN(...operands: readonly Value[]): Value {
    const tests = operands.map((a) => (a.literal === undefined ? this.isNaN(a) : maskLiteral(0)));
    return tests.reduce((a, b) => this.or(a, b));
  }

  #folded(fn: ScalarFunction, ...operands: readonly Value[]): Value | undefined {
    const known = folded(fn, "float32", ...operands);
    return known === undefined ? undefined : this.literal(known);
  }

  /** Shader compilers fold `x * 0`, and some `x / 0`, to 0. */
  #hideZero(a: Value): Value {
    return a.literal === 0 ? this.opaque(a) : a;
  }

  #bits(a: Value): Value {
    return this.code.native("bitsOf", a)!;
  }

  #fromBits(bits: Value): Value {
    return this.code.native("fromBits", bits)!;
  }
}

interface MathHelper {
  readonly helper: Helper;
  readonly needs: readonly Helper[];
}

const mathHelpers = new Map<string, MathHelper>();

function mathHelper(dialect: Dialect, fn: MathFunction): MathHelper {
  const name = `accurate_${fn}`;
  let known = mathHelpers.get(dialect.mode + name);
  if (!known) {
    const code = new Code(dialect);
    const operands = range(SCALAR_FUNCTIONS[fn].arity).map((i) => expression("float")`x${i}`);
    const result = emitMath(new Floats(code), fn, operands);
    const source = code.finish(
      name,
      operands.map(({ text }) => text),
      result,
    );
    const parameters = operands.map(() => "float" as const);
    known = {
      helper: { name, source, isNative: false, parameters, result: "float" },
      needs: [...code.helpers.values()],
    };
    mathHelpers.set(dialect.mode + name, known);
  }
  return known;
}
