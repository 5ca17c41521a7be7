/** The library: its namespaces, and `customRoot`. */
export { customRoot } from "./implicit/index.js";
export * as fft from "./fft/index.js";
export * as io from "./io/index.js";
export * as linalg from "./linalg/index.js";
export * as nn from "./nn/index.js";
export * as ode from "./ode/index.js";
export * as optim from "./optim/index.js";
export * as random from "./random/index.js";
export * as sparse from "./sparse/index.js";
export * as special from "./special/index.js";
export * as stats from "./stats/index.js";
export * as tree from "./tree/index.js";
