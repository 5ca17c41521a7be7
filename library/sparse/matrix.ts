/** The sparse matrix: a tree of three arrays, whose shape is part of its structure. */
import { isInteger } from "../../core/dtype.js";
import { describeValue, DTypeError, ShapeError } from "../../core/errors.js";
import { checkShape, refuseExtra } from "../../core/functions/arguments.js";
import { indexInto, type Indices } from "../../core/functions/indices.js";
import { argsort, at, less, take, where, zeros } from "../../core/index.js";
import { NDArray } from "../../core/ndarray.js";
import { checkOperand, valueOf, wrap } from "../../core/operand.js";
import { isPlainObject } from "../../core/options.js";
import { MAX_SIZE, repeated, sameShape, showShape, showType } from "../../core/shape.js";
import { withStatics, type WithStatics } from "../../core/tree.js";
import { fused, specialised } from "../fused.js";
import type { SparseProduct } from "../types/solvers.js";
import type { Checked, Result } from "../../core/types/verdict.js";

/** A matrix that lists its entries, in row-major order. It passes through transforms as a tree of its three arrays. */
export interface SparseMatrix extends WithStatics<"shape" | "passes"> {
  /** `[rows, columns]`. */
  readonly shape: readonly [number, number];
  readonly rows: NDArray<[number], "int32">;
  readonly columns: NDArray<[number], "int32">;
  readonly values: NDArray<[number]>;
  /** The derivative directions that it took to compute, if it is a derivative. */
  readonly passes: number;
}

type Entries = Readonly<Record<"rows" | "columns" | "values", NDArray>>;

export const sparseMatrix = ({ rows, columns, values }: Entries, shape: readonly number[], passes = 0): SparseMatrix =>
  withStatics({ rows, columns, values }, { shape: Object.freeze([...shape]), passes }) as SparseMatrix;

export const isSparse = (a: unknown): a is SparseMatrix =>
  isPlainObject(a) && Array.isArray(a.shape) && [a.rows, a.columns, a.values].every((part) => part instanceof NDArray);

export function checkSparse(caller: string, a: unknown): SparseMatrix {
  if (!isSparse(a))
    throw new DTypeError(`${caller}: needs a sparse matrix, as from sparse.jacobian, but got ${describeValue(a)}`);
  const { rows, columns, values } = a;
  const isIndex = (x: NDArray): boolean => isInteger(x.dtype) && sameShape(x.shape, values.shape);
  if (values.ndim === 1 && isIndex(rows) && isIndex(columns) && a.shape.length === 2)
    return sparseMatrix(a, checkShape(caller, [a.shape[0]]).concat(checkShape(caller, [a.shape[1]])), a.passes);
  throw new ShapeError(
    `${caller}: rows and columns should be integer vectors as long as values, but they are ` +
      `${[rows, columns, values].map(showType).join(", ")}; use vmap for a batch of matrices`,
  );
}

const sortedBy = (key: "rows" | "columns", entries: Entries): Entries => {
  const order = argsort(entries[key]);
  return {
    rows: take(entries.rows, order),
    columns: take(entries.columns, order),
    values: take(entries.values, order),
  };
};

const rowMajor = fused((entries: Entries) => sortedBy("rows", sortedBy("columns", entries)));

/**
 * The matrix of this shape with these entries, given in any order. Entries at one place add up.
 * @example sparse.matrix([0, 1], [1, 0], array([2, 3]), [2, 2]);
 */
export function matrix(
  rows: Indices,
  columns: Indices,
  values: NDArray,
  shape: readonly [number, number],
): SparseMatrix {
  const caller = "sparse.matrix";
  refuseExtra(caller, arguments, 4);
  if (!Array.isArray(shape) || shape.length !== 2)
    throw new ShapeError(`${caller}: the shape should be [rows, columns], but is ${describeValue(shape)}`);
  const [down, across] = [rows, columns].map((indices, axis) => {
    const index = wrap(indexInto(caller, indices, shape, axis).value);
    return where(less(index, 0), index.add(shape[axis]), index);
  });
  const given = { shape, rows: down, columns: across, values: wrap(valueOf(checkOperand(caller, values, "values"))) };
  const checked = checkSparse(caller, given);
  return sparseMatrix(rowMajor({ rows: down, columns: across, values: checked.values }), shape);
}

const densified = fused(({ shape, rows, columns, values }: SparseMatrix): NDArray =>
  at(zeros(shape, { dtype: values.dtype }), rows, columns).add(values),
);

/**
 * The same matrix with its zeros.
 * @example sparse.toDense(sparse.jacobian(square)(array([1, 2]))); // [[2, 0], [0, 4]]
 */
export function toDense(a: SparseMatrix): NDArray<[number, number]>;
export function toDense(a: SparseMatrix): NDArray {
  refuseExtra("sparse.toDense", arguments, 1);
  const checked = checkSparse("sparse.toDense", a);
  if (a.shape[0] * a.shape[1] <= MAX_SIZE) return densified(checked);
  throw new ShapeError(`sparse.toDense: a matrix of shape ${showShape(a.shape)} is too large; use sparse.matmul`);
}

/** The product, with no regard to the order of the entries. */
export const product = specialised((height: number, { rows, columns, values }: Entries, x: NDArray): NDArray => {
  const terms = values.reshape([values.size, ...repeated(x.ndim - 1, 1)]).mul(at(x, columns).get());
  return at(zeros([height, ...x.shape.slice(1)], { dtype: terms.dtype }), rows).add(terms);
});

/**
 * The product with a vector or a dense matrix.
 * @example sparse.matmul(sparse.jacobian(square)(array([1, 2])), array([1, 1])); // [2, 4]
 */
export function matmul<X extends NDArray, G = unknown>(
  a: SparseMatrix,
  x: Checked<X, SparseProduct<G, X>>,
): Result<SparseProduct<G, X>>;
export function matmul(a: SparseMatrix, x: NDArray): NDArray {
  const caller = "sparse.matmul";
  refuseExtra(caller, arguments, 2);
  const [checked, { shape }] = [checkSparse(caller, a), valueOf(checkOperand(caller, x, "x"))];
  if (shape[0] === a.shape[1] && shape.length <= 2) return product(a.shape[0], checked, x);
  throw new ShapeError(
    `${caller}: a matrix of shape ${showShape(a.shape)} needs a vector or a matrix of ${a.shape[1]} rows, but got shape ` +
      `${showShape(shape)}; flatten it with reshape`,
  );
}

const flipped = fused(({ rows, columns, values }: Entries) =>
  sortedBy("rows", { rows: columns, columns: rows, values }),
);

/**
 * The transpose, again in row-major order.
 * @example sparse.transpose(sparse.jacobian(cumsum)(ones([2]))).columns; // [0, 1, 1]
 */
export function transpose(a: SparseMatrix): SparseMatrix {
  refuseExtra("sparse.transpose", arguments, 1);
  return sparseMatrix(flipped(checkSparse("sparse.transpose", a)), a.shape.toReversed(), a.passes);
}
