import * as ct from "cotangent";
import type { AnyDType, NDArray } from "cotangent";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { range } from "../../core/shape.js";
import { arbLayout, arbNumberType, arbShape, runs, viewed, wholeNumbers } from "./arrays.js";
import { expectAgreement, onWasm } from "./compare.js";

const arbAnyType = fc.constantFrom<AnyDType>("float32", "float64", "int32", "uint32", "bool");
const arbFlags = fc.array(fc.boolean(), { minLength: 6, maxLength: 6 });

/** Elementwise work to fuse after a kernel: none, more of its dtype, or a change of width. */
const EPILOGUES: Record<string, (x: NDArray) => NDArray> = {
  none: (x) => x,
  bias: (x) => ct.maximum(ct.add(x, wholeNumbers(x.shape.slice(-1), x.dtype)), 1),
  compare: (x) => ct.less(x, 2),
  widen: (x) => ct.astype(x, "float64"),
};
const arbEpilogue = fc.constantFrom("none", ...Object.keys(EPILOGUES));

describe("agrees exactly with the reference backend, across vectors, tiles and threads", () => {
  test("maps over views of mixed dtypes", () => {
    const property = fc.property(
      arbShape(0, 4, 150_000),
      arbNumberType,
      arbAnyType,
      arbLayout,
      arbLayout,
      (shape, dtype, other, first, second) => {
        const [[a, viewA], [b, viewB]] = [viewed(shape, dtype, first), viewed(shape, other, second)];
        expectAgreement(
          (x, y) => {
            const mixed = ct.astype(viewB(y), dtype);
            return [ct.where(ct.less(viewA(x), mixed), ct.mul(viewA(x), 3), mixed), viewB(y)];
          },
          [a, b],
        );
      },
    );
    fc.assert(property, runs(40));
  });

  test("windows, counters and reshapes that strides cannot express", () => {
    const property = fc.property(arbShape(2, 3, 60_000), arbNumberType, arbLayout, (shape, dtype, layout) => {
      const [a, view] = viewed(shape, dtype, layout);
      expectAgreement(
        (x) => [
          ct.concatenate([view(x), ct.neg(view(x))], { axis: -1 }),
          ct.pad(
            view(x),
            shape.map((_, axis) => [axis, 1]),
          ),
          ct.tril(view(x)),
          ct.add(ct.reshape(view(x), shape.toReversed()), ct.arange(0, shape[0], { dtype })),
        ],
        [a],
      );
    });
    fc.assert(property, runs(25));
  });

  test("reductions over any axes", () => {
    const arbReduction = fc.constantFrom("sum", "sum", "dot", "max", "min", "prod", "any", "argmax");
    const property = fc.property(
      arbShape(1, 4, 400_000),
      arbNumberType,
      arbLayout,
      arbFlags,
      arbReduction,
      arbEpilogue,
      (shape, dtype, layout, flags, name, epilogue) => {
        const [a, view] = viewed(shape, dtype, layout);
        const options = { axis: range(shape.length).filter((axis) => !flags[axis]) };
        const reduce = (x: NDArray): NDArray => {
          if (name === "dot") return ct.sum(ct.mul(x, wholeNumbers(shape.slice(-1), dtype)), options);
          if (name === "prod") return ct.prod(ct.sub(ct.mul(ct.mod(x, 2), 2), 1), options);
          if (name === "any") return ct.astype(ct.any(ct.greater(x, 3), options), dtype);
          return name === "argmax" ? ct.argmax(x, { axis: options.axis[0] }) : ct[name](x, options);
        };
        expectAgreement((x) => EPILOGUES[epilogue](reduce(view(x))), [a]);
      },
    );
    fc.assert(property, runs(80));
  });

  test("contractions with any number of axes in each role", () => {
    const plain = ["ik,kj->ij", "ik,kj->ij", "ik,kj->ji", "bik,bkj->bij", "bik,bkj->ijb"];
    const several = ["aik,kj->iaj", "ikl,lkj->ij", "ak,ikj->iaj", "aikl,kjl->aij", "abk,kij->aibj"];
    const arbSubscripts = fc.constantFrom(...plain, ...several);
    const property = fc.property(
      arbSubscripts,
      fc.gen(),
      arbNumberType,
      arbLayout,
      arbLayout,
      arbEpilogue,
      (subscripts, gen, dtype, first, second, epilogue) => {
        const labels = [...new Set(subscripts.match(/\w/g))];
        const extents = gen(arbShape, labels.length, labels.length, 3_000_000);
        const [[a, viewA], [b, viewB]] = [first, second].map((layout, i) => {
          const shape = Array.from(subscripts.split(/,|->/)[i], (label) => extents[labels.indexOf(label)]);
          return viewed(shape, dtype, layout);
        });
        expectAgreement((x, y) => EPILOGUES[epilogue](ct.einsum(subscripts, viewA(x), viewB(y))), [a, b]);
      },
    );
    fc.assert(property, runs(50));
  });

  test.each([
    [261, 259, 263],
    [5, 4100, 300],
    [9, 20_011, 10],
  ])("a product of [%i, %i] and %i columns, in each transposition", (m, k, n) => {
    const [a, b] = [wholeNumbers([m, k], "float32", 1), wholeNumbers([k, n], "float32", 2)];
    const [[product], ...others] = [
      onWasm(ct.matmul, [a, b]),
      onWasm((x, y) => ct.matmul(x.T, y), [a.T, b]),
      onWasm((x, y) => ct.matmul(x, y.T), [a, b.T]),
      onWasm((x, y) => ct.matmul(x.T, y.T), [a.T, b.T]),
    ].map((run) => run());
    expectAgreement(ct.matmul, [a, b]);
    for (const [other] of others) expect(other.every((element, i) => element === product[i])).toBe(true);
  });

  test.each([
    [[301, 259], "float32", "ik,jk->ij"],
    [[2, 257, 263], "float64", "bki,bkj->bji"],
  ])("a symmetric product of %j in %s, %s, with work after it that is not", (shape, dtype, subscripts) => {
    const gram = (x: NDArray): NDArray => ct.einsum(subscripts, x, x);
    expectAgreement((x) => EPILOGUES.bias(gram(x)), [wholeNumbers(shape, dtype)]);
  });

  test("gathers and scatters, with indices that repeat or are out of range", () => {
    const arbUpdate = fc.constantFrom("set", "add", "min", "max");
    const property = fc.property(
      arbShape(2, 4, 200_000),
      fc.integer({ min: 1, max: 40 }),
      arbNumberType,
      arbLayout,
      arbUpdate,
      (shape, rows, dtype, layout, update) => {
        const [updates, view] = viewed(shape, dtype, layout);
        const indexed = 1 + (layout.seed % 2);
        const ids = wholeNumbers(shape.slice(0, indexed), "int32", 3, -rows - 1, rows);
        const table = wholeNumbers([rows, ...shape.slice(indexed)], dtype, 4);
        expectAgreement((x, i, y) => [ct.at(x, i).get(), ct.at(x, i)[update](view(y))], [table, ids, updates]);
      },
    );
    fc.assert(property, runs(40));
  });

  test("running totals", () => {
    const property = fc.property(arbShape(1, 3, 100_000), arbNumberType, fc.nat(2), (shape, dtype, axis) => {
      const options = { axis: axis % shape.length };
      const signs = (x: NDArray): NDArray => ct.sub(ct.mul(ct.mod(x, 2), 2), 1);
      expectAgreement((x) => [ct.cumsum(x, options), ct.cumprod(signs(x), options)], [wholeNumbers(shape, dtype)]);
    });
    fc.assert(property, runs(30));
  });

  test("greatest and least elements, with one NaN, infinity or zero of the other sign among them", () => {
    const arbPair = fc.constantFrom([-0, 0], [0, -0], [1, NaN], [-Infinity, NaN], [Infinity, -Infinity], [-3, -0]);
    const arbFloatType = fc.constantFrom("float32", "float64");
    const property = fc.property(
      arbShape(2, 2, 20_000),
      arbFloatType,
      arbPair,
      fc.nat(),
      (shape, dtype, [usual, odd], place) => {
        const size = shape[0] * shape[1];
        const elements = range(size).map((i) => (i === place % size ? odd : usual));
        expectAgreement(
          (x) => [ct.max, ct.min].flatMap((extreme) => [0, 1, undefined].map((axis) => extreme(x, { axis }))),
          [ct.reshape(ct.array(elements, { dtype }), shape)],
          Object.is,
        );
      },
    );
    fc.assert(property, runs(25));
  });

  test("stable sorts, with NaN, infinities, zeros of both signs and keys that differ only in their low bits", () => {
    const special = [
      NaN,
      -NaN,
      Infinity,
      -Infinity,
      0,
      -0,
      1,
      1 + 2 ** -40,
      1 + 2 ** -21,
      -1,
      -1 - 2 ** -40,
      -1 - 2 ** -21,
    ];
    const property = fc.property(arbShape(1, 2, 20_000), arbAnyType, fc.nat(), (shape, dtype, seed) => {
      const wide = wholeNumbers(shape, "int32", seed, -(2 ** 27), 2 ** 27);
      const rare = ct.take(ct.array(special, { dtype: "float64" }), ct.mod(wide, special.length));
      const mixed = ct.where(ct.less(wide, 2 ** 26), ct.astype(ct.mul(wide, 13), "float64"), rare);
      expectAgreement((x) => [ct.sort(x), ct.argsort(x)], [ct.astype(mixed, dtype)], Object.is);
    });
    fc.assert(property, runs(40));
  });
});

describe("stays accurate over many terms", () => {
  const tenth = Math.fround(0.1);
  const relativeError = (f: (x: NDArray) => NDArray, terms: number): number =>
    Math.abs(onWasm(f, [ct.array([tenth])])()[0][0] / (terms * tenth) - 1);

  test("in sums along either axis", () => {
    const ramp = (x: NDArray, shape: number[]): NDArray =>
      ct.where(ct.less(ct.reshape(ct.arange(shape[0] * shape[1]), shape), 0), 0, x);
    expect(relativeError((x) => ct.sum(ramp(x, [1, 4e7])), 4e7)).toBeLessThan(1e-6);
    expect(relativeError((x) => ct.sum(ramp(x, [4e6, 8]), { axis: 0 }), 4e6)).toBeLessThan(1e-6);
  });

  test.each([
    ["elements into few", 1e6, 4000, []],
    ["elements into as many", 1e5, 1e5, []],
    ["a few elements into a large array", 20_000, 1e6, []],
    ["rows", 1e5, 4000, [37]],
    ["a few rows into a large array", 5000, 1e5, [5]],
  ])("in a scatter of %s, with skewed ids", (_, count, segments, row) => {
    // Half of the updates meet in one place, a quarter in the next, and so on.
    const ids = Int32Array.from({ length: count }, (_, i) => Math.clz32((i + 1) & -(i + 1)) * 101);
    const [totals] = onWasm(
      (x, i) => ct.segmentSum(ct.broadcastTo(x, [count, ...row]), i, segments),
      [ct.array([tenth]), ct.array(ids)],
    )();
    const counts = new Float64Array(segments);
    for (const id of ids) counts[id]++;
    const wanted = (i) => tenth * counts[Math.floor(i / (row[0] ?? 1))];
    expect(totals.findIndex((total, i) => !(Math.abs(total - wanted(i)) <= 1e-6 * wanted(i)))).toBe(-1);
  });

  test("in a scatter into few places", () => {
    const count = 2 ** 24 + 1000;
    const [[total]] = onWasm(
      (x) => ct.segmentSum(ct.broadcastTo(x, [count]), ct.zeros([count], { dtype: "int32" }), 2),
      [ct.array([1])],
    )();
    expect(total).toBe(count);
  });
});
