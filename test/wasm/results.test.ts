/** The shortcuts that must not change a result. */
import * as ct from "cotangent";
import type { NDArray } from "cotangent";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { CPU_TARGET } from "../../compiler/lower/index.js";
import { lower } from "../../compiler/passes.js";
import { compilePlan } from "../../backends/wasm/index.js";
import { PendingResult } from "../../backends/host/pending.js";
import { valueOf, wrap } from "../../core/operand.js";
import { absorb } from "../../core/operations.js";
import { arbNumberType, arbShape, runs, wholeNumbers } from "./arrays.js";
import { expectAgreement, expectElements, onReference, traced, type Program } from "./compare.js";

const times = (a: NDArray, b: NDArray): NDArray => wrap(absorb(valueOf(a), valueOf(b)));

describe("zero absorbs NaN and infinity in large kernels too", () => {
  const size = 200_003;
  const places = ct.array([5, 100_001, size - 1], { dtype: "int32" });
  const args = (dtype: "float32" | "float64"): NDArray[] => [
    ct.at(wholeNumbers([size], dtype, 1), places).set(0),
    ct.at(wholeNumbers([size], dtype, 2), places).set(ct.array([NaN, Infinity, NaN], { dtype })),
  ];
  const programs: Record<string, Program> = {
    "in a map": (x, y) => ct.add(times(times(x, y), x), 1),
    "in a sum": (x, y) => ct.sum(times(x, y)),
    "under a comparison, which would hide a NaN": (x, y) => ct.where(ct.lessEqual(times(x, y), 0), x, times(x, x)),
    "in a carry that is updated in place": (x, y) => ct.foriLoop(0, 2, (_, z) => ct.add(times(z, y), x), x),
  };
  test.each(Object.keys(programs))("%s", (name) => {
    expectAgreement(programs[name], args("float32"));
    expectAgreement(programs[name], args("float64"));
  });
});

describe("a large result", () => {
  const x = ct.arange(300_000);
  const isRamp = (y: NDArray, slope: number): boolean => y.dataSync().every((element, i) => element === slope * i);

  test("outlives its block, whether or not it was read before", () => {
    const scaled = ct.jit((y: NDArray, slope: NDArray) => [ct.mul(y, slope), ct.mul(y, ct.neg(slope))]);
    const results = Array.from({ length: 12 }, (_, slope) => {
      const pair = scaled(x, ct.array(slope, { dtype: "int32" }));
      if (slope % 3) for (const y of pair) y.dataSync().fill(-1);
      return pair;
    });
    results.forEach(([up, down], slope) => {
      expect(isRamp(up, slope)).toBe(true);
      expect(isRamp(ct.add(down, x), 1 - slope)).toBe(true);
    });
  });

  test("is saved only if it was never read, and computed again at most once", () => {
    const calls = { read: 0, recompute: 0 };
    const counting = (name: keyof typeof calls) => () => (calls[name]++, Int32Array.of(7));
    const [unread, read] = [0, 1].map(() => new PendingResult(counting("read"), counting("recompute")));
    read.copy();
    for (const result of [unread, read]) result.leaveHeap();
    expect(calls).toEqual({ read: 2, recompute: 0 });
    expect([unread.copy(), read.copy(), read.peek()].map(([element]) => element)).toEqual([7, 7, 7]);
    expect(calls).toEqual({ read: 2, recompute: 1 });
  });
});

test("a lone slice or concatenation agrees with the reference backend", () => {
  const arbBound = fc.option(fc.integer({ min: -40, max: 40 }), { freq: 2 });
  const arbSpec = fc.tuple(arbBound, arbBound, fc.constantFrom(1, 1, 1, 2, -1, -3));
  const property = fc.property(
    arbShape(1, 4, 5000),
    arbNumberType,
    fc.array(arbSpec, { maxLength: 4 }),
    (shape, dtype, specs) => {
      const axis = specs.length % shape.length;
      const f: Program = (a, b) => [ct.slice(a, ...specs.slice(0, shape.length)), ct.concatenate([a, b, a], { axis })];
      const args = [wholeNumbers(shape, dtype, 1, 0, 999), wholeNumbers(shape.with(axis, 2), dtype, 2)];
      expectElements(
        [f(...args)].flat().map((y) => y.dataSync() as Float32Array),
        onReference(f, args),
      );
    },
  );
  fc.assert(property, runs(200));
});

test("compilePlan runs a plan on typed arrays, and passes on inputs and empty outputs", () => {
  const { graph } = traced((a, b) => [ct.add(a, 1), a, b], [ct.zeros([3]), ct.zeros([0])]);
  const input = Float32Array.of(1, 2, 3);
  const [sum, same, empty] = compilePlan(lower(graph, CPU_TARGET)).run([input, new Float32Array(0)]);
  expect([...sum]).toEqual([2, 3, 4]);
  expect(same).toBe(input);
  expect(empty).toHaveLength(0);
});

test("explain gives each kernel's code as text", () => {
  const { kernels } = ct.explain((a: NDArray) => ct.sqrt(ct.matmul(a, a)), { backend: "wasm" })(ct.ones([8, 8]));
  expect(kernels.map(({ name, on }) => [name, on])).toEqual([["contract [8, 8, 8]", "wasm"]]);
  expect(kernels[0].source).toMatch(/\(func \$contract[^]*loop[^]*v128\.load32_splat[^]*f32x4\.sqrt[^]*\)$/);
});
