import { ShapeError } from "../../core/errors.js";
import { checkRank } from "../../core/functions/arguments.js";
import { flip, tensordot } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { valueOf, wrap } from "../../core/operand.js";
import { scatter, zeros } from "../../core/operations.js";
import { checkOptions } from "../../core/options.js";
import { range, showShape } from "../../core/shape.js";
import type { Checked, NoOptions, Options, Result } from "../../core/types/verdict.js";
import { customJvp } from "../../transforms/index.js";
import { floatsOf, specialised } from "../fused.js";
import type { Conv } from "../types/windows.js";
import { placesIn, slidesOver, windowsOf, type PerAxis, type Slide, type WindowOptions } from "./windows.js";

const CALLER = "nn.conv";

export interface ConvOptions extends WindowOptions {
  /** How far apart the kernel's taps are: 1 by default. */
  readonly dilation?: PerAxis | undefined;
}

/** Each output reads its window of inputs: one contraction. */
const byReading = (slides: readonly Slide[], x: NDArray, kernel: NDArray): NDArray =>
  tensordot(wrap(windowsOf(valueOf(x), slides, 0)), kernel, { axes: slides.length + 1 });

/** The same sums at stride 1, where each input adds to its window of outputs. It is this form whose transpose is one contraction. */
function byAdding(slides: readonly Slide[], x: NDArray, kernel: NDArray): NDArray {
  const rank = slides.length;
  const shares = valueOf(tensordot(x, flip(kernel, { axis: range(rank) }), { axes: [-1, -2] }));
  const reaches = slides.map(({ size, dilation }) => (size - 1) * dilation);
  const shape = [x.shape[0], ...reaches.map((reach, axis) => x.shape[axis + 1] + reach), kernel.shape[rank + 1]];
  const places = placesIn(
    shape[0],
    slides.map((slide, axis) => ({ ...slide, count: x.shape[axis + 1] })),
  );
  const sums = scatter("sum", zeros({ shape, dtype: x.dtype }), shares, places, { inBounds: true, unique: false });
  return wrap(sums).slice(
    [],
    ...slides.map(({ before, count }, axis) => [reaches[axis] - before, reaches[axis] - before + count]),
  );
}

/** Where windows overlap most, the input's tangent takes the second form, which favours reverse mode over forward mode. */
const correlate = specialised((slides: readonly Slide[], input: NDArray, kernel: NDArray): NDArray => {
  const isDense = slides.every(({ stride }) => stride === 1) && slides.some(({ size }) => size > 1);
  if (!isDense) return byReading(slides, input, kernel);
  const convolved: (x: NDArray) => NDArray = customJvp(
    (x: NDArray) => byReading(slides, x, kernel),
    ([x], [dx]): [NDArray, NDArray] => [convolved(x), byAdding(slides, dx, kernel)],
  );
  return convolved(input);
});

/**
 * Slides a kernel of `[...spatial, in, out]` over `[batch, ...spatial, in]`, without flipping it. The stride is 1 by default.
 * @example nn.conv(ones([1, 8, 8, 3]), ones([3, 3, 3, 16]), { stride: 2, padding: "same" });
 */
export function conv<X extends NDArray, K extends NDArray, const O extends ConvOptions = NoOptions, G = unknown>(
  x: X,
  kernel: Checked<K, Conv<G, X, K, O>>,
  options?: Options<G, "nn.conv", O, ConvOptions>,
): Result<Conv<G, X, K, O>>;
export function conv(x: NDArray, kernel: NDArray, options?: ConvOptions): NDArray {
  const given = checkOptions(CALLER, options, ["stride", "padding", "dilation"]);
  const [input, weights] = floatsOf(CALLER, x, kernel);
  checkRank(CALLER, weights.shape, 2);
  const slides = slidesOver(CALLER, input.shape, weights.shape.slice(0, -2), given);
  const [has, takes] = [input.shape.at(-1), weights.shape.at(-2)];
  if (has === takes) return correlate(slides, input, weights);
  throw new ShapeError(
    `${CALLER}: the input has ${has} channels and the kernel takes ${takes}, in shapes ${showShape(input.shape)} and ` +
      `${showShape(weights.shape)}; channels come last, and a kernel is [...spatial, in, out]`,
  );
}
