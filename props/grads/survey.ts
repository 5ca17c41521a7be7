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
  /** With the differences, with the other mode, or about the function's value itself. */
  readonly kind: "derivative" | "transpose" | "value";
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

/** How far apart the two numbers are, for each unit of input. */
function severity({ actual, expected, direction }: Mismatch): number {
  const miss = Math.abs(actual - expected) / largestOf(direction);
  return Number.isNaN(miss) ? Infinity : miss;
}

/** A custom rule computes the function's value a second time, and may get it wrong. */
function valueMismatch({ around, tolerance }: Site, mode: Mode, computed: Float64Array): Mismatch | undefined {
  const { value, point } = around;

  const allowed = tolerance.atol + tolerance.rtol * Math.max(1, largestOf(value));
  const gauge = value.findIndex((x, i) => Number.isFinite(x) && !(Math.abs(computed[i] - x) <= allowed));
  if (gauge < 0) return undefined;
  const direction = new Float64Array(point.length);
  return { kind: "value", mode, direction, gauge, actual: computed[gauge], expected: value[gauge], error: 0 };
}

/**
 * Looks at every element of the Jacobian if neither side of it is over `mostExhaustive`, and else at random sums. It
 * stops at the first direction with a mismatch, unless it is to find the worst among few.
 */
export function survey(site: Site, mostExhaustive: number, wantsWorst = false): Survey {
  const { subject, around, derivatives, tolerance, random } = site;
  const { point, value, scales } = around;
  const [forward, reverse] = (["forward", "reverse"] as const).map((wanted) =>
    derivatives.find(({ mode }) => mode === wanted)?.at(point),
  );
  const hasFewInputs = point.length <= mostExhaustive;
  const directions = probes(subject.inputs, scales, hasFewInputs, random);
  const finite = value.map((x) => Number(Number.isFinite(x)));
  const rows = reverse ? probes(subject.outputs, finite, hasFewInputs && value.length <= mostExhaustive, random) : [];

  const mismatches: Mismatch[] = [];
  const productOf = (mode: Mode, [computed, product]: readonly Float64Array[]): Float64Array => {
    const mismatch = valueMismatch(site, mode, computed);
    if (mismatch) mismatches.push(mismatch);
    return product;
  };
  const gradients = rows.map((row) => productOf("reverse", reverse!(row)));
  const excused: Survey["excused"][number][] = finite.includes(0)
    ? [{ reason: "notFinite", gauge: finite.indexOf(0) }]
    : [];
  const finiteCount = finite.reduce((count, flag) => count + flag, 0);
  let confirmed = 0;

  for (const direction of directions) {
    const tangent = forward ? productOf("forward", forward(direction)) : new Float64Array();
    const slopes = new Float64Array(tangent.length + rows.length);
    slopes.set(tangent);
    gradients.forEach((gradient, k) => (slopes[tangent.length + k] = read(direction, gradient)));
    const gaugeAt = (claim: number): Gauge => (claim < tangent.length ? claim : rows[claim - tangent.length]);
    const disputes = judge(around.along(direction), { slopes, gaugeAt }, tolerance);
    confirmed += (forward ? finiteCount : 0) + rows.length - disputes.length;
    for (const { claim, analytic, slope, verdict } of disputes) {
      const [mode, gauge] = [claim < tangent.length ? "forward" : "reverse", gaugeAt(claim)] as const;
      const numbers = { actual: analytic, expected: slope.value, error: slope.error };
      if (verdict === "wrong") mismatches.push({ kind: "derivative", mode, direction, gauge, ...numbers });
      else excused.push({ reason: verdict, direction, gauge });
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
