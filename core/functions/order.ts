/** Sorting and searching. NaN counts as greater than every number. */
import { isFloat } from "../dtype.js";
import { describeValue, DTypeError, ShapeError } from "../errors.js";
import { NDArray } from "../ndarray.js";
import type { Operand } from "../operand.js";
import * as op from "../operations.js";
import { checkOptions } from "../options.js";
import { showShape } from "../shape.js";
import type { Value } from "../trace.js";
import type { SearchSorted, Swept, TopK } from "../types/reduce.js";
import type { Checked, NoOptions, Options, Result } from "../types/verdict.js";
import { checkCount, checkRank, refuseExtra } from "./arguments.js";
import { greatestPlaces, pickedFrom } from "./greatest.js";
import { asOrdered, checkedValue, onValue, promote } from "./promotion.js";
import { alongAxis, type AxisOptions } from "./reduce.js";

/** Applies `f` with the chosen axis last. An axis of `null` is that of the flattened array. */
function alongLast(caller: string, x: Operand, options: AxisOptions | undefined, f: (x: Value) => Value): NDArray {
  const { axis = -1 } = checkOptions(caller, options, ["axis"]);
  return onValue(caller, x, (value) => {
    const [line, along] = alongAxis(caller, value, axis);
    const last = line.shape.length - 1;
    return op.moveAxis(f(op.moveAxis(line, along, last)), last, along);
  });
}

/** Sorts an axis, the last by default, into rising order with NaN at the end. */
export function sort<X extends Operand, const O extends AxisOptions = NoOptions, G = unknown>(
  x: Checked<X, Swept<G, "sort", "ordered", X, O, -1>>,
  options?: Options<G, "sort", O, AxisOptions>,
): Result<Swept<G, "sort", "ordered", X, O, -1>>;
export function sort(x: Operand, options?: AxisOptions): NDArray {
  return alongLast("sort", x, options, (line) => op.convert(op.sort(asOrdered("sort", line))[0], line.dtype));
}

/** The int32 indices that sort an axis, the last by default. Equal elements keep their order. */
export function argsort<X extends Operand, const O extends AxisOptions = NoOptions, G = unknown>(
  x: Checked<X, Swept<G, "argsort", "position", X, O, -1>>,
  options?: Options<G, "argsort", O, AxisOptions>,
): Result<Swept<G, "argsort", "position", X, O, -1>>;
export function argsort(x: Operand, options?: AxisOptions): NDArray {
  return alongLast("argsort", x, options, (line) => op.sort(op.stopGradient(asOrdered("argsort", line)))[1]);
}

/**
 * The `k` greatest elements along the last axis, greatest first, and their int32 indices. Ties keep their order.
 * For a small `k` it reads the array once.
 * @example const [values, indices] = topK(array([3, 9, 4]), 2);
 */
export function topK<X extends Operand, K extends number, G = unknown>(
  x: X,
  k: Checked<K, TopK<G, X, K>>,
): Result<TopK<G, X, K>, [values: NDArray, indices: NDArray]>;
export function topK(x: Operand, k: number): [values: NDArray, indices: NDArray] {
  refuseExtra("topK", arguments, 2);
  const value = checkedValue("topK", x);
  checkRank("topK", value.shape, 1);
  const last = value.shape.length - 1;
  const [count, extent] = [checkCount("topK", "k", k), value.shape[last]];
  if (count > extent) {
    throw new ShapeError(
      `topK: k is ${count}, but the last axis of shape ${showShape(value.shape)} has only ${extent}`,
    );
  }
  const numbers = asOrdered("topK", value);
  const places = greatestPlaces([numbers], count);
  return [new NDArray(op.convert(pickedFrom(numbers, places), value.dtype)), new NDArray(places)];
}

/** Whether an entry of a sorted vector comes before the place for `value`. */
function precedes(entry: Value, value: Value, side: "left" | "right"): Value {
  if (!isFloat(entry.dtype)) return side === "left" ? op.less(entry, value) : op.lessEqual(entry, value);
  if (side === "right") return op.apply("or", op.lessEqual(entry, value), op.apply("notEqual", value, value));
  return op.apply("and", op.apply("not", op.lessEqual(value, entry)), op.equal(entry, entry));
}

/** The options of `searchsorted`. */
export interface SearchOptions {
  readonly side?: "left" | "right" | undefined;
}

/**
 * For each value, the int32 index at which inserting it keeps a sorted vector sorted: the first such index, or
 * with `side: "right"` the last.
 * @example searchsorted(array([1, 2, 4]), array([0, 2, 3]));
 */
export function searchsorted<A extends Operand, V extends Operand, G = unknown>(
  sorted: Checked<A, SearchSorted<G, A, V>>,
  values: V,
  options?: SearchOptions,
): Result<SearchSorted<G, A, V>>;
export function searchsorted(sorted: Operand, values: Operand, options?: SearchOptions): NDArray {
  const { side = "left" } = checkOptions("searchsorted", options, ["side"]);
  if (side !== "left" && side !== "right") {
    throw new DTypeError(`searchsorted: side must be "left" or "right", got ${describeValue(side)}`);
  }
  const [table, sought] = promote("searchsorted", [sorted, values]).map((x) =>
    op.stopGradient(asOrdered("searchsorted", x)),
  );
  if (table.shape.length !== 1) {
    throw new ShapeError(
      `searchsorted: needs a sorted vector, got shape ${showShape(table.shape)}; use vmap for several`,
    );
  }
  // A binary search of fixed length: the answer lies in [base, base + remaining].
  let base = op.zeros({ shape: sought.shape, dtype: "int32" });
  for (let remaining = table.shape[0]; remaining > 0; remaining >>= 1) {
    const half = Math.ceil(remaining / 2);
    const entry = op.gather(table, [op.add(base, half - 1)], { inBounds: true, unique: false });
    base = op.select(precedes(entry, sought, side), op.add(base, half), base);
  }
  return new NDArray(base);
}
