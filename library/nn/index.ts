/** The functions that neural networks are made of. They hold no parameters. */
export { elu, gelu, leakyRelu, logSigmoid, relu, sigmoid, silu, softplus } from "./activations.js";
export { attention } from "./attention.js";
export { conv } from "./conv.js";
export { crossEntropy } from "./losses.js";
export { layerNorm } from "./normalise.js";
export { avgPool, maxPool } from "./pool.js";
export { logSoftmax, softmax } from "./softmax.js";
