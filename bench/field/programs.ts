/** The field programs in cotangent, written as a user would and not tuned. */
import * as ct from "cotangent";
import { exp, grad, linalg, matmul, nn, slice, sqrt, square, sum, tanh, vmap, type NDArray } from "cotangent";
import type { ProgramOf } from "../process/protocol.js";
import type { FieldName } from "./cases.js";

const identity = (n: number): NDArray => ct.eye(n, { dtype: "float64" });
const differences = (x: NDArray, y: NDArray): NDArray => ct.expandDims(x, 1).sub(y);
const squaredDistances = (x: NDArray, y: NDArray): NDArray => square(differences(x, y)).sum({ axis: 2 });

function mixtureLikelihood([weights, means, factors]: NDArray[], x: NDArray): NDArray {
  const z = ct.einsum("kij,nkj->nki", ct.tril(factors), differences(x, means));
  return sum(ct.logsumexp(weights.sub(square(z).sum({ axis: 2 }).mul(0.5)), { axis: 1 }));
}

function processEvidence(logScales: NDArray, x: NDArray, y: NDArray): NDArray {
  const scaled = x.div(exp(logScales));
  const factor = linalg.cholesky(exp(ct.neg(squaredDistances(scaled, scaled))).add(identity(x.shape[0]).mul(0.1)));
  return sum(square(linalg.solveTriangular(factor, y, { lower: true }))).add(sum(ct.log(ct.diagonal(factor))));
}

function filterMisfit(a: NDArray, h: NDArray, observations: NDArray): NDArray {
  const update = ([mean, covariance]: NDArray[], y: NDArray): [NDArray[], NDArray] => {
    const [m, p] = [matmul(a, mean), matmul(matmul(a, covariance), a.T).add(identity(4).mul(0.1))];
    const [error, s] = [y.sub(matmul(h, m)), matmul(matmul(h, p), h.T).add(identity(2))];
    const gain = linalg.solve(s, matmul(h, p)).T;
    const next = [m.add(matmul(gain, error)), p.sub(matmul(matmul(gain, s), gain.T))];
    return [next, ct.dot(error, linalg.solve(s, error)).add(linalg.slogdet(s)[1])];
  };
  const start: NDArray[] = [ct.zeros([4], { dtype: "float64" }), identity(4)];
  return sum(ct.scan(update, start, observations)[1]);
}

function diffuse(conductivity: NDArray, u: NDArray): NDArray {
  const beside = (axis: number): NDArray => ct.roll(u, 1, { axis }).add(ct.roll(u, -1, { axis }));
  return u.add(conductivity.mul(beside(0).add(beside(1)).sub(u.mul(4))));
}

function laplacianPenalty([a, b, c]: NDArray[], points: NDArray): NDArray {
  const u = (x: NDArray): NDArray => ct.dot(tanh(matmul(tanh(matmul(x, a)), b)), c);
  return square(vmap((x: NDArray) => ct.trace(ct.hessian(u)(x)))(points)).mean();
}

/** A camera is a rotation vector, a position, a focal length and a radial distortion. */
function project(camera: NDArray, point: NDArray): NDArray {
  const [rotation, x] = [slice(camera, [0, 3]), point.sub(slice(camera, [3, 6]))];
  const angle = linalg.norm(rotation);
  const axis = rotation.div(angle);
  const cross = ct
    .roll(axis, -1)
    .mul(ct.roll(x, 1))
    .sub(ct.roll(axis, 1).mul(ct.roll(x, -1)));
  const along = axis.mul(ct.dot(axis, x).mul(ct.sub(1, ct.cos(angle))));
  const turned = x
    .mul(ct.cos(angle))
    .add(cross.mul(ct.sin(angle)))
    .add(along);
  const flat = slice(turned, [0, 2]).div(slice(turned, 2).add(10));
  return flat.mul(slice(camera, 6)).mul(
    slice(camera, 7)
      .mul(sum(square(flat)))
      .add(1),
  );
}

function optionPrice(parameters: NDArray, seed: NDArray): NDArray {
  const shocks = ct.random.normal(ct.random.foldIn(ct.random.key(0), seed.reshape([])), [20_000, 64]);
  const returns = slice(parameters, 0).mul(0.01).add(slice(parameters, 1).mul(0.1).mul(shocks));
  return ct
    .maximum(
      exp(ct.cumsum(returns, { axis: 1 }))
        .mean({ axis: 1 })
        .sub(1),
      0,
    )
    .mean();
}

function transportPotential(x: NDArray, y: NDArray): NDArray {
  const cost = squaredDistances(x, y).mul(5);
  const softMin = (scores: NDArray, axis: number): NDArray => ct.neg(ct.logsumexp(scores.sub(cost), { axis }));
  const sweep = (_: NDArray, f: NDArray): NDArray => softMin(softMin(ct.expandDims(f, 1), 0), 1);
  return sum(ct.foriLoop(0, 20, sweep, ct.zeros(x.shape.slice(0, 1))));
}

function lstmEnergy(w: NDArray, xs: NDArray): NDArray {
  const cell = ([h, c]: NDArray[], x: NDArray): [NDArray[], NDArray] => {
    const [input, forget, candidate, output] = ct.split(matmul(ct.concatenate([x, h], { axis: 1 }), w), 4, { axis: 1 });
    const state = nn
      .sigmoid(forget)
      .mul(c)
      .add(nn.sigmoid(input).mul(tanh(candidate)));
    const hidden = nn.sigmoid(output).mul(tanh(state));
    return [[hidden, state], hidden];
  };
  const blank: NDArray = ct.zeros([32, 128]);
  return sum(square(ct.scan(cell, [blank, blank], xs)[1]));
}

function blockEnergy([a, b, c]: NDArray[], x: NDArray): NDArray {
  const overBatch = { axis: [0, 1, 2] };
  const activate = (y: NDArray): NDArray =>
    nn.gelu(y.sub(y.mean(overBatch)).div(sqrt(ct.variance(y, overBatch).add(1e-5))));
  const conv = (y: NDArray, kernel: NDArray, stride: number): NDArray =>
    nn.conv(y, kernel, { stride, padding: "same" });
  const h = activate(conv(x, a, 2));
  return square(h.add(conv(activate(conv(h, b, 1)), c, 2).mean())).mean();
}

function graphEnergy(w: NDArray, x: NDArray, from: NDArray, to: NDArray): NDArray {
  const pass = (h: NDArray): NDArray => tanh(matmul(ct.segmentSum(rowsOf(h, from).mul(0.1), to, x.shape[0]), w));
  return sum(square(pass(pass(x))));
}

const rowsOf = (table: NDArray, ids: NDArray): NDArray => ct.take(table, ids, { axis: 0 });

export const FIELD_PROGRAMS: Record<FieldName, ProgramOf<NDArray>> = {
  gaussianMixture: (weights, means, factors, x) => grad(mixtureLikelihood)([weights, means, factors], x),
  kMeansNewton(centres, points) {
    const cost = (c: NDArray): NDArray => sum(squaredDistances(points, c).min({ axis: 1 }));
    return ct.jvp(grad(cost), [centres], [ct.onesLike(centres)]);
  },
  polynomialFit: grad((x: NDArray, t: NDArray) =>
    sum(square(ct.sign(t).sub(x.mul(ct.pow(ct.expandDims(t, 1), ct.arange(x.size))).sum({ axis: 1 })))),
  ),
  gaussianProcess: ct.valueAndGrad(processEvidence),
  kalmanFilter: grad(filterMisfit),
  nBodyForces: grad((x: NDArray) => sum(ct.reciprocal(sqrt(squaredDistances(x, x).add(0.01))))),
  heatAdjoint: grad((k: NDArray, start: NDArray) => sum(square(ct.foriLoop(0, 50, (_, u) => diffuse(k, u), start)))),
  laplacianLoss: (a, b, c, points) => grad(laplacianPenalty)([a, b, c], points),
  cameraJacobians: (cameras, points, i, j) =>
    vmap(ct.jacrev(project, { argnums: [0, 1] }))(rowsOf(cameras, i), rowsOf(points, j)),
  smallSolves: vmap(grad((a: NDArray, b: NDArray) => sum(square(linalg.solve(a.add(ct.eye(3).mul(4)), b))))),
  optionGreeks: grad(optionPrice),
  sinkhorn: grad(transportPotential),
  lstm: grad(lstmEnergy),
  residualBlock: (a, b, c, x) => grad(blockEnergy)([a, b, c], x),
  longAttention: (...inputs) =>
    grad(([q, k, v]: NDArray[]) => sum(square(nn.attention(q, k, v, { causal: true }))))(inputs),
  vocabularyLoss: ct.valueAndGrad((table: NDArray, ids: NDArray, next: NDArray) =>
    nn.crossEntropy(matmul(nn.layerNorm(rowsOf(table, ids)), table.T), next).mean(),
  ),
  graphNetwork: grad(graphEnergy),
  principalAxes: grad((x: NDArray) => sum(sqrt(linalg.eigh(matmul(x.T, x).add(identity(x.shape[1])))[0]))),
};
