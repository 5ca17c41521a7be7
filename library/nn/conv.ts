import { ShapeError } from "../../core/errors.js";
import { checkCount, checkRank } from "../../core/functions/arguments.js";
import { flip, swapaxes } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { checkOptions } from "../../core/options.js";
import { range, showShape } from "../../core/shape.js";
import type { Checked, NoOptions, Options, Result } from "../../core/types/verdict.js";
import { floatsOf, specialised } from "../fused.js";
import type { Conv, ConvTranspose } from "../types/windows.js";
import { convolved, inputCotangent, type Convolution } from "./convolution.js";
import { checkPadding, checkPerAxis, slidesOver, spatialOf } from "./windows.js";
import type { Margins, PerAxis, Slide, WindowOptions } from "./windows.js";

export interface ConvOptions {
  /** How far apart the windows start: 1 by default. */
  readonly stride?: PerAxis | undefined;
  /**
   * `"valid"`, the default, keeps the windows that fit, and `"same"` pads to give `ceil(size / stride)` of them. A number
   * is the zeros at both ends of every axis, and a list has a number or `[before, after]` for each axis.
   */
  readonly padding?: "valid" | "same" | Margins | undefined;
  /** How far apart the kernel's taps are: 1 by default. */
  readonly dilation?: PerAxis | undefined;
  /** How many separate runs the channels fall into: 1 by default. The kernel's `in` is the size of one run. */
  readonly groups?: number | undefined;
}

function checkChannels(caller: string, input: NDArray, kernel: NDArray, groups: number): void {
  const [[has], [takes, gives]] = [input.shape.slice(-1), kernel.shape.slice(-2)];
  const refuse = (fault: string, cure: string): never => {
    throw new ShapeError(
      `${caller}: ${fault}, in shapes ${showShape(input.shape)} and ${showShape(kernel.shape)}; ${cure}`,
    );
  };
  if (has % groups !== 0 || gives % groups !== 0) {
    refuse(
      `${groups} groups do not divide ${has} input and ${gives} output channels`,
      "choose a common divisor of the two",
    );
  }
  if (has === takes * groups) return;
  if (groups > 1)
    refuse(
      `${groups} groups of ${takes} are not the input's ${has} channels`,
      "a kernel is [...spatial, in / groups, out]",
    );
  refuse(
    `the input has ${has} channels and the kernel takes ${takes}`,
    "channels come last, and a kernel is [...spatial, in, out]",
  );
}

const correlated = specialised(convolved);

/**
 * Slides a kernel of `[...spatial, in, out]` over `[batch, ...spatial, in]`, without flipping it. The stride is 1 by default.
 * @example nn.conv(ones([1, 8, 8, 3]), ones([3, 3, 3, 16]), { stride: 2, padding: "same" });
 * @example nn.conv(ones([1, 8, 8, 4]), ones([3, 3, 1, 4]), { groups: 4, padding: 1 }); // depthwise
 */
export function conv<X extends NDArray, K extends NDArray, const O extends ConvOptions = NoOptions, G = unknown>(
  x: X,
  kernel: Checked<K, Conv<G, X, K, O>>,
  options?: Options<G, "nn.conv", O, ConvOptions>,
): Result<Conv<G, X, K, O>>;
export function conv(x: NDArray, kernel: NDArray, options?: ConvOptions): NDArray {
  const caller = "nn.conv";
  const given = checkOptions(caller, options, ["stride", "padding", "dilation", "groups"]);
  const [input, weights] = floatsOf(caller, x, kernel);
  checkRank(caller, weights.shape, 2);
  const slides = slidesOver(caller, input.shape, weights.shape.slice(0, -2), given);
  const groups = checkCount(caller, "groups", given.groups ?? 1);
  checkChannels(caller, input, weights, groups);
  return correlated({ slides, groups }, input, weights);
}

const spread = specialised((how: Convolution, x: NDArray, kernel: NDArray): NDArray =>
  inputCotangent(how, x, swapaxes(flip(kernel, { axis: range(how.slides.length) }), -1, -2)),
);

/**
 * Upsamples: `conv` at stride 1 over the input with `stride - 1` zeros between its elements, as `lax.conv_transpose`. An axis
 * grows to `size · stride` with `"same"` padding, and with `"valid"`, the default, by what the kernel overhangs the stride too.
 * @example nn.convTranspose(ones([1, 4, 4, 8]), ones([2, 2, 8, 3]), { stride: 2 }); // [1, 8, 8, 3]
 */
export function convTranspose<
  X extends NDArray,
  K extends NDArray,
  const O extends WindowOptions = NoOptions,
  G = unknown,
>(
  x: X,
  kernel: Checked<K, ConvTranspose<G, X, K, O>>,
  options?: Options<G, "nn.convTranspose", O, WindowOptions>,
): Result<ConvTranspose<G, X, K, O>>;
export function convTranspose(x: NDArray, kernel: NDArray, options?: WindowOptions): NDArray {
  const caller = "nn.convTranspose";
  const given = checkOptions(caller, options, ["stride", "padding"]);
  const [input, weights] = floatsOf(caller, x, kernel);
  checkRank(caller, weights.shape, 2);
  const window = checkPerAxis(caller, "the window", weights.shape.slice(0, -2), weights.ndim - 2);
  const strides = checkPerAxis(caller, "stride", given.stride ?? 1, window.length);
  const isSame = checkPadding(caller, given.padding) === "same";
  const slides = spatialOf(caller, input.shape, window).map((count, axis): Slide => {
    const [size, stride] = [window[axis], strides[axis]];
    const overhang = Math.max(size - stride, 0);
    const [extent, before] = isSame ? [count * stride, overhang >> 1] : [count * stride + overhang, 0];
    return { extent, size, stride, dilation: 1, count, before };
  });
  checkChannels(caller, input, weights, 1);
  return spread({ slides, groups: 1 }, input, weights);
}
