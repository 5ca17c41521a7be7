/** Programs of the kinds that people write, with their inputs. `programs.ts` and `peers/field.py` have them by name. */
import { eigenvaluesAndProduct, singularValuesAndProduct } from "../workloads/answers.js";
import type { Workload } from "../workloads/index.js";
import type { Input, Inputs } from "../workloads/inputs.js";

type Shape = readonly number[];

/** Uniform within `bound` of `centre`, which default to 1 and 0; or so many integers below `below`. */
type Draw =
  readonly [shape: Shape, bound?: number, centre?: number] | { readonly count: number; readonly below: number };

function drawn(make: Inputs, draw: Draw): Input {
  if ("count" in draw) return make.integers(draw.count, 0, draw.below);
  const [shape, bound = 1, centre = 0] = draw;
  return { shape, data: make.uniform(shape, bound).data.map((x) => x + centre) };
}

/** `sizes` are only shown. */
const single = (sizes: Shape, ...draws: Draw[]): Workload => ({
  sizes,
  reduced: sizes,
  inputs: (make) => draws.map((draw) => drawn(make, draw)),
});
const double = (sizes: Shape, ...draws: Draw[]): Workload => ({ ...single(sizes, ...draws), isFloat64: true });

export const FIELD = {
  gaussianMixture: double([1000, 25, 20], [[25]], [[25, 20]], [[25, 20, 20], 0.3], [[1000, 20]]),
  kMeansNewton: double([10_000, 100, 16], [[100, 16]], [[10_000, 16]]),
  polynomialFit: double([4096, 128], [[128]], [[4096]]),
  gaussianProcess: double([600, 3], [[3], 0.2], [[600, 3], 2], [[600]]),
  kalmanFilter: double([2000, 4], [[4, 4], 0.4], [[2, 4]], [[2000, 2]]),
  nBodyForces: single([2000, 3], [[2000, 3], 5]),
  heatAdjoint: single([50, 256, 256], [[256, 256], 0.05, 0.1], [[256, 256]]),
  laplacianLoss: single([1024, 64], [[2, 64]], [[64, 64], 0.2], [[64], 0.2], [[1024, 2]]),
  cameraJacobians: double(
    [40_000],
    [[50, 8]],
    [[8000, 3]],
    { count: 40_000, below: 50 },
    { count: 40_000, below: 8000 },
  ),
  smallSolves: single([50_000, 3], [[50_000, 3, 3]], [[50_000, 3]]),
  // Each library has a random stream of its own.
  optionGreeks: { ...single([20_000, 64], [[2], 0.05, 0.2], { count: 1, below: 100 }), tolerance: 0.05 },
  sinkhorn: single([20, 400, 400], [[400, 2]], [[400, 2]]),
  lstm: single([64, 32, 128], [[192, 512], 0.1], [[64, 32, 64]]),
  residualBlock: single(
    [16, 32, 32, 16],
    [[3, 3, 16, 32], 0.1],
    [[3, 3, 32, 32], 0.1],
    [[3, 3, 32, 64], 0.1],
    [[16, 32, 32, 16]],
  ),
  longAttention: single([4, 1024, 64], [[4, 1024, 64]], [[4, 1024, 64]], [[4, 1024, 64]]),
  vocabularyLoss: single(
    [256, 8000, 128],
    [[8000, 128], 0.1],
    { count: 256, below: 8000 },
    { count: 256, below: 8000 },
  ),
  graphNetwork: single(
    [20_000, 200_000, 32],
    [[32, 32], 0.3],
    [[20_000, 32]],
    { count: 200_000, below: 20_000 },
    { count: 200_000, below: 20_000 },
  ),
  principalAxes: double([1000, 300], [[1000, 300]]),
} satisfies Record<string, Workload>;

export type FieldName = keyof typeof FIELD;

const definite = (n: number, ...draws: Draw[]): Workload => ({
  ...double([n]),
  inputs: (make) => [make.positiveDefinite(n), ...draws.map((draw) => drawn(make, draw))],
});
const table = (rows: number, columns: number): Workload => single([rows, columns], [[rows, columns], 5]);

/** For `algorithms.ts`. Attention, a recurrent weight, a stencil and pairwise forces are among the programs above. */
export const ALGORITHMS = {
  largeSolve: definite(2025, [[2025]]),
  largeCholesky: definite(800),
  largeQr: double([800], [[800, 800]]),
  largeEigh: { ...definite(800), essence: eigenvaluesAndProduct },
  largeSvd: { ...double([800], [[800, 800]]), essence: singularValuesAndProduct },
  solveLoop: { ...definite(500, [[500]]), sizes: [100, 500] },
  softmax: table(4096, 4096),
  logsumexp: table(4096, 4096),
  meanVariance: table(4096, 4096),
  topK: table(64, 50_257),
} satisfies Record<string, Workload>;

export type AlgorithmName = keyof typeof ALGORITHMS;
