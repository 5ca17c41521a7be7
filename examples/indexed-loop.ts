/** y[i] = tanh(0.9 y[i-1] + d[i]), filled in one element at a time, and differentiated in linear time and memory. */
import { at, explain, foriLoop, grad, jit, sum, tanh, type NDArray } from "cotangent";
import { checkAgainstDifferences } from "./support/differences.js";
import { noise } from "./support/noise.js";
import { check, heading, solve } from "./support/report.js";

const N = 100_000;
type Series = NDArray<[typeof N], "float32">;

const fill = (d: Series): Series =>
  foriLoop(1, N, (i, y) => at(y, i).set(tanh(at(y, i.sub(1)).get().mul(0.9).add(at(d, i).get()))), tanh(d));
const total = (d: Series): NDArray<[]> => sum(fill(d));
const gradient = jit(grad(total));

heading("A loop that fills an array one element at a time", "the gradient through 100,000 indexed updates");
const drive = noise([N]);
const answer = await solve(gradient, drive);
await checkAgainstDifferences(total, drive, answer);

const bytes = explain(gradient)(drive).peakBytes / N;
check(bytes < 64, `it keeps ${Math.round(bytes)} bytes a step, not a copy of the array`);
