/** Makes whatever variable is at hand into the type that an operation needs. */
import { isComplex, isFloat, isInexact, isInteger, isNarrow, realDTypeOf, type AnyDType } from "../../core/dtype.js";
import { broadcastsTo, range, sameShape, sizeOf, type ArrayType, type Shape } from "../../core/shape.js";
import type { Scope } from "./scope.js";
import { call, mapped, shaped, typed, type Term } from "./term.js";

/** Keeps the values varied, and small enough to compute on. */
export function asDType(x: Term, dtype: AnyDType): Term {
  if (x.dtype === dtype) return x;
  if (isComplex(x.dtype) && !isComplex(dtype)) return asDType(ordered(x), dtype);
  if (dtype === "bool") return typed(call("greater", x, isFloat(x.dtype) ? 0.125 : 0), x.shape, dtype);
  const spread = isFloat(x.dtype) && !isInexact(dtype) ? mapped("mul", x, 2.7) : x;
  const source = isInexact(dtype) && isInteger(x.dtype) ? mapped("mod", x, 5) : spread;
  return typed(call("astype", source, dtype), x.shape, dtype);
}

export const reshaped = (x: Term, shape: Shape): Term =>
  sameShape(x.shape, shape) ? x : shaped(shape, "reshape", x, shape);

/** Cuts and pads each axis. */
function resized(x: Term, shape: Shape): Term {
  const kept = shape.map((side, axis) => Math.min(side, x.shape[axis]));
  const ranges = kept.map((side) => [0, side]);
  const cut = sameShape(kept, x.shape) ? x : shaped(kept, "slice", x, ...ranges);
  if (sameShape(kept, shape)) return cut;
  const widths = shape.map((side, axis) => [side - kept[axis], 0]);
  return broadcastsTo(kept, shape) ? shaped(shape, "broadcastTo", cut, shape) : shaped(shape, "pad", cut, widths);
}

export function asShape(scope: Scope, x: Term, shape: Shape): Term {
  const [size, wanted, staysInRank] = [sizeOf(x.shape), sizeOf(shape), scope.chance(0.6)];
  if (size === wanted) return reshaped(x, shape);
  if (broadcastsTo(x.shape, shape)) return shaped(shape, "broadcastTo", x, shape);
  if (staysInRank && x.shape.length === shape.length) return resized(x, shape);
  if (staysInRank && x.shape.length > shape.length && x.dtype === summable(x).dtype) {
    const axis = range(x.shape.length - shape.length);
    return asShape(scope, shaped(x.shape.slice(axis.length), "sum", x, { axis }), shape);
  }
  const [flat, copies] = [reshaped(x, [size]), size === 0 ? 1 : Math.ceil(wanted / size)];
  return reshaped(resized(copies > 1 ? shaped([size * copies], "tile", flat, copies) : flat, [wanted]), shape);
}

export const asType = (scope: Scope, x: Term, { shape, dtype }: ArrayType): Term =>
  asDType(asShape(scope, x, shape), dtype);

export const ofType = (scope: Scope, type: ArrayType): Term => asType(scope, scope.like(type), type);

/** An operand of this dtype that broadcasts to this shape. */
export function beside(scope: Scope, type: ArrayType): Term {
  const x = scope.like(type, ({ shape, dtype }) => dtype === type.dtype && broadcastsTo(shape, type.shape));
  const narrow = type.shape.slice(scope.oneOf([0, 0, 0, 1])).map((side) => (scope.chance(0.2) ? 1 : side));
  return asDType(broadcastsTo(x.shape, type.shape) ? x : asShape(scope, x, narrow), type.dtype);
}

/** Some variable with at least one axis, and one of its axes. */
export function withAxis(scope: Scope, x = scope.any()): [Term, number] {
  const lifted = x.shape.length > 0 ? x : asShape(scope, x, [scope.side()]);
  return [lifted, scope.below(lifted.shape.length)];
}

/** `x`, as int32 if it is a bool. */
export const numeric = (x: Term): Term => (x.dtype === "bool" ? asDType(x, "int32") : x);

/** `x`, as int32 if its sum would not have its dtype. */
export const summable = (x: Term): Term => (isInteger(x.dtype) && isNarrow(x.dtype) ? asDType(x, "int32") : numeric(x));

/** `x`, or a mix of its parts if it is complex. */
export function ordered(x: Term): Term {
  if (!isComplex(x.dtype)) return x;
  return typed(call("add", call("real", x), call("mul", call("imag", x), 0.5)), x.shape, realDTypeOf(x.dtype));
}

/** `x`, without its empty axes. */
export const nonEmpty = (scope: Scope, x: Term): Term =>
  asShape(
    scope,
    x,
    x.shape.map((side) => side || 1),
  );

/** `guard(x)`, which keeps `x` inside some function's domain. A program with edge values often goes without. */
export const guarded = (scope: Scope, x: Term, guard: (x: Term) => Term): Term =>
  scope.chance(0.7) && scope.draft.recipe.edges ? x : guard(x);

/** Values from -1 to 1. */
export const bounded = (x: Term): Term => mapped("sin", x);
