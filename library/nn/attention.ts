import { DTypeError, ShapeError } from "../../core/errors.js";
import { checkRank } from "../../core/functions/arguments.js";
import { scalarPosition } from "../../core/functions/indices.js";
import { checkedValue, isWeak } from "../../core/functions/promotion.js";
import { arange, minimum } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { valueAs, wrap, type Operand } from "../../core/operand.js";
import { jointShape } from "../../core/operations.js";
import { checkFlag, checkOptions } from "../../core/options.js";
import { broadcastsTo, padRank, showShape, type Shape } from "../../core/shape.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { floatsOf, specialised } from "../fused.js";
import type { Attention } from "../types/nn.js";
import { attended, type Geometry } from "./attend.js";

const CALLER = "nn.attention";

export interface AttentionOptions {
  /** Whether query `i` sees only the keys up to `i + offset`. */
  readonly causal?: boolean | undefined;
  /** The position of the first query among the keys, for `causal`: 0 by default. It may be an integer array, or traced. */
  readonly offset?: number | NDArray | undefined;
  /** Bools that broadcast to `[..., queries, keys]`, true where a query may see a key. One that sees none gives 0. */
  readonly mask?: NDArray | undefined;
  /** The scalar that multiplies `q · kᵀ`: `1 / √features` by default. */
  readonly scale?: number | NDArray | undefined;
  /** What is added to the scaled scores. It broadcasts to `[..., queries, keys]`, and takes their dtype. */
  readonly bias?: number | NDArray | undefined;
}

/** The arrays come one by one, so that halves among them are widened. */
const attend = specialised(
  (
    geometry: Geometry,
    q: NDArray,
    k: NDArray,
    v: NDArray,
    scale: Operand,
    bias?: Operand,
    mask?: NDArray,
    offset?: NDArray,
  ): NDArray => {
    const [queries, keys] = geometry.scores.slice(-2);
    const asMatrix = (x: NDArray): NDArray => x.reshape(padRank(x.shape, Math.max(x.ndim, 2)));
    return attended(geometry, {
      q: q.mul(scale),
      k,
      v,
      ...(bias !== undefined && { bias: asMatrix(wrap(valueAs(CALLER, bias, q.dtype))) }),
      ...(mask && { mask: asMatrix(mask) }),
      ...(offset && { horizon: arange(queries).reshape([queries, 1]).add(minimum(offset, keys)) }),
    });
  },
);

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

function checkFits(name: string, x: NDArray, shape: Shape): NDArray {
  if (broadcastsTo(x.shape, shape)) return x;
  throw new ShapeError(`${CALLER}: cannot broadcast the ${name} ${showShape(x.shape)} to ${showShape(shape)}`);
}

function checkMask(mask: NDArray, scores: Shape): NDArray {
  const value = checkedValue(CALLER, mask);
  if (value.dtype !== "bool") throw new DTypeError(`${CALLER}: the mask must be bool, got ${value.dtype}`);
  return checkFits("mask", wrap(value), scores);
}

/** Plain numbers stay so, or the dtype of halves would round them. */
function checkFloats(name: string, x: Operand, { dtype }: NDArray, shape: Shape): Operand {
  const value = checkedValue(CALLER, x);
  if (value.dtype === "bool")
    throw new DTypeError(`${CALLER}: the ${name} must be numbers, got bool; to hide keys, pass a mask`);
  checkFits(name, wrap(value), shape);
  return isWeak(x) ? x : wrap(valueAs(CALLER, x, dtype));
}

/**
 * `softmax(scale · q · kᵀ + bias) · v`, on arrays of `[..., positions, features]`. The leading axes, such as examples
 * and heads, broadcast. The scores of a long sequence are never stored whole, under `grad` either.
 * @example nn.attention(ones([4, 10, 8]), ones([4, 10, 8]), ones([4, 10, 16]), { causal: true });
 */
export function attention<Q extends NDArray, K extends NDArray, V extends NDArray, G = unknown>(
  q: Q,
  k: K,
  v: Checked<V, Attention<G, Q, K, V>>,
  options?: AttentionOptions,
): Result<Attention<G, Q, K, V>>;
export function attention(q: NDArray, k: NDArray, v: NDArray, options?: AttentionOptions): NDArray {
  const names = ["causal", "offset", "mask", "scale", "bias"] as const;
  const { causal, offset = 0, mask, scale, bias } = checkOptions(CALLER, options, names);
  const [queries, keys, values] = floatsOf(CALLER, q, k, v);
  const scores = scoresShape(queries.shape, keys.shape, values.shape);
  const [isCausal, first] = [checkFlag(CALLER, "causal", causal), wrap(scalarPosition(CALLER, offset))];
  const added = bias === undefined ? bias : checkFloats("bias", bias, queries, scores);
  const seen = mask === undefined ? mask : checkMask(mask, scores);
  const factor = checkFloats("scale", scale ?? 1 / Math.sqrt(Math.max(queries.shape.at(-1)!, 1)), queries, []);
  // An offset that changes from call to call must not compile each time, so only the default one shapes the work.
  const geometry = { scores, isTriangular: isCausal && offset === 0 };
  return attend(geometry, queries, keys, values, factor, added, seen, isCausal ? first : undefined);
}
