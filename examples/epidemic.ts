// Fits an epidemic model to daily counts, by differentiating through its ODE, and gives standard errors.
// The counts are simulated, so the fit can be checked against the truth.
import assert from "node:assert/strict";
import { arange, array, diagonal, jacfwd, linalg, ode, optim, random, sqrt, type NDArray } from "cotangent";

type Scalar = NDArray<[], "float64">;
type Parameters = NDArray<[3], "float64">;

const NAMES = ["contacts a day", "recoveries a day", "first cases"];
const POPULATION = 10_000;
/** The standard deviation of a count, as a share of it. */
const NOISE = 0.05;
const days = arange(0, 60, { dtype: "float64" });

/** The number of people who are ill on each day, in the model of Kermack and McKendrick. */
function ill([contact, recovery, first]: Parameters) {
  const rates = (_: unknown, { susceptible, infected }: Record<"susceptible" | "infected", Scalar>) => {
    const infections = susceptible.mul(infected).mul(contact).div(POPULATION);
    return { susceptible: infections.neg(), infected: infections.sub(infected.mul(recovery)) };
  };
  return ode.solve(rates, { susceptible: first.neg().add(POPULATION), infected: first }, days).ys.infected;
}

const truth = array([0.5, 0.2, 5], { dtype: "float64" });
const counts = ill(truth).mul(random.normal(random.key(0), [60], { dtype: "float64" }).mul(NOISE).add(1));

const residuals = (parameters: Parameters) => ill(parameters).div(counts).sub(1);
const fit = await optim.leastSquares(residuals, array([0.4, 0.1, 1], { dtype: "float64" }), { bounds: [0, null] });
assert.ok(fit.converged, fit.reason);

// The covariance is s² (JᵀJ)⁻¹.
const jacobian = jacfwd(residuals)(fit.x);
const variance = (2 * fit.value) / (days.size - NAMES.length);
const errors = sqrt(diagonal(linalg.inv(jacobian.T.matmul(jacobian))).mul(variance)).toArray();

fit.x.toArray().forEach((estimate, i) => {
  const actual = truth.toArray()[i];
  console.log(`${NAMES[i].padEnd(17)} ${estimate.toPrecision(4)} ± ${errors[i].toPrecision(2)}, truly ${actual}`);
  assert.ok(Math.abs(estimate - actual) < 3 * errors[i] && errors[i] < 0.1 * actual);
});
console.log(`the fit took ${fit.iterations} steps, and leaves ${(100 * Math.sqrt(variance)).toFixed(1)}% of noise`);
