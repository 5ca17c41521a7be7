/**
 * Rodas5P (Steinebach, 2023), an L-stable Rosenbrock method of order 5. It needs no Newton iteration: stage i solves
 * (I - γ h J) kᵢ = γ (h f(t + cᵢ h, y + Σ aᵢⱼ kⱼ) + Σ Cᵢⱼ kⱼ + dᵢ h² ∂f/∂t).
 */
import { all, arange, array, at, isfinite, where, zeros } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { range } from "../../core/shape.js";
import { scan } from "../../transforms/index.js";
import { jacobianOf, linearized } from "../derivatives.js";
import { inverseJacobian } from "../implicit/jacobian.js";
import { probe } from "../implicit/vectors.js";
import type { Method } from "./method.js";

const GAMMA = 0.21193756319429014;
const STAGES = 8;

const SIXTH = [-7.502846399306121, 2.561846144803919, -11.627539656261098, -0.18268767659942256, 0.030198172008377946];
const RESULT = [...SIXTH, 1, 1, 1];
const A = [
  [],
  [3],
  [2.849394379747939, 0.45842242204463923],
  [-6.954028509809101, 2.489845061869568, -10.358996098473584],
  [2.8029986275628964, 0.5072464736228206, -0.3988312541770524, -0.04721187230404641],
  SIXTH,
  [...SIXTH, 1],
  [...SIXTH, 1, 1],
];
// prettier-ignore
const C = [
  [],
  [-14.155112264123755],
  [-17.97296035885952, -2.859693295451294],
  [147.12150275711716, -1.41221402718213, 71.68940251302358],
  [165.43517024871676, -0.4592823456491126, 42.90938336958603, -5.961986721573306],
  [24.854864614690072, -3.0009227002832186, 47.4931110020768, 5.5814197821558125, -0.6610691825249471],
  [30.91273214028599, -3.1208243349937974, 77.79954646070892, 34.28646028294783, -19.097331116725623, -28.087943162872662],
  [37.80277123390563, -3.2571969029072276, 112.26918849496327, 66.9347231244047, -40.06618937091002, -54.66780262877968, -9.48861652309627],
];
const NODES = [0, 0.6358126895828704, 0.4095798393397535, 0.9769306725060716, 0.4288403609558664, 1, 1, 1];
const D = [GAMMA, -0.42387512638858027, -0.3384627126235924, 1.8046452872882734, 2.325825639765069, 0, 0, 0];
// prettier-ignore
const CURVE = [
  RESULT,
  [25.948786856663858, -2.5579724845846235, 10.433815404888879, -2.3679251022685204, 0.524948541321073, 1.1241088310450404, 0.4272876194431874, -0.17202221070155493],
  [-9.91568850695171, -0.9689944594115154, 3.0438037242978453, -24.495224566215796, 20.176138334709044, 15.98066361424651, -6.789040303419874, -6.710236069923372],
  [11.419903575922262, 2.8879645146136994, 72.92137995996029, 80.12511834622643, -52.072871366152654, -59.78993625266729, -0.15582684282751913, 4.883087185713722],
];

/** The weights of the stages in a combination of the curve's four terms. */
const ofCurve = (...shares: readonly number[]): number[] =>
  range(STAGES).map((j) => shares.reduce((total, share, i) => total + share * CURVE[i][j], 0));

const padded = (rows: readonly (readonly number[])[]): number[][] =>
  rows.map((row) => range(STAGES + 1).map((j) => row[j] ?? 0));

/**
 * On a very stiff problem the end of a step can be right while the curve is far off. So one more stage finds the defect of
 * the curve at θ = 1/2, h f(y(θ)) - dy/dθ, which the solve turns into an error.
 */
const TABLEAU = {
  a: padded([...A, ofCurve(1 / 2, 1 / 4, 1 / 8, 1 / 16)]),
  c: padded([...C, ofCurve(-1, 0, -1 / 4, -1 / 4)]),
  node: [...NODES, 1 / 2],
  d: [...D, 0],
};

/** The state is one vector. */
export const rodas = (caller: string, precision: "float32" | "float64"): Method => ({
  growth: 6,
  isStable: true,
  step(rates, t, [start], slope, length) {
    const { dtype, size } = start;
    const h: NDArray = length.astype(dtype);
    const f = (time: NDArray, y: NDArray): NDArray => rates(time, [y])[0];
    // An infinite slope, as of √y at 0, would hold the state still and show no error. The step is then an explicit one.
    const ofTime: NDArray = jacobianOf(caller, (time) => f(time.reshape([]), start), t.reshape([1])).reshape([size]);
    const drift: NDArray = where(isfinite(ofTime), ofTime, 0).astype(dtype);
    const isSmooth = all(isfinite(linearized(caller, (y) => f(t, y), start)[1](probe(start))));
    const weight: NDArray = where(isSmooth, h.mul(GAMMA), 0);
    const implicit = (y: NDArray): NDArray => y.sub(f(t, y).mul(weight));
    const solve = inverseJacobian(caller, implicit, start, { precision }).differentiable();
    const rows = {
      i: arange(STAGES + 1) as NDArray,
      a: array(TABLEAU.a, { dtype }) as NDArray,
      c: array(TABLEAU.c, { dtype }) as NDArray,
      d: array(TABLEAU.d, { dtype }) as NDArray,
      node: array(TABLEAU.node, { dtype: t.dtype }) as NDArray,
    };
    const stage = (ks: NDArray, { i, a, c, d, node }: typeof rows): [NDArray, null] => {
      const rate = f(t.add(length.mul(node)), start.add(a.matmul(ks)));
      const right: NDArray = rate
        .add(drift.mul(h.mul(d)))
        .mul(h)
        .add(c.matmul(ks));
      return [at(ks, i).set(solve(right.mul(GAMMA))), null];
    };
    const [ks] = scan(stage, zeros([STAGES + 1, size], { dtype }) as NDArray, rows);
    const curve = [...(array(padded(CURVE), { dtype }).matmul(ks) as NDArray)];
    return {
      y: [start.add(curve[0])],
      slope,
      curve: curve.map((term) => [term]),
      errors: [[ks.slice(STAGES - 1)], [ks.slice(STAGES)]],
    };
  },
});
