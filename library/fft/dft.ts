/**
 * The discrete Fourier transform in n log n time, as a few matrix products, which every backend is fast at. It works on
 * columns: real arrays of shape `[n, 2, count]`, with each complex number's parts along the middle axis.
 */
import { activeBackend } from "../../core/backend.js";
import type { AnyDType } from "../../core/dtype.js";
import type { NDArray } from "../../core/ndarray.js";
import { valueOf, wrap } from "../../core/operand.js";
import {
  add,
  apply,
  concatenate,
  contract,
  convert,
  imagPart,
  moveAxis,
  mul,
  pad,
  realPart,
} from "../../core/operations.js";
import { reshape, sliceAlong, transpose, windowAlong } from "../../core/operations.js";
import { invertPermutation, range, sizeOf } from "../../core/shape.js";
import { traceClosure, type Value } from "../../core/trace.js";
import { named } from "../../transforms/api/named.js";
import { CALL, compileProgram } from "../../transforms/stage/stage.js";
import { balancedFactors, isSmooth, radicesOf, smoothFrom } from "./radices.js";
import { butterflies, roots, table } from "./roots.js";

/** A stage's matrices hold 4 r numbers for each of the n rows. With fewer columns they would outweigh the data, and with more rows the cache. */
const [FEWEST_COLUMNS, MOST_ROWS] = [16, 4096];

/**
 * Stockham's stages, which need no reordering. After some of them, element `[k, ·, j]` is frequency `k` of the samples
 * `j, j + m, j + 2m, …`, where m is what is left of the length. The twiddle factors are part of the matrices.
 */
function byStages(x: Value, radices: readonly number[]): Value {
  const [k, s, to, from, q, rest] = [0, 1, 2, 3, 4, 5];
  const labels = { left: [k, s, to, from, q], right: [k, from, q, rest], out: [s, k, to, rest] };
  let [done, state] = [1, moveAxis(x, 1, 0)];
  for (const r of radices) {
    const stage = reshape(state, [done, 2, r, sizeOf(x.shape) / (2 * done * r)]);
    state = contract(butterflies(done, r, x.dtype), stage, labels);
    done *= r;
  }
  return reshape(state, x.shape);
}

/** The complex product of `x`, whose parts lie along `axis`, with factors that have theirs along the first axis. */
function times(x: Value, axis: number, factors: Value): Value {
  const [re, im] = [0, 1].map((part) => moveAxis(sliceAlong(factors, 0, part, 1), 0, axis));
  const signs = table([2, ...x.shape.slice(axis + 1).map(() => 1)], x.dtype, (elements) =>
    Object.assign(elements, [-1, 1]),
  );
  return add(mul(x, re), mul(mul(sliceAlong(x, axis, 1, 2, -1), signs), im));
}

/** Cooley and Tukey's split of the length into a · b, each of which is transformed with the other as more columns. */
function bySplitting(x: Value): Value {
  const [n, , count] = x.shape;
  const [a, b] = balancedFactors(n, 2);
  const inner = columns(reshape(transpose(reshape(x, [a, b, 2, count]), [0, 2, 1, 3]), [a, 2, b * count]));
  const twiddles = roots([a, b, 1], x.dtype, n, (i) => Math.floor(i / b) * (i % b));
  const turned = transpose(times(reshape(inner, [a, 2, b, count]), 1, twiddles), [2, 1, 0, 3]);
  const outer = columns(reshape(turned, [b, 2, a * count]));
  return reshape(transpose(reshape(outer, [b, 2, a, count]), [0, 2, 1, 3]), x.shape);
}

/** Swapping the parts before and after a transform makes it the inverse, times the length. */
const swapped = (x: Value): Value => sliceAlong(x, 1, 1, 2, -1);

/** j² mod 2n, whose square may be past what a double holds exactly. */
const squareModulo = (j: number, n: number): number => Number(BigInt(j) ** 2n % BigInt(2 * n));

/** The spectrum of the conjugate chirp, wrapped around a circle of m points, over m. It is computed at once, in float64. */
function chirpFilter(n: number, m: number, dtype: AnyDType): Value {
  const filter = traceClosure([], () => {
    const chirp = moveAxis(
      roots([n, 1], "float64", 2 * n, (j) => 2 * n - squareModulo(j, n)),
      0,
      1,
    );
    const before = pad(sliceAlong(chirp, 0, n - 1, n - 1, -1), 0, windowAlong(3, 0, m - 2 * n + 1), [m - n, 2, 1]);
    return [convert(mul(moveAxis(columns(concatenate([chirp, before], 0)), 1, 0), 1 / m), dtype)];
  });
  return compileProgram(filter, [], CALL, activeBackend(), "eager").run([])[0];
}

/** Bluestein's identity jk = (j² + k² - (k - j)²) / 2 makes a transform of any length a convolution with a chirp. */
function byConvolution(x: Value): Value {
  const [n, , count] = x.shape;
  const m = smoothFrom(2 * n - 1);
  const chirp = roots([n, 1], x.dtype, 2 * n, (j) => squareModulo(j, n));
  const spectrum = columns(pad(times(x, 1, chirp), 0, windowAlong(3, 0, 0), [m, 2, count]));
  const convolved = swapped(columns(swapped(times(spectrum, 1, chirpFilter(n, m, x.dtype)))));
  return times(sliceAlong(convolved, 0, 0, n), 1, chirp);
}

function columns(x: Value): Value {
  const [n, , count] = x.shape;
  if (!isSmooth(n)) return byConvolution(x);
  const radices = radicesOf(n);
  return radices.length === 1 || (count >= FEWEST_COLUMNS && n <= MOST_ROWS) ? byStages(x, radices) : bySplitting(x);
}

export interface Direction {
  /** Counted from the end, so that it holds for a batch too. */
  readonly axis: number;
  readonly isInverse: boolean;
  readonly scale: number;
}

/** Σⱼ zⱼ exp(∓2πi jk / n) along one axis, scaled. Its matrix is symmetric, so it is its own transpose. */
export const dft: (direction: Direction, z: NDArray) => NDArray = named("fft", {
  body: ({ axis, isInverse, scale }: Direction, array: NDArray): NDArray => {
    const z = valueOf(array);
    const [n, size, rank] = [z.shape.at(axis)!, sizeOf(z.shape), z.shape.length];
    if (size === 0) return array;
    // The parts are side by side in memory, so these are views of it, and each way is one transposition.
    const given = concatenate(
      [realPart(z), imagPart(z)].map((part) => reshape(part, [...z.shape, 1])),
      rank,
    );
    const order = [rank + axis, rank, ...range(rank).toSpliced(axis, 1)];
    const moved = transpose(given, order);
    const x = reshape(moved, [n, 2, size / n]);
    const spectrum = mul(isInverse ? swapped(columns(swapped(x))) : columns(x), scale);
    const pairs = transpose(reshape(spectrum, moved.shape), invertPermutation(order));
    const [re, im] = [0, 1].map((part) => reshape(sliceAlong(pairs, rank, part, 1), z.shape));
    return wrap(apply("complex", re, im));
  },
  transpose: (direction, cotangent): [NDArray] => [dft(direction, cotangent)],
  isVectorised: true,
});
