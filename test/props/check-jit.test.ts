import { add, array, grad, jit, mul, stack, sum, where, equal, type NDArray } from "cotangent";
import { CheckError, checkJit, verifyJit } from "cotangent/props";
import "cotangent/props/vitest";
import { expect, it } from "vitest";

const x = array([1, 2]);
const decayed = (w: NDArray, { rate }: { scale: number; rate: number }) => (rate === 0 ? w : mul(w, rate));

it("passes a function that treats numbers as arrays, and lists them", async () => {
  const f = (w: NDArray, p: { rate: number }, isOn: boolean) => (isOn ? where(equal(p.rate, 0), w, mul(w, p.rate)) : w);
  expect(await verifyJit(f, [x, { rate: 0 }, true])).toMatchObject({ right: { numbers: ["args[1].rate"] } });
  await expect(f).toAgreeUnderJit([x, { rate: 0.1 }, false]);
  await checkJit((w: NDArray) => jit((n: number) => n)(2).mul(w), [x]);
});

it("names the number that JavaScript looks at", async () => {
  const element = { path: "result", index: [1], actual: 0, expected: 2 };
  const failure = { cause: "number", argument: "args[1].rate", element };
  for (const f of [decayed, jit(decayed)]) {
    expect(await verifyJit(f, [x, { scale: 1, rate: 0 }])).toMatchObject({ left: failure });
  }
  await expect(checkJit((w, n) => add(w, n || 5), [x, 0])).rejects.toThrow(CheckError);
  await checkJit(decayed, [x, { scale: 1, rate: 0 }], { staticArgnums: 1 });
  await checkJit(jit(decayed, { staticArgnums: 1 }), [x, { scale: 1, rate: 0 }]);
});

it("sees into a compiled function inside a derivative", async () => {
  const inner = jit(decayed);
  const f = grad((w: NDArray) => sum(inner(w, { scale: 1, rate: 0 })));
  expect(await verifyJit(f, [x])).toMatchObject({ left: { cause: "number", argument: undefined } });
});

it("reports another shape or structure", async () => {
  const shaped = await verifyJit((w, n) => (n === 1 ? w : stack([w, w])), [x, 1]);
  expect(shaped).toMatchObject({ left: { element: undefined, message: expect.stringContaining("float32[2, 2]") } });
  expect(await verifyJit((w, n) => (n ? { w } : [w]), [x, 0])).toMatchObject({ left: { argument: "args[1]" } });
});

it("sees a closure that has changed since it was traced", async () => {
  let scale = 2;
  const step = jit((w: NDArray) => mul(w, scale));
  await checkJit(step, [x]);
  scale = 3;
  expect(await verifyJit(step, [x])).toMatchObject({ left: { cause: "stale", element: { actual: 4, expected: 6 } } });
  expect(await verifyJit((w: NDArray) => sum(step(w)), [x])).toMatchObject({ left: { cause: "stale" } });
});

it("sees a function that keeps state", async () => {
  let calls = 0;
  expect(await verifyJit((w) => add(w, calls++), [x])).toMatchObject({ left: { cause: "impure" } });
});

it("makes an array only of a number whose methods are called", async () => {
  const f = (scale: NDArray, rate: number) => (rate === 0 ? scale.neg() : scale.mul(rate));
  await checkJit(f, [2, 3]);
  expect(await verifyJit(f, [2, 0])).toMatchObject({ left: { argument: "args[1]" } });
});

it("leaves jit on after an error", async () => {
  await expect(checkJit((n: number) => (n === 2 ? stack([]) : n), [2])).rejects.toThrow("stack");
  expect(jit(decayed)(x, { scale: 1, rate: 0 })).toBeAllClose([0, 0]);
});
