/**
 * Holds a function in float32 to itself in float64, whose range and digits cover any float32 argument. A formula that
 * cancels, overflows or underflows on the way to a representable result shows as a difference.
 */
import { abs, array, grad, jit, sum, type NDArray } from "cotangent";
import * as fc from "fast-check";
import { expect } from "vitest";

export type Formula = (...args: NDArray[]) => NDArray;
export type Domain = fc.Arbitrary<number>;

const EPSILON = 2 ** -23;
const LEAST_NORMAL = 2 ** -126;
const POINTS = 512;

/** `fc.double` favours tiny magnitudes. */
export const between = (low: number, high: number): Domain =>
  fc.noBias(fc.nat(2 ** 30)).map((n) => low + ((high - low) * n) / 2 ** 30);
export const binades = (low: number, high: number): Domain => between(low, high).map((exponent) => 2 ** exponent);
export const signed = (domain: Domain): Domain => fc.tuple(domain, fc.boolean()).map(([x, flips]) => (flips ? -x : x));

export const POSITIVE = fc.oneof(binades(-125, 127.9), binades(-10, 10), between(0.01, 20), between(1, 110));
export const REAL = signed(POSITIVE);

function inBoth<T>(f: (...args: NDArray[]) => T, args: readonly NDArray[]): [single: T, double: T] {
  return [f(...args), f(...args.map((x) => x.astype("float64")))];
}

const isHeld = (x: number): boolean => Number.isFinite(Math.fround(x));
const numbersOf = (x: NDArray): number[] => Array.from(x.dataSync() as ArrayLike<number>);

const slopeOf = (f: Formula, argnums: number): Formula =>
  grad((...args: NDArray[]) => sum(f(...args)), { argnums }) as Formula;

export interface Bound {
  /** The error allowed, in units of float32's epsilon. */
  readonly ulps?: number;
  /** A magnitude against which errors also count, for a result that crosses zero as a difference of terms. */
  readonly terms?: number;
}

function expectPointwise(f: Formula, args: readonly NDArray[], { ulps = 16, terms = 0 }: Bound): void {
  const [found, wanted] = inBoth(jit(f) as Formula, args).map(numbersOf);
  // What rounding the arguments would do: Σ |x ∂f/∂x|.
  const sensitivity = (...xs: NDArray[]): NDArray =>
    xs.map((x, k): NDArray => abs(x.mul(slopeOf(f, k)(...xs)))).reduce((a, b) => a.add(b));
  const moved = numbersOf((jit(sensitivity) as Formula)(...args.map((x) => x.astype("float64"))));
  const points = args.map(numbersOf);
  const wrong = wanted.flatMap((truth, i) => {
    const allowed = ulps * EPSILON * (Math.abs(truth) + (moved[i] || 0) + terms) + LEAST_NORMAL;
    const isRight = isHeld(truth) ? Math.abs(found[i] - truth) <= allowed : Object.is(found[i], Math.fround(truth));
    return isRight ? [] : `at ${points.map((xs) => xs[i]).join(", ")}: ${found[i]} for ${truth}`;
  });
  expect(wrong.slice(0, 5)).toEqual([]);
}

/** Each value and each slope of an elementwise function is as accurate as its arguments' rounding allows. */
export function sweepElements(f: Formula, domains: readonly Domain[], bound: Bound = {}): void {
  const args = domains.map((domain, seed) => array(fc.sample(domain, { seed, numRuns: POINTS })));
  for (const each of [f, ...args.map((_, k) => slopeOf(f, k))]) expectPointwise(each, args, bound);
}

/** A common offset, and a spread about it: each of any size, and the spread often in the offset's last bits. */
const scales = fc.oneof(
  fc.tuple(fc.constant(0), binades(-110, 127)),
  fc.tuple(fc.constant(0), binades(0, 7)),
  fc.tuple(signed(binades(-80, 126)), binades(-26, 0)).map(([offset, share]) => [offset, Math.abs(offset) * share]),
  fc.tuple(signed(binades(0, 20)), binades(-3, 5)),
  fc.tuple(signed(binades(126, 127)), binades(120, 126)),
);

const rowsOf = (length: number): fc.Arbitrary<number[]> =>
  fc
    .tuple(scales, fc.array(between(-1, 1), { minLength: length, maxLength: length }))
    .map(([[offset, spread], noise]) => noise.map((each) => offset + spread * each));

export interface RowBound {
  readonly length?: number;
  /** The magnitudes against which the errors of the value and of the gradient also count. */
  readonly terms?: (row: readonly number[]) => readonly [value: number, gradient: number];
}

export const largest = (xs: readonly number[]): number => Math.max(...xs.map(Math.abs));

/** The value of a function of a vector, and a gradient of it, are accurate beside their largest element. */
export function sweepRows(f: Formula, { length = 24, terms = () => [0, 0] }: RowBound = {}): void {
  const weighted = (y: NDArray): NDArray =>
    sum(y.reshape([-1]).mul(array(Array.from({ length: y.size }, (_, i) => Math.cos(i)))));
  const both = jit((x: NDArray) => [f(x), grad((at: NDArray) => weighted(f(at)))(x)]);
  const holds = (row: number[]): void => {
    const [found, wanted] = inBoth(both, [array(row)]).map((results) => results.map(numbersOf));
    wanted.forEach((truth, k) => {
      if (!truth.every(isHeld)) return;
      const error = largest(truth.map((each, i) => each - found[k][i]));
      const allowed = 64 * EPSILON * (largest(truth) + terms(row)[k]) + LEAST_NORMAL;
      expect(error, k === 0 ? "the value" : "the gradient").toBeLessThanOrEqual(allowed);
    });
  };
  fc.assert(fc.property(rowsOf(length), holds), { seed: length, numRuns: 150, endOnFailure: true });
}
