/** Learning rates that change with the step. Names and formulas are those of Optax. */
import { clip, less, pow, sin, square, sub, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { checkOperand, valueAs, wrap, type Operand } from "../../core/operand.js";
import { checkOptions } from "../../core/options.js";
import { checkSetting, COUNT, NON_NEGATIVE, POSITIVE } from "../settings.js";

/** From the number of updates made so far, as an int32 scalar, to the learning rate of the next. */
export type Schedule = (step: NDArray<[], "int32">) => Operand;

/** A schedule that also takes a plain number, to plot it, say. */
type Rates = (step: Operand) => NDArray<[], "float32">;

const rates =
  (formula: (step: NDArray) => NDArray): Rates =>
  (step) =>
    formula(wrap(valueAs("a schedule", checkOperand("a schedule", step), "float32"))) as ReturnType<Rates>;

/** Each end is weighted by `ramp` of the share of the steps that lies towards the other, so no weight is a difference. */
function blend(step: NDArray, steps: number, from: number, to: number, ramp = (share: NDArray) => share): NDArray {
  const weight = (count: NDArray): NDArray => ramp(clip(count.div(steps), 0, 1));
  return weight(step)
    .mul(to)
    .add(weight(sub(steps, step)).mul(from));
}

const halfWave = (share: NDArray): NDArray => square(sin(share.mul(Math.PI / 2)));

/**
 * From `initial` to `end` in a straight line over `steps`, and then level.
 * @example optim.linearSchedule(0.1, 0, 100)(50); // 0.05
 */
export function linearSchedule(initial: number, end: number, steps: number): Rates {
  const caller = "optim.linearSchedule";
  const [from, to] = [
    checkSetting(caller, "initial", initial, NON_NEGATIVE),
    checkSetting(caller, "end", end, NON_NEGATIVE),
  ];
  const span = checkSetting(caller, "steps", steps, POSITIVE);
  return rates((step) => blend(step, span, from, to));
}

/** `initial · rate ^ (step / steps)`. */
export function exponentialDecay(initial: number, steps: number, rate: number): Rates {
  const caller = "optim.exponentialDecay";
  const [from, factor] = [
    checkSetting(caller, "initial", initial, NON_NEGATIVE),
    checkSetting(caller, "rate", rate, POSITIVE),
  ];
  const span = checkSetting(caller, "steps", steps, POSITIVE);
  return rates((step) => pow(factor, step.div(span)).mul(from));
}

/** From `initial` down to `alpha · initial`, which is 0 by default, along half a cosine over `steps`, and then level. */
export function cosineDecaySchedule(
  initial: number,
  steps: number,
  options?: { readonly alpha?: number | undefined },
): Rates {
  const caller = "optim.cosineDecaySchedule";
  const { alpha = 0 } = checkOptions(caller, options, ["alpha"]);
  const [from, floor] = [
    checkSetting(caller, "initial", initial, NON_NEGATIVE),
    checkSetting(caller, "alpha", alpha, NON_NEGATIVE),
  ];
  const span = checkSetting(caller, "steps", steps, POSITIVE);
  return rates((step) => blend(step, span, from, from * floor, halfWave));
}

/**
 * From `initial` up to `peak` in a straight line over `warmupSteps`, then along half a cosine to `end`, which is 0 by
 * default, at step `steps`.
 * @example optim.adamw(optim.warmupCosineDecaySchedule(0, 1e-3, 100, 1000));
 */
export function warmupCosineDecaySchedule(
  initial: number,
  peak: number,
  warmupSteps: number,
  steps: number,
  options?: { readonly end?: number | undefined },
): Rates {
  const caller = "optim.warmupCosineDecaySchedule";
  const { end = 0 } = checkOptions(caller, options, ["end"]);
  const [from, top, to] = Object.entries({ initial, peak, end }).map(([name, rate]) =>
    checkSetting(caller, name, rate, NON_NEGATIVE),
  );
  const warmup = checkSetting(caller, "warmupSteps", warmupSteps, COUNT);
  const span =
    checkSetting(caller, "steps", steps, [`greater than warmupSteps, ${warmup}`, (value) => value > warmup]) - warmup;
  return rates((step) =>
    where(less(step, warmup), blend(step, warmup, from, top), blend(step.sub(warmup), span, top, to, halfWave)),
  );
}
