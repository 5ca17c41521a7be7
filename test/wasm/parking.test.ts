import { arange, at, io, jit, ones, type NDArray } from "cotangent";
import { expect, onTestFinished, test, vi } from "vitest";
import { Heap } from "../../backends/wasm/runtime/heap.js";

const SIZE = 2 ** 17;
const decode = () => io.decodeNpy(io.encodeNpy(arange(SIZE).astype("uint8")), { widen: false });
const total = jit((x: NDArray) => x.sum());
const TOTAL = (255 * SIZE) / 2;

/** Counts the whole arrays that are read out of the heap. */
function watchReads(): () => number {
  const read = vi.spyOn(Heap.prototype, "read");
  onTestFinished(() => read.mockRestore());
  return () => read.mock.calls.filter(([, dtype, size]) => dtype === "uint8" && size === SIZE).length;
}

test("a decoded array lives in the heap alone, and is read back once if the host wants it", () => {
  const x = decode();
  const reads = watchReads();
  expect([total(x).item(), total(x).item(), reads()]).toEqual([TOTAL, TOTAL, 0]);
  expect([x.dataSync()[258], x.slice(3).item(), reads()]).toEqual([2, 3, 1]);
  expect([total(x).item(), x.dataSync()[258], reads()]).toEqual([TOTAL, 2, 1]);
});

test("it outlives its lease, and an update of it", () => {
  const [evicted, updated] = [decode(), decode()];
  total(evicted);
  for (let i = 0; i < 8; i++) total(ones([SIZE]));
  expect(total(evicted).item()).toBe(TOTAL);
  total(updated);
  const changed = jit((x: NDArray) => at(x, 0).set(9))(updated);
  expect([total(changed).item(), total(updated).item(), updated.dataSync()[0]]).toEqual([TOTAL + 9, TOTAL, 0]);
});
