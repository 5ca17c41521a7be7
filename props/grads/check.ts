/**
 * How `checkGrads` decides.
 * 1. It traces `f` once, and rewrites the graph in float64, with its loops and custom rules. Everything then runs on
 *    the CPU, whatever the default backend is. Values under `stopGradient` are held at what they are at the given
 *    point, at every step of a loop. Custom functions are the exception: the rule speaks for the body's whole value,
 *    and a `stopGradient` in a rule is no part of the function.
 * 2. With up to 32 inputs (4 at higher orders) it moves each in turn. With more it takes one random direction for each
 *    array, and 8 at most, so the number of evaluations does not grow with the size. Under a custom rule, up to 3 more
 *    move the small inputs alone.
 * 3. Along each direction, one central difference confirms `Jv` element by element, and `Jᵀw` through `⟨Jᵀw, v⟩ = ⟨w,
 *    Jv⟩`. Three more step sizes are tried for whatever that leaves.
 * 4. What is still open goes to Richardson extrapolation over about 20 steps, from each side. The rounding error at
 *    each step is measured, by running the graph again with every inexact result disturbed in its last bits. A
 *    derivative is wrong only if it lies outside that error.
 * 5. A float32 graph has rounded constants, and its iterations may stop early. So if it fails, `f` is traced again on
 *    float64 arguments, and passing there counts.
 * 6. After a failure it bisects the direction to find one wrong element, and checks each custom rule and then each
 *    operation alone, on its real operands, to find the one at fault.
 */
import { left, right, type Either } from "fp-ts/lib/Either.js";
import { describeValue, DTypeError } from "../../core/errors.js";
import { checkOptions } from "../../core/options.js";
import { recordingOrigins } from "../../core/origin.js";
import type { Argnums } from "../../transforms/api/arguments.js";
import type { TreeFunction } from "../../transforms/api/boundary.js";
import { forDerivatives } from "../../transforms/custom-rules.js";
import type { Traceable } from "../../transforms/types/function.js";
import { checkCall, checkTolerance, checkWithin, throwIfFailed } from "../failure.js";
import { joined, totalSize } from "../leaves.js";
import { traceSubject, type TracedSubject } from "../numerical/subject.js";
import { wideType } from "../numerical/widen.js";
import { blame } from "./blame.js";
import { MODES, type Mode } from "./derivative.js";
import { checkOrders, type Outcome, type Plan } from "./orders.js";
import { failureOf, reportOf, uncheckedFailure, type GradFailure, type GradReport } from "./report.js";

/** What `checkGrads` checks, and how strict it is. */
export interface CheckGradsOptions {
  /** The highest derivative to check, from 1 (the default) to 6. Each order is checked in every mix of modes. */
  readonly order?: number;
  /** The modes to check. By default, both where the function has both. */
  readonly modes?: readonly Mode[];
  /** The relative tolerance: 1e-6, or 1e-5 for a function that computes in float32, whose constants are rounded. */
  readonly rtol?: number;
  /** The absolute tolerance, on top of the estimated error of the differences. 0 by default. */
  readonly atol?: number;
  /** The arguments to differentiate by. All of them, by default. Integer and bool arrays in them stay fixed. */
  readonly argnums?: Argnums;
  /** Picks the random directions. 0 by default. */
  readonly seed?: number;
}

const CALLER = "checkGrads";
const HIGHEST_ORDER = 6;
const RTOL = { single: 1e-5, double: 1e-6 };

async function loaded(subject: TracedSubject): Promise<TracedSubject> {
  await Promise.all([...subject.fixed, ...subject.given].map(({ storage }) => storage.load()));
  return subject;
}

function checkModes(modes: readonly Mode[] | undefined): readonly Mode[] | undefined {
  if (modes === undefined) return undefined;
  const list: readonly unknown[] = Array.isArray(modes) ? modes : [];
  const strays = list.filter((mode) => !MODES.some((known) => known === mode));
  if (list.length > 0 && strays.length === 0) return [...new Set(modes)];
  const found = strays.length > 0 ? `holds ${describeValue(strays[0])}` : `is ${describeValue(modes)}`;
  throw new DTypeError(`${CALLER}: modes should be a list of "forward", "reverse" or both, but ${found}`);
}

/**
 * A float32 graph has rounded constants, and its iterations may stop at float32's accuracy, so it can stray from its
 * rules by more than rounding. This is the outcome for `f` traced on float64 arguments, if it takes them and passes.
 */
async function passInDouble(
  f: TreeFunction,
  args: readonly unknown[],
  argnums: Argnums | undefined,
  point: Float64Array,
  plan: Plan,
): Promise<Outcome | undefined> {
  try {
    const subject = await loaded(forDerivatives(plan.order, () => traceSubject(CALLER, f, args, argnums, wideType)));
    const outcome = checkOrders(subject, point, plan);
    return outcome.fault ? undefined : outcome;
  } catch {
    return undefined; // The function is written for float32 alone.
  }
}

/**
 * `checkGrads` with a fault as a `Left` instead of a rejection, and a report of what it checked as a `Right`.
 * @example (await verifyGrads(sin, [1]))._tag; // "Right"
 */
export async function verifyGrads(
  fn: Traceable,
  args: readonly unknown[],
  options?: CheckGradsOptions,
): Promise<Either<GradFailure, GradReport>> {
  const f = checkCall(CALLER, fn, args);
  const given = checkOptions(CALLER, options, ["order", "modes", "rtol", "atol", "argnums", "seed"]);
  checkTolerance(CALLER, given);
  const order = checkWithin(CALLER, "order", given.order ?? 1, 1, HIGHEST_ORDER);
  const seed = checkWithin(CALLER, "seed", given.seed ?? 0, -(2 ** 31), 2 ** 32 - 1);
  const modes = checkModes(given.modes);

  const trace = (): TracedSubject => forDerivatives(order, () => traceSubject(CALLER, f, args, given.argnums));
  const subject = await loaded(trace());
  if (subject.inputs.length === 0 || subject.outputs.length === 0) {
    const side = subject.inputs.length === 0 ? "the arguments hold" : "the result holds";
    throw new DTypeError(`${CALLER}: ${side} no float array, so there is no derivative to check`);
  }
  const point = joined(CALLER, subject.given);
  const { rtol = subject.isSingle ? RTOL.single : RTOL.double, atol = 0 } = given;
  const plan = { order, modes, seed, tolerance: { rtol, atol } };
  let outcome = checkOrders(subject, point, plan);
  if (outcome.fault && subject.isSingle) outcome = (await passInDouble(f, args, given.argnums, point, plan)) ?? outcome;
  if (outcome.fault) {
    const fault = outcome.fault();
    const annotated = await loaded(recordingOrigins(trace));
    const culprit = blame(annotated, point, { ...plan, order: fault.modes.length });
    return left(failureOf(fault, seed, culprit));
  }
  const report = reportOf(outcome);
  const isEmpty = point.length === 0 || totalSize(subject.outputs) === 0;
  return report.comparisons > 0 || isEmpty ? right(report) : left(uncheckedFailure(report, seed));
}

/**
 * Checks the derivatives of `f` at `args` against differences in float64. If one is wrong, it rejects with
 * a `CheckError` that names the mode, the worst element, both values and the operation at fault.
 * @example await checkGrads((x) => sum(tanh(x)), [array([0.5, -1])], { order: 2 });
 */
export async function checkGrads(f: Traceable, args: readonly unknown[], options?: CheckGradsOptions): Promise<void> {
  throwIfFailed(await verifyGrads(f, args, options));
}
