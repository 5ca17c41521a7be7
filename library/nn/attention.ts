import { DTypeError, ShapeError } from "../../core/errors.js";
import { checkRank } from "../../core/functions/arguments.js";
import { checkedValue } from "../../core/functions/promotion.js";
import { moveaxis, ones, tril, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { wrap } from "../../core/operand.js";
import { jointShape } from "../../core/operations.js";
import { checkFlag, checkOptions } from "../../core/options.js";
import { broadcastsTo, showShape, type Shape } from "../../core/shape.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { floatsOf, specialised } from "../fused.js";
import type { Attention } from "../types/nn.js";
import { probabilities } from "./softmax.js";

const CALLER = "nn.attention";

export interface AttentionOptions {
  /** Whether query `i` sees only the keys up to `i`. */
  readonly causal?: boolean | undefined;
  /** Bools that broadcast to `[..., queries, keys]`, true where a query may see a key. One that sees none gives 0. */
  readonly mask?: NDArray | undefined;
}

const attend = specialised((causal: boolean, q: NDArray, k: NDArray, v: NDArray, mask?: NDArray): NDArray => {
  let scores: NDArray = q.matmul(moveaxis(k, -1, -2)).mul(1 / Math.sqrt(q.shape[q.ndim - 1]));
  if (causal) scores = where(tril(ones(scores.shape.slice(-2), { dtype: "bool" })), scores, -Infinity);
  if (mask) scores = where(mask, scores, -Infinity);
  return probabilities(-1, scores).matmul(v);
});

/** The shape `[..., queries, keys]` of the scores. */
function scoresShape(q: Shape, k: Shape, v: Shape): Shape {
  const shapes = [q, k, v];
  for (const shape of shapes) checkRank(CALLER, shape, 2);
  const refuse = (reason: string): never => {
    throw new ShapeError(
      `${CALLER}: ${reason}, in shapes ${shapes.map(showShape).join(", ")}; each is [..., positions, features]`,
    );
  };
  if (q.at(-1) !== k.at(-1)) refuse(`queries have ${q.at(-1)} features and keys ${k.at(-1)}`);
  if (k.at(-2) !== v.at(-2)) refuse(`there are ${k.at(-2)} keys and ${v.at(-2)} values`);
  const batch = jointShape(
    CALLER,
    shapes.map((shape) => ({ shape: shape.slice(0, -2) })),
  );
  return [...batch, q[q.length - 2], k[k.length - 2]];
}

function checkMask(mask: NDArray, scores: Shape): NDArray {
  const value = checkedValue(CALLER, mask);
  if (value.dtype !== "bool") throw new DTypeError(`${CALLER}: the mask must be bool, got ${value.dtype}`);
  if (broadcastsTo(value.shape, scores)) return wrap(value);
  throw new ShapeError(`${CALLER}: cannot broadcast the mask ${showShape(value.shape)} to ${showShape(scores)}`);
}

/**
 * `softmax(q · kᵀ / √features) · v`, on arrays of `[..., positions, features]`. The leading axes, such as examples
 * and heads, broadcast.
 * @example nn.attention(ones([4, 10, 8]), ones([4, 10, 8]), ones([4, 10, 16]), { causal: true });
 */
export function attention<Q extends NDArray, K extends NDArray, V extends NDArray, G = unknown>(
  q: Q,
  k: K,
  v: Checked<V, Attention<G, Q, K, V>>,
  options?: AttentionOptions,
): Result<Attention<G, Q, K, V>>;
export function attention(q: NDArray, k: NDArray, v: NDArray, options?: AttentionOptions): NDArray {
  const { causal, mask } = checkOptions(CALLER, options, ["causal", "mask"]);
  const [queries, keys, values] = floatsOf(CALLER, q, k, v);
  const scores = scoresShape(queries.shape, keys.shape, values.shape);
  const seen = mask === undefined ? mask : checkMask(mask, scores);
  return attend(checkFlag(CALLER, "causal", causal), queries, keys, values, seen);
}
