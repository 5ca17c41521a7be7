/** The straight-line operations that a code generator supplies, and from which the float functions are built. */

export type FloatType = "float32" | "float64";

/** The functions whose slow paths call `Arithmetic.host`. Each means what core/scalar.ts says of it in float64. */
export const HOST_FUNCTIONS = ["sin", "cos", "tan", "mod", "floorDiv"] as const;
export type HostFunction = (typeof HOST_FUNCTIONS)[number];

/**
 * `T` stands for a float, or a vector of them, in the generated code, and `Mask` for the result of a comparison.
 * Either may be used any number of times, or never, so each is a name rather than an expression.
 */
export interface Arithmetic<T, Mask = T> {
  readonly dtype: FloatType;
  /** Whether `mulAdd` is sure to round once. If not, it may round once or twice. */
  readonly fused: boolean;
  /** Set where a compiler may assume that there is no NaN, so that only `isNaN` is sure to see one. */
  readonly comparesLoosely?: boolean;

  /** `value` is already rounded to the dtype. It may be infinite or NaN, but is never denormal or -0. */
  literal(value: number): T;

  add(a: T, b: T): T;
  sub(a: T, b: T): T;
  mul(a: T, b: T): T;
  div(a: T, b: T): T;
  /** a · b + c. */
  mulAdd(a: T, b: T, c: T): T;
  sqrt(a: T): T;
  abs(a: T): T;
  neg(a: T): T;
  floor(a: T): T;
  /** The nearest integer, with ties to even. */
  round(a: T): T;
  /** `limit < a ? limit : a`, so a NaN in `a` survives. This is Wasm's `pmin(a, limit)`. */
  atMost(a: T, limit: T): T;
  /** `a < limit ? limit : a`, so a NaN in `a` survives. This is Wasm's `pmax(a, limit)`. */
  atLeast(a: T, limit: T): T;
  /** The magnitude of `a` with the sign bit of `sign`. */
  copySign(a: T, sign: T): T;

  /** The three comparisons are false when either side is NaN. */
  less(a: T, b: T): Mask;
  lessEqual(a: T, b: T): Mask;
  equal(a: T, b: T): Mask;
  isNaN(a: T): Mask;
  and(a: Mask, b: Mask): Mask;
  or(a: Mask, b: Mask): Mask;
  not(a: Mask): Mask;
  select(test: Mask, ifTrue: T, ifFalse: T): T;

  /**
   * Exactly 2ⁿ, for an integer `n` in the range of normal exponents. Any other `n` may give anything but a trap.
   * In float32 it is `bits(n + (2²³ + 127)) << 23`, and in float64 `bits(n + (2⁵² + 1023)) << 52`.
   */
  powerOfTwo(n: T): T;
  /**
   * Writes a positive, normal, finite `a` as exactly mantissa · 2^exponent, with the mantissa in [√½, √2] give or
   * take a thousandth. Any other `a` may give anything but a trap. In float32, with `k = (bits(a) - bits(√½)) >> 23`,
   * the exponent is `float(k)` and the mantissa has the bits `bits(a) - (k << 23)`.
   */
  decompose(a: T): { readonly mantissa: T; readonly exponent: T };

  /**
   * `select(test, slow(), usual)`, where the code that `slow` emits need only run if some lane passes the test.
   * Calls may nest. Nothing that `slow` makes, literals included, is used after it returns.
   */
  rarely(test: Mask, usual: T, slow: () => T): T;

  /**
   * A shortcut for `a · (-1)ⁿ`, where `n` is an integer and |n| < 2²². In float32 it is
   * `a ^ (bits(n + 1.5 · 2²³) << 31)`, and in float64 `a ^ (bits(n + 1.5 · 2⁵²) << 63)`.
   */
  negateIfOdd?(a: T, n: T): T;
  /**
   * The exact function, called lane by lane and rounded to the dtype. It is only used inside `rarely`.
   * A float32 target may leave it out, and gets longer code in its place.
   */
  host?(fn: HostFunction, ...operands: T[]): T;
  /**
   * `a`, hidden from a compiler that would rewrite `(a + b) - b` or `(x - n·c) - n·d` by the rules of real numbers.
   * A target that computes what is written leaves it out.
   */
  opaque?(a: T): T;
}
