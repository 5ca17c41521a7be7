/**
 * The regularised incomplete gamma functions P(a, x) and Q = 1 - P. The smaller of the two is found directly, by a
 * series for small x and by a quadrature elsewhere. Neither has a loop whose length depends on the arguments.
 */
import { array, broadcastTo, equal, exp, expandDims, expm1, hypot, less, lessEqual, lgamma } from "../../core/index.js";
import {
  log,
  log1p,
  logicalAnd,
  logicalNot,
  logicalOr,
  minimum,
  onesLike,
  sqrt,
  sub,
  where,
} from "../../core/index.js";
import { abs, div } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Operand } from "../../core/operand.js";
import { jointShape } from "../../core/operations.js";
import { range } from "../../core/shape.js";
import type { Binary } from "../../core/types/broadcast.js";
import { named } from "../../transforms/api/named.js";
import { jvp, stopGradient } from "../../transforms/index.js";
import { specialised } from "../fused.js";
import { logPoisson } from "./gamma.js";
import { byPrecision, expm1MinusX, onElements, sloped } from "./pieces.js";

const EULER_GAMMA = 0.5772156649015329;

/** The series for P serves below 1, and up to here where x < a. Its length is set by a = x at this bound. */
const SERIES_BELOW = 8;

/** The Gauss-Legendre rule on [0, 1], by Newton's iteration on the Legendre polynomial. */
function gaussLegendre(count: number): [node: number, weight: number][] {
  return range(count).map((i) => {
    let [z, slope] = [Math.cos((Math.PI * (i + 0.75)) / (count + 0.5)), 1];
    for (let step = 0; step < 6; step++) {
      let [before, value] = [1, z];
      for (let n = 2; n <= count; n++) [before, value] = [value, ((2 * n - 1) * z * value - (n - 1) * before) / n];
      slope = (count * (z * value - before)) / (z * z - 1);
      z -= value / slope;
    }
    return [(1 - z) / 2, 1 / ((1 - z * z) * slope * slope)];
  });
}

/**
 * With t = x eˢ, the tail on the far side of x from a is xᵃ e⁻ˣ / Γ(a) · ∫ exp(-h(s)) ds from s = 0 outwards, where
 * h(s) = (x - a) s + x (eˢ - 1 - s) is convex and rises from 0. This is that integral, for x ≥ 1.
 */
function tailIntegral(a: NDArray, x: NDArray): NDArray {
  const h = (s: NDArray, gap: NDArray, scale: NDArray): NDArray => gap.mul(s).add(scale.mul(expm1MinusX(s)));
  const [gap, isLower, cutoff] = [x.sub(a), less(x, a), byPrecision(x, 19, 40)];
  // Where h reaches the cutoff: that of its quadratic, a step that tames the exponential, and two of Newton's.
  const half = abs(gap).mul(0.5);
  const quadratic = div(cutoff, half.add(hypot(half, sqrt(x).mul(Math.sqrt(cutoff / 2)))));
  let end: NDArray = where(isLower, quadratic.neg(), minimum(quadratic, log1p(a.mul(quadratic).add(cutoff).div(x))));
  for (let step = 0; step < 2; step++)
    end = end.sub(
      h(end, gap, x)
        .sub(cutoff)
        .div(gap.add(x.mul(expm1(end)))),
    );
  end = stopGradient(end);

  const rule = gaussLegendre(byPrecision(x, 16, 32));
  const [nodes, weights] = [0, 1].map((k) =>
    array(
      rule.map((pair) => pair[k]),
      { dtype: x.dtype },
    ),
  );
  const [ends, gaps, scales] = [end, gap, x].map((each) => expandDims(each, -1));
  return exp(h(ends.mul(nodes), gaps, scales).neg())
    .mul(weights)
    .sum({ axis: -1 })
    .mul(abs(end));
}

/** The smaller tail over xᵃ e⁻ˣ / Γ(a + 1), and whether it is the upper one. The series is Σ xⁿ / ((a + 1) … (a + n)). */
export function scaledTail(a: NDArray, x: NDArray): [scaled: NDArray, isUpper: NDArray] {
  const isSeries = logicalOr(less(x, 1), less(x, minimum(a, SERIES_BELOW)));
  const small = where(isSeries, x, 0);
  const series = range(byPrecision(x, 24, 38), 1).reduceRight(
    (tail: NDArray, n) => tail.mul(small.div(a.add(n))).add(1),
    onesLike(x),
  );
  const scaled = where(isSeries, series, tailIntegral(a, where(isSeries, 1, x)).mul(a));
  return [scaled, logicalAnd(logicalNot(isSeries), lessEqual(a, x))];
}

/** Q for a, x < 1, where P may be all but 1: 1 - xᵃ / Γ(a + 1) · (1 + a Σ (-x)ⁿ / (n! (a + n))). */
function upperOfSmall(a: NDArray, x: NDArray): NDArray {
  // log Γ(1 + a) / a varies slowly, so it is taken at the a that 1 + a really holds.
  const held = a.add(1).sub(1);
  const isLost = equal(held, 0);
  const logPower = a.mul(log(x).sub(where(isLost, -EULER_GAMMA, lgamma(a.add(1)).div(where(isLost, 1, held)))));
  const series = range(byPrecision(x, 11, 18), 1).reduceRight(
    (tail: NDArray, n) =>
      tail
        .add(div(1, a.add(n)))
        .mul(x)
        .mul(-1 / n),
    x.mul(0),
  );
  return expm1(logPower).add(exp(logPower).mul(a).mul(series)).neg();
}

type Tail = "lower" | "upper";

function tailOf(tail: Tail, a: NDArray, x: NDArray): NDArray {
  const isInside = logicalAnd(logicalAnd(less(0, a), less(a, Infinity)), logicalAnd(less(0, x), less(x, Infinity)));
  const [shape, at] = [where(isInside, a, 1), where(isInside, x, 1)];
  const [scaled, isUpper] = scaledTail(shape, at);
  const found = minimum(exp(logPoisson(shape, shape.add(1), at)).mul(scaled), 1);
  // At an edge of the domain the one argument outweighs the other, unless both lie at the same one.
  const isDefined = logicalAnd(lessEqual(0, minimum(a, x)), logicalNot(equal(a, x)));
  const edge = where(isDefined, (tail === "lower" ? less(a, x) : less(x, a)).astype(x.dtype), NaN);
  if (tail === "lower") return where(isInside, where(isUpper, sub(1, found), found), edge);
  const isSmall = logicalAnd(less(shape, 1), less(at, 1));
  const ofSmall = upperOfSmall(where(isSmall, shape, 0.5), where(isSmall, at, 0.5));
  return where(isInside, where(isSmall, ofSmall, where(isUpper, found, sub(1, found))), edge);
}

/** The slope by `x` is the density. That by `a` is carried forward through the formula, so reverse mode stores just it. */
const regularised: (tail: Tail, a: NDArray, x: NDArray) => NDArray = named("special.gammainc", {
  body: tailOf,
  jvp: (tail, [a, x], [da, dx]) => {
    const [, byShape] = jvp((shape: NDArray) => tailOf(tail, shape, x), [a], [onesLike(a)]);
    const density = exp(logPoisson(a.sub(1), a, x));
    return [regularised(tail, a, x), sloped(da, byShape).add(sloped(dx, tail === "lower" ? density : density.neg()))];
  },
  isVectorised: true,
});

export const gammaTail = specialised((tail: Tail, a: NDArray, x: NDArray): NDArray => {
  const shape = jointShape("special.gammainc", [a, x]);
  return regularised(tail, broadcastTo(a, shape), broadcastTo(x, shape));
});

/**
 * The regularised lower incomplete gamma function: the distribution function at `x` of a gamma variable of shape `a`.
 * It is differentiable in both.
 * @example special.gammainc(1, 2); // 1 - exp(-2)
 */
export const gammainc = ((a: Operand, x: Operand) =>
  onElements("special.gammainc", [a, x], (...floats) => gammaTail("lower", floats[0], floats[1]))) as Binary<
  "float",
  "special.gammainc"
>;

/**
 * `1 - gammainc(a, x)`, which keeps its relative accuracy where it is small.
 * @example special.gammaincc(1, 50); // exp(-50)
 */
export const gammaincc = ((a: Operand, x: Operand) =>
  onElements("special.gammaincc", [a, x], (...floats) => gammaTail("upper", floats[0], floats[1]))) as Binary<
  "float",
  "special.gammaincc"
>;
