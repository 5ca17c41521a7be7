/** Runs a synchronous loop that frees nothing, and prints the most resident memory in each quarter of it. */
import {
  grad,
  jit,
  linspace,
  mean,
  sin,
  square,
  sum,
  tanh,
  useBackend,
  type BackendName,
  type NDArray,
} from "cotangent";
import type { LongRun } from "../sections/footprint.js";

const [name, backend] = process.argv.slice(2) as [LongRun, BackendName];
await useBackend(backend);

const scattered = (rows: number, columns: number): NDArray =>
  sin(linspace(0, 1e4, rows * columns))
    .reshape([rows, columns])
    .div(Math.sqrt(rows));

function training(wrap: (step: (weights: NDArray[]) => NDArray[]) => typeof step): () => void {
  const [x, y] = [scattered(32, 128), scattered(32, 10)];
  const loss = ([w1, w2]: NDArray[]): NDArray => mean(square(tanh(x.matmul(w1)).matmul(w2).sub(y)));
  const step = wrap((old) => grad(loss)(old).map((slope, i) => old[i].sub(slope.mul(0.01))));
  let weights = [scattered(128, 128), scattered(128, 10)];
  return () => void (weights = step(weights));
}

function resizing(): (turn: number) => void {
  const f = jit(grad((x: NDArray) => sum(square(tanh(x)))));
  return (turn) => void f(linspace(0, 1, 10_000 + turn)).dataSync();
}

const [turns, body] =
  name === "sizes"
    ? [2000, resizing()]
    : [10_000, training(name === "compiled" ? (step) => jit(step) : (step) => step)];
const peaks = [0, 0, 0, 0];
for (let turn = 0; turn < turns; turn++) {
  body(turn);
  const quarter = Math.floor((4 * turn) / turns);
  if (turn % 10 === 0) peaks[quarter] = Math.max(peaks[quarter], process.memoryUsage.rss());
}
console.log(JSON.stringify(peaks));
