// Samples the posterior of a logistic regression, a penguin's sex on its measurements. One chain is written, and vmap runs many.
import assert from "node:assert/strict";
import {
  concatenate,
  foriLoop,
  grad,
  jit,
  less,
  log,
  mean,
  nn,
  ones,
  random,
  scan,
  sqrt,
  square,
  std,
} from "cotangent";
import { variance, vmap, where, type NDArray } from "cotangent";
import { MEASURES, penguins } from "./support/datasets.js";
import { progressBar } from "./support/progress.js";

const [CHAINS, ROUNDS, WARM_UP_ROUNDS, DRAWS, LEAPS, STRIDE, PRIOR_SCALE] = [8, 12, 2, 50, 20, 0.07, 5];
type Weights = NDArray<[5], "float32">;

const { measures, isMale } = penguins();
const standard = measures.sub(mean(measures, { axis: 0 })).div(std(measures, { axis: 0 }));
const design = concatenate([ones([isMale.size, 1]), standard], { axis: 1 });

/** Minus the log of the posterior density, but for a constant. */
const potential = (w: Weights) =>
  square(w.div(PRIOR_SCALE))
    .sum()
    .div(2)
    .sub(nn.logSigmoid(design.matmul(w).mul(where(isMale, 1, -1))).sum());
const energy = (w: Weights, momentum: Weights) => potential(w).add(square(momentum).sum().div(2));

function transition(w: Weights, key: random.Key): Weights {
  const [pushKey, strideKey, acceptKey] = random.split(key, 3);
  const momentum = random.normal(pushKey, [5]);
  const stride = random.uniform(strideKey, [], { min: STRIDE / 2, max: STRIDE });
  const kick = (speed: Weights, at: Weights): Weights => speed.sub(grad(potential)(at).mul(stride.div(2)));
  const leap = (_: unknown, [position, speed]: [Weights, Weights]): [Weights, Weights] => {
    const midway = kick(speed, position);
    const next = position.add(midway.mul(stride));
    return [next, kick(midway, next)];
  };
  const [proposal, left] = foriLoop(0, LEAPS, leap, [w, momentum]);
  return where(less(log(random.uniform(acceptKey)), energy(w, momentum).sub(energy(proposal, left))), proposal, w);
}

const chain = (start: Weights, key: random.Key) =>
  scan((w, each) => [transition(w, each), w], start, random.split(key, DRAWS));
const advance = jit(vmap(chain));

const [startKey, runKey] = random.split(random.key(0), 2);
let positions = random.normal(startKey, [CHAINS, 5]);
const kept: NDArray<[typeof CHAINS, typeof DRAWS, 5], "float32">[] = [];
const show = progressBar(`${CHAINS} chains`, ROUNDS * DRAWS);
for (let round = 1; round <= ROUNDS; round++) {
  const [last, draws] = advance(positions, random.split(random.foldIn(runKey, round), CHAINS));
  positions = last;
  if (round > WARM_UP_ROUNDS) kept.push(draws);
  show(round * DRAWS, round > WARM_UP_ROUNDS ? "sampling" : "warming up");
}

// R-hat compares the spread of all draws with that within each chain, and is near 1 once the chains agree.
const draws = concatenate(kept, { axis: 1 });
const [means, deviations] = [mean(draws, { axis: [0, 1] }), std(draws, { axis: [0, 1] })];
const rHat = deviations.div(sqrt(mean(variance(draws, { axis: 1 }), { axis: 0 })));
["Intercept", ...MEASURES].forEach((name, i) => {
  const [centre, spread, agreement] = [means, deviations, rHat].map((x) => x.slice(i).item().toFixed(2).padStart(5));
  console.log(`${name.padEnd(20)} ${centre} ± ${spread}   R-hat ${agreement}`);
});
assert.ok(rHat.max().item() < 1.02);
