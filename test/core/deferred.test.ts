import { add, full, jit, sum, zeros } from "cotangent";
import { expect, test } from "vitest";
import { deferredStorages } from "../../core/backend.js";
import { NDArray, VALUE } from "../../core/ndarray.js";
import { Tensor } from "../../core/tensor.js";

/** The same array, as if it were still on a device. */
const late = (x) => new NDArray(new Tensor(x[VALUE], deferredStorages(1, Promise.resolve([x[VALUE].storage]))[0]));

test("a large result keeps its values after it has waited, as an argument, for another", async () => {
  const [ones, hundreds] = [1, 100].map((value) => full([2 ** 18], value));
  const f = jit((a, b) => add(sum(a), sum(b)));
  for (let round = 0; round < 4; round++) {
    const twos = add(ones, ones);
    expect((await f(late(zeros([3])), twos).ready()).item()).toBe(2 ** 19);
    for (let i = 0; i < 12; i++) add(hundreds, hundreds);
    expect((await twos.data())[0]).toBe(2);
  }
});

test("a late array that a loop passes on builds no chain", async () => {
  const step = jit(({ k, w }) => ({ k, w: add(w, k) }));
  let state = { k: late(full([3], 1)), w: zeros([3]) };
  for (let i = 0; i < 20_000; i++) state = step(state);
  expect((await state.w.ready()).toArray()).toEqual([20_000, 20_000, 20_000]);
  expect(state.k.toArray()).toEqual([1, 1, 1]);
});
