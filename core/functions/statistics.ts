/** Quantiles and covariances. */
import { DTypeError, ShapeError } from "../errors.js";
import type { NDArray } from "../ndarray.js";
import { checkNumber, type Operand } from "../operand.js";
import * as op from "../operations.js";
import { checkFlag, checkOptions } from "../options.js";
import { padRank, range, repeated, showShape, sizeOf } from "../shape.js";
import type { Value } from "../trace.js";
import type { Covariance, Quantile } from "../types/statistics.js";
import type { Checked, NoOptions, Options, Result } from "../types/verdict.js";
import { checkSize } from "../typing.js";
import { checkAxesOrAll, checkChoice, checkStatic, isAbsent, isList } from "./arguments.js";
import { array } from "./array.js";
import { formula, onInexact } from "./formula.js";
import { countOf, halfDeviations, headroom, scaledDeviations } from "./moments.js";
import { asFloats, asOrdered, checkedValue, checkReal, onValue } from "./promotion.js";
import { reduction, type ReduceOptions, type Reducing } from "./reduce.js";
import { between } from "./series.js";

type Axes = readonly number[];

/** How far to go from one element to the next, given how far the exact position lies between them. */
const METHODS = {
  linear: (t: Value): Value => t,
  lower: (t: Value): Value => op.zeros(t),
  higher: (t: Value): Value => op.apply("ceil", t),
  midpoint: (t: Value): Value => op.mul(op.apply("ceil", t), 0.5),
  nearest: (t: Value): Value => op.apply("round", t),
};

type Method = keyof typeof METHODS;

/** The axes of `q` lead. A line that holds NaN sorts it last, and a `q` outside [0, 1] has no position. */
const quantilesOf = /* @__PURE__ */ formula(([x, q], axes: Axes, method: Method) => {
  const others = range(x.shape.length).filter((axis) => !axes.includes(axis));
  const [shape, count] = [others.map((axis) => x.shape[axis]), countOf(x.shape, axes)];
  if (count === 0) return op.full({ shape: [...q.shape, ...shape], dtype: x.dtype }, NaN);
  const [sorted] = op.sort(op.reshape(op.transpose(x, [...others, ...axes]), [...shape, count]));
  const ranked = op.moveAxis(sorted, shape.length, 0);
  const element = (rank: Value): Value => {
    const index = op.apply("minimum", op.apply("maximum", op.convert(rank, "int32"), 0), count - 1);
    return op.gather(ranked, [index], { inBounds: true, unique: false });
  };
  const position = op.mul(q, count - 1);
  const below = op.apply("floor", position);
  const isShare = op.apply("and", op.lessEqual(0, q), op.lessEqual(q, 1));
  const t = op.select(isShare, METHODS[method](op.sub(position, below)), NaN);
  const weight = (share: Value): Value =>
    op.reshape(op.convert(share, x.dtype), [...q.shape, ...repeated(shape.length, 1)]);
  const found = between(element(below), element(op.add(below, 1)), weight(t), weight(op.sub(1, t)));
  const greatest = op.reshape(op.sliceAlong(ranked, 0, count - 1, 1), shape);
  return op.select(op.apply("and", op.equal(greatest, greatest), op.equal(weight(t), weight(t))), found, NaN);
});

/** The options of `quantile`. */
export interface QuantileOptions extends ReduceOptions {
  /** What to give between two elements: by default the `"linear"` interpolation. */
  readonly method?: "linear" | "lower" | "higher" | "midpoint" | "nearest" | undefined;
}

function checkShare(share: number): void {
  if (!(share >= 0 && share <= 1)) throw new DTypeError(`quantile: q must be from 0 to 1, got ${share}`);
}

function sharesOf(q: Operand | readonly number[]): Value {
  if (isList(q)) for (const share of q) checkShare(checkStatic("quantile", "each q", share));
  const shares = asFloats(checkedValue("quantile", isList(q) ? array(q, { dtype: "float64" }) : q));
  if (!isList(q)) checkNumber(q, checkShare);
  checkReal("quantile", shares.dtype);
  return shares;
}

/**
 * The value below which a share `q` of the elements lie, or NaN if one is NaN. Several shares give a new first axis.
 * A plain `q` outside 0 to 1 throws, and one held in an array gives NaN.
 * @example quantile(array([1, 2, 3, 4, 5]), [0.25, 0.9]); // [2, 4.6]
 */
export function quantile<
  X extends Operand,
  const Q extends Operand | readonly number[],
  const O extends QuantileOptions = NoOptions,
  G = unknown,
>(
  x: Checked<X, Quantile<G, X, Q, O>>,
  q: Q,
  options?: Options<G, "quantile", O, QuantileOptions>,
): Result<Quantile<G, X, Q, O>>;
export function quantile(x: Operand, q: Operand | readonly number[], options?: QuantileOptions): NDArray {
  const { axis, keepDims, method = "linear" } = checkOptions("quantile", options, ["axis", "keepDims", "method"]);
  const chosen = checkChoice("quantile", "method", method, Object.keys(METHODS) as Method[]);
  const [shares, keeps] = [sharesOf(q), checkFlag("quantile", "keepDims", keepDims)];
  return onValue("quantile", x, (value) => {
    const axes = checkAxesOrAll("quantile", axis, value.shape);
    const found = quantilesOf([asFloats(asOrdered("quantile", value)), shares], axes, chosen);
    const kept = value.shape.map((extent, i) => (axes.includes(i) ? 1 : extent));
    return keeps ? op.reshape(found, [...shares.shape, ...kept]) : found;
  });
}

/**
 * The middle element, or the mean of the middle two. It is NaN if any element is.
 * @example median(array([[1, 9, 2], [4, 5, 6]]), { axis: 1 }); // [2, 5]
 */
export const median = ((x: Operand, options?: ReduceOptions) =>
  reduction("median", x, options, (value, axes) =>
    quantilesOf([asFloats(asOrdered("median", value)), op.literal(0.5, "float64")], axes, "linear"),
  )) as Reducing<"float", "median">;

/** The options of `corrcoef`. */
export interface CorrelationOptions {
  /** Further variables, laid out as the first are. */
  readonly y?: NDArray | undefined;
  /** Whether each row is a variable, as by default, or each column. */
  readonly rowvar?: boolean | undefined;
}

/** The options of `cov`. */
export interface CovarianceOptions extends CorrelationOptions {
  /** The sums are divided by the number of observations less this: 1 by default. */
  readonly ddof?: number | undefined;
}

/** Applies `f` to the matrix with a row for each variable. One variable gives a scalar. */
function onVariables(
  caller: string,
  x: Operand,
  { y, rowvar }: CorrelationOptions,
  f: (rows: Value) => Value,
): NDArray {
  const isByRow = checkFlag(caller, "rowvar", rowvar, true);
  return onInexact(caller, isAbsent(y) ? [x] : [x, y], (values) => {
    const parts = values.map((value) => {
      const { shape } = value;
      if (shape.length > 2)
        throw new ShapeError(`${caller}: needs a vector or a matrix, got shape ${showShape(shape)}`);
      return isByRow || shape.length < 2 ? op.reshape(value, padRank(shape, 2)) : op.transpose(value, [1, 0]);
    });
    const [m, n = m] = parts.map(({ shape }) => shape[1]);
    if (m !== n) throw new ShapeError(`${caller}: x has ${m} observations and y ${n}; they need as many`);
    const rows = op.concatenate(parts, 0);
    checkSize(caller, [rows.shape[0], rows.shape[0]]);
    const matrix = f(rows);
    return sizeOf(matrix.shape) === 1 ? op.reshape(matrix, []) : matrix;
  });
}

const rowProducts = (a: Value, b: Value): Value => op.contract(a, b, { left: [0, 2], right: [1, 2], out: [0, 1] });

const covariances = /* @__PURE__ */ formula(([rows], ddof: number) => {
  const [halves, freedom] = [halfDeviations(rows, [1]), rows.shape[1] - ddof];
  const share = headroom(rows.shape[1]);
  return op.div(rowProducts(op.mul(halves, share), op.conjugate(halves)), freedom > 0 ? (freedom * share) / 4 : NaN);
});

/**
 * The covariance of each pair of rows, whose columns are observations.
 * @example cov(array([[0, 1, 2], [2, 1, 0]])); // [[1, -1], [-1, 1]]
 */
export function cov<X extends Operand, const O extends CovarianceOptions = NoOptions, G = unknown>(
  x: Checked<X, Covariance<G, "cov", X, O>>,
  options?: Options<G, "cov", O, CovarianceOptions>,
): Result<Covariance<G, "cov", X, O>>;
export function cov(x: Operand, options?: CovarianceOptions): NDArray {
  const { ddof = 1, ...layout } = checkOptions("cov", options, ["y", "rowvar", "ddof"]);
  return onVariables("cov", x, layout, (rows) => covariances([rows], checkStatic("cov", "ddof", ddof)));
}

const correlations = /* @__PURE__ */ formula(([rows]) => {
  const { deviations } = scaledDeviations(rows, [1]);
  const lengths = op.apply("sqrt", op.reduce("sum", op.mul(deviations, deviations), [1]));
  const directions = op.div(deviations, op.keepAxes(lengths, rows.shape, [1]));
  const cosines = op.apply("minimum", op.apply("maximum", rowProducts(directions, directions), -1), 1);
  return rows.shape[1] === 0 ? op.full(cosines, NaN) : cosines;
});

/**
 * Pearson's correlation of each pair of rows, whose columns are observations. It is NaN for a row that is constant.
 * @example corrcoef(array([1, 2, 4]), { y: array([3, 2, 0]) }); // [[1, -1], [-1, 1]]
 */
export function corrcoef<X extends Operand, const O extends CorrelationOptions = NoOptions, G = unknown>(
  x: Checked<X, Covariance<G, "corrcoef", X, O>>,
  options?: Options<G, "corrcoef", O, CorrelationOptions>,
): Result<Covariance<G, "corrcoef", X, O>>;
export function corrcoef(x: Operand, options?: CorrelationOptions): NDArray {
  return onVariables("corrcoef", x, checkOptions("corrcoef", options, ["y", "rowvar"]), (rows) =>
    correlations([asOrdered("corrcoef", rows)]),
  );
}
