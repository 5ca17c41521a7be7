/** One order of derivative at one point: every mode against differences, and the modes against each other. */
import { range, sizeOf } from "../../core/shape.js";
import type { Tolerance } from "../failure.js";
import type { Leaf } from "../leaves.js";
import type { Neighbourhood } from "../numerical/line.js";
import type { Subject } from "../numerical/subject.js";
import { axisVector, largestOf, read, readSize, type Gauge } from "../numerical/vectors.js";
import { signedWeight, type Random } from "../random.js";
import type { Derivative, Mode } from "./derivative.js";
import { judge, type Excuse } from "./judge.js";
import { isRoundingOfRule, ruleMismatch } from "./rules.js";

/** A subject near a point, and the derivatives to check there. */
export interface Site {
  readonly subject: Subject;
  readonly around: Neighbourhood;
  readonly derivatives: readonly Derivative[];
  readonly tolerance: Tolerance;
  readonly random: Random;
}

/** A disagreement about `gauge · J · direction`. */
export interface Mismatch {
  /** With the differences, with the other mode, about the function's value itself, or with a multiple of itself. */
  readonly kind: "derivative" | "transpose" | "value" | "linearity";
  readonly mode: Mode;
  readonly direction: Float64Array;
  readonly gauge: Gauge;
  readonly actual: number;
  readonly expected: number;
  readonly error: number;
}

export interface Survey {
  readonly worst: Mismatch | undefined;
  readonly excused: readonly { readonly reason: Excuse; readonly direction?: Float64Array; readonly gauge: Gauge }[];
  /** How many slopes were confirmed. */
  readonly confirmed: number;
}

const MOST_DIRECTIONS = 8;
const SMALL_SHARES = [2 ** -6, 2 ** -12, 2 ** -18];
/** Both modes round alike, so they agree far more closely than either does with differences. */
const TRANSPOSE_RTOL = 1e-7;

/** Vectors that between them touch every element whose scale is not 0: one for each, or a random one for each leaf. */
function probes(leaves: readonly Leaf[], scales: Float64Array, each: boolean, random: Random): Float64Array[] {
  const isUseful = (vector: Float64Array): boolean => vector.some((x) => x !== 0);
  if (each) return Array.from(scales, (scale, i) => axisVector(scales.length, i, scale)).filter(isUseful);
  const vectors = range(Math.min(leaves.length, MOST_DIRECTIONS)).map(() => new Float64Array(scales.length));
  let i = 0;
  leaves.forEach(({ shape }, leaf) => {
    const vector = vectors[leaf % vectors.length];
    for (const end = i + sizeOf(shape); i < end; i++) vector[i] = scales[i] * signedWeight(random);
  });
  return vectors.filter(isUseful);
}

/** A direction moves each input by its own size, so small ones are lost beside large. These move the small ones alone. */
function probesOfSmall(scales: Float64Array, random: Random): Float64Array[] {
  const countBelow = (bound: number): number =>
    scales.reduce((count, scale) => count + Number(scale > 0 && scale < bound), 0);
  const bounds = SMALL_SHARES.map((share) => share * largestOf(scales));
  const counts = bounds.map(countBelow);
  return bounds
    .filter((_, i) => counts[i] > 0 && counts[i] !== counts[i - 1])
    .map((bound) => scales.map((scale) => (scale < bound ? scale * signedWeight(random) : 0)));
}

/** How far apart the two numbers are, for each unit of input. */
function severity({ actual, expected, direction }: Mismatch): number {
  const miss = Math.abs(actual - expected) / largestOf(direction);
  return Number.isNaN(miss) ? Infinity : miss;
}

/**
 * Looks at every element of the Jacobian if neither side of it is over `mostExhaustive`, and else at random sums. It
 * stops at the first direction with a mismatch, unless it is to find the worst among few.
 */
export function survey(site: Site, mostExhaustive: number, wantsWorst = false): Survey {
  const { subject, around, derivatives, tolerance, random } = site;
  const { point, value, scales } = around;
  for (const derivative of subject.hasRules ? derivatives : []) {
    const worst = ruleMismatch(site, derivative);
    if (worst) return { worst, excused: [], confirmed: 0 };
  }
  const [forward, reverse] = (["forward", "reverse"] as const).map((wanted) =>
    derivatives.find(({ mode }) => mode === wanted)?.at(point),
  );
  const hasFewInputs = point.length <= mostExhaustive;
  const directions = probes(subject.inputs, scales, hasFewInputs, random);
  if (subject.hasRules && !hasFewInputs) directions.push(...probesOfSmall(scales, random));
  const finite = value.map((x) => Number(Number.isFinite(x)));
  const rows = reverse ? probes(subject.outputs, finite, hasFewInputs && value.length <= mostExhaustive, random) : [];

  const mismatches: Mismatch[] = [];
  const gradients = rows.map((row) => reverse!(row)[1]);
  const excused: Survey["excused"][number][] = finite.includes(0)
    ? [{ reason: "notFinite", gauge: finite.indexOf(0) }]
    : [];
  const finiteCount = finite.reduce((count, flag) => count + flag, 0);
  let confirmed = 0;

  for (const direction of directions) {
    const tangent = forward ? forward(direction)[1] : new Float64Array();
    const slopes = new Float64Array(tangent.length + rows.length);
    slopes.set(tangent);
    gradients.forEach((gradient, k) => (slopes[tangent.length + k] = read(direction, gradient)));
    const gaugeAt = (claim: number): Gauge => (claim < tangent.length ? claim : rows[claim - tangent.length]);
    const disputes = judge(around.along(direction), { slopes, gaugeAt }, tolerance);
    confirmed += (forward ? finiteCount : 0) + rows.length - disputes.length;
    for (const { claim, analytic, slope, verdict } of disputes) {
      const [mode, gauge] = [claim < tangent.length ? "forward" : "reverse", gaugeAt(claim)] as const;
      const numbers = { actual: analytic, expected: slope.value, error: slope.error };
      const mismatch = { kind: "derivative", mode, direction, gauge, ...numbers } as const;
      if (verdict !== "wrong") excused.push({ reason: verdict, direction, gauge });
      else if (subject.hasRules && isRoundingOfRule(site, mismatch))
        excused.push({ reason: "noise", direction, gauge });
      else mismatches.push(mismatch);
    }
    // <Jv, w> = <v, Jᵀw> holds at a kink too, where differences say nothing.
    for (const { claim, analytic, verdict } of forward ? disputes : []) {
      if (verdict !== "kink" || claim < tangent.length) continue;
      const [gauge, gradient] = [gaugeAt(claim), gradients[claim - tangent.length]];
      const expected = read(gauge, tangent);
      const size = readSize(gauge, tangent) + readSize(direction, gradient);
      if (Math.abs(analytic - expected) > tolerance.atol + TRANSPOSE_RTOL * Math.max(size, 1e-3)) {
        mismatches.push({ kind: "transpose", mode: "reverse", direction, gauge, actual: analytic, expected, error: 0 });
      }
    }
    if (mismatches.length > 0 && !(hasFewInputs && wantsWorst)) break;
  }
  const worst = mismatches.reduce<Mismatch | undefined>((a, b) => (a && severity(a) >= severity(b) ? a : b), undefined);
  return { worst, excused, confirmed };
}
