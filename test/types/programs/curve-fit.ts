/** Fits `a * exp(-k * t)` to any number of points, by Gauss-Newton steps. */
import { div, exp, foriLoop, jacfwd, matmul, mul, neg, slice, stack, sub, vmap, type NDArray } from "cotangent";

type Guess = NDArray<[2]>;

const model = (guess: Guess, t: NDArray<[]>): NDArray<[]> => mul(slice(guess, 0), exp(neg(mul(slice(guess, 1), t))));

/** Cramer's rule. */
function solve(matrix: NDArray<[2, 2]>, right: NDArray<[2]>): NDArray<[2]> {
  const det = (u: NDArray<[2]>, v: NDArray<[2]>): NDArray<[]> =>
    sub(mul(slice(u, 0), slice(v, 1)), mul(slice(u, 1), slice(v, 0)));
  const [first, second] = matrix.T;
  return div(stack([det(right, second), det(first, right)]), det(first, second));
}

export function fit<N extends number>(start: Guess, ts: NDArray<[N]>, ys: NDArray<[N]>): Guess {
  const residuals = (guess: Guess): NDArray<[N]> => sub(vmap(model, { inAxes: [null, 0] })(guess, ts), ys);
  const improve = (guess: Guess): Guess => {
    const jacobian: NDArray<[N, 2]> = jacfwd(residuals)(guess);
    return sub(guess, solve(matmul(jacobian.T, jacobian), matmul(residuals(guess), jacobian)));
  };
  return foriLoop(0, 20, (_, guess) => improve(guess), start);
}
