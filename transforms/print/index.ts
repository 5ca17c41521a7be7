/** The public part of the printers. */
export { toDot } from "./dot.js";
export * as primitive from "./primitive.js";
export { toSource } from "./module.js";
