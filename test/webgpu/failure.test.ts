import { add, array, BackendError, jit, mul, sum, tanh, useBackend, zeros, type NDArray } from "cotangent";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { exhaustAt, intercept, seen } from "../support/counters.js";
import { describeOnGpu } from "../support/gpu.js";

async function expectFailure(pending: Promise<unknown>, message: RegExp): Promise<void> {
  await expect(pending).rejects.toThrow(BackendError);
  await expect(pending).rejects.toThrow(message);
}

describeOnGpu("failures", () => {
  beforeEach(() => useBackend("webgpu"));

  test("an array over the device's limit fails on reading, as does what is computed from it", async () => {
    await add(array([1]), 1).data();
    const limit = seen.device!.limits.maxStorageBufferBindingSize;
    const huge = add(zeros([Math.min(limit / 4 + 4, 2 ** 31 - 1)]), 1);
    await expectFailure(sum(huge).data(), /over the device's limit of \d+ bytes.*in parts/);
    expect(await add(array([1]), 1).data()).toEqual(Float32Array.of(2));
  });

  test("a shader that fails says why, and is tried again by the next call", async () => {
    const restore = intercept("GPUDevice.createShaderModule", (original, _, { code }: GPUShaderModuleDescriptor) =>
      original({ code: `${code} nonsense` }),
    );
    onTestFinished(restore);
    const f = jit((x: NDArray) => mul(x, 7));
    await expectFailure(f(array([1, 2, 3])).data(), /could not compile the kernel "map".*nonsense.*"wasm"/s);
    restore();
    expect(await f(array([1, 2, 3])).data()).toEqual(Float32Array.of(7, 14, 21));
  });

  test("running out of memory twice fails that call and those that depend on it, and no other", async () => {
    const size = 2 ** 22;
    const [spread, first] = [jit((x: NDArray) => add(zeros([size]), x)), jit((x: NDArray) => x.slice(0))];
    const [one, twice] = [array(1), jit((x: NDArray) => add(x, x))];
    const kept = spread(one);
    await twice(first(kept)).data();

    exhaustAt(4 * size, 2);
    const [before, failed] = [twice(one), spread(one)];
    const [dependent, after] = [first(failed), twice(one)];
    await expectFailure(failed.data(), /ran out of memory \(no room\).*fewer arrays/);
    await expectFailure(twice(dependent).data(), /ran out of memory/);
    expect([...(await before.data()), ...(await after.data())]).toEqual([2, 2]);
    expect([...(await first(spread(one)).data()), ...(await first(kept).data())]).toEqual([1, 1]);
  });

  test("an upload that ran out of memory is made again", async () => {
    const [x, total] = [array(new Float32Array(1280).fill(1)), jit((y: NDArray) => sum(y))];
    exhaustAt(5120);
    await expectFailure(total(x).data(), /ran out of memory/);
    expect(await total(x).data()).toEqual(Float32Array.of(1280));
  });

  test("after a loss, arrays that lived only there say so, and useBackend gives a new device", async () => {
    const [x, f] = [array([1, 2]), jit((y: NDArray) => add(y, y))];
    const [read, unread] = [f(x), f(x)];
    await read.ready();
    const queued = tanh(unread);
    seen.device!.destroy();
    await expectFailure(unread.data(), /device was lost.*this array.*useBackend/);
    await expectFailure(queued.data(), /device was lost/);
    await expectFailure(f(x).data(), /device was lost.*did not run.*useBackend/);

    await useBackend("webgpu");
    expect(await f(x).data()).toEqual(Float32Array.of(2, 4));
    expect(await f(read).data()).toEqual(Float32Array.of(4, 8));
    await expectFailure(f(unread).data(), /device was lost/);
  });

  test("no adapter is refused with the cure, and a later attempt may work", async () => {
    await add(array([1]), 1).data();
    seen.device!.destroy();
    const restore = intercept("GPU.requestAdapter", () => Promise.resolve(null));
    onTestFinished(restore);
    await expectFailure(useBackend("webgpu"), /found no adapter; install a .* driver/);
    await expectFailure(add(array([1]), 1).data(), /found no adapter/);
    restore();
    await useBackend("webgpu");
    expect(await add(array([1]), 1).data()).toEqual(Float32Array.of(2));
  });
});
