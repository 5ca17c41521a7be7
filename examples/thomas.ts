/** The Thomas algorithm for tridiagonal systems, written with indexed updates, then batched and differentiated. */
import { abs, at, foriLoop, grad, jit, max, pad, slice, square, sum, vmap, type NDArray } from "cotangent";
import { checkAgainstDifferences } from "./support/differences.js";
import { noise } from "./support/noise.js";
import { check, heading, solve } from "./support/report.js";

const N = 1000;
type Vector = NDArray<[typeof N], "float32">;
type Vectors = NDArray<[64, typeof N], "float32">;

/** Solves lower[i] x[i-1] + diagonal[i] x[i] + upper[i] x[i+1] = right[i]. */
function thomas(lower: Vector, diagonal: Vector, upper: Vector, right: Vector): Vector {
  const { pivots, rest } = foriLoop(
    1,
    N,
    (i, { pivots, rest }) => {
      const above = i.sub(1);
      const factor = at(lower, i).get().div(at(pivots, above).get()).neg();
      return {
        pivots: at(pivots, i).add(factor.mul(at(upper, above).get())),
        rest: at(rest, i).add(factor.mul(at(rest, above).get())),
      };
    },
    { pivots: diagonal, rest: right },
  );
  return foriLoop(
    1,
    N,
    (step, x) => {
      const i = step.neg().add(N - 1);
      const slope = at(upper, i).get().div(at(pivots, i).get());
      return at(x, i).add(slope.mul(at(x, i.add(1)).get()).neg());
    },
    rest.div(pivots),
  );
}

const [lower, upper, right] = [noise([N]), noise([N]), noise([N])];
const solutions = vmap((diagonal: Vector) => thomas(lower, diagonal, upper, right));
const size = (diagonals: Vectors): NDArray<[]> => sum(square(solutions(diagonals)));

heading("The Thomas algorithm", "64 systems of 1000 equations under vmap, and the gradient of Σ x² by their diagonals");
const diagonals = noise([64, N]).add(4);
const answer = await solve(jit(grad(size)), diagonals);
await checkAgainstDifferences(size, diagonals, answer);

const x = solutions(diagonals);
const padded = pad(x, [
  [0, 0],
  [1, 1],
]);
const left = lower
  .mul(slice(padded, [], [0, N]))
  .add(diagonals.mul(x))
  .add(upper.mul(slice(padded, [], [2, null])));
const [residual] = await max(abs(left.sub(right))).data();
check(residual < 1e-5, `every equation holds, to ${residual.toExponential(0)}`);
