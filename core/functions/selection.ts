/** Functions whose result's size depends on the data. Outside a transform they read it, and inside one they are told. */
import { partsIn, type Elements } from "../dtype.js";
import { ShapeError, TraceError } from "../errors.js";
import { NDArray } from "../ndarray.js";
import { valueOf, type Operand } from "../operand.js";
import * as op from "../operations.js";
import { checkFlag, checkOptions } from "../options.js";
import { copyOf } from "../read.js";
import { repeated, showShape, showType, sizeOf, stridesOf } from "../shape.js";
import { Tensor } from "../tensor.js";
import type { Value } from "../trace.js";
import type { Bincount, Compress, Nonzero, Unique } from "../types/selection.js";
import type { Checked, NoOptions, Options, Result } from "../types/verdict.js";
import { checkSize } from "../typing.js";
import { checkCount, checkRank, checkVector, isAbsent } from "./arguments.js";
import { truthOf } from "./elementwise.js";
import { formula } from "./formula.js";
import { gatherAlong, positionsOf, type Indices } from "./indices.js";
import { asNumbers, asOrdered, checkedValue, storedAs } from "./promotion.js";
import { alongAxis, type AxisOptions } from "./reduce.js";

/** The size that the option `name` gives, or else the one that `measure` finds in the elements of `x`. */
function sizeFor(
  caller: string,
  name: string,
  given: unknown,
  x: Value,
  measure: (data: Elements, parts: number) => number,
): number {
  if (isAbsent(given) && !(x instanceof Tensor)) {
    throw new TraceError(
      `${caller}: the shape of the result depends on the values of a traced ${showType(x)}; give it as { ${name} }`,
    );
  }
  const size = isAbsent(given) ? measure(copyOf(caller, x), partsIn(x.dtype)) : checkCount(caller, name, given);
  checkSize(caller, [size]);
  return size;
}

function countNonzero(data: Elements, parts: number): number {
  let count = 0;
  for (let i = 0; i < data.length; i += parts) if (data[i] !== 0 || data[i + parts - 1] !== 0) count++;
  return count;
}

const flattened = (x: Value): Value => op.reshape(x, [sizeOf(x.shape)]);

/** Adds each weight to its bin. A bin beyond the last is dropped. */
function binned(bins: Value, weights: Value, length: number): Value {
  const totals = op.zeros({ shape: [length], dtype: weights.dtype });
  return op.scatter("sum", totals, weights, [bins], { inBounds: false, unique: false });
}

/** The positions of the first `size` true flags of a vector, and -1 where they run out. */
const positionsOfTrue = /* @__PURE__ */ formula(([flags], size: number) => {
  const ranks = op.sub(op.cumulate("sum", op.convert(flags, "int32"), 0), 1);
  return op.sub(binned(op.select(flags, ranks, size), op.add(op.iota(flags.shape[0]), 1), size), 1);
});

/** The entries of `x` at those positions, with the scalar `fill` where they ran out. */
const takenOrFilled = /* @__PURE__ */ formula(([x, positions, fill], axis: number) => {
  if (x.shape[axis] === 0) return op.broadcast(fill, x.shape.with(axis, positions.shape[0]));
  const index = { value: op.apply("maximum", positions, 0), inBounds: true, distinct: false };
  const isSpare = op.reshape(op.less(positions, 0), [...positions.shape, ...repeated(x.shape.length - 1 - axis, 1)]);
  return op.select(isSpare, fill, gatherAlong("compress", x, index, axis));
});

function scalarFill(caller: string, fill: Operand, { dtype }: Value): Value {
  const value = storedAs(caller, fill, dtype);
  if (value.shape.length === 0) return value;
  throw new ShapeError(`${caller}: fillValue must be a scalar, got shape ${showShape(value.shape)}`);
}

/** The options of a function whose result's size depends on the data. */
export interface SizeOptions {
  /** How many entries the result has, with the rest cut off or filled. It is needed inside a transform. */
  readonly size?: number | undefined;
  /** What fills them: 0 by default, and for `unique` the least element. */
  readonly fillValue?: Operand | undefined;
}

/**
 * Where the elements are other than zero, as an int32 vector of indices for each axis.
 * @example const [rows, columns] = nonzero(eye(3));
 * @example jit((x) => nonzero(x, { size: 2, fillValue: -1 }))(array([0, 7, 0])); // [[1, -1]]
 */
export function nonzero<X extends Operand, const O extends SizeOptions = NoOptions, G = unknown>(
  x: Checked<X, Nonzero<G, X, O>>,
  options?: Options<G, "nonzero", O, SizeOptions>,
): Result<Nonzero<G, X, O>, NDArray[]>;
export function nonzero(x: Operand, options?: SizeOptions): NDArray[] {
  const { size, fillValue = 0 } = checkOptions("nonzero", options, ["size", "fillValue"]);
  const value = checkedValue("nonzero", x);
  checkRank("nonzero", value.shape, 1);
  const count = sizeFor("nonzero", "size", size, value, countNonzero);
  const positions = positionsOfTrue([flattened(valueOf(truthOf("nonzero", x)))], count);
  const [isSpare, fill] = [op.less(positions, 0), scalarFill("nonzero", fillValue, positions)];
  return stridesOf(value.shape).map((stride, axis) => {
    const index = op.apply("mod", op.apply("floorDiv", positions, stride), value.shape[axis]);
    return new NDArray(op.select(isSpare, fill, index));
  });
}

/** The options of `compress`. */
export interface CompressOptions extends SizeOptions, AxisOptions {}

/**
 * The entries of `x` where a vector is true, along an axis or along the flattened array: NumPy's `x[mask]`.
 * @example compress(array([true, false, true]), array([[1, 2], [3, 4], [5, 6]]), { axis: 0 });
 */
export function compress<
  M extends Operand,
  X extends Operand,
  const O extends CompressOptions = NoOptions,
  G = unknown,
>(
  mask: M,
  x: Checked<X, Compress<G, M, X, O>>,
  options?: Options<G, "compress", O, CompressOptions>,
): Result<Compress<G, M, X, O>>;
export function compress(mask: Operand, x: Operand, options?: CompressOptions): NDArray {
  const { axis, size, fillValue = 0 } = checkOptions("compress", options, ["axis", "size", "fillValue"]);
  const [flags, [line, along]] = [
    checkedValue("compress", mask),
    alongAxis("compress", checkedValue("compress", x), axis),
  ];
  const length = checkVector("compress", "the mask", flags.shape);
  if (length > line.shape[along]) {
    throw new ShapeError(
      `compress: a mask of ${length} is too long for axis ${along} of shape ${showShape(line.shape)}`,
    );
  }
  const count = sizeFor("compress", "size", size, flags, countNonzero);
  const positions = positionsOfTrue([valueOf(truthOf("compress", mask))], count);
  return new NDArray(takenOrFilled([line, positions, scalarFill("compress", fillValue, line)], along));
}

/** The options of `unique`. Each flag adds an int32 array to the result, which becomes a list, in this order. */
export interface UniqueOptions extends SizeOptions {
  /** Where each value first occurs in the flattened array. */
  readonly returnIndex?: boolean | undefined;
  /** Which value each element is. */
  readonly returnInverse?: boolean | undefined;
  /** How often each value occurs. */
  readonly returnCounts?: boolean | undefined;
}

const EXTRAS = ["returnIndex", "returnInverse", "returnCounts"] as const;

function countDistinct(data: Elements): number {
  data.sort();
  let count = Math.min(data.length, 1);
  for (let i = 1; i < data.length; i++) if (data[i] !== data[i - 1] && !Number.isNaN(data[i - 1])) count++;
  return count;
}

/** Whether each element of a sorted vector is the first of its value. All NaNs are one value. */
const startsOfRuns = /* @__PURE__ */ formula(([sorted]) => {
  const [length] = sorted.shape;
  if (length <= 1) return op.full({ shape: [length], dtype: "bool" }, 1);
  const [earlier, later] = [0, 1].map((start) => op.sliceAlong(sorted, 0, start, length - 1));
  const changes = op.apply("and", op.apply("notEqual", earlier, later), op.equal(earlier, earlier));
  return op.pad(changes, 1, { starts: [1], steps: [1] }, [length]);
});

/**
 * The distinct elements, in rising order.
 * @example unique(array([3, 1, 3])); // [1, 3]
 * @example const [values, counts] = unique(array([3, 1, 3]), { returnCounts: true });
 */
export function unique<X extends Operand, const O extends UniqueOptions = NoOptions, G = unknown>(
  x: X,
  options?: Options<G, "unique", O, UniqueOptions>,
): Unique<G, X, O>;
export function unique(x: Operand, options?: UniqueOptions): NDArray | NDArray[] {
  const given = checkOptions("unique", options, ["size", "fillValue", ...EXTRAS]);
  const value = checkedValue("unique", x);
  const size = sizeFor("unique", "size", given.size, value, countDistinct);
  const [sorted, order] = op.sort(asOrdered("unique", flattened(value)));
  const starts = startsOfRuns([sorted]);
  const positions = positionsOfTrue([starts], size);
  const first = (of: Value): Value =>
    of.shape[0] === 0 ? op.literal(0, of.dtype) : op.reshape(op.sliceAlong(of, 0, 0, 1), []);
  const fill = isAbsent(given.fillValue) ? first(sorted) : asNumbers(scalarFill("unique", given.fillValue, value));
  const values = new NDArray(op.convert(takenOrFilled([sorted, positions, fill], 0), value.dtype));

  const wanted = EXTRAS.filter((name) => checkFlag("unique", name, given[name]));
  if (wanted.length === 0) return values;
  const ranks = op.sub(op.cumulate("sum", op.convert(starts, "int32"), 0), 1);
  const extras = {
    returnIndex: () => takenOrFilled([order, positions, first(order)], 0),
    returnInverse: () => op.reshape(binned(order, ranks, order.shape[0]), value.shape),
    returnCounts: () => binned(ranks, op.full(ranks, 1), size),
  };
  return [values, ...wanted.map((name) => new NDArray(extras[name]()))];
}

/** The options of `bincount`. */
export interface BincountOptions {
  /** What each id adds to its bin: 1 by default. */
  readonly weights?: NDArray | undefined;
  /** How many bins there are: one more than the greatest id by default. It is needed inside a transform. */
  readonly length?: number | undefined;
}

function countBins(ids: Elements): number {
  let count = Math.min(ids.length, 1);
  for (let i = 0; i < ids.length; i++) count = Math.max(count, ids[i] + 1);
  return count;
}

/**
 * How often each of 0, 1, 2, … occurs in a vector of ids. As in JAX, an id beyond the bins is dropped, and a negative one counts as 0.
 * @example bincount([1, 3, 1]); // [0, 2, 0, 1]
 */
export function bincount<const I extends Indices, const O extends BincountOptions = NoOptions, G = unknown>(
  ids: Checked<I, Bincount<G, I, O>>,
  options?: Options<G, "bincount", O, BincountOptions>,
): Result<Bincount<G, I, O>>;
export function bincount(ids: Indices, options?: BincountOptions): NDArray {
  const { weights, length } = checkOptions("bincount", options, ["weights", "length"]);
  const bins = positionsOf("bincount", ids, (id) => checkCount("bincount", "each id", id)).value;
  const count = checkVector("bincount", "the ids", bins.shape);
  const terms = isAbsent(weights) ? op.full(bins, 1) : asNumbers(checkedValue("bincount", weights));
  if (terms.shape.length !== 1 || terms.shape[0] !== count) {
    throw new ShapeError(
      `bincount: weights ${showShape(terms.shape)} do not match ids [${count}]; give one for each id`,
    );
  }
  const size = sizeFor("bincount", "length", length, ids instanceof NDArray ? valueOf(ids) : bins, countBins);
  return new NDArray(binned(op.apply("maximum", bins, 0), terms, size));
}
