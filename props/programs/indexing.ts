/** Rules that read and write at computed indices. */
import { isComplex, isInexact } from "../../core/dtype.js";
import { range, type Shape } from "../../core/shape.js";
import { beside, nonEmpty, numeric, ofType, withAxis } from "./fit.js";
import type { Rule, Scope } from "./scope.js";
import { call, mapped, member, shaped, typed, type Term } from "./term.js";

const integers = (scope: Scope, shape: Shape): Term => ofType(scope, { shape, dtype: "int32" });

/** Indices into an axis, often repeated and sometimes negative. Only where `mayStray` can one be out of range. */
function indicesInto(scope: Scope, side: number, shape: Shape, mayStray: boolean): Term {
  const [given, kind] = [integers(scope, shape), scope.below(10)];
  if (side === 0 || (mayStray && kind < 3)) return given;
  return kind < 8 ? mapped("mod", given, side) : mapped("sub", mapped("mod", given, 2 * side), side);
}

const indexShape = (scope: Scope): Shape => range(scope.oneOf([0, 0, 1, 1, 1, 2])).map(() => scope.side());

/** An array to read from. A stray read of a float gives NaN, which only a program with edge values may have. */
function source(scope: Scope): [x: Term, axis: number, mayStray: boolean] {
  const [x, axis] = withAxis(scope);
  return [nonEmpty(scope, x), axis, scope.draft.recipe.edges || !isInexact(x.dtype)];
}

/** `at(x, ...)` with indices into some leading axes, and the shape that it selects. */
function placesIn(scope: Scope, x: Term, count: number, mayStray: boolean): Term {
  const shape = indexShape(scope);
  const indices = range(count).map((axis) => {
    if (axis === 0) return indicesInto(scope, x.shape[0], shape, mayStray);
    if (x.shape[axis] > 0 && scope.chance(0.3)) return scope.below(x.shape[axis]);
    return indicesInto(scope, x.shape[axis], shape.slice(scope.below(shape.length + 1)), mayStray);
  });
  return shaped([...shape, ...x.shape.slice(count)], "at", x, ...indices);
}

const read: Rule = (scope) => {
  const [x, axis, mayStray] = source(scope);
  const places = placesIn(scope, x, axis + 1, mayStray);
  return typed(call(member(places, "get")), places.shape, x.dtype);
};

const take: Rule = (scope) => {
  const [x, axis, mayStray] = source(scope);
  const isAlong = scope.chance(0.4);
  const shape = isAlong ? x.shape.with(axis, scope.side()) : indexShape(scope);
  const indices = indicesInto(scope, x.shape[axis], shape, mayStray);
  if (isAlong) return shaped(shape, "takeAlongAxis", x, indices, axis);
  return shaped(x.shape.toSpliced(axis, 1, ...shape), "take", x, indices, { axis });
};

const write: Rule = (scope) => {
  const [x, axis] = withAxis(scope);
  const places = placesIn(scope, x, axis + 1, true);
  const method = scope.oneOf(["set", "set", "set", "add", "add", ...(isComplex(x.dtype) ? [] : ["min", "max"])]);
  return typed(call(member(places, method), beside(scope, places)), x.shape, x.dtype);
};

const window: Rule = (scope) => {
  const [x] = withAxis(scope);
  const shape = x.shape.map((side) => (scope.chance(0.4) ? side : Math.min(side, 1 + scope.below(side))));
  const starts = shape.map(() => (scope.chance(0.3) ? scope.below(3) : integers(scope, [])));
  if (scope.chance(0.5)) return shaped(shape, "dynamicSlice", x, starts, shape);
  return mapped("dynamicUpdateSlice", x, ofType(scope, { shape, dtype: x.dtype }), starts);
};

const segments: Rule = (scope) => {
  const [[x], count] = [withAxis(scope, numeric(scope.any())), scope.side()];
  return shaped(x.shape.with(0, count), "segmentSum", x, integers(scope, [x.shape[0]]), count);
};

/** Each rule with its weight. */
export const INDEXING: Readonly<Record<string, readonly [number, Rule]>> = {
  read: [3, read],
  take: [3, take],
  write: [7, write],
  window: [2, window],
  segments: [1, segments],
};
