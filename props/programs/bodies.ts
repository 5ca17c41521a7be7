/** The functions that loops, branches and transforms take. */
import { isFloat } from "../../core/dtype.js";
import type { ArrayType } from "../../core/shape.js";
import { asType, ofType } from "./fit.js";
import type { Gene } from "./recipe.js";
import type { Scope } from "./scope.js";
import { mapped, type Term } from "./term.js";

/** Declares a function's parameters, and writes its statements. */
export function enter(inner: Scope, types: readonly ArrayType[], genes: readonly Gene[]): Term[] {
  const parameters = types.map((type) => inner.declare(type));
  inner.grow(genes);
  return parameters;
}

/** Results of any type: all that nothing else reads, and sometimes one that is read too, or the same one twice. */
export function freeResults(inner: Scope): Term[] {
  const unread = inner.takeUnread();
  return unread.length === 0 || inner.chance(0.25) ? [...unread, inner.any()] : unread;
}

/** A float result of this type that depends on everything which nothing else reads. */
export function totalResult(inner: Scope, type: ArrayType): Term {
  const [first = inner.float(), ...rest] = inner.takeUnread();
  return rest.reduce((total, x) => mapped("add", total, asType(inner, x, type)), asType(inner, first, type));
}

/** Results of these types. Left to chance, they swap the parameters, repeat them or update them in place. */
export function typedResults(inner: Scope, types: readonly ArrayType[]): Term[] {
  const results = types.map((type) => ofType(inner, type));
  const last = types.findLastIndex(({ dtype }) => isFloat(dtype));
  if (last < 0 || inner.chance(0.5)) return results;
  return results.with(last, mapped("sin", mapped("sub", results[last], totalResult(inner, types[last]))));
}

/** Declares a variable for each result of a call, with this many rows in front if given. */
export const declared = (scope: Scope, types: readonly ArrayType[], rows?: number): Term[] =>
  types.map(({ shape, dtype }) => scope.declare({ shape: rows === undefined ? shape : [rows, ...shape], dtype }));
