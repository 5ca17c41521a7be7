import { isComplex } from "../../core/dtype.js";
import { describeValue, DTypeError, ShapeError } from "../../core/errors.js";
import { checkAxes, isAbsent, listOf } from "../../core/functions/arguments.js";
import { dtypeOf } from "../../core/functions/promotion.js";
import type { ReduceOptions } from "../../core/functions/reduce.js";
import { abs, equal, isfinite, less, logicalAnd, notEqual, sqrt, square, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { checkOperand, valueOf, wrap, type Operand } from "../../core/operand.js";
import { seeded } from "../../core/operations.js";
import { checkFlag, checkOptions } from "../../core/options.js";
import { range, showShape } from "../../core/shape.js";
import type { Reduction } from "../../core/types/reduce.js";
import type { Checked, NoOptions, Options, Result } from "../../core/types/verdict.js";
import { stopGradient } from "../../transforms/index.js";
import { onFloats, specialised } from "../fused.js";
import { EPSILON, floatDTypeOf, TINY } from "../precision.js";
import { checkChoice } from "../settings.js";
import { singularValues } from "./svd.js";

const CALLER = "linalg.norm";
const MATRIX_ORDERS = ["fro", "nuc", 1, -1, 2, -2, Infinity, -Infinity] as const;

export interface NormOptions extends ReduceOptions {
  /**
   * Over one axis, any power, with 0 for the count of nonzero elements. Over two, `"fro"`, `"nuc"`, ±1, ±2 or ±Infinity.
   * By default it is the root of the sum of squares, over any number of axes.
   */
  readonly ord?: number | "fro" | "nuc" | null | undefined;
}

interface Settings {
  readonly ord: number | "fro" | "nuc";
  readonly axes: readonly number[];
  readonly keepDims: boolean;
}

/** Enough to bring the square of the least float, or of the greatest, well into range. */
const RESCALE = { float32: 2 ** 96, float64: 2 ** 768 };

const LAST = { axis: -1 } as const;

/**
 * The root of the sum of squares, at another scale where that sum might leave the range of floats. The 1-norm tells,
 * as it is within 2¹⁶ of the result. At 0 nothing is scaled, so that the square of the norm keeps its derivatives.
 */
function euclidean(x: NDArray, axis: readonly number[]): NDArray {
  const dtype = floatDTypeOf(x);
  const [rough, up] = [abs(stopGradient(x)).sum({ axis, keepDims: true }), RESCALE[dtype]];
  const isSmall = logicalAnd(less(0, rough), less(rough, 2 ** 16 * Math.sqrt(TINY[dtype] / EPSILON[dtype])));
  const scale = where(isfinite(square(rough)), where(isSmall, wrap(seeded(up, dtype)), 1), 1 / up);
  const total = square(x.mul(scale)).sum({ axis });
  return sqrt(total).div(scale.reshape(total.shape));
}

function vectorNorm(x: NDArray, ord: number): NDArray {
  const sizes = abs(x);
  if (ord === 0) return notEqual(x, 0).astype(x.dtype).sum(LAST);
  if (ord === 1 || (x.shape.at(-1) === 0 && ord > 0)) return sizes.sum(LAST);
  if (ord === 2) return euclidean(x, [-1]);
  const extreme = ord > 0 ? sizes.max(LAST) : sizes.min(LAST);
  if (!Number.isFinite(ord)) return extreme;
  // High powers overflow early, so they are taken of ratios.
  const scale = stopGradient(where(logicalAnd(isfinite(extreme), less(0, extreme)), extreme, 1));
  return sizes
    .div(scale.reshape([...scale.shape, 1]))
    .pow(ord)
    .sum(LAST)
    .pow(1 / ord)
    .mul(scale);
}

function matrixNorm(x: NDArray, ord: number | "nuc"): NDArray {
  if (ord === "nuc") return singularValues(x).sum(LAST);
  const sizes = Math.abs(ord) === 2 ? singularValues(x) : abs(x).sum({ axis: Math.abs(ord) === 1 ? -2 : -1 });
  return vectorNorm(sizes, ord * Infinity);
}

const measure = specialised(({ ord, axes, keepDims }: Settings, x: NDArray): NDArray => {
  const moved = (): NDArray =>
    x.transpose({ axes: [...range(x.ndim).filter((axis) => !axes.includes(axis)), ...axes] });
  const size =
    ord === "fro"
      ? euclidean(x, axes)
      : axes.length === 1 && ord !== "nuc"
        ? vectorNorm(moved(), ord)
        : matrixNorm(moved(), ord);
  // Of all the slopes that a norm has at the origin, this chooses 0.
  const flat = where(equal(size, 0), 0, size);
  return keepDims ? flat.reshape(x.shape.map((extent, axis) => (axes.includes(axis) ? 1 : extent))) : flat;
});

function checkOrder(ord: unknown, axes: readonly number[], x: NDArray): Settings["ord"] {
  if (isAbsent(ord)) return "fro";
  if (axes.length === 2) return checkChoice(CALLER, "the ord of a matrix", ord, MATRIX_ORDERS);
  if (axes.length !== 1) {
    throw new ShapeError(
      `${CALLER}: ord needs one axis or two, got ${axes.length} of shape ${showShape(x.shape)}; name them with axis`,
    );
  }
  if (typeof ord === "number" && !Number.isNaN(ord)) return ord;
  throw new DTypeError(`${CALLER}: the ord of a vector must be a number, got ${describeValue(ord)}`);
}

/**
 * A vector or matrix norm, as in NumPy. Its gradient at the origin is 0.
 * @example linalg.norm(array([3, 4])); // 5
 * @example linalg.norm(array([[1, -2], [3, 4]]), { ord: 1, axis: -1 }); // [3, 7]
 */
export function norm<X extends Operand, const O extends NormOptions = NoOptions, G = unknown>(
  x: Checked<X, Reduction<G, "linalg.norm", "floatPart", X, O>>,
  options?: Options<G, "linalg.norm", O, NormOptions>,
): Result<Reduction<G, "linalg.norm", "floatPart", X, O>>;
export function norm(x: Operand, options?: NormOptions): NDArray {
  const { ord, axis, keepDims } = checkOptions(CALLER, options, ["ord", "axis", "keepDims"]);
  const given = checkOperand(CALLER, x);
  // All but those of the singular values are functions of the elements' sizes.
  const bySizes = !(
    ord === "nuc" ||
    (Math.abs(Number(ord)) === 2 && (isAbsent(axis) ? valueOf(given).shape : listOf(axis)).length === 2)
  );
  return onFloats(CALLER, [bySizes && isComplex(dtypeOf(given)) ? abs(given) : given], (floats) => {
    const axes = isAbsent(axis) ? range(floats.ndim) : checkAxes(CALLER, axis, floats.shape);
    return measure(
      { ord: checkOrder(ord, axes, floats), axes, keepDims: checkFlag(CALLER, "keepDims", keepDims) },
      floats,
    );
  });
}
