/** The error function's relatives, and the standard normal distribution. */
import { elementwise } from "../../core/functions/elementwise.js";
import type { Operand } from "../../core/operand.js";
import type { Unary } from "../../core/types/broadcast.js";

/**
 * `1 - erf(x)`, which keeps its relative accuracy for large `x`.
 * @example special.erfc(5); // 1.5374597944280351e-12
 */
export const erfc = ((x: Operand) => elementwise("special.erfc", "erfc", [x])) as Unary<"float">;
