/** Single operations whose algorithm decides their speed, at sizes beyond the caches. `peers/field.py` has them by name. */
import { foriLoop, grad, linalg, logsumexp, mean, nn, sum, topK, variance, type NDArray } from "cotangent";
import type { ProgramOf } from "../process/protocol.js";
import type { AlgorithmName } from "./cases.js";

const ROWS = { axis: 1 } as const;

export const ALGORITHM_PROGRAMS: Record<AlgorithmName, ProgramOf<NDArray>> = {
  largeSolve: (a, b) => linalg.solve(a, b),
  largeCholesky: (a) => linalg.cholesky(a),
  largeQr: (a) => linalg.qr(a),
  largeEigh: (a) => linalg.eigh(a),
  largeSvd: (a) => linalg.svd(a),
  solveLoop: grad((a: NDArray, start: NDArray) =>
    sum(foriLoop(0, 100, (_, h) => linalg.solve(a, h).add(start), start)),
  ),
  softmax: (x) => nn.softmax(x),
  logsumexp: (x) => logsumexp(x, ROWS),
  meanVariance: (x) => [mean(x, ROWS), variance(x, ROWS)],
  topK: (x) => topK(x, 10)[0],
};
