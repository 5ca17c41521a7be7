/** L-BFGS (Nocedal and Wright, chapter 7), on the parameters that are not pressed against a bound. */
import { without, type Box } from "./box.js";
import { searchLine, type Evaluate, type Point } from "./line-search.js";
import { converged, failed, type Ending, type Solver } from "./run.js";
import { judgeStall } from "./stall.js";
import { addScaled, dot, largest, lengthOf, plusScaled, product, scaled } from "./vectors.js";

/** After this many steps that lower neither the objective nor the gradient, only rounding is left. */
const MOST_IDLE_STEPS = 20;

/** A step, the change in the gradient over it, and their product. */
interface Secant {
  readonly step: Float64Array;
  readonly change: Float64Array;
  readonly curvature: number;
}

/**
 * The two-loop recursion: minus the gradient, times the inverse Hessian that the secants imply. The first guess at that
 * is a multiple of the squares of the parameters' `units`.
 */
function directionFrom(gradient: Float64Array, secants: readonly Secant[], units: Float64Array): Float64Array {
  const inUnits = (slopes: Float64Array): Float64Array => product(slopes, units);
  const latest = secants.at(-1);
  if (!latest) return scaled(-1 / largest(inUnits(gradient)), inUnits(inUnits(gradient)));
  const rest = gradient.slice();
  const weights = secants.toReversed().map(({ step, change, curvature }) => {
    const weight = dot(step, rest) / curvature;
    addScaled(rest, -weight, change);
    return weight;
  });
  const direction = scaled(-latest.curvature / lengthOf(inUnits(latest.change)) ** 2, inUnits(inUnits(rest)));
  for (const { step, change, curvature } of secants) {
    addScaled(direction, -weights.pop()! - dot(change, direction) / curvature, step);
  }
  return direction;
}

/** A stretch of steps that builds on one memory. */
interface Descent {
  readonly from: number;
  readonly units: Float64Array;
  secants: Secant[];
  idleSteps: number;
}

/** The secants as the free parameters see them. */
function restricted(secants: readonly Secant[], pinned: readonly number[]): readonly Secant[] {
  if (pinned.length === 0) return secants;
  return secants.flatMap((secant) => {
    const [step, change] = [without(secant.step, pinned), without(secant.change, pinned)];
    const curvature = dot(step, change);
    return curvature > 0 ? [{ step, change, curvature }] : [];
  });
}

export interface Problem {
  readonly evaluate: Evaluate;
  readonly box: Box;
  readonly epsilon: number;
  readonly tolerance: number;
  readonly history: number;
}

export function limitedMemoryBfgs({ evaluate, box, epsilon, tolerance, history }: Problem, start: Point): Solver {
  const slopeAt = ({ x, gradient }: Point): number => largest(box.freeGradient(x, gradient));
  const flatEnough = tolerance * Math.min(1, slopeAt(start));
  let current = start;
  let [leastValue, leastSlope, restarts] = [Infinity, Infinity, 0];

  /** Descents take turns to measure parameters as they are and relative to their sizes, as either may hide a valley. */
  const begin = (): Descent => ({
    from: current.value,
    units: current.x.map((each) => (restarts % 2 === 1 && Math.abs(each)) || 1),
    secants: [],
    idleSteps: 0,
  });
  let descent = begin();

  const noise = (): number => epsilon ** (2 / 3) * Math.abs(current.value);

  async function gradientAt(x: Float64Array): Promise<Float64Array> {
    const { value, gradient } = await evaluate(box.clamp(x));
    return Number.isFinite(value) ? box.freeGradient(x, gradient) : gradient.fill(NaN);
  }

  function restart(): Promise<Ending | undefined> {
    if (restarts++ > 0 && current.value >= descent.from - noise())
      return judgeStall(gradientAt, current.x, start.x, epsilon);
    descent = begin();
    return step();
  }

  async function step(): Promise<Ending | undefined> {
    if (descent.idleSteps >= MOST_IDLE_STEPS) return restart();
    const { x, gradient } = current;
    const pinned = box.blocking(x, gradient, -1);
    const direction = directionFrom(without(gradient, pinned), restricted(descent.secants, pinned), descent.units);
    const next = await searchLine(evaluate, box, current, without(direction, box.blocking(x, direction, 1)), noise());
    if (!next) return restart();
    const [moved, change] = [plusScaled(next.x, -1, current.x), plusScaled(next.gradient, -1, current.gradient)];
    const curvature = dot(moved, change);
    if (curvature > 0) descent.secants = [...descent.secants, { step: moved, change, curvature }].slice(-history);
    current = next;
    return undefined;
  }

  async function assess(): Promise<Ending | undefined> {
    const slope = slopeAt(current);
    if (!Number.isFinite(slope)) return failed("the gradient is not finite at x");
    descent.idleSteps = current.value < leastValue || slope < leastSlope ? 0 : descent.idleSteps + 1;
    [leastValue, leastSlope] = [Math.min(leastValue, current.value), Math.min(leastSlope, slope)];
    return slope <= flatEnough ? converged("the gradient is within the tolerance") : undefined;
  }

  return { current: () => current, assess, step };
}
