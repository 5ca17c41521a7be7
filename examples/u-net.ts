// A small U-Net learns to find discs in noisy images. Half way, its state is saved and then resumed from the bytes alone.
import assert from "node:assert/strict";
import { arange, concatenate, equal, greater, hypot, io, jit, less, mean, nn, optim } from "cotangent";
import { random, tree, valueAndGrad, zeros, type NDArray } from "cotangent";
import { progressBar } from "./support/progress.js";

const [SIDE, WIDTH, BATCH, STEPS] = [16, 8, 16, 120];
const [initKey, dataKey, testKey] = random.split(random.key(0), 3);

/** Images of one disc each under noise as strong as the disc, and the true masks. */
function discs(key: random.Key, count: number): [images: NDArray, masks: NDArray] {
  const [placeKey, noiseKey] = random.split(key, 2);
  const [row, column, size] = random.uniform(placeKey, [3, count, 1, 1, 1], { min: 0.25 * SIDE, max: 0.75 * SIDE });
  const masks = less(
    hypot(arange(SIDE).reshape([SIDE, 1, 1]).sub(row), arange(SIDE).reshape([SIDE, 1]).sub(column)),
    size.div(2),
  );
  return [random.normal(noiseKey, masks.shape).add(masks), masks];
}

function initialise(key: random.Key) {
  let drawn = 0;
  const layer = (side: number, from: number, to: number): { kernel: NDArray; bias: NDArray } => ({
    kernel: random
      .truncatedNormal(random.foldIn(key, drawn++), -2, 2, [side, side, from, to])
      .div(side * Math.sqrt(from / 2)),
    bias: zeros([to]),
  });
  return {
    down: [layer(3, 1, WIDTH), layer(3, WIDTH, 2 * WIDTH)],
    up: layer(2, 2 * WIDTH, WIDTH),
    merge: layer(3, 2 * WIDTH, WIDTH),
    readOut: layer(1, WIDTH, 1),
  };
}

type Params = ReturnType<typeof initialise>;

const convolved = ({ kernel, bias }: Params["up"], x: NDArray): NDArray =>
  nn.conv(x, kernel, { padding: "same" }).add(bias);

/** The logit that each pixel lies in the disc. The fine features skip past the coarse level. */
function predict(p: Params, images: NDArray): NDArray {
  const fine = nn.relu(convolved(p.down[0], images));
  const coarse = nn.relu(convolved(p.down[1], nn.maxPool(fine, [2, 2])));
  const raised = nn.convTranspose(coarse, p.up.kernel, { stride: 2 }).add(p.up.bias);
  return convolved(p.readOut, nn.relu(convolved(p.merge, concatenate([fine, raised], { axis: -1 }))));
}

const { init, update } = optim.adam(optim.cosineDecaySchedule(0.01, STEPS));
const start = (key: random.Key) => {
  const params = initialise(key);
  return { params, state: init(params) };
};
type Training = ReturnType<typeof start>;

const step = jit(({ params, state }: Training) => {
  const [images, masks] = discs(random.foldIn(dataKey, state.step), BATCH);
  const [loss, grads] = valueAndGrad((p: Params) => mean(nn.binaryCrossEntropy(predict(p, images), masks)))(params);
  const [next, nextState] = update(params, grads, state);
  return { loss, training: { params: next, state: nextState } };
});

function train(label: string, from: Training, steps: number): Training {
  const show = progressBar(label, steps);
  let training = from;
  for (let done = 1; done <= steps; done++) {
    const result = step(training);
    training = result.training;
    show(done, `loss ${Number(result.loss.item()).toFixed(4)}`);
  }
  return training;
}

const save = (training: Training): Uint8Array => io.encodeSafetensors(tree.toRecord(training));

const halfway = train("training", start(initKey), STEPS / 2);
const checkpoint = save(halfway);
console.log(`the checkpoint has ${Object.keys(tree.toRecord(halfway)).length} arrays in ${checkpoint.length} bytes`);

// Any tree of the right shapes serves as the pattern: none of its values is used.
const resumed = train("resuming", tree.fromRecord(io.decodeSafetensors(checkpoint), start(testKey)), STEPS / 2);
assert.deepEqual(save(resumed), save(train("unbroken", halfway, STEPS / 2)));

const [images, masks] = discs(testKey, 200);
const shareRight = (guesses: NDArray): number => Number(mean(equal(guesses, masks)).item());
const [found, plain] = [
  shareRight(greater(predict(resumed.params, images), 0)),
  shareRight(zeros([], { dtype: "bool" })),
];
console.log(
  `${(100 * found).toFixed(1)}% of fresh pixels are right, where an empty mask has ${(100 * plain).toFixed(1)}%`,
);
assert.ok(found > plain + 0.1);
console.log("the resumed run ends with the same bits as the unbroken one");
