/**
 * Convolution and its two transposes. They are the three faces of one form that is linear in the input, the kernel and
 * the output's cotangent, so the derivatives of each, to any order, are calls of the others.
 */
import { product, type Labelled } from "../../core/functions/labelled.js";
import { flipped } from "../../core/functions/shape.js";
import type { NDArray } from "../../core/ndarray.js";
import { valueOf, wrap } from "../../core/operand.js";
import * as op from "../../core/operations.js";
import { range, repeated, sizeOf } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";
import { named } from "../../transforms/api/named.js";
import { areDisjoint, frameOf, placesIn, windowsOf, type Slide } from "./windows.js";

/** The channels fall into `groups` runs, and each run of outputs reads only its own run of inputs. */
export interface Convolution {
  readonly slides: readonly Slide[];
  readonly groups: number;
}

const CALLER = "nn.conv";

/** The labels of the axes. Each spatial axis has three: a window, a tap within it, and a phase of the stride. */
const [BATCH, GROUP, IN, OUT] = [0, 1, 2, 3];
const spatialLabels = ({ slides }: Convolution, kind: number): number[] => slides.map((_, axis) => 4 + 3 * axis + kind);
const [WINDOW, TAP, PHASE] = [0, 1, 2];

/** The last axis as a group and a channel within it. */
const grouped = ({ groups }: Convolution, x: Value): Value =>
  op.reshape(x, [...x.shape.slice(0, -1), groups, x.shape[x.shape.length - 1] / groups]);
const ungrouped = (x: Value): Value => op.reshape(x, [...x.shape.slice(0, -2), sizeOf(x.shape.slice(-2))]);

const windowLabels = (how: Convolution, channel: number): number[] => [
  BATCH,
  ...spatialLabels(how, WINDOW),
  ...spatialLabels(how, TAP),
  GROUP,
  channel,
];
const kernelLabels = (how: Convolution): number[] => [...spatialLabels(how, TAP), IN, GROUP, OUT];
const outputLabels = (how: Convolution): number[] => [BATCH, ...spatialLabels(how, WINDOW), GROUP, OUT];

const asWindows = (how: Convolution, x: Value, channel = IN): Labelled => ({
  value: grouped(how, windowsOf(x, how.slides, 0)),
  labels: windowLabels(how, channel),
});
const asKernel = (how: Convolution, kernel: Value): Labelled => ({
  value: grouped(how, kernel),
  labels: kernelLabels(how),
});
const asOutput = (how: Convolution, y: Value): Labelled => ({ value: grouped(how, y), labels: outputLabels(how) });

const outputOf = (how: Convolution, x: Value, kernel: Value): Value =>
  ungrouped(product(CALLER, asWindows(how, x), asKernel(how, kernel), outputLabels(how)));

const kernelOf = (how: Convolution, x: Value, y: Value): Value =>
  ungrouped(product(CALLER, asWindows(how, x), asOutput(how, y), kernelLabels(how)));

/** Each output adds its share to each place of its window. */
function inputByAdding(how: Convolution, y: Value, kernel: Value): Value {
  const { slides } = how;
  const shares = ungrouped(product(CALLER, asOutput(how, y), asKernel(how, kernel), windowLabels(how, IN)));
  const shape = [y.shape[0], ...slides.map(({ extent }) => extent), ...shares.shape.slice(-1)];
  const [place, frame] = frameOf(shape, slides);
  const indexing = { inBounds: true, unique: areDisjoint(slides) };
  const sums = op.scatter(
    "sum",
    op.zeros({ shape: frame, dtype: y.dtype }),
    shares,
    placesIn(shape[0], slides),
    indexing,
  );
  return op.slice(sums, place, shape);
}

const tapsPerPhase = ({ size, stride }: Slide): number => Math.ceil(size / stride);

/** Place i · stride + r reads Σₜ y[i - t] · kernel[t · stride + r]: a convolution at stride 1, with a channel for each phase r. */
function inputByReading(how: Convolution, y: Value, kernel: Value): Value {
  const { slides } = how;
  const backwards = slides.map((slide): Slide => {
    const { extent, stride, dilation, count, before } = slide;
    const [size, first] = [tapsPerPhase(slide), Math.floor(before / stride)];
    const needed = Math.ceil((before + extent) / stride) - first;
    return { extent: count, size, stride: 1, dilation, count: needed, before: (size - 1) * dilation - first };
  });
  const split = slides.map((slide) => [tapsPerPhase(slide), slide.stride]);
  const channels = kernel.shape.slice(-2);
  const whole = op.pad(kernel, 0, op.windowAlong(kernel.shape.length, 0, 0), [...split.map(sizeOf), ...channels]);
  const phased = flipped(
    op.reshape(whole, [...split.flat(), ...channels]),
    range(slides.length).map((axis) => 2 * axis),
  );
  const withPhases = (kind: number): number[] =>
    spatialLabels(how, kind).flatMap((label) => [label, label - kind + PHASE]);
  const sums = product(
    CALLER,
    asWindows({ ...how, slides: backwards }, y, OUT),
    { value: grouped(how, phased), labels: [...withPhases(TAP), IN, GROUP, OUT] },
    [BATCH, ...withPhases(WINDOW), GROUP, IN],
  );
  const around = (spatial: readonly number[]): number[] => [y.shape[0], ...spatial, how.groups * channels[0]];
  const joined = op.reshape(sums, around(backwards.map(({ count }, axis) => count * slides[axis].stride)));
  const starts = [0, ...slides.map(({ before, stride }) => before % stride), 0];
  return op.slice(joined, { starts, steps: repeated(starts.length, 1) }, around(slides.map(({ extent }) => extent)));
}

/** Reading spares a scatter, but fills the kernel out to whole strides. This is the most by which that may multiply the work. */
const MOST_FILLING = 1.5;

function inputOf(how: Convolution, y: Value, kernel: Value): Value {
  const isRegular = ({ size, stride, dilation, before }: Slide): boolean =>
    (stride === 1 || dilation === 1) && before <= (size - 1) * dilation;
  const filling = sizeOf(how.slides.map((slide) => (tapsPerPhase(slide) * slide.stride) / slide.size));
  return (how.slides.every(isRegular) && filling <= MOST_FILLING ? inputByReading : inputByAdding)(how, y, kernel);
}

type Bilinear = (how: Convolution, a: NDArray, b: NDArray) => NDArray;

/**
 * A named function of `(a, b)` with a transpose for each. It is a call that is linear in `a` around one that is linear in
 * `b`, so that an operand with no tangent costs nothing. The inner one has the name.
 */
function bilinear(
  label: string,
  body: (how: Convolution, a: Value, b: Value) => Value,
  ofFirst: (how: Convolution, cotangent: NDArray, b: NDArray) => NDArray,
  ofSecond: (how: Convolution, cotangent: NDArray, a: NDArray) => NDArray,
): Bilinear {
  const inner: Bilinear = named(label, {
    body: (how: Convolution, a: NDArray, b: NDArray): NDArray => wrap(body(how, valueOf(a), valueOf(b))),
    consts: 1,
    transpose: (how, cotangent, _, [a]) => [ofSecond(how, cotangent, a)],
  });
  const outer: Bilinear = named(`${label}, exchanged`, {
    body: (how: Convolution, b: NDArray, a: NDArray): NDArray => inner(how, a, b),
    consts: 1,
    transpose: (how, cotangent, _, [b]) => [ofFirst(how, cotangent, b)],
  });
  return (how, a, b) => outer(how, b, a);
}

/** Of `(x, kernel)`. */
export const convolved: Bilinear = bilinear(
  "conv",
  outputOf,
  (how, y, kernel) => inputCotangent(how, y, kernel),
  (how, y, x) => kernelCotangent(how, x, y),
);

/** Of `(cotangent, kernel)`. */
export const inputCotangent: Bilinear = bilinear(
  "convInputCotangent",
  inputOf,
  (how, x, kernel) => convolved(how, x, kernel),
  (how, x, y) => kernelCotangent(how, x, y),
);

/** Of `(x, cotangent)`. */
const kernelCotangent: Bilinear = bilinear(
  "convKernelCotangent",
  kernelOf,
  (how, kernel, y) => inputCotangent(how, y, kernel),
  (how, kernel, x) => convolved(how, x, kernel),
);
