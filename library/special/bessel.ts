/** The modified Bessel functions of the first kind, scaled by exp(-|x|) so that they do not overflow. */
import { div, exp, less, sign, sqrt, square, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Operand } from "../../core/operand.js";
import { range } from "../../core/shape.js";
import type { Unary } from "../../core/types/broadcast.js";
import { onFloats, specialised } from "../fused.js";
import { byPrecision, coefficientsBy, piece, polynomial } from "./pieces.js";

/**
 * Iᵥ(x) = (x/2)ᵛ Σ (x²/4)ᵏ / (k! (k + v)!), up to where the least term of the asymptotic series, about e⁻²ˣ, is
 * below the precision.
 */
const scaledBessel = specialised((order: 0 | 1, x: NDArray): NDArray => {
  const [asymptoticFrom, powers, inverses] = byPrecision(x, [10, 18, 9], [20, 36, 24]);
  // Unlike abs, this has the slope 0 at the kink.
  const size = x.mul(sign(x));
  const isNear = less(size, asymptoticFrom);
  const series = (near: NDArray): NDArray => {
    const quarter = square(near).mul(0.25);
    const sum = range(powers - 1, 1).reduceRight(
      (tail: NDArray, k) =>
        tail
          .mul(quarter)
          .mul(1 / (k * (k + order)))
          .add(1),
      quarter.mul(1 / (powers * (powers + order))).add(1),
    );
    return (order === 0 ? sum : sum.mul(near).mul(0.5)).mul(exp(near.mul(sign(near)).neg()));
  };
  const far = where(isNear, asymptoticFrom, size);
  const coefficients = coefficientsBy(inverses, (k) => ((2 * k - 1) ** 2 - 4 * order) / (8 * k));
  const asymptotic = polynomial(div(1, far), coefficients).div(sqrt(far).mul(Math.sqrt(2 * Math.PI)));
  return piece(isNear, [x, 0], series, order === 0 ? asymptotic : asymptotic.mul(sign(x)));
});

/**
 * `exp(-|x|) · I₀(x)`.
 * @example special.i0e(array([0, 1])); // [1, 0.4658]
 */
export const i0e = ((x: Operand) =>
  onFloats("special.i0e", [x], (floats) => scaledBessel(0, floats))) as Unary<"float">;

/**
 * `exp(-|x|) · I₁(x)`.
 * @example special.i1e(array([0, 1])); // [0, 0.2079]
 */
export const i1e = ((x: Operand) =>
  onFloats("special.i1e", [x], (floats) => scaledBessel(1, floats))) as Unary<"float">;
