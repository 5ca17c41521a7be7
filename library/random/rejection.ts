import { all, array, less, logicalAnd, logicalNot, logicalOr, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { whileLoop } from "../../transforms/index.js";
import { derivedKeys } from "./threefry.js";

/** Each proposal is accepted at least three times in four, so no array is large enough to need this many. */
const MOST_ROUNDS = 40;

/**
 * The first proposal that is accepted at each place. Each round has two keys of its own, so a place's draw does not
 * depend on how many rounds the others take.
 */
export function firstAccepted(
  key: NDArray,
  propose: (first: NDArray, second: NDArray) => [proposals: NDArray, areAccepted: NDArray],
): NDArray {
  const attempt = (round: NDArray): [NDArray, NDArray] => {
    const [first, second] = derivedKeys(key, 2, round.mul(2));
    return propose(first, second);
  };
  const start = array(0, { dtype: "uint32" });
  const [, found] = whileLoop(
    ([round, , areDone]: NDArray[]) => logicalAnd(less(round, MOST_ROUNDS), logicalNot(all(areDone))),
    ([round, kept, areDone]: NDArray[]): NDArray[] => {
      const [proposals, areAccepted] = attempt(round);
      return [round.add(1), where(areDone, kept, proposals), logicalOr(areDone, areAccepted)];
    },
    [start.add(1), ...attempt(start)] as NDArray[],
  );
  return found;
}
