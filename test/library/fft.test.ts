import * as ct from "cotangent";
import { array, complex, explain, fft, imag, linalg, random, real, sum, zeros } from "cotangent";
import { checkGrads } from "cotangent/props";
import { expect, test } from "vitest";

const noise = (shape, dtype = "float64", seed = 0) => random.normal(random.key(seed), shape, { dtype });
const signal = (shape, dtype?) => complex(noise(shape, dtype, 1), noise(shape, dtype, 2));
const norm = (z) => linalg.norm(ct.abs(z).reshape([-1])).item();
const error = (found, expected) => norm(ct.sub(found, expected)) / norm(expected);

/** Some frequencies of the last axis, by the definition. */
function byDefinition(z, frequencies) {
  const n = z.shape.at(-1);
  const angles = array(
    frequencies.map((k) => Array.from({ length: n }, (_, j) => (-2 * Math.PI * ((j * k) % n)) / n)),
    { dtype: "float64" },
  );
  return ct.matmul(z.astype("complex128"), complex(ct.cos(angles), ct.sin(angles)).T);
}

const someOf = (n) => [...new Set([0, 1, 2, 37, n >> 1, n - 1].map((k) => k % n))];

test.each([[1], [2], [127], [131], [2 * 131], [1000], [17, 360], [16, 127 * 3], [3, 4099], [2, 3, 6 * 7 * 11]])(
  "the transform of shape %j is as defined",
  (...shape) => {
    const [z, frequencies] = [signal(shape), someOf(shape.at(-1))];
    expect(error(ct.take(fft.fft(z), frequencies, { axis: -1 }), byDefinition(z, frequencies))).toBeLessThan(1e-14);
  },
);

test.each([1, 2, 5, 6, 262])("a real signal of length %i has half of the spectrum, and comes back", (n) => {
  const x = noise([2, n]);
  expect(error(fft.rfft(x), fft.fft(x).slice([], [0, (n >> 1) + 1]))).toBeLessThan(1e-14);
  expect(error(fft.irfft(fft.rfft(x), { n }), x)).toBeLessThan(1e-14);
});

test.each([2 ** 20, 100_003])("float32 at length %i is within 1e-6 of float64", (n) => {
  const z = signal([n], "float32");
  expect(error(fft.fft(z), fft.fft(z.astype("complex128")))).toBeLessThan(1e-6);
});

test("memory is in proportion to the length, of a prime too", () => {
  const bytes = (n) => explain(fft.fft)(zeros([n], { dtype: "complex64" })).peakBytes / n;
  expect(bytes(10_007)).toBeLessThan(2 * bytes(1009));
});

test("the derivatives are those of a linear function", () =>
  checkGrads((x) => sum(ct.sin(fft.irfft2(fft.rfft2(x, { norm: "ortho" }).pow(2), { s: [3, 5] }))), [noise([2, 4])], {
    order: 2,
  }));

test("a constant has no other frequency, an empty batch no spectrum, and integers count as float32", () => {
  const spectrum = fft.fft(array([2, 2, 2, 2], { dtype: "int32" }));
  expect([spectrum.dtype, real(spectrum).add(0).toArray(), imag(spectrum).add(0).toArray()]).toEqual([
    "complex64",
    [8, 0, 0, 0],
    [0, 0, 0, 0],
  ]);
  expect(fft.rfft(zeros([0, 4])).shape).toEqual([0, 3]);
});

test.each([
  [() => fft.fft(zeros([0])), ct.ShapeError, "fft.fft: a signal needs a length of at least 1"],
  [() => fft.irfft(zeros([1])), ct.ShapeError, "name a length"],
  [() => fft.fft(zeros([])), ct.ShapeError, "fft.fft:"],
  [() => fft.fft2(zeros([4])), ct.ShapeError, "fft.fft2:"],
  [() => fft.fftn(zeros([4, 4]), { s: [2], axes: [0, 1] }), ct.ShapeError, "one length for each"],
  [() => fft.rfft(signal([4])), ct.DTypeError, "fft.rfft: needs real numbers"],
  [() => fft.fft(zeros([4]), { norm: "unit" }), ct.DTypeError, "norm"],
  [() => fft.fftfreq(0), ct.DTypeError, "fft.fftfreq: n must be"],
])("bad input is refused: %#", (call, kind, message) => {
  expect(call).toThrow(kind);
  expect(call).toThrow(message);
});
