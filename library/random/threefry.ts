/** Threefry-2x32 with 20 rounds (Salmon et al., 2011), which hashes a 64-bit counter under a 64-bit key. */
import { arange, bitwiseAnd, bitwiseOr, bitwiseXor, equal, leftShift, rightShift, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { sizeOf, type Shape } from "../../core/shape.js";

const ROTATIONS = [
  [13, 15, 26, 6],
  [17, 29, 16, 24],
];
const KEY_PARITY = 0x1bd11bda;
const ROUND_GROUPS = 5;

const rotateLeft = (x: NDArray, count: number): NDArray => bitwiseOr(leftShift(x, count), rightShift(x, 32 - count));

/** The two words of each counter's hash. No array is large enough to need a counter's high word, which is 0. */
function hash(key: NDArray, counters: NDArray): [high: NDArray, low: NDArray] {
  const [first, second] = key;
  const schedule: NDArray[] = [first, second, bitwiseXor(bitwiseXor(first, second), KEY_PARITY)];
  let [high, low]: NDArray[] = [first, counters.add(second)];
  for (let group = 1; group <= ROUND_GROUPS; group++) {
    for (const count of ROTATIONS[(group - 1) % 2]) {
      high = high.add(low);
      low = bitwiseXor(rotateLeft(low, count), high);
    }
    high = high.add(schedule[group % 3]);
    low = low.add(schedule[(group + 1) % 3].add(group));
  }
  return [high, low];
}

const counting = (count: number): NDArray => arange(count).astype("uint32");

/** 64 random bits for each element of `shape`. */
export const wordPairs = (key: NDArray, shape: Shape): [high: NDArray, low: NDArray] =>
  hash(key, counting(sizeOf(shape)).reshape(shape));

/** 32 random bits for each element of `shape`. */
export const words = (key: NDArray, shape: Shape): NDArray => bitwiseXor(...wordPairs(key, shape));

/** The keys numbered from `first`, as `[count, 2]`. Each word hashes its own counter, so that one kernel does it all. */
export function derivedKeys(key: NDArray, count: number, first: NDArray | 0 = 0): NDArray {
  const places = counting(2 * count);
  const [high, low] = hash(key, rightShift(places, 1).add(first));
  return where(equal(bitwiseAnd(places, 1), 0), high, low).reshape([count, 2]);
}
