/** Robust losses, as SciPy has them: ρ of the squared residual z, with ρ(z) ≈ z near 0. */
import { atan, lessEqual, log1p, maximum, sqrt, square, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { EPSILON, floatDTypeOf } from "../precision.js";
import { checkChoice, checkSetting, type Domain } from "../settings.js";

type Rho = (z: NDArray) => NDArray;

const softL1: Rho = (z) => z.mul(2).div(sqrt(z.add(1)).add(1));

const LOSSES = {
  linear: undefined,
  huber: (z) => where(lessEqual(z, 1), z, sqrt(z).mul(2).sub(1)),
  softL1,
  soft_l1: softL1,
  cauchy: (z) => log1p(z),
  arctan: (z) => atan(z),
} satisfies Record<string, Rho | undefined>;

/** The name of a loss, or ρ itself, as an elementwise function of the squared residuals that is positive and rises. */
export type Loss = keyof typeof LOSSES | Rho;

const SCALE: Domain = ["finite and greater than 0", (value) => value > 0 && value < Infinity];

/** Gives r ↦ r √(ρ(z) / z), whose square is the loss, so that the problem is still one of least squares, and as sparse. */
export function softener(caller: string, loss: Loss = "linear", fScale = 1): (residuals: NDArray) => NDArray {
  const scale = checkSetting(caller, "fScale", fScale, SCALE);
  const rho =
    typeof loss === "function"
      ? loss
      : LOSSES[checkChoice(caller, "loss", loss, Object.keys(LOSSES) as (keyof typeof LOSSES)[])];
  if (!rho) return (residuals) => residuals;
  return (residuals) => {
    const z: NDArray = maximum(square(residuals.div(scale)), EPSILON[floatDTypeOf(residuals)]);
    return residuals.mul(sqrt(rho(z).div(z)));
  };
}
