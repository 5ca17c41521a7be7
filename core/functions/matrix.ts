/** Diagonals and triangles. */
import { ShapeError } from "../errors.js";
import type { NDArray } from "../ndarray.js";
import type { Operand } from "../operand.js";
import * as op from "../operations.js";
import { checkOptions } from "../options.js";
import { showShape } from "../shape.js";
import type { Value } from "../trace.js";
import type { DiagOf, DiagonalOf, TraceOf, Triangle } from "../types/layout.js";
import type { Checked, NoOptions, Options, Result } from "../types/verdict.js";
import { checkSize } from "../typing.js";
import { checkRank, checkInteger, refuseExtra } from "./arguments.js";
import { scalarPosition } from "./indices.js";
import { asTerms, onValue } from "./promotion.js";

/** Diagonal `k` of the first two axes, as the first axis. */
function leadingDiagonal(caller: string, x: Value, k = 0): Value {
  checkRank(caller, x.shape, 2);
  const starts = [Math.max(-k, 0), Math.max(k, 0)];
  const steps = op.iota(Math.max(0, Math.min(x.shape[0] - starts[0], x.shape[1] - starts[1])));
  const positions = starts.map((start) => (start === 0 ? steps : op.add(steps, start)));
  return op.gather(x, positions, { inBounds: true, unique: true });
}

/** Bools that are true on diagonal `k` of a matrix. */
export function onDiagonal(rows: number, columns: number, k: number): Value {
  const row = op.iota(rows, 1);
  return op.equal(k === 0 ? row : op.add(row, Math.max(-rows, Math.min(k, columns))), op.iota(columns));
}

/** The one option of `diag` or `diagonal`. A list's `map` passes an index and the list in its place. */
function offsetIn(caller: string, name: string, given: IArguments): number {
  const options =
    given.length === 3 && typeof given[1] === "number" ? undefined : (given[1] as Record<string, unknown>);
  return checkInteger(caller, name, checkOptions(caller, options, [name])[name] ?? 0);
}

/** The options of `diag`. */
export interface DiagOptions {
  /** Which diagonal: 0, the default, is the main one, and positive ones lie above it. */
  readonly k?: number | undefined;
}

/**
 * The square matrix with a vector on diagonal `k`, or that diagonal of a matrix.
 * @example diag(array([1, 2, 3]));
 * @example diag(array([1, 2]), { k: -1 });
 */
export function diag<X extends Operand, G = unknown, const O extends DiagOptions | number = NoOptions>(
  x: Checked<X, DiagOf<G, X, NoOptions>>,
  options?: Options<G, "diag", O, DiagOptions>,
): Result<DiagOf<G, X, NoInfer<O>>>;
export function diag(x: Operand): NDArray {
  const k = offsetIn("diag", "k", arguments);
  return onValue("diag", x, (value) => {
    const { shape } = value;
    if (shape.length === 2) return leadingDiagonal("diag", value, k);
    if (shape.length !== 1) throw new ShapeError(`diag: needs a vector or a matrix, got shape ${showShape(shape)}`);
    const side = shape[0] + Math.abs(k);
    checkSize("diag", [side, side]);
    return op.select(onDiagonal(side, side, k), op.pad(value, 0, op.windowAlong(1, 0, Math.max(k, 0)), [side]), 0);
  });
}

/** The options of `diagonal`. */
export interface DiagonalOptions {
  /** Which diagonal: 0, the default, is the main one, and positive ones lie above it. */
  readonly offset?: number | undefined;
}

/**
 * A diagonal of the first two axes. It becomes the last axis, after any others.
 * @example diagonal(array([[1, 2], [3, 4]]), { offset: 1 }); // [2]
 */
export function diagonal<X extends Operand, G = unknown, const O extends DiagonalOptions | number = NoOptions>(
  x: Checked<X, DiagonalOf<G, X, NoOptions>>,
  options?: Options<G, "diagonal", O, DiagonalOptions>,
): Result<DiagonalOf<G, X, NoInfer<O>>>;
export function diagonal(x: Operand): NDArray {
  const k = offsetIn("diagonal", "offset", arguments);
  return onValue("diagonal", x, (value) =>
    op.moveAxis(leadingDiagonal("diagonal", value, k), 0, value.shape.length - 2),
  );
}

/** The sum along the diagonal of the first two axes. */
export function trace<X extends Operand, G = unknown>(x: Checked<X, TraceOf<G, X>>): Result<TraceOf<G, X>>;
export function trace(x: Operand): NDArray {
  refuseExtra("trace", arguments, 1);
  return onValue("trace", x, (value) => op.reduce("sum", asTerms(leadingDiagonal("trace", value)), [0]));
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
