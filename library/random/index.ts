/** Random numbers from pure keys. The streams are those of JAX's default generator, on every backend. */
export { bernoulli, categorical, permutation, randint } from "./discrete.js";
export { normal, uniform } from "./continuous.js";
export { bits, foldIn, key, split, type Key } from "./keys.js";
