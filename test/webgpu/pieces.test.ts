/** Dispatches that go in pieces. Each is taken for 10⁵ times its load, so that a software driver can do the work. */
import * as ct from "cotangent";
import { expect, test, vi } from "vitest";
import { currentGpu } from "../../backends/device/session.js";
import { count } from "../support/counters.js";
import { describeOnGpu } from "../support/gpu.js";

vi.mock("../../backends/device/watchdog.js", async (original) => ({
  ...(await original<object>()),
  ELEMENTS_PER_MICRO: 6,
}));

describeOnGpu("pieces", () => {
  test.each(["webgpu", "gpujs:webgpu"] as const)("on %s they give what the whole would", async (backend) => {
    const f = (x: ct.NDArray, flag: ct.NDArray): ct.NDArray[] => [
      ct.sum(ct.abs(ct.sub(x.reshape([-1, 1]), x.slice([0, 50]))), { axis: 1 }),
      ct.matmul(x.reshape([-1, 50]), x.reshape([50, -1])),
      ct.segmentSum(x, x.astype("int32"), 7),
      ct.cond(
        flag,
        (y: ct.NDArray) => ct.cumsum(y),
        (y: ct.NDArray) => y,
        x,
      ),
    ];
    const args = [ct.mod(ct.arange(5000), 7).astype("float32"), ct.array(true)] as const;
    const read = (on: ct.BackendName): Promise<unknown> =>
      Promise.all(
        ct
          .jit(f, { backend: on })(...args)
          .map((y) => y.data()),
      );
    const expected = await read("wasm");
    currentGpu()?.device.destroy();
    const first = await count(async () =>
      expect(await ct.useBackend(backend).then(() => read(backend))).toEqual(expected),
    );
    // By now the device has been timed as very fast.
    const second = await count(async () => expect(await read(backend)).toEqual(expected));
    expect(first.dispatches).toBeGreaterThan(2 * second.dispatches);
  });
});
