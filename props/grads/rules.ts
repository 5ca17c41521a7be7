/** What sets custom rules apart: they may change the function's value, may not be linear, and may round badly. */
import { range } from "../../core/shape.js";
import { totalSize } from "../leaves.js";
import { neighbourhoods } from "../numerical/line.js";
import { axisVector, largestOf, read } from "../numerical/vectors.js";
import { signedWeight } from "../random.js";
import type { Derivative } from "./derivative.js";
import type { Mismatch, Site } from "./survey.js";

/** Another formula for the value may cancel, so each element also gets this share of the largest one's tolerance. */
const SHARED_TOLERANCE = 1e-4;
/** A power of two, so that a linear rule rounds just as before. */
const FACTOR = -4;
const UNDERFLOW = 1e-290;
/** A rule's rounding is sampled this often, a step away that is just enough to set it off, and may be this much greater. */
const ROUNDING = { samples: 4, step: 2 ** -40, margin: 4, mostMiss: 1e-9 };

/** A custom rule computes the function's value a second time, and may get it wrong. */
function valueMismatch(
  { around, tolerance }: Site,
  { mode }: Derivative,
  computed: Float64Array,
): Mismatch | undefined {
  const { value, point } = around;
  const floor = SHARED_TOLERANCE * Math.max(1, largestOf(value));
  const agrees = (x: number, i: number): boolean =>
    Math.abs(computed[i] - x) <= tolerance.atol + tolerance.rtol * (Math.abs(x) + floor);
  const gauge = value.findIndex((x, i) => Number.isFinite(x) && !agrees(x, i));
  if (gauge < 0) return undefined;
  const direction = new Float64Array(point.length);
  return { kind: "value", mode, direction, gauge, actual: computed[gauge], expected: value[gauge], error: 0 };
}

/** A rule that forgets its cotangent is right where that is 1, so this tries a vector and a multiple of it. */
export function ruleMismatch(site: Site, derivative: Derivative): Mismatch | undefined {
  const { around, random, tolerance } = site;
  const { mode, takes, at } = derivative;
  const vector = new Float64Array(totalSize(takes)).map(() => signedWeight(random));
  const multiply = at(around.point);
  const [value, product] = multiply(vector);
  const wrongValue = valueMismatch(site, derivative, value);
  if (wrongValue) return wrongValue;

  const [, scaled] = multiply(vector.map((x) => FACTOR * x));
  const allowed = tolerance.atol + tolerance.rtol * Math.abs(FACTOR) * largestOf(product) + UNDERFLOW;
  const misses = product.map((x, i) => Math.abs(scaled[i] - FACTOR * x));
  if (largestOf(misses) <= allowed) return undefined;
  const worst = misses.indexOf(largestOf(misses));
  const [direction, gauge] = mode === "forward" ? [vector, worst] : [axisVector(product.length, worst), vector];
  return {
    kind: "linearity",
    mode,
    direction,
    gauge,
    actual: scaled[worst],
    expected: FACTOR * product[worst],
    error: 0,
  };
}

/** Whether a tiny miss is within the rule's own rounding, as that of `1 - 1 / (1 + exp(x))` is far below 0. */
export function isRoundingOfRule({ around, derivatives }: Site, mismatch: Mismatch): boolean {
  const { mode, direction, gauge, actual, expected } = mismatch;
  const miss = Math.abs(actual - expected);
  if (!(miss <= ROUNDING.mostMiss * largestOf(direction))) return false;
  const [vector, reading] = mode === "forward" || typeof gauge === "number" ? [direction, gauge] : [gauge, direction];
  const product = derivatives.find((derivative) => derivative.mode === mode)!.asSubject(vector);
  const { at, roughlyAt } = neighbourhoods(product)(around.point).along(direction);
  const smooth = read(reading, at(ROUNDING.step));
  return range(ROUNDING.samples).some(
    () => miss <= ROUNDING.margin * Math.abs(read(reading, roughlyAt(ROUNDING.step)) - smooth),
  );
}
