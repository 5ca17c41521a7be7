/** Slopes from differences over a ladder of steps, each with an estimate of its error. */
import { range } from "../../core/shape.js";
import type { Line } from "./line.js";
import { minus, read, readSize, type Gauge } from "./vectors.js";

export interface Estimate {
  readonly value: number;
  readonly error: number;
}

export interface Slope extends Estimate {
  /**
   * A kink has different slopes on its two sides, or an infinite one. At an edge, one side has no finite values. In
   * noise, as in a chaotic iteration, rounding errors alone change the leading digits of the value.
   */
  readonly kind: "smooth" | "kink" | "edge" | "noise";
}

const SIDES = [-1, 1];
const RATIO = 4;
const [LEAST_STEP, GREATEST_STEP] = [2 ** -41, 2 ** -3];
const MOST_ELIMINATIONS = 3;
/** How far an error may exceed the differences that it is estimated from. */
const MARGIN = 8;
/** A value is erratic if rounding moves it by this share. */
const ERRATIC = 1e-3;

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

/** From the quotients on each side, and the size of the value that they are differences of. */
function slopeFrom(sides: readonly (readonly Estimate[])[], size: number): Slope {
  const [behind, ahead] = sides.map((quotients) => extrapolate(quotients, 1));
  if (Number.isNaN(behind.value) || Number.isNaN(ahead.value)) {
    return { kind: "edge", ...(Number.isNaN(ahead.value) ? behind : ahead) };
  }
  const central = sides[0].map(({ value, error }, rung) => ({
    value: (value + sides[1][rung].value) / 2,
    error: Math.max(error, sides[1][rung].error),
  }));
  const isKink = sides.some(diverges) || Math.abs(behind.value - ahead.value) > behind.error + ahead.error;
  const { value, error } = extrapolate(central, 2);
  const isErratic =
    central[0].error * LEAST_STEP > ERRATIC * Math.max(size, ERRATIC) && error > ERRATIC * Math.abs(value);
  return { kind: isKink ? "kink" : isErratic ? "noise" : "smooth", value, error };
}

/** The slope of each gauge along a line. It takes about 60 evaluations. */
export function slopesAlong({ value, reach, at, roughlyAt }: Line, gauges: readonly Gauge[]): Slope[] {
  const rungs = Math.round(Math.log((reach * GREATEST_STEP) / LEAST_STEP) / Math.log(RATIO)) + 1;
  const sizes = gauges.map((gauge) => readSize(gauge, value));
  const ladder = range(rungs).map((rung) => {
    const step = LEAST_STEP * RATIO ** rung;
    const moved = SIDES.map((sign) => at(sign * step));
    const rises = moved.map((outputs) => minus(outputs, value));
    const noise = minus(roughlyAt(SIDES[rung % 2] * step), moved[rung % 2]);
    return {
      step,
      quotients: SIDES.map((sign, side) => gauges.map((gauge) => read(gauge, rises[side]) / (sign * step))),
      noises: gauges.map((gauge) => readSize(gauge, noise) || 0),
    };
  });
  return sizes.map((size, k) => {
    // One simulation may come out close by chance, so each rung takes the worst of those around it.
    const errors = ladder.map(({ step }, rung) => {
      const near = ladder.slice(Math.max(0, rung - 2), Math.max(rung, 2) + 2).map(({ noises }) => noises[k]);
      return (Math.max(...near) + Number.EPSILON * size + Number.MIN_VALUE) / step;
    });
    const sides = SIDES.map((_, side) =>
      ladder.map(({ quotients }, rung) => ({ value: quotients[side][k], error: errors[rung] })),
    );
    return slopeFrom(sides, size);
  });
}
