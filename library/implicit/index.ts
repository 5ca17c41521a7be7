/** An entry of its own, as a namespace is, so that a bundle without `customRoot` has none of the solvers. */
export { customRoot } from "../optim/roots.js";
