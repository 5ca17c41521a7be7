import * as c from "cotangent";
import { array, grad, nn, random, vjp, type NDArray } from "cotangent";
import { checkGrads, checkVmap } from "cotangent/props";
import * as fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { contents, failure } from "../core/evaluate.js";
import { expectClose } from "./close.js";

const noise = (...shape: number[]): NDArray =>
  array(
    Float64Array.from({ length: shape.reduce((a, b) => a * b) }, (_, i) => Math.sin(i * i + shape.length)),
    { shape },
  );

const upTo = (least: number, most: number): fc.Arbitrary<number> => fc.noBias(fc.integer({ min: least, max: most }));

/** One spatial axis, a tap and a group at a time. */
function byTaps(
  x: NDArray,
  kernel: NDArray,
  stride: number,
  dilation: number,
  padding: number[],
  groups: number,
): NDArray {
  const padded = c.pad(x, [[0, 0], padding, [0, 0]]);
  const last = (kernel.shape[0] - 1) * dilation;
  const parts = c.split(padded, groups, { axis: -1 }).map((own, group) =>
    c
      .unstack(c.split(kernel, groups, { axis: -1 })[group])
      .map((tap, t): NDArray =>
        own.slice([], [t * dilation, padded.shape[1] - last + t * dilation, stride]).matmul(tap),
      )
      .reduce((a, b) => a.add(b)),
  );
  return c.concatenate(parts, { axis: -1 });
}

describe("on the reference backend", () => {
  beforeAll(() => c.useBackend("reference"));
  afterAll(() => c.useBackend("wasm"));

  test("conv and both of its cotangents agree with a sum over taps", () => {
    const sizes = fc.tuple(
      upTo(7, 9),
      upTo(1, 4),
      upTo(1, 3),
      upTo(1, 2),
      upTo(0, 4),
      upTo(0, 4),
      upTo(1, 3),
      upTo(1, 2),
    );
    const agrees = ([extent, size, stride, dilation, before, after, groups, each]: number[]): void => {
      const args = [noise(2, extent, groups * each), noise(size, each, 2 * groups)];
      const [found, wanted] = [
        (x: NDArray, k: NDArray) => nn.conv(x, k, { stride, dilation, groups, padding: [[before, after]] }),
        (x: NDArray, k: NDArray) => byTaps(x, k, stride, dilation, [before, after], groups),
      ].map((f) => {
        const [y, pullback] = vjp(f, [args[0], args[1]]);
        return [y, pullback(c.cos(y))];
      });
      expectClose(found, wanted, 1e-12);
    };
    fc.assert(fc.property(sizes, agrees), { seed: 1, numRuns: 60 });
  });

  test("convTranspose is conv over the input spread out with zeros", () => {
    const agrees = (size: number, stride: number, padding: "same" | "valid"): void => {
      const [x, kernel] = [noise(1, 3, 2), noise(size, 2, 3)];
      const spread = c.atSlice(c.zeros([1, 2 * stride + 1, 2], { dtype: "float64" }), [], [null, null, stride]).set(x);
      const total = size + stride - 2 + (padding === "valid" ? Math.max(size - stride, 0) : 0);
      const before = padding === "valid" || stride >= size ? size - 1 : Math.ceil(total / 2);
      expectClose(
        nn.convTranspose(x, kernel, { stride, padding }),
        byTaps(spread, kernel, 1, 1, [before, total - before], 1),
        1e-12,
      );
    };
    for (const size of [1, 2, 3, 4, 5])
      for (const stride of [1, 2, 3]) for (const padding of ["same", "valid"] as const) agrees(size, stride, padding);
  });

  test("a strided, grouped conv has second derivatives in both operands, and maps", async () => {
    const f = (x: NDArray, k: NDArray) => c.sin(nn.conv(x, k, { stride: 2, groups: 2, padding: 1 }));
    await checkGrads(f, [noise(1, 3, 3, 2), noise(2, 4, 1, 2)], { order: 2 });
    await checkVmap(f, [noise(2, 1, 3, 3, 2), noise(2, 2, 4, 1, 2)]);
  });
});

test("a small window's maximum is that of a large one's loop, padding included", () => {
  const x = noise(2, 7, 6, 3).sub(5);
  const pooled = (input: NDArray) => nn.maxPool(input, [3, 4], { stride: 2, padding: "same" });
  expectClose(pooled(x), c.jvp(pooled, [x], [x])[1], 0);
});

test("dropout drops its share, keeps the mean, and passes gradients where it keeps", () => {
  const [key, x] = [random.key(3), c.ones([20_000])];
  const kept = c.jit((rate: number) => nn.dropout(key, x, rate))(0.25);
  expectClose([c.unique(kept), kept.mean()], [0, 4 / 3, 1], 0.02);
  expectClose(grad((at: NDArray) => nn.dropout(key, at, 0.25).sum())(x), kept, 1e-6);
  expectClose([nn.dropout(key, x, 0), nn.dropout(key, x, 1)], [x, x.mul(0)], 0);
});

test("batchNorm standardises each channel, as its own statistics do when they are given", () => {
  const [x, axis] = [
    noise(4, 5, 3)
      .mul(array([1, 10, 100]))
      .add(7),
    [0, 1],
  ];
  const y = nn.batchNorm(x, { eps: 0 });
  expectClose([c.mean(y, { axis }), c.std(y, { axis })], [0, 0, 0, 1, 1, 1], 1e-12);
  expectClose(
    nn.batchNorm(x, { mean: c.mean(x, { axis }), variance: c.variance(x, { axis }) }),
    nn.batchNorm(x),
    1e-12,
  );
});

test("soft labels weight the losses of the classes", () => {
  const logits = array([[1, 3, -Infinity]]);
  const wanted = nn
    .crossEntropy(logits, [0])
    .mul(0.25)
    .add(nn.crossEntropy(logits, [1]).mul(0.75));
  expectClose(nn.crossEntropy(logits, array([[0.25, 0.75, 0]])), wanted, 1e-6);
});

test.each([
  [
    "nn.binaryCrossEntropy(array([Infinity, -Infinity, Infinity]), array([true, false, false]))",
    "float32",
    [0, 0, Infinity],
  ],
  ["nn.mish(array([-Infinity, Infinity]))", "float32", [0, Infinity]],
  ["nn.hardSwish(array([-Infinity, 3, Infinity]))", "float32", [0, 3, Infinity]],
  ["grad((x) => sum(nn.relu6(x)))(array([0, 1, 6]))", "float32", [0, 1, 0]],
  ['ravel(nn.resize(reshape(i, [1, 3, 1]), [6], { method: "nearest" }))', "int32", [0, 0, 1, 1, 2, 2]],
  ["ravel(nn.resize(reshape(i, [1, 3, 1]), [6]))", "float32", [0, 0.25, 0.75, 1.25, 1.75, 2]],
  ["ravel(nn.maxPool(reshape(b, [1, 3, 1]), [2]))", "bool", [true]],
])("%s", (source, dtype, values) => expect(contents(source)).toEqual([dtype, values]));

test.each([
  [
    "nn.conv(ones([1, 4, 6]), ones([2, 2, 4]), { groups: 4 })",
    "ShapeError: nn.conv: 4 groups do not divide 6 input and 4 output channels",
  ],
  [
    "nn.conv(ones([1, 4, 6]), ones([2, 6, 4]), { groups: 2 })",
    "ShapeError: nn.conv: 2 groups of 6 are not the input's 6 channels",
  ],
  [
    "nn.conv(ones([1, 4, 1]), ones([2, 1, 1]), { padding: [1, 2] })",
    "ShapeError: nn.conv: padding needs a width or [before, after] for each of 1",
  ],
  [
    "nn.convTranspose(ones([1, 4, 2]), ones([2, 3, 2]))",
    "ShapeError: nn.convTranspose: the input has 2 channels and the kernel takes 3",
  ],
  ["nn.resize(ones([4, 4, 3]), [2, 2])", "ShapeError: nn.resize: a size of [2, 2] needs 4 axes"],
  ["nn.glu(v)", "ShapeError: nn.glu: size 3 does not divide into 2 equal parts"],
  ["nn.dropout(random.key(0), v, 50)", "DTypeError: nn.dropout: the rate must be from 0 to 1, got 50"],
  ["nn.batchNorm(m, { mean: v })", "DTypeError: nn.batchNorm: got only one of mean and variance"],
  ["nn.crossEntropy(m, ones([2, 1]))", "give a probability for each class"],
])("%s is refused", (source, words) => expect(failure(source)).toContain(words));
