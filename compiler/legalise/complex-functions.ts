/** The elementwise functions of z = x + iy, in real operations. Branch cuts follow the sign of a zero, as in C. */
import { absorb, add, apply, div, equal, less, literal, mul, neg, select, sub } from "../../core/operations.js";
import type { ScalarFunction } from "../../core/scalar.js";
import type { Value } from "../../core/trace.js";

export interface Parts {
  readonly re: Value;
  readonly im: Value;
  /** Set where `im` is known to be zero, which halves the work of a product. */
  readonly isReal?: boolean;
}

type OfReals = (a: Value, b: Value) => Value;

export const parts = (re: Value, im: Value): Parts => ({ re, im });
const abs = (x: Value): Value => apply("abs", x);

/** The complex form of any product that is bilinear over the reals. */
export const bilinear =
  (times: OfReals) =>
  (a: Parts, b: Parts): Parts => {
    if (b.isReal) return parts(times(a.re, b.re), times(a.im, b.re));
    if (a.isReal) return parts(times(a.re, b.re), times(a.re, b.im));
    return parts(sub(times(a.re, b.re), times(a.im, b.im)), add(times(a.re, b.im), times(a.im, b.re)));
  };

/** Smith's method: the divisor is scaled by its larger part, to u + iv, so that nothing is squared. */
function quotient(a: Parts, b: Parts): Parts {
  if (b.isReal) return parts(div(a.re, b.re), div(a.im, b.re));
  const isSteep = less(abs(b.re), abs(b.im));
  const [large, small] = [select(isSteep, b.im, b.re), select(isSteep, b.re, b.im)];
  const ratio = select(equal(small, 0), 0, div(small, large));
  const { re, im } = bilinear(absorb)(a, parts(select(isSteep, ratio, 1), select(isSteep, -1, neg(ratio))));
  const scale = add(large, mul(small, ratio));
  return parts(div(re, scale), div(im, scale));
}

/** a cos y + i b sin y. An infinite b leaves the real axis real. */
const polar = (a: Value, b: Value, y: Value): Parts => parts(absorb(a, apply("cos", y)), absorb(b, apply("sin", y)));

function exp({ re, im }: Parts): Parts {
  const size = apply("exp", re);
  return polar(size, size, im);
}

/** Its real part is expm1(x) cos y - 2 sin²(y/2). */
function expm1({ re: x, im: y }: Parts): Parts {
  const { re, im } = polar(apply("expm1", x), apply("exp", x), y);
  const half = apply("sin", mul(y, 0.5));
  return parts(sub(re, mul(2, mul(half, half))), im);
}

/** log(x + iy), given x - 1 too. Near the unit circle log |z| is log1p((x - 1)(x + 1) + y²) / 2. */
function logarithm(x: Value, xLessOne: Value, y: Value): Parts {
  const size = apply("hypot", x, y);
  const near = mul(0.5, apply("log1p", add(mul(xLessOne, add(x, 1)), mul(y, y))));
  return parts(select(less(abs(sub(size, 1)), 0.3), near, apply("log", size)), apply("atan2", y, x));
}

const log = ({ re, im }: Parts): Parts => logarithm(re, sub(re, 1), im);

/** The larger part is √((|z| + |x|) / 2), in which nothing cancels, and the parts multiply to y / 2. */
function sqrt({ re: x, im: y }: Parts): Parts {
  // Scaled by 4 or by 1/4, the sum neither underflows nor overflows.
  const root = select(less(add(abs(x), abs(y)), 1), 2, literal(0.5, x.dtype));
  const [u, v] = [x, y].map((part) => mul(part, mul(mul(root, root), 0.5)));
  const large = div(apply("sqrt", add(apply("hypot", u, v), abs(u))), root);
  const small = select(apply("or", equal(y, 0), equal(abs(y), Infinity)), y, div(mul(y, 0.5), large));
  // y + 1/y has the sign of y, even of a zero.
  const [isLeft, isBelow] = [less(x, 0), less(add(y, div(1, y)), 0)];
  return parts(select(isLeft, abs(small), large), select(isLeft, select(isBelow, neg(large), large), small));
}

/** (T (1 + t²) + i t sech² x) / (1 + T² t²), with T = tanh x and t = tan y. */
function tanh({ re: x, im: y }: Parts): Parts {
  const [T, t, c] = [apply("tanh", x), apply("tan", y), apply("cosh", x)];
  const scale = add(1, mul(mul(T, t), mul(T, t)));
  return parts(div(mul(T, add(1, mul(t, t))), scale), div(div(div(t, c), c), scale));
}

const sinh = ({ re, im }: Parts): Parts => polar(apply("sinh", re), apply("cosh", re), im);
const cosh = ({ re, im }: Parts): Parts => polar(apply("cosh", re), apply("sinh", re), im);

const swapped = ({ re, im }: Parts): Parts => parts(im, re);
const areEqual = (a: Parts, b: Parts): Value => apply("and", equal(a.re, b.re), equal(a.im, b.im));

/** The functions that do not act on each part alone. */
export const COMPLEX_FUNCTIONS: Partial<Record<ScalarFunction, (a: Parts, b: Parts) => Parts | Value>> = {
  real: ({ re }) => re,
  imag: ({ im }) => im,
  mul: bilinear(mul),
  absorb: bilinear(absorb),
  div: quotient,
  // An absorbing product makes 0⁰ = 1, and keeps the infinity of log 0 out of the angle.
  pow: (a, b) => exp(bilinear(absorb)(log(a), b)),
  exp,
  expm1,
  log,
  log1p: ({ re, im }) => logarithm(add(re, 1), re, im),
  sqrt,
  sinh,
  cosh,
  tanh,
  // Swapping the parts is i conj(z), so these are sin z = -i sinh iz, and so on.
  sin: (z) => swapped(sinh(swapped(z))),
  tan: (z) => swapped(tanh(swapped(z))),
  cos: ({ re, im }) => cosh(parts(neg(im), re)),
  equal: areEqual,
  notEqual: (a, b) => apply("not", areEqual(a, b)),
};
