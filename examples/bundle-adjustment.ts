// Recovers 50 cameras and 6,600 points, 20,100 parameters in all, from where each point is seen in four images.
// `leastSquares` finds for itself that each residual depends on eight of them. POINTS in the environment sets another size.
import assert from "node:assert/strict";
import { arange, array, cross, linalg, mod, optim, random, sinc, sparse, stack, take } from "cotangent";
import { zerosLike, type NDArray } from "cotangent";

const [CAMERAS, VIEWS, PIXEL_NOISE, FOCAL_LENGTH] = [50, 4, 0.5, 800];
const pointCount = Number(process.env.POINTS ?? 6600);

const keys = Array.from(random.split(random.key(0), 4));
const normal = (shape: number[], size: number): NDArray =>
  random.normal(keys.pop()!, shape, { dtype: "float64" }).mul(size);

// Each point is seen by one camera and by others some way round the ring from it.
const sightings = arange(pointCount * VIEWS);
const pointIds = sightings.div(VIEWS).astype("int32");
const cameraIds = mod(pointIds.add(take(array([0, 3, 10, 24], { dtype: "int32" }), mod(sightings, VIEWS))), CAMERAS);

interface Scene {
  /** A rotation vector and a translation for each camera. */
  readonly cameras: NDArray;
  readonly points: NDArray;
}

/** Rodrigues' formula, for rows of rotation vectors `w` and of points. */
function rotated(w: NDArray, x: NDArray): NDArray {
  const turns: NDArray = linalg.norm(w, { axis: 1, keepDims: true }).div(Math.PI);
  const once: NDArray = cross(w, x);
  return x.add(once.mul(sinc(turns))).add(cross(w, once).mul(sinc(turns.div(2)).pow(2).div(2)));
}

function project({ cameras, points }: Scene): NDArray {
  const camera: NDArray = take(cameras, cameraIds, { axis: 0 });
  const seen: NDArray = rotated(camera.slice([], [0, 3]), take(points, pointIds, { axis: 0 })).add(
    camera.slice([], [3, 6]),
  );
  return seen
    .slice([], [0, 2])
    .div(seen.slice([], [2, 3]))
    .mul(FOCAL_LENGTH);
}

const angles: NDArray = arange(CAMERAS)
  .astype("float64")
  .add(0.5)
  .mul((2 * Math.PI) / CAMERAS)
  .sub(Math.PI);
const none: NDArray = zerosLike(angles);
const truth: Scene = {
  cameras: stack([none, angles, none, none, none, none.add(10)], { axis: 1 }),
  points: normal([pointCount, 3], 1),
};
const pixels: NDArray = project(truth).add(normal([sightings.size, 2], PIXEL_NOISE));
const guess: Scene = {
  cameras: truth.cameras.add(normal([CAMERAS, 6], 0.02)),
  points: truth.points.add(normal([pointCount, 3], 0.1)),
};

const residuals = (scene: Scene): NDArray => project(scene).sub(pixels);
const { shape, values, passes } = sparse.jacobian(residuals)(guess);
console.log(`the Jacobian is ${shape.join(" × ")}, with ${values.size} entries, found in ${passes} passes`);

const pixelsOff = (value: number): string => Math.sqrt((2 * value) / pixels.size).toFixed(3);
const fit = await optim.leastSquares(residuals, guess, {
  callback: ({ iterations, value }) => console.log(`step ${iterations}: off by ${pixelsOff(value)} pixels`),
});
assert.ok(fit.converged, fit.reason);

// No image shows where the whole scene is, which way it faces or how large it is: seven parameters that fit nothing.
const freedom = shape[0] - shape[1] + 7;
const noise = Math.sqrt((2 * fit.value) / freedom);
assert.ok(Math.abs(noise / PIXEL_NOISE - 1) < 3 / Math.sqrt(2 * freedom));
console.log(`what is left is noise of ${noise.toFixed(3)} pixels, and ${PIXEL_NOISE} was added`);
