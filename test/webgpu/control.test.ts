import { add, array, at, cond, foriLoop, grad, jit, less, mod, mul, scan, sum, whileLoop, zeros } from "cotangent";
import * as ct from "cotangent";
import type { NDArray } from "cotangent";
import { expect, test } from "vitest";
import { count } from "../support/counters.js";
import { describeOnGpu } from "../support/gpu.js";
import { expectAgreement, kernelsOf, whole, type Program } from "./agreement.js";

const WIDE = 20_000;
const int = (value: number): NDArray => array(value, { dtype: "int32" });
const stir = (x: NDArray, by: ct.Operand): NDArray => ct.sub(ct.abs(ct.sub(x, 7)), by);
const placesOf = (f: Program, ...args: NDArray[]): Set<string> => new Set(kernelsOf(f, ...args).map(({ on }) => on));

/** Checks the answer, and gives the counts of a warm call. The read that ends it is left out, but may take a submit of its own. */
async function countsOf(f: Program, ...args: NDArray[]) {
  await expectAgreement(f, ...args);
  const compiled = jit(f as (...args: NDArray[]) => NDArray, { backend: "webgpu" });
  const call = (): Promise<unknown> => ct.tree.leaves(compiled(...args))[0].data();
  await call();
  const counts = await count(call);
  return { ...counts, reads: counts.reads - 1 };
}

describeOnGpu("loops and branches", () => {
  test.each([false, true])("a scan with a large body is one submit and no read (reverse: %s)", async (reverse) => {
    const f: Program = (x, xs) =>
      scan((carry: NDArray, row: NDArray) => [stir(carry, row), sum(carry)], x, xs, { reverse });
    const args = [whole([WIDE]), whole([9, WIDE])];
    expect(await countsOf(f, ...args)).toMatchObject({ submits: 2, reads: 0, uploads: [] });
    expect(placesOf(f, ...args)).toEqual(new Set(["webgpu"]));
  });

  test("so is its gradient, and a loop nested in another", async () => {
    const loss = (x: NDArray, xs: NDArray): NDArray =>
      sum(scan((c: NDArray, row: NDArray) => [mul(c, row), null], x, xs)[0]);
    expect(await countsOf(grad(loss, { argnums: 1 }), whole([WIDE]), whole([5, WIDE]))).toMatchObject({ reads: 0 });
    const nested: Program = (x) =>
      foriLoop(0, 3, (i, y: NDArray) => foriLoop(0, 4, (j, z: NDArray) => stir(z, mul(i, j)), y), x);
    expect(await countsOf(nested, whole([WIDE]))).toMatchObject({ submits: 2, reads: 0 });
  });

  test("a plain number passed to jit keeps a large loop on the device", async () => {
    const f = jit((x: NDArray, by: number) => foriLoop(0, 20, (_, y: NDArray) => stir(y, by), x), {
      backend: "webgpu",
    });
    const x = zeros([WIDE]);
    await f(x, 1).data();
    expect(await count(() => f(x, 2))).toMatchObject({ submits: 1, reads: 0, uploads: [4] });
    expect((await f(x, 9).data())[0]).toBe(0);
    expect((await f(x, -8).data())[0]).toBe(34);
  });

  test("a while loop reads its flag a few times, not once a turn", async () => {
    const f: Program = (x, turns) =>
      whileLoop(
        ([i]: NDArray[]) => less(i, turns),
        ([i, y]: NDArray[]) => [add(i, 1), stir(y, i)],
        [int(0), x],
      );
    const x = whole([WIDE]);
    expect((await countsOf(f, x, int(150))).reads).toBeLessThanOrEqual(5);
    await expectAgreement(f, x, int(0));
  });

  test("a while loop whose counter is a plain number reads nothing a turn", async () => {
    const f: Program = (x) =>
      whileLoop(
        ([i]) => less(i, 60),
        ([i, y]) => [add(i, 1), stir(y, 1)],
        [0, x] as [number, NDArray],
      )[1];
    const { reads, dispatches } = await countsOf(f, whole([WIDE]));
    expect(reads).toBeLessThanOrEqual(4);
    expect(dispatches).toBeGreaterThanOrEqual(60);
  });

  test("branches are taken on the device, nested and inside loops", async () => {
    const step = (i: NDArray, y: NDArray): NDArray =>
      cond(
        ct.equal(mod(i, 2), 0),
        (z: NDArray) =>
          cond(
            less(i, 3),
            (w: NDArray) => stir(w, sum(ct.sign(w))),
            (w: NDArray) => at(w, i).set(5),
            z,
          ),
        (z: NDArray) => stir(stir(z, 2), i),
        y,
      );
    expect(await countsOf((x) => foriLoop(0, 7, step, x), whole([WIDE]))).toMatchObject({ submits: 2, reads: 0 });
  });

  test("a long loop in a branch not taken is not launched", async () => {
    const long = (y: NDArray): NDArray => foriLoop(0, 200, (_, z: NDArray) => stir(z, 1), y);
    const f: Program = (x, flag) => cond(flag, long, (y: NDArray) => add(y, 1), x);
    expect((await countsOf(f, whole([WIDE]), array(false))).dispatches).toBeLessThan(10);
    await expectAgreement(f, whole([WIDE]), array(true));
  });

  test("a tiny loop and its gradient run on the CPU", async () => {
    const fill = (d: NDArray): NDArray =>
      foriLoop(1, 5000, (i, y: NDArray) => at(y, i).set(add(at(y, ct.sub(i, 1)).get(), at(d, i).get())), zeros([5000]));
    const f = grad((d: NDArray) => sum(fill(d)));
    const d = whole([5000]);
    expect((await countsOf(f, d)).dispatches).toBeLessThanOrEqual(2);
    expect(placesOf(f, d)).toContain("wasm");
  });

  test("a short tiny loop inside a large one stays on the device", async () => {
    const tiny = (seed: NDArray): NDArray => foriLoop(0, 4, (_, s: NDArray) => stir(s, 1), seed);
    const f: Program = (x) => foriLoop(0, 3, (_, y: NDArray) => stir(y, tiny(ct.max(y))), x);
    expect(await countsOf(f, whole([4 * WIDE]))).toMatchObject({ reads: 0, uploads: [] });
  });

  test("a tiny loop may feed, and be fed by, each turn of a large one", async () => {
    const tiny = (seed: NDArray): NDArray => foriLoop(0, 150, (_, s: NDArray) => stir(s, 1), seed);
    const f: Program = (x) => foriLoop(0, 2, (_, y: NDArray) => stir(y, tiny(ct.max(y))), x);
    const x = whole([60 * WIDE]);
    await expectAgreement(f, x);
    expect(placesOf(f, x)).toEqual(new Set(["webgpu", "wasm"]));
  });

  test("float64 runs on the CPU, between kernels on the device", async () => {
    const f: Program = (x) => add(ct.astype(ct.sub(add(ct.astype(sum(x), "float64"), 2 ** 40), 2 ** 40), "float32"), x);
    await expectAgreement(f, whole([100]));
    expect(kernelsOf(f, whole([100])).map(({ on }) => on)).toEqual(["webgpu", "wasm", "webgpu"]);
  });

  test("a loop leaves the array that it started from as it was", async () => {
    const start = jit((x: NDArray) => add(x, 1), { backend: "webgpu" })(zeros([WIDE]));
    await jit((x: NDArray) => foriLoop(0, 3, (_, y: NDArray) => mul(y, 2), x), { backend: "webgpu" })(start).data();
    expect(new Set(await start.data())).toEqual(new Set([1]));
  });
});
