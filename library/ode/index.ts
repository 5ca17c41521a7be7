/** Ordinary differential equations. */
export { solve, type OdeOptions, type OdeSolution } from "./solve.js";
