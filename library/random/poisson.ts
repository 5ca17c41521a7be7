import { refuseExtra } from "../../core/functions/arguments.js";
import { abs, div, exp, floor, less, lessEqual, log, logicalAnd, sqrt, square, sub, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Operand } from "../../core/operand.js";
import type { Shape } from "../../core/shape.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { stopGradient } from "../../transforms/index.js";
import { specialised } from "../fused.js";
import { logPoisson } from "../special/gamma.js";
import { byPrecision } from "../special/pieces.js";
import type { Counted } from "../types/random.js";
import { fractions, type Draw } from "./continuous.js";
import { checkKey, type Key } from "./keys.js";
import { drawnShape, parametersOf } from "./parameters.js";
import { firstAccepted } from "./rejection.js";
import { derivedKeys } from "./threefry.js";

/** The least mean for which the rejection method holds. */
const REJECTION_FROM = 10;
/** Beyond this mean a count might not fit int32. */
const GREATEST_MEAN = 2.147e9;

/** How many values of the distribution function lie below a uniform point. Once rounding stops it rising, no more count. */
function byInversion(draw: Draw, key: NDArray, mu: NDArray): NDArray {
  const u = fractions(draw, key);
  let mass: NDArray = exp(mu.neg());
  let [total, count]: NDArray[] = [mass, less(u, 0).astype("int32")];
  for (let k = 1; k <= byPrecision(mu, 34, 48); k++) {
    mass = mass.mul(mu).mul(1 / k);
    const next = total.add(mass);
    [total, count] = [next, count.add(logicalAnd(lessEqual(total, u), less(total, next)))];
  }
  return count;
}

/** Hörmann's transformed rejection (1993). A count is drawn as its distance from ⌊μ⌋, which a float holds exactly. */
function byRejection(draw: Draw, key: NDArray, mu: NDArray): NDArray {
  const [base, b] = [floor(mu), sqrt(mu).mul(2.53).add(0.931)];
  const [a, inverseAlpha] = [b.mul(0.02483).sub(0.059), div(1.1328, b.sub(3.4)).add(1.1239)];
  const distance = firstAccepted(key, (first, second) => {
    const u = fractions(draw, first).sub(0.5);
    const margin = sub(0.5, abs(u));
    const offset = floor(a.mul(2).div(margin).add(b).mul(u).add(mu.sub(base).add(0.43)));
    const isCount = lessEqual(0, base.add(offset));
    const k = where(isCount, base.add(offset), 0);
    const height = sub(1, fractions(draw, second))
      .mul(inverseAlpha)
      .div(a.div(square(margin)).add(b));
    return [offset, logicalAnd(isCount, lessEqual(log(height), logPoisson(k, k.add(1), mu)))];
  });
  return base.astype("int32").add(distance.astype("int32"));
}

const drawCount = specialised((draw: Draw, key: NDArray, given: NDArray): NDArray => {
  const [mu, [first, second]] = [stopGradient(given), derivedKeys(key, 2)];
  const isValid = logicalAnd(lessEqual(0, mu), lessEqual(mu, GREATEST_MEAN));
  const isLarge = logicalAnd(isValid, lessEqual(REJECTION_FROM, mu));
  const large = byRejection(draw, second, where(isLarge, mu, REJECTION_FROM));
  return where(isLarge, large, where(isValid, byInversion(draw, first, mu), -1));
});

/**
 * Poisson counts in int32, whose mean is `mu`. A mean that is negative, NaN or too large for int32 gives -1.
 * @example random.poisson(random.key(0), 3.5, [8]);
 */
export function poisson<M extends Operand, const S extends Shape | number | undefined = undefined, G = unknown>(
  key: Key,
  mu: M,
  shape?: Checked<S, Counted<G, M, S>>,
): Result<Counted<G, M, S>>;
export function poisson(key: Key, mu: Operand, shape?: Shape | number): NDArray {
  const caller = "random.poisson";
  refuseExtra(caller, arguments, 3);
  const [dtype, mean] = parametersOf(caller, [mu]);
  return drawCount({ shape: drawnShape(caller, shape, [mean.shape]), dtype }, checkKey(caller, key), mean);
}
