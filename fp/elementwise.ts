/** Elementwise steps. The data `x` is the left operand, so `pipe(x, sub(1))` is `x - 1`. */
import type { AnyDType } from "../core/dtype.js";
import type { Tolerance } from "../core/functions/compare.js";
import type { DTypeOptions } from "../core/functions/create.js";
import type { NanToNumOptions } from "../core/functions/floating.js";
import * as core from "../core/index.js";
import type { Operand } from "../core/operand.js";
import type { Paired } from "../core/types/broadcast.js";
import type { Checked, NoOptions, Options } from "../core/types/verdict.js";
import { dataLast, optionsFirst, type Step } from "./step.js";

type Binary<Name, R> = <B extends Operand>(b: B) => Step<"binary", [Name, R, B]>;

/** `x + b`. */
export const add: Binary<"add", "same"> = dataLast(core.add);

/** `x + i·b`. */
export const complex: Binary<"complex", "complex"> = dataLast(core.complex);

/** `x - b`. */
export const sub: Binary<"sub", "signed"> = dataLast(core.sub);

/** `x * b`. */
export const mul: Binary<"mul", "same"> = dataLast(core.mul);

/** `x / b`. */
export const div: Binary<"div", "float"> = dataLast(core.div);

/** `x` to the power `b`. */
export const pow: Binary<"pow", "counting"> = dataLast(core.pow);

/** The remainder of `x / b`, with the sign of `b`. */
export const mod: Binary<"mod", "realCounting"> = dataLast(core.mod);

/** The remainder of `x / b`, with the sign of `x`. */
export const fmod: Binary<"fmod", "realCounting"> = dataLast(core.fmod);

/** The magnitude of `x` with the sign of `b`. */
export const copysign: Binary<"copysign", "realFloat"> = dataLast(core.copysign);

/** `x / b`, rounded down. */
export const floorDiv: Binary<"floorDiv", "realCounting"> = dataLast(core.floorDiv);

/** The greater of `x` and `b`. */
export const maximum: Binary<"maximum", "ordered"> = dataLast(core.maximum);

/** The lesser of `x` and `b`. */
export const minimum: Binary<"minimum", "ordered"> = dataLast(core.minimum);

/** `atan2(x, b)`. */
export const atan2: Binary<"atan2", "realFloat"> = dataLast(core.atan2);

/** `sqrt(x² + b²)`. */
export const hypot: Binary<"hypot", "realFloat"> = dataLast(core.hypot);

/** `log(exp(x) + exp(b))`. */
export const logaddexp: Binary<"logaddexp", "realFloat"> = dataLast(core.logaddexp);

/** Whether `x == b`. */
export const equal: Binary<"equal", "test"> = dataLast(core.equal);

/** Whether `x != b`. */
export const notEqual: Binary<"notEqual", "test"> = dataLast(core.notEqual);

/** Whether `x < b`. */
export const less: Binary<"less", "comparison"> = dataLast(core.less);

/** Whether `x <= b`. */
export const lessEqual: Binary<"lessEqual", "comparison"> = dataLast(core.lessEqual);

/** Whether `x > b`. */
export const greater: Binary<"greater", "comparison"> = dataLast(core.greater);

/** Whether `x >= b`. */
export const greaterEqual: Binary<"greaterEqual", "comparison"> = dataLast(core.greaterEqual);

/** Whether `x` and `b` are both true. */
export const logicalAnd: Binary<"logicalAnd", "logical"> = dataLast(core.logicalAnd);

/** Whether `x` or `b` is true. */
export const logicalOr: Binary<"logicalOr", "logical"> = dataLast(core.logicalOr);

/** Whether just one of `x` and `b` is true. */
export const logicalXor: Binary<"logicalXor", "logical"> = dataLast(core.logicalXor);

/** `x & b`. */
export const bitwiseAnd: Binary<"bitwiseAnd", "bitwise"> = dataLast(core.bitwiseAnd);

/** `x | b`. */
export const bitwiseOr: Binary<"bitwiseOr", "bitwise"> = dataLast(core.bitwiseOr);

/** `x ^ b`. */
export const bitwiseXor: Binary<"bitwiseXor", "bitwise"> = dataLast(core.bitwiseXor);

/** `x << b`. */
export const leftShift: Binary<"leftShift", "shift"> = dataLast(core.leftShift);

/** `x >> b`. */
export const rightShift: Binary<"rightShift", "shift"> = dataLast(core.rightShift);

/** `a` where the data is true, and `b` elsewhere. */
export const where: <A extends Operand, B extends Operand>(a: A, b: B) => Step<"where", [A, B]> = dataLast(core.where);

/** Keeps `x` between `lo` and `hi`. */
export const clip: <Lo extends Operand | null, Hi extends Operand | null>(lo: Lo, hi: Hi) => Step<"clip", [Lo, Hi]> =
  dataLast(core.clip);

/** Puts finite numbers in place of NaN and the infinities. */
export const nanToNum: (options?: NanToNumOptions) => Step<"mapped", ["nanToNum", "same"]> = optionsFirst(
  "nanToNum",
  core.nanToNum,
);

/** `value`, in the shape of the data and by default in its dtype. */
export const fullLike: <V extends Operand, const O extends DTypeOptions = NoOptions>(
  value: V,
  options?: Options<O, "fullLike", O, DTypeOptions>,
) => Step<"fullLike", [V, O]> = dataLast(core.fullLike);

/** The elements in another dtype. */
export const astype: <D extends AnyDType>(dtype: D) => Step<"astype", [D]> = dataLast(core.astype);

/** Whether each element is within a tolerance of `b`. */
export const isclose: <B extends Operand>(b: B, options?: Tolerance) => Step<"binary", ["isclose", "test", B]> =
  dataLast(core.isclose);

/** Whether every element is within a tolerance of `b`, as a JavaScript boolean. */
export const allclose: <B extends Operand>(
  b: B,
  options?: Tolerance,
) => <X extends Operand, G = unknown>(x: Checked<X, Paired<G, "allclose", "test", X, B>>) => boolean = dataLast(
  core.allclose,
);
