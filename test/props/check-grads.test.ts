import * as c from "cotangent";
import { add, array, customJvp, customVjp, mul, sin, stopGradient, sum, type NDArray } from "cotangent";
import { CheckError, checkGrads, verifyGrads, type GradFailure, type GradReport } from "cotangent/props";
import "cotangent/props/vitest";
import { isLeft } from "fp-ts/lib/Either.js";
import { describe, expect, it } from "vitest";

type Unary = (x: NDArray) => NDArray;

async function failureOf(...args: Parameters<typeof verifyGrads>): Promise<GradFailure> {
  const verdict = await verifyGrads(...args);
  if (isLeft(verdict)) return verdict.left;
  throw new Error("the check passed");
}

async function reportOf(...args: Parameters<typeof verifyGrads>): Promise<GradReport> {
  const verdict = await verifyGrads(...args);
  if (isLeft(verdict)) throw new CheckError(verdict.left);
  return verdict.right;
}

const reasonsFor = async (...args: Parameters<typeof checkGrads>): Promise<string[]> =>
  (await reportOf(...args)).skipped.map(({ reason }) => reason).toSorted();

/** `f`, with a reverse rule that multiplies by `slope`. */
const withSlope = (f: Unary, slope: Unary): Unary =>
  customVjp(f, { forward: (x: NDArray) => [f(x), x], backward: (x: NDArray, ct: NDArray) => [mul(ct, slope(x))] });

const waves = (size: number): NDArray => sin(c.astype(c.arange(size), "float32"));

describe("right derivatives pass with no tuning", () => {
  it.each<[string, (x: NDArray) => unknown, number[]]>([
    ["a fast oscillation", (x) => sin(mul(x, 1e5)), [1, 2]],
    ["a tiny scale", (y) => c.div(3e-25, y), [1e-25]],
    ["a huge scale", (x) => c.log(x), [1e30]],
    ["a tiny input to a broad function", (x) => sin(add(x, 1)), [1e-20]],
    ["a slope that rounding hides", (x) => c.log(add(1, c.exp(x))), [-40, 0, 3]],
    ["a constant that is computed", (x) => c.div(x, x).sub(1), [0.3, 7]],
    ["a sum that cancels", (x) => sum(mul(x, array([0.1, 0.7, -0.1, -0.7]))), [2]],
    [
      "a sum that cancels before it is centred",
      (x) => {
        const slopes = (y: NDArray) => c.jacfwd((z) => c.broadcastTo(c.variance(c.concatenate([z, z, z])), [2]))(y);
        return c.vjp(slopes, [array([0.9663, -0.4807, 1.1959])])[1](c.broadcastTo(x, [2, 3]));
      },
      [-0.1263],
    ],
    ["a kink very close by", (x) => c.abs(x.sub(1)), [1 + 2 ** -23]],
    ["a pole very close by", (x) => c.reciprocal(x.sub(1)), [1 + 2 ** -20]],
    ["a zero in a product", (x) => c.prod(x), [4, 0, -2.5]],
    ["a stationary point", (x) => c.square(sin(x)), [0]],
    ["a branch that is NaN but not taken", (x) => c.where(c.less(x, 2), mul(x, 3), c.sqrt(x.sub(2))), [1]],
  ])("%s", async (_, f, x) => {
    expect((await reportOf(f, [array(x)], { order: 2 })).checked).toHaveLength(6);
  });

  it("checks trees and plain numbers, and leaves integers fixed", async () => {
    const f = ({ w, ids }: { w: NDArray; ids: NDArray }, scale: NDArray) => ({ y: c.take(w, ids).mul(scale), ids });
    const report = await reportOf(f, [{ w: array([1, 2]), ids: array([1, 1, 0], { dtype: "int32" }) }, 3]);
    expect(report).toEqual({ checked: [["forward"], ["reverse"]], comparisons: 2 * 3 * 3, skipped: [] });
  });

  it("does not hold float32's rounded constants against a rule", async () => {
    const third = withSlope(
      (x) => x.div(3),
      (x) => c.onesLike(x).mul(1 / 3),
    );
    const report = await reportOf((x) => third(x).sub(x.div(3)), [array([1])]);
    expect(report.comparisons).toBe(1);
  });

  it("passes other arguments as they are", async () => {
    const f = (name: "sin" | "cos", x: NDArray): NDArray => c[name](x);
    expect((await reportOf(f, ["cos", 1], { argnums: 1 })).comparisons).toBe(2);
  });

  it("holds stopGradient values fixed, in loops and branches too", async () => {
    const step = (y: NDArray): NDArray => mul(y, stopGradient(sin(y)));
    const looped = (x: NDArray) => c.foriLoop(0, 3, (i, y) => c.cond(c.less(i, 2), step, sin, y), x);
    expect(await reasonsFor(looped, [array([1.1, 0.9])], { order: 2 })).toEqual([]);
  });

  it("takes one direction through a million parameters with as many kinks", async () => {
    const f = (x: NDArray): NDArray => sum(c.maximum(c.tanh(mul(x, 3)).sub(0.3), 0));
    expect(await reportOf(f, [waves(1e6)])).toMatchObject({ comparisons: 2, skipped: [] });
  });

  it("lets a custom rule speak for a body that stops gradients", async () => {
    const f = customJvp(
      (x: NDArray) => stopGradient(sin(x)),
      ([x], [t]) => [sin(x), mul(t, c.cos(x))],
    );
    expect(await reasonsFor(f, [0.4], { order: 2 })).toEqual([]);
  });
});

describe("what cannot be judged is told from what is wrong", () => {
  it.each<[string, Unary, number[], string[]]>([
    ["a kink", c.abs, [0, 1], ["kink"]],
    ["a kink whose slope is the mean of its sides", (x) => c.maximum(x, 0), [0, 1], ["kink"]],
    ["a jump", c.floor, [1, 2.5], ["kink"]],
    ["a tie that is smooth along every line", (x) => c.slice(c.sort(x), 1), [1, 1, 1], ["kink"]],
    ["the edge of a domain", c.sqrt, [0], ["edge"]],
    ["a point outside a domain", c.log, [-1, 2], ["notFinite"]],
    [
      "chaos",
      (x) => c.stack([x.sum(), c.foriLoop(0, 100, (_, y) => mul(mul(y, 3.9), c.sub(1, y)), x).sum()]),
      [0.3],
      ["noise"],
    ],
    ["cancellation", (x) => x.add(1e20).sub(1e20), [1, 2], ["noise"]],
  ])("%s", async (_, f, x, reasons) => {
    expect(await reasonsFor(f, [array(x)])).toEqual(reasons);
  });

  it("still finds a wrong rule on a kink", async () => {
    const failure = await failureOf(
      withSlope(c.abs, (x) => mul(c.sign(x), 2)),
      [0],
    );
    expect(failure.actual / failure.expected).toBeCloseTo(2, 6);
    expect(failure.message).toContain("from a point close by");
  });

  it("finds a slope that a special case loses", async () => {
    const sinc = (x: NDArray): NDArray => c.where(c.equal(x, 0), 1, c.div(sin(x), x));
    const failure = await failureOf(sinc, [0], { order: 2 });
    expect(failure).toMatchObject({ order: 2, actual: 0, expected: expect.closeTo(-1 / 3, 6) });
    expect(failure.message).toContain("right close by");
  });

  it("does not pass when nothing could be checked", async () => {
    expect(await failureOf(c.log, [-1])).toMatchObject({ kind: "unchecked" });
  });

  it("checks the modes that exist, and says so", async () => {
    const powers = (x: NDArray) =>
      c.whileLoop(
        (y) => c.less(y, 100),
        (y) => mul(y, x),
        x,
      );
    const forward = await reportOf(powers, [1.7]);
    expect(forward.checked).toEqual([["forward"]]);
    expect(forward.skipped[0].message).toContain("whileLoop");
    expect((await reportOf(withSlope(sin, c.cos), [1])).checked).toEqual([["reverse"]]);
    await expect(checkGrads(powers, [1.7], { modes: ["reverse"] })).rejects.toThrow(c.TraceError);
    await expect(checkGrads(withSlope(sin, c.cos), [1], { modes: ["forward"] })).rejects.toThrow(c.TraceError);
  });
});

describe("a failure", () => {
  it("names the mode, the worst element, both values, the rule and its line", async () => {
    const cube = (x: NDArray): NDArray => c.pow(x, 3);
    const wrong = withSlope(cube, c.square);
    const loss = ({ w }: { w: NDArray }): NDArray => sum(wrong(w));
    const w = array([
      [1, 2],
      [-5, 3],
    ]);
    const error: unknown = await checkGrads(loss, [{ w }], { seed: 7 }).catch((thrown: unknown) => thrown);
    expect(error).toBeInstanceOf(CheckError);
    const { failure, message } = error as CheckError<GradFailure>;
    expect(failure).toMatchObject({
      mode: "reverse",
      order: 1,
      input: { path: "args[0].w", index: [1, 0] },
      actual: 25,
      expected: expect.closeTo(75, 8),
      seed: 7,
      culprit: { operation: "cube", isCustom: true, location: expect.stringContaining("check-grads.test.ts:") },
    });
    expect(message).toMatch(/args\[0\]\.w at \[1, 0\][^]*25[^]*75[^]*custom rule of cube[^]*0\.333333 times/);
  });

  it.each([1e-30, 1, 1e30])("is found for a factor of 1.001 at a scale of %d", async (scale) => {
    const wrong = withSlope(sin, (x) => mul(c.cos(x), 1.001));
    expect(await failureOf((x) => mul(wrong(x), scale), [array([0.5])])).toMatchObject({ kind: "derivative" });
  });

  it("is found beside a far greater slope, and under a large constant", async () => {
    const wrong = withSlope(sin, sin);
    const beside = await failureOf((x, y) => add(mul(x, 1e7), wrong(y)), [1, 0.3]);
    expect(beside.input?.path).toBe("args[1]");
    expect((await failureOf((x) => add(wrong(x), 1e9), [0.3])).expected).toBeCloseTo(Math.cos(0.3), 3);
  });

  it("is never blamed on the test runner, when no line of the user's calls it", async () => {
    const wrong = withSlope(sin, sin);
    const message = await expect(wrong)
      .toHaveCorrectGrads([array([0.5])])
      .catch(String);
    expect(message).toContain("the custom rule of");
    expect(message).not.toContain("node_modules");
  });

  it("finds one wrong element among thousands", async () => {
    const odd = c.equal(c.arange(5000), 3210);
    const wrong = withSlope(sin, (x) => c.where(odd, 0, c.cos(x)));
    const at = { index: [3210] };
    expect(await failureOf(wrong, [waves(5000)])).toMatchObject({ input: at, output: at, actual: 0 });
  });

  it("finds a rule that is right only at first order", async () => {
    const frozen = withSlope(sin, (x) => c.round(mul(c.cos(x), 2 ** 70)).div(2 ** 70));
    await checkGrads(frozen, [0.5]);
    const failure = await failureOf(frozen, [0.5], { order: 2 });
    expect(failure).toMatchObject({ order: 2, modes: ["reverse", "forward"], actual: 0 });
  });

  it("blames the wrong one of two rules, inside a loop", async () => {
    const [right, wrong] = [withSlope(sin, c.cos), withSlope(c.tanh, c.cos)];
    const f = (x: NDArray) => c.foriLoop(0, 50, (_, y) => add(y, wrong(right(y)).mul(0.01)), x);
    expect((await failureOf(f, [0.7])).culprit?.operation).toBe("tanh");
  });

  it("finds a NaN where the function is smooth", async () => {
    const naive = withSlope(
      (x) => c.logaddexp(x, 0),
      (x) => c.div(c.exp(x), add(1, c.exp(x))),
    );
    expect(await failureOf(naive, [1000])).toMatchObject({ actual: NaN, expected: expect.closeTo(1, 8) });
  });

  it("finds a rule that changes the value", async () => {
    const shifted = customJvp(sin, ([x], [t]) => [add(sin(x), 1), mul(t, c.cos(x))]);
    expect(await failureOf(shifted, [0])).toMatchObject({ kind: "value", actual: 1, expected: 0 });
  });

  it("gives way to a wider tolerance", async () => {
    const rough = withSlope(sin, (x) => mul(c.cos(x), 1.001));
    for (const tolerance of [{ rtol: 0.01 }, { atol: 0.01 }]) {
      expect((await reportOf(rough, [0.5], tolerance)).comparisons).toBe(1);
    }
  });
});

it.each<[unknown[], RegExp]>([
  [[1, [1]], /f should be a function/],
  [[sin, array([1])], /args should be a list/],
  [[sin, [1], { order: 0 }], /order should be a whole number from 1/],
  [[sin, [1], { modes: ["fwd"] }], /modes should be .* "fwd"/],
  [[sin, [1], { modes: [] }], /modes should be/],
  [[sin, [1], { rtol: NaN }], /rtol should be a finite number/],
  [[sin, [1], { eps: 1 }], /unknown option "eps"/],
  [[sin, [c.arange(3)]], /arguments hold no float/],
  [[c.argmax, [array([1, 2])]], /result holds no float/],
  [[sin, [{ w: "1" }]], /args\[0\]\.w should be an array/],
])("refuses bad input %#", async (args, message) => {
  const result: unknown = Reflect.apply(checkGrads, undefined, args);
  await expect(result).rejects.toThrow(c.DTypeError);
  await expect(result).rejects.toThrow(message);
});

describe("slips in custom rules", () => {
  const v = array([0.3, -1.2, 2]);
  const withBackward = (backward: (x: NDArray, ct: NDArray) => NDArray): Unary =>
    customVjp(sin, { forward: (x: NDArray) => [sin(x), x], backward: (x: NDArray, ct: NDArray) => [backward(x, ct)] });

  it.each<[string, (ct: NDArray) => NDArray | number]>([
    ["forgets", () => 1],
    ["takes the size of", c.abs],
    ["squares", c.square],
    ["clips", (ct) => c.clip(ct, -1, 1)],
  ])("a backward rule that %s its cotangent fails, though it is right at 1", async (_, used) => {
    const f = withBackward((x, ct) => mul(c.cos(x), used(ct)));
    const expected = { kind: "linearity", mode: "reverse", culprit: { operation: "sin", isCustom: true } };
    expect(await failureOf(f, [0.5])).toMatchObject(expected);
    expect(await failureOf((x) => sum(f(x)), [v])).toMatchObject(expected);
  });

  it("a forward rule that forgets its tangent fails", async () => {
    const f = customJvp(sin, ([x]) => [sin(x), c.cos(x)]);
    expect(await failureOf(f, [1.5])).toMatchObject({ kind: "linearity", mode: "forward" });
  });

  it("a stopGradient in a rule fails at the order that it spoils", async () => {
    const forward = customJvp(sin, ([x], [t]) => [sin(x), mul(t, stopGradient(c.cos(x)))]);
    for (const f of [forward, withBackward((x, ct) => mul(ct, stopGradient(c.cos(x))))]) {
      await checkGrads(f, [0.5]);
      expect(await failureOf(f, [0.5], { order: 2 })).toMatchObject({ order: 2, actual: expect.closeTo(0) });
    }
  });

  it("a slope that is lost at a small input shows beside large ones", async () => {
    const f = withSlope(c.exp, (x) => c.where(c.less(c.abs(x), 1e-4), 0, c.exp(x)));
    const failure = await failureOf((x) => sum(f(x)), [c.at(c.ones([500]), 7).set(1e-5)]);
    expect(failure).toMatchObject({ input: { index: [7] }, expected: expect.closeTo(1, 3) });
  });

  it("a changed value shows beside a large one", async () => {
    const f = customJvp(c.exp, ([x], [t]) => [add(c.exp(x), 1), mul(t, c.exp(x))]);
    expect(await failureOf(f, [array([0, 15])])).toMatchObject({ kind: "value", actual: 2, expected: 1 });
  });

  it("a right rule may round to 0 where the slope is tiny, but a wrong one may not", async () => {
    const [x, logistic] = [array([0, -40, 100]), (y: NDArray) => c.sub(1, c.div(1, add(1, c.exp(y))))];
    expect(await reasonsFor(withSlope(c.nn.softplus, logistic), [x])).toContain("noise");
    const doubled = withSlope(c.nn.softplus, (y) => mul(c.nn.sigmoid(y), 2));
    expect(await failureOf(doubled, [-40])).toMatchObject({ kind: "derivative" });
  });

  it("the rule that is blamed is one that the derivative passes through", async () => {
    const bad = withBackward((x, ct) => mul(ct, sin(x)));
    const through = customJvp(c.round, ([x], [t]) => [c.round(x), t]);
    const idle: Unary[] = [
      (x) => through(stopGradient(x)),
      (x) => stopGradient(through(x)),
      (x) => [through(x), x][1],
      withSlope((x) => through(x).mul(0), c.zerosLike),
    ];
    for (const other of idle) {
      const { culprit } = await failureOf((x) => add(sum(other(x)), sum(bad(x))), [v]);
      expect(culprit?.operation).toBe("sin");
    }
  });
});
