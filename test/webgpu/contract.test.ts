import { add, einsum, flip, matmul, maximum, slice, transpose, zeros, type NDArray } from "cotangent";
import { expect, onTestFinished, test, vi } from "vitest";
import * as tiling from "../../backends/webgpu/kernels/tiling.js";
import { describeOnGpu } from "../support/gpu.js";
import { expectAgreement, kernelsOf, namesOf, whole } from "./agreement.js";
import { machine, useLargeGpu } from "./large-gpu.js";

const product = (a: NDArray, b: NDArray): NDArray => matmul(a, b);

describeOnGpu("contractions", () => {
  useLargeGpu();

  test.each([
    { rows: 128, columns: 128, depth: 8, parts: 1 },
    { rows: 128, columns: 64, depth: 16, parts: 2 },
    { rows: 16, columns: 128, depth: 8, parts: 1 },
    { rows: 64, columns: 32, depth: 32, parts: 2 },
    { rows: 16, columns: 16, depth: 16, parts: 3 },
  ])("cross each edge of a $rows×$columns×$depth tile, in $parts parts", async ({ rows, columns, depth, parts }) => {
    const edge = (cells: number) => ({ cells, quads: cells === 128 ? 2 : 1 });
    const choice = vi.spyOn(tiling, "chooseTiling").mockImplementation(({ inner }) => {
      const iterations = Math.ceil(inner / (depth * parts));
      return { row: edge(rows), column: edge(columns), depth, parts, iterations, micros: 0 };
    });
    onTestFinished(() => choice.mockRestore());
    // Compiled programs are cached by their shapes, so each tile has its own.
    for (const [m, k, n] of [
      [rows + 113, 65, columns + 111],
      [rows + 116, 64, columns + 116],
    ]) {
      const [f, args] = [(a: NDArray, b: NDArray): NDArray => matmul(a, b), [whole([m, k]), whole([k, n])]];
      await expectAgreement(f, ...args);
      expect(namesOf(f, ...args)).toEqual([`contract ${rows}×${columns}`, ...(parts > 1 ? ["sum"] : [])]);
    }
  });

  test.each([
    { m: 4096, k: 4096, n: 4096, kernels: /^contract 128×128$/ },
    { m: 256, k: 256, n: 256, kernels: /^contract 32×32$/ },
    { m: 2048, k: 4096, n: 16, kernels: /^contract \d+×16,sum$/ },
    { m: 7, k: 300, n: 500, kernels: /^sum$/ },
  ])("[$m, $k] by [$k, $n] takes $kernels", ({ m, k, n, kernels }) => {
    expect(namesOf(product, zeros([m, k]), zeros([k, n])).join()).toMatch(kernels);
  });

  test("a long inner axis, and a thin operand", async () => {
    await expectAgreement(product, whole([8, 20_001]), whole([20_001, 12]));
    await expectAgreement(product, whole([7, 300]), whole([300, 500]));
  });

  const layouts = ["ik,jk->ij", "ki,kj->ij", "ik,kj->ji", "bik,bkj->bij", "ibk,kjb->jib", "ikl,ljk->ij"];
  for (const sizes of [
    { i: 72, j: 68, k: 60, b: 4, l: 4 },
    { i: 67, j: 70, k: 61, b: 3, l: 2 },
  ]) {
    test.each(layouts)(`%s, with ${sizes.i} rows`, async (subscripts) => {
      const operands = subscripts.split("->")[0].split(",");
      const args = operands.map((labels) => whole(labels.split("").map((label) => sizes[label as keyof typeof sizes])));
      const f = (a: NDArray, b: NDArray): NDArray => einsum(subscripts, a, b);
      await expectAgreement(f, ...args);
      expect(namesOf(f, ...args)[0]).toMatch(/^contract/);
    });
  }

  test("operands may be windows, reversed, or one array twice", async () => {
    const x = whole([96, 96]);
    await expectAgreement((a) => matmul(slice(a, [1, 93], [3, 83]), flip(slice(a, [0, 80], [2, 94]), { axis: 1 })), x);
    await expectAgreement((a) => matmul(a, transpose(a)), x);
  });

  test.each([64, 8192])("the work after a product of depth %i is fused into its last kernel", async (k) => {
    const layer = (x: NDArray, w: NDArray, bias: NDArray): NDArray => maximum(add(matmul(x, w), bias), 0);
    const args = [whole([70, k]), whole([k, 64]), whole([64])];
    await expectAgreement(layer, ...args);
    expect(namesOf(layer, ...args)).not.toContain("map");
  });

  test("the largest tile is right when it is unrolled", async () => {
    machine.unrolls = true;
    onTestFinished(() => void (machine.unrolls = false));
    await expectAgreement((a, b) => add(matmul(a, b), 1), whole([1410, 20]), whole([20, 1500]));
  });

  test("integers wrap, exactly", async () => {
    await expectAgreement(product, whole([70, 70], -2e9, 2e9, "int32"), whole([70, 70], -2e9, 2e9, "int32"));
  });

  test("the padding of a tile does not meet an infinity", async () => {
    const withInfinity = (a: NDArray, b: NDArray): NDArray => matmul(a, b.mul(Infinity));
    await expectAgreement(withInfinity, whole([70, 67], 1, 3), whole([67, 70], 1, 3));
  });

  test("an aligned product reads and writes vec4s", () => {
    const [{ source }] = kernelsOf((a, b) => matmul(transpose(a), b), whole([256, 256]), whole([256, 256]));
    expect(source.match(/var<storage.*array<vec4<f32>>/g)).toHaveLength(3);
  });
});
