/** Trees as records of named arrays, which is what the files of `io` hold. */
import { describeValue, DTypeError, ShapeError } from "../../core/errors.js";
import { dtypeOf, resultOf } from "../../core/functions/promotion.js";
import { NDArray } from "../../core/ndarray.js";
import { checkOperand, valueOf, type Operand } from "../../core/operand.js";
import { isPlainObject } from "../../core/options.js";
import { sameShape, showType } from "../../core/shape.js";
import { isTracing } from "../../core/trace.js";
import { flatten, unflatten, type TreeDef } from "../../core/tree.js";
import type { Tree } from "../../core/types/tree.js";

const MOST_NAMES_SHOWN = 5;

function pathsOf(def: TreeDef, path: readonly (string | number)[] = []): string[] {
  if (def.kind === "leaf" || def.kind === "empty") return def.kind === "leaf" ? [path.join(".")] : [];
  return def.children.flatMap((child, i) => pathsOf(child, [...path, def.kind === "object" ? def.keys[i] : i]));
}

/** Each leaf under its name, in order, and the structure. */
function named(caller: string, tree: unknown): [Map<string, Operand>, TreeDef] {
  const [leaves, def] = flatten(tree);
  const byName = new Map<string, Operand>();
  pathsOf(def).forEach((name, i) => {
    const quoted = JSON.stringify(name);
    if (byName.has(name))
      throw new ShapeError(`${caller}: two leaves have the name ${quoted}; rename the key that holds a dot`);
    byName.set(name, checkOperand(caller, leaves[i], `the leaf ${quoted}`));
  });
  return [byName, def];
}

/**
 * The leaves, each named by its path with dots between the steps. A plain number becomes a float64 scalar.
 * @example tree.toRecord({ layers: [{ w: ones([2]) }], step: 3 }); // { "layers.0.w": [1, 1], step: 3 }
 */
export function toRecord(tree: Tree): Record<string, NDArray> {
  const [leaves] = named("tree.toRecord", tree);
  return Object.fromEntries([...leaves].map(([name, leaf]) => [name, new NDArray(valueOf(leaf))]));
}

function listed(names: readonly string[]): string {
  const shown = names.slice(0, MOST_NAMES_SHOWN).map((name) => JSON.stringify(name));
  return shown.join(", ") + (names.length > shown.length ? ` and ${names.length - shown.length} more` : "");
}

function checkNames(caller: string, found: readonly string[], wanted: ReadonlyMap<string, unknown>): void {
  const present = new Set(found);
  const [missing, extra] = [
    [...wanted.keys()].filter((name) => !present.has(name)),
    found.filter((name) => !wanted.has(name)),
  ];
  const faults = [
    ...(missing.length > 0 ? [`is missing ${listed(missing)}`] : []),
    ...(extra.length > 0 ? [`has the extra ${listed(extra)}`] : []),
  ];
  if (faults.length === 0) return;
  throw new ShapeError(
    `${caller}: the record ${faults.join(", and ")}; it must name just the leaves of the tree that it is to be like`,
  );
}

function restored(caller: string, name: string, given: unknown, like: Operand): Operand {
  const leaf = `the leaf ${JSON.stringify(name)}`;
  const value = valueOf(checkOperand(caller, given, leaf));
  const wanted = { shape: typeof like === "object" ? like.shape : [], dtype: dtypeOf(like) };
  const fault = `${caller}: ${leaf} should be ${showType(wanted)}, but is ${showType(value)}`;
  if (!sameShape(value.shape, wanted.shape)) throw new ShapeError(fault);
  if (value.dtype !== wanted.dtype) throw new DTypeError(`${fault}; convert it with astype`);
  if (typeof like === "object" || isTracing()) return resultOf(value, [like]);
  return given instanceof NDArray ? (given.item() as Operand) : (given as Operand);
}

/**
 * The inverse of `toRecord`: a tree with the structure of `like`. Each leaf must have the name, shape and dtype of its
 * counterpart there, and is a plain number where that is one.
 * @example
 * const params = { layers: [{ w: ones([2]) }], step: 3 };
 * const bytes = io.encodeSafetensors(tree.toRecord(params));
 * tree.fromRecord(io.decodeSafetensors(bytes), params);
 */
export function fromRecord<T>(record: Readonly<Record<string, Operand>>, like: T): T;
export function fromRecord(record: Readonly<Record<string, Operand>>, like: unknown): unknown {
  const caller = "tree.fromRecord";
  if (!isPlainObject(record))
    throw new DTypeError(`${caller}: a record of arrays comes first, but got ${describeValue(record)}`);
  const [leaves, def] = named(caller, like);
  checkNames(caller, Object.keys(record), leaves);
  return unflatten(
    def,
    [...leaves].map(([name, leaf]) => restored(caller, name, record[name], leaf)),
  );
}
