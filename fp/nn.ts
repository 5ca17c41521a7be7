/** `nn` with the data last. Activations that have no option are the same as in `cotangent`. */
import type { NDArray } from "../core/ndarray.js";
import type { Operand } from "../core/operand.js";
import type { Shape } from "../core/shape.js";
import type { NoOptions, Options } from "../core/types/verdict.js";
import type { EluOptions, GeluOptions, LeakyReluOptions } from "../library/nn/activations.js";
import type { AttentionOptions } from "../library/nn/attention.js";
import type { ConvOptions } from "../library/nn/conv.js";
import type { GluOptions } from "../library/nn/glu.js";
import * as nn from "../library/nn/index.js";
import type { BatchNormOptions, LayerNormOptions, RmsNormOptions } from "../library/nn/normalise.js";
import type { ResizeOptions } from "../library/nn/resize.js";
import type { SoftmaxOptions } from "../library/nn/softmax.js";
import type { WindowOptions } from "../library/nn/windows.js";
import type { Key } from "../library/random/keys.js";
import { dataLast, optionsFirst, type Step } from "./step.js";

export { hardSwish, logSigmoid, mish, relu, relu6, selu, sigmoid, silu, softplus } from "../library/nn/index.js";

type Activating<Name, Known> = (options?: Known) => Step<"mapped", [Name, "float"]>;

/** `x` from 0 up, and `negativeSlope · x` below. */
export const leakyRelu: Activating<"nn.leakyRelu", LeakyReluOptions> = optionsFirst("nn.leakyRelu", nn.leakyRelu);

/** `x` above 0, and `alpha · (exp(x) - 1)` elsewhere. */
export const elu: Activating<"nn.elu", EluOptions> = optionsFirst("nn.elu", nn.elu);

/** `x` times the standard normal distribution function at `x`. */
export const gelu: Activating<"nn.gelu", GeluOptions> = optionsFirst("nn.gelu", nn.gelu);

type Along<Rule extends "normalised" | "glu" | "batchNorm", Name extends string, Known> = <
  const O extends Partial<Known> = NoOptions,
>(
  options?: Options<O, Name, O, Known>,
) => Step<Rule, [Name, O], NDArray>;

/** The first half of an axis times the sigmoid of the second. */
export const glu: Along<"glu", "nn.glu", GluOptions> = optionsFirst("nn.glu", nn.glu);

/** `exp(x)`, scaled to sum to 1. */
export const softmax: Along<"normalised", "nn.softmax", SoftmaxOptions> = optionsFirst("nn.softmax", nn.softmax);

/** The logarithm of the softmax. */
export const logSoftmax: Along<"normalised", "nn.logSoftmax", SoftmaxOptions> = optionsFirst(
  "nn.logSoftmax",
  nn.logSoftmax,
);

/** `(x - mean) / sqrt(variance + eps)` along the last axis. */
export const layerNorm: Along<"normalised", "nn.layerNorm", LayerNormOptions> = optionsFirst(
  "nn.layerNorm",
  nn.layerNorm,
);

/** `x / sqrt(mean(x²) + eps)` along the last axis. */
export const rmsNorm: Along<"normalised", "nn.rmsNorm", RmsNormOptions> = optionsFirst("nn.rmsNorm", nn.rmsNorm);

/** `(x - mean) / sqrt(variance + eps)` for each channel. */
export const batchNorm: Along<"batchNorm", "nn.batchNorm", BatchNormOptions> = optionsFirst(
  "nn.batchNorm",
  nn.batchNorm,
);

/** Zeroes each element of the data with the probability `rate`, and scales the others. */
export const dropout: (key: Key, rate: Operand) => Step<"mapped", ["nn.dropout", "float"], NDArray> = dataLast(
  (x: NDArray, key: Key, rate: Operand) => nn.dropout(key, x, rate),
);

/** The loss of each row of logits, at integer labels or probabilities. */
export const crossEntropy: <const Y extends NDArray | number | readonly number[]>(
  labels: Y,
) => Step<"crossEntropy", [Y], NDArray> = dataLast(nn.crossEntropy);

/** The loss of each logit, at targets from 0 to 1. */
export const binaryCrossEntropy: <T extends Operand>(
  targets: T,
) => Step<"binary", ["nn.binaryCrossEntropy", "float", T]> = dataLast(nn.binaryCrossEntropy);

/** Attention, with the data as the queries. */
export const attention: <K extends NDArray, V extends NDArray>(
  k: K,
  v: V,
  options?: AttentionOptions,
) => Step<"attention", [K, V], NDArray> = dataLast(nn.attention);

type Convolving<Rule extends "conv" | "convTranspose", Known> = <
  K extends NDArray,
  const O extends Partial<Known> = NoOptions,
>(
  kernel: K,
  options?: Options<O, `nn.${Rule}`, O, Known>,
) => Step<Rule, [K, O], NDArray>;

/** Slides a kernel over the data. */
export const conv: Convolving<"conv", ConvOptions> = dataLast(nn.conv);

/** Upsamples the data with a kernel. */
export const convTranspose: Convolving<"convTranspose", WindowOptions> = dataLast(nn.convTranspose);

type Pooling<Name extends string, R> = <const W extends Shape, const O extends WindowOptions = NoOptions>(
  window: W,
  options?: Options<O, Name, O, WindowOptions>,
) => Step<"pool", [Name, R, W, O], NDArray>;

/** The greatest element of each window. */
export const maxPool: Pooling<"nn.maxPool", "same"> = dataLast(nn.maxPool);

/** The mean of each window. */
export const avgPool: Pooling<"nn.avgPool", "float"> = dataLast(nn.avgPool);

/** The data at other spatial sizes. */
export const resize: <const S extends Shape, const O extends ResizeOptions = NoOptions>(
  size: S,
  options?: Options<O, "nn.resize", O, ResizeOptions>,
) => Step<"resize", [S, O], NDArray> = dataLast(nn.resize);
