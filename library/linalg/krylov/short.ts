/** The Krylov methods that keep only a few vectors. */
import { isfinite, less, logicalNot, zerosLike } from "../../../core/index.js";
import type { NDArray } from "../../../core/ndarray.js";
import { whileLoop } from "../../../transforms/index.js";
import { counter, every, flag, inner, orOne } from "../../implicit/vectors.js";
import { EPSILON, floatDTypeOf } from "../../precision.js";
import type { Cycle } from "./restart.js";

type State<K extends string> = Record<K | "x" | "r" | "squared" | "iterations" | "isRefused", NDArray>;

/** Iterates until the residual is small, or has grown past what its start could be recovered from. */
function iterate<K extends string>(
  [r, target, budget]: readonly NDArray[],
  own: Record<K, NDArray>,
  step: (state: State<K>) => Omit<State<K>, "squared" | "iterations">,
): State<K> {
  const squared = inner(r, r);
  const ceiling: NDArray = squared.div(EPSILON[floatDTypeOf(r)]);
  return (whileLoop as <T>(test: (state: T) => NDArray, body: (state: T) => unknown, init: T) => T)<State<K>>(
    (state) =>
      every(
        less(target.mul(target), state.squared),
        less(state.squared, ceiling),
        less(state.iterations, budget),
        logicalNot(state.isRefused),
      ),
    (state) => {
      const next = step(state) as State<K>;
      return { ...next, squared: inner(next.r, next.r), iterations: state.iterations.add(1) };
    },
    { ...own, x: zerosLike(r), r, squared, iterations: counter(), isRefused: flag() } as State<K>,
  );
}

/** Conjugate gradients. A step whose length changes sign shows that the matrix is not definite. */
export const conjugateGradients: Cycle = ({ apply, precondition }, b, target, budget) => {
  const first = precondition(b);
  const own = { p: first, rho: inner(b, first), alpha: zerosLike(target) as NDArray };
  return iterate([b, target, budget], own, ({ x, r, p, rho, alpha: before }) => {
    const q = apply(p);
    const alpha: NDArray = rho.div(inner(p, q));
    const next: NDArray = r.sub(q.mul(alpha));
    const z = precondition(next);
    const product = inner(next, z);
    return {
      x: x.add(p.mul(alpha)),
      r: next,
      p: z.add(p.mul(product.div(rho))),
      rho: product,
      alpha,
      isRefused: logicalNot(every(isfinite(alpha), logicalNot(less(alpha.mul(before), 0)))),
    };
  });
};

/** BiCGSTAB (van der Vorst, 1992), for any matrix. It is quick, but may break down, which leaves NaN. */
export const stabilisedBiconjugateGradients: Cycle = ({ apply, precondition }, b, target, budget) =>
  iterate([b, target, budget], { p: b, rho: inner(b, b) }, ({ x, r, p, rho, isRefused }) => {
    const along = precondition(p);
    const v = apply(along);
    const alpha: NDArray = rho.div(inner(b, v));
    const s: NDArray = r.sub(v.mul(alpha));
    const across = precondition(s);
    const t = apply(across);
    const omega: NDArray = inner(t, s).div(orOne(inner(t, t)));
    const next: NDArray = s.sub(t.mul(omega));
    const product = inner(b, next);
    const beta: NDArray = product.div(rho).mul(alpha.div(omega));
    return {
      x: x.add(along.mul(alpha)).add(across.mul(omega)),
      r: next,
      p: next.add(p.sub(v.mul(omega)).mul(beta)),
      rho: product,
      isRefused,
    };
  });
