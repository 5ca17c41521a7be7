/** Method syntax over an `Arithmetic`, so that the algorithms read as formulas and take plain numbers as constants. */
import type { Arithmetic, FloatType } from "./arithmetic.js";

/** The bits in a significand, and the largest and smallest exponents of a normal number. */
const FORMATS = {
  float32: { bits: 24, maxExponent: 127, minExponent: -126 },
  float64: { bits: 53, maxExponent: 1023, minExponent: -1022 },
} as const;

export type Term = Real | number;

/** The result of a comparison in the generated code. */
export class Test {
  readonly target: Arithmetic<unknown>;
  readonly name: unknown;

  constructor(target: Arithmetic<unknown>, name: unknown) {
    this.target = target;
    this.name = name;
  }

  and(other: Test): Test {
    return new Test(this.target, this.target.and(this.name, other.name));
  }
  or(other: Test): Test {
    return new Test(this.target, this.target.or(this.name, other.name));
  }
  not(): Test {
    return new Test(this.target, this.target.not(this.name));
  }
  select(ifTrue: Term, ifFalse: Term): Real {
    const { target } = this;
    return new Real(target, target.select(this.name, nameOf(target, ifTrue), nameOf(target, ifFalse)));
  }
}

function nameOf(target: Arithmetic<unknown>, term: Term): unknown {
  if (typeof term !== "number") return term.name;
  return target.literal(target.dtype === "float32" ? Math.fround(term) : term);
}

/** A float in the generated code. Each method emits the operation of `Arithmetic` that has its name. */
export class Real {
  readonly target: Arithmetic<unknown>;
  readonly name: unknown;

  constructor(target: Arithmetic<unknown>, name: unknown) {
    this.target = target;
    this.name = name;
  }

  get dtype(): FloatType {
    return this.target.dtype;
  }
  get format(): (typeof FORMATS)[FloatType] {
    return FORMATS[this.dtype];
  }

  #real(name: unknown): Real {
    return new Real(this.target, name);
  }
  #binary(op: "add" | "sub" | "mul" | "div" | "atMost" | "atLeast" | "copySign", other: Term): Real {
    return this.#real(this.target[op](this.name, nameOf(this.target, other)));
  }
  #compare(op: "less" | "lessEqual" | "equal", left: Term, right: Term): Test {
    return new Test(this.target, this.target[op](nameOf(this.target, left), nameOf(this.target, right)));
  }

  /** `term` on the same target. */
  lift(term: Term): Real {
    return this.#real(nameOf(this.target, term));
  }
  add(other: Term): Real {
    return this.#binary("add", other);
  }
  sub(other: Term): Real {
    return this.#binary("sub", other);
  }
  /** other - this. */
  subFrom(other: Term): Real {
    return this.lift(other).sub(this);
  }
  mul(other: Term): Real {
    return this.#binary("mul", other);
  }
  div(other: Term): Real {
    return this.#binary("div", other);
  }
  /** other / this. */
  divInto(other: Term): Real {
    return this.lift(other).div(this);
  }
  mulAdd(factor: Term, addend: Term): Real {
    return this.#real(this.target.mulAdd(this.name, nameOf(this.target, factor), nameOf(this.target, addend)));
  }
  square(): Real {
    return this.mul(this);
  }
  sqrt(): Real {
    return this.#real(this.target.sqrt(this.name));
  }
  abs(): Real {
    return this.#real(this.target.abs(this.name));
  }
  neg(): Real {
    return this.#real(this.target.neg(this.name));
  }
  floor(): Real {
    return this.#real(this.target.floor(this.name));
  }
  round(): Real {
    return this.#real(this.target.round(this.name));
  }
  atMost(limit: Term): Real {
    return this.#binary("atMost", limit);
  }
  atLeast(limit: Term): Real {
    return this.#binary("atLeast", limit);
  }
  /** Clamps to [-limit, limit]. */
  within(limit: number): Real {
    return this.atMost(limit).atLeast(-limit);
  }
  copySign(sign: Real): Real {
    return this.#binary("copySign", sign);
  }
  negateIfOdd(n: Real): Real {
    if (this.target.negateIfOdd) return this.#real(this.target.negateIfOdd(this.name, n.name));
    return this.mul(n.mul(0.5).floor().mulAdd(-2, n).mulAdd(-2, 1));
  }
  powerOfTwo(): Real {
    return this.#real(this.target.powerOfTwo(this.name));
  }
  decompose(): Decomposed {
    const { mantissa, exponent } = this.target.decompose(this.name);
    return { mantissa: this.#real(mantissa), exponent: this.#real(exponent) };
  }
  opaque(): Real {
    return this.target.opaque ? this.#real(this.target.opaque(this.name)) : this;
  }

  less(other: Term): Test {
    return this.#compare("less", this, other);
  }
  lessEqual(other: Term): Test {
    return this.#compare("lessEqual", this, other);
  }
  greater(other: Term): Test {
    return this.#compare("less", other, this);
  }
  greaterEqual(other: Term): Test {
    return this.#compare("lessEqual", other, this);
  }
  equal(other: Term): Test {
    return this.#compare("equal", this, other);
  }
  isNaN(): Test {
    return new Test(this.target, this.target.isNaN(this.name));
  }

  /** This value, except where the rare `test` holds: there it is `slow()`. */
  unless(test: Test, slow: () => Real): Real {
    return this.#real(this.target.rarely(test.name, this.name, () => slow().name));
  }
}

/** mantissa · 2^exponent. */
export interface Decomposed {
  readonly mantissa: Real;
  readonly exponent: Real;
}
