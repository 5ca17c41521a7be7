/** A trust-region Newton method whose steps come from truncated conjugate gradients (Steihaug, 1983). */
import {
  abs,
  clip,
  equal,
  full,
  isfinite,
  less,
  lessEqual,
  logicalNot,
  maximum,
  sqrt,
  where,
  zerosLike,
} from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { whileLoop } from "../../transforms/index.js";
import { linearized, type VectorFunction } from "../derivatives.js";
import { iterationsFor } from "../implicit/jacobian.js";
import type { Outcome } from "../implicit/theorem.js";
import { counter, every, flag, inner, largest, length, probe, safeLength, some } from "../implicit/vectors.js";
import { EPSILON } from "../precision.js";
import { isNegligible, iterate, type Settings } from "./newton.js";

type Descent = Record<"z" | "r" | "d" | "squared" | "count" | "isCut" | "isConcave", NDArray>;

/** Lowers g·z + z·H z / 2 until its gradient `r` has shrunk to `share`, or the step meets the radius or curves downwards. */
function descend(hessian: VectorFunction, g: NDArray, radius: NDArray, share: NDArray | number, most: number): Descent {
  const first = inner(g, g);
  const start: Descent = {
    z: zerosLike(g),
    r: g,
    d: g.neg(),
    squared: first,
    count: counter(),
    isCut: flag(),
    isConcave: flag(),
  };
  const step = ({ z, r, d, squared, count }: Descent): Descent => {
    const q = hessian(d);
    const [curvature, dd, zd] = [inner(d, q), inner(d, d), inner(z, d)];
    const room: NDArray = radius.mul(radius).sub(inner(z, z));
    const edge: NDArray = sqrt(zd.mul(zd).add(dd.mul(room)))
      .sub(zd)
      .div(dd);
    const isCut = logicalNot(less(squared, edge.mul(curvature)));
    const alpha: NDArray = where(isCut, edge, squared.div(curvature));
    const next: NDArray = r.add(q.mul(alpha));
    const left = inner(next, next);
    const isConcave = less(curvature, 0);
    return {
      z: z.add(d.mul(alpha)),
      r: next,
      d: d.mul(left.div(squared)).sub(next),
      squared: left,
      count: count.add(1),
      isCut,
      isConcave,
    };
  };
  const target: NDArray = first.mul(share).mul(share);
  return whileLoop(
    ({ squared, count, isCut }) => every(less(target, squared), less(count, most), logicalNot(isCut)),
    step,
    start,
  );
}

/** A step is taken if the objective falls by this share of the prediction. */
const SUFFICIENT_DECREASE = 1e-4;
const [POOR_AGREEMENT, GOOD_AGREEMENT] = [0.25, 0.75];
/** The loosest and the tightest that a step is solved. */
const [LOOSEST, TIGHTEST] = [0.1, { float32: 1e-5, float64: 1e-12 }] as const;
/** The iterations spent looking for a way down from a stationary point. */
const CURVATURE_PROBES = 20;

export function trustRegionNewton(
  f: VectorFunction,
  gradient: VectorFunction,
  start: NDArray,
  settings: Settings,
): Outcome {
  const { caller, precision } = settings;
  const epsilon = EPSILON[precision];
  const hessianAt = (x: NDArray): VectorFunction => linearized(caller, gradient, x)[1];
  const at = (x: NDArray): Record<"x" | "value" | "g" | "norm", NDArray> => {
    const g = gradient(x);
    return { x, value: f(x), g, norm: safeLength(g) };
  };
  const first = at(start);
  const most = Math.min(10 * start.size, iterationsFor(start.size));
  const init = {
    ...first,
    radius: maximum(length(start), 1) as NDArray,
    wasSmall: flag(),
    converged: equal(first.norm, 0) as NDArray,
  };

  const outcome = iterate(settings, init, (state) => {
    const { x, value, g, norm, radius, wasSmall } = state;
    // A loose solve may miss a shallow direction, so a small step counts only once a tight one bears it out.
    const share = where(wasSmall, TIGHTEST[precision], clip(sqrt(norm.div(first.norm)), TIGHTEST[precision], LOOSEST));
    // The model is divided by the gradient's length, which keeps its squares in range.
    const hessian = hessianAt(x);
    const { z: step, r, isCut } = descend((d) => hessian(d).div(norm), g.div(norm), radius, share, most);
    const next = at(x.add(step));
    const agreement: NDArray = value.sub(next.value).div(inner(step, g.add(r.mul(norm))).mul(-0.5));
    // Near the minimum the values are lost in rounding, and the gradient decides.
    const noise: NDArray = abs(value).add(abs(first.value)).mul(Math.sqrt(epsilon));
    const isFlatter = every(logicalNot(isCut), less(next.norm, norm.mul(0.5)), lessEqual(next.value, value.add(noise)));
    const isTaken = every(isfinite(next.norm), some(less(SUFFICIENT_DECREASE, agreement), isFlatter));
    const evidence = { x, step, norm, firstNorm: first.norm, isStalled: logicalNot(isTaken) };
    const isSmall = every(logicalNot(isCut), isNegligible(settings, evidence));
    const holds = some(isSmall, every(isTaken, some(isFlatter, less(POOR_AGREEMENT, agreement))));
    const grown = where(every(isCut, less(GOOD_AGREEMENT, agreement)), radius.mul(2), radius);
    const resized: NDArray = where(holds, grown, length(step).div(4));
    const kept = (key: keyof typeof next): NDArray => where(isTaken, next[key], state[key]);
    return {
      x: kept("x"),
      value: kept("value"),
      g: kept("g"),
      norm: kept("norm"),
      radius: resized,
      wasSmall: isSmall,
      converged: some(every(isSmall, wasSmall), equal(kept("norm"), 0)),
      isFailed: logicalNot(
        every(isfinite(kept("value").add(resized)), less(maximum(largest(x), epsilon).mul(epsilon), resized)),
      ),
    };
  });
  const far: NDArray = full([], Infinity, { dtype: start.dtype });
  const { isConcave } = descend(
    hessianAt(outcome.x),
    probe(start),
    far,
    TIGHTEST[precision],
    Math.min(start.size, CURVATURE_PROBES),
  );
  return { ...outcome, converged: every(outcome.converged, logicalNot(isConcave), isfinite(f(outcome.x))) };
}
