/** Discrete distributions. */
import { defaultFloat } from "../../core/default-float.js";
import { DTypeError, ShapeError } from "../../core/errors.js";
import { checkAxis, checkCount, checkShape, refuseExtra } from "../../core/functions/arguments.js";
import { dtypeOf, isWeak } from "../../core/functions/promotion.js";
import { arange, argmax, argsort, astype, equal, less, logicalOr } from "../../core/index.js";
import { minimum, mod, take, where } from "../../core/index.js";
import { NDArray } from "../../core/ndarray.js";
import { checkOperand, valueAs, wrap, type Operand } from "../../core/operand.js";
import { checkOptions } from "../../core/options.js";
import { broadcastsTo, showShape, type Shape } from "../../core/shape.js";
import type { Checked, NoOptions, Options, Result } from "../../core/types/verdict.js";
import { floatsOf, specialised } from "../fused.js";
import { floatDTypeOf } from "../precision.js";
import type { Bernoulli, Categorical, Drawn } from "../types/random.js";
import { checkFits, fractions, gumbels } from "./continuous.js";
import { checkKey, wordOf, type Key } from "./keys.js";
import { derivedKeys, words } from "./threefry.js";

const drawBernoulli = specialised((shape: Shape, key: NDArray, p: NDArray): NDArray =>
  less(fractions({ shape, dtype: floatDTypeOf(p) }, key), p),
);

/**
 * Bools that are true with probability `p`, a half by default. The shape is that of `p` unless it is given.
 * @example random.bernoulli(random.key(0), 0.9, [8]);
 */
export function bernoulli<
  P extends Operand = number,
  const S extends Shape | number | undefined = undefined,
  G = unknown,
>(key: Key, p?: P, shape?: Checked<S, Bernoulli<G, P, S>>): Result<Bernoulli<G, P, S>>;
export function bernoulli(key: Key, p: Operand = 0.5, shape?: Shape | number): NDArray {
  const caller = "random.bernoulli";
  refuseExtra(caller, arguments, 3);
  const chance = isWeak(checkOperand(caller, p, "p"))
    ? wrap(valueAs(caller, p, defaultFloat()))
    : floatsOf(caller, p)[0];
  const drawn = checkShape(caller, shape ?? chance.shape);
  return drawBernoulli(drawn, checkKey(caller, key), checkFits(caller, chance, drawn));
}

const MOST_INT = 2 ** 31 - 1;

/** The remainder of 64 random bits, worked out in wrapping 32-bit words. A span of 0 stands for 2³². */
const drawInteger = specialised((shape: Shape, key: NDArray, lo: NDArray, hi: NDArray, isRange: NDArray): NDArray => {
  const [high, low] = Array.from(derivedKeys(key, 2), (part) => words(part, shape));
  const span = where(isRange, hi.sub(lo), 1);
  const halfWord = mod(2 ** 16, span);
  const offset = mod(
    mod(high, span)
      .mul(mod(halfWord.mul(halfWord), span))
      .add(mod(low, span)),
    span,
  );
  return lo.add(where(equal(span, 0), low, offset)).astype("int32");
});

/**
 * Uniform int32 values from `lo` up to but not including `hi`, or `lo` where that range is empty. As in JAX, a range
 * wider than 2¹⁶ favours its low values, by a share of about width / 2³².
 * @example random.randint(random.key(0), [5], 1, 7);
 */
export function randint<const S extends Shape | number, G = unknown>(
  key: Key,
  shape: Checked<S, Drawn<G, "random.randint", S, "int32">>,
  lo: Operand,
  hi: Operand,
): Result<Drawn<G, "random.randint", S, "int32">>;
export function randint(key: Key, shape: Shape | number, lo: Operand, hi: Operand): NDArray {
  const caller = "random.randint";
  refuseExtra(caller, arguments, 4);
  const drawn = checkShape(caller, shape);
  const [least, most] = [checkOperand(caller, lo, "lo"), checkOperand(caller, hi, "hi")];
  if ([least, most].some((bound) => dtypeOf(bound) === "uint32")) {
    throw new DTypeError(`${caller}: the values are int32, so a bound cannot be uint32; convert it with astype`);
  }
  const from = checkFits(caller, wordOf(caller, "lo", least, -(2 ** 31), MOST_INT), drawn);
  const to = checkFits(caller, wordOf(caller, "hi", most, -(2 ** 31), MOST_INT + 1), drawn);
  // A plain `hi` may be one past the greatest int32, and is then above any `lo`.
  const isRange = logicalOr(less(least, astype(minimum(most, MOST_INT), "int32")), less(MOST_INT, most));
  return drawInteger(drawn, checkKey(caller, key), from, to, isRange);
}

export interface CategoricalOptions {
  /** The axis of the classes: the last by default. */
  readonly axis?: number | undefined;
  /** The shape of the result, to which the other axes broadcast. By default there is one draw for each distribution. */
  readonly shape?: Shape | undefined;
}

/** The class whose logit is greatest after adding Gumbel noise. */
const drawClass = specialised(
  ({ axis, shape }: { axis: number; shape: Shape }, key: NDArray, logits: NDArray): NDArray => {
    const [dtype, place] = [floatDTypeOf(logits), axis + shape.length + 1 - logits.ndim];
    const noise = gumbels({ shape: shape.toSpliced(place, 0, logits.shape[axis]), dtype }, key);
    return argmax(logits.add(noise), { axis: place });
  },
);

/**
 * An int32 class for each row of logits, with the probabilities of their softmax.
 * @example random.categorical(random.key(0), array([0, 1, 2]), { shape: [10] });
 */
export function categorical<X extends NDArray, const O extends CategoricalOptions = NoOptions, G = unknown>(
  key: Key,
  logits: Checked<X, Categorical<G, X, O>>,
  options?: Options<G, "random.categorical", O, CategoricalOptions>,
): Result<Categorical<G, X, O>>;
export function categorical(key: Key, logits: NDArray, options?: CategoricalOptions): NDArray {
  const caller = "random.categorical";
  const given = checkOptions(caller, options, ["axis", "shape"]);
  const [scores] = floatsOf(caller, logits);
  const axis = checkAxis(caller, given.axis ?? -1, scores.shape);
  const batch = scores.shape.toSpliced(axis, 1);
  const shape = checkShape(caller, given.shape ?? batch);
  if (scores.shape[axis] === 0)
    throw new ShapeError(`${caller}: shape ${showShape(scores.shape)} has no class to draw`);
  if (!broadcastsTo(batch, shape))
    throw new ShapeError(`${caller}: cannot broadcast ${showShape(batch)} to ${showShape(shape)}`);
  return drawClass({ axis, shape }, checkKey(caller, key), scores);
}

/** Sorts by random words, and again until ties in all the rounds together are unlikely. */
const drawOrder = specialised((count: number, key: NDArray): NDArray => {
  const rounds = Math.ceil((3 * Math.log(Math.max(1, count))) / Math.log(2 ** 32 - 1));
  let [order, rest]: NDArray[] = [arange(count), key];
  for (let round = 0; round < rounds; round++) {
    const [next, own] = derivedKeys(rest, 2);
    [order, rest] = [take(order, argsort(words(own, [count]))), next];
  }
  return order;
});

/**
 * The numbers `0 .. n - 1` in random order, or the rows of an array.
 * @example random.permutation(random.key(0), 5);
 */
export function permutation<S extends readonly [number, ...number[]], D>(key: Key, rows: NDArray<S, D>): NDArray<S, D>;
export function permutation<N extends number>(key: Key, n: N): NDArray<[N], "int32">;
export function permutation(key: Key, rows: NDArray): NDArray;
export function permutation(key: Key, n: NDArray | number): NDArray {
  const caller = "random.permutation";
  refuseExtra(caller, arguments, 2);
  if (n instanceof NDArray && n.ndim > 0) return take(n, drawOrder(n.shape[0], checkKey(caller, key)), { axis: 0 });
  return drawOrder(checkCount(caller, "n", n), checkKey(caller, key));
}
