/** Slopes from differences over a ladder of steps, each with an estimate of its error. */
import { range } from "../../core/shape.js";
import type { Line } from "./line.js";

export interface Estimate {
  readonly value: number;
  readonly error: number;
}

export interface Slope extends Estimate {
  /** A kink has different slopes on its two sides, or an infinite one. At an edge, one side has no finite values. */
  readonly kind: "smooth" | "kink" | "edge";
}

/** One number to read from the outputs: an element, or a weighted sum. */
export type Gauge = number | Float64Array;

const RATIO = 4;
const [LEAST_STEP, GREATEST_STEP] = [2 ** -41, 2 ** -3];
const MOST_ELIMINATIONS = 3;
/** How far an error may exceed the differences that it is estimated from. */
const MARGIN = 8;

/** Σ wᵢ term(i), in which a zero weight hides a term that is not finite. */
export function weighted(gauge: Gauge, term: (position: number) => number): number {
  if (typeof gauge === "number") return term(gauge);
  let total = 0;
  for (let i = 0; i < gauge.length; i++) if (gauge[i] !== 0) total += gauge[i] * term(i);
  return total;
}

/** Σ |wᵢ term(i)|. */
export const weightedSize = (gauge: Gauge, term: (position: number) => number): number =>
  weighted(gauge, (i) => Math.abs(term(i)) * (typeof gauge === "number" ? 1 : Math.sign(gauge[i])));

/**
 * Richardson extrapolation of quotients at rising steps, whose error is a series in `step ** power`. Small steps are
 * noisy but unbiased, so it climbs from the smallest and stops at the first estimate that contradicts an earlier one.
 */
function extrapolate(quotients: readonly Estimate[], power: number): Estimate {
  let best: Estimate = { value: NaN, error: Infinity };
  let row: number[] = [];
  for (const [rung, { value }] of quotients.entries()) {
    if (!Number.isFinite(value)) break;
    const below = row;
    row = [value];
    for (let depth = 1; depth <= Math.min(rung, MOST_ELIMINATIONS); depth++) {
      const gap = below[depth - 1] - row[depth - 1];
      row.push(below[depth - 1] + gap / (RATIO ** (power * depth) - 1));
      const error = MARGIN * Math.max(Math.abs(gap), quotients[rung - depth].error);
      if (Math.abs(row[depth] - best.value) > error + best.error) return best;
      if (error < best.error) best = { value: row[depth], error };
    }
  }
  return best;
}

/** Whether the quotients grow without end as the step shrinks, as at a jump. */
const diverges = ([first, second, third]: readonly Estimate[]): boolean =>
  Math.abs(first.value) > 1.05 * Math.abs(second.value) + MARGIN * first.error &&
  Math.abs(second.value) > 1.05 * Math.abs(third.value);

function slopeFrom(sides: readonly (readonly Estimate[])[]): Slope {
  const [behind, ahead] = sides.map((quotients) => extrapolate(quotients, 1));
  if (Number.isNaN(behind.value) || Number.isNaN(ahead.value)) {
    return { kind: "edge", ...(Number.isNaN(ahead.value) ? behind : ahead) };
  }
  const central = sides[0].map(({ value, error }, rung) => ({
    value: (value + sides[1][rung].value) / 2,
    error: Math.max(error, sides[1][rung].error),
  }));
  const isKink = sides.some(diverges) || Math.abs(behind.value - ahead.value) > behind.error + ahead.error;
  return { kind: isKink ? "kink" : "smooth", ...extrapolate(central, 2) };
}

/** The slope of each gauge along a line. It takes about 80 evaluations. */
export function slopesAlong({ value, reach, at, roughlyAt }: Line, gauges: readonly Gauge[]): Slope[] {
  const rungs = Math.round(Math.log((reach * GREATEST_STEP) / LEAST_STEP) / Math.log(RATIO)) + 1;
  const steps = range(rungs).map((rung) => LEAST_STEP * RATIO ** rung);
  const sides = [-1, 1].map((sign) =>
    steps.map((step) => {
      const [moved, rough] = [at(sign * step), roughlyAt(sign * step)];
      const noiseAt = (i: number): number =>
        Math.abs(rough[i] - moved[i]) + Number.EPSILON * Math.abs(value[i]) + Number.MIN_VALUE;
      return gauges.map((gauge) => ({
        quotient: weighted(gauge, (i) => moved[i] - value[i]) / (sign * step),
        noise: weightedSize(gauge, noiseAt),
      }));
    }),
  );
  return gauges.map((_, k) => {
    // One simulation may come out close by chance, so each rung takes the worst of those around it.
    const noiseNear = (rung: number): number =>
      Math.max(...sides.flatMap((side) => side.slice(Math.max(0, rung - 2), rung + 2).map((all) => all[k].noise || 0)));
    return slopeFrom(
      sides.map((side) => side.map((all, rung) => ({ value: all[k].quotient, error: noiseNear(rung) / steps[rung] }))),
    );
  });
}
