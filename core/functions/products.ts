/** Products of vectors, of blocks and of polynomials. */
import { ShapeError } from "../errors.js";
import type { NDArray } from "../ndarray.js";
import type { Operand } from "../operand.js";
import * as op from "../operations.js";
import { checkOptions } from "../options.js";
import { padRank, range, showShape, sizeOf } from "../shape.js";
import type { Value } from "../trace.js";
import type { Convolve, Cross, Inner, Kron, Polyval, Vdot } from "../types/products.js";
import type { Checked, NoOptions, Options, Result } from "../types/verdict.js";
import { checkSize } from "../typing.js";
import { checkAxis, checkChoice, checkRank, checkVector, refuseExtra } from "./arguments.js";
import { paired, showPair } from "./contract.js";
import { formula, onInexact, onPromoted } from "./formula.js";
import { product } from "./labelled.js";
import { asNumbers } from "./promotion.js";
import { flipped } from "./shape.js";

/**
 * Sums products over the last axis of both arrays. A scalar just multiplies.
 * @example inner(ones([2, 3]), ones([4, 3])); // [2, 4]
 */
export function inner<A extends Operand, B extends Operand, G = unknown>(
  a: A,
  b: Checked<B, Inner<G, A, B>>,
): Result<Inner<G, A, B>>;
export function inner(a: Operand, b: Operand): NDArray {
  refuseExtra("inner", arguments, 2);
  return onPromoted("inner", [a, b], ([x, y]) => {
    const [i, j] = [x.shape.length - 1, y.shape.length - 1];
    return i < 0 || j < 0 ? paired("inner", x, [], y, []) : paired("inner", x, [i], y, [j]);
  });
}

/**
 * The dot product of two arrays with as many elements, both flattened, and the first conjugated.
 * @example vdot(eye(2), array([[1, 2], [3, 4]])); // 5
 */
export function vdot<A extends Operand, B extends Operand, G = unknown>(
  a: A,
  b: Checked<B, Vdot<G, A, B>>,
): Result<Vdot<G, A, B>>;
export function vdot(a: Operand, b: Operand): NDArray {
  refuseExtra("vdot", arguments, 2);
  return onPromoted("vdot", [a, b], ([x, y]) => {
    const [m, n] = [sizeOf(x.shape), sizeOf(y.shape)];
    if (m !== n) throw new ShapeError(`vdot: sizes ${m} and ${n} differ, in ${showPair(x, y)}`);
    return paired("vdot", op.reshape(op.conjugate(x), [n]), [0], op.reshape(y, [n]), [0]);
  });
}

/**
 * The Kronecker product: blocks, each of which is `b` times an element of `a`.
 * @example kron(eye(2), ones([2, 3])); // [4, 6]
 */
export function kron<A extends Operand, B extends Operand, G = unknown>(
  a: A,
  b: Checked<B, Kron<G, A, B>>,
): Result<Kron<G, A, B>>;
export function kron(a: Operand, b: Operand): NDArray {
  refuseExtra("kron", arguments, 2);
  return onPromoted("kron", [a, b], (values) => {
    const rank = Math.max(...values.map(({ shape }) => shape.length));
    const [x, y] = values.map((value, side) => ({
      value: op.reshape(value, padRank(value.shape, rank)),
      labels: range(rank).map((axis) => 2 * axis + side),
    }));
    const shape = x.value.shape.map((extent, axis) => extent * y.value.shape[axis]);
    return op.reshape(product("kron", x, y, range(2 * rank)), shape);
  });
}

/** The options of `cross`. */
export interface CrossOptions {
  /** The axis along which the vectors lie: the last by default. */
  readonly axis?: number | undefined;
}

/** Of vectors along the last axis. One in the plane has a third component of 0. */
const crossed = /* @__PURE__ */ formula(([x, y]) => {
  const component = (v: Value, i: number): Value =>
    i < v.shape.at(-1)! ? op.sliceAlong(v, v.shape.length - 1, i, 1) : op.literal(0, v.dtype);
  const minor = (i: number, j: number): Value =>
    op.sub(op.mul(component(x, i), component(y, j)), op.mul(component(x, j), component(y, i)));
  const normal = minor(0, 1);
  if (x.shape.at(-1) === 2 && y.shape.at(-1) === 2) return op.reshape(normal, normal.shape.slice(0, -1));
  return op.concatenate([minor(1, 2), minor(2, 0), normal], normal.shape.length - 1);
});

/**
 * The cross product of vectors of 3 components, with any other axes broadcast. Two vectors of 2 give the one
 * component that is normal to their plane.
 * @example cross(array([1, 0, 0]), array([0, 1, 0])); // [0, 0, 1]
 */
export function cross<A extends Operand, B extends Operand, const O extends CrossOptions = NoOptions, G = unknown>(
  a: A,
  b: Checked<B, Cross<G, A, B, O>>,
  options?: Options<G, "cross", O, CrossOptions>,
): Result<Cross<G, A, B, O>>;
export function cross(a: Operand, b: Operand, options?: CrossOptions): NDArray {
  const { axis = -1 } = checkOptions("cross", options, ["axis"]);
  return onPromoted("cross", [a, b], (values) => {
    const vectors = values.map((value) => {
      const along = checkAxis("cross", axis, value.shape);
      if ([2, 3].includes(value.shape[along])) return op.moveAxis(asNumbers(value), along, value.shape.length - 1);
      throw new ShapeError(
        `cross: needs vectors of 2 or 3 components, got ${value.shape[along]} along axis ${along} of shape ${showShape(value.shape)}`,
      );
    });
    const { length } = op.jointShape(
      "cross",
      vectors.map(({ shape }) => ({ shape: shape.slice(0, -1) })),
    );
    const result = crossed(vectors);
    return result.shape.length === length
      ? result
      : op.moveAxis(result, length, checkAxis("cross", axis, result.shape));
  });
}

/** The options of `convolve` and `correlate`. */
export interface OverlapOptions {
  /** `"full"` keeps each shift at which the vectors overlap, `"valid"` those at which one covers the other, and `"same"` as many as the longer has elements. */
  readonly mode?: "full" | "same" | "valid" | undefined;
}

/** `count` terms of the full convolution, from `start`. The signal's windows are a view. */
const convolved = /* @__PURE__ */ formula(([signal, taps], start: number, count: number) => {
  const [width] = taps.shape;
  const padded = op.pad(signal, 0, { starts: [width - 1 - start], steps: [1] }, [count + width - 1]);
  const windows = op.gather(padded, [op.add(op.iota(count, 1), op.iota(width))], { inBounds: true, unique: false });
  return op.contract(windows, flipped(taps, [0]), { left: [0, 1], right: [1], out: [0] });
});

function slid(caller: "convolve" | "correlate", a: Operand, b: Operand, mode: unknown): NDArray {
  const kept = checkChoice(caller, "mode", mode, ["full", "same", "valid"]);
  return onInexact(caller, [a, b], ([x, y]) => {
    const [m, n] = [x, y].map(({ shape }) => checkVector(caller, "each argument", shape));
    const [width, length] = [Math.min(m, n), Math.max(m, n)];
    if (width === 0) throw new ShapeError(`${caller}: neither vector may be empty, got ${showPair(x, y)}`);
    checkSize(caller, [length + width - 1, width]);
    // NumPy centres an even width one place later where it correlates the shorter vector with the longer.
    const centre = (caller === "correlate" && m < n ? width : width - 1) >> 1;
    const start = { full: 0, same: centre, valid: width - 1 }[kept];
    const count = { full: length + width - 1, same: length, valid: length - width + 1 }[kept];
    const second = caller === "correlate" ? flipped(op.conjugate(y), [0]) : y;
    return convolved(m < n ? [second, x] : [x, second], start, count);
  });
}

/**
 * The discrete convolution of two vectors, in `"full"` by default. It takes the product of their lengths in time.
 * @example convolve(array([1, 2, 3]), array([1, 1])); // [1, 3, 5, 3]
 */
export function convolve<A extends Operand, B extends Operand, const O extends OverlapOptions = NoOptions, G = unknown>(
  a: A,
  b: Checked<B, Convolve<G, "convolve", A, B, O>>,
  options?: Options<G, "convolve", O, OverlapOptions>,
): Result<Convolve<G, "convolve", A, B, O>>;
export function convolve(a: Operand, b: Operand, options?: OverlapOptions): NDArray {
  return slid("convolve", a, b, checkOptions("convolve", options, ["mode"]).mode ?? "full");
}

/**
 * `Σₙ a[n + k] · conj(b[n])` at each shift `k`, in `"valid"` by default.
 * @example correlate(array([1, 2, 3]), array([1, -1])); // [-1, -1]
 */
export function correlate<
  A extends Operand,
  B extends Operand,
  const O extends OverlapOptions = NoOptions,
  G = unknown,
>(
  a: A,
  b: Checked<B, Convolve<G, "correlate", A, B, O>>,
  options?: Options<G, "correlate", O, OverlapOptions>,
): Result<Convolve<G, "correlate", A, B, O>>;
export function correlate(a: Operand, b: Operand, options?: OverlapOptions): NDArray {
  return slid("correlate", a, b, checkOptions("correlate", options, ["mode"]).mode ?? "valid");
}

const horner = /* @__PURE__ */ formula(([coefficients, x]) => {
  const [count, ...row] = coefficients.shape;
  const shape = op.jointShape("polyval", [{ shape: row }, x]);
  const terms = range(count).map((i) => op.reshape(op.sliceAlong(coefficients, 0, i, 1), row));
  if (count === 0) return op.zeros({ shape, dtype: x.dtype });
  return op.broadcast(
    terms.reduce((total, term) => op.add(op.mul(total, x), term)),
    shape,
  );
});

/**
 * A polynomial at `x`, by Horner's rule. The coefficients run along their first axis, from the highest power down.
 * @example polyval(array([3, 0, 1]), array([0, 2])); // [1, 13]
 */
export function polyval<P extends Operand, X extends Operand, G = unknown>(
  coefficients: P,
  x: Checked<X, Polyval<G, P, X>>,
): Result<Polyval<G, P, X>>;
export function polyval(coefficients: Operand, x: Operand): NDArray {
  refuseExtra("polyval", arguments, 2);
  return onInexact("polyval", [coefficients, x], (values) => {
    checkRank("polyval", values[0].shape, 1);
    return horner(values);
  });
}
