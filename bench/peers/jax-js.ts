/** The workloads in jax-js, whose functions consume their arguments: `.ref` lends one. */
import { defaultDevice, grad, hessian, init, jit, lax, nn, numpy as np, random, tree, vjp, vmap } from "@jax-js/jax";
import { measure } from "../process/measure.js";
import type { ProgramOf } from "../process/protocol.js";
import { HEAD, LEARNING_RATE, type ProgramName, type Sizes } from "../workloads/index.js";

// Its `einsum` calls `map` on an iterator, which Node 20 lacks.
const iterators = Object.getPrototypeOf(Object.getPrototypeOf([].values()));
iterators.map ??= function <T, U>(this: Iterable<T>, f: (item: T) => U): U[] {
  return Array.from(this, f);
};

type Program = ProgramOf<np.Array>;

const step =
  (loss: (parameters: np.Array[], x: np.Array, y: np.Array) => np.Array): Program =>
  (x, y, ...parameters) =>
    grad(loss)(tree.ref(parameters), x, y).map((slope, i) => parameters[i].sub(slope.mul(LEARNING_RATE)));

const squaredError = (found: np.Array, wanted: np.Array): np.Array => np.square(found.sub(wanted)).sum(-1).mean();

/** Its `jacrev` rejects this function, so here is what that does: `vmap` over one `vjp`. */
function jacobian(x: np.Array, w1: np.Array, w2: np.Array): np.Array {
  const outputs = w2.shape[1];
  const [y, pullback] = vjp((points: np.Array) => np.dot(np.tanh(np.dot(points.flatten(), w1)), w2), [x]);
  y.dispose();
  return vmap((row: np.Array) => pullback(row)[0])(np.eye(outputs));
}

function spinEnergy(x: np.Array, couplings: np.Array): np.Array {
  const fixed = lax.stopGradient(x.ref);
  return couplings
    .mul(x.reshape([-1, 1, 1]))
    .mul(fixed.ref.reshape([1, -1, 1]))
    .mul(fixed.reshape([1, 1, -1]))
    .sum();
}

function rangeMeans(values: np.Array, lo: np.Array, hi: np.Array): np.Array {
  const positions = np.arange(values.shape[1]).reshape([1, -1, 1]);
  const mask = np.logicalAnd(
    positions.ref.greaterEqual(lo.ref.reshape([-1, 1, 1])),
    positions.less(hi.ref.reshape([-1, 1, 1])),
  );
  return values
    .mul(mask.astype(np.float32))
    .sum(1)
    .div(hi.sub(lo).astype(np.float32).reshape([-1, 1]));
}

const gelu = (x: np.Array): np.Array =>
  x.ref.mul(0.5).mul(np.tanh(x.ref.add(x.ref.mul(x.ref).mul(x).mul(0.044715)).mul(Math.sqrt(2 / Math.PI))).add(1));

function rosenbrock(x: np.Array): np.Array {
  const [head, tail] = [x.ref.slice([0, x.size - 1]), x.slice([1])];
  return np
    .square(tail.sub(np.square(head.ref)))
    .mul(100)
    .add(np.square(head.sub(1)))
    .sum();
}

/** Channels come first here. The images have one, so only the small kernels and the last features are transposed. */
function convLoss([first, second, dense]: np.Array[], images: np.Array, labels: np.Array): np.Array {
  const [batch, side] = images.shape;
  const layer = (x: np.Array, kernel: np.Array): np.Array =>
    lax.reduceWindow(nn.relu(lax.conv(x, kernel.transpose([3, 2, 0, 1]), [1, 1], "SAME")), np.max, [2, 2], [2, 2]);
  const features = layer(layer(images.reshape([batch, 1, side, side]), first), second);
  const logits = np.matmul(features.transpose([0, 2, 3, 1]).reshape([batch, -1]), dense);
  return nn.logSoftmax(logits, -1).mul(labels).sum(-1).mean().neg();
}

function transformerLoss([wq, wk, wv, wo, up, down]: np.Array[], x: np.Array, y: np.Array): np.Array {
  const [batch, positions, width] = x.shape;
  const normed = nn.standardize(x.ref, -1, { epsilon: 1e-5 });
  const [q, k, v] = [wq, wk, wv].map((w) => np.matmul(normed.ref, w).reshape([batch, positions, -1, HEAD]));
  normed.dispose();
  const mixed = x.add(
    np.matmul(nn.dotProductAttention(q, k, v, { isCausal: true }).reshape([batch, positions, width]), wo),
  );
  const hidden = nn.gelu(np.matmul(nn.standardize(mixed.ref, -1, { epsilon: 1e-5 }), up));
  return squaredError(mixed.add(np.matmul(hidden, down)), y);
}

const partsOf = ({ real, imag }: np.fft.ComplexPair): np.Array[] => [real, imag];

const programsAt = (sizes: Sizes): Partial<Record<ProgramName, Program>> => ({
  jacobian,
  spinGlass: grad(spinEnergy),
  rangeMean: grad((values: np.Array, lo: np.Array, hi: np.Array) => np.square(rangeMeans(values, lo, hi)).sum()),
  gatherGrad: grad((w: np.Array, ids: np.Array, data: np.Array) => np.square(data.sub(np.take(w, ids, 0))).sum()),
  mlpStep: step(([w1, b1, w2, b2, w3, b3], x, y) =>
    squaredError(np.matmul(np.tanh(np.matmul(np.tanh(np.matmul(x, w1).add(b1)), w2).add(b2)), w3).add(b3), y),
  ),
  perExample: vmap(
    grad((w: np.Array, v: np.Array, x: np.Array) => np.square(np.dot(np.tanh(np.dot(x, w)), v))),
    [null, null, 0],
  ),
  matmul: (a, b) => np.matmul(a, b),
  geluGrad: grad((x: np.Array) => gelu(x).sum()),
  hessianSmall: hessian(rosenbrock),
  solve: (a, b) => np.linalg.solve(a, b),
  cholesky: (a) => np.linalg.cholesky(a),
  eigh: (a) => np.linalg.eigh(a),
  svd: (a) => np.linalg.svd(a, { fullMatrices: false }),
  normal: (seed) => random.normal(random.key(seed.reshape([])), [...sizes]),
  sort: (x) => np.sort(x),
  fft: (real, imag) => partsOf(np.fft.fft({ real, imag })),
  fft2: (real, imag) => partsOf(np.fft.fft2({ real, imag })),
  convStep: step(convLoss),
  transformerStep: step(transformerLoss),
  warmCall: (a, b) => a.ref.mul(b).add(a),
  eagerCall: (a, b) => a.add(b),
});

await measure<np.Array>(async ({ onGpu, program, sizes }) => {
  const device = onGpu ? "webgpu" : "wasm";
  await init(device);
  defaultDevice(device);
  return (inputs) => {
    const args = inputs.map(({ data, shape }) => np.array(data, { shape: [...shape] }));
    const plain = programsAt(sizes)[program]!;
    // Its `jit` rejects `solve`.
    const f = program === "eagerCall" || program === "solve" ? plain : jit(plain);
    return {
      call() {
        const results = f(...args.map((arg) => arg.ref));
        return Array.isArray(results) ? results : [results];
      },
      readSync: (result) => result.dataSync(),
      read: (result) => result.data(),
      readOne: (result) => result.flatten().slice(0).data(),
      // It is lazy. Asking for the buffer submits the work, with no wait and no kernel of ours added.
      drop: (result) => void result.gpuBufferSync(),
    };
  };
});
