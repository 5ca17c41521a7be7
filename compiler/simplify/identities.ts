/** Local rewrites. None changes an IEEE result: `x * 0`, `x - x` and `x + 0` all stay as they are. */
import { hasOneResult } from "../../core/approximation.js";
import { convertScalar, isComplex, isFloat } from "../../core/dtype.js";
import type { Op } from "../../core/primitive.js";
import { scalarFunction } from "../../core/scalar.js";
import { sameShape, type ArrayType } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";
import { literal, numberIn, stretched, type Context } from "./context.js";
import { choiceOfUpdates, readOfRead, rejoined } from "./indexing.js";
import { pickingProduct } from "./one-hot.js";

/** The operand of the operation that made `value`, if it was of this kind. */
function inside({ definitionOf }: Context, name: Op["name"], value: Value): Value | undefined {
  const definition = definitionOf(value);
  return definition?.op.name === name ? definition.operands[0] : undefined;
}

/** A power of two within this exponent has a reciprocal that is a normal float32, so dividing by it is an exact product. */
const SAFE_EXPONENT = 100;

const isPowerOfTwo = (value: number): boolean => 2 ** Math.round(Math.log2(Math.abs(value))) === Math.abs(value);

/** A result, perhaps of a smaller shape that broadcasts to the right one. */
function simplerElementwise(
  context: Context,
  { fn }: Op<"elementwise">,
  operands: readonly Value[],
  out: ArrayType,
): Value | undefined {
  const [x, y, z] = operands;
  // A literal holds no imaginary part, and even z + 0 may move z across a branch cut.
  if (fn !== "select" && (isComplex(x.dtype) || isComplex(out.dtype))) return undefined;
  const numbers = operands.map((operand) => numberIn(context, operand));
  const [a, b] = numbers;
  if (fn !== "select" && hasOneResult(fn, x.dtype) && numbers.every((number) => number !== undefined)) {
    return literal(context, scalarFunction(fn, x.dtype)(...numbers), out.dtype);
  }
  const product = (p: Value, q: Value): Value => context.emit({ name: "elementwise", fn: "mul" }, p, q);
  const addsNothing = (number: number | undefined): boolean => Object.is(number, isFloat(out.dtype) ? -0 : 0);
  switch (fn) {
    case "neg": {
      const definition = context.definitionOf(x);
      return definition?.op.name === "elementwise" && definition.op.fn === "neg" ? definition.operands[0] : undefined;
    }
    case "add":
      return addsNothing(b) ? x : addsNothing(a) ? y : undefined;
    case "sub":
      return Object.is(b, 0) ? x : undefined;
    case "mul":
      return b === 1 ? x : a === 1 ? y : undefined;
    case "absorb":
      return (a ?? b) === 0 ? literal(context, 0, out.dtype) : Number.isFinite(a ?? b) ? product(x, y) : undefined;
    case "div":
      return b && isPowerOfTwo(b) && Math.abs(Math.log2(Math.abs(b))) < SAFE_EXPONENT
        ? product(x, literal(context, 1 / b, out.dtype))
        : undefined;
    case "pow":
      return b === 1 ? x : undefined;
    case "select":
      if (y === z || a !== undefined) return a === 0 ? z : y;
      return choiceOfUpdates(context, x, y, z);
    default:
      return undefined;
  }
}

/** A simpler value for the one result of an operation, if there is one. */
export function simpler(context: Context, op: Op, operands: readonly Value[], out: ArrayType): Value | undefined {
  const { emit } = context;
  const [x] = operands;
  if (op.name === "elementwise" || op.name === "convert" || op.name === "stopGradient") {
    // Work is done before broadcasting, where there is less of it.
    const narrow = operands.map((operand) => inside(context, "broadcast", operand) ?? operand);
    if (narrow.some((operand, i) => operand !== operands[i])) return stretched(context, emit(op, ...narrow), out.shape);
  }
  if (op.name === "broadcast" || op.name === "reshape" || op.name === "transpose" || op.name === "slice") {
    const source = inside(context, "broadcast", x) ?? x;
    if (source.shape.length === 0 && (source !== x || op.name !== "broadcast"))
      return stretched(context, source, out.shape);
  }
  switch (op.name) {
    case "elementwise": {
      const result = simplerElementwise(context, op, operands, out);
      return result && stretched(context, result, out.shape);
    }
    case "convert": {
      const number = numberIn(context, x);
      return number === undefined ? undefined : literal(context, convertScalar(number, x.dtype, op.dtype), op.dtype);
    }
    case "stopGradient":
      return numberIn(context, x) !== undefined || inside(context, op.name, x) ? x : undefined;
    case "broadcast":
    case "reshape": {
      const source = inside(context, op.name, x);
      return sameShape(x.shape, out.shape) ? x : source && emit(op, source);
    }
    case "contract":
      return pickingProduct(context, op, operands, out);
    case "concatenate":
      return rejoined(context, op, operands, out);
    case "gather":
      return inside(context, "gather", x) && readOfRead(context, op, operands, out);
    case "transpose": {
      const inner = context.definitionOf(x);
      if (op.axes.every((axis, i) => axis === i)) return x;
      if (inner?.op.name !== "transpose") return undefined;
      const first = inner.op.axes;
      return emit({ ...op, axes: op.axes.map((axis) => first[axis]) }, inner.operands[0]);
    }
    default:
      return undefined;
  }
}
