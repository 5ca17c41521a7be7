/** What has been computed so far, by operation and operands: the table of common subexpression elimination. */
import type { Variable } from "../../core/graph.js";
import { opKey } from "../../core/graph-text.js";
import type { Op } from "../../core/primitive.js";
import { sameItems } from "../../core/shape.js";
import { VariableMap } from "../../core/variable-map.js";

interface Entry<T> {
  readonly op: Op;
  readonly operands: readonly Variable[];
  readonly results: T;
  readonly next: Entry<T> | undefined;
  /** Of the list from here. */
  readonly length: number;
}

/** A list that is searched entry by entry has at most this length. */
const LONGEST_LIST = 8;

/** An int32 literal, of which a loop that is written out has one for each index, is its own key. */
function keyOf(op: Op, operands: readonly Variable[]): string | number {
  if (op.name === "literal" && op.dtype === "int32") return op.value | 0;
  return operands.reduce((key, { serial }) => `${key} ${serial}`, opKey(op));
}

/**
 * An entry is listed under its newest operand, which few other nodes are likely to read. Only the rest need a key
 * as text, which takes longer to make than all else that is done for a node.
 */
export class Computed<T> {
  readonly #lists = new VariableMap<Entry<T>>();
  readonly #byKey = new Map<string | number, T>();

  /** The earlier results of this operation on these operands, or else those of `compute`. */
  resultsOf(op: Op, operands: readonly Variable[], compute: (op: Op, operands: readonly Variable[]) => T): T {
    let newest: Variable | undefined;
    for (const operand of operands) if (!newest || operand.serial > newest.serial) newest = operand;
    const list = newest && this.#lists.get(newest);
    for (let entry = list; entry; entry = entry.next) {
      if (entry.op.name === op.name && sameItems(entry.operands, operands) && opKey(entry.op) === opKey(op)) {
        return entry.results;
      }
    }
    if (newest && (list?.length ?? 0) < LONGEST_LIST) {
      const results = compute(op, operands);
      const next = this.#lists.get(newest);
      this.#lists.set(newest, { op, operands, results, next, length: (next?.length ?? 0) + 1 });
      return results;
    }
    const key = keyOf(op, operands);
    let results = this.#byKey.get(key);
    if (results === undefined) this.#byKey.set(key, (results = compute(op, operands)));
    return results;
  }
}
