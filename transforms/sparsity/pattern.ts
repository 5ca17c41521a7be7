/** Which elements of a linear map's inputs each element of its outputs may depend on. */
import { hasTangent } from "../../core/dtype.js";
import { runEagerly } from "../../core/eager.js";
import type { Op } from "../../core/primitive.js";
import { sizeOf, totalSize } from "../../core/shape.js";
import { Tensor } from "../../core/tensor.js";
import type { Closure, Value } from "../../core/trace.js";
import { elementsOf, integers, nonzeros, UNKNOWN, type Facts } from "./facts.js";
import { propagate } from "./rules.js";
import { Sets, TooDenseError } from "./sets.js";

/** Compressed rows: the entries of row `i` are `indices[starts[i] .. starts[i + 1]]`, in order. */
export interface Pattern {
  readonly width: number;
  readonly starts: Int32Array;
  readonly indices: Int32Array;
}

/** A matrix this large takes over 1 GiB, with its indices. */
export const MOST_ENTRIES = 2 ** 26;

/** A fixed operand of a graph: a value that it captured, or one of its literals or constants. */
export type Source = Value | Op<"literal" | "constant">;

/** What a pattern rests on: the elements of a source, or only where it is zero. */
export interface Premise {
  readonly source: Source;
  readonly seen: Tensor;
  readonly zerosOnly: boolean;
}

/** A traced value, or one that is still on a device, cannot be read. */
function tensorOf(source: Source): Tensor | undefined {
  const value = "name" in source ? runEagerly(source, [])[0] : source;
  return value instanceof Tensor && value.storage.peek() ? value : undefined;
}

export const isReadable = (source: Source): boolean => tensorOf(source) !== undefined;

/** Whether a premise holds of the source that stands in its place in a graph of the same structure. */
export function holdsOf({ seen, zerosOnly }: Omit<Premise, "source">, source: Source): boolean {
  const tensor = tensorOf(source);
  if (!tensor || tensor.storage === seen.storage) return tensor !== undefined;
  const [before, now] = [seen, tensor].map((each) =>
    zerosOnly ? elementsOf(nonzeros(each)) : each.storage.peek()!.slice(),
  );
  return before.every((element, i) => Object.is(element, now[i]));
}

/** The closure's arguments are the inputs. The pattern holds for all values of its sources that meet the premises. */
export function findPattern({ graph, captured }: Closure, mostEntries: number): [Pattern, Premise[]] {
  const [types, premises, made] = [graph.inputs.slice(captured.length), new Array<Premise>(), new Map<Source, Facts>()];
  const [width, sets] = [totalSize(types), new Sets(totalSize(types))];

  function factsOf(source: Source): Facts {
    if (made.has(source)) return made.get(source)!;
    const seen = tensorOf(source);
    if (!seen) return UNKNOWN;
    const [value, support] = [false, true].map((zerosOnly) => ({
      inputs: [],
      compute: () => (premises.push({ source, seen, zerosOnly }), seen),
    }));
    const isStored = !("name" in source && source.name === "literal");
    const facts = { value, support: hasTangent(seen.dtype) ? (isStored ? support : undefined) : value };
    return made.set(source, facts).get(source)!;
  }

  const inputs = types.map(({ shape }, i) => ({
    sets: integers(shape, sets.singletons(totalSize(types.slice(0, i)), sizeOf(shape))),
  }));
  const results = propagate({ sets, factsOf }, graph, [...captured.map(factsOf), ...inputs]);
  const rows = new Int32Array(totalSize(graph.outputs));
  results.forEach(
    (result, i) => result.sets && rows.set(elementsOf(result.sets), totalSize(graph.outputs.slice(0, i))),
  );
  return [compressed(sets, rows, width, mostEntries), premises];
}

function compressed(sets: Sets, rows: Int32Array, width: number, mostEntries: number): Pattern {
  const starts = new Int32Array(rows.length + 1);
  for (let i = 0; i < rows.length; i++) {
    rows[i] = sets.flatten(rows[i]);
    const end = starts[i] + sets.sizeOf(rows[i]);
    if (end > mostEntries) throw new TooDenseError(`it has more than ${mostEntries} entries`);
    starts[i + 1] = end;
  }
  const indices = new Int32Array(starts[rows.length]);
  for (let i = 0; i < rows.length; i++) sets.copyMembers(rows[i], indices, starts[i]);
  return { width, starts, indices };
}

export const heightOf = ({ starts }: Pattern): number => starts.length - 1;

/** The row of each entry. */
export function rowsOf({ starts, indices }: Pattern): Int32Array {
  const rows = new Int32Array(indices.length);
  for (let row = 0, entry = 0; entry < rows.length; row++) while (entry < starts[row + 1]) rows[entry++] = row;
  return rows;
}

export function transposed(pattern: Pattern): Pattern {
  const { width, starts, indices } = pattern;
  const next = new Int32Array(width + 2);
  for (let entry = 0; entry < indices.length; entry++) next[indices[entry] + 2]++;
  for (let column = 2; column < next.length; column++) next[column] += next[column - 1];
  const rows = new Int32Array(indices.length);
  for (let row = 0, entry = 0; entry < rows.length; row++)
    while (entry < starts[row + 1]) rows[next[indices[entry++] + 1]++] = row;
  return { width: heightOf(pattern), starts: next.subarray(0, width + 1), indices: rows };
}
