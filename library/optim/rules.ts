/** The update rules. Their formulas and defaults are those of Optax. */
import { conj, expm1, real, sqrt } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { checkFlag, checkOptions } from "../../core/options.js";
import { checkSetting, FRACTIONAL, NON_NEGATIVE } from "../settings.js";
import { compiled, optimizer, type LearningRate, type Optimizer } from "./optimizer.js";

const plainDescent = compiled<never>(({ grad }) => [grad]);

const heavyBall = compiled<"momentum">(({ grad, moments: [earlier], settings: { momentum } }) => {
  const velocity = earlier.mul(momentum).add(grad);
  return [velocity, velocity];
});

const lookAhead = compiled<"momentum">(({ grad, moments: [earlier], settings: { momentum } }) => {
  const velocity = earlier.mul(momentum).add(grad);
  return [velocity.mul(momentum).add(grad), velocity];
});

/** It takes 1 - b and log b, as a float32 `b` close to 1 would lose their digits. */
const adaptive = compiled<"rate1" | "rate2" | "log1" | "log2" | "eps" | "weightDecay">(
  ({ param, grad, moments, count, settings }) => {
    const decayed = (average: NDArray, rate: NDArray): NDArray => average.sub(average.mul(rate));
    const weight = (log: NDArray): NDArray => expm1(count.mul(log)).neg();
    // The gradient's square is never formed whole, as it overflows long before its average does.
    const first = decayed(moments[0], settings.rate1).add(grad.mul(settings.rate1));
    const second = decayed(moments[1], settings.rate2).add(real(grad.mul(settings.rate2).mul(conj(grad))));
    const root = sqrt(real(second)).div(sqrt(weight(settings.log2)));
    const ratio = first.div(weight(settings.log1)).div(root.add(settings.eps));
    return [ratio.add(param.mul(settings.weightDecay)), first, second];
  },
);

export interface SgdOptions {
  /** How much of the last step's velocity carries over: none by default. */
  readonly momentum?: number | undefined;
  /** Whether to use Nesterov's form of momentum. */
  readonly nesterov?: boolean | undefined;
}

/**
 * Gradient descent, with momentum if it is asked for.
 * @example
 * const { init, update } = optim.sgd(0.1, { momentum: 0.9 });
 * const [params, state] = update({ w: ones([2]) }, { w: ones([2]) }, init({ w: ones([2]) }));
 */
export function sgd(learningRate: LearningRate, options?: SgdOptions): Optimizer {
  const caller = "optim.sgd";
  const { momentum = 0, nesterov } = checkOptions(caller, options, ["momentum", "nesterov"]);
  const formula = checkFlag(caller, "nesterov", nesterov) ? lookAhead : heavyBall;
  return checkSetting(caller, "momentum", momentum, FRACTIONAL) === 0
    ? optimizer(caller, learningRate, plainDescent, 0, {})
    : optimizer(caller, learningRate, formula, 1, { momentum });
}

export interface AdamOptions {
  /** How much of the average gradient carries over: 0.9 by default. */
  readonly b1?: number | undefined;
  /** How much of the average squared gradient carries over: 0.999 by default. */
  readonly b2?: number | undefined;
  /** What is added to the root of that average: 1e-8 by default. */
  readonly eps?: number | undefined;
}

export interface AdamwOptions extends AdamOptions {
  /** The share of each parameter that is taken off, times the learning rate: 1e-4 by default. */
  readonly weightDecay?: number | undefined;
}

function adamFamily(caller: string, learningRate: LearningRate, options: AdamwOptions): Optimizer {
  const b1 = checkSetting(caller, "b1", options.b1 ?? 0.9, FRACTIONAL);
  const b2 = checkSetting(caller, "b2", options.b2 ?? 0.999, FRACTIONAL);
  const eps = checkSetting(caller, "eps", options.eps ?? 1e-8, NON_NEGATIVE);
  const weightDecay = checkSetting(caller, "weightDecay", options.weightDecay ?? 1e-4, NON_NEGATIVE);
  const settings = { rate1: 1 - b1, rate2: 1 - b2, log1: Math.log(b1), log2: Math.log(b2), eps, weightDecay };
  return optimizer(caller, learningRate, adaptive, 2, settings);
}

/**
 * Adam (Kingma and Ba, 2015).
 * @example const { init, update } = optim.adam(1e-3);
 */
export function adam(learningRate: LearningRate, options?: AdamOptions): Optimizer {
  return adamFamily("optim.adam", learningRate, {
    ...checkOptions("optim.adam", options, ["b1", "b2", "eps"]),
    weightDecay: 0,
  });
}

/** Adam with weight decay that is applied apart from the gradient (Loshchilov and Hutter, 2019). */
export function adamw(learningRate: LearningRate, options?: AdamwOptions): Optimizer {
  return adamFamily(
    "optim.adamw",
    learningRate,
    checkOptions("optim.adamw", options, ["b1", "b2", "eps", "weightDecay"]),
  );
}
