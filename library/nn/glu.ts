import { ShapeError } from "../../core/errors.js";
import { checkAxis } from "../../core/functions/arguments.js";
import { split } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { checkOptions } from "../../core/options.js";
import { showShape } from "../../core/shape.js";
import type { Checked, NoOptions, Options, Result } from "../../core/types/verdict.js";
import { onFloats, specialised } from "../fused.js";
import type { Glu } from "../types/nn.js";
import { gated, logistic } from "./activations.js";

export interface GluOptions {
  /** The axis to halve: the last by default. */
  readonly axis?: number | undefined;
}

const gatedByHalf = specialised((axis: number, x: NDArray): NDArray => {
  const [values, gates] = split(x, 2, { axis });
  return gated(values, logistic(gates));
});

/**
 * The first half of an axis times the sigmoid of the second.
 * @example nn.glu(ones([3, 8])); // [3, 4]
 */
export function glu<X extends NDArray, const O extends GluOptions = NoOptions, G = unknown>(
  x: Checked<X, Glu<G, X, O>>,
  options?: Options<G, "nn.glu", O, GluOptions>,
): Result<Glu<G, X, O>>;
export function glu(x: NDArray, options?: GluOptions): NDArray {
  const { axis = -1 } = checkOptions("nn.glu", options, ["axis"]);
  return onFloats("nn.glu", [x], (floats) => {
    const along = checkAxis("nn.glu", axis, floats.shape);
    if (floats.shape[along] % 2 === 0) return gatedByHalf(along, floats);
    throw new ShapeError(
      `nn.glu: size ${floats.shape[along]} does not divide into 2 equal parts, in shape ${showShape(floats.shape)}`,
    );
  });
}
