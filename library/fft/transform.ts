/** What the twelve transforms share: their options, and the order of their axes. */
import { complexDTypeOf, computeDTypeOf, isComplex } from "../../core/dtype.js";
import { DTypeError, ShapeError } from "../../core/errors.js";
import { checkAxes, checkAxis, checkChoice, checkInteger, isAbsent, listOf } from "../../core/functions/arguments.js";
import { moveaxis, pad } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { checkOptions } from "../../core/options.js";
import { range, repeated, showShape } from "../../core/shape.js";
import { inexactOf, specialised } from "../fused.js";
import type { Way } from "../types/fft.js";
import { dft } from "./dft.js";
import { fromReal, toReal } from "./real.js";

const NORMS = ["backward", "ortho", "forward"] as const;

interface NormOption {
  /** Which direction is divided by the length: the inverse by default, or both by its root with `"ortho"`. */
  readonly norm?: (typeof NORMS)[number] | undefined;
}

export interface FftOptions extends NormOption {
  /** The length of the signal. The input is cut or padded with zeros to suit it. */
  readonly n?: number | undefined;
  /** The last by default. */
  readonly axis?: number | undefined;
}

export interface FftnOptions extends NormOption {
  /** The length of the signal along each of `axes`. */
  readonly s?: readonly number[] | undefined;
  /** The last two for a `2` form. For an `n` form, as many last ones as `s` has, or else all. */
  readonly axes?: readonly number[] | undefined;
}

interface Settings {
  readonly way: Way;
  readonly axes: readonly number[];
  readonly lengths: readonly number[];
  /** Each axis is divided by this power of its length. */
  readonly power: number;
}

/** One axis, cut or padded with zeros. */
function resized(x: NDArray, axis: number, length: number): NDArray {
  const missing = length - x.shape[axis];
  if (missing <= 0) return x.slice(...repeated(axis, [] as const), [0, length]);
  return pad(
    x,
    x.shape.map((_, each) => [0, each === axis ? missing : 0]),
  );
}

/** The last of the axes is the real one, so it comes first on the way to a spectrum, and last on the way back. */
const transformed = specialised(({ way, axes, lengths, power }: Settings, x: NDArray): NDArray => {
  const isInverse = way === "ifft" || way === "irfft";
  const along = (y: NDArray, i: number): NDArray => {
    const [axis, n, isLast] = [axes[i], lengths[i], i === axes.length - 1];
    const [scale, z] = [n ** -power, (): NDArray => y.astype(complexDTypeOf(y.dtype))];
    const atEnd = (f: (rows: NDArray) => NDArray, given: NDArray): NDArray =>
      moveaxis(f(moveaxis(given, axis, -1)), -1, axis);
    if (way === "rfft" && isLast) return atEnd((rows) => fromReal(rows, scale), resized(y, axis, n));
    if (way === "irfft" && isLast) return atEnd((rows) => toReal(rows, n, scale), resized(z(), axis, (n >> 1) + 1));
    return dft({ axis: axis - y.ndim, isInverse, scale }, resized(z(), axis, n));
  };
  return (isInverse ? range(axes.length) : range(axes.length).reverse()).reduce(along, x);
});

function transform(caller: string, way: Way, x: NDArray, axes: readonly number[], s: unknown, norm: unknown): NDArray {
  if (way === "rfft" && isComplex(x.dtype))
    throw new DTypeError(
      `${caller}: needs real numbers, got ${String(x.dtype)}; use the transform without the r, or take real(x)`,
    );
  const given = isAbsent(s) ? undefined : listOf(s).map((length) => checkInteger(caller, "a length", length));
  const lengths =
    given ??
    axes.map((axis, i) => (way === "irfft" && i === axes.length - 1 ? 2 * (x.shape[axis] - 1) : x.shape[axis]));
  if (lengths.length !== axes.length || axes.length === 0)
    throw new ShapeError(
      `${caller}: needs one length for each of one or more axes, got ${showShape(lengths)} for axes ${showShape(axes)}`,
    );
  if (lengths.some((length) => length < 1)) {
    const found = `${showShape(lengths)} for shape ${showShape(x.shape)}`;
    throw new ShapeError(
      `${caller}: a signal needs a length of at least 1, got ${found}; name a length to pad it with zeros`,
    );
  }
  const scaled = checkChoice(caller, "norm", norm ?? "backward", NORMS);
  const power = scaled === "ortho" ? 0.5 : Number((scaled === "backward") === (way === "ifft" || way === "irfft"));
  return transformed({ way, axes, lengths, power }, x.astype(computeDTypeOf(x.dtype)));
}

export function alongOne(way: Way, given: NDArray, options: FftOptions | undefined): NDArray {
  const caller = `fft.${way}`;
  const [[x], { n, axis = -1, norm }] = [
    inexactOf(caller, given),
    checkOptions(caller, options, ["n", "axis", "norm"]),
  ];
  return transform(caller, way, x, [checkAxis(caller, axis, x.shape)], n, norm);
}

export function alongSeveral(way: Way, suffix: "2" | "n", given: NDArray, options: FftnOptions | undefined): NDArray {
  const caller = `fft.${way}${suffix}`;
  const [[x], { s, axes, norm }] = [inexactOf(caller, given), checkOptions(caller, options, ["s", "axes", "norm"])];
  const count = suffix === "2" ? 2 : isAbsent(s) ? x.ndim : listOf(s).length;
  return transform(caller, way, x, checkAxes(caller, axes ?? range(count, -count), x.shape), s, norm);
}
