/** Random numbers from pure keys. The generator is JAX's default one, on every backend. */
export { choice } from "./choice.js";
export { bernoulli, categorical, permutation, randint } from "./discrete.js";
export { normal, uniform } from "./continuous.js";
export { beta, dirichlet, gamma, t } from "./gamma.js";
export { cauchy, exponential, gumbel, laplace, multivariateNormal, truncatedNormal } from "./inverted.js";
export { poisson } from "./poisson.js";
export { bits, foldIn, key, split, type Key } from "./keys.js";
