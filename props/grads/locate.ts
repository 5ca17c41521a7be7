/** Narrows a mismatch down to one element of the Jacobian, and asks whether the point itself is to blame. */
import { slopesAlong } from "../numerical/extrapolate.js";
import type { Neighbourhood } from "../numerical/line.js";
import { axisVector, minus, read, shifted, soleElement, type Gauge } from "../numerical/vectors.js";
import { signedWeight } from "../random.js";
import { judge } from "./judge.js";
import type { Mismatch, Site } from "./survey.js";

const SEARCH_STEP = 2 ** -20;
const NUDGE = 2 ** -10;

/** The position that is left after keeping, again and again, the half of a vector that misses by more. */
function bisect(vector: Float64Array, missOf: (part: Float64Array) => number): number {
  let [start, end] = [vector.findIndex((x) => x !== 0), vector.findLastIndex((x) => x !== 0) + 1];
  const missBetween = (from: number, to: number): number => {
    const part = new Float64Array(vector.length);
    part.set(vector.subarray(from, to), from);
    const miss = Math.abs(missOf(part));
    return Number.isNaN(miss) ? Infinity : miss;
  };
  while (end - start > 1) {
    const middle = (start + end) >>> 1;
    if (missBetween(start, middle) >= missBetween(middle, end)) end = middle;
    else start = middle;
  }
  return start;
}

/** The same mismatch for one input and one output, if one alone shows it. */
export function narrowed({ around, derivatives, tolerance }: Site, mismatch: Mismatch): Mismatch {
  const { kind, mode } = mismatch;
  const isNarrow = soleElement(mismatch.direction) !== undefined && soleElement(mismatch.gauge) !== undefined;
  if (kind !== "derivative" || isNarrow) return mismatch;
  const multiply = derivatives.find((derivative) => derivative.mode === mode)!.at(around.point);
  const claimed = (gauge: Gauge): ((direction: Float64Array) => number) => {
    if (typeof gauge === "number" && mode === "forward") return (direction) => multiply(direction)[1][gauge];
    const [, gradient] = multiply(typeof gauge === "number" ? axisVector(around.value.length, gauge) : gauge);
    return (direction) => read(direction, gradient);
  };
  const step = SEARCH_STEP * around.along(mismatch.direction).reach;
  const measured = (direction: Float64Array): ((gauge: Gauge) => number) => {
    const { at } = around.along(direction);
    const rise = minus(at(step), at(-step));
    return (gauge) => read(gauge, rise) / (2 * step);
  };

  const claim = claimed(mismatch.gauge);
  const input = bisect(mismatch.direction, (part) => claim(part) - measured(part)(mismatch.gauge));
  const direction = axisVector(around.point.length, input, around.scales[input]);
  const column = measured(direction);
  const gauge =
    typeof mismatch.gauge === "number"
      ? mismatch.gauge
      : bisect(mismatch.gauge, (part) => claimed(part)(direction) - column(part));
  const slopes = Float64Array.of(claimed(gauge)(direction));
  const [dispute] = judge(around.along(direction), { slopes, gaugeAt: () => gauge }, tolerance);
  if (dispute?.verdict !== "wrong") return mismatch;
  return { kind, mode, direction, gauge, actual: slopes[0], expected: dispute.slope.value, error: dispute.slope.error };
}

/** Whether slopes add up as a derivative's do. The median of three equal numbers has no kink along any one line. */
export function isDifferentiable({ around, random, tolerance }: Site, { direction, gauge }: Mismatch): boolean {
  const aside = around.scales.map((scale) => (scale * signedWeight(random)) / 4);
  const lines = [shifted(aside, 1, direction), shifted(aside, -1, direction), direction].map(around.along);
  const slopes = lines.map((line) => slopesAlong(line, [gauge])[0]);
  const [ahead, behind, own] = slopes.map(({ value }) => value);
  const allowed = slopes.reduce((total, { value, error }) => total + error + tolerance.rtol * Math.abs(value), 0);
  return slopes.every(({ kind }) => kind === "smooth") && Math.abs((ahead - behind) / 2 - own) <= allowed;
}

/** A point close by that is on no kink, and that is no further outside the function's domain. */
export function nearby(
  { around: { point, value, scales }, random }: Site,
  aroundPoint: (point: Float64Array) => Neighbourhood,
): Neighbourhood | undefined {
  const sizes = scales.map((scale) => NUDGE * scale * Math.abs(signedWeight(random)));
  const signs: readonly ((x: number) => number)[] = [
    () => Math.sign(signedWeight(random)),
    () => 1,
    () => -1,
    (x) => (x > 0 ? -1 : 1),
  ];
  for (const sign of signs) {
    const around = aroundPoint(point.map((x, i) => x + sign(x) * sizes[i]));
    if (around.value.every((y, i) => Number.isFinite(y) || !Number.isFinite(value[i]))) return around;
  }
  return undefined;
}
