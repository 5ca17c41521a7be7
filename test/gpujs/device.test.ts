/** What the webgpu mode asks of its device, and what it does when the device fails. */
import * as ct from "cotangent";
import { add, array, BackendError, grad, jit, less, mul, ones, sub, sum, useBackend, type NDArray } from "cotangent";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { count, intercept, seen } from "../support/counters.js";
import { describeOnGpu } from "../support/gpu.js";
import { wholeNumbers } from "../wasm/arrays.js";
import { kernelsOf } from "./agreement.js";
import { gatherLoss, spinGlass } from "./problems.js";

const BACKEND = "gpujs:webgpu";

/** What a second call asks of the device, with one read of its result at the end. */
async function warmCall(f: (...args: NDArray[]) => NDArray, ...args: NDArray[]) {
  const compiled = jit(f);
  await compiled(...args).ready();
  let first = NaN;
  const counts = await count(async () => ([first] = await compiled(...args).data()));
  return { ...counts, first };
}

describeOnGpu("the webgpu mode", () => {
  test.each([BACKEND, "gpujs"] as const)(
    'a call to %s that has yet to load comes before a later one to "webgpu"',
    async (backend) => {
      const early = jit((x: NDArray) => add(x, 1), { backend })(array([1, 2]));
      expect(await jit((x: NDArray) => mul(x, 2), { backend: "webgpu" })(early).data()).toEqual(Float32Array.of(4, 6));
    },
  );
});

describeOnGpu("the webgpu mode, once open", () => {
  beforeEach(() => useBackend(BACKEND));

  test("a warm spin-glass call uploads x and nothing else, in one submit", async () => {
    const [n, force] = [48, jit(ct.valueAndGrad(spinGlass))];
    const couplings = array(new Float32Array(n ** 3).fill(1), { shape: [n, n, n] });
    const fresh = (): NDArray => array(new Float32Array(n).fill(1));
    expect(await force(fresh(), couplings)[1].data()).toEqual(new Float32Array(n).fill(n * n));
    expect(await count(() => force(fresh(), couplings))).toMatchObject({
      uploads: [4 * n],
      submits: 1,
      reads: 0,
      shaders: 0,
    });
  });

  test("a steady loop allocates a bounded amount, though it never awaits", async () => {
    const step = jit((w: NDArray, rate: number) => sub(w, mul(rate, grad((v: NDArray) => sum(mul(v, v)))(w))));
    let w: NDArray = ones([2 ** 22]);
    await step(w, 0.001).ready();
    // Computing is slow on a software driver, and has no bearing on what is allocated.
    onTestFinished(intercept("GPUComputePassEncoder.dispatchWorkgroups", () => {}));
    const steady = await count(async () => {
      for (let i = 0; i < 240; i++) w = step(w, 1 / (i + 999.5));
      await w.ready();
    });
    expect(steady.shaders).toBe(0);
    expect(steady.allocations.length).toBeLessThan(120);
  });

  test("a scatter-add is a kernel of gpu.js, and ids that repeat add up", async () => {
    const args = [array([1, 2]), ct.square(ct.arange(10).astype("float32")), ct.mod(ct.arange(10), 2)];
    expect(new Set(kernelsOf(BACKEND, grad(gatherLoss), args).map(({ on }) => on))).toEqual(new Set([BACKEND]));
    expect(await warmCall(grad(gatherLoss), ...args)).toMatchObject({ first: -230, reads: 1, uploads: [] });
  });

  test("a product computes several cells in each thread", () => {
    const [{ name }] = kernelsOf(BACKEND, ct.matmul, [
      wholeNumbers([64, 64], "float32"),
      wholeNumbers([64, 64], "float32"),
    ]);
    expect(name).toBe("contract [256]");
  });

  test("a loop with a large body reads nothing back, even with a branch inside", async () => {
    const turn = (i: NDArray, y: NDArray) =>
      ct.cond(
        less(i, 10),
        (z) => add(z, 2),
        (z) => sub(z, 1),
        y,
      );
    const counts = await warmCall((x) => ct.foriLoop(0, 25, turn, x), ones([2 ** 16]));
    expect(counts).toMatchObject({ first: 6, reads: 1, uploads: [] });
    expect(counts.dispatches).toBeGreaterThanOrEqual(25);
  });

  test("a while loop reads its flag once in many turns, and stops at the right one", async () => {
    const counted = (x: NDArray) =>
      ct.whileLoop(
        (y: NDArray) => less(y.slice(0), 70),
        (y: NDArray) => add(y, 1),
        x,
      );
    const counts = await warmCall(counted, ones([2 ** 16]));
    expect(counts.first).toBe(70);
    expect(counts.dispatches).toBeGreaterThanOrEqual(69);
    expect(counts.reads).toBeLessThanOrEqual(5);
  });

  test("a dispatch that fails rejects, where gpu.js alone gives zeros", async () => {
    const f = jit((x: NDArray) => mul(x, 5));
    await f(array([1])).ready();
    const restore = intercept("GPUComputePassEncoder.dispatchWorkgroups", (original) => original(2 ** 32 - 1));
    onTestFinished(restore);
    const failed = f(array([2]));
    restore();
    await expect(failed.data()).rejects.toThrow(BackendError);
    await expect(f(failed).data()).rejects.toThrow(/refused/);
    expect(await f(array([3])).data()).toEqual(Float32Array.of(15));
  });

  test("a shader that fails says why, and the next call builds it again", async () => {
    const restore = intercept("GPUDevice.createShaderModule", (original) => original({ code: "nonsense" }));
    onTestFinished(restore);
    const f = jit((x: NDArray) => mul(x, 7));
    await expect(f(array([1, 2, 3])).data()).rejects.toThrow(/^gpujs:webgpu: the kernel "map" did not compile/);
    restore();
    expect(await f(array([1, 2, 3])).data()).toEqual(Float32Array.of(7, 14, 21));
  });

  test("after the device is lost, useBackend builds the kernels on a new one", async () => {
    const [x, f] = [array([1, 2]), jit((y: NDArray) => add(y, y))];
    await f(x).ready();
    const unread = f(x);
    seen.device!.destroy();
    await expect(unread.data()).rejects.toThrow(/device was lost/);
    await expect(ct.tan(x).data()).rejects.toThrow(/device was lost/);
    await useBackend(BACKEND);
    expect(await f(x).data()).toEqual(Float32Array.of(2, 4));
  });
});
