/** The functions that neural networks are made of. They hold no parameters. */
export { elu, gelu, hardSwish, leakyRelu, logSigmoid, mish, relu, relu6 } from "./activations.js";
export { selu, sigmoid, silu, softplus } from "./activations.js";
export { attention } from "./attention.js";
export { conv, convTranspose } from "./conv.js";
export { dropout } from "./dropout.js";
export { glu } from "./glu.js";
export { binaryCrossEntropy, crossEntropy } from "./losses.js";
export { batchNorm, layerNorm, rmsNorm } from "./normalise.js";
export { avgPool, maxPool } from "./pool.js";
export { resize } from "./resize.js";
export { logSoftmax, softmax } from "./softmax.js";
