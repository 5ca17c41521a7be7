import * as ct from "cotangent";
import type { NDArray } from "cotangent";
import { runInNewContext } from "node:vm";
import { afterEach, describe, expect, test, vi } from "vitest";
import { Runner } from "../../backends/wasm/runner.js";
import { JOB } from "../../backends/wasm/runtime/address-map.js";
import { detectPlatform, quotaOfCores, type Platform, type StartWorker } from "../../backends/wasm/runtime/platform.js";
import { wholeNumbers } from "./arrays.js";
import { expectElements, onWasm, runnerWith, type Program } from "./compare.js";
import { untilShared } from "./until-shared.js";

const fractions = (shape: number[], seed: number): NDArray =>
  ct.div(wholeNumbers(shape, "float32", seed, -999, 999), 77);

const args = [fractions([700, 600], 1), fractions([600, 70], 2), wholeNumbers([700], "int32", 3, 0, 99)];

/** Every kind of sum that rounds, and the slow paths that call JavaScript. */
const work: Program = (a, b, ids) => [
  ct.sum(a),
  ct.sum(a, { axis: 0 }),
  ct.matmul(a, b),
  ct.matmul(ct.reshape(a, [20, -1]), ct.reshape(a, [-1, 20])),
  ct.segmentSum(ct.reshape(a, [-1, 100]), ct.repeat(ids, 6), 100),
  ct.mod(ct.sin(ct.mul(a, 1e9)), 1e-9),
];

const alone = onWasm(work, args, runnerWith(1))();

const platformWith = (changes: Partial<Platform>): Runner =>
  new Runner(() => ({ ...detectPlatform(), threads: 4, ...changes }));

afterEach(() => void vi.unstubAllEnvs());

test.each([2, 5])("%i threads give the bits that one does", async (threads) => {
  const runner = runnerWith(threads);
  const run = onWasm(work, args, runner);
  expect(await untilShared(() => expectElements(run(), alone, Object.is))).toBe(true);
  runner.machine.stop();
});

test("workers are not started for small work", () => {
  const start = vi.fn<StartWorker>();
  const run = onWasm((x) => ct.sum(ct.exp(x)), [ct.ones([1000])], platformWith({ start }));
  for (let call = 0; call < 2000; call++) run();
  expect(start).not.toHaveBeenCalled();
});

describe("the work is done on one thread where a worker", () => {
  const wordsOf = (memory: WebAssembly.Memory): Int32Array => new Int32Array(memory.buffer);
  const faults: Record<string, (memory: WebAssembly.Memory) => void> = {
    "cannot start": () => {
      throw new Error("no threads are left");
    },
    "never answers": () => {},
    "reports a failure": (memory) => void Atomics.store(wordsOf(memory), JOB.failed, 1),
    "dies inside a job": (memory) => void Atomics.add(wordsOf(memory), JOB.state, 1),
  };
  test.each(Object.keys(faults))("%s", (fault) => {
    const start = vi.fn<StartWorker>(({ memory }) => (faults[fault](memory), () => {}));
    const run = onWasm(work, args, platformWith({ start, patienceMs: 50 }));
    for (let call = 0; call < 6; call++) expectElements(run(), alone, Object.is);
    expect(start).toHaveBeenCalled();
    expect(start.mock.calls.length).toBeLessThanOrEqual(3);
  });
});

test("a run that is terminated leaves earlier arrays whole, and later runs right", () => {
  const [a, b] = args;
  const earlier = ct.add(a, a);
  const endless = ct.jit((x: NDArray) => ct.whileLoop((y) => ct.lessEqual(ct.max(y), 1), ct.tanh, ct.tanh(x)));
  expect(() => runInNewContext("run()", { run: () => endless(a) }, { timeout: 300 })).toThrow(/timed out/);
  expectElements([ct.matmul(a, b).dataSync() as Float32Array], [alone[2]], Object.is);
  expect(ct.all(ct.equal(ct.div(earlier, 2), a)).item()).toBe(true);
});

test.each([
  ["3", 3],
  ["1000", 64],
  ...["", "0", "-2", "1.5", "many"].map((setting): [string, number] => [setting, detectPlatform().threads]),
])("COTANGENT_THREADS=%j gives %i threads", (setting, threads) => {
  vi.stubEnv("COTANGENT_THREADS", setting);
  expect(detectPlatform().threads).toBe(threads);
});

test.each([
  [{ "cpu.max": "250000 100000\n" }, 3],
  [{ "cpu.max": "max 100000\n" }, Infinity],
  [{ "cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n" }, 1],
  [{ "cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n" }, Infinity],
  [{}, Infinity],
])("a container with %j may use %d cores", (files: Partial<Record<string, string>>, cores) => {
  const read = (path: string): string =>
    files[path.replace("/sys/fs/cgroup/", "")] ?? expect.unreachable("no such file");
  expect(quotaOfCores(read)).toBe(cores);
});
