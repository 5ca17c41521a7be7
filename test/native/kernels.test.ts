/** One program with every kind of kernel and step, in each way that C is built. scripts/check-native.sh tries random ones. */
import * as ct from "cotangent";
import type { NDArray } from "cotangent";
import { afterEach, expect, test, vi } from "vitest";
import { describeUnless } from "../support/requirement.js";
import { wholeNumbers } from "../wasm/arrays.js";
import { expectElements, onReference, onWasm, runnerWith, type Program } from "../wasm/compare.js";
import { C_ENGINES, lacking, nativeWith, WIDTHS } from "./engines.js";

const args = [
  wholeNumbers([45, 37], "float32", 1),
  wholeNumbers([37, 75], "float64", 2),
  wholeNumbers([90], "int32", 3, -9, 9),
  wholeNumbers([77], "int8", 4),
  wholeNumbers([77], "float16", 5),
];

const halve = (x: NDArray): NDArray => ct.floorDiv(x, 2);

/** Its results are exact in any order, so every engine must give the same. */
const everything: Program = (a, b, ids, bytes, halves) => [
  ct.matmul(a, a.T),
  ct.sum(ct.where(ct.less(b, 1), b, ct.sqrt(ct.square(b))), { axis: 1 }),
  ct.max(ct.flip(a), { axis: 0 }),
  ct.round(ct.mul(ct.exp(ct.div(ct.slice(a, [], [0, null, 3]), 2)), 100)),
  ct.astype(ct.mul(b.T, 1e9), "int32"),
  ct.segmentSum(ct.take(a, ids, { axis: 0 }), ct.mod(ids, 3), 2),
  ct.astype(ct.astype(bytes, "int32"), "float16"),
  ct.astype(ct.astype(halves, "int32"), "int8"),
  ct.argsort(a),
  ct.cumsum(a, { axis: 0 }),
  ...ct.scan((total, id) => [ct.cond(ct.less(id, 0), halve, ct.neg, ct.add(total, id)), total], ct.sum(ids), ids),
  ...ct.scan((row, next) => [ct.add(row, next), ct.mul(row, next)], ct.slice(b, 0), b, { reverse: true }),
  ct.whileLoop((x) => ct.greater(x, 5), halve, ct.sum(ct.abs(ids))),
];

const expected = onReference(everything, args);

afterEach(() => void vi.unstubAllEnvs());

for (const compiler of ["gcc", "clang"]) {
  describeUnless(lacking(compiler), `built by ${compiler}`, () => {
    test.each(Object.entries(WIDTHS))("with at most %s bits, kernels agree with the reference backend", (_, flags) => {
      vi.stubEnv("CC", `${compiler} ${flags}`);
      expectElements(onWasm(everything, args, nativeWith(2))(), expected);
    });

    test("a choice between bits that a constant mixes and their source is right, as in the sign of a power", () => {
      vi.stubEnv("CC", compiler);
      const mixing: Program = (a, b, x, y) => {
        const mixed = ct.bitwiseOr(ct.bitwiseAnd(a, 0xf0f), ct.bitwiseAnd(b, ~0xf0f));
        const orders = [a, b].flatMap((source) => [
          [mixed, source],
          [source, mixed],
        ]);
        return [ct.pow(x, y), ...orders.map(([first, second]) => ct.where(ct.less(a, b), first, second))];
      };
      const integers = [1, 2].map((seed) => wholeNumbers([64], "int32", seed, -9999, 9999));
      const operands = [...integers, ct.array([-2, -1.5, -0.5]), ct.array([2, 3, -1])];
      expectElements(onWasm(mixing, operands, nativeWith(1))(), onReference(mixing, operands));
    });
  });
}

describeUnless(lacking("aarch64-linux-gnu-gcc", "qemu-aarch64"), "under an emulator", () => {
  test("so does the code for NEON", () => expectElements(onWasm(everything, args, C_ENGINES.neon())(), expected));
});

test("AddressSanitizer finds no stray address", () => {
  expectElements(onWasm(everything, args, C_ENGINES.asan())(), expected);
});

test.each(["native", "asan"])("large results that are streamed past the caches arrive whole: %s", (engine) => {
  const [column, row] = [wholeNumbers([1201, 1], "float32", 1), wholeNumbers([2711], "float32", 2)];
  const large: Program = (x, y) => {
    const table = ct.add(x, y);
    const rows = ct.scan((last, next) => [next, ct.mul(last, table)], 2, ct.slice(y, [0, 2]))[1];
    return [ct.sub(x, y), ct.astype(ct.mul(x, y), "float16"), rows];
  };
  const { kernels } = ct.explain(large, { backend: "native" })(column, row);
  expect(kernels.filter(({ source }) => source.includes("movntps"))).toHaveLength(process.arch === "x64" ? 3 : 0);
  expectElements(onWasm(large, [column, row], C_ENGINES[engine]())(), onWasm(large, [column, row], runnerWith(1))());
});

test("any number of threads gives the same bits", () => {
  const [a, b] = [
    [700, 600],
    [600, 70],
  ].map((shape, i) => ct.div(wholeNumbers(shape, "float32", i, -999, 999), 77));
  const ids = wholeNumbers([4200], "int32", 3, 0, 9);
  const work: Program = (x, y, i) => [
    ct.sum(x),
    ct.matmul(x, y),
    ct.matmul(ct.reshape(x, [20, -1]), ct.reshape(x, [-1, 20])),
    ct.segmentSum(ct.reshape(x, [-1, 100]), i, 10),
  ];
  const [alone, shared] = [1, 5].map((threads) => onWasm(work, [a, b, ids], nativeWith(threads)));
  for (let call = 0; call < 10; call++) expectElements(shared(), alone(), Object.is);
});
