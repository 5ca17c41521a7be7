/** The workloads in cotangent. */
import {
  add,
  complex,
  fft,
  imag,
  real,
  linalg,
  nn,
  random,
  arange,
  at,
  foriLoop,
  grad,
  greaterEqual,
  hessian,
  jacrev,
  less,
  logicalAnd,
  matmul,
  mul,
  slice,
  sort,
  square,
  stopGradient,
  sub,
  sum,
  take,
  tanh,
  vmap,
  zerosLike,
  dot,
  type NDArray,
} from "cotangent";
import { ALGORITHM_PROGRAMS } from "../field/algorithms.js";
import { FIELD_PROGRAMS } from "../field/programs.js";
import type { ProgramOf } from "../process/protocol.js";
import { HEAD, LEARNING_RATE, resizedSides, type Case, type ProgramName, type Sizes } from "../workloads/index.js";

type Program = ProgramOf<NDArray>;

/** One step of gradient descent, from the data, the targets and the parameters. */
const step =
  (loss: (parameters: NDArray[], x: NDArray, y: NDArray) => NDArray): Program =>
  (x, y, ...parameters) =>
    grad(loss)(parameters, x, y).map((slope, i) => parameters[i].sub(slope.mul(LEARNING_RATE)));

const squaredError = (found: NDArray, wanted: NDArray): NDArray => square(found.sub(wanted)).sum({ axis: -1 }).mean();

function spinEnergy(x: NDArray, couplings: NDArray): NDArray {
  const fixed = stopGradient(x);
  return sum(
    couplings
      .mul(x.reshape([-1, 1, 1]))
      .mul(fixed.reshape([1, -1, 1]))
      .mul(fixed.reshape([1, 1, -1])),
  );
}

function rangeMeans(values: NDArray, lo: NDArray, hi: NDArray): NDArray {
  const positions = arange(values.shape[1]).reshape([1, -1, 1]);
  const mask = logicalAnd(greaterEqual(positions, lo.reshape([-1, 1, 1])), less(positions, hi.reshape([-1, 1, 1])));
  return sum(values.mul(mask), { axis: 1 }).div(hi.sub(lo).reshape([-1, 1]));
}

function recurrence(d: NDArray): NDArray {
  const first = at(zerosLike(d), 0).set(tanh(at(d, 0).get()));
  return foriLoop(
    1,
    d.size,
    (i, y) => at(y, i).set(tanh(add(mul(0.9, at(y, sub(i, 1)).get()), at(d, i).get()))),
    first,
  );
}

const gelu = (x: NDArray): NDArray =>
  x.mul(0.5).mul(tanh(x.add(x.mul(x).mul(x).mul(0.044715)).mul(Math.sqrt(2 / Math.PI))).add(1));

function rosenbrock(x: NDArray): NDArray {
  const [head, tail] = [slice(x, [0, -1]), slice(x, [1, null])];
  return sum(
    square(tail.sub(square(head)))
      .mul(100)
      .add(square(head.sub(1))),
  );
}

function convLoss([first, second, dense]: NDArray[], images: NDArray, labels: NDArray): NDArray {
  const layer = (x: NDArray, kernel: NDArray): NDArray =>
    nn.maxPool(nn.relu(nn.conv(x, kernel, { padding: "same" })), [2, 2]);
  const logits = layer(layer(images, first), second).reshape([images.shape[0], -1]).matmul(dense);
  return nn.logSoftmax(logits).mul(labels).sum({ axis: -1 }).mean().neg();
}

function transformerLoss([wq, wk, wv, wo, up, down]: NDArray[], x: NDArray, y: NDArray): NDArray {
  const [batch, positions] = x.shape;
  const swapped = (heads: NDArray): NDArray => heads.transpose({ axes: [0, 2, 1, 3] });
  const normed = nn.layerNorm(x);
  const [q, k, v] = [wq, wk, wv].map((w) => swapped(normed.matmul(w).reshape([batch, positions, -1, HEAD])));
  const mixed = x.add(
    swapped(nn.attention(q, k, v, { causal: true }))
      .reshape(x.shape)
      .matmul(wo),
  );
  return squaredError(mixed.add(nn.gelu(nn.layerNorm(mixed).matmul(up)).matmul(down)), y);
}

const onParts =
  (f: (z: NDArray) => NDArray): Program =>
  (re, im) => {
    const z = f(complex(re, im));
    return [real(z), imag(z)];
  };

const programsAt = (sizes: Sizes): Record<ProgramName, Program> => ({
  jacobian: jacrev((x: NDArray, w1: NDArray, w2: NDArray) => matmul(tanh(matmul(x.reshape([-1]), w1)), w2)),
  spinGlass: grad(spinEnergy),
  rangeMean: grad((values: NDArray, lo: NDArray, hi: NDArray) => sum(square(rangeMeans(values, lo, hi)))),
  gatherGrad: grad((w: NDArray, ids: NDArray, data: NDArray) => sum(square(data.sub(take(w, ids, { axis: 0 }))))),
  indexedLoop: grad((d: NDArray) => sum(recurrence(d))),
  mlpStep: step(([w1, b1, w2, b2, w3, b3], x, y) =>
    squaredError(
      tanh(tanh(x.matmul(w1).add(b1)).matmul(w2).add(b2))
        .matmul(w3)
        .add(b3),
      y,
    ),
  ),
  perExample: vmap(
    grad((w: NDArray, v: NDArray, x: NDArray) => square(dot(tanh(matmul(x, w)), v))),
    { inAxes: [null, null, 0] },
  ),
  matmul: (a, b) => matmul(a, b),
  geluGrad: grad((x: NDArray) => sum(gelu(x))),
  hessianSmall: hessian(rosenbrock),
  solve: (a, b) => linalg.solve(a, b),
  cholesky: (a) => linalg.cholesky(a),
  eigh: (a) => linalg.eigh(a),
  svd: (a) => linalg.svd(a),
  normal: (seed) => random.normal(random.key(seed.reshape([])), sizes),
  sort: (x) => sort(x),
  fft: onParts((z) => fft.fft(z)),
  fft2: onParts((z) => fft.fft2(z)),
  convStep: step(convLoss),
  transformerStep: step(transformerLoss),
  depthwiseConv: (x, kernel) => nn.conv(x, kernel, { groups: x.shape[3], padding: "same" }),
  convTranspose: (x, kernel) => nn.convTranspose(x, kernel, { stride: 2, padding: "same" }),
  maxPool: (x) => nn.maxPool(x, [2, 2]),
  maxPoolOverlapping: (x) => nn.maxPool(x, [3, 3], { stride: 2, padding: "same" }),
  resizeUp: (x) => nn.resize(x, resizedSides(sizes).up),
  resizeDown: (x) => nn.resize(x, resizedSides(sizes).down),
  warmCall: (a, b) => a.mul(b).add(a),
  eagerCall: (a, b) => add(a, b),
});

export const programOf = (program: Case["program"], sizes: Sizes): Program =>
  ({ ...programsAt(sizes), ...FIELD_PROGRAMS, ...ALGORITHM_PROGRAMS })[program];
