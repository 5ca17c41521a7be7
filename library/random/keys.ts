/** Making keys, and deriving keys and bits from them. */
import { isFloat } from "../../core/dtype.js";
import { describeValue, DTypeError, ShapeError } from "../../core/errors.js";
import { checkCount, checkShape, refuseExtra } from "../../core/functions/arguments.js";
import { dtypeOf, isWeak } from "../../core/functions/promotion.js";
import { array, floor, stack, zerosLike } from "../../core/index.js";
import { NDArray } from "../../core/ndarray.js";
import { checkNumber, checkOperand, knownNumber, valueOf, wrap, type Operand } from "../../core/operand.js";
import { convert, literal } from "../../core/operations.js";
import { sameShape, showShape, showType, type Shape } from "../../core/shape.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { fused, specialised } from "../fused.js";
import type { Drawn } from "../types/random.js";
import { derivedKeys, words } from "./threefry.js";

/** All the state of a random stream. The same key always gives the same draws. */
export type Key = NDArray<[2], "uint32">;

const WORD = 2 ** 32;

export function checkKey(caller: string, given: unknown): NDArray {
  if (!(given instanceof NDArray)) {
    throw new DTypeError(`${caller}: a key comes first, but got ${describeValue(given)}; make one with random.key`);
  }
  const value = valueOf(checkOperand(caller, given));
  const found = `${caller}: a key is uint32[2], but got ${showType(value)}`;
  if (value.dtype !== "uint32") throw new DTypeError(`${found}; make one with random.key`);
  if (!sameShape(value.shape, [2])) throw new ShapeError(`${found}; pass one key, or map over several with vmap`);
  return wrap(value);
}

const lowWord = fused((x: NDArray): NDArray => x.sub(floor(x.div(WORD)).mul(WORD)).astype("uint32"));

/** The low 32 bits of an integer array, or of a plain integer from `least` to `most`. */
export function wordOf(caller: string, what: string, given: Operand, least: number, most: number): NDArray {
  const x = checkOperand(caller, given, what);
  if (!isWeak(x)) {
    if (!isFloat(dtypeOf(x))) return wrap(convert(valueOf(x), "uint32"));
    throw new DTypeError(`${caller}: ${what} must be an integer, got ${showType(valueOf(x))}; convert it with astype`);
  }
  checkNumber(x, (number) => {
    if (Number.isInteger(number) && number >= least && number <= most) return;
    throw new DTypeError(`${caller}: ${what} must be a whole number from ${least} to ${most}, got ${number}`);
  });
  const known = knownNumber(x);
  return known === undefined ? lowWord(wrap(valueOf(x))) : wrap(literal(known, "uint32"));
}

function scalarWordOf(caller: string, what: string, given: Operand, most: number): NDArray {
  const word = wordOf(caller, what, given, -(2 ** 31), most);
  if (word.ndim === 0) return word;
  throw new ShapeError(`${caller}: ${what} must be a scalar, got shape ${showShape(word.shape)}; map with vmap`);
}

/**
 * The key for a plain integer or an integer scalar.
 * @example random.key(42);
 */
export function key(seed: Operand): Key;
export function key(seed: Operand): NDArray {
  const low = scalarWordOf("random.key", "the seed", seed, Number.MAX_SAFE_INTEGER);
  const known = knownNumber(seed);
  if (known !== undefined) return array(Uint32Array.of(Math.max(known, 0) / WORD, known));
  // Conversion saturates, so a negative seed has a high word of 0.
  return stack([isWeak(seed) ? wrap(valueOf(seed)).div(WORD).astype("uint32") : zerosLike(low), low]);
}

const splitKey = specialised((count: number, parent: NDArray) => derivedKeys(parent, count));

/**
 * `n` independent keys, two by default, as the rows of an array.
 * @example const [first, second] = random.split(random.key(0), 2);
 */
export function split<N extends number = 2>(key: Key, n?: N): NDArray<[N, 2], "uint32">;
export function split(key: Key, n: number = 2): NDArray {
  refuseExtra("random.split", arguments, 2);
  return splitKey(checkCount("random.split", "n", n), checkKey("random.split", key));
}

const foldedKey = fused((parent: NDArray, n: NDArray): NDArray => derivedKeys(parent, 1, n).reshape([2]));

/**
 * The key that a number, such as a step or a loop's index, derives from another. It is row `n` of `split`.
 * @example random.foldIn(random.key(0), 7);
 */
export function foldIn(key: Key, n: Operand): Key;
export function foldIn(key: Key, n: Operand): NDArray {
  return foldedKey(checkKey("random.foldIn", key), scalarWordOf("random.foldIn", "n", n, WORD - 1));
}

const drawBits = specialised((shape: Shape, from: NDArray) => words(from, shape));

/** Uniform uint32 values. */
export function bits<const S extends Shape | number = [], G = unknown>(
  key: Key,
  shape?: Checked<S, Drawn<G, "random.bits", S, "uint32">>,
): Result<Drawn<G, "random.bits", S, "uint32">>;
export function bits(key: Key, shape: Shape | number = []): NDArray {
  refuseExtra("random.bits", arguments, 2);
  return drawBits(checkShape("random.bits", shape), checkKey("random.bits", key));
}
