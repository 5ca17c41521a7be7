/** Complex systems as real ones of twice the size: (A + iB)(x + iy) = b + ic is [A -B; B A] [x; y] = [b; c]. */
import { isComplex } from "../../core/dtype.js";
import { complex, concatenate, imag, real, split } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";

type Solver = (a: NDArray, b: NDArray) => NDArray;

const stacked = (z: NDArray): NDArray => concatenate([real(z), imag(z)]);

/** A solver for one real matrix, extended to complex ones. The real system has the same singular values, each twice. */
export const overComplex =
  (solver: Solver): Solver =>
  (a, b) => {
    if (!isComplex(a.dtype)) return solver(a, b);
    const embedded = concatenate([stacked(a), concatenate([imag(a).neg(), real(a)])], { axis: 1 });
    const [re, im] = split(solver(embedded, stacked(b)), 2);
    return complex(re, im);
  };
