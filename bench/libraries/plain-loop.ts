/** Times one form of a plain JavaScript loop of small updates, and prints the µs of a warm `jit` call and of a step. */
import { add, at, grad, jit, linspace, ones, square, sum, useBackend, zeros } from "cotangent";
import type { BackendName, NDArray } from "cotangent";
import { median } from "../process/supervise.js";
import type { PlainLoop } from "../sections/updates.js";

const [name, length, backend] = process.argv.slice(2) as [PlainLoop, string, BackendName];
await useBackend(backend);

const size = Number(length);
const [ROUNDS, STEPS_A_ROUND] = [7, 20_000];
const ROW = 768;

function microseconds(work: () => unknown): number {
  const start = performance.now();
  work();
  return 1000 * (performance.now() - start);
}

/** A round has steps enough to include its share of the copies that updates in place make now and then. */
function timeOfStep(step: (i: number) => unknown): number {
  let i = 0;
  const round = (): void => {
    for (const end = i + STEPS_A_ROUND; i < end; i++) step(i % size);
  };
  return median(Array.from({ length: ROUNDS }, () => microseconds(round))) / STEPS_A_ROUND;
}

const copied = (y: NDArray, d: NDArray, i: number): NDArray => at(y, i).set(at(d, i).get());

const STEP_TIMES: Record<PlainLoop, (d: NDArray) => number> = {
  eager(d) {
    let y: NDArray = zeros([size]);
    return timeOfStep((i) => (y = copied(y, d, i)));
  },
  grad(d) {
    function total(x: NDArray): NDArray {
      let y: NDArray = zeros([size]);
      for (let i = 0; i < size; i++) y = copied(y, x, i);
      return sum(square(y));
    }
    return microseconds(() => grad(total)(d).dataSync()) / size;
  },
  cache() {
    const [write, row] = [jit((x: NDArray, i: number, values: NDArray) => at(x, i).set(values)), ones([ROW])];
    let cache: NDArray = zeros([size, ROW]);
    return timeOfStep((i) => (cache = write(cache, i, row)));
  },
};

const [small, call] = [ones([16]), jit((x: NDArray) => add(x, 1))];
console.log(JSON.stringify([timeOfStep(() => call(small)), STEP_TIMES[name](linspace(0, 1, size))]));
