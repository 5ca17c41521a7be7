// Sharpens a blurred, noisy image: first by Wiener's filter, then by descending a loss through the FFTs of the blur.
import assert from "node:assert/strict";
import {
  abs,
  conj,
  diff,
  exp,
  fft,
  less,
  linspace,
  maximum,
  mean,
  meshgrid,
  optim,
  random,
  sqrt,
  square,
  sum,
  where,
  type NDArray,
} from "cotangent";

const [SIDE, BLUR, NOISE] = [128, 2.5, 0.005];

// A disc, a square and a thin bar.
const [u, v] = meshgrid(linspace(-1, 1, SIDE), linspace(-1, 1, SIDE));
const shade = (distance: NDArray, size: number, level: number): NDArray => where(less(distance, size), level, 0);
const truth = shade(sqrt(square(u.add(0.35)).add(square(v.add(0.3)))), 0.35, 1)
  .add(shade(maximum(abs(u.sub(0.4)), abs(v.sub(0.3))), 0.25, 0.6))
  .add(shade(maximum(abs(u.add(0.3)).div(10), abs(v.sub(0.55))), 0.04, 0.8));

// A Gaussian blur multiplies each frequency f by exp(-2 (π σ f)²).
const frequencies: NDArray = square(fft.fftfreq(SIDE).reshape([SIDE, 1])).add(square(fft.rfftfreq(SIDE)));
const response = exp(frequencies.mul(-2 * (Math.PI * BLUR) ** 2));
const filtered = (image: NDArray, gain: NDArray): NDArray => fft.irfft2(fft.rfft2(image).mul(gain));
const seen = filtered(truth, response).add(random.normal(random.key(0), [SIDE, SIDE]).mul(NOISE));

const wiener = filtered(seen, conj(response).div(square(response).add(1e-3)));

// Total variation prefers flat regions with sharp edges, which no linear filter can.
const variation = (image: NDArray, axis: number): NDArray => sum(sqrt(square(diff(image, { axis })).add(1e-4)));
const loss = (image: NDArray): NDArray =>
  sum(square(filtered(image, response).sub(seen))).add(variation(image, 0).add(variation(image, 1)).mul(1e-3));
const { x: restored } = await optim.minimize(loss, seen, { maxIterations: 300 });

const errors = Object.entries({ blurred: seen, "Wiener's filter": wiener, "total variation": restored }).map(
  ([name, image]) => {
    const error = Number(sqrt(mean(square(image.sub(truth)))).item());
    console.log(`${name.padEnd(16)} root mean square error ${error.toFixed(4)}`);
    return error;
  },
);
assert.ok(errors[1] < 0.8 * errors[0] && errors[2] < 0.5 * errors[1]);
console.log("the edges are back");
