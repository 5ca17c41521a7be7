import { RANGES } from "../../core/dtype.js";
import { describeValue, DTypeError } from "../../core/errors.js";
import { isList } from "../../core/functions/arguments.js";
import { headroom } from "../../core/functions/moments.js";
import { checkedValue } from "../../core/functions/promotion.js";
import { maximum, ones } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { valueOf, wrap } from "../../core/operand.js";
import * as op from "../../core/operations.js";
import { checkOptions } from "../../core/options.js";
import { range, sizeOf, type Shape } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";
import type { Checked, NoOptions, Options, Result } from "../../core/types/verdict.js";
import { named } from "../../transforms/api/named.js";
import { jvp } from "../../transforms/index.js";
import { floatsOf, specialised } from "../fused.js";
import type { Pool } from "../types/windows.js";
import { checkPadding, slidesOver, windowsOf, type Slide, type WindowOptions } from "./windows.js";

const withinWindow = ({ length }: readonly Slide[]): { axis: number[] } => ({ axis: range(length, length + 1) });

/** Up to this many places, a window's maximum is quicker as one expression than as a loop. */
const MOST_UNROLLED = 16;

const byReducing = (slides: readonly Slide[], x: NDArray): NDArray =>
  wrap(windowsOf(valueOf(x), slides, RANGES[x.dtype][0])).max(withinWindow(slides));

/** A place in the padding reads the nearest element instead, which is in the same window, so no padded copy is made. */
function byUnrolling(slides: readonly Slide[], x: NDArray): NDArray {
  const placesOf = ({ extent, size, stride, count, before }: Slide, axis: number): Value[] =>
    range(size, -before).map((start) => {
      const places = op.add(op.mul(op.iota(count, slides.length - 1 - axis), stride), start);
      const raised = start < 0 ? op.apply("maximum", places, 0) : places;
      return start + (count - 1) * stride < extent ? raised : op.apply("minimum", raised, extent - 1);
    });
  const taps = slides
    .map(placesOf)
    .reduce(
      (earlier, choices) => earlier.flatMap((indices) => choices.map((places) => [...indices, places])),
      [[op.iota(x.shape[0], slides.length)]],
    );
  return taps
    .map((indices) => wrap(op.gather(valueOf(x), indices, { inBounds: true, unique: false })))
    .reduce((a, b) => maximum(a, b));
}

/** The derivative is the reduction's, in which ties share equally. */
const maximal = named("maxPool", {
  body: (slides: readonly Slide[], x: NDArray): NDArray =>
    (x.size > 0 && sizeOf(slides.map(({ size }) => size)) <= MOST_UNROLLED ? byUnrolling : byReducing)(slides, x),
  jvp: (slides, [x], [dx]) => jvp((input: NDArray) => byReducing(slides, input), [x], [dx]),
});

const averaged = named("avgPool", {
  body: (slides: readonly Slide[], x: NDArray): NDArray => {
    const share = headroom(sizeOf(slides.map(({ size }) => size)));
    const totals = (of: NDArray): NDArray =>
      wrap(windowsOf(valueOf(of), slides, 0))
        .mul(share)
        .sum(withinWindow(slides));
    return totals(x).div(totals(ones([1, ...x.shape.slice(1, -1), 1], { dtype: x.dtype })));
  },
});

const greatest = specialised(maximal);
const average = specialised(averaged);

function pool(
  caller: string,
  x: NDArray,
  window: Shape,
  options: WindowOptions | undefined,
  formula: typeof greatest,
): NDArray {
  const { stride = window, padding } = checkOptions(caller, options, ["stride", "padding"]);
  if (isList(window))
    return formula(slidesOver(caller, x.shape, window, { stride, padding: checkPadding(caller, padding) }), x);
  throw new DTypeError(`${caller}: the window must be a list of sizes, such as [2, 2], got ${describeValue(window)}`);
}

/**
 * The greatest element of each window over `[batch, ...spatial, channels]`. The stride is the window by default.
 * @example nn.maxPool(ones([1, 8, 8, 3]), [2, 2]);
 */
export function maxPool<
  X extends NDArray,
  const W extends Shape,
  const O extends WindowOptions = NoOptions,
  G = unknown,
>(
  x: X,
  window: Checked<W, Pool<G, "nn.maxPool", "same", X, W, O>>,
  options?: Options<G, "nn.maxPool", O, WindowOptions>,
): Result<Pool<G, "nn.maxPool", "same", X, W, O>>;
export function maxPool(x: NDArray, window: Shape, options?: WindowOptions): NDArray {
  return pool("nn.maxPool", wrap(checkedValue("nn.maxPool", x)), window, options, greatest);
}

/** The mean of each window, in which padding does not count. The stride is the window by default. */
export function avgPool<
  X extends NDArray,
  const W extends Shape,
  const O extends WindowOptions = NoOptions,
  G = unknown,
>(
  x: X,
  window: Checked<W, Pool<G, "nn.avgPool", "float", X, W, O>>,
  options?: Options<G, "nn.avgPool", O, WindowOptions>,
): Result<Pool<G, "nn.avgPool", "float", X, W, O>>;
export function avgPool(x: NDArray, window: Shape, options?: WindowOptions): NDArray {
  return pool("nn.avgPool", floatsOf("nn.avgPool", x)[0], window, options, average);
}
