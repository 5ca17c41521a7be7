/** out[i] = mean(values[i, lo[i]:hi[i], :]) with the ranges as data: written for one row, and mapped over them all. */
import {
  arange,
  array,
  expandDims,
  grad,
  greaterEqual,
  jit,
  less,
  logicalAnd,
  slice,
  square,
  sum,
  vmap,
  where,
  type NDArray,
} from "cotangent";
import { checkAgainstDifferences } from "./support/differences.js";
import { noise } from "./support/noise.js";
import { check, checkValues, heading, solve } from "./support/report.js";

function rangeMean(row: NDArray<[number, number]>, lo: NDArray<[]>, hi: NDArray<[]>): NDArray<[number]> {
  const positions = expandDims(arange(row.shape[0]), 1);
  const isInside = logicalAnd(greaterEqual(positions, lo), less(positions, hi));
  return sum(where(isInside, row, 0), { axis: 0 }).div(hi.sub(lo));
}
const rangeMeans = vmap(rangeMean);

let traces = 0;
function loss(values: NDArray<[256, 512, 32]>, lo: NDArray<[256]>, hi: NDArray<[256]>): NDArray<[]> {
  traces++;
  return sum(square(rangeMeans(values, lo, hi)));
}
const gradient = jit(grad(loss));

heading("A mean over a different range in each row", "the gradient of its squares, by 256 × 512 × 32 values");
const values = noise([256, 512, 32]);
const [lo, hi] = [arange(256), arange(256).mul(2).add(2)];
const answer = await solve(gradient, values, lo, hi);
await checkAgainstDifferences((x) => loss(x, lo, hi), values, answer);

traces = 0;
await gradient(values, lo.add(1), hi).ready();
check(traces === 0, "new ranges run in the same compiled program");

const means = rangeMeans(arange(200).reshape([4, 10, 5]), array([2, 1, 0, 0]), array([4, 6, 3, 9]));
await checkValues("for 0..199 in four rows, the means start at", slice(means, [], 0), [12.5, 65, 105, 170]);
