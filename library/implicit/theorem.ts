/** The implicit function theorem: where f(x, p) = 0, dx = -(∂f/∂x)⁻¹ (∂f/∂p) dp. No iteration is differentiated. */
import { TraceError } from "../../core/errors.js";
import { where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { withTranspose } from "../../transforms/api/custom.js";
import { customJvp, jvp } from "../../transforms/index.js";
import type { VectorFunction } from "../derivatives.js";
import { failureMarker } from "./failure.js";
import { parameterised } from "./problem.js";
import { counter, flag } from "./vectors.js";

/** Where an iteration ended. */
export interface Outcome {
  readonly x: NDArray;
  readonly converged: NDArray;
  readonly iterations: NDArray;
}

/**
 * The root of `f` that `find` gives, with the derivatives of a root. `invert(x)` applies the inverse of the Jacobian at
 * `x`, and has derivatives of its own. Where `find` fails, `fallback` stands in for its NaN, which would reach other examples.
 */
export function implicitRoot(
  caller: string,
  f: VectorFunction,
  find: () => Outcome,
  invert: (x: NDArray, converged: NDArray) => VectorFunction,
  fallback: NDArray,
): Outcome {
  const [search, ofSearch] = parameterised(caller, (): Outcome => {
    const outcome = find();
    return { ...outcome, x: where(outcome.converged, outcome.x, fallback) };
  });
  const [residual, ofResidual] = parameterised(caller, f, fallback);
  const root: (searched: NDArray[], at: NDArray[]) => Outcome = customJvp(
    (searched: NDArray[], _at: NDArray[]) => search(searched),
    ([searched, at], [, tangents]): [Outcome, Outcome] => {
      const found = root(searched, at);
      const [, push] = jvp((varied: NDArray[]) => residual(varied, found.x), [at], [tangents]);
      const x: NDArray = invert(found.x, found.converged)(push).neg();
      return [found, { x, converged: flag(), iterations: counter() }];
    },
  );
  const found = root(ofSearch, ofResidual);
  return { ...found, x: failureMarker(found.converged, ofResidual, found.x.dtype)(found.x) };
}

/** A linear map, and an iteration that inverts it. */
export interface System {
  readonly apply: VectorFunction;
  readonly solve: (b: NDArray) => Outcome;
}

/** The solution of a linear system, as the root of A x - b. `find` is the first solve, if it differs from later ones. */
export function linearSolution(
  caller: string,
  own: System,
  transposed: () => System,
  b: NDArray,
  find = own.solve,
): Outcome {
  const residual = (x: NDArray): NDArray => own.apply(x).sub(b);
  return implicitRoot(
    caller,
    residual,
    () => find(b),
    () => inverseOf(caller, own, transposed),
    b,
  );
}

/** b ↦ A⁻¹ b, whose transpose is a solve too, unless A allows only forward mode. */
export function inverseOf(caller: string, own: System, transpose: () => System): VectorFunction {
  let transposed: System;
  try {
    transposed = transpose();
  } catch (error) {
    if (!(error instanceof TraceError)) throw error;
    return (b) => linearSolution(caller, own, transpose, b).x;
  }
  return withTranspose(
    caller,
    (b: NDArray) => linearSolution(caller, own, () => transposed, b).x,
    (b: NDArray) => linearSolution(caller, transposed, () => own, b).x,
  );
}
