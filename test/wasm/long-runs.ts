/** Run in a process of its own. Prints how many MiB each loop's peak memory grew by after its first quarter. */
import * as ct from "cotangent";
import type { NDArray } from "cotangent";

function growthOver(steps: number, step: (i: number) => void): number {
  const peaks = [0, 0];
  for (let i = 0; i < steps; i++) {
    step(i);
    const part = i < steps / 4 ? 0 : 1;
    if (i % 20 === 0) peaks[part] = Math.max(peaks[part], process.memoryUsage.rss());
  }
  return (peaks[1] - peaks[0]) / 2 ** 20;
}

const inputs = ct.full([2, 100], 0.01);
const descend = (w: NDArray): NDArray =>
  ct.sub(w, ct.mul(0.01, ct.grad((v: NDArray) => ct.sum(ct.tanh(ct.matmul(inputs, v))))(w)));

function training(step: (w: NDArray) => NDArray): number {
  let w: NDArray = ct.zeros([100, 100]);
  return growthOver(10_000, () => (w = step(w)));
}

const total = ct.jit((x: NDArray) => ct.sum(ct.square(x)));
const growth = {
  jit: training(ct.jit(descend)),
  eager: training(descend),
  sizes: growthOver(2000, (i) => total(ct.array(new Float32Array(10_000 + i)))),
};
for (let i = 0; i < 5; i++) ct.matmul(ct.ones([300, 300]), ct.ones([300, 300]));
console.log(JSON.stringify(growth));
