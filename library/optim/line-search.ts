/** A search along a line for a step that meets the strong Wolfe conditions (Nocedal and Wright, chapter 3). */
import { without, type Box } from "./box.js";
import type { Iterate } from "./run.js";
import { dot, plusScaled } from "./vectors.js";

export interface Point extends Iterate {
  readonly gradient: Float64Array;
}

export type Evaluate = (x: Float64Array) => Promise<Point>;

interface Trial {
  readonly point: Point;
  readonly step: number;
  readonly slope: number;
}

const SUFFICIENT_DECREASE = 1e-4;
const FLATTENING = 0.9;
const GROWTH = 4;
/** Counted once the step is bracketed. Until then it grows, at most until it overflows. */
const MOST_TRIALS = 50;

const isFinite = ({ point, slope }: Trial): boolean => Number.isFinite(point.value + slope);

/** The minimum of the cubic through two trials, kept away from both. */
function between(low: Trial, high: Trial): number {
  const width = high.step - low.step;
  const excess = low.slope + high.slope - (3 * (high.point.value - low.point.value)) / width;
  const root = Math.sqrt(excess ** 2 - low.slope * high.slope);
  const share = 1 - (high.slope + root - excess) / (high.slope - low.slope + 2 * root);
  return low.step + width * (Number.isFinite(share) ? Math.min(Math.max(share, 0.1), 0.9) : 0.25);
}

/**
 * A better point along a direction, if it has one. Values within `noise` of each other count as
 * equal, so near a minimum the search goes by slopes, which keep their accuracy there (Hager and Zhang, 2005).
 */
export async function searchLine(
  evaluate: Evaluate,
  box: Box,
  start: Point,
  direction: Float64Array,
  noise: number,
): Promise<Point | undefined> {
  const descent = dot(start.gradient, direction);
  if (!(descent < 0)) return undefined;
  let low: Trial = { point: start, step: 0, slope: descent };
  let high: Trial | undefined;
  for (let count = 0, step = 1; count < MOST_TRIALS; count += high ? 1 : 0) {
    const point = await evaluate(box.clamp(plusScaled(start.x, step, direction)));
    // The path bends at each bound, and its minimum may lie on such a kink, where no slope is flat.
    const stopped = box.blocking(point.x, direction, 1);
    const trial = { point, step, slope: dot(without(point.gradient, stopped), direction) };
    const promised =
      stopped.length === 0 ? step * descent : Math.min(0, dot(start.gradient, plusScaled(point.x, -1, start.x)));
    const decreases = isFinite(trial) && point.value <= start.value + SUFFICIENT_DECREASE * promised + noise;
    if (decreases && (stopped.length > 0 ? trial.slope : -Math.abs(trial.slope)) >= FLATTENING * descent) return point;
    if (decreases && trial.slope < 0) low = trial;
    else high = trial;
    step = high ? between(low, high) : step * GROWTH;
  }
  return low.point.value < start.value - noise ? low.point : undefined;
}
