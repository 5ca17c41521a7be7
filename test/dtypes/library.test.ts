/** The optimisers, the layers and the harness on the dtypes that are had by asking. */
import * as c from "cotangent";
import { array, complex, grad, optim, type NDArray } from "cotangent";
import { arbArray, checkBackends, checkGrads, findNonFinite, numericalGrad, verifyGrads } from "cotangent/props";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { planOf } from "../lower/traffic.js";
import { viaSource } from "../print/printed.js";

const target = complex(array([1, -2]), array([3, 0.5]));
const distance = (z: NDArray) => c.square(c.abs(z.sub(target))).sum();
const start = c.zerosLike(target);

function descend({ init, update }: optim.Optimizer, loss: (x: NDArray) => NDArray, x: NDArray, steps: number): NDArray {
  return c.foriLoop(0, steps, (_, [p, state]) => update(p, grad(loss)(p), state), [x, init(x)] as const)[0];
}

describe("optim", () => {
  test.each([
    ["sgd", optim.sgd(0.1, { momentum: 0.5 })],
    ["adam", optim.adam(0.1)],
  ])("%s descends on complex parameters", (_, rule) => {
    expect(c.allclose(descend(rule, distance, start, 300), target, { atol: 1e-4 })).toBe(true);
  });

  test("so do the solvers", async () => {
    const results = [await optim.minimize(distance, start), await optim.leastSquares((z) => z.sub(target), start)];
    expect(results.map(({ x }) => c.allclose(x, target, { atol: 1e-4 }))).toEqual([true, true]);
    expect(optim.clipByGlobalNorm(complex(3, 4), 2.5).item()).toEqual({ re: 1.5, im: 2 });
  });

  test("adam takes steps of its usual size on float16 gradients whose squares underflow", () => {
    const x = descend(optim.adam(0.125), (p) => p.mul(1e-5).sum(), c.zeros([1], { dtype: "float16" }), 8);
    expect([x.dtype, x.item()]).toEqual(["float16", expect.closeTo(-1, 2)]);
  });

  test("the solvers refuse halves", async () => {
    await expect(optim.minimize(c.sum, c.ones([1], { dtype: "bfloat16" }))).rejects.toThrow("x0 is bfloat16[1]");
  });
});

describe("complex matrices", () => {
  const flip = array([0, 1, 1, 0], { shape: [2, 2], dtype: "float64" });
  const identity = c.eye(2, { dtype: "float64" });
  const error = (found: NDArray, expected: NDArray) => c.abs(found.sub(expected)).max().item();

  test.each([1, 40])("exp(i t X) is cos t + i X sin t at t = %s, to float64's precision", (t) => {
    const expected = complex(identity.mul(Math.cos(t)), flip.mul(Math.sin(t)));
    expect(error(c.linalg.expm(complex(0, flip.mul(t))), expected)).toBeLessThan(1e-13);
  });

  test("have negative powers", () => {
    expect(error(c.linalg.matrixPower(complex(0, flip.mul(2)), -2), identity.mul(-0.25))).toBeLessThan(1e-15);
  });
});

describe("narrow arrays", () => {
  const half = (data: number[]) => array(data, { dtype: "float16" });

  test("promote as in JAX", () => {
    const pairs = [
      "float16 bfloat16",
      "float16 int32",
      "bfloat16 float64",
      "uint8 int32",
      "int8 bool",
      "float16 complex64",
    ];
    const meet = (pair: string) =>
      pair
        .split(" ")
        .map((dtype): NDArray => c.ones([1], { dtype: dtype as c.AnyDType }))
        .reduce((a, b) => a.add(b)).dtype;
    expect(pairs.map(meet)).toEqual(["float32", "float16", "float64", "int32", "int8", "complex64"]);
    expect(() => meet("int8 uint8")).toThrow("add: int8 and uint8 have no common dtype");
    expect(() => meet("uint32 int8")).toThrow("add: int8 and uint32 have no common dtype");
  });

  test("of bytes wrap, but sum in 32 bits, and floats stop at their ends", () => {
    const bytes = array([200, 100], { dtype: "uint8" });
    expect([bytes.add(100).dataSync(), bytes.sum().dataSync()]).toEqual([Uint8Array.of(44, 200), Uint32Array.of(300)]);
    expect(array([-300, -1.9, NaN, 300]).astype("int8").dataSync()).toEqual(Int8Array.of(-128, -1, 0, 127));
    expect(() => bytes.add(256)).toThrow("256 does not fit uint8");
    expect(c.take(c.arange(256), bytes).toArray()).toEqual([200, 100]);
  });

  test("of bytes do not wrap in nansum", () => {
    expect(c.nansum(array([200, 255, 103], { dtype: "uint8" })).dataSync()).toEqual(Uint32Array.of(558));
  });

  test.each([
    ["float16", [0.310546875, 0.212890625, 0.0546875, 0.65625]],
    ["bfloat16", [0.6484375, 0.5703125, 0.15625, 0.203125]],
  ] as const)("of uniform %s are JAX's, and never 1", (dtype, expected) => {
    const draws = c.random.uniform(c.random.key(0), [20_000], { dtype });
    expect(draws.slice([0, 4]).toArray()).toEqual(expected);
    expect(draws.max().item()).toBeLessThan(1);
  });

  test("of halves accumulate in float32", () => {
    const ones = c.ones([70_000], { dtype: "float16" });
    const some = ones.slice([0, 5000]);
    const totals = [
      ones.mean(),
      some.sum(),
      c.dot(some, some),
      c.cumsum(some).slice(-1),
      c.linalg.norm(half([300, 400])),
    ];
    expect(totals.map((x) => [x.dtype, x.item()])).toEqual([1, 5000, 5000, 5000, 500].map((x) => ["float16", x]));
    expect(c.segmentSum(some, c.zeros([5000], { dtype: "int32" }), 1).item()).toBe(5000);
    expect(c.segmentMean(ones, c.zeros([70_000], { dtype: "int32" }), 1).item()).toBe(1);
  });

  test("read, print and clone as their values", () => {
    const x = half([0.1, 65504, -0]);
    expect(x.dataSync()).toEqual(Float32Array.of(0.0999755859375, 65504, -0));
    expect([String(half([0.1, 1.5])), String(x.slice(0))]).toEqual(["[0.1 1.5]", "0.1"]);
    expect(array(structuredClone(x)).dataSync()).toEqual(x.dataSync());
    const scale = (y: NDArray) => y.mul(x).add(0.3);
    expect(viaSource(scale)(x).dataSync()).toEqual(scale(x).dataSync());
  });

  test("are multiplied where they lie, with no wide copy", () => {
    const weights = c.zeros([256, 256], { dtype: "float16" });
    for (const rows of [1, 8]) {
      const { steps } = planOf((x: NDArray, w: NDArray) => x.matmul(w), [c.ones([rows, 256]), weights]);
      expect(steps.map(({ kind }) => kind)).toEqual([rows === 1 ? "reduce" : "contract"]);
    }
  });

  test("are drawn as rounded float32, and unravel from a complex vector", () => {
    const key = c.random.key(1);
    const draw = c.random.normal;
    expect(draw(key, [4], { dtype: "bfloat16" }).dataSync()).toEqual(draw(key, [4]).astype("bfloat16").dataSync());
    const [vector, unravel] = c.tree.ravel([half([1.5]), target]);
    expect(unravel(vector).map((x) => x.toArray())).toEqual([[1.5], target.toArray()]);
  });

  test("stay narrow through a file, if asked", () => {
    const arrays = {
      a: half([1.5]),
      b: array([3], { dtype: "bfloat16" }),
      c: array([-3], { dtype: "int8" }),
      z: target,
    };
    const file = c.io.encodeSafetensors(arrays);
    const dtypes = (record: Record<string, NDArray>) => Object.keys(arrays).map((name) => record[name].dtype);
    expect(dtypes(c.io.decodeSafetensors(file, { widen: false }))).toEqual(dtypes(arrays));
    expect(dtypes(c.io.decodeSafetensors(file))).toEqual(["float32", "float32", "int32", "complex64"]);
    expect(c.io.decodeNpz(c.io.encodeNpz({ a: arrays.a }), { widen: false }).a.dtype).toBe("float16");
    expect(() => c.io.encodeNpy(arrays.b)).toThrow("the format has no bfloat16; use encodeSafetensors");
    expect(() => c.io.encodeSafetensors({ z: target.astype("complex128") })).toThrow(c.FormatError);
  });
});

test("64-bit integers become int32 where they fit", () => {
  expect(array(BigInt64Array.of(-(2n ** 31n), 7n)).dataSync()).toEqual(Int32Array.of(-(2 ** 31), 7));
  expect(array([new BigUint64Array(0)]).shape).toEqual([1, 0]);
  expect(array(BigUint64Array.of(2n ** 40n), { dtype: "float64" }).item()).toBe(2 ** 40);
  expect(() => array(BigUint64Array.of(2n ** 31n))).toThrow("2147483648 does not fit int32");
  expect(c.take(array([5, 6]), BigInt64Array.of(1n)).toArray()).toEqual([6]);
});

describe("the harness", () => {
  test("checks the derivatives of complex functions, and finds a rule that forgets to conjugate", async () => {
    await checkGrads((z: NDArray, x: NDArray) => c.tanh(z.mul(c.conj(target)).mul(x)), [target, array(0.1)], {
      order: 2,
    });
    const faulty = c.customJvp(c.conj, ([z], [t]) => [c.conj(z), t]);
    const verdict = await verifyGrads((z: NDArray) => c.exp(faulty(z)), [target]);
    expect(verdict._tag === "Left" && verdict.left.culprit?.isCustom).toBe(true);
    expect(c.allclose(numericalGrad(distance)(start), grad(distance)(start))).toBe(true);
  });

  test("checks halves, and traces a NaN through either", async () => {
    const x = array([0.5, -1], { dtype: "bfloat16" });
    await checkGrads(c.nn.softmax, [x]);
    await checkBackends((y: NDArray) => c.exp(target.mul(y)), [x], { backends: ["wasm"] });
    expect(String(findNonFinite(c.log)(x)?.message)).toContain("log");
    expect(String(findNonFinite((z: NDArray) => c.reciprocal(z.sub(target)))(target)?.message)).toContain("div");
  });

  test.each(["complex64", "complex128", "float16", "bfloat16", "int8", "uint8"] as const)(
    "draws %s arrays",
    (dtype) => {
      const drawn = fc.sample(arbArray({ dtype, shape: [4], min: 1.1, max: 90.3, edges: true }), {
        seed: 1,
        numRuns: 40,
      });
      const numbers = drawn.flatMap((x) => [...x.dataSync()]);
      expect(drawn.every((x) => x.dtype === dtype) && numbers.every((x) => x >= 1.1 && x <= 90.3)).toBe(true);
      expect(new Set(numbers).size).toBeGreaterThan(30);
    },
  );
});
