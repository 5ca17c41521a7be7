import { add, matmul, max, abs, reshape, sub, zeros, type NDArray, type Shape } from "cotangent";
import { numericalJacobian } from "cotangent/props";
import { noise } from "./noise.js";
import { check } from "./report.js";

const DIRECTIONS = 3;
const TOLERANCE = 1e-4;

/**
 * Checks a gradient or Jacobian of `f` at `x` against differences in float64. A few random directions take in every
 * element of it, and need only a few evaluations of `f` each.
 */
export async function checkAgainstDifferences<S extends Shape>(
  f: (x: NDArray<S, "float32">) => NDArray,
  x: NDArray<S, "float32">,
  derivative: NDArray,
): Promise<void> {
  const directions = noise([x.size, DIRECTIONS]);
  const along = (steps: NDArray<[typeof DIRECTIONS], "float32">): NDArray =>
    f(add(x, reshape(matmul(directions, steps), x.shape)));
  const numerical = reshape(numericalJacobian(along)(zeros([DIRECTIONS])), [-1, DIRECTIONS]);
  const exact = matmul(reshape(derivative, [-1, x.size]), directions);
  const [error] = await max(abs(sub(exact, numerical)))
    .div(max(abs(numerical)))
    .data();
  check(error <= TOLERANCE, `numerical differentiation gives the same, to a relative ${error.toExponential(0)}`);
}
