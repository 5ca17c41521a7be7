/** What is measured: each workload's sizes and inputs. Every library has its own program for it, under its name. */
import type { AlgorithmName, FieldName } from "../field/cases.js";
import { eigenvaluesAndProduct, moments, movement, singularValuesAndProduct, type Essence } from "./answers.js";
import { product, type Input, type Inputs } from "./inputs.js";

export type Sizes = readonly number[];

export interface Workload {
  readonly sizes: Sizes;
  /** The sizes for a GPU driver that runs in software. */
  readonly reduced: Sizes;
  /** Sizes that no vector or tile divides, and sizes with ten times the work. */
  readonly scaled?: { readonly awkward: Sizes; readonly tenfold: Sizes };
  /** In proportion to the arithmetic. By default, the product of the sizes. */
  readonly work?: (sizes: Sizes) => number;
  readonly inputs: (make: Inputs, sizes: Sizes) => Input[];
  /** Whether the float inputs are widened, so that the program runs in float64. */
  readonly isFloat64?: boolean;
  readonly essence?: Essence;
  /** The `distance` allowed between two answers, 1e-3 by default. */
  readonly tolerance?: number;
}

export const LEARNING_RATE = 0.01;

/** The features of each attention head. */
export const HEAD = 32;

const layers = (widths: Sizes): [number, number][] => widths.slice(1).map((width, i) => [widths[i], width]);

const cube = ([n]: Sizes): number => n ** 3;

const factorisation = {
  sizes: [256],
  reduced: [32],
  inputs: (make, [n]) => [make.positiveDefinite(n)],
} satisfies Workload;

const smallPair = {
  sizes: [16],
  reduced: [16],
  inputs: (make, [n]) => [make.uniform([n]), make.uniform([n])],
} satisfies Workload;

const images = {
  sizes: [8, 56, 64],
  reduced: [2, 12, 16],
  inputs: (make, [batch, side, channels]) => [make.uniform([batch, side, side, channels])],
} satisfies Workload;

/** The side of an image after each resizing. */
export const resizedSides = ([, side]: Sizes): { up: [number, number]; down: [number, number] } => ({
  up: [2 * side, 2 * side],
  down: [0.75 * side, 0.75 * side],
});

const TABLE = {
  jacobian: {
    sizes: [1024, 256, 1024],
    reduced: [64, 32, 64],
    scaled: { awkward: [1021, 255, 1023], tenfold: [3238, 256, 3238] },
    inputs: (make, [points, hidden, outputs]) => [
      make.uniform([points, 3]),
      make.weights(3 * points, hidden),
      make.weights(hidden, outputs),
    ],
  },
  spinGlass: {
    sizes: [200],
    reduced: [48],
    scaled: { awkward: [199], tenfold: [431] },
    work: cube,
    inputs: (make, [n]) => [make.uniform([n]), make.uniform([n, n, n])],
  },
  rangeMean: {
    sizes: [256, 512, 32],
    reduced: [32, 64, 32],
    scaled: { awkward: [255, 511, 33], tenfold: [2560, 512, 32] },
    inputs: (make, [rows, length, features]) => [
      make.uniform([rows, length, features]),
      make.integers(rows, 0, length >> 1),
      make.integers(rows, length >> 1, length + 1),
    ],
  },
  gatherGrad: {
    sizes: [10_000, 64, 50_000],
    reduced: [200, 64, 1000],
    scaled: { awkward: [9973, 63, 49_999], tenfold: [100_000, 64, 500_000] },
    work: ([rows, features, ids]) => (rows + ids) * features,
    inputs: (make, [rows, features, ids]) => [
      make.uniform([rows, features]),
      make.integers(ids, 0, rows),
      make.uniform([ids, features]),
    ],
  },
  indexedLoop: { sizes: [100_000], reduced: [100_000], inputs: (make, [n]) => [make.uniform([n])] },
  mlpStep: {
    sizes: [128, 784, 256, 128, 10],
    reduced: [32, 196, 64, 32, 10],
    scaled: { awkward: [127, 783, 255, 129, 11], tenfold: [1280, 784, 256, 128, 10] },
    work: ([batch, ...widths]) => layers(widths).reduce((total, layer) => total + batch * product(layer), 0),
    inputs: (make, [batch, ...widths]) => [
      make.uniform([batch, widths[0]]),
      make.uniform([batch, widths[widths.length - 1]]),
      ...layers(widths).flatMap(([from, to]) => [make.weights(from, to), make.uniform([to], 0.1)]),
    ],
    essence: movement,
  },
  perExample: {
    sizes: [512, 64, 64],
    reduced: [32, 32, 32],
    scaled: { awkward: [511, 63, 65], tenfold: [5120, 64, 64] },
    inputs: (make, [examples, from, to]) => [
      make.weights(from, to),
      make.uniform([to]),
      make.uniform([examples, from]),
    ],
  },
  matmul: {
    sizes: [1024, 1024, 1024],
    reduced: [128, 128, 128],
    scaled: { awkward: [1000, 999, 1001], tenfold: [2208, 2208, 2208] },
    inputs: (make, [m, k, n]) => [make.uniform([m, k]), make.uniform([k, n])],
  },
  geluGrad: {
    sizes: [4_194_304],
    reduced: [65_536],
    scaled: { awkward: [4_194_301], tenfold: [41_943_040] },
    inputs: (make, [n]) => [make.uniform([n], 3)],
  },
  hessianSmall: { sizes: [16], reduced: [16], inputs: (make, [n]) => [make.uniform([n])] },

  solve: { ...factorisation, inputs: (make, [n]) => [make.positiveDefinite(n), make.uniform([n, 1])] },
  cholesky: factorisation,
  eigh: { ...factorisation, essence: eigenvaluesAndProduct },
  svd: { ...factorisation, inputs: (make, [n]) => [make.uniform([n, n])], essence: singularValuesAndProduct },
  normal: {
    sizes: [1_000_000],
    reduced: [100_000],
    inputs: (make) => [make.integers(1, 0, 1000)],
    essence: moments,
    tolerance: 0.05,
  },
  sort: { sizes: [1_000_000], reduced: [4096], inputs: (make, [n]) => [make.uniform([n])] },
  fft: { sizes: [2 ** 20], reduced: [4096], inputs: (make, shape) => [make.uniform(shape), make.uniform(shape)] },
  fft2: { sizes: [512, 512], reduced: [64, 64], inputs: (make, shape) => [make.uniform(shape), make.uniform(shape)] },
  convStep: {
    sizes: [32, 28, 16, 32],
    reduced: [4, 12, 8, 16],
    inputs: (make, [batch, side, first, second]) => [
      make.uniform([batch, side, side, 1]),
      make.oneHot(batch, 10),
      make.weights(3, 3, 1, first),
      make.weights(3, 3, first, second),
      make.weights((side / 4) ** 2 * second, 10),
    ],
    essence: movement,
  },
  transformerStep: {
    sizes: [8, 64, 128, 512],
    reduced: [2, 16, 64, 128],
    inputs: (make, [batch, positions, width, hidden]) => [
      make.uniform([batch, positions, width]),
      make.uniform([batch, positions, width]),
      ...Array.from({ length: 4 }, () => make.weights(width, width)),
      make.weights(width, hidden),
      make.weights(hidden, width),
    ],
    essence: movement,
  },

  depthwiseConv: {
    ...images,
    inputs: (make, [batch, side, channels]) => [
      make.uniform([batch, side, side, channels]),
      make.uniform([3, 3, 1, channels]),
    ],
  },
  convTranspose: {
    sizes: [8, 28, 64, 32],
    reduced: [2, 8, 16, 8],
    inputs: (make, [batch, side, from, to]) => [make.uniform([batch, side, side, from]), make.weights(4, 4, from, to)],
  },
  maxPool: images,
  maxPoolOverlapping: images,
  resizeUp: { ...images, sizes: [4, 56, 32] },
  resizeDown: { ...images, sizes: [8, 300, 3], reduced: [2, 32, 3] },

  warmCall: smallPair,
  /** The one program that does not run under `jit`. */
  eagerCall: smallPair,
} satisfies Record<string, Workload>;

export type ProgramName = keyof typeof TABLE;

export const WORKLOADS: Readonly<Record<ProgramName, Workload>> = TABLE;

/** One row of a table: a workload at some sizes. */
export interface Case extends Workload {
  readonly name: string;
  readonly program: ProgramName | FieldName | AlgorithmName;
}

export const caseOf = (program: ProgramName, changes: Partial<Case> = {}): Case => ({
  ...WORKLOADS[program],
  name: program,
  program,
  ...changes,
});
