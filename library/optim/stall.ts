import { converged, failed, type Ending } from "./run.js";
import { dot, largest, plusScaled } from "./vectors.js";

/** How much steeper than here the slope must be at a probe. */
const STEEPER = 10;
/** Each probe is this much nearer than the last, in case that one passed over a narrow well. */
const NEARER = 8;

/**
 * Why no step from `x` lowers the objective. A short way downhill from a smooth minimum, the slope points back and is
 * far steeper. From a kink, or with a wrong derivative, it is not. Distances are relative to each parameter's size, which
 * for one that has come near 0 is guessed from its start: warily, as far enough away any bowl is steep.
 */
export async function judgeStall(
  gradientAt: (x: Float64Array) => Promise<Float64Array>,
  x: Float64Array,
  start: Float64Array,
  epsilon: number,
): Promise<Ending> {
  const farthest = Math.cbrt(epsilon);
  const guesses = start.map(Math.abs).map((size) => Math.max(Math.min(size, 1), farthest * size));
  const sizes = x.map((each, i) => Math.max(Math.abs(each), guesses[i]) || 1);
  const gradient = await gradientAt(x);
  const relative = gradient.map((slope, i) => slope * sizes[i]);
  const steepest = largest(relative) || 1;
  const downhill = relative.map((slope, i) => (-slope / steepest) * sizes[i]);
  let isFinite = true;
  for (let distance = farthest; distance > STEEPER * epsilon; distance /= NEARER) {
    const beyond = dot(await gradientAt(plusScaled(x, distance, downhill)), downhill);
    if (!Number.isFinite(beyond)) isFinite = false;
    else if (beyond >= -STEEPER * dot(gradient, downhill))
      return converged("the objective is flat to within its rounding");
  }
  return failed(
    isFinite
      ? "no step lowers the objective, yet it is not flat: it may have a kink, or a wrong derivative"
      : "the objective or its gradient is not finite just downhill of x",
  );
}
