/** Densities and distribution functions, as in `scipy.stats`. A parameter outside its domain gives NaN. */
export { beta, cauchy, expon, gamma, laplace, norm, t } from "./continuous.js";
export { binom, poisson } from "./discrete.js";
export { dirichlet, multivariateNormal } from "./multivariate.js";
