import { describe, expect, test } from "vitest";
import { arange, array, DTypeError, explain, grad, jit, jvp, lessEqual, moveaxis, nn, ones } from "cotangent";
import { random, ShapeError, sin, vmap, where, zeros, type NDArray } from "cotangent";
import { expectClose } from "./close.js";

const noise = (seed: number, ...shape: number[]): NDArray =>
  random.normal(random.key(seed), shape, { dtype: "float64" });

function written(
  q,
  k,
  v,
  { causal = false, offset = 0, scale = q.shape.at(-1) ** -0.5, bias = 0, mask = true },
): NDArray {
  const scores = q
    .matmul(moveaxis(k, -1, -2))
    .mul(scale)
    .add(bias);
  const isSeen = causal ? lessEqual(arange(k.shape.at(-2)), arange(q.shape.at(-2)).reshape([-1, 1]).add(offset)) : true;
  return nn.softmax(where(mask, where(isSeen, scores, -Infinity), -Infinity)).matmul(v);
}

describe("a long sequence", () => {
  // Two whole blocks and a short one. The heads share their keys.
  const operands = [noise(0, 4, 270, 3), noise(1, 1, 260, 3), noise(2, 4, 260, 2), noise(3, 270, 260)];
  const mask = random.bernoulli(random.key(4), 0.5, [4, 1, 260]);
  const lossOf =
    (f, options) =>
    ([q, k, v, bias]: NDArray[]) =>
      sin(f(q, k, v, { ...options, bias })).sum();

  test.each([
    { causal: true, mask },
    { causal: true, offset: -5, scale: 2 },
  ])("has the gradient of the written formula, with options %#", (options) => {
    const [ours, wanted] = [nn.attention, written].map((f) => jit(grad(lossOf(f, options)))(operands));
    expectClose(ours, wanted, 1e-11);
  });

  test("has its second derivatives, under vmap", () => {
    const [q, k, v] = operands;
    const curvature = (f) =>
      vmap((scale: NDArray) =>
        jvp(
          grad((s: NDArray) => sin(f(q, k, v, { scale: s })).sum()),
          [scale],
          [scale],
        ),
      );
    const [ours, wanted] = [nn.attention, written].map((f) => jit(curvature(f))(noise(5, 2)));
    expectClose(ours, wanted, 1e-9);
  });

  test("never stores its scores, even for the gradient", () => {
    const x = ones([4096, 16]);
    const loss = (q: NDArray) => nn.attention(q, q, q).sum();
    expect(explain(grad(loss))(x).peakBytes).toBeLessThan((4 * 4096 ** 2) / 6);
  });
});

test("a traced offset decodes one row of the whole", () => {
  const [q, k, v] = [0, 1, 2].map((seed) => noise(seed, 5, 3));
  const decode = jit((row: NDArray, offset: NDArray) => nn.attention(row, k, v, { causal: true, offset }));
  const rows = [0, 1, 2, 3, 4].map((i) => decode(q.slice([i, i + 1]), array(i, { dtype: "int32" })));
  expectClose(rows, nn.attention(q, k, v, { causal: true }), 1e-14);
});

test.each<[object, typeof ShapeError | typeof DTypeError, string]>([
  [{ bias: zeros([3, 2]) }, ShapeError, "cannot broadcast the bias [3, 2] to [2, 2]"],
  [{ bias: zeros([2], { dtype: "bool" }) }, DTypeError, "to hide keys, pass a mask"],
  [{ scale: ones([2]) }, ShapeError, "cannot broadcast the scale [2] to []"],
  [{ offset: ones([]) }, DTypeError, "nn.attention: needs int32 or uint32"],
])("bad options %# are refused", (options, kind, message) => {
  const call = (): NDArray => nn.attention(ones([2, 4]), ones([2, 4]), ones([2, 4]), options);
  expect(call).toThrow(kind);
  expect(call).toThrow(message);
});

test("halves are attended to in float32, and rounded once", () => {
  const [q, k, v] = [0, 1, 2].map((seed) => noise(seed, 5, 3).astype("float16"));
  const [narrow, wide] = [nn.attention(q, k, v), nn.attention(q.astype("float32"), k, v).astype("float16")];
  expect(narrow.dtype).toBe("float16");
  expectClose(narrow, wide, 0);
});
