/** Special functions, as in `scipy.special`. */
export { erfc } from "./normal.js";
