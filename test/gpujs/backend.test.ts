/** What runs where, and what is compiled, in the modes that need no GPU. */
import * as ct from "cotangent";
import { add, arange, array, at, grad, jit, mul, ones, sum, useBackend, type NDArray } from "cotangent";
import { GPU } from "gpu.js";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { kernelsOf, type Program } from "./agreement.js";
import { gatherLoss, rangeMeans, spinGlass } from "./problems.js";

function watchCompiling() {
  const createKernel = vi.spyOn(GPU.prototype, "createKernel");
  onTestFinished(() => createKernel.mockRestore());
  return createKernel;
}

test("jit works before useBackend, and its result is read once gpu.js has loaded", async () => {
  const twice = jit((x: NDArray) => add(x, x), { backend: "gpujs:cpu" });
  const result = twice(twice(array([1, 2])));
  expect(() => result.dataSync()).toThrow(/data\(\)/);
  expect(await result.data()).toEqual(Float32Array.of(4, 8));
});

test("webgl2 says that Node has none, and is not replaced", async () => {
  const before = ct.currentBackend();
  await expect(useBackend("gpujs:webgl2")).rejects.toThrow(/^gpujs:webgl2: there is no WebGL 2 here; use/);
  await expect(jit(ct.neg, { backend: "gpujs:webgl2" })(ones([2])).data()).rejects.toThrow(ct.BackendError);
  expect(ct.currentBackend()).toBe(before);
});

test("pairwise terms are computed a tile at a time, the short last one included", async () => {
  await useBackend("gpujs:webasm");
  const [n, x] = [3581, arange(3581).astype("float32")];
  const spreads = (y: NDArray) => {
    const gaps = ct.div(ct.abs(ct.sub(ct.expandDims(y, 1), y)), 2);
    return [ct.max(gaps, { axis: 1 }), ct.max(gaps, { axis: 0 })];
  };
  expect(ct.explain(spreads)(x).peakBytes).toBeLessThan(n * n);
  const farthest = Float32Array.from({ length: n }, (_, i) => Math.max(i, n - 1 - i) / 2);
  for (const result of jit(spreads)(x)) expect(await result.data()).toEqual(farthest);
});

describe.each(["gpujs:webasm", "gpujs:cpu"] as const)("%s", (backend) => {
  beforeAll(() => useBackend(backend));
  const onHost = (f: Program, ...args: NDArray[]): string[] =>
    kernelsOf(backend, f, args).flatMap(({ name, on }) => (on === backend ? [] : [`${name.split(" ")[0]} on ${on}`]));

  test("gpu.js builds each kernel in that mode, and results can be read at once", () => {
    const createKernel = watchCompiling();
    expect(mul(array([1, 2, 3, 4, 5, 6, 7]), 3).toArray()).toEqual([3, 6, 9, 12, 15, 18, 21]);
    expect(createKernel.mock.results.map(({ value }) => `gpujs:${value.kernel.constructor.mode}`)).toEqual([backend]);
  });

  test("new values of the same shapes compile nothing, with or without jit", () => {
    const values = ct.reshape(arange(200).astype("float32"), [4, 10, 5]);
    for (const f of [rangeMeans, jit(rangeMeans)]) {
      const call = (lo: number[], hi: number[]) =>
        f(values, array(Int32Array.from(lo)), array(Int32Array.from(hi))).dataSync();
      call([0, 0, 0, 0], [1, 1, 1, 2 ** 31 - 1]);
      const createKernel = watchCompiling().mockClear();
      const means = call([2, 1, 0, 0], [4, 6, 3, 9]);
      expect([0, 5, 10, 15].map((i) => means[i])).toEqual([12.5, 65, 105, 170]);
      expect(createKernel).not.toHaveBeenCalled();
    }
  });

  test("the spin glass at n = 200 needs under 2 MB, in a reduction of several stages", () => {
    const { kernels, peakBytes } = ct.explain(ct.valueAndGrad(spinGlass))(
      ones([200]),
      array(new Float32Array(200 ** 3), { shape: [200, 200, 200] }),
    );
    expect(peakBytes).toBeLessThan(2e6);
    expect(kernels.map(({ name }) => name)).toContainEqual(expect.stringMatching(/^sum in parts/));
    expect(kernels.every(({ on, source }) => on === backend && source.startsWith("function ("))).toBe(true);
  });

  test("only float64, sorting, scatters and tiny loops run on the CPU, and explain says so", () => {
    const [x, ids] = [ones([10]), ct.mod(arange(10), 2)];
    expect(onHost((y, i) => [ct.cumsum(ct.take(y, mul(i, i))), ct.argmax(y)], x, ids)).toEqual([]);
    expect(onHost((y) => ct.sort(ct.neg(y)), x)).toEqual(["sort on wasm"]);
    expect(onHost((y) => ct.exp(y), x.astype("float64"))).toEqual(["map on wasm"]);
    expect(onHost(grad(gatherLoss), ones([2]), x, ids)).toContain("scatter on wasm");
    const fill = (y: NDArray) => ct.foriLoop(1, 10, (i, z: NDArray) => at(z, i).add(at(z, ct.sub(i, 1)).get()), y);
    expect(onHost(fill, x)).toContain("scatter on wasm");
    expect(onHost((y) => ct.scan((c: NDArray, z: NDArray) => [add(c, z), c], 0, y), x)).toContain("map on wasm");
    expect(fill(x).toArray()).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
  });

  test("a large kernel sees each new argument, whatever it kept from the last call", () => {
    const [a, b] = [1, 2].map((value) => array(new Float32Array(2 ** 20).fill(value)));
    const dot = jit((x: NDArray, y: NDArray) => sum(mul(x, y)));
    const pairs = [
      [a, a],
      [a, b],
      [b, b],
      [b, a],
      [a, a],
    ];
    expect(pairs.map(([x, y]) => dot(x, y).item() / 2 ** 20)).toEqual([1, 2, 4, 2, 1]);
  });
});

test("webasm refuses a kernel that its addresses cannot span, before allocating", () => {
  const spread = jit((x: NDArray) => add(ct.zeros([2 ** 30]), x), { backend: "gpujs:webasm" });
  expect(() => spread(ones([]))).toThrow(/^gpujs:webasm: .* over the limit .* in parts/);
});

test("a memory that cannot be had is a BackendError, and the next call works", () => {
  const spread = jit((x: NDArray) => add(ct.zeros([2 ** 21]), x), { backend: "gpujs:webasm" });
  const one = ones([]);
  const memory = vi.spyOn(WebAssembly, "Memory").mockImplementation(function () {
    throw new RangeError("no room");
  });
  onTestFinished(() => memory.mockRestore());
  expect(() => spread(one)).toThrow(/^gpujs:webasm: memory ran out \(no room\); hold fewer/);
  memory.mockRestore();
  expect(spread(one).dataSync().at(-1)).toBe(1);
});
