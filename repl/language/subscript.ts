/** What brackets do: NumPy's indexing on an array, and on anything else what JavaScript does. */
import { array, at, IndexError, moveaxis, NDArray, nonzero, reshape, slice } from "cotangent";

type Bound = number | null | undefined;

/** `start:stop:step`, or `...` where there are no bounds. */
class Span {
  readonly bounds: readonly Bound[] | undefined;

  constructor(bounds?: readonly Bound[]) {
    this.bounds = bounds;
  }

  /** Reached where JavaScript takes it for the name of a property. */
  [Symbol.toPrimitive](): never {
    throw new TypeError("x[a:b]: a range reads part of an array, or with no step part of a list or a string");
  }
}

export const ellipsis = new Span();
const WHOLE_AXIS = new Span([]);

/** A bound may be computed. One that has no value yet is left for `slice` to explain. */
function plain(bound: unknown): Bound {
  try {
    return (bound instanceof NDArray ? bound.item() : bound) as Bound;
  } catch {
    return bound as Bound;
  }
}

export function range(bounds: readonly Bound[]): Span {
  if (bounds.length > 3) throw new IndexError("x[a:b:c]: a range has at most a start, a stop and a step");
  // An open end is a hole, which `some` skips. A written undefined is a slip, as in `x[:x.length]`.
  if (bounds.some((bound) => bound === undefined || Number.isNaN(bound)))
    throw new IndexError("x[a:b:c]: a bound is undefined or NaN; for an open end, leave it out or write null");
  return new Span([bounds[0], bounds[1], bounds[2]].map(plain));
}

/** `null` adds an axis of size 1. Any key but that and a span picks positions. */
const isPick = (key: unknown): boolean => key !== null && !(key instanceof Span);
const isMask = (key: unknown): key is NDArray => key instanceof NDArray && key.dtype === "bool" && key.ndim > 0;
const axesTaken = (key: unknown): number => (key === null || key === ellipsis ? 0 : isMask(key) ? key.ndim : 1);

/** One key for each axis, and the nulls: `...` is filled in, and a mask becomes the positions at which it is true. */
function expanded(keys: readonly unknown[], shape: readonly number[]): unknown[] {
  const taken = keys.reduce((count: number, key) => count + axesTaken(key), 0);
  if (taken > shape.length) throw new IndexError(`x[]: ${taken} indices are too many for shape [${shape.join(", ")}]`);
  if (keys.indexOf(ellipsis) !== keys.lastIndexOf(ellipsis)) throw new IndexError("x[]: ... may stand only once");
  let axis = 0;
  return (keys.includes(ellipsis) ? keys : [...keys, ellipsis]).flatMap((key): unknown[] => {
    const covered = shape.slice(axis, (axis += key === ellipsis ? shape.length - taken : axesTaken(key)));
    if (key === ellipsis) return covered.map(() => WHOLE_AXIS);
    if (!isMask(key)) return [key];
    if (key.shape.join() === covered.join()) return [...nonzero(key)];
    throw new IndexError(`x[]: a mask of shape [${key.shape.join(", ")}] does not fit axes [${covered.join(", ")}]`);
  });
}

const countFrom = (first: number, length: number): number[] => Array.from({ length }, (_, i) => first + i);

function indexArray(x: NDArray, given: readonly unknown[]): NDArray {
  const written = given.map((key) =>
    Array.isArray(key) && typeof key.flat(Infinity)[0] === "boolean" ? array(key as boolean[]) : key,
  );
  const keys = expanded(written, x.shape);
  const isStatic = keys.every((key) => !isPick(key) || typeof key === "number");
  const specs = keys
    .filter((key) => key !== null)
    .map((key) => (key instanceof Span ? key.bounds! : isStatic ? (key as number) : []));
  let part: NDArray = specs.some((spec) => typeof spec === "number" || spec.length > 0) ? slice(x, ...specs) : x;
  if (keys.includes(null)) {
    const sizes = [...part.shape];
    const left = isStatic ? keys.filter((key) => !isPick(key)) : keys;
    part = reshape(
      part,
      left.map((key) => (key === null ? 1 : sizes.shift()!)),
    );
  }
  if (isStatic) return part;

  // The picks broadcast together. Their axes stay in place if they are written side by side, and otherwise go first.
  const axes = keys.flatMap((key, axis) => (isPick(key) ? [axis] : []));
  const leading: NDArray = axes.at(-1) === axes.length - 1 ? part : moveaxis(part, axes, countFrom(0, axes.length));
  const picked: NDArray = at(leading, ...(keys.filter(isPick) as NDArray[])).get();
  const areAdjacent = written.slice(written.findIndex(isPick), written.findLastIndex(isPick)).every(isPick);
  if (!areAdjacent || axes[0] === 0) return picked;
  const rank = picked.ndim - (part.ndim - axes.length);
  return moveaxis(picked, countFrom(0, rank), countFrom(axes[0], rank));
}

const isSequence = (x: unknown): x is unknown[] => Array.isArray(x) || typeof x === "string" || ArrayBuffer.isView(x);

/** To JavaScript a key is text. That of an integer is the same as the number. */
const isIntegerText = (key: unknown): key is string => typeof key === "string" && /^(0|-?[1-9]\d*)$/.test(key);

/** A list takes an array for its text, so any but a known integer would find undefined, and then a constant NaN. */
export function checkKey(object: unknown, key: unknown): void {
  if (!(key instanceof NDArray) || !isSequence(object)) return;
  const text = String(key);
  if (isIntegerText(text) || Object.hasOwn(object, text)) return;
  throw new IndexError(
    `list[i]: needs one integer that is not traced, got ${key.dtype}[${key.shape.join(", ")}]; index array(list) instead`,
  );
}

/** `object[keys]`. To JavaScript the commas are an operator, which gives the last key. */
export function index(object: unknown, ...keys: unknown[]): unknown {
  const key = keys[keys.length - 1];
  if (object instanceof NDArray) {
    if (keys.length === 1 && isIntegerText(key)) return indexArray(object, [Number(key)]);
    const isName = keys.length === 1 && (typeof key === "string" || typeof key === "symbol");
    if (!isName) return indexArray(object, keys);
  } else if (keys.length > 1) {
    for (const each of keys) if (each instanceof Span) each[Symbol.toPrimitive]();
  } else if (key instanceof Span && key.bounds && key.bounds[2] === undefined && isSequence(object)) {
    return object.slice(key.bounds[0] ?? undefined, key.bounds[1] ?? undefined);
  }
  checkKey(object, key);
  return (object as Record<PropertyKey, unknown>)[key as PropertyKey];
}

/** For a chain with `?.`, which ends where this gives nothing to call. */
export const indexer = (object: unknown): unknown =>
  object === null || object === undefined ? undefined : (...keys: unknown[]) => index(object, ...keys);

/** As `indexer`, where further links stand between the `?.` and the brackets. */
export const chained = (object: unknown): unknown =>
  object === null || object === undefined ? undefined : (rest: (object: unknown) => unknown) => rest(object);

let latestKey: unknown;

/** The object before the brackets of an assignment. `object[key] = v` becomes `writable(object, key)[writtenKey()] = v`. */
export function writable<T>(object: T, key?: unknown): T {
  if (object instanceof NDArray)
    throw new TypeError("x[i] = v: an array never changes; write x = at(x, i).set(v), or use atSlice for a range");
  checkKey(object, key);
  latestKey = key;
  return object;
}

export const writtenKey = (): unknown => latestKey;
