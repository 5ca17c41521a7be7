/** y[i] = tanh(0.9 y[i-1] + d[i]), filled in one element at a time, and differentiated in linear time and memory. */
import { allclose, at, currentBackend, explain, foriLoop, grad, jit, slice, sum, tanh, useBackend } from "cotangent";
import type { NDArray } from "cotangent";
import { checkAgainstDifferences } from "./support/differences.js";
import { noise } from "./support/noise.js";
import { check, heading, solve, timedOnce } from "./support/report.js";

const N = 100_000;
type Series = NDArray<[number], "float32">;

const fill = (d: Series): Series =>
  foriLoop(1, d.size, (i, y) => at(y, i).set(tanh(at(y, i.sub(1)).get().mul(0.9).add(at(d, i).get()))), tanh(d));
const total = (d: Series): NDArray<[]> => sum(fill(d));
const gradient = jit(grad(total));

heading("A loop that fills an array one element at a time", "the gradient through 100,000 indexed updates");
const drive: Series = noise([N]);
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

// Under `grad` such a loop is traced step by step, in linear time, but far more slowly than `foriLoop`.
const part: Series = slice(drive, [0, N / 10]);
const backend = currentBackend();
await Promise.all([drive.ready(), part.ready()]);
await useBackend("wasm");
const filled = await timedOnce("for loop", "for all the steps outside jit, on wasm", () => fillPlainly(drive));
const slopes = await timedOnce("its grad", "for a tenth of them", () =>
  grad((d: NDArray) => sum(fillPlainly(d)))(part),
);
const tolerance = { rtol: 1e-4, atol: 1e-5 };
check(
  allclose(filled, fill(drive), tolerance) && allclose(slopes, gradient(part), tolerance),
  "the plain loop gives the same values, and the same gradient",
);
await useBackend(backend);
