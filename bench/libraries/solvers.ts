/** Times one solver problem, in a process of its own, and prints its figures. `peers/solvers.py` does the same in Python. */
import { array, exp, jit, linspace, ode, pad, sparse, stack, useBackend, valueAndGrad, vmap } from "cotangent";
import type { BackendName, NDArray } from "cotangent";
import { median } from "../process/supervise.js";

const [name, size, backend, budget, accuracy] = process.argv.slice(2);
const f64 = (data: number[]): NDArray => array(data, { dtype: "float64" });

function timeOf(call: () => NDArray): number {
  const start = performance.now();
  call().dataSync();
  return performance.now() - start;
}

function warmTime(call: () => NDArray): number {
  const [samples, start] = [new Array<number>(), performance.now()];
  while (samples.length < 5 || performance.now() - start < Number(budget)) samples.push(timeOf(call));
  return median(samples);
}

/** The time at the loosest tolerance whose answer is within `accuracy` of a far tighter one, that tolerance, and the answer. */
function atAccuracy(solverFor: (tolerance: number) => () => NDArray): number[] {
  const exact = Array.from(solverFor(1e-12)().dataSync(), Number);
  for (let digits = 4; digits < 12; digits++) {
    const call = solverFor(10 ** -digits);
    const found = Array.from(call().dataSync(), Number);
    if (found.every((x, i) => Math.abs(x - exact[i]) <= Number(accuracy) * Math.max(Math.abs(exact[i]), floor))) {
      return [warmTime(call), 10 ** -digits, ...found.slice(0, 3)];
    }
  }
  throw new Error(`no tolerance reaches an accuracy of ${accuracy}`);
}

/** Slopes pass through 0, so their errors are relative to at least 1. */
const floor = name === "predators" ? 1 : 0;

function predators(tolerance: number): () => NDArray {
  const total = ([a, b, c, d]: NDArray): NDArray => {
    const rates = (_: unknown, [x, y]: NDArray): NDArray => stack([x.mul(a.sub(b.mul(y))), y.mul(c.mul(x).sub(d))]);
    return ode
      .solve(rates, f64([1, 1]), [0, 10], { rtol: tolerance, atol: tolerance })
      .ys.slice(-1)
      .sum();
  };
  const [one, count] = [f64([1.5, 1, 1, 3]), Number(size)];
  const parameters = count === 1 ? one : one.mul(linspace(0.8, 1.2, count, { dtype: "float64" }).reshape([count, 1]));
  const both = jit(count === 1 ? valueAndGrad(total) : vmap(valueAndGrad(total))) as (p: NDArray) => NDArray[];
  return () => both(parameters)[1];
}

function robertson(tolerance: number): () => NDArray {
  const rates = (_: unknown, [a, b, c]: NDArray): NDArray => {
    const [first, second]: NDArray[] = [a.mul(0.04).sub(b.mul(c).mul(1e4)), b.mul(b).mul(3e7)];
    return stack([first.neg(), first.sub(second), second]);
  };
  const options = { stiff: true, rtol: tolerance, atol: 1e-6 * tolerance };
  const [solve, start] = [
    jit((y0: NDArray): NDArray => ode.solve(rates, y0, [0, 1e5], options).ys.slice(-1)),
    f64([1, 0, 0]),
  ];
  return () => solve(start);
}

function bratu(u: NDArray): NDArray {
  const p: NDArray = pad(u, 1);
  const down: NDArray = p.slice([2, null], [1, -1]).add(p.slice([0, -2], [1, -1]));
  return down
    .add(p.slice([1, -1], [2, null]))
    .add(p.slice([1, -1], [0, -2]))
    .sub(u.mul(4))
    .add(exp(u).mul(1e-4));
}

/** The first and the warm time of the function, and then of its Jacobian. */
function jacobian(): number[] {
  const side = Number(size);
  const u: NDArray = array(
    new Float64Array(side * side).map((_, i) => Math.sin(i)),
    { shape: [side, side] },
  );
  const [value, derivative] = [jit(bratu), jit(sparse.jacobian(bratu))];
  const calls = [() => value(u), (): NDArray => derivative(u).values];
  const firsts = calls.map(timeOf);
  return calls.flatMap((call, i) => [firsts[i], warmTime(call)]);
}

await useBackend(backend as BackendName);
console.log(
  JSON.stringify(name === "jacobian" ? jacobian() : atAccuracy(name === "predators" ? predators : robertson)),
);
