/** Derivatives of a function of one vector, in whichever mode it allows. */
import { TraceError } from "../core/errors.js";
import { zerosLike } from "../core/index.js";
import type { NDArray } from "../core/ndarray.js";
import { valueOf, wrap } from "../core/operand.js";
import { sizeOf, type ArrayType } from "../core/shape.js";
import { traceClosure, type Closure } from "../core/trace.js";
import { forDerivatives } from "../transforms/custom-rules.js";
import { jacfwd, jacrev, linearize, vjp } from "../transforms/index.js";
import { cotangentMap, tangentMap } from "../transforms/modes.js";

export type VectorFunction = (x: NDArray) => NDArray;

export const traceAt = (f: VectorFunction, x: ArrayType): Closure =>
  forDerivatives(1, () => traceClosure([x], ([at]) => [valueOf(f(wrap(at)))]));

export const noDerivative = (caller: string): TraceError =>
  new TraceError(
    `${caller}: the function has no derivative in either mode, as when it holds both a customVjp and a whileLoop ` +
      "without maxSteps; give the loop a maxSteps, or use customJvp",
  );

/** Whether to take a derivative in forward mode: as `preferred`, unless the function rules that out. */
export function goesForward(caller: string, closure: Closure, preferred: boolean): boolean {
  const forward = [preferred, !preferred].find((each) => (each ? tangentMap : cotangentMap)(closure));
  if (forward === undefined) throw noDerivative(caller);
  return forward;
}

/** The dense Jacobian. Forward mode stores nothing, so it is preferred until it takes twice the passes. */
export function jacobianOf(caller: string, f: VectorFunction, x: NDArray): NDArray {
  const closure = traceAt(f, x);
  const forward = goesForward(caller, closure, x.size <= 2 * sizeOf(closure.graph.outputs[0].shape));
  return (forward ? jacfwd(f) : jacrev(f))(x);
}

/** The gradient of a scalar function. */
export const gradientOf = (caller: string, f: VectorFunction, x: NDArray): NDArray =>
  goesForward(caller, traceAt(f, x), false) ? jacfwd(f)(x) : vjp(f, [x])[1](1 as never)[0];

/** The product with the transposed Jacobian at `x`. */
export function transposedJacobian(f: VectorFunction, x: NDArray): VectorFunction {
  const [, pullback] = vjp(f, [x]);
  return (cotangent) => pullback(cotangent)[0];
}

/** The transpose of a linear function of arrays like `x`. */
export const transposeOf = (linear: VectorFunction, x: NDArray): VectorFunction =>
  transposedJacobian(linear, zerosLike(x));

/** The value at `x`, and the product with the Jacobian there. */
export function linearized(caller: string, f: VectorFunction, x: NDArray): [NDArray, VectorFunction] {
  if (goesForward(caller, traceAt(f, x), true)) return linearize(f, [x]);
  const [y, pullback] = vjp(f, [x]);
  return [y, transposeOf((cotangent) => pullback(cotangent)[0], y)];
}
