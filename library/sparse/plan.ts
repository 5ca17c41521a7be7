/** A function's pattern and its compression, found once for each structure and the indices that it captured. */
import { BoundedCache } from "../../core/cache.js";
import { hasTangent } from "../../core/dtype.js";
import { ShapeError } from "../../core/errors.js";
import { allNodes } from "../../core/graph.js";
import { maskKey } from "../../core/mask.js";
import type { NDArray } from "../../core/ndarray.js";
import { wrap } from "../../core/operand.js";
import { bytesOf, sizeOf } from "../../core/shape.js";
import type { Closure } from "../../core/trace.js";
import { cotangentMap, tangentMap } from "../../transforms/modes.js";
import { constantOf, integers } from "../../transforms/sparsity/facts.js";
import {
  findPattern,
  heightOf,
  holdsOf,
  isReadable,
  MOST_ENTRIES,
  rowsOf,
  transposed,
} from "../../transforms/sparsity/pattern.js";
import type { Pattern, Premise, Source } from "../../transforms/sparsity/pattern.js";
import { TooDenseError } from "../../transforms/sparsity/sets.js";
import { outlineOf } from "../../compiler/lift.js";
import { noDerivative } from "../derivatives.js";
import { compress, compressSymmetric, symmetricPart } from "./compression.js";

export interface Directions {
  readonly colours: NDArray;
  readonly count: number;
}

export interface Plan {
  readonly pattern: Pattern;
  readonly rows: NDArray;
  readonly columns: NDArray;
  readonly forward: Directions;
  readonly reverse: Directions;
  readonly places: NDArray;
  /** The size of the largest array in the function. */
  readonly widest: number;
}

interface Entry {
  readonly plan: Plan;
  readonly premises: readonly (Omit<Premise, "source"> & { readonly position: number })[];
}

/** Plans are kept until they take about this many bytes. */
const BYTES_KEPT = 2 ** 26;
const BYTES_PER_ENTRY = 12;

const bytesIn = (key: string, { plan, premises }: Entry): number =>
  premises.reduce((total, { seen }) => total + bytesOf(seen), key.length + BYTES_PER_ENTRY * plan.places.size);

let plans = new BoundedCache(BYTES_KEPT, bytesIn);

/** For tests that swap a rule. */
export function forgetPlans(): void {
  plans = new BoundedCache(BYTES_KEPT, bytesIn);
}

const vectorOf = (elements: Int32Array): NDArray => wrap(integers([elements.length], elements));

function planned(closure: Closure, found: Pattern, isForward: boolean, isSymmetric: boolean): Plan {
  const pattern = isSymmetric ? symmetricPart(found) : found;
  let hasReverse = isForward ? undefined : true;
  const { forward, reverse, places } = isSymmetric
    ? compressSymmetric(pattern)
    : compress(pattern, { forward: isForward, reverse: () => (hasReverse ??= cotangentMap(closure) !== undefined) });
  return {
    pattern,
    rows: vectorOf(rowsOf(pattern)),
    columns: vectorOf(pattern.indices),
    forward: { ...forward, colours: vectorOf(forward.colours) },
    reverse: { ...reverse, colours: vectorOf(reverse.colours) },
    places: vectorOf(places),
    widest: allNodes(closure.graph)
      .flatMap(({ outputs }) => outputs)
      .reduce((most, { shape }) => Math.max(most, sizeOf(shape)), pattern.width),
  };
}

export interface Wanted {
  readonly isSymmetric?: boolean;
  readonly mostEntries?: number;
}

/** The plan for the Jacobian of a closure from a vector to a vector, or why it is too dense. */
export function tryPlan(caller: string, closure: Closure, wanted: Wanted): Plan | TooDenseError {
  const { isSymmetric = false, mostEntries = MOST_ENTRIES } = wanted;
  const forward = tangentMap(closure);
  const map = forward ?? cotangentMap(closure);
  if (!map) throw noDerivative(caller);
  const captured = map.captured.map((value) => (hasTangent(value.dtype) ? value : (constantOf(value) ?? value)));
  const outline = outlineOf(map.graph);
  const sources: readonly Source[] = [...captured, ...outline.constants];
  const key = `${maskKey([isSymmetric, !forward, ...captured.map(isReadable)])} ${mostEntries} ${outline.key}`;
  const kept = plans.get(key);
  if (kept?.premises.every((premise) => holdsOf(premise, sources[premise.position]))) return kept.plan;
  try {
    const [pattern, premises] = findPattern({ graph: map.graph, captured }, Math.min(mostEntries, MOST_ENTRIES));
    const plan = planned(closure, forward ? pattern : transposed(pattern), !!forward, isSymmetric && !!forward);
    // A source may stand in several places. One that stands in none is part of the key.
    const placed = sources.flatMap((each, position) =>
      premises.filter(({ source }) => source === each).map(({ seen, zerosOnly }) => ({ seen, zerosOnly, position })),
    );
    return plans.set(key, { plan, premises: placed }).plan;
  } catch (error) {
    if (error instanceof TooDenseError) return error;
    throw error;
  }
}

export function planFor(caller: string, closure: Closure, wanted: Wanted = {}): Plan {
  const plan = tryPlan(caller, closure, wanted);
  if (!(plan instanceof TooDenseError)) return plan;
  throw new ShapeError(
    `${caller}: the pattern is too dense to hold: ${plan.message}. A sum over everything, or an index that is traced, ties ` +
      "many elements together; close over indices as arrays, or multiply by the Jacobian with jvp and vjp",
  );
}

export const shapeOf = ({ pattern }: Plan): [number, number] => [heightOf(pattern), pattern.width];
