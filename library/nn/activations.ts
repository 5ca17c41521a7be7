/** Elementwise activations, each written so that its value and its derivatives hold at 0 and far from it. */
import { ShapeError } from "../../core/errors.js";
import { asNumbers, onValue } from "../../core/functions/promotion.js";
import { abs, exp, expm1, less, lessEqual, logaddexp, square, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { valueOf, wrap, type Operand } from "../../core/operand.js";
import { absorb } from "../../core/operations.js";
import { checkFlag, checkOptions, unlessIndex, type IndexIn, type Items } from "../../core/options.js";
import { broadcastsTo, showShape } from "../../core/shape.js";
import type { Mapped } from "../../core/types/broadcast.js";
import type { Result } from "../../core/types/verdict.js";
import { named } from "../../transforms/api/named.js";
import { fused, onFloats } from "../fused.js";
import { erfc } from "../special/normal.js";

/** The constants that make a standard normal input give mean 0 and variance 1 (Klambauer et al., 2017). */
const SELU = { alpha: 1.6732632423543772, scale: 1.0507009873554805 };

/** `x · gate`, which is 0 where the gate is shut even if `x` is infinite. */
export const gated = (x: NDArray, gate: NDArray): NDArray => wrap(absorb(valueOf(x), valueOf(gate)));

type Elementwise = (x: NDArray) => NDArray;

/** Reverse mode then keeps one array, the slope, in place of each intermediate value of the formula. */
function withSlope(name: string, value: Elementwise, slope: Elementwise): Elementwise {
  const call: (settings: null, x: NDArray) => NDArray = named<null, [NDArray], NDArray>(name, {
    body: (_, x) => value(x),
    jvp: (_, [x], [tangent]) => [call(null, x), gated(tangent, slope(x))],
    isVectorised: true,
  });
  return fused((x: NDArray) => call(null, x));
}

/** Only exp(-|x|) is formed, so nothing overflows and both tails keep their relative accuracy. */
const decay: Elementwise = (x) => exp(abs(x).neg());
const gateOf: Elementwise = (x) => where(less(x, 0), decay(x), 1).div(decay(x).add(1));
const gateSlope: Elementwise = (x) => decay(x).div(square(decay(x).add(1)));

/** x σ(u), where u has this slope. */
const gatedBy = (name: string, u: Elementwise, slope: (x: NDArray) => NDArray | number): Elementwise =>
  withSlope(
    name,
    (x) => gated(x, gateOf(u(x))),
    (x) => gateOf(u(x)).add(gated(x.mul(slope(x)), gateSlope(u(x)))),
  );

export const logistic = withSlope("nn.sigmoid", gateOf, gateSlope);

const rectified = fused((x: NDArray): NDArray => where(lessEqual(x, 0), 0, x));
const leaky = fused((x: NDArray, slope: NDArray): NDArray => where(less(x, 0), x.mul(slope), x));
const saturating = fused((x: NDArray, alpha: NDArray): NDArray => where(less(0, x), x, expm1(x).mul(alpha)));
const swish = gatedBy(
  "nn.silu",
  (x) => x,
  () => 1,
);
const sixAtMost = fused((x: NDArray): NDArray => where(lessEqual(6, x), 6, rectified(x)));
const selfNormalising = fused((x: NDArray): NDArray => where(less(0, x), x, expm1(x).mul(SELU.alpha)).mul(SELU.scale));
const hardSwished = fused((x: NDArray): NDArray => gated(x, sixAtMost(x.add(3)).div(6)));

/** tanh(softplus x) = n / (n + 2) for n = eˣ (eˣ + 2), which from 0 up is written in e⁻ˣ. */
const mished = fused((x: NDArray): NDArray => {
  const [small, isNegative] = [exp(abs(x).neg()), less(x, 0)];
  const n = where(isNegative, small.mul(small.add(2)), small.mul(2).add(1));
  return gated(x, n.div(n.add(where(isNegative, 2, small.mul(small).mul(2)))));
});

const logLogistic = fused((x: NDArray): NDArray => logaddexp(x.neg(), 0).neg());
const exactGelu = fused((x: NDArray): NDArray => gated(x, erfc(x.mul(-Math.SQRT1_2)).mul(0.5)));

const [GELU_SCALE, GELU_CUBIC] = [2 * Math.sqrt(2 / Math.PI), 0.044715];

/** (1 + tanh u) / 2 is the logistic function of 2u, which does not cancel for negative u. */
const tanhGelu = gatedBy(
  "nn.gelu",
  (x) => x.mul(x).mul(GELU_CUBIC).add(1).mul(x).mul(GELU_SCALE),
  (x) =>
    x
      .mul(x)
      .mul(3 * GELU_CUBIC)
      .add(1)
      .mul(GELU_SCALE),
);

/** An activation with a parameter, which may be an array that broadcasts against `x`. */
const withParameter = (caller: string, x: Operand, parameter: Operand, formula: typeof leaky): NDArray =>
  onFloats(caller, [x, parameter], (input, setting) => {
    if (broadcastsTo(setting.shape, input.shape)) return formula(input, setting);
    throw new ShapeError(`${caller}: cannot broadcast ${showShape(setting.shape)} to ${showShape(input.shape)}`);
  });

/**
 * `max(x, 0)`, with slope 0 at 0.
 * @example nn.relu(array([-1, 0, 2]));
 */
export function relu<X extends Operand, G = unknown>(x: X): Result<Mapped<G, "nn.relu", "counting", X>>;
export function relu(x: Operand): NDArray {
  return onValue("nn.relu", x, (value) => valueOf(rectified(wrap(asNumbers(value)))));
}

type Activated<G, X> = Result<Mapped<G, "", "float", X>>;

export interface LeakyReluOptions {
  /** The slope below 0: 0.01 by default. */
  readonly negativeSlope?: Operand | undefined;
}

/** `x` from 0 up, and `negativeSlope · x` below. */
export function leakyRelu<X extends Operand, G = unknown, List extends Items = never>(
  x: X,
  options?: LeakyReluOptions | IndexIn<List>,
  mapped?: List,
): Activated<G, X>;
export function leakyRelu(x: Operand, options?: LeakyReluOptions | number, mapped?: Items): NDArray {
  const { negativeSlope = 0.01 } = checkOptions("nn.leakyRelu", unlessIndex(options, mapped), ["negativeSlope"]);
  return withParameter("nn.leakyRelu", x, negativeSlope, leaky);
}

export interface EluOptions {
  /** How far below 0 the result can go: 1 by default. */
  readonly alpha?: Operand | undefined;
}

/** `x` above 0, and `alpha · (exp(x) - 1)` elsewhere. */
export function elu<X extends Operand, G = unknown, List extends Items = never>(
  x: X,
  options?: EluOptions | IndexIn<List>,
  mapped?: List,
): Activated<G, X>;
export function elu(x: Operand, options?: EluOptions | number, mapped?: Items): NDArray {
  const { alpha = 1 } = checkOptions("nn.elu", unlessIndex(options, mapped), ["alpha"]);
  return withParameter("nn.elu", x, alpha, saturating);
}

export interface GeluOptions {
  /** Whether to use the tanh form, as by default, or the error function. */
  readonly approximate?: boolean | undefined;
}

/** `x` times the standard normal distribution function at `x`. */
export function gelu<X extends Operand, G = unknown, List extends Items = never>(
  x: X,
  options?: GeluOptions | IndexIn<List>,
  mapped?: List,
): Activated<G, X>;
export function gelu(x: Operand, options?: GeluOptions | number, mapped?: Items): NDArray {
  const { approximate } = checkOptions("nn.gelu", unlessIndex(options, mapped), ["approximate"]);
  return onFloats("nn.gelu", [x], checkFlag("nn.gelu", "approximate", approximate, true) ? tanhGelu : exactGelu);
}

/** `x · sigmoid(x)`. */
export function silu<X extends Operand, G = unknown>(x: X): Activated<G, X>;
export function silu(x: Operand): NDArray {
  return onFloats("nn.silu", [x], swish);
}

/** `1 / (1 + exp(-x))`. */
export function sigmoid<X extends Operand, G = unknown>(x: X): Activated<G, X>;
export function sigmoid(x: Operand): NDArray {
  return onFloats("nn.sigmoid", [x], logistic);
}

/** `log(sigmoid(x))`, which is finite for every finite `x`. */
export function logSigmoid<X extends Operand, G = unknown>(x: X): Activated<G, X>;
export function logSigmoid(x: Operand): NDArray {
  return onFloats("nn.logSigmoid", [x], logLogistic);
}

/** `log(1 + exp(x))`, with no overflow on the way. */
export function softplus<X extends Operand, G = unknown>(x: X): Activated<G, X>;
export function softplus(x: Operand): NDArray {
  return onFloats("nn.softplus", [x], (floats) => logaddexp(floats, 0));
}

/**
 * `relu`, but at most 6.
 * @example nn.relu6(array([-1, 3, 9])); // [0, 3, 6]
 */
export function relu6<X extends Operand, G = unknown>(x: X): Activated<G, X>;
export function relu6(x: Operand): NDArray {
  return onFloats("nn.relu6", [x], sixAtMost);
}

/**
 * `elu` with the constants that keep a layer's outputs standardised.
 * @example nn.selu(array([-1, 1]));
 */
export function selu<X extends Operand, G = unknown>(x: X): Activated<G, X>;
export function selu(x: Operand): NDArray {
  return onFloats("nn.selu", [x], selfNormalising);
}

/**
 * `x · tanh(softplus(x))`.
 * @example nn.mish(array([-1, 1]));
 */
export function mish<X extends Operand, G = unknown>(x: X): Activated<G, X>;
export function mish(x: Operand): NDArray {
  return onFloats("nn.mish", [x], mished);
}

/**
 * `x · relu6(x + 3) / 6`.
 * @example nn.hardSwish(array([-4, 0, 4])); // [0, 0, 4]
 */
export function hardSwish<X extends Operand, G = unknown>(x: X): Activated<G, X>;
export function hardSwish(x: Operand): NDArray {
  return onFloats("nn.hardSwish", [x], hardSwished);
}
