/** Serves warm calls of mixed shapes, blocking and then with `async`, and prints the ms of the longest stall and of a call. */
import { foriLoop, full, jit, matmul, random, tanh, useBackend, type BackendName, type NDArray } from "cotangent";
import { setImmediate } from "node:timers/promises";
import { median } from "../process/supervise.js";

await useBackend(process.argv[2] as BackendName);

const [WIDTH, LAYERS, ROUNDS] = [512, 24, 5];
const weights = random.normal(random.key(0), [WIDTH, WIDTH]).mul(WIDTH ** -0.5);
const encode = jit((x: NDArray) => foriLoop(0, LAYERS, (_, y: NDArray): NDArray => tanh(matmul(y, weights)), x));
const requests = [64, 256, 1024].map((rows) => full([rows, WIDTH], 0.5));

/** The longest that a 1 ms timer had to wait in a round, and the time of a call. Each is the median of the rounds. */
async function measure(serve: () => Promise<unknown>): Promise<number[]> {
  const rounds: number[][] = [];
  await serve();
  while (rounds.length < ROUNDS) {
    const start = performance.now();
    let [last, longest] = [start, 0];
    const tick = (): void => void ([longest, last] = [Math.max(longest, performance.now() - last), performance.now()]);
    const timer = setInterval(tick, 1);
    await serve();
    tick();
    clearInterval(timer);
    rounds.push([longest, (last - start) / requests.length]);
  }
  return [0, 1].map((i) => median(rounds.map((round) => round[i])));
}

const blocking = await measure(async () => {
  for (const x of requests) {
    encode(x).dataSync();
    // Two, so that the timers run in between.
    await setImmediate().then(setImmediate);
  }
});
const free = await measure(() => Promise.all(requests.map(async (x) => (await encode.async(x)).dataSync())));
console.log(JSON.stringify([...blocking, ...free]));
