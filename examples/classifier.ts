// Trains a small network to tell three species of penguin apart, tests it on held-out birds, and saves and reloads it.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { argmax, equal, io, jit, mean, nn, optim, random, std, valueAndGrad, zeros, type NDArray } from "cotangent";
import { penguins } from "./support/datasets.js";
import { progressBar } from "./support/progress.js";

const [HELD_OUT, HIDDEN, STEPS] = [100, 16, 200];
const [shuffleKey, hiddenKey, outKey] = random.split(random.key(0), 3);

// One key gives one order, so the rows of both arrays stay together.
const { measures, species } = penguins();
const [x, y] = [random.permutation(shuffleKey, measures), random.permutation(shuffleKey, species)];
const [testX, testY] = [x.slice([0, HELD_OUT]), y.slice([0, HELD_OUT])];
const [trainX, trainY] = [x.slice([HELD_OUT, null]), y.slice([HELD_OUT, null])];
const [centre, spread] = [mean(trainX, { axis: 0 }), std(trainX, { axis: 0 })];

let params = {
  w1: random.normal(hiddenKey, [4, HIDDEN]).mul(0.5),
  b1: zeros([HIDDEN]),
  w2: random.normal(outKey, [HIDDEN, 3]).mul(0.25),
  b2: zeros([3]),
};
type Params = typeof params;

const logits = ({ w1, b1, w2, b2 }: Params, birds: NDArray<[number, 4], "float32">) =>
  nn.gelu(birds.sub(centre).div(spread).matmul(w1).add(b1)).matmul(w2).add(b2);
const loss = (p: Params) => mean(nn.crossEntropy(logits(p, trainX), trainY));
const accuracy = (p: Params): number => mean(equal(argmax(logits(p, testX), { axis: 1 }), testY)).item();

const { init, update } = optim.adamw(optim.cosineDecaySchedule(0.02, STEPS), { weightDecay: 0.1 });
const step = jit((p: Params, s: optim.OptimizerState<Params>) => {
  const [value, grads] = valueAndGrad(loss)(p);
  return { value, next: update(p, grads, s) };
});

let state = init(params);
const show = progressBar("training", STEPS);
for (let done = 1; done <= STEPS; done++) {
  const { value, next } = step(params, state);
  [params, state] = next;
  show(done, `loss ${value.item().toFixed(4)}`);
}
console.log(`accuracy on ${HELD_OUT} held-out birds: ${(100 * accuracy(params)).toFixed(0)}%`);
assert.ok(accuracy(params) > 0.95);

const folder = mkdtempSync(join(tmpdir(), "cotangent-"));
const file = join(folder, "penguins.safetensors");
writeFileSync(file, io.encodeSafetensors(params));
const reloaded = io.decodeSafetensors(readFileSync(file)) as Params;
rmSync(folder, { recursive: true });
assert.deepEqual(logits(reloaded, testX).toArray(), logits(params, testX).toArray());
console.log("the reloaded weights give the same logits");
