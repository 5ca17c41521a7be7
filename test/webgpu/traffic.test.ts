/** What a call asks of the device, counted. */
import { add, array, grad, jit, matmul, mul, ones, reshape, stopGradient, sub, sum, tanh, tree } from "cotangent";
import { square, useBackend, zeros, type NDArray } from "cotangent";
import { beforeAll, expect, test } from "vitest";
import { count, intercept } from "../support/counters.js";
import { describeOnGpu } from "../support/gpu.js";
import { whole } from "./agreement.js";

const MIB = 2 ** 20;
/** What garbage may grow to on a device with WebGPU's default limits. */
const BUDGET = 64 * MIB;

describeOnGpu("traffic", () => {
  beforeAll(() => intercept("GPUAdapter.requestDevice", (original) => original()));
  beforeAll(() => useBackend("webgpu"));

  test("a warm spin-glass call uploads x once, and nothing else", async () => {
    const n = 40;
    const energy = (x: NDArray, J: NDArray): NDArray => {
      const fixed = stopGradient(x);
      return sum(mul(mul(mul(J, reshape(x, [n, 1, 1])), reshape(fixed, [n, 1])), fixed));
    };
    const [force, J] = [jit(grad(energy)), array(new Float32Array(n ** 3).fill(1), { shape: [n, n, n] })];
    const call = () => force(array(new Float32Array(n).fill(1)), J).data();
    expect(await call()).toEqual(new Float32Array(n).fill(n * n));
    const counts = await count(call);
    expect(counts).toMatchObject({ uploads: [4 * n], submits: 1, reads: 1, shaders: 0 });
    expect(counts.dispatches).toBeLessThanOrEqual(2);
    expect(Math.max(...counts.allocations)).toBeLessThanOrEqual(256);
  });

  test("an array is uploaded once, whichever functions read it, and read back once", async () => {
    const x = whole([1000]);
    const { uploads, reads } = await count(async () => {
      const y = add(mul(x, x), tanh(x));
      await Promise.all([y.data(), y.data()]);
      y.dataSync();
    });
    expect({ uploads, reads }).toEqual({ uploads: [4000], reads: 1 });
  });

  test("small calls share a submit with the read that ends them", async () => {
    const [f, x] = [jit((y: NDArray) => sum(tanh(y))), whole([16])];
    await f(x).data();
    const counts = await count(() => Array.from({ length: 20 }, () => f(x))[19].data());
    expect(counts).toMatchObject({ submits: 1, dispatches: 20, uploads: [] });
  });

  test("a changing plain number costs four bytes, and no read, shader or second submit", async () => {
    const [f, x] = [jit((y: NDArray, rate: number) => mul(sum(y), rate)), ones([100])];
    await f(x, 0.5).data();
    expect(await count(() => f(x, 0.25))).toMatchObject({ submits: 1, uploads: [4], reads: 0, shaders: 0 });
    const scaled = [0.5, 1.5, 2.5].map((rate) => f(x, rate));
    expect(await Promise.all(scaled.map(async (y) => (await y.data())[0]))).toEqual([50, 150, 250]);
  });

  test("arrays pass between backends in both directions, without an await", async () => {
    const [onCpu, onGpu] = (["wasm", "webgpu"] as const).map((backend) => jit((x: NDArray) => add(x, 1), { backend }));
    expect(await onGpu(onCpu(onGpu(onCpu(onGpu(array([0, 10])))))).data()).toEqual(Float32Array.of(5, 15));
  });

  test("5,000 training steps allocate a bounded amount", async () => {
    const [x, y] = [whole([2, 4], -1, 1), whole([2, 64])];
    const loss = ([w]: NDArray[]): NDArray => sum(square(sub(matmul(x, w), y)));
    const step = jit((params: NDArray[]) => tree.map((w, g) => sub(w, mul(g, 1e-2)), params, grad(loss)(params)));
    let params: NDArray[] = [zeros([4, 64])];
    const { allocations } = await count(() => {
      for (let i = 0; i < 5000; i++) params = step(params);
      return params[0].ready();
    });
    expect((await loss(params).data())[0]).toBeLessThan(1e-3);
    expect(allocations.reduce((total, bytes) => total + bytes)).toBeLessThan(BUDGET / 8);
  });

  test.each([
    ["never awaits", undefined],
    ["awaits only resolved promises", () => Promise.resolve()],
    ["reads a result each turn", (x: NDArray) => x.slice(0).data()],
  ])("memory stays bounded in a loop that %s", async (_, pause) => {
    const [turns, next] = [Math.ceil((3 * BUDGET) / (4 * MIB)), jit((x: NDArray) => add(x, 1))];
    let x: NDArray = zeros([MIB]);
    const { allocations } = await count(async () => {
      for (let i = 0; i < turns; i++) {
        x = next(x);
        if (pause) await pause(x);
      }
      await x.ready();
    });
    expect(x.dataSync()[MIB - 1]).toBe(turns);
    expect(allocations.reduce((total, bytes) => total + bytes, 0)).toBeLessThan(1.25 * BUDGET);
  });

  test("arrays in use may outgrow the budget, and none is written over", async () => {
    const [count, x] = [Math.ceil((1.5 * BUDGET) / (4 * MIB)), zeros([MIB])];
    const kept = Array.from({ length: count }, (_, i) => add(x, i));
    const firsts = await Promise.all(kept.map(async (y) => (await y.slice(0).data())[0]));
    expect(firsts).toEqual(kept.map((_, i) => i));
  });
});
