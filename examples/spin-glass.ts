/** The energy Σ J[i,j,k] x[i] x[j] x[k], differentiated through only the first of the three uses of x. */
import { explain, grad, jit, ones, reshape, stopGradient, sum, type NDArray } from "cotangent";
import { checkAgainstDifferences } from "./support/differences.js";
import { noise } from "./support/noise.js";
import { check, checkValues, heading, solve } from "./support/report.js";

function energy<N extends number>(x: NDArray<[N]>, couplings: NDArray<[N, N, N]>): NDArray<[]> {
  const [n] = x.shape;
  const fixed = stopGradient(x);
  return sum(
    couplings
      .mul(reshape(x, [n, 1, 1]))
      .mul(reshape(fixed, [n, 1]))
      .mul(fixed),
  );
}
const field = jit(grad(energy));

heading("One value, used three times, differentiated once", "a spin glass of 200 spins, with stopGradient");
const [spins, couplings] = [noise([200]), noise([200, 200, 200])];
const answer = await solve(field, spins, couplings);
await checkAgainstDifferences((x) => energy(x, couplings), spins, answer);

const megabytes = explain(field)(spins, couplings).peakBytes / 1e6;
check(megabytes < 2, `the 8,000,000 products are never stored: it needs ${megabytes.toPrecision(2)} MB`);

const tenOnes = [ones([10]), ones([10, 10, 10])] as const;
await checkValues("with ten ones the energy is", energy(...tenOnes), [1000]);
await checkValues("and the gradient is", field(...tenOnes), Array(10).fill(100));
