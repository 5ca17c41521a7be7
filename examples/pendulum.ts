/** Recovering a pendulum's length and damping from its noisy swing, by differentiating through 10,000 RK4 steps. */
import { array, grad, jit, mean, optim, scan, sin, slice, square, stack, type NDArray } from "cotangent";
import { checkAgainstDifferences } from "./support/differences.js";
import { noise } from "./support/noise.js";
import { check, heading, note, solve } from "./support/report.js";

const [STEPS, DT, GRAVITY] = [10_000, 0.001, 9.81] as const;
type Pair = NDArray<[2], "float32">;

function rungeKutta(slope: (state: Pair) => Pair, state: Pair): Pair {
  const k1 = slope(state);
  const k2 = slope(state.add(k1.mul(DT / 2)));
  const k3 = slope(state.add(k2.mul(DT / 2)));
  const k4 = slope(state.add(k3.mul(DT)));
  return state.add(
    k1
      .add(k2.add(k3).mul(2))
      .add(k4)
      .mul(DT / 6),
  );
}

/** The angle at each step of θ'' = -(g / length) sin θ - damping θ', from rest at one radian. */
function swing([length, damping]: Pair): NDArray<[typeof STEPS], "float32"> {
  const slope = ([angle, speed]: Pair): Pair =>
    stack([speed, sin(angle).mul(-GRAVITY).div(length).sub(speed.mul(damping))]);
  return scan((state) => [rungeKutta(slope, state), slice(state, 0)], array([1, 0]), null, { length: STEPS })[1];
}

const truth = [1.2, 0.3] as const;
const observed = swing(array(truth)).add(noise([STEPS], 0.05));
const misfit = (parameters: Pair): NDArray<[]> => mean(square(swing(parameters).sub(observed)));

heading("Fitting a pendulum", "the gradient of the misfit by the length and the damping, then L-BFGS");
const guess = array([1, 0.5]);
await checkAgainstDifferences(misfit, guess, await solve(jit(grad(misfit)), guess));

const { x, iterations, converged, reason } = await optim.minimize(misfit, guess);
const [length, damping] = await x.data();
note("fit", `length ${length.toFixed(4)} m, damping ${damping.toFixed(4)} per second`);
check(converged, `it converged in ${iterations} steps: ${reason}`);
check(
  Math.hypot(length - truth[0], damping - truth[1]) < 0.005,
  `both are within 0.005 of the truth, ${truth.join(" and ")}`,
);
