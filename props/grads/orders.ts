/** Checks a derivative, and then that derivative's own, in every mix of modes. */
import { isLeft } from "fp-ts/lib/Either.js";
import type { Tolerance } from "../failure.js";
import { placeAt, totalSize, type Leaf, type Place } from "../leaves.js";

import { neighbourhoods } from "../numerical/line.js";
import type { Subject } from "../numerical/subject.js";
import { soleElement, type Gauge } from "../numerical/vectors.js";
import { seeded, signedWeight, type Random } from "../random.js";
import { derivativeOf, MODES, type Derivative, type Mode } from "./derivative.js";
import type { Excuse } from "./judge.js";
import { isDifferentiable, narrowed, nearby } from "./locate.js";
import { survey, type Mismatch, type Site, type Survey } from "./survey.js";

export interface Plan {
  readonly order: number;
  /** Left out, the modes that the function has. */
  readonly modes: readonly Mode[] | undefined;
  readonly tolerance: Tolerance;
  readonly seed: number;
}

/** An element of a Jacobian. A side is left out where only a random sum over it is known. */
export interface Entry {
  readonly input: Place | undefined;
  readonly output: Place | undefined;
}

export interface Fault extends Entry, Pick<Mismatch, "kind" | "actual" | "expected" | "error"> {
  /** The modes in the order in which they were applied. The last is the one that disagrees. */
  readonly modes: readonly Mode[];
  /** Whether it is wrong around the given point, only at it, or near it while the point itself cannot be judged. */
  readonly extent: "around" | "onlyHere" | "nearby";
}

export interface Skip extends Entry {
  readonly reason: Excuse | "noMode";
  readonly order: number;
  readonly detail?: string;
}

export interface Outcome {
  /** Finding the worst element costs more than finding that there is one, so it is left until asked for. */
  readonly fault: (() => Fault) | undefined;
  readonly checked: readonly (readonly Mode[])[];
  readonly skipped: readonly Skip[];
  readonly confirmed: number;
}

/** Up to this many inputs and outputs, each element of the Jacobian is checked on its own. */
const mostExhaustive = (before: readonly Mode[]): number => (before.length === 0 ? 32 : 4);

function entryOf({ inputs, outputs }: Subject, direction: Gauge | undefined, gauge: Gauge): Entry {
  const placeOf = (leaves: readonly Leaf[], vector: Gauge | undefined): Place | undefined => {
    const position = vector === undefined ? undefined : soleElement(vector);
    return position === undefined ? undefined : placeAt(leaves, position);
  };
  return { input: placeOf(inputs, direction), output: placeOf(outputs, gauge) };
}

function faultOf(site: Site, found: Mismatch, before: readonly Mode[], extent: Fault["extent"]): Fault {
  const most = mostExhaustive(before);
  const worst = (site.around.point.length <= most && survey(site, most, true).worst) || found;
  const { kind, mode, direction, gauge, actual, expected, error } = narrowed(site, worst);
  const lengthOf = (vector: Gauge): number => (typeof vector === "number" ? 1 : vector[soleElement(vector) ?? -1] || 1);
  const unit = lengthOf(direction) * lengthOf(gauge);
  const numbers = { actual: actual / unit, expected: expected / unit, error: error / Math.abs(unit) };
  return { kind, modes: [...before, mode], extent, ...entryOf(site.subject, direction, gauge), ...numbers };
}

/** One order. Where the given point cannot be judged, or seems wrong, a point close by tells a kink from a fault. */
function checkOrder(
  given: Omit<Site, "around">,
  point: Float64Array,
  before: readonly Mode[],
): Omit<Survey, "worst"> & Pick<Outcome, "fault"> {
  const aroundPoint = neighbourhoods(given.subject);
  const site = { ...given, around: aroundPoint(point) };
  const most = mostExhaustive(before);
  const here = survey(site, most);
  const { worst } = here;
  if (worst && worst.kind !== "derivative") return { ...here, fault: () => faultOf(site, worst, before, "around") };
  const isSingular = here.excused.some(({ reason }) => reason === "kink" || reason === "edge");
  if (!worst && !isSingular) return { ...here, fault: undefined };

  const around = nearby(site, aroundPoint);
  const near = around && survey({ ...site, around }, most);
  const confirmed = here.confirmed + (near?.confirmed ?? 0);
  if (worst && (near?.worst || !near || isDifferentiable(site, worst))) {
    return { ...here, fault: () => faultOf(site, worst, before, near && !near.worst ? "onlyHere" : "around") };
  }
  const excused = worst ? [{ reason: "kink", gauge: worst.gauge } as const, ...here.excused] : here.excused;
  const found = near?.worst;
  return {
    excused,
    confirmed,
    fault: around && found && (() => faultOf({ ...site, around }, found, before, "nearby")),
  };
}

/** A single number is weighted by 1, so that a failure shows the higher derivative itself. */
function weightsFor({ takes }: Derivative, random: Random): Float64Array {
  const size = totalSize(takes);
  return new Float64Array(size).map(() => (size === 1 ? 1 : signedWeight(random)));
}

/** Goes order by order, and stops at the first fault. */
export function checkOrders(root: Subject, point: Float64Array, { order, modes, tolerance, seed }: Plan): Outcome {
  const random = seeded(seed);
  const [checked, skipped]: [Mode[][], Skip[]] = [[], []];
  const queue = [{ subject: root, before: [] as Mode[] }];
  let confirmed = 0;
  for (const { subject, before } of queue) {
    const note = (skip: Omit<Skip, "order">): void => {
      const isNew = !skipped.some((old) => old.reason === skip.reason && old.detail === skip.detail);
      if (isNew) skipped.push({ ...skip, order: before.length + 1 });
    };
    const attempts = (modes ?? MODES).map((mode) => derivativeOf(subject, mode));
    const derivatives = attempts.flatMap((attempt) => (isLeft(attempt) ? [] : [attempt.right]));
    const result = checkOrder({ subject, derivatives, tolerance, random }, point, before);
    if (result.fault) return { fault: result.fault, checked, skipped, confirmed };
    // A rule that one mode refuses may have failed in the other, which says more.
    for (const { left: refusal } of attempts.filter(isLeft)) {
      if (!refusal.isExpected || modes || (derivatives.length === 0 && before.length === 0)) throw refusal.error;
      note({ reason: "noMode", input: undefined, output: undefined, detail: refusal.error.message });
    }
    confirmed += result.confirmed;
    for (const { reason, direction, gauge } of result.excused) {
      if (!skipped.some((old) => old.reason === reason)) note({ reason, ...entryOf(subject, direction, gauge) });
    }
    for (const derivative of derivatives) {
      const applied = [...before, derivative.mode];
      checked.push(applied);
      if (applied.length < order)
        queue.push({ subject: derivative.asSubject(weightsFor(derivative, random)), before: applied });
    }
  }
  return { fault: undefined, checked, skipped, confirmed };
}
