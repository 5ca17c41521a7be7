import { isFloat } from "../../core/dtype.js";
import { DTypeError, ShapeError } from "../../core/errors.js";
import { checkOperand, valueOf, type Operand } from "../../core/operand.js";
import { showType } from "../../core/shape.js";

export function checkObjective(caller: string, result: unknown): Operand {
  const objective = checkOperand(caller, result, "the function's result");
  const { shape, dtype } = valueOf(objective);
  if (shape.length === 0 && isFloat(dtype)) return objective;
  const message = `${caller}: the function should return a float scalar, but returned ${showType({ shape, dtype })}`;
  throw shape.length === 0 ? new DTypeError(message) : new ShapeError(`${message}; sum it, or use leastSquares`);
}
