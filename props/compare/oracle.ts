/** The right answer by the reference interpreter, and how far rounding alone can move it. */
import { isFloat, realDTypeOf, type AnyDType } from "../../core/dtype.js";
import type { Graph } from "../../core/graph.js";
import type { Tolerance } from "../failure.js";
import { replay, type HostArray } from "../inspect/replay.js";
import { isRounded } from "../numerical/lockstep.js";
import { seeded, type Random } from "../random.js";

export interface Oracle {
  readonly results: readonly HostArray[];
  /** Whether every value on the way is finite. A GPU promises nothing otherwise. */
  readonly isFinite: boolean;
  /** The results with other rounding errors, unless those keep a loop from ending. */
  readonly rerun: (seed: number) => readonly HostArray[] | undefined;
}

/** An element that is further from the oracle's than it may be. */
export interface Difference {
  readonly leaf: number;
  readonly offset: number;
  readonly actual: number;
  readonly expected: number;
}

const PRECISION = {
  float32: { rtol: 1e-5, unit: 2 ** -23, leastNormal: 2 ** -126 },
  float64: { rtol: 1e-12, unit: 2 ** -52, leastNormal: 2 ** -1022 },
  float16: { rtol: 2e-3, unit: 2 ** -10, leastNormal: 2 ** -14 },
  bfloat16: { rtol: 2e-2, unit: 2 ** -7, leastNormal: 2 ** -126 },
};
const JITTER_UNITS = 3;
/** The later reruns disturb only a first part of the run, so that equal values can still cancel exactly after it. */
const [RERUNS, WHOLE_RERUNS] = [48, 24];
/** How far a difference may exceed the greatest that the reruns show. */
const MARGIN = 8;

/** Each element off by a few units in the last place, and a denormal one perhaps flushed to zero. */
function jittered(array: HostArray, random: Random): HostArray {
  const dtype = realDTypeOf(array.dtype);
  if (!isFloat(dtype)) return array;
  const { unit, leastNormal } = PRECISION[dtype];
  const elements = array.elements.map((x) =>
    Math.abs(x) < leastNormal && random() < 0.5 ? 0 : x * (1 + JITTER_UNITS * unit * (2 * random() - 1)),
  );
  return { ...array, elements };
}

const isAllFinite = ({ elements }: HostArray): boolean => elements.every(Number.isFinite);

class OutOfSteps extends Error {}

export function oracleOf(graph: Graph, args: readonly HostArray[]): Oracle {
  let [steps, isFinite] = [0, args.every(isAllFinite)];
  const results = replay(graph, args, ({ op }, operands, evaluate) => {
    const values = evaluate(operands);
    steps++;
    isFinite &&= op.name === "literal" || values.every(isAllFinite);
    return values;
  });
  const rerun = (seed: number): readonly HostArray[] | undefined => {
    const random = seeded(seed);
    const shaken = (arrays: readonly HostArray[]): HostArray[] => arrays.map((array) => jittered(array, random));
    const disturbed = seed < WHOLE_RERUNS ? Infinity : (steps * (seed - WHOLE_RERUNS + 1)) / (RERUNS - WHOLE_RERUNS);
    let done = 0;
    try {
      return replay(graph, args, ({ op }, operands, evaluate) => {
        if (done++ === 4 * steps + 10_000) throw new OutOfSteps();
        return isRounded(op) && done <= disturbed ? shaken(evaluate(shaken(operands))) : evaluate(operands);
      });
    } catch (error) {
      if (error instanceof OutOfSteps) return undefined;
      throw error;
    }
  };
  return { results, isFinite, rerun };
}

/** NaN is as far as can be from any number, and equal to itself. */
export function distance(a: number, b: number): number {
  if (a === b || (Number.isNaN(a) && Number.isNaN(b))) return 0;
  return Number.isFinite(a) && Number.isFinite(b) ? Math.abs(a - b) : Infinity;
}

function allowance(dtype: AnyDType, expected: number, { rtol, atol }: Partial<Tolerance>): number {
  if (!isFloat(dtype) || !Number.isFinite(expected)) return 0;
  return (atol ?? PRECISION[dtype].leastNormal) + (rtol ?? PRECISION[dtype].rtol) * Math.abs(expected);
}

/** The elements that differ. With no tolerance given, those that rounding errors can explain are let off. */
export function differences(
  oracle: Oracle,
  results: readonly HostArray[],
  tolerance: Partial<Tolerance>,
): Difference[] {
  let found: Difference[] = [];
  oracle.results.forEach(({ dtype, elements }, leaf) =>
    elements.forEach((expected, offset) => {
      const actual = results[leaf].elements[offset];
      if (distance(actual, expected) > allowance(realDTypeOf(dtype), expected, tolerance))
        found.push({ leaf, offset, actual, expected });
    }),
  );
  if (tolerance.rtol !== undefined || tolerance.atol !== undefined) return found;
  for (let seed = 0; seed < RERUNS && found.length > 0; seed++) {
    const other = oracle.rerun(seed) ?? oracle.results;
    found = found.filter(
      ({ leaf, offset, actual, expected }) =>
        distance(actual, expected) > MARGIN * distance(other[leaf].elements[offset], expected),
    );
  }
  return found;
}

export const worstOf = <D extends Difference>(found: readonly D[]): D =>
  found.reduce((a, b) => (distance(b.actual, b.expected) > distance(a.actual, a.expected) ? b : a));
