import { converged, failed, type Ending } from "./run.js";
import { dot, largest, plusScaled } from "./vectors.js";

/** How much steeper than here the slope must be at the probe. */
const STEEPER = 10;

/**
 * Why no step from `x` lowers the objective. A short way downhill from a smooth minimum, the slope points back and is
 * far steeper. From a kink, or with a wrong derivative, it is not. Distances are relative to each parameter's size.
 */
export async function judgeStall(
  gradientAt: (x: Float64Array) => Promise<Float64Array>,
  x: Float64Array,
  start: Float64Array,
  epsilon: number,
): Promise<Ending> {
  const sizes = x.map((each, i) => Math.max(Math.abs(each), Math.abs(start[i])) || 1);
  const gradient = await gradientAt(x);
  const relative = gradient.map((slope, i) => slope * sizes[i]);
  const steepest = largest(relative) || 1;
  const downhill = relative.map((slope, i) => (-slope / steepest) * sizes[i]);
  const beyond = dot(await gradientAt(plusScaled(x, Math.cbrt(epsilon), downhill)), downhill);
  if (!Number.isFinite(beyond)) return failed("the objective or its gradient is not finite just downhill of x");
  return beyond >= -STEEPER * dot(gradient, downhill)
    ? converged("the objective is flat to within its rounding")
    : failed("no step lowers the objective, yet it is not flat: it may have a kink, or a wrong derivative");
}
