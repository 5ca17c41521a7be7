/** What hardware and its drivers do and software ones do not, counted or emulated. None of this has run on a GPU. */
import * as ct from "cotangent";
import { add, array, foriLoop, jit, ones, sin, sub, sum, useBackend, zeros, type NDArray } from "cotangent";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { LEAST_BUDGET } from "../../backends/device/budget.js";
import { currentGpu } from "../../backends/device/session.js";
import { gridOf, SAFE_LOAD, Watchdog } from "../../backends/device/watchdog.js";
import { count, exhaustAt, intercept, seen } from "../support/counters.js";
import { describeOnGpu } from "../support/gpu.js";

const pairs = (x: NDArray): NDArray => sum(sin(sub(x.reshape([-1, 1]), x)), { axis: 1 });

async function freshDevice(backend: ct.BackendName): Promise<void> {
  currentGpu()?.device.destroy();
  await useBackend(backend);
}

/** Drops every dispatch, and never says that the device has finished one sooner than a slow GPU would. */
function withoutComputing(): void {
  let now = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (now += 1e6));
  onTestFinished(() => clock.mockRestore());
  onTestFinished(intercept("GPUComputePassEncoder.dispatchWorkgroups", () => {}));
}

/** What a compiler may make of comparisons once it assumes that there is no NaN. */
const assumingNoNaN = (wgsl: string): string =>
  wgsl.replace(/(?<=\(|= |, )(\w+) ?(<=|<|==) ?([\w.]+)(?=[);,])/g, (_, a, operator, b) =>
    operator === "=="
      ? `!(((${a}) < (${b})) | ((${a}) > (${b})))`
      : `!((${a}) ${operator === "<" ? ">=" : ">"} (${b}))`,
  );

// This comes first, as until a device opens the kernels are those of a large GPU.
test("a large GPU's products have workgroups of 64 threads or more", () => {
  for (const [m, k, n] of [
    [256, 256, 256],
    [16, 4096, 16],
    [64, 64, 64],
    [2048, 512, 16],
    [128, 128, 128],
  ]) {
    const [{ source }] = ct.explain((a: NDArray, b: NDArray) => ct.matmul(a, b), { backend: "webgpu" })(
      zeros([m, k]),
      zeros([k, n]),
    ).kernels;
    expect(Number(/workgroup_size\((\d+)/.exec(source)![1])).toBeGreaterThanOrEqual(64);
  }
});

describeOnGpu("drivers", () => {
  describe.each(["webgpu", "gpujs:webgpu"] as const)("%s", (backend) => {
    test("no submit holds over 2 · 10⁸ sines until the device is timed, in a loop or in straight-line code", async () => {
      await freshDevice(backend);
      withoutComputing();
      const [huge, modest] = [zeros([32_768]), zeros([4096])];
      const loop = await count(() =>
        jit((x: NDArray) => foriLoop(0, 10, (_, y: NDArray) => pairs(y), x))(huge).ready(),
      );
      expect(loop.submits).toBeGreaterThan((10 * 32_768 ** 2) / 2e8);
      const chain = jit((x: NDArray) => Array.from({ length: 40 }).reduce<NDArray>(pairs, x));
      expect((await count(() => chain(modest).ready())).submits).toBeGreaterThan((40 * 4096 ** 2) / 2e8);
    });

    test("a NaN survives a compiler that assumes there is none", async () => {
      await freshDevice(backend);
      let rewritten = 0;
      onTestFinished(
        intercept("GPUDevice.createShaderModule", (original, _, { code }: GPUShaderModuleDescriptor) => {
          rewritten += Number(assumingNoNaN(code) !== code);
          return original({ code: assumingNoNaN(code) });
        }),
      );
      const unary = [ct.tanh, ct.erf, ct.exp, ct.expm1, ct.log, ct.cos, ct.acos, ct.sign] as ((
        x: NDArray,
      ) => NDArray)[];
      const binary = [ct.atan2, ct.pow, ct.hypot, ct.maximum, ct.logaddexp] as ((x: NDArray, y: NDArray) => NDArray)[];
      const tests = [ct.less, ct.lessEqual, ct.equal, ct.notEqual, ct.isclose] as typeof binary;
      const all = (x: NDArray, y: NDArray): NDArray[] => [
        ...unary.map((f) => f(x)),
        ...[...binary, ...tests].map((f) => f(x, y)),
        ct.isfinite(x),
        ct.jvp(ct.sin, [x], [y])[1],
      ];
      const [x, y] = [array([NaN, NaN, NaN, 1, 2]), array([0, 2, Infinity, NaN, NaN])];
      const read = (on: ct.BackendName): Promise<string[]> =>
        Promise.all(
          jit(all, { backend: on })(x, y).map(async (z) => Array.from(await z.data(), (v) => v.toFixed(3)).join()),
        );
      expect(await read(backend)).toEqual(await read("reference"));
      expect(rewritten).toBeGreaterThan(10);
    });

    test("a call that runs out of memory empties the pools and is made again, before what depends on it", async () => {
      await freshDevice(backend);
      const spread = jit((x: NDArray) => add(zeros([2 ** 22]), x));
      await jit((x: NDArray) => sum(ct.cumsum(x)))(ones([50_000])).ready();
      let destroyed = 0;
      onTestFinished(intercept("GPUBuffer.destroy", (original) => (destroyed++, original())));
      exhaustAt(2 ** 24);
      expect(await spread(array(3)).slice(-1).data()).toEqual(Float32Array.of(3));
      expect(destroyed).toBeGreaterThan(1);
    });
  });

  test("the budget starts low whatever the limits say, grows while calls wait, and not after memory ran out", async () => {
    await freshDevice("webgpu");
    onTestFinished(intercept("GPUComputePassEncoder.dispatchWorkgroups", () => {}));
    const [gpu, next] = [currentGpu()!, jit((x: NDArray) => add(x, 1))];
    const loop = (): Promise<unknown> =>
      Array.from({ length: 100 })
        .reduce<NDArray>((x) => next(x), zeros([2 ** 18]))
        .ready();
    expect(gpu.budgetBytes).toBe(LEAST_BUDGET);
    await loop();
    expect(gpu.budgetBytes).toBe(2 * LEAST_BUDGET);
    exhaustAt(2 ** 24);
    await next(zeros([2 ** 22])).ready();
    await loop();
    expect(gpu.budgetBytes).toBe(LEAST_BUDGET);
  });

  test("in Firefox, a read is hurried on by empty submits, which then stop", async () => {
    const { findGpu } = await import("../../backends/device/adapter.js");
    vi.stubGlobal("navigator", { gpu: await findGpu("test"), userAgent: "Mozilla/5.0 Gecko/20100101 Firefox/141.0" });
    onTestFinished(() => void vi.unstubAllGlobals());
    await freshDevice("webgpu");
    // As there, but that no timer ever comes to the rescue.
    let poll = (): void => {};
    onTestFinished(
      intercept("GPUQueue.submit", (original, _, list: unknown[]) => (list.length > 0 || poll(), original(list))),
    );
    onTestFinished(
      intercept("GPUBuffer.mapAsync", async (original, _, ...args: unknown[]) => {
        await original(...args);
        await new Promise<void>((resolve) => (poll = resolve));
      }),
    );
    expect(await jit((x: NDArray) => add(x, x))(ones([2])).data()).toEqual(Float32Array.of(2, 2));
    expect((await count(() => new Promise((resolve) => setTimeout(resolve, 20)))).submits).toBe(0);
    seen.device!.destroy();
  });
});

test("a device that is timed as fast gets long submits, and work that it may skip does not count", async () => {
  let [submits, now] = [0, 0];
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  const submit = (): void => (submits++, watchdog.submitted(() => Promise.resolve().then(() => (now += 0.1))));
  const watchdog = new Watchdog(submit);
  const submitsFor = async (mayBeSkipped: boolean): Promise<number> => {
    submits = 0;
    watchdog.launch({ load: 10 * SAFE_LOAD, rows: 10, mayBeSkipped }, () => {});
    submit();
    await new Promise((resolve) => setTimeout(resolve, 0));
    return submits;
  };
  expect([await submitsFor(true), await submitsFor(false), await submitsFor(false)]).toEqual([10, 10, 1]);
});

test("a grid covers its groups, within the limits, in rows that are each safe", () => {
  for (const groups of [1, 7, 1000, 65_535, 65_536, 2 ** 23 + 1]) {
    for (const load of [0, 1, 3.5 * SAFE_LOAD, 1e5, 1e9]) {
      const [columns, rows] = gridOf(groups, load, 65_535);
      expect(Math.max(columns, rows)).toBeLessThanOrEqual(65_535);
      expect([columns * rows >= groups, columns * (rows - 1) < groups]).toEqual([true, true]);
      if (columns > Math.ceil(groups / 65_535)) expect(load / rows).toBeLessThanOrEqual(SAFE_LOAD);
    }
  }
});
