import { ShapeError } from "../../core/errors.js";
import { checkAxis, checkCount, checkShape, isAbsent } from "../../core/functions/arguments.js";
import { all, cumsum, isfinite, less, lessEqual, log, logicalAnd, searchsorted, sub, take } from "../../core/index.js";
import { topK, where, zeros } from "../../core/index.js";
import { NDArray } from "../../core/ndarray.js";
import { checkFlag, checkOptions } from "../../core/options.js";
import { sameShape, showShape, sizeOf, type Shape } from "../../core/shape.js";
import type { Checked, NoOptions, Options, Result } from "../../core/types/verdict.js";
import { stopGradient } from "../../transforms/index.js";
import { specialised } from "../fused.js";
import type { Choice } from "../types/random.js";
import { fractions, gumbels, type Draw } from "./continuous.js";
import { permutation, randint } from "./discrete.js";
import { checkKey, type Key } from "./keys.js";
import { parametersOf } from "./parameters.js";

const CALLER = "random.choice";

export interface ChoiceOptions {
  /** Whether an item may be drawn again, as by default. */
  readonly replace?: boolean | undefined;
  /** A weight for each item, to which its chance is in proportion. By default all are equal. */
  readonly p?: NDArray | undefined;
  /** The axis along which an array's items lie: 0 by default. */
  readonly axis?: number | undefined;
}

/** No item's position, so that it reads as NaN. */
const NOWHERE = -(2 ** 31);

/** With replacement it inverts the running total. Without, it takes the greatest log weights after adding Gumbel noise. */
const drawWeighted = specialised(
  ({ replaces, ...draw }: Draw & { replaces: boolean }, key: NDArray, given: NDArray): NDArray => {
    const [p, count] = [stopGradient(given), sizeOf(draw.shape)];
    const totals = cumsum(p);
    const positions: NDArray = replaces
      ? searchsorted(totals, totals.slice(-1).mul(sub(1, fractions(draw, key))))
      : topK(gumbels({ ...draw, shape: p.shape }, key).add(log(p)), count)[1].reshape(draw.shape);
    const hasEnough = lessEqual(replaces ? 1 : count, less(0, p).sum());
    return where(
      logicalAnd(logicalAnd(all(lessEqual(0, p)), isfinite(totals.slice(-1))), hasEnough),
      positions,
      NOWHERE,
    );
  },
);

function positions(key: Key, n: number, shape: Shape, { replace, p }: ChoiceOptions): NDArray {
  const [replaces, count] = [checkFlag(CALLER, "replace", replace, true), sizeOf(shape)];
  if (count === 0) return zeros(shape, { dtype: "int32" });
  if (n === 0 || (count > n && !replaces)) {
    throw new ShapeError(`${CALLER}: cannot draw ${count} from ${n} items${replaces ? "" : " without replacement"}`);
  }
  if (isAbsent(p)) return replaces ? randint(key, shape, 0, n) : permutation(key, n).slice([0, count]).reshape(shape);
  const [dtype, weights] = parametersOf(CALLER, [p]);
  if (sameShape(weights.shape, [n])) return drawWeighted({ shape, dtype, replaces }, key, weights);
  throw new ShapeError(`${CALLER}: p must have a weight for each of ${n} items, got shape ${showShape(weights.shape)}`);
}

/**
 * Items drawn from an array, or from the numbers `0 .. n - 1`. Weights that are negative, or too few above 0, give what
 * an index out of range reads: NaN, or the least int32.
 * @example random.choice(random.key(0), 10, [4], { replace: false });
 * @example random.choice(random.key(0), array([5, 6, 7]), [8], { p: array([0.1, 0.6, 0.3]) });
 */
export function choice<
  A extends NDArray | number,
  const S extends Shape | number = [],
  const O extends ChoiceOptions = NoOptions,
  G = unknown,
>(
  key: Key,
  from: A,
  shape?: Checked<S, Choice<G, A, S, O>>,
  options?: Options<G, "random.choice", O, ChoiceOptions>,
): Result<Choice<G, A, S, O>>;
export function choice(key: Key, from: NDArray | number, shape: Shape | number = [], options?: ChoiceOptions): NDArray {
  const { axis = 0, ...given } = checkOptions(CALLER, options, ["replace", "p", "axis"]);
  const draw = (n: number): NDArray => positions(checkKey(CALLER, key) as Key, n, checkShape(CALLER, shape), given);
  if (!(from instanceof NDArray) || from.ndim === 0) return draw(checkCount(CALLER, "n", from));
  return take(from, draw(from.shape[checkAxis(CALLER, axis, from.shape)]), { axis });
}
