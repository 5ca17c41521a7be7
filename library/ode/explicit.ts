/** The Dormand-Prince pair of orders 5 and 4, with Shampine's dense output of order 4. */
import type { NDArray } from "../../core/ndarray.js";
import { across, type Method, type State } from "./method.js";

const NODES = [1 / 5, 3 / 10, 4 / 5, 8 / 9, 1, 1];
/** The last row gives the result, so the last stage is the first of the next step. */
const WEIGHTS = [
  [1 / 5],
  [3 / 40, 9 / 40],
  [44 / 45, -56 / 15, 32 / 9],
  [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729],
  [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656],
  [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
];
const ERROR = [71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40];
const DENSE = [
  -12715105075 / 11282082432,
  0,
  87487479700 / 32700410799,
  -10690763975 / 1880347072,
  701980252875 / 199316789632,
  -1453857185 / 822651844,
  69997945 / 29380423,
];

export const DORMAND_PRINCE: Method = {
  growth: 10,
  isStable: false,
  step(rates, t, start, slope, length) {
    const h: NDArray = length.astype(start[0].dtype);
    const stages: State[] = [slope];
    const weighted = (weights: readonly number[]): State =>
      across(
        (...ks) =>
          ks
            .flatMap((k, i): NDArray[] => (weights[i] === 0 ? [] : [k.mul(weights[i])]))
            .reduce((total, term) => total.add(term))
            .mul(h),
        ...stages,
      );
    let [y, change] = [start, start];
    WEIGHTS.forEach((weights, i) => {
      change = weighted(weights);
      y = across((from, by) => from.add(by), start, change);
      stages.push(rates(t.add(length.mul(NODES[i])), y));
    });
    // The Hermite cubic through both ends, and a quartic term that vanishes there with its slope.
    const quartic = weighted(DENSE);
    const a = across((k, by) => k.mul(h).sub(by), slope, change);
    const b = across((k, by, first, rest) => by.sub(k.mul(h)).sub(first).add(rest), stages.at(-1)!, change, a, quartic);
    const c = across((rest: NDArray) => rest.neg(), quartic);
    return { y, slope: stages.at(-1)!, curve: [change, a, b, c], errors: [weighted(ERROR)] };
  },
};
