/** What each backend must do with the narrow dtypes. Every result is exact, so each is compared bit for bit. */
import * as c from "cotangent";
import { array, jit, type BackendName, type AnyDType, type NDArray } from "cotangent";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const halves = c.io.decodeNpz(readFileSync(new URL("fixtures/halves.npz", import.meta.url)));

/** The bytes that follow a safetensors header. */
export const bitsOf = async (x: NDArray): Promise<number[]> => {
  const file = c.io.encodeSafetensors({ x: await x.ready() });
  return [...new Uint16Array(file.slice(file.length - 2 * x.size).buffer)];
};

/** An array of every 16-bit pattern. */
function everyValue(name: "F16" | "BF16"): Uint8Array {
  const header = JSON.stringify({ x: { dtype: name, shape: [2 ** 16], data_offsets: [0, 2 ** 17] } });
  const patterns = new Uint16Array(2 ** 16).map((_, i) => i);
  const length = BigUint64Array.of(BigInt(header.length));
  return Buffer.concat([new Uint8Array(length.buffer), Buffer.from(header), new Uint8Array(patterns.buffer)]);
}

/** Small integers, whose sums and products are exact in float32 in any order. */
const sample = (shape: number[], dtype: AnyDType): NDArray => {
  const size = shape.reduce((a, b) => a * b, 1);
  const numbers = Int32Array.from({ length: size }, (_, i) => ((i * 7919) % 23) - (dtype === "uint8" ? 0 : 11));
  return array(numbers, { dtype, shape });
};

const PROGRAMS: Record<string, [shapes: number[][], f: (...args: NDArray[]) => NDArray[]]> = {
  arithmetic: [[[37], [37]], (x, y) => [x.mul(y).mul(x).mul(y).add(1), c.maximum(x, y), c.where(c.less(x, y), x, 3)]],
  "long arrays": [[[128, 132]], (x) => [x.mul(x).add(x), x.T, c.max(x, { axis: 0 })]],
  views: [[[5, 7]], (x) => [x.T, c.flip(x), x.slice(1, [1, 6, 2]), c.concatenate([x, x], { axis: 1 }), c.pad(x, 1)]],
  reductions: [[[9, 70]], (x) => [x.sum({ axis: 1 }), x.min({ axis: 0 }), c.cumsum(x), c.sort(x), c.argmax(x)]],
  products: [
    [
      [33, 70],
      [70, 41],
    ],
    (a, b) => [a.matmul(b), b.T.matmul(a.T), a.slice(0).matmul(b), a.astype("float32").matmul(b)],
  ],
  indexing: [
    [[7, 3]],
    (x) => {
      const rows = array([5, 0, 5], { dtype: "int32" });
      const update = x.slice([0, 3]);
      return [
        c.take(x, rows.add(3), { axis: 0 }),
        c.at(x, rows).add(update),
        c.at(x, rows).set(update),
        c.at(x, 2).max(4),
      ];
    },
  ],
  loops: [
    [[6, 3], [6, 4], [6]],
    (odd, even, scalars) => [
      ...c.scan((total: NDArray, row: NDArray) => [total.add(row), total], odd.slice(0), odd),
      ...c.scan((total: NDArray, row: NDArray) => [total.add(row), total], even.slice(0), even),
      ...c.scan((total: NDArray, x: NDArray) => [total.mul(x).add(1), total], scalars.slice(1), scalars),
      c.foriLoop(1, 6, (i, y: NDArray) => c.at(y, i).add(c.at(y, i.sub(1)).get()), scalars),
    ],
  ],
  conversions: [
    [[19]],
    (x) => {
      const sources = [x, x.astype("float32").mul(31.7), x.astype("int32").mul(1001)];
      return (["float16", "bfloat16", "int8", "uint8"] as const).flatMap((to) => sources.map((y) => y.astype(to)));
    },
  ],
};

const read = (results: NDArray[]): Promise<unknown> =>
  // A GPU may give either zero.
  Promise.all(results.map(async (x) => [x.dtype, Array.from(await x.data(), (value) => value + 0)]));

/** A GPU may flush a subnormal float32, and so a subnormal bfloat16, to zero. */
export function declareNarrowChecks(backend: BackendName, dtypes: readonly AnyDType[], flushes = false): void {
  const isKept = (value: number): boolean => !flushes || !(Math.abs(value) < 2 ** -126);

  test.each(Object.keys(halves).filter((name) => !name.endsWith("bits")))("rounds %s as NumPy does", async (name) => {
    const [dtype, source] = [name.split(" ")[0] as "float16", halves[name].dataSync()];
    const found = await bitsOf(jit((x: NDArray) => x.astype(dtype), { backend })(halves[name]));
    const kept = (bits: ArrayLike<number>): number[] => Array.from(bits).filter((_, i) => isKept(source[i]));
    expect(kept(found)).toEqual(kept(halves[`${name} bits`].dataSync()));
  });

  test.each(["F16", "BF16"] as const)("widens every %s, and narrows it again", async (name) => {
    const { x } = c.io.decodeSafetensors(everyValue(name), { widen: false });
    const expected = x.dataSync();
    for (const result of jit((y: NDArray) => [y.astype("float32"), c.neg(c.flip(y))], { backend })(x)) {
      const found = await result.data();
      const at = (i: number): number => (result.dtype === "float32" ? found[i] : -found[found.length - 1 - i]);
      expect(expected.findIndex((value, i) => isKept(value) && !Object.is(value, at(i)))).toBe(-1);
    }
  });

  if (backend === "reference") return;
  if (backend === "wasm" || backend === "native") {
    test("reads every float16 exactly in a sum of products", () => {
      const { x } = c.io.decodeSafetensors(everyValue("F16"), { widen: false });
      const rows = c.pad(x.reshape([1, -1]), [
        [3, 7],
        [0, 5],
      ]);
      const found = jit((v: NDArray, w: NDArray) => v.matmul(w), { backend })(c.ones([11]), rows).dataSync();
      expect(x.dataSync().findIndex((value, i) => !Object.is(value + 0, found[i]))).toBe(-1);
    });

    test.each(dtypes)("multiplies a vector by many distant rows of %s", (dtype) => {
      const [v, w] = [sample([2, 523], "float32").slice(1), sample([523, 517], dtype)];
      const product = jit((a: NDArray, b: NDArray) => a.matmul(b), { backend });
      expect(product(v, w).dataSync()).toEqual(product(v, w.astype("float32")).dataSync());
    });
  }

  for (const [name, [shapes, f]] of Object.entries(PROGRAMS)) {
    test.each(dtypes)(`${name} in %s`, async (dtype) => {
      const args = shapes.map((shape) => sample(shape, dtype));
      expect(await read(jit(f, { backend })(...args))).toEqual(await read(jit(f, { backend: "reference" })(...args)));
    });
  }
}
