// Fits exponential growth and a yearly cycle to the Mauna Loa record, with standard errors from the Jacobian.
import assert from "node:assert/strict";
import { array, cos, diagonal, exp, jacfwd, linalg, optim, sqrt, type NDArray } from "cotangent";
import { carbonDioxide } from "./support/datasets.js";

const { years, ppm } = carbonDioxide();
const NAMES = ["baseline (ppm)", "excess in 2000 (ppm)", "growth (1/year)", "amplitude (ppm)", "peak (year)"];

function residuals([baseline, excess, growth, amplitude, peak]: NDArray<[5], "float64">) {
  const trend = exp(years.sub(2000).mul(growth)).mul(excess).add(baseline);
  const season = cos(years.sub(peak).mul(2 * Math.PI)).mul(amplitude);
  return trend.add(season).sub(ppm);
}

const fit = await optim.leastSquares(residuals, array([280, 50, 0.05, 1, 0.25], { dtype: "float64" }), {
  callback: ({ iterations, value }) =>
    console.log(`step ${iterations}: half the sum of squares is ${value.toFixed(3)}`),
});
assert.ok(fit.converged, fit.reason);

// The covariance is s² (JᵀJ)⁻¹. It takes the errors to be independent; these run in streaks, so it is a lower bound.
const jacobian = jacfwd(residuals)(fit.x);
const variance = (2 * fit.value) / (ppm.size - NAMES.length);
const errors = sqrt(diagonal(linalg.inv(jacobian.T.matmul(jacobian))).mul(variance)).toArray();

fit.x.toArray().forEach((estimate, i) => {
  console.log(`${NAMES[i].padEnd(22)} ${estimate.toPrecision(5).padStart(9)} ± ${errors[i].toPrecision(2)}`);
});
console.log(`${ppm.size} months are fitted to within ${Math.sqrt(variance).toFixed(2)} ppm`);
assert.ok(variance < 2);
