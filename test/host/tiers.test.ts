/** Whichever tier runs a call, it gives the same bits, and `explain` says which one does. */
import * as ct from "cotangent";
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { TIERS } from "../../backends/host/index.js";
import { Runner } from "../../backends/wasm/runner.js";
import { valueOf, wrap } from "../../core/operand.js";
import { apply } from "../../core/operations.js";
import { accepts, SCALAR_FUNCTIONS } from "../../core/scalar.js";

afterEach(() => {
  TIERS.interprets = true;
  vi.restoreAllMocks();
});

const elementsOf = (results) => [results].flat().map((y) => [...y.dataSync()]);
const wavy = (shape, dtype = "float32") =>
  ct.reshape(
    ct.sin(
      ct.arange(
        shape.reduce((a, b) => a * b),
        { dtype },
      ),
    ),
    shape,
  );

function expectSameBits(call) {
  TIERS.interprets = true;
  const interpreted = elementsOf(call());
  TIERS.interprets = false;
  expect(elementsOf(call())).toEqual(interpreted);
}

test.each(["float32", "float64", "int32", "uint32"])("functions of %s scalars", (dtype) => {
  const corners = dtype.startsWith("float")
    ? [0, -0, 0.1, -2.5, 3e38, 1e-42, Infinity, NaN]
    : [0, 1, 7, 33, 2 ** 31 - 1];
  const scalars = [...corners, ...(dtype === "int32" ? [-1, -(2 ** 31)] : [])].map((x) =>
    valueOf(ct.array(x, { dtype })),
  );
  for (const [fn, { arity }] of Object.entries(SCALAR_FUNCTIONS)) {
    if (arity === 3 || !accepts(fn, dtype)) continue;
    const operands = scalars.flatMap((a) => (arity === 1 ? [[a]] : scalars.map((b) => [a, b])));
    expectSameBits(() => operands.map((terms) => wrap(apply(fn, ...terms))));
  }
});

test("reads and updates at a few indices, in and out of range", () => {
  const x = wavy([5, 4, 3]);
  const arbIndex = (size) => fc.array(fc.integer({ min: -6, max: 5 }), { minLength: size, maxLength: size });
  const int = (values, shape) => ct.reshape(ct.array(values, { dtype: "int32" }), shape);
  const property = fc.property(arbIndex(2), arbIndex(3), (rows, columns) => {
    const places = [[int(rows[0], [])], [int(rows, [2])], [int(rows, [2, 1]), int(columns, [3])]].map((indices) =>
      ct.at(x, ...indices),
    );
    expectSameBits(() =>
      places.flatMap((part) => [part.get(), ...["set", "add", "min", "max"].map((how) => part[how](wavy([3])))]),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

describe("a huge graph", () => {
  const STEPS = 160;
  const [w, square] = [wavy([37]), wavy([6, 6])];
  function unrolled(d) {
    let [y, h] = [ct.zeros([STEPS + 37]), wavy([6, 6])];
    for (let i = 0; i < STEPS; i++) {
      const window = ct.dynamicSlice(y, [i], [37]);
      const drive = ct.add(ct.dot(w, ct.tanh(window)), ct.pow(ct.at(d, i).get(), 3));
      y = ct.at(y, i + 37).set(ct.cond(ct.greater(drive, 0), ct.sin, (v) => ct.sum(ct.mul(v, w)), drive));
      if (i % 40 === 0)
        h = ct.foriLoop(0, 3, (_, c) => ct.tanh(ct.matmul(c, square)), ct.add(ct.matmul(h.T, h), drive));
    }
    return ct.add(ct.sum(ct.exp(y)), ct.mean(h));
  }
  const d = wavy([STEPS]);

  test("gives the same bits before and after it is compiled", () => {
    const both = ct.jit(ct.valueAndGrad(unrolled));
    const isInterpreted = () =>
      ct
        .explain(both)(d)
        .kernels.some(({ on }) => on === "reference");
    expect(isInterpreted()).toBe(true);
    expectSameBits(() => both(d));
  });

  test("that runs once compiles no more for being longer, and is compiled if it keeps running", () => {
    const copying = (size) => (x) => {
      let y = ct.zeros([size]);
      for (let i = 0; i < size; i++) y = ct.at(y, i).set(ct.at(x, i).get());
      return ct.sum(ct.square(y));
    };
    const prepare = vi.spyOn(Runner.prototype, "prepare");
    const longestPlan = () => Math.max(0, ...prepare.mock.calls.map(([{ steps }]) => steps.length));
    const [x, slope] = [wavy([600]), ct.jit(ct.grad(copying(600)))];
    const expected = ct
      .mul(x, 2)
      .toArray()
      .map((element) => element + 0);
    expect(slope(x).toArray()).toEqual(expected);
    expect(longestPlan()).toBeLessThan(4);
    for (let call = 0; call < 64; call++) slope(x);
    expect(longestPlan()).toBeGreaterThan(600);
    expect(slope(x).toArray()).toEqual(expected);
  });
});

test("explain says that a small operation is interpreted, until it is compiled", () => {
  const [negate, x] = [ct.jit((y) => ct.neg(y)), ct.ones([7, 3])];
  const places = () =>
    ct
      .explain(negate)(x)
      .kernels.map(({ on }) => on);
  expect([ct.explain(negate)(x).backend, places()]).toEqual(["wasm", ["reference"]]);
  for (let call = 0; call < 64; call++) negate(x);
  expect(places()).toEqual(["wasm"]);
});
