/** The choice of step lengths, which is never differentiated. */
import { abs, exp, less, lessEqual, log, maximum, minimum, pow, sqrt, square, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { totalSize } from "../../core/shape.js";
import { across, ERROR_POWER, type Rates, type State, type Step } from "./method.js";

export interface Tolerance {
  readonly rtol: number;
  readonly atol: State;
}

const SAFETY = 0.9;
const MOST_SHRINKAGE = 0.2;

export const scalesOf = ({ rtol, atol }: Tolerance, sizes: State): State =>
  across((size, floor) => abs(size).mul(rtol).add(floor), sizes, atol);

/** The mean square of `x`, in units of `scales`. */
export const meanSquare = (x: State, scales: State): NDArray =>
  across((part, scale) => square(part.div(scale)).sum(), x, scales)
    .reduce((total, part) => total.add(part))
    .div(Math.max(1, totalSize(x)));

/** The square of the error of a step, relative to the tolerance. It is NaN if the step is not finite. */
export function errorOf(tolerance: Tolerance, start: State, { y, errors }: Step): NDArray {
  const sizes = across((from, to) => maximum(abs(from), abs(to)).add(to.sub(to)), start, y);
  const scales = scalesOf(tolerance, sizes);
  return errors.map((error) => meanSquare(error, scales)).reduce((a, b) => maximum(a, b));
}

export const isAcceptable = (error: NDArray): NDArray => lessEqual(error, 1);

/** How much longer the next step should be. */
export function resizing(error: NDArray, growth: NDArray): NDArray {
  // A few digits are enough, and an exact power would take as long as the step of a small system.
  const power: NDArray = exp(log(error.astype("float32")).mul(-0.5 / ERROR_POWER));
  const ideal: NDArray = minimum(power.mul(SAFETY).astype(error.dtype), growth);
  return where(less(MOST_SHRINKAGE, ideal), ideal, MOST_SHRINKAGE);
}

/** A first step that keeps the first two terms of the Taylor series small (Hairer, Nørsett and Wanner, II.4). */
export function firstStep(
  rates: Rates,
  tolerance: Tolerance,
  t: NDArray,
  y: State,
  slope: State,
  span: NDArray,
): NDArray {
  const scales = scalesOf(tolerance, y);
  const sizeOf = (x: State): NDArray => sqrt(meanSquare(x, scales)).astype(t.dtype);
  const [size, speed, whole] = [sizeOf(y), sizeOf(slope), abs(span)];
  const guess: NDArray = minimum(
    where(less(minimum(size, speed), 1e-5), whole.mul(1e-6), size.div(speed).mul(0.01)),
    whole,
  );
  const h: NDArray = where(less(span, 0), guess.neg(), guess);
  const later = rates(
    t.add(h),
    across((from, k) => from.add(k.mul(h.astype(k.dtype))), y, slope),
  );
  const bend: NDArray = sizeOf(across((after, before) => after.sub(before), later, slope)).div(guess);
  const length: NDArray = minimum(guess.mul(100), pow(maximum(speed, bend).mul(100), -1 / ERROR_POWER));
  return where(less(0, length), length, whole.mul(1e-6));
}
