// A one-block transformer learns to reverse a list of digits. It reads the list, and then writes one digit at a time.
import assert from "node:assert/strict";
import {
  all,
  argmax,
  concatenate,
  einsum,
  equal,
  flip,
  jit,
  mean,
  nn,
  optim,
  random,
  take,
  valueAndGrad,
  type NDArray,
} from "cotangent";
import { progressBar } from "./support/progress.js";

const [DIGITS, LENGTH, WIDTH, HEADS, BATCH, STEPS] = [10, 6, 32, 2, 64, 300];
const [initKey, dataKey, testKey] = random.split(random.key(0), 3);

let drawn = 0;
const weights = (fanIn: number, shape: number[]): NDArray =>
  random.normal(random.foldIn(initKey, drawn++), shape).div(Math.sqrt(fanIn));

let params = {
  digits: weights(1, [DIGITS, WIDTH]),
  places: weights(1, [2 * LENGTH, WIDTH]),
  qkv: [0, 1, 2].map(() => weights(WIDTH, [WIDTH, HEADS, WIDTH / HEADS])),
  merge: weights(WIDTH, [HEADS, WIDTH / HEADS, WIDTH]),
  widen: weights(WIDTH, [WIDTH, 2 * WIDTH]),
  narrow: weights(2 * WIDTH, [2 * WIDTH, WIDTH]),
  readOut: weights(WIDTH, [WIDTH, DIGITS]),
};
type Params = typeof params;

/** For each place of `[batch, places]`, the logits of the digit that follows it. */
function predict(p: Params, text: NDArray): NDArray {
  const embedded = take(p.digits, text, { axis: 0 }).add(p.places.slice([0, text.shape[1]]));
  const [q, k, v] = p.qkv.map((w) => einsum("btw,whf->bhtf", nn.layerNorm(embedded), w));
  const attended = embedded.add(einsum("bhtf,hfw->btw", nn.attention(q, k, v, { causal: true }), p.merge));
  const mixed = attended.add(nn.gelu(nn.layerNorm(attended).matmul(p.widen)).matmul(p.narrow));
  return nn.layerNorm(mixed).matmul(p.readOut);
}

function loss(p: Params, lists: NDArray): NDArray {
  const reversed = flip(lists, { axis: 1 });
  const logits = predict(p, concatenate([lists, reversed.slice([], [0, -1])], { axis: 1 }));
  return mean(nn.crossEntropy(logits.slice([], [LENGTH - 1, null]), reversed));
}

const { init, update } = optim.adam(optim.warmupCosineDecaySchedule(0, 0.01, 20, STEPS));
const step = jit((p: Params, s: optim.OptimizerState<Params>) => {
  const lists = random.randint(random.foldIn(dataKey, s.step), [BATCH, LENGTH], 0, DIGITS);
  const [value, grads] = valueAndGrad(loss)(p, lists);
  return { value, next: update(p, optim.clipByGlobalNorm(grads, 1), s) };
});

let state = init(params);
const show = progressBar("training", STEPS);
for (let done = 1; done <= STEPS; done++) {
  const { value, next } = step(params, state);
  [params, state] = next;
  show(done, `loss ${value.item().toFixed(4)}`);
}

const answer = jit((p: Params, lists: NDArray): NDArray => {
  let text = lists;
  while (text.shape[1] < 2 * LENGTH) {
    text = concatenate([text, argmax(predict(p, text).slice([], [-1, null]), { axis: -1 })], { axis: 1 });
  }
  return text.slice([], [LENGTH, null]);
});

const lists = random.randint(testKey, [500, LENGTH], 0, DIGITS);
const answers = answer(params, lists);
const share = mean(all(equal(answers, flip(lists, { axis: 1 })), { axis: 1 })).item();
console.log(`${String(lists.slice(0))} gives ${String(answers.slice(0))}`);
console.log(`${(100 * share).toFixed(1)}% of 500 fresh lists are reversed without a mistake`);
assert.ok(share > 0.95);
