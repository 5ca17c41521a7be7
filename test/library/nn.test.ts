import { describe, expect, test } from "vitest";
import {
  arange,
  array,
  DTypeError,
  explain,
  grad,
  IndexError,
  nn,
  ones,
  random,
  ShapeError,
  tril,
  valueAndGrad,
  vmap,
  zeros,
} from "cotangent";
import type { NDArray } from "cotangent";
import { verifyGrads } from "cotangent/props";
import { expectClose, numbersIn } from "./close.js";

const noise = (...shape: number[]): NDArray => random.normal(random.key(shape.length), shape, { dtype: "float64" });
const any = (...shape: number[]): NDArray => ones(shape);

describe("activations", () => {
  const ends = array([-Infinity, -800, 0, 800, Infinity]);
  test.each([
    ["relu", [0, 0, 0, 800, Infinity], [0, 0, 0, 1, 1]],
    ["elu", [-1, -1, 0, 800, Infinity], [0, 0, 1, 1, 1]],
    ["gelu", [0, 0, 0, 800, Infinity], [0, 0, 0.5, 1, 1]],
    ["silu", [0, 0, 0, 800, Infinity], [0, 0, 0.5, 1, 1]],
    ["sigmoid", [0, 0, 0.5, 1, 1], [0, 0, 0.25, 0, 0]],
    ["softplus", [0, 0, Math.LN2, 800, Infinity], [0, 0, 0.5, 1, 1]],
    ["logSigmoid", [-Infinity, -800, -Math.LN2, 0, 0], [1, 1, 0.5, 0, 0]],
  ] as const)("%s holds at the extremes, and passes NaN on", (name, values, slopes) => {
    const f: (x: NDArray) => NDArray = nn[name];
    expectClose(vmap(valueAndGrad(f))(ends), [...values, ...slopes], 1e-7);
    expect(f(array(NaN)).item()).toBeNaN();
  });

  test("a plain number stays a weak double", () => {
    expect(nn.sigmoid(1).item()).toBeCloseTo(1 / (1 + Math.exp(-1)), 15);
    expect(ones([2]).mul(nn.gelu(1)).dtype).toBe("float32");
  });

  test("take their options", () => {
    const results = [
      nn.leakyRelu(-2, { negativeSlope: 0.5 }),
      nn.elu(-800, { alpha: 3 }),
      nn.gelu(1, { approximate: false }),
    ];
    expectClose(results, [-1, -3, 0.8413447460685429], 1e-15);
  });
});

describe("masked logits", () => {
  const logits = array([
    [0, -Infinity, 0],
    [-Infinity, -Infinity, -Infinity],
  ]);

  test("give no NaN, even in a whole row", () => {
    expectClose(nn.softmax(logits), [0.5, 0, 0.5, 0, 0, 0], 0);
    expectClose(nn.logSoftmax(logits).slice(1), [-Infinity, -Infinity, -Infinity], 0);
    expectClose(grad((x: NDArray) => nn.softmax(x).mul(arange(3)).sum())(logits), [-0.5, 0, 0.5, 0, 0, 0], 0);
    expectClose(grad((x: NDArray) => nn.crossEntropy(x, 0))(logits.slice(0)), [-0.5, 0, 0.5], 0);
  });

  test("hide keys from attention", () => {
    const [q, v] = [noise(2, 3, 4), noise(3, 5)];
    const mask = tril(ones([3, 3], { dtype: "bool" }));
    expectClose(nn.attention(q, q, v, { mask }), nn.attention(q, q, v, { causal: true }), 0);
    expectClose(nn.attention(q, q, v, { mask: array(false) }), zeros([2, 3, 5]), 0);
  });
});

test("crossEntropy gives one loss for each row, and NaN for a label out of range", () => {
  expect(numbersIn(nn.crossEntropy(zeros([2, 1]), arange(2)))).toEqual([0, NaN]);
});

describe("conv", () => {
  test.each<{ padding: "valid" | "same"; stride?: number[]; dilation?: number[] }>([
    { padding: "valid" },
    { padding: "same", dilation: [2, 1] },
    { padding: "same", stride: [3, 1] },
  ])("has second derivatives with %j", async (options) => {
    const f = (x: NDArray, kernel: NDArray): NDArray => nn.conv(x, kernel, options).pow(2);
    await expect(verifyGrads(f, [noise(2, 4, 3, 2), noise(2, 3, 2, 3)], { order: 2 })).resolves.toMatchObject({
      right: { skipped: [] },
    });
  });

  test("and both of its gradients are contractions that store no patches", () => {
    const [x, kernel] = [any(4, 16, 16, 8), any(5, 5, 8, 8)];
    const loss = (a: NDArray, b: NDArray): NDArray => nn.conv(a, b, { padding: "same" }).pow(2).sum();
    const { kernels, peakBytes } = explain(grad(loss, { argnums: [0, 1] }))(x, kernel);
    expect(kernels.map(({ name }) => name.split(" ")[0]).filter((kind) => kind !== "map")).toEqual([
      "contract",
      "contract",
      "contract",
    ]);
    expect(peakBytes).toBeLessThan(8 * 4 * x.size);
  });

  test("of a kernel larger than its input is empty", () => {
    expect(nn.conv(any(1, 2, 1), any(3, 1, 4)).shape).toEqual([1, 0, 4]);
    expectClose(grad((x: NDArray) => nn.conv(x, any(3, 1, 4)).sum())(any(1, 2, 1)), [0, 0], 0);
  });
});

test("pools stride by their window, and leave padding out", () => {
  const x = arange(-5, 0).reshape([1, 5, 1]);
  expect(nn.maxPool(x, [2], { padding: "same" }).dtype).toBe("int32");
  expectClose(nn.maxPool(x, [2], { padding: "same" }), [-4, -2, -1], 0);
  expectClose(nn.avgPool(x, [2], { padding: "same" }), [-4.5, -2.5, -1], 0);
});

test.each<[() => unknown, typeof ShapeError | typeof DTypeError | typeof IndexError, string]>([
  [() => nn.conv(any(1, 4, 3), any(2, 2, 5)), ShapeError, "nn.conv: the input has 3 channels and the kernel takes 2"],
  [() => nn.conv(any(4, 4, 3), any(2, 2, 3, 5)), ShapeError, "nn.conv: a window of [2, 2] needs 4 axes"],
  [() => nn.conv(any(1, 4, 3), any(2, 3, 5), { stride: 0 }), ShapeError, "stride needs a positive number"],
  [
    () => Reflect.apply(nn.conv, null, [any(1, 4, 3), any(2, 3, 5), { padding: "full" }]),
    DTypeError,
    "padding must be one of",
  ],
  [() => Reflect.apply(nn.maxPool, null, [any(1, 4, 3), 2]), DTypeError, "the window must be a list"],
  [() => nn.softmax(any(2), { axis: 1 }), ShapeError, "nn.softmax: axis 1 is out of range"],
  [() => nn.crossEntropy(any(2, 3), any(2)), DTypeError, "nn.crossEntropy: needs int32"],
  [() => nn.crossEntropy(any(2, 3), [0, 3]), IndexError, "nn.crossEntropy: index 3 is out of range"],
  [() => nn.crossEntropy(any(2, 3), [0]), ShapeError, "labels of shape [1] do not fit logits of shape [2, 3]"],
  [() => nn.attention(any(2, 3), any(2, 4), any(2, 4)), ShapeError, "queries have 3 features and keys 4"],
  [() => nn.attention(any(2, 3), any(2, 3), any(2, 3), { mask: any(2, 2) }), DTypeError, "the mask must be bool"],
])("bad call %# is refused", (call, kind, message) => {
  expect(call).toThrow(kind);
  expect(call).toThrow(message);
});

test.each(["gelu", "elu", "leakyRelu"])(
  "nn.%s can be handed to a list's map, but takes no option by position",
  (name) => {
    const xs = [array([-1]), array([-2])];
    expect(xs.map(nn[name]).map((y) => y.item())).toEqual(xs.map((x) => nn[name](x).item()));
    expect(() => nn[name](xs[0], 0.2)).toThrow(/in place of options/);
  },
);
