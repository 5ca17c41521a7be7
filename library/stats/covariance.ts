import { ShapeError } from "../../core/errors.js";
import { checkRank } from "../../core/functions/arguments.js";
import type { NDArray } from "../../core/ndarray.js";
import { jointShape } from "../../core/operations.js";
import { showShape, type Shape } from "../../core/shape.js";

/** Throws unless these are covariance matrices for points of this shape, with batch axes that broadcast against theirs. */
export function checkCovariance(caller: string, cov: NDArray, points: Shape): NDArray {
  checkRank(caller, points, 1);
  checkRank(caller, cov.shape, 2);
  const [n, [rows, columns]] = [points[points.length - 1], cov.shape.slice(-2)];
  if (columns !== n) {
    throw new ShapeError(`${caller}: the covariance has ${columns} columns, but the points have ${n} coordinates`);
  }
  if (rows !== n) throw new ShapeError(`${caller}: the covariance must be square, got shape ${showShape(cov.shape)}`);
  jointShape(caller, [{ shape: points.slice(0, -1) }, { shape: cov.shape.slice(0, -2) }]);
  return cov;
}
