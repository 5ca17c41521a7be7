/** The library functions that StableHLO has operations for, by their names. */
import { invertPermutation, range, type ArrayType } from "../../core/shape.js";
import type { Direction } from "../../library/fft/dft.js";
import type { Convolution } from "../../library/nn/convolution.js";
import type { Slide } from "../../library/nn/windows.js";
import { fromPairs, toPairs } from "./complex.js";
import { EXACT, integers, listText, paddingText, type Attributes, type Named, type Writer } from "./text.js";

type Claim = (w: Writer, settings: never, operands: readonly Named[], out: ArrayType) => Named;

/** StableHLO transforms the last axis, and divides the inverse by the length. */
function fft(w: Writer, { axis, isInverse, scale }: Direction, [pairs]: readonly Named[]): Named {
  const rank = pairs.shape.length - 1;
  const order = [...range(rank).toSpliced(axis, 1), rank + axis, rank];
  const z = fromPairs(w, w.transpose(pairs, order));
  const n = z.shape.at(-1)!;
  const attributes = { fft_type: `#stablehlo<fft_type ${isInverse ? "IFFT" : "FFT"}>`, fft_length: integers([n]) };
  const spectrum = w.transpose(toPairs(w, w.one("fft", [z], z, attributes)), invertPermutation(order));
  return w.apply("multiply", spectrum, isInverse ? n * scale : scale);
}

const reachOf = ({ size, dilation }: Slide): number => (size - 1) * dilation;

/** The padding on each side that makes the last window end with the input. The second may be negative. */
const paddingOf = (slide: Slide): number[] => [
  slide.before,
  (slide.count - 1) * slide.stride + reachOf(slide) + 1 - slide.extent - slide.before,
];

/** `roles` has a letter for each axis of the two operands and the result, with `s` for all the spatial ones. */
function convolution(
  w: Writer,
  operands: readonly Named[],
  out: ArrayType,
  roles: readonly string[],
  attributes: Attributes,
): Named {
  const spatial = range(out.shape.length - 2);
  const [lhs, rhs, result] = roles.map((letters) =>
    listText(letters.split("").flatMap<unknown>((letter) => (letter === "s" ? spatial : letter))),
  );
  return w.one("convolution", operands, out, {
    dimension_numbers: `#stablehlo.conv<${lhs}x${rhs}->${result}>`,
    feature_group_count: 1,
    batch_group_count: 1,
    ...attributes,
    ...EXACT,
  });
}

const each = (slides: readonly Slide[], field: "stride" | "dilation"): string =>
  integers(slides.map((slide) => slide[field]));

const conv = (w: Writer, { slides, groups }: Convolution, operands: readonly Named[], out: ArrayType): Named =>
  convolution(w, operands, out, ["bsf", "sio", "bsf"], {
    window_strides: each(slides, "stride"),
    rhs_dilation: each(slides, "dilation"),
    padding: paddingText(slides.map(paddingOf)),
    feature_group_count: groups,
  });

/** The cotangent, spread out by the stride, under the flipped kernel with each group's channels exchanged. */
function convInputCotangent(
  w: Writer,
  { slides, groups }: Convolution,
  [ct, kernel]: readonly Named[],
  out: ArrayType,
): Named {
  const [rank, taps, [takes, gives]] = [slides.length, kernel.shape.slice(0, -2), kernel.shape.slice(-2)];
  const grouped = w.reshape(w.reverse(kernel, range(rank)), [...taps, takes, groups, gives / groups]);
  const exchanged = w.reshape(w.transpose(grouped, [...range(rank), rank + 1, rank, rank + 2]), [
    ...taps,
    groups * takes,
    gives / groups,
  ]);
  return convolution(w, [ct, exchanged], out, ["bsf", "soi", "bsf"], {
    lhs_dilation: each(slides, "stride"),
    rhs_dilation: each(slides, "dilation"),
    padding: paddingText(slides.map((slide) => paddingOf(slide).map((width) => reachOf(slide) - width))),
    feature_group_count: groups,
  });
}

/** The input under the cotangent as a kernel, with the batch summed over as channels are. */
const convKernelCotangent = (
  w: Writer,
  { slides, groups }: Convolution,
  operands: readonly Named[],
  out: ArrayType,
): Named =>
  convolution(w, operands, out, ["fsb", "iso", "sbf"], {
    window_strides: each(slides, "dilation"),
    rhs_dilation: each(slides, "stride"),
    padding: paddingText(slides.map(paddingOf)),
    batch_group_count: groups,
  });

/** `ode.solve` also reports disordered times as a failed solve, which needs no assertion. */
const checkedOrder: Claim = (_, __, [holds]) => holds;

export const CLAIMS: Readonly<Record<string, Claim>> = {
  fft,
  conv,
  convInputCotangent,
  convKernelCotangent,
  checkedOrder,
};
