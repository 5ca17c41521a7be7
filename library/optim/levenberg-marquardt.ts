/** Levenberg-Marquardt in a scaled trust region (Moré, 1978), with an active set for bounds. */
import type { NDArray } from "../../core/ndarray.js";
import type { Box } from "./box.js";
import type { Linearisation, Model, Step } from "./model.js";
import { converged, failed, type Ending, type Iterate, type Solver } from "./run.js";
import { judgeStall } from "./stall.js";
import { lengthOf, plusScaled, product } from "./vectors.js";

export interface Point extends Iterate {
  readonly residuals: NDArray;
}

export interface Problem {
  readonly evaluate: (x: Float64Array) => Promise<Point>;
  readonly linearise: (point: Point) => Promise<Linearisation>;
  readonly box: Box;
  readonly epsilon: number;
  readonly tolerance: number;
}

/** A step is taken if the objective falls by this share of the prediction. */
const SUFFICIENT_DECREASE = 1e-4;
/** The model is trusted less if it falls by under the first share, and further if by over the second. */
const [POOR_AGREEMENT, GOOD_AGREEMENT] = [0.25, 0.75];
/** How often one step may be found again, with the parameters pinned that it would push past their bounds. */
const MOST_PINNINGS = 4;

export function levenbergMarquardt({ evaluate, linearise, box, epsilon, tolerance }: Problem, start: Point): Solver {
  let current = start;
  let linear: Linearisation;
  let model: Model | undefined;
  let pinned: readonly number[] = [];
  let radius: number | undefined;
  let leap: Point | undefined;
  let [leastValue, leastReach, isThorough] = [Infinity, Infinity, false];

  const residualLength = (): number => Math.sqrt(2 * current.value);
  const scaledSize = ({ scales }: Model): number => lengthOf(product(scales, current.x));
  /** Rounding each parameter changes the residuals by about epsilon times its scaled size. */
  const noiseIn = (local: Model): number => 4 * epsilon * residualLength() * (residualLength() + scaledSize(local));
  const remodel = (fixed: readonly number[]): Promise<Model | undefined> =>
    linear.model({ earlier: model?.scales ?? new Float64Array(current.x.length), pinned: fixed, isThorough });

  /** Where a step ends: if it leaves the box, at its projection or at the first bound, whichever promises more. */
  function landing(local: Model, { move, predicted }: Step): { x: Float64Array; predicted: number; isCut: boolean } {
    const x = plusScaled(current.x, 1, move);
    const inside = box.clamp(x.slice());
    if (inside.every((each, i) => Object.is(each, x[i]))) return { x, predicted, isCut: false };
    return [inside, box.truncated(current.x, move)]
      .map((end) => ({ x: end, predicted: local.predict(plusScaled(end, -1, current.x)), isCut: true }))
      .reduce((best, other) => (other.predicted > best.predicted ? other : best));
  }

  /** A full step along the doubtful directions too, if the objective bears out what they promise. */
  async function leapFrom(local: Model): Promise<Point | undefined> {
    if (!local.extended) return undefined;
    const { x, predicted } = landing(local.extended, local.extended.stepWithin(Infinity));
    if (predicted <= noiseIn(local)) return undefined;
    const next = await evaluate(x);
    return current.value - next.value > GOOD_AGREEMENT * predicted ? next : undefined;
  }

  async function judge(): Promise<Ending | undefined> {
    model = await remodel(pinned);
    if (!model) return failed("the Jacobian is not finite at x");
    // Once a full step promises less than the noise, steps go on for as long as they improve anything.
    const { reach } = model;
    const isOrthogonal = reach <= Math.min(tolerance * residualLength(), Math.sqrt(tolerance) * scaledSize(model));
    const isSettled = reach ** 2 / 2 <= noiseIn(model) && reach >= leastReach && current.value >= leastValue;
    [leastValue, leastReach] = [Math.min(leastValue, current.value), Math.min(leastReach, reach)];
    if (!isOrthogonal && !isSettled) return undefined;
    if (model.isRough) {
      [model, radius, isThorough] = [undefined, undefined, true];
      return judge();
    }
    if ((leap = await leapFrom(model))) return undefined;
    return converged(
      isOrthogonal ? "the residuals are orthogonal to the Jacobian" : "the objective is flat to within its rounding",
    );
  }

  async function assess(): Promise<Ending | undefined> {
    if (current.value === 0 || current.x.length === 0) return converged("there is nothing left to fit");
    linear = await linearise(current);
    pinned = box.isOpen ? [] : box.blocking(current.x, await linear.gradient(), -1);
    return judge();
  }

  /** The model's step, after pinning what it would push past a bound that it is already on. */
  async function feasibleStep(within: number): Promise<[Model, Step]> {
    for (let [local, fixed, count] = [model!, pinned, 0]; ; count++) {
      const step = local.stepWithin(within);
      const blocked = box.blocking(current.x, step.move, 1);
      if (blocked.length === 0 || count === MOST_PINNINGS) return [local, step];
      fixed = [...fixed, ...blocked];
      local = (await remodel(fixed))!;
    }
  }

  const gradientAt = async (x: Float64Array): Promise<Float64Array> =>
    box.freeGradient(box.clamp(x), await (await linearise(await evaluate(x))).gradient());

  async function step(): Promise<Ending | undefined> {
    if (leap) {
      [current, leap] = [leap, undefined];
      return undefined;
    }
    const noise = noiseIn(model!);
    const isPolishing = model!.reach ** 2 / 2 <= noise;
    // A first step that is too short to change the objective would look like a stall.
    radius ??= Math.max(scaledSize(model!) || residualLength(), Math.cbrt(epsilon) * residualLength());
    for (;;) {
      const [local, aimed] = await feasibleStep(radius);
      const { x, predicted, isCut } = landing(local, aimed);
      const next = await evaluate(x);
      const fall = current.value - next.value;
      // A step onto a bound close by changes too little to measure, but frees the next one.
      const isShort = isPolishing || (isCut && predicted > 0 && predicted <= noise);
      const agreement = isShort && fall >= -noise ? 1 : predicted > 0 ? fall / predicted : 0;
      radius =
        agreement > GOOD_AGREEMENT
          ? Math.max(radius, 2 * aimed.length)
          : agreement > POOR_AGREEMENT
            ? radius
            : aimed.length / 4;
      if (agreement > SUFFICIENT_DECREASE) {
        current = next;
        return undefined;
      }
      const isMeasurable = aimed.predicted > epsilon * current.value;
      if (!isMeasurable) return judgeStall(gradientAt, current.x, start.x, epsilon);
    }
  }

  return { current: () => current, assess, step };
}
