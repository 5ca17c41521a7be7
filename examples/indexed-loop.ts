/** y[i] = tanh(0.9 y[i-1] + d[i]), filled in one element at a time, and differentiated in linear time and memory. */
import { allclose, at, currentBackend, explain, foriLoop, grad, jit, sum, tanh, useBackend } from "cotangent";
import type { NDArray } from "cotangent";
import { checkAgainstDifferences } from "./support/differences.js";
import { noise } from "./support/noise.js";
import { check, heading, solve, timedOnce } from "./support/report.js";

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

// The same as an ordinary `for` loop, with no `jit`. On the CPU an update costs only the element that it writes.
function fillPlainly(d: NDArray): NDArray {
  let y = tanh(d);
  for (let i = 1; i < d.size; i++)
    y = at(y, i).set(
      tanh(
        at(y, i - 1)
          .get()
          .mul(0.9)
          .add(at(d, i).get()),
      ),
    );
  return y;
}

const backend = currentBackend();
await Promise.all([drive.ready(), answer.ready()]);
await useBackend("wasm");
const filled = await timedOnce("for loop", "outside jit, on wasm", () => fillPlainly(drive));
const slopes = await timedOnce("its grad", "with the tracing", () => grad((d: NDArray) => sum(fillPlainly(d)))(drive));
const tolerance = { rtol: 1e-3, atol: 1e-4 };
check(
  allclose(filled, fill(drive), tolerance) && allclose(slopes, answer, tolerance),
  "the plain loop gives the same values, and the same gradient",
);
await useBackend(backend);
