// Solves Bratu's equation, ∇²u + λ exp(u) = 0, on a square with 90,000 unknowns by Newton's method, and differentiates
// the solution by λ. SIDE in the environment sets another size.
import assert from "node:assert/strict";
import { exp, jit, optim, pad, sparse, valueAndGrad, zeros, type NDArray } from "cotangent";

const side = Number(process.env.SIDE ?? 300);
const start = zeros([side, side], { dtype: "float64" });

type Grid = typeof start;

/** The five-point stencil, with zero on the edges. */
function residual(u: Grid, lambda: NDArray<[]> | number) {
  const p = pad(u, 1);
  const down = p.slice([2, null], [1, -1]).add(p.slice([0, -2], [1, -1]));
  const across = p.slice([1, -1], [2, null]).add(p.slice([1, -1], [0, -2]));
  return down
    .add(across)
    .sub(u.mul(4))
    .add(
      exp(u)
        .mul(lambda)
        .div((side + 1) ** 2),
    );
}

const { shape, values, passes } = sparse.jacobian(residual)(start, 1);
console.log(`the Jacobian is ${shape.join(" × ")}, with ${values.size} entries, found in ${passes} passes`);

// The gradient takes one more linear solve, however many Newton's method took.
const peak = (lambda: NDArray<[]>) => optim.root((u) => residual(u, lambda), start).x.max();
const withSlope = jit(valueAndGrad(peak));

const [LAMBDA, STEP] = [5, 1e-3];
const [[value, slope], [nextValue, nextSlope]] = [LAMBDA, LAMBDA + STEP].map((lambda) =>
  withSlope(lambda).map((result) => result.item()),
);
console.log(`at λ = ${LAMBDA} the peak is ${value.toFixed(5)}, and it rises by ${slope.toFixed(5)} for each unit of λ`);

const miss = Math.abs((nextValue - value) / STEP / ((slope + nextSlope) / 2) - 1);
assert.ok(miss < 1e-5, `differences are off by ${miss}`);
console.log(`differences give the same slope, to a relative ${miss.toExponential(0)}`);
