/** Where to sample each float function, and how to count its error in units in the last place. */
export type FloatType = "float32" | "float64";

const FORMATS = {
  float32: { bits: 24, lowest: -149, highest: 128, store: Math.fround },
  float64: { bits: 53, lowest: -1074, highest: 1024, store: (x: number): number => x },
} as const;

type Format = (typeof FORMATS)[FloatType];
type Draw = (random: () => number, format: Format) => number;
type DrawOperands = (random: () => number, format: Format) => number[];

const uniform =
  (low: number, high: number): Draw =>
  (random) =>
    low + (high - low) * random();
const binades =
  (low: number, high: number): Draw =>
  (random) =>
    2 ** Math.floor(low + (high - low) * random()) * (1 + random());
const signed =
  (draw: Draw): Draw =>
  (random, format) =>
    draw(random, format) * (random() < 0.5 ? -1 : 1);
const oneOf =
  <R>(...draws: ((random: () => number, format: Format) => R)[]) =>
  (random: () => number, format: Format): R =>
    draws[Math.floor(random() * draws.length)](random, format);
const near =
  (centre: number): Draw =>
  (random, format) =>
    centre + signed(binades(-format.bits, 0))(random, format);
const each =
  (...draws: Draw[]): DrawOperands =>
  (random, format) =>
    draws.map((draw) => draw(random, format));

const anyPositive: Draw = (random, format) => binades(format.lowest, format.highest)(random, format);
const positive = oneOf(uniform(0, 1), uniform(0, 10), binades(-24, 24), near(1), near(2), anyPositive);
const real = signed(positive);
const unit = signed(oneOf(uniform(0, 1), binades(-30, 0), near(1)));
const exponent: Draw = (random, format) => uniform(format.lowest, format.highest + 1)(random, format) * Math.LN2;
const nearQuarterTurn: Draw = (random, format) => (Math.round(binades(0, 24)(random, format)) * Math.PI) / 2;
const angle = each(oneOf(real, signed(nearQuarterTurn), uniform(-1000, 1000)));
const growth = each(oneOf(real, exponent));

/** A base, with an exponent that keeps the power in range. */
const finitePower: DrawOperands = (random, format) => {
  const base = format.store(positive(random, format));
  return [base, exponent(random, format) / Math.log(base)];
};

/** A dividend near a multiple of its divisor. */
const nearMultiple: DrawOperands = (random, format) => {
  const divisor = format.store(real(random, format));
  return [divisor * Math.round(signed(binades(0, format.bits + 2))(random, format)), divisor];
};

const pair = each(real, real);

const DOMAINS = {
  exp: growth,
  expm1: growth,
  log: each(positive),
  log1p: each(oneOf(positive, unit)),
  log2: each(positive),
  log10: each(positive),
  sin: angle,
  cos: angle,
  tan: angle,
  asin: each(unit),
  acos: each(unit),
  atan: each(real),
  sinh: growth,
  cosh: growth,
  tanh: each(real),
  asinh: each(real),
  acosh: each(positive),
  atanh: each(unit),
  erf: each(real),
  erfc: each(oneOf(real, uniform(0, 28))),
  cbrt: each(real),
  lgamma: each(oneOf(positive, real)),
  pow: oneOf(pair, finitePower),
  atan2: pair,
  hypot: pair,
  logaddexp: pair,
  mod: oneOf(pair, nearMultiple),
  floorDiv: oneOf(pair, nearMultiple),
} satisfies Record<string, DrawOperands>;

export type Measured = keyof typeof DOMAINS;
export const MEASURED = Object.keys(DOMAINS) as Measured[];

/** The same `count` lists of operands on every run, each of which the dtype holds exactly. */
export function samplesOf(fn: Measured, dtype: FloatType, count: number): number[][] {
  let state = 1;
  const next = (): number => (state = (state * 48271) % 2147483647) - 1;
  const random = (): number => (next() + next() / 2147483646) / 2147483646;
  const format = FORMATS[dtype];
  return Array.from({ length: count }, () => DOMAINS[fn](random, format).map(format.store));
}

/** Whether this is a sine, cosine or tangent that a GPU reduces only to an absolute error. */
export const isFarAngle = (fn: Measured, [x]: readonly number[]): boolean =>
  DOMAINS[fn] === angle && Math.abs(x) > 12000;

const isNormal = (x: number): boolean => Math.abs(x) >= 2 ** -126 && Number.isFinite(Math.fround(x));

/** Whether the operands, the result and any remainder are normal float32 numbers. A GPU promises nothing else. */
export function staysNormal(fn: Measured, operands: readonly number[], result: number): boolean {
  const remainder = fn === "mod" || fn === "floorDiv" ? operands[0] % operands[1] : 0;
  return [...operands, result].every(isNormal) && (remainder === 0 || isNormal(remainder));
}

/**
 * Two functions cross zero as a difference of larger terms, so their error is counted in the last place of a term:
 * 1 for `logaddexp`, and about |x| log |x| for `lgamma` of a negative x.
 */
function cancelled(fn: Measured, [x]: readonly number[]): number {
  if (fn === "lgamma" && x < 0) return Math.max(1, -x * Math.log(-x));
  return fn === "logaddexp" ? 1 : 0;
}

/** The true value as a sum, whose second part holds what a double cannot. */
export type Truth = readonly [nearest: number, rest?: number];

/** The error of `found` in ulps. A wrong NaN, infinity or sign of zero is infinitely wrong. */
export function ulpError(
  fn: Measured,
  dtype: FloatType,
  operands: readonly number[],
  found: number,
  [nearest, rest = 0]: Truth,
): number {
  const { bits, lowest, store } = FORMATS[dtype];
  const [rounded, floor] = [store(nearest), cancelled(fn, operands)];
  if (!Number.isFinite(found) || !Number.isFinite(rounded) || (found === 0 && rounded === 0 && floor === 0)) {
    return Object.is(found, rounded) ? 0 : Infinity;
  }
  const size = Math.max(Math.abs(nearest), floor);
  const binade = Math.floor(Math.log2(size));
  const ulp = 2 ** Math.max(lowest, (2 ** binade > size ? binade - 1 : binade) - bits + 1);
  return Math.abs(found - nearest - rest) / ulp;
}
