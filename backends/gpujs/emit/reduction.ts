/** Reductions, in as many stages as it takes to keep every thread busy and no thread busy for long. */
import type { AnyDType } from "../../../core/dtype.js";
import type { Reduction } from "../../../core/primitive.js";
import { COMBINERS, identityOf } from "../../../core/scalar.js";
import { range, sizeOf, type Shape } from "../../../core/shape.js";
import type { Buffer } from "../../../compiler/lower/index.js";
import type { Value } from "./code.js";
import type { Dialect } from "./dialect.js";
import { integerOf } from "./integers.js";
import { fillKernel, placeIn, type ElementAt, type KernelSource, type KernelWriter } from "./kernel.js";

/** Some drivers silently end a thread's loops after 65,535 iterations in all. Uneven shares stay well below that. */
const MOST_TERMS = 8192;
/** A float sum of more terms than this goes by blocks, so that its rounding error grows slowly. */
const LONGEST_RUN = 128;
/** A further stage must pay for its launch. */
const FEWEST_PARTS = 8;

/** How a reduced axis is shared out: among `lanes` threads, each of which walks nested loops of `iterations`. */
export interface Share {
  readonly extent: number;
  readonly lanes: number;
  readonly iterations: readonly number[];
}

/** Into how many parts to cut each of `totals` reductions of `terms` terms. */
function partsFor({ isShader }: Dialect, totals: number, terms: number): number {
  const [threadsWanted, fewestTerms] = isShader ? [2 ** 16, 128] : [64, 1024];
  const useful = Math.min(Math.ceil(threadsWanted / totals), Math.floor(terms / fewestTerms));
  return Math.max(useful < FEWEST_PARTS ? 1 : useful, Math.ceil(terms / MOST_TERMS));
}

/** The least divisor of `n` from `least` up to twice that, or failing that `least`. An even share needs no guard. */
const divisorFrom = (least: number, n: number): number => range(least, least).find((d) => n % d === 0) ?? least;

/**
 * Neighbouring threads of a GPU should read neighbouring elements, so there the last axes are shared out first.
 * On the CPU each thread is better off with a stretch of its own.
 */
export function shareOut(dialect: Dialect, totals: number, reduced: Shape, longestRun: number): Share[] {
  let parts = partsFor(dialect, totals, sizeOf(reduced));
  const share = (extent: number): Share => {
    const count = divisorFrom(Math.ceil(extent / parts), extent);
    const run = count > longestRun ? divisorFrom(Math.ceil(Math.sqrt(count / 2)), count) : count;
    const iterations = [Math.ceil(count / run), run].filter((iteration) => iteration > 1);
    const lanes = Math.ceil(extent / sizeOf(iterations));
    parts = iterations.length === 0 ? Math.ceil(parts / lanes) : 1;
    return { extent, lanes, iterations };
  };
  return dialect.isShader ? reduced.toReversed().map(share).toReversed() : reduced.map(share);
}

export interface Combination {
  readonly combine: Reduction;
  readonly dtype: AnyDType;
}

export const identity = (writer: KernelWriter, { combine, dtype }: Combination): Value =>
  writer.literal(identityOf(combine, dtype), dtype);

export const combined = (writer: KernelWriter, { combine, dtype }: Combination, a: Value, b: Value): Value =>
  writer.apply(COMBINERS[combine], dtype, [a, b]);

/** Combines `width` series of terms at once, over the share that the thread at `lanes` has of each axis. */
export function accumulate(
  writer: KernelWriter,
  how: Combination,
  shares: readonly Share[],
  lanes: readonly Value[],
  width: number,
  termsAt: (index: readonly Value[]) => Value[],
): Value[] {
  const { code, integers } = writer;
  const neutral = identity(writer, how);
  const overIterations = (
    iterations: readonly number[],
    outer: Value,
    body: (iteration: Value) => Value[],
  ): Value[] => {
    if (iterations.length === 0) return body(outer);
    const start = integers.mul(outer, iterations[0]);
    return code.loop(
      iterations[0],
      range(width).map(() => neutral),
      (iteration, totals) =>
        overIterations(iterations.slice(1), integers.add(start, iteration), body).map((term, i) =>
          combined(writer, how, totals[i], term),
        ),
    );
  };
  const overAxes = (index: readonly Value[]): Value[] => {
    if (index.length === shares.length) return termsAt(index);
    const [share, lane] = [shares[index.length], lanes[index.length]];
    const count = sizeOf(share.iterations);
    return overIterations(share.iterations, integerOf(0), (iteration) => {
      const position = code.dialect.isShader
        ? integers.add(integers.mul(iteration, share.lanes), lane)
        : integers.add(integers.mul(lane, count), iteration);
      if (share.lanes * count === share.extent) return overAxes([...index, position]);
      // The unsigned test holds good where a position past the longest axis wraps round.
      const isInside = writer.apply("less", "uint32", [position, integerOf(share.extent)]);
      const terms = overAxes([...index, integers.select(isInside, position, integerOf(0))]);
      return terms.map((term) => integers.select(isInside, term, neutral));
    });
  };
  return overAxes([]);
}

/** Combines `term` over the `reduced` axes, and fills `target` with what `finish` makes of each total. */
export interface Fold extends Combination {
  readonly name: string;
  readonly target: Buffer;
  readonly kept: Shape;
  readonly reduced: Shape;
  /** Whether the terms of one total lie side by side in memory. */
  readonly isAlongRows: boolean;
  /** Takes the index along the kept axes, followed by that along the reduced ones. */
  readonly term: ElementAt;
  readonly finish: (writer: KernelWriter, index: readonly Value[], total: Value) => Value;
}

export function foldKernels(dialect: Dialect, fold: Fold): KernelSource[] {
  const { name, target, kept, reduced, dtype } = fold;
  const shares = shareOut(dialect, sizeOf(kept), reduced, fold.combine === "sum" ? LONGEST_RUN : Infinity);
  const totalAt = (writer: KernelWriter, index: readonly Value[], lanes: readonly Value[]): Value =>
    accumulate(writer, fold, shares, lanes, 1, (inner) => [fold.term(writer, [...index, ...inner])])[0];

  const lanes = shares.map((share) => share.lanes);
  const parts = sizeOf(lanes);
  if (parts === 1) {
    const onlyLane = lanes.map(() => integerOf(0));
    return [
      fillKernel(dialect, name, target, kept, (writer, index) =>
        fold.finish(writer, index, totalAt(writer, index, onlyLane)),
      ),
    ];
  }

  const partials: Buffer = { dtype, size: sizeOf(kept) * parts };
  const partsLast = dialect.isShader && fold.isAlongRows;
  const arranged = <T>(ofKept: readonly T[], ofParts: readonly T[]): T[] =>
    partsLast ? [...ofKept, ...ofParts] : [...ofParts, ...ofKept];
  const first = fillKernel(dialect, `${name} in parts`, partials, arranged(kept, lanes), (writer, index) =>
    partsLast
      ? totalAt(writer, index.slice(0, kept.length), index.slice(kept.length))
      : totalAt(writer, index.slice(lanes.length), index.slice(0, lanes.length)),
  );
  const term: ElementAt = (writer, index) =>
    writer.load(partials, placeIn(arranged(kept, [parts]), arranged(index.slice(0, -1), index.slice(-1))));
  return [first, ...foldKernels(dialect, { ...fold, reduced: [parts], term })];
}
