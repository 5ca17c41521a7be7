/** The workloads in TensorFlow.js. It has no `vmap`, Jacobian or `jit`, so batches of gradients are loops. */
import * as tf from "@tensorflow/tfjs";
import { measure } from "../process/measure.js";
import { Lacking, type ProgramOf } from "../process/protocol.js";
import { HEAD, LEARNING_RATE, resizedSides, type ProgramName, type Sizes } from "../workloads/index.js";

type Program = ProgramOf<tf.Tensor>;

const step =
  (loss: (parameters: tf.Tensor[], x: tf.Tensor, y: tf.Tensor) => tf.Tensor): Program =>
  (x, y, ...parameters) =>
    tf
      .grads((...given) => loss(given, x, y))(parameters)
      .map((slope, i) => parameters[i].sub(slope.mul(LEARNING_RATE)));

const squaredError = (found: tf.Tensor, wanted: tf.Tensor): tf.Tensor => found.squaredDifference(wanted).sum(-1).mean();

/** The rows of the Jacobian of `f`, which gives a vector of `count` elements. */
function jacobianOf(f: (x: tf.Tensor) => tf.Tensor, x: tf.Tensor, count: number): tf.Tensor {
  const pullback = tf.grad(f);
  return tf.stack(
    tf
      .eye(count)
      .unstack()
      .map((row) => pullback(x, row)),
  );
}

/** `grad` follows only the tensor that it is given, so a copy made outside it stands for `stopGradient`. */
function spinGlass(x: tf.Tensor, couplings: tf.Tensor): tf.Tensor {
  const [second, third] = [x.reshape([1, -1, 1]), x.reshape([1, 1, -1])];
  return tf.grad((first) =>
    couplings
      .mul(first.reshape([-1, 1, 1]))
      .mul(second)
      .mul(third)
      .sum(),
  )(x);
}

function rangeMean(values: tf.Tensor, lo: tf.Tensor, hi: tf.Tensor): tf.Tensor {
  const positions = tf.range(0, values.shape[1]!, 1, "int32").reshape([1, -1, 1]);
  const mask = positions
    .greaterEqual(lo.reshape([-1, 1, 1]))
    .logicalAnd(positions.less(hi.reshape([-1, 1, 1])))
    .toFloat();
  const counts = hi.sub(lo).toFloat().reshape([-1, 1]);
  return tf.grad((given) => given.mul(mask).sum(1).div(counts).square().sum())(values);
}

function perExample(w: tf.Tensor, v: tf.Tensor, examples: tf.Tensor): tf.Tensor {
  const column = v.reshape([-1, 1]);
  const rows = examples.split(examples.shape[0]);
  return tf.stack(rows.map((x) => tf.grad((given) => x.matMul(given).tanh().matMul(column).square())(w)));
}

const gelu = (x: tf.Tensor): tf.Tensor =>
  x.mul(0.5).mul(
    x
      .add(x.mul(x).mul(x).mul(0.044715))
      .mul(Math.sqrt(2 / Math.PI))
      .tanh()
      .add(1),
  );

function rosenbrock(x: tf.Tensor): tf.Tensor {
  const [head, tail] = [x.slice(0, x.size - 1), x.slice(1, x.size - 1)];
  return tail.sub(head.square()).square().mul(100).add(head.sub(1).square()).sum();
}

function convLoss([first, second, dense]: tf.Tensor[], images: tf.Tensor, labels: tf.Tensor): tf.Tensor {
  const layer = (x: tf.Tensor, kernel: tf.Tensor): tf.Tensor =>
    tf.fused
      .conv2d({ x: x as tf.Tensor4D, filter: kernel as tf.Tensor4D, strides: 1, pad: "same", activation: "relu" })
      .maxPool(2, 2, "valid");
  const logits = layer(layer(images, first), second).reshape([images.shape[0], -1]).matMul(dense);
  return tf.losses.softmaxCrossEntropy(labels, logits);
}

/** Its kernel is flipped, and has the output's channels first. */
function convTranspose(x: tf.Tensor, kernel: tf.Tensor): tf.Tensor {
  const [batch, rows, columns] = x.shape;
  const own = kernel.reverse([0, 1]).transpose<tf.Tensor4D>([0, 1, 3, 2]);
  return tf.conv2dTranspose(x as tf.Tensor4D, own, [batch, 2 * rows, 2 * columns, own.shape[2]], 2, "same");
}

function layerNorm(x: tf.Tensor): tf.Tensor {
  const centred = x.sub(x.mean(-1, true));
  return centred.mul(centred.square().mean(-1, true).add(1e-5).rsqrt());
}

function transformerLoss([wq, wk, wv, wo, up, down]: tf.Tensor[], tokens: tf.Tensor, y: tf.Tensor): tf.Tensor {
  const [batch, positions, width] = tokens.shape;
  const x = tokens.reshape([-1, width]);
  const normed = layerNorm(x);
  const [q, k, v] = [wq, wk, wv].map((w) =>
    normed.matMul(w).reshape([batch, positions, -1, HEAD]).transpose([0, 2, 1, 3]),
  );
  const places = tf.range(0, positions);
  const future = places
    .greater(places.reshape([-1, 1]))
    .toFloat()
    .mul(-1e9);
  const attended = q
    .matMul(k, false, true)
    .mul(HEAD ** -0.5)
    .add(future)
    .softmax()
    .matMul(v);
  const mixed = x.add(attended.transpose([0, 2, 1, 3]).reshape([-1, width]).matMul(wo));
  return squaredError(mixed.add(gelu(layerNorm(mixed).matMul(up)).matMul(down)), y.reshape([-1, width]));
}

function spectrum([re, im]: tf.Tensor[]): tf.Tensor[] {
  const z = tf.spectral.fft(tf.complex(re, im));
  return [tf.real(z), tf.imag(z)];
}

const programsAt = (sizes: Sizes): Partial<Record<ProgramName, Program>> => ({
  jacobian: (x, w1, w2) =>
    jacobianOf((points) => points.reshape([1, -1]).matMul(w1).tanh().matMul(w2).flatten(), x, w2.shape[1]!),
  spinGlass,
  rangeMean,
  gatherGrad: (w, ids, data) => tf.grad((table) => data.squaredDifference(table.gather(ids)).sum())(w),
  mlpStep: step(([w1, b1, w2, b2, w3, b3], x, y) =>
    squaredError(x.matMul(w1).add(b1).tanh().matMul(w2).add(b2).tanh().matMul(w3).add(b3), y),
  ),
  perExample,
  matmul: (a, b) => a.matMul(b),
  geluGrad: (x) => tf.grad((given) => gelu(given).sum())(x),
  hessianSmall: (x) => jacobianOf((given) => tf.grad(rosenbrock)(given), x, x.size),
  normal: () => tf.randomNormal([...sizes], 0, 1, "float32", 1),
  sort: (x) => tf.topk(x, x.size).values.reverse(),
  fft: (re, im) => spectrum([re, im]),
  fft2: (re, im) => spectrum(spectrum([re, im]).map((part) => part.transpose())).map((part) => part.transpose()),
  convStep: step(convLoss),
  transformerStep: step(transformerLoss),
  depthwiseConv: (x, kernel) =>
    tf.depthwiseConv2d(x as tf.Tensor4D, kernel.reshape<tf.Tensor4D>([3, 3, -1, 1]), 1, "same"),
  convTranspose,
  maxPool: (x) => tf.maxPool(x as tf.Tensor4D, 2, 2, "valid"),
  maxPoolOverlapping: (x) => tf.maxPool(x as tf.Tensor4D, 3, 2, "same"),
  resizeUp: (x) => tf.image.resizeBilinear(x as tf.Tensor4D, resizedSides(sizes).up, false, true),
  resizeDown: (x) => tf.image.resizeBilinear(x as tf.Tensor4D, resizedSides(sizes).down, false, true),
  warmCall: (a, b) => a.mul(b).add(a),
  eagerCall: (a, b) => a.add(b),
});

function withKernels(run: () => ReturnType<Program>): ReturnType<Program> {
  try {
    return tf.tidy(run);
  } catch (error) {
    throw /Kernel '\w+' not registered/.test(String(error)) ? new Lacking("no kernel") : error;
  }
}

function readSync(result: tf.Tensor): ArrayLike<number> {
  const data = result.dataSync();
  result.dispose();
  return data;
}

const read = (result: tf.Tensor): Promise<ArrayLike<number>> => result.data().finally(() => result.dispose());

await measure<tf.Tensor>(async ({ onGpu, program, sizes }) => {
  tf.enableProdMode();
  await (onGpu ? import("@tensorflow/tfjs-backend-webgpu") : import("@tensorflow/tfjs-backend-wasm"));
  if (!(await tf.setBackend(onGpu ? "webgpu" : "wasm"))) throw new Error("its backend did not start");
  return (inputs) => {
    const args = inputs.map(({ data, shape }) => tf.tensor(data, [...shape]));
    const f = programsAt(sizes)[program]!;
    return {
      call() {
        const results = program === "eagerCall" ? f(...args) : withKernels(() => f(...args));
        return Array.isArray(results) ? results : [results];
      },
      readSync,
      read,
      readOne: (result) => read(tf.tidy(() => result.flatten().slice(0, 1))).finally(() => result.dispose()),
      drop: (result) => result.dispose(),
    };
  };
});
