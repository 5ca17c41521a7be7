/** Diagonals and triangles. */
import { ShapeError } from "../errors.js";
import type { NDArray } from "../ndarray.js";
import type { Operand } from "../operand.js";
import * as op from "../operations.js";
import { checkOptions } from "../options.js";
import { showShape } from "../shape.js";
import type { Value } from "../trace.js";
import type { DiagOf, DiagonalOf, TraceOf, Triangle } from "../types/layout.js";
import type { Checked, Result } from "../types/verdict.js";
import { checkSize } from "../typing.js";
import { checkRank, refuseExtra } from "./arguments.js";
import { scalarPosition } from "./indices.js";
import { asNumbers, onValue } from "./promotion.js";

/** The diagonal of the first two axes, as the first axis. */
function leadingDiagonal(caller: string, x: Value): Value {
  checkRank(caller, x.shape, 2);
  const positions = op.iota(Math.min(x.shape[0], x.shape[1]));
  return op.gather(x, [positions, positions], { inBounds: true, unique: true });
}

/**
 * The square matrix with a vector on its diagonal, or the diagonal of a matrix.
 * @example diag(array([1, 2, 3]));
 */
export function diag<X extends Operand, G = unknown>(x: Checked<X, DiagOf<G, X>>): Result<DiagOf<G, X>>;
export function diag(x: Operand): NDArray {
  refuseExtra("diag", arguments, 1);
  return onValue("diag", x, (value) => {
    const { shape } = value;
    if (shape.length === 2) return leadingDiagonal("diag", value);
    if (shape.length !== 1) throw new ShapeError(`diag: needs a vector or a matrix, got shape ${showShape(shape)}`);
    checkSize("diag", [shape[0], shape[0]]);
    return op.select(op.equal(op.iota(shape[0], 1), op.iota(shape[0])), value, 0);
  });
}

/** The diagonal of the first two axes. It becomes the last axis, after any others. */
export function diagonal<X extends Operand, G = unknown>(x: Checked<X, DiagonalOf<G, X>>): Result<DiagonalOf<G, X>>;
export function diagonal(x: Operand): NDArray {
  refuseExtra("diagonal", arguments, 1);
  return onValue("diagonal", x, (value) => op.moveAxis(leadingDiagonal("diagonal", value), 0, value.shape.length - 2));
}

/** The sum along the diagonal of the first two axes. */
export function trace<X extends Operand, G = unknown>(x: Checked<X, TraceOf<G, X>>): Result<TraceOf<G, X>>;
export function trace(x: Operand): NDArray {
  refuseExtra("trace", arguments, 1);
  return onValue("trace", x, (value) => op.reduce("sum", asNumbers(leadingDiagonal("trace", value)), [0]));
}

/** The options of `tril` and `triu`. */
export interface TriangleOptions {
  /** The last diagonal that is kept: 0, the default, is the main one, and positive ones lie above it. */
  readonly k?: number | NDArray | undefined;
}

function triangle(caller: "tril" | "triu", x: Operand, options: TriangleOptions | undefined): NDArray {
  const { k = 0 } = checkOptions(caller, options, ["k"]);
  return onValue(caller, x, (value) => {
    checkRank(caller, value.shape, 2);
    const [rows, columns] = value.shape.slice(-2);
    const [height, edge] = [op.sub(op.iota(columns), op.iota(rows, 1)), scalarPosition(caller, k)];
    return op.select(caller === "tril" ? op.lessEqual(height, edge) : op.lessEqual(edge, height), value, 0);
  });
}

/** Zeroes the last two axes above diagonal `k`. */
export function tril<X extends Operand, G = unknown>(
  x: Checked<X, Triangle<G, "tril", X>>,
  options?: TriangleOptions,
): Result<Triangle<G, "tril", X>>;
export function tril(x: Operand, options?: TriangleOptions): NDArray {
  return triangle("tril", x, options);
}

/** Zeroes the last two axes below diagonal `k`. */
export function triu<X extends Operand, G = unknown>(
  x: Checked<X, Triangle<G, "triu", X>>,
  options?: TriangleOptions,
): Result<Triangle<G, "triu", X>>;
export function triu(x: Operand, options?: TriangleOptions): NDArray {
  return triangle("triu", x, options);
}
