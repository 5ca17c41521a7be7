import * as ct from "cotangent";
import type { NDArray } from "cotangent";
import { describe, expect, test } from "vitest";
import { CPU_TARGET } from "../../compiler/lower/index.js";
import { lower } from "../../compiler/passes.js";
import { compileProgram } from "../../backends/wasm/program/compile.js";
import { wholeNumbers } from "./arrays.js";
import { expectAgreement, traced, type Program } from "./compare.js";

const programOf = (f: Program, args: readonly NDArray[]) => compileProgram(lower(traced(f, args).graph, CPU_TARGET), 2);

/** Keeps whole numbers small, so that any order of summing them is exact. */
const fold = (x: NDArray): NDArray => ct.sub(ct.mod(x, 7), 3);

describe("loops agree with the reference backend", () => {
  test.each(["float32", "float64", "int32"] as const)(
    "with scalar %s carries, over several calls of the loop's function",
    (dtype) => {
      const step = ([a, b]: NDArray[], x: NDArray): [NDArray[], NDArray] => [
        [b, fold(ct.add(a, ct.mul(b, x)))],
        ct.less(a, b),
      ];
      for (const reverse of [false, true]) {
        expectAgreement(
          (a, xs) => ct.scan(step, [a, ct.neg(a)], xs, { reverse }).flat(),
          [wholeNumbers([], dtype), wholeNumbers([2051], dtype)],
        );
      }
    },
  );

  test("with large rows that are read, passed on, carried, stacked twice, and used by inner loops", () => {
    const step = (carry: NDArray, x: NDArray): [NDArray, NDArray[]] => {
      const inner = ct.scan((total, row) => [fold(ct.add(total, row)), ct.mul(total, row)], ct.slice(x, 0), x)[1];
      const long = ct.foriLoop(0, 1100, (_, y) => fold(ct.add(y, x)), inner);
      const next = ct.cond(ct.greater(ct.sum(x), 0), ct.neg, (y) => ct.at(y, 1).set(2), fold(ct.add(carry, long)));
      return [next, [x, carry, next, long, long, ct.at(x, 0).set(1)]];
    };
    for (const reverse of [false, true]) {
      expectAgreement(
        (xs) => ct.scan(step, ct.slice(xs, 0), xs, { reverse }).flat(),
        [wholeNumbers([4, 3, 70], "float32")],
      );
    }
  });

  test.each([1023, 1024, 1025, 2048])("for a while loop of %i turns", (turns) => {
    const count = (start: NDArray): NDArray[] =>
      ct.whileLoop(
        ([i]) => ct.less(i, turns),
        ([i, total]) => [ct.add(i, 1), ct.add(total, i)],
        [start, start],
      );
    expectAgreement(count, [ct.array(0, { dtype: "int32" })]);
  });

  test("where scalars pass through reductions, scatters, branches and long inner loops", () => {
    const body = (i: NDArray, [total, cell]: NDArray[], wide: NDArray): NDArray[] => {
      const summed = fold(ct.sum(ct.mul(wide, total)));
      const long = (x: NDArray): NDArray => ct.foriLoop(0, 1100, (j, y) => fold(ct.add(y, j)), x);
      const halved = (x: NDArray): NDArray =>
        ct.whileLoop(
          (y) => ct.greater(y, 0),
          (y) => ct.sub(y, 2),
          x,
        );
      const next = ct.cond(ct.equal(ct.mod(i, 3), 0), long, halved, ct.add(summed, ct.at(cell, 0).get()));
      return [next, ct.at(cell, ct.mod(i, 2)).add(next)];
    };
    const run = (total: NDArray, cell: NDArray, wide: NDArray): NDArray[] =>
      ct.foriLoop(0, 9, (i, carry) => body(i, carry, wide), [total, cell]);
    expectAgreement(
      run,
      [[], [1], [5000]].map((shape) => wholeNumbers(shape, "int32")),
    );
  });

  test("where an inner loop of one turn has stacks of one element", () => {
    const body = (_: NDArray, [a, b]: NDArray[]): NDArray[] => {
      const [[p, q], ys] = ct.scan(([u, v], x) => [[v, x], u], [b, a], ct.reshape(b, [1]));
      return [q, ct.add(p, ct.mul(3, ct.reshape(ys, [])))];
    };
    expectAgreement((x) => ct.foriLoop(0, 3, body, [x, ct.add(x, 1)]), [ct.array(2)]);
  });

  test("with more sequences than one function copies", () => {
    const rows = Array.from({ length: 450 }, (_, seed) => wholeNumbers([3], "int32", seed));
    expectAgreement(
      (...xs) =>
        ct.scan((total, row) => [ct.add(total, row[449]), row.map((x) => ct.add(x, total))], ct.sum(xs[0]), xs).flat(),
      rows,
    );
  });

  test("with bodies large enough for threads", () => {
    const run = (h: NDArray, w: NDArray, xs: NDArray): NDArray[] =>
      ct.scan((state, x) => [fold(ct.add(ct.matmul(state, w), x)), ct.sum(state, { axis: 0 })], h, xs);
    const args = [
      [130, 129],
      [129, 129],
      [4, 130, 129],
    ].map((shape) => wholeNumbers(shape, "float32"));
    expectAgreement(run, args);
    expect(
      WebAssembly.Module.imports(new WebAssembly.Module(programOf(run, args).bytes)).map(({ name }) => name),
    ).toContain("parallel");
  });

  test("with a body of more steps than one function holds", () => {
    const body = (_: NDArray, x: NDArray): NDArray => {
      let y = x;
      for (let i = 0; i < 150; i++) y = fold(ct.add(y, ct.sum(y)));
      return y;
    };
    expectAgreement((x) => ct.foriLoop(0, 3, body, x), [wholeNumbers([5], "int32")]);
  });
});

describe("a module's size", () => {
  test("does not depend on a loop's length", () => {
    const sizeFor = (turns: number): number =>
      programOf((x) => ct.foriLoop(0, turns, (_, y) => ct.tanh(ct.add(y, x)), x), [ct.array(1)]).bytes.length;
    expect(sizeFor(1e6)).toBeLessThan(sizeFor(100) + 32);
  });

  test("grows by a call, not a function, for each kernel that repeats another", () => {
    const chain = (length: number) => (x: NDArray) =>
      Array.from({ length }).reduce<NDArray>((y) => ct.tanh(ct.sub(y, ct.sum(y))), x);
    const [short, long] = [100, 1100].map((length) => programOf(chain(length), [ct.ones([1000])]).bytes.length);
    expect((long - short) / 2000).toBeLessThan(32);
  });
});
