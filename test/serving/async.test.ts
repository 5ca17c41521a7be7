/** `compile` and `async`, on each backend that needs no GPU. */
import * as ct from "cotangent";
import { add, arange, array, at, debug, exp, full, jit, matmul, mul, ones, sum, whileLoop, zeros } from "cotangent";
import type { NDArray } from "cotangent";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Runner } from "../../backends/wasm/runner.js";
import { detectPlatform } from "../../backends/wasm/runtime/platform.js";

describe.each(["wasm", "native", "reference", "gpujs:webasm"] as const)("on %s", (backend) => {
  test("async gives the bits of a call, ready to read, and compile leaves nothing to trace or run", async () => {
    const body = vi.fn((x: NDArray, { scale }: { scale: number }) => ({ y: exp(mul(x, scale)), x, none: zeros([0]) }));
    const [f, x] = [jit(body, { backend }), ct.linspace(0, 1, 9000)];
    expect(await f.compile(x, { scale: 0.5 })).toBeUndefined();
    const later = await f.async(x, { scale: 0.25 });
    expect(later.y.dataSync()).toEqual(await f(x, { scale: 0.25 }).y.data());
    expect([later.x.dataSync(), later.none.shape]).toEqual([x.dataSync(), [0]]);
    expect(body).toHaveBeenCalledTimes(1);
  });

  test("an error rejects only its own call", async () => {
    const f = jit((x: NDArray) => add(debug.assert(ct.all(ct.greater(x, 0)), "not positive", x), ones([2])), {
      backend,
    });
    const calls = [
      [1, 2],
      [1, -2],
      [1, 2, 3],
      [3, 4],
    ].map((list) => f.async(array(list)));
    const outcomes = await Promise.all(
      calls.map((call) =>
        call.then(
          (y) => y.toArray(),
          (error) => error.name,
        ),
      ),
    );
    expect(outcomes).toEqual([[2, 3], "AssertionError", "ShapeError", [4, 5]]);
  });
});

describe.each(["wasm", "native"] as const)("beside this thread, on %s", (backend) => {
  test("concurrent calls of mixed shapes are right, with blocking calls among them", async () => {
    const weights = ct.mod(arange(128 * 128).reshape([128, 128]), 7).astype("float32");
    const f = jit((x: NDArray) => matmul(x, weights), { backend });
    const inputs = Array.from({ length: 60 }, (_, i) => full([[1, 70, 600][i % 3], 128], i + 0.5));
    const results = await Promise.all(inputs.map((x) => f.async(x).then((y) => [y, f(x)])));
    results.forEach(([y, blocking], i) => {
      expect(ct.all(ct.equal(y, blocking)).item()).toBe(true);
      expect(y.slice(-1, 0).item()).toBe((i + 0.5) * sum(weights.T.slice(0)).item());
    });
  });

  test("timers fire while a call runs, and updates in place do not reach it", async () => {
    const size = 20_000;
    const write = jit((x: NDArray, i: number) => at(x, i).set(5), { backend });
    const repeatedSum = (x: NDArray, count: number) =>
      whileLoop(
        ([i]) => ct.less(i, count),
        ([i, total]) => [add(i, 1), ct.maximum(total, sum(ct.maximum(x, ct.neg(i))))],
        [array(0), array(0)] as NDArray[],
      )[1];
    const f = jit(repeatedSum, { backend });
    let x = write(write(ones([size]), 0), 1);
    await f.async(x, 1);
    x = write(write(x, 2), 3);
    let updates = 0;
    const timer = setInterval(() => (x = write(x, 4 + updates++)), 0);
    const total = await f.async(x, 30_000).finally(() => clearInterval(timer));
    expect(updates).toBeGreaterThan(1);
    expect([total.item(), sum(x).item()]).toEqual([size + 16, size + 4 * (4 + updates)]);
  });

  test("a call that updates its argument leaves the argument as it was", async () => {
    const [f, x] = [jit((y: NDArray, i: number) => at(y, i).add(1), { backend }), zeros([10_000])];
    await f.compile(x, 0);
    const results = await Promise.all([f.async(x, 1), f.async(f(x, 2), 2)]);
    expect([x, ...results].map((y) => y.slice([0, 3]).toArray())).toEqual([
      [0, 0, 0],
      [0, 1, 0],
      [0, 0, 2],
    ]);
  });
});

test("on wasm, a call too large for the memory rejects alone, and weights cross once", async () => {
  const weights = ones([50_000]);
  const f = jit((x: NDArray) => sum(mul(x, weights)));
  const huge = jit((x: NDArray) => [add(zeros([2 ** 30]), x), mul(ones([2 ** 30]), x)]);
  await f.async(full([50_000], 1));
  const post = vi.spyOn(process.getBuiltinModule("node:worker_threads").Worker.prototype, "postMessage");
  onTestFinished(() => post.mockRestore());
  const failure = expect(huge.async(array(1))).rejects.toThrow(/needs 8.00 GiB/);
  const totals = await Promise.all(Array.from({ length: 40 }, (_, i) => f.async(full([50_000], i))));
  await failure;
  expect(totals.map((total) => total.item())).toEqual(totals.map((_, i) => 50_000 * i));
  // After the frame, each request holds its own input alone, and reuses the room of the last.
  expect(new Set(post.mock.calls.map(([{ writes }]) => writes.length))).toEqual(new Set([2]));
  expect(new Set(post.mock.calls.slice(-20).map(([{ end }]) => end)).size).toBe(1);
});

test("on wasm, a worker that dies rejects its call, and the next call gets another", async () => {
  const f = jit((x: NDArray) => add(x, x));
  const post = vi.spyOn(process.getBuiltinModule("node:worker_threads").Worker.prototype, "postMessage");
  onTestFinished(() => post.mockRestore());
  post.mockImplementationOnce(function (this: { terminate(): unknown }) {
    this.terminate();
  });
  const [lost, next] = [f.async(array([1])), f.async(array([2]))];
  await expect(lost).rejects.toThrow(/the thread that runs async calls failed/);
  expect((await next).toArray()).toEqual([4]);
});

test("on wasm, async names the cure where there are no workers, as before Node 20.16", async () => {
  vi.stubGlobal("process", Object.create(process, { getBuiltinModule: { value: undefined } }));
  onTestFinished(() => void vi.unstubAllGlobals());
  const call = new Runner(detectPlatform).runInBackground({ inputs: [], steps: [], outputs: [] }, []);
  await expect(call).rejects.toThrow(/^wasm: an async call needs a worker.*Node 20.16/);
});

test("neither can be used inside a transform", async () => {
  const f = jit((x: NDArray) => add(x, 1));
  let pending!: Promise<unknown>;
  ct.grad((x: NDArray<[]>) => ((pending = f.async(x)), x))(1);
  await expect(pending).rejects.toThrow(/^jit.async: a transform cannot wait/);
});

test("the log says why a function compiled again", () => {
  const messages: string[] = [];
  const score = (batch: { x: NDArray }, power: number, negate: boolean) =>
    ct.pow(negate ? ct.neg(batch.x) : batch.x, power);
  const f = jit(score, { staticArgnums: 1 });
  const stop = debug.logCompiles((message) => messages.push(message));
  onTestFinished(stop);
  f({ x: ones([3]) }, 2, false);
  f({ x: zeros([3]) }, 2, false);
  f({ x: ones([4]) }, 2, false);
  f({ x: ones([3]) }, 3, true);
  jit(score, { staticArgnums: 1 })({ x: ones([3]) }, 2, false);
  stop();
  f({ x: ones([5]) }, 2, false);
  expect(messages.map((message) => message.replace("jit: compiling score, as ", ""))).toEqual([
    "this is its first call",
    "args[0].x is float32[4], and was float32[3]",
    "args[2] is true, and was false; the static args[1] is 3, and was 2",
    "this is a new jit of the same code; call jit once, and keep what it gives",
  ]);
});

test("the log tells strict calls apart, and functions whose source cannot be read", () => {
  const messages: string[] = [];
  onTestFinished(debug.logCompiles((message) => messages.push(message)));
  const [f, g] = [jit(ct.sum.bind(null)), jit(ct.mean.bind(null))];
  for (const each of [f, g, ct.grad(f, { strict: true })]) each(ones([3]));
  expect(messages).toEqual([
    "jit: compiling bound sum, as this is its first call",
    "jit: compiling bound mean, as this is its first call",
    "jit: compiling bound sum, as strict is on, and was off",
  ]);
});

test("the example's service compiles nothing once it is up", async () => {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  await import("../../examples/service.js");
  expect(log).toHaveBeenCalledWith("40 texts of as many lengths were served by 3 programs");
});
