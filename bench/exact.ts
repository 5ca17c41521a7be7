/** The float functions to sixty digits, against which float64 results are measured. */
import { Decimal } from "decimal.js";
import { ulpError, type FloatType, type Measured, type Truth } from "./ulps.js";

const Digits = Decimal.clone({ precision: 60, modulo: Decimal.ROUND_FLOOR });
/** Enough to hold any double exactly, and so to take whole turns or multiples off one. */
const Wide = Digits.clone({ precision: 1500 });

const ONE = new Digits(1);
const PI = Digits.acos(-1);
const TURN = Digits.clone({ precision: 400 }).acos(-1).mul(2);

/** Binary notation is the one that is exact. */
const exactly = (x: number): Decimal => new Digits(new Wide(`${x < 0 ? "-" : ""}0b${Math.abs(x).toString(2)}`));

const minusTurns = (x: Decimal): Decimal => new Digits(x.abs().lt(7) ? x : Wide.mod(x, TURN)).toSD();

/** For an f with f(x) = x + O(x²), whose formula cancels near zero. */
const likeIdentity =
  (f: (x: Decimal) => Decimal) =>
  (x: Decimal): Decimal =>
    x.abs().lt(1e-25) ? x : f(x);

/** erf x = 2/√π · e^(-x²) · Σ 2ⁿ x^(2n+1) / (2n+1)!!. */
function erf(x: Decimal): Decimal {
  if (x.abs().gt(8)) return ONE.mul(x.s);
  const square = x.mul(x);
  let [term, total] = [x, x];
  for (let n = 1; n < 250; n++) {
    term = term.mul(square).div(n + 0.5);
    total = total.add(term);
  }
  return total.mul(square.neg().exp()).mul(2).div(PI.sqrt());
}

/** Beyond 4, Laplace's continued fraction. */
function erfc(x: Decimal): Decimal {
  if (x.lt(4)) return ONE.sub(erf(x));
  let tail = x;
  for (let n = 120; n > 0; n--) tail = x.add(Digits.div(n / 2, tail));
  return x.mul(x).neg().exp().div(PI.sqrt()).div(tail);
}

/** The reciprocals of the coefficients of Stirling's series. */
const STIRLING = [12, -360, 1260, -1680, 1188, Digits.div(-360360, 691), 156, Digits.div(-122400, 3617)];

function lgamma(x: Decimal): Decimal {
  if (x.lt(0))
    return PI.div(PI.mul(x.sub(x.round())).sin().abs())
      .ln()
      .sub(lgamma(ONE.sub(x)));
  if (x.eq(1) || x.eq(2)) return new Digits(0);
  let [far, product] = [x, ONE];
  for (; far.lt(200); far = far.add(1)) product = product.mul(far);
  const series = Digits.sum(...STIRLING.map((divisor, i) => far.pow(-2 * i - 1).div(divisor)));
  return far
    .sub(0.5)
    .mul(far.ln())
    .sub(far)
    .add(PI.mul(2).div(product.pow(2)).ln().div(2))
    .add(series);
}

const log1p = likeIdentity((x) => x.add(1).ln());
const expm1 = likeIdentity((x) => x.exp().sub(1));
const cathetus = (x: Decimal): Decimal => ONE.sub(x.mul(x)).sqrt();

const FORMULAS: Record<Measured, (a: Decimal, b: Decimal) => Decimal> = {
  exp: (x) => x.exp(),
  expm1,
  log: (x) => x.ln(),
  log1p,
  log2: (x) => x.ln().div(Digits.ln(2)),
  log10: (x) => x.ln().div(Digits.ln(10)),
  sin: likeIdentity((x) => minusTurns(x).sin()),
  cos: (x) => minusTurns(x).cos(),
  tan: likeIdentity((x) => minusTurns(x).sin().div(minusTurns(x).cos())),
  asin: (x) => Digits.atan2(x, cathetus(x)),
  acos: (x) => Digits.atan2(cathetus(x), x),
  atan: (x) => x.atan(),
  sinh: (x) => expm1(x).sub(expm1(x.neg())).div(2),
  cosh: (x) => x.exp().add(x.neg().exp()).div(2),
  tanh: (x) => (x.abs().gt(100) ? ONE.mul(x.s) : expm1(x.mul(2)).div(x.mul(2).exp().add(1))),
  asinh: likeIdentity((x) => x.abs().add(Digits.hypot(x, 1)).ln().mul(x.s)),
  acosh: (x) => x.add(x.mul(x).sub(1).sqrt()).ln(),
  atanh: (x) => log1p(x).sub(log1p(x.neg())).div(2),
  erf,
  erfc,
  cbrt: (x) => x.cbrt(),
  lgamma,
  pow: (x, y) => x.pow(y),
  atan2: (y, x) => Digits.atan2(y, x),
  hypot: (a, b) => Digits.hypot(a, b),
  logaddexp: (a, b) => Digits.max(a, b).add(log1p(a.sub(b).abs().neg().exp())),
  mod: (a, b) => Wide.mod(a, b),
  floorDiv: (a, b) => Wide.div(a, b).floor(),
};

/** The true value at operands where it is finite and not zero. */
export function exactValue(fn: Measured, operands: readonly number[]): Truth {
  const [a, b] = operands.map(exactly);
  const value = FORMULAS[fn](a, b);
  const nearest = value.toNumber();
  return [nearest, value.sub(exactly(nearest)).toNumber()];
}

/** The worst error among some results, and the operands that gave it. */
export interface Worst {
  readonly ulps: number;
  readonly operands: readonly number[];
}

/** A result, beside the `reference` backend's in float64. */
export interface Trial {
  readonly operands: readonly number[];
  readonly found: number;
  readonly reference: number;
}

/**
 * A double is the truth for float32. For float64 it only picks the `suspects` results that differ most from it,
 * and those are measured against sixty digits.
 */
export function worstError(fn: Measured, dtype: FloatType, trials: readonly Trial[], suspects: number): Worst {
  const ranked = trials
    .map((trial) => ({ ...trial, ulps: ulpError(fn, dtype, trial.operands, trial.found, [trial.reference]) }))
    .sort((a, b) => b.ulps - a.ulps || 0);
  if (dtype === "float32" || ranked[0].ulps === Infinity) return ranked[0];
  return ranked
    .filter(({ reference }) => Number.isFinite(reference) && reference !== 0)
    .slice(0, suspects)
    .map(({ operands, found }) => ({ operands, ulps: ulpError(fn, dtype, operands, found, exactValue(fn, operands)) }))
    .reduce((worst, next) => (next.ulps <= worst.ulps ? worst : next));
}
