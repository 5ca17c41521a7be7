import * as ct from "cotangent";
import { add, arange, argsort, array, astype, at, cumprod, cumsum, max, min, mul, sort, sum } from "cotangent";
import type { NDArray } from "cotangent";
import { describe, expect, test } from "vitest";
import { expectAccurateSums } from "../support/crowded-sums.js";
import { describeOnGpu } from "../support/gpu.js";
import { expectAgreement, kernelsOf, whole } from "./agreement.js";
import { useLargeGpu } from "./large-gpu.js";

const ids = (shape: readonly number[], least: number, most: number): NDArray => whole(shape, least, most, "int32");

describeOnGpu("kernels", () => {
  useLargeGpu();

  describe("maps", () => {
    test.each([[[1]], [[255]], [[257]], [[16384]], [[16387]], [[130, 128]], [[3, 75, 76]]])(
      "of shape %j",
      async (shape) => {
        await expectAgreement((x, row) => add(mul(x, row), 1), whole(shape), whole(shape.slice(-1)));
      },
    );

    test.each([[[160, 128]], [[131, 77]], [[5, 36, 100]], [[9, 4000]]])("that transpose %j", async (shape) => {
      await expectAgreement((x) => add(ct.transpose(x), 1), whole(shape));
    });

    test("that read one array both by quads and not, and write windows", async () => {
      await expectAgreement((x) => add(add(x, ct.transpose(x)), ct.flip(x)), whole([128, 128]));
      await expectAgreement(
        (x) => [
          ct.pad(x, [
            [1, 2],
            [3, 1],
          ]),
          ct.concatenate([x, x], { axis: 1 }),
        ],
        whole([128, 128]),
      );
    });

    test("gather whole rows by quads", async () => {
      const f = (table: NDArray, rows: NDArray): NDArray => ct.take(table, rows, { axis: 0 });
      const args = [whole([50, 64]), ids([400], -55, 55)];
      await expectAgreement(f, ...args);
      expect(kernelsOf(f, ...args)[0].source.match(/array<vec4<f32>>/g)).toHaveLength(2);
    });

    test("index exactly past 2²⁴ elements and 65,535 workgroups", async () => {
      const size = 2 ** 24 + 259;
      await expectAgreement((x) => add(arange(size), x), ids([], 5, 5));
      expect(kernelsOf((x) => add(arange(size), x), ids([], 5, 5))[0].source).toContain("workgroup.y");
    });

    test("divide whole multiples exactly, and by the largest floats", async () => {
      await expectAgreement((a, b) => ct.div(mul(a, b), b), whole([4000], -999, 999), whole([4000], 1, 999));
      await expectAgreement((a, b) => ct.div(a, b), array([2 ** 126, 1, 0, 3]), array([2 ** 127, 0, 0, Infinity]));
    });

    test.each(["int32", "uint32"] as const)("give every %s function its exact meaning", async (dtype) => {
      const edges = [
        0,
        1,
        2,
        3,
        7,
        31,
        32,
        33,
        2 ** 24 + 1,
        2 ** 31 - 1,
        2 ** 31,
        2 ** 32 - 7,
        2 ** 32 - 2,
        2 ** 32 - 1,
      ];
      const x = array(dtype === "int32" ? Int32Array.from(edges) : Uint32Array.from(edges));
      const pairs = [ct.mul, ct.floorDiv, ct.mod, ct.pow, ct.leftShift, ct.rightShift, ct.maximum, ct.less];
      await expectAgreement((a, b) => pairs.map((f) => f(a, b)), ct.reshape(x, [-1, 1]), x);
      await expectAgreement((a) => [ct.neg(a), ct.abs(a), ct.sign(a), astype(a, "bool")], x);
      await expectAgreement((a) => astype(a, dtype), array([NaN, -Infinity, -3e9, -1.5, 0.9, 2 ** 31, 2 ** 32, 1e20]));
    });
  });

  describe("reductions", () => {
    test.each([
      [[17], [0]],
      [[8193], [0]],
      [[300_003], [0]],
      [[2 ** 18], [0]],
      [[5000, 3], [1]],
      [[5000, 3], [0]],
      [[301, 100], [1]],
      [[70, 1031], [1]],
      [[1031, 70], [0]],
      [[4100, 64], [0]],
      [[3, 40_000], [1]],
      [[13, 50, 36], [1]],
      [
        [13, 50, 36],
        [0, 2],
      ],
    ])("of %j over %j", async (shape, axis) => {
      await expectAgreement((x) => [add(sum(x, { axis }), 1), max(x, { axis })], whole(shape, -999, 999));
    });

    test("of a transposed array, of bools, and of integers", async () => {
      await expectAgreement((x) => sum(ct.transpose(x), { axis: 1 }), whole([36, 50, 20]));
      await expectAgreement(
        (x) => [ct.any(ct.greater(x, 2), { axis: 1 }), ct.all(ct.less(x, 3)), ct.argmax(x)],
        whole([9, 700]),
      );
      await expectAgreement((x) => [sum(x), min(x), ct.prod(ct.bitwiseOr(x, 1))], whole([9001], 0, 4e9, "uint32"));
    });

    test("max and min give NaN wherever it lies", async () => {
      const x = at(whole([3, 9001]), 1, 7777).set(NaN);
      await expectAgreement((y) => [max(y), min(y, { axis: 1 }), max(y, { axis: 0 })], x);
    });

    test("a sum counts past 2²⁴", async () => {
      const count = ct.jit((x: NDArray) => sum(ct.broadcastTo(x, [2 ** 22 + 4, 4])), { backend: "webgpu" });
      expect(await count(ct.ones([4])).data()).toEqual(Float32Array.of(2 ** 24 + 16));
    });

    test("few totals of many terms are split over workgroups, and use subgroups", () => {
      const kernels = kernelsOf((x) => sum(x), whole([2 ** 18]));
      expect(kernels.map(({ name }) => name)).toEqual(["sum", "sum"]);
      expect(kernels[0].source).toContain("subgroupAdd");
    });
  });

  describe("running totals", () => {
    test.each([
      [[7], 0],
      [[2049], 0],
      [[37, 300], 1],
      [[300, 37], 0],
      [[3, 20_000, 17], 1],
      [[1000, 5], 1],
    ])("of %j along %i, both ways", async (shape, axis) => {
      const backwards = (x: NDArray): NDArray => ct.grad((y: NDArray) => sum(mul(cumsum(y, { axis }), x)))(x);
      await expectAgreement((x) => [cumsum(x, { axis }), backwards(x)], whole(shape));
    });

    test("products of integers wrap", async () => {
      await expectAgreement((x) => cumprod(ct.bitwiseOr(x, 1)), ids([5000], -99, 99));
    });
  });

  describe("sorts", () => {
    test.each([[[1]], [[64]], [[65]], [[3, 257]], [[5003]], [[500, 9]]])("of %j are stable", async (shape) => {
      await expectAgreement((x) => [sort(x), argsort(x)], whole(shape, -40, 40));
    });

    test("put NaN last, take -0 for 0, and order all 32 bits of integers", async () => {
      await expectAgreement((x) => argsort(x), array([NaN, 0, -0, Infinity, -1e-40, -NaN, 0, -Infinity, 1e-40]));
      await expectAgreement((x, y) => [sort(x), sort(y)], ids([99], -2e9, 2e9), whole([99], 0, 4e9, "uint32"));
    });
  });

  describe("scatters", () => {
    const cases = (["set", "add", "max", "min"] as const).flatMap((how) => [
      { how, table: [5, 3], points: 12 },
      { how, table: [300, 8], points: 1000 },
      { how, table: [3], points: 5000 },
    ]);
    test.each(cases)("$how $points rows of $table, with repeats and strays", async ({ how, table, points }) => {
      const f = (x: NDArray, rows: NDArray, update: NDArray): NDArray => at(x, rows)[how](update);
      const rows = ids([points], -table[0] - 1, table[0] + 1);
      for (const dtype of ["float32", "int32"] as const) {
        await expectAgreement(
          f,
          whole(table, -9, 9, dtype),
          rows,
          whole([points, ...table.slice(1)], -999, 999, dtype),
        );
      }
    });

    test("under vmap, each row collides only with itself", async () => {
      const f = ct.vmap((x: NDArray, rows: NDArray, update: NDArray) => at(at(x, rows).set(update), rows).add(update));
      await expectAgreement(f, whole([6, 10]), ids([6, 90], 0, 9), whole([6, 90], -99, 99));
    });

    test("a workgroup gathers its part of a sum before it touches the target", async () => {
      const f = (x: NDArray, rows: NDArray) => ct.segmentSum(x, rows, 2000);
      for (const dtype of ["float32", "int32", "uint32"] as const) {
        const args = [whole([140_000], 0, 99, dtype), ct.maximum(ids([140_000], -2000, 1999), 0)];
        expect(kernelsOf(f, ...args).some(({ source }) => source.includes("addToTable"))).toBe(true);
        await expectAgreement(f, ...args);
      }
    });

    test("a float sum is accurate however crowded", () => expectAccurateSums("webgpu", 20_000));
  });
});
