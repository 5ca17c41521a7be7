import * as core from "cotangent";
import * as fp from "cotangent/fp";
import { flow, pipe } from "fp-ts/lib/function.js";
import { expect, test } from "vitest";

const x = core.reshape(core.array([0.5, -2, 3, 4, 1.5, -6]), [2, 3]);
const row = core.array([2, 3, -1]);
const ints = core.array([1, 0, 2], { dtype: "int32" });

const each = (names: string, ...args: unknown[]) => names.split(" ").map((name) => [name, args] as const);

/** A data-first call of each function that has a data-last form. */
const CALLS = [
  ...each("add sub mul div pow mod floorDiv maximum minimum atan2 hypot logaddexp isclose allclose", x, row),
  ...each("equal notEqual less lessEqual greater greaterEqual logicalAnd logicalOr matmul dot outer", x, row),
  ...each("bitwiseAnd bitwiseOr bitwiseXor leftShift rightShift", ints, 2),
  ...each("sum prod mean max min any all logsumexp variance std argmax argmin", x, { axis: 1 }),
  ...each("cumsum cumprod cummax cummin sort argsort flip", x, { axis: 0 }),
  ...each("transpose squeeze tril triu", x),
  ...each("concatenate stack", [x, x], { axis: 1 }),
  ...each("where clip", x, 0, 1),
  ...each("moveaxis slice", x, 0, 1),
  ...each("expandDims tile repeat pad roll topK split take", x, 2),
  ...each("reshape broadcastTo assertShape", x, [2, 3]),
  ...each("segmentSum segmentMean segmentMax", row, ints, 3),
  ...each("astype", x, "int32"),
  ...each("tensordot", x, row, { axes: 1 }),
  ...each("takeAlongAxis", row, ints, 0),
  ...each("dynamicSlice", row, [1], [2]),
  ...each("dynamicUpdateSlice", x, core.ones([1, 2]), [1, 1]),
  ...each("oneHot", ints, 4),
  ...each("complex fmod copysign logicalXor fullLike inner kron cross polyval", x, row),
  ...each("vdot convolve correlate", row, ints),
  ...each("median nansum nanmean nanmax nanmin diff trapezoid unstack", x, { axis: 0 }),
  ...each("nanToNum cov corrcoef nonzero unique", x),
  ...each("swapaxes", x, 0, 1),
  ...each("interp", x, core.sort(row), row),
  ...each("quantile", x, 0.25),
  ...each("bincount", ints),
  ...each("searchsorted", core.sort(row), x),
];

type Namespace = Record<string, (...args: unknown[]) => (data: unknown) => unknown>;
const [first, last] = [core, fp] as unknown as Namespace[];

test.each(CALLS)("%s takes its data last", (name, [data, ...others]) => {
  expect(JSON.stringify(last[name](...others)(data))).toBe(JSON.stringify(first[name](data, ...others)));
});

test("einsum takes the data as its first operand, and at gives places", () => {
  expect(pipe(x, fp.einsum("ij,j->i", row)).toArray()).toEqual([-8, 18.5]);
  expect(pipe(row, fp.at(1)).set(9).toArray()).toEqual([2, 9, -1]);
  expect(
    pipe(row, fp.atSlice([1, null]))
      .set(9)
      .toArray(),
  ).toEqual([2, 9, 9]);
});

test("the data of compress is the array that is chosen from", () => {
  expect(pipe(row, fp.compress(ints)).toArray()).toEqual([2, -1]);
});

test("each function that shares a name with one of cotangent is that function, or is tested above", () => {
  const tested = new Set([
    ...CALLS.map(([name]) => name),
    "einsum",
    "at",
    "atSlice",
    "compress",
    "fft",
    "nn",
    "special",
    "stats",
  ]);
  expect(Object.keys(fp).filter((name) => name in core && last[name] !== first[name] && !tested.has(name))).toEqual([]);
});

const image = core.reshape(x, [1, 3, 2]);

/** The same for the namespaces. */
const NESTED = [
  ...each("nn.leakyRelu nn.elu nn.gelu nn.softmax nn.logSoftmax nn.layerNorm nn.rmsNorm nn.batchNorm nn.glu", image),
  ...each("nn.conv nn.convTranspose", image, core.ones([2, 2, 1]), { stride: 2 }),
  ...each("nn.maxPool nn.avgPool nn.resize", image, [2]),
  ...each("nn.attention", x, x, x),
  ...each("nn.crossEntropy", x, [0, 2]),
  ...each("nn.binaryCrossEntropy special.xlogy special.xlog1py special.betaln", x, 0.5),
  ...each("stats.norm.logpdf stats.norm.cdf stats.expon.logpdf stats.cauchy.logpdf", x, { loc: 1 }),
  ...each("stats.gamma.logpdf stats.t.logpdf stats.poisson.logpmf", x, 2),
  ...each("fft.fft fft.irfft fft.fft2 fft.fftshift", x),
  ...each("stats.beta.logpdf stats.binom.logpmf stats.multivariateNormal.logpdf", x, 3, 0.5),
];

test.each(NESTED)("%s takes its data last", (path, [data, ...others]) => {
  const [plain, step] = [core, fp].map(
    (entry) => path.split(".").reduce((owner: object, key) => Reflect.get(owner, key), entry) as Namespace[string],
  );
  expect(JSON.stringify(step(...others)(data))).toBe(JSON.stringify(plain(data, ...others)));
});

test("the namespaces have every name, and the data of dropout is its array", () => {
  for (const name of ["fft", "nn", "special", "stats"] as const)
    expect(Object.keys(fp[name]).sort()).toEqual(Object.keys(core[name]).sort());
  const key = core.random.key(0);
  expect(pipe(x, fp.nn.dropout(key, 0.5)).toArray()).toEqual(core.nn.dropout(key, x, 0.5).toArray());
});

test("a flow of steps can be transformed", () => {
  const f = flow(fp.mul(row), fp.square, fp.sum());
  expect(
    core
      .jit(core.grad(f))(core.ones([3]))
      .toArray(),
  ).toEqual([8, 18, 2]);
});

test("a step that is passed on uncalled says so", () => {
  expect(() => last.sum(x)).toThrow(/^sum: got an instance of NDArray in place of options; .* pipe\(x, sum\(\)\)/);
});
