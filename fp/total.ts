/** Failures as values. */
import { toError, tryCatch, type Either } from "fp-ts/lib/Either.js";
import { tryCatch as tryTask, type TaskEither } from "fp-ts/lib/TaskEither.js";
import { once } from "../core/cache.js";
import { checkFunction } from "../core/functions/arguments.js";
import { checkedValue } from "../core/functions/promotion.js";
import { NDArray } from "../core/ndarray.js";
import type { Operand } from "../core/operand.js";
import type { TypedData } from "../core/read.js";
import type { DataOf } from "../core/types/members.js";

/** For a function with no parameters, the result is also the `Either` itself, worked out when it is first read. */
export function attempt<R>(f: () => R): Either<Error, R> & (() => Either<Error, R>);
/**
 * `f`, giving an `Either` instead of throwing.
 * @example pipe(ones([2, 3]), attempt(matmul(ones([3, 4]))));
 * @example attempt(() => sum()(ones([2])));
 */
export function attempt<Args extends readonly unknown[], R>(
  f: (...args: Args) => R,
): (...args: Args) => Either<Error, R>;
export function attempt(f: (...args: unknown[]) => unknown): (...args: unknown[]) => Either<Error, unknown> {
  checkFunction("attempt", "f", f);
  const total = (...args: unknown[]): Either<Error, unknown> => tryCatch(() => f(...args), toError);
  if (f.length > 0) return total;
  const outcome = once(total);
  const field = (name: string): PropertyDescriptor => ({ get: (): unknown => Reflect.get(outcome(), name) });
  return Object.defineProperties(total, { _tag: field("_tag"), left: field("left"), right: field("right") });
}

/**
 * The elements in row-major order, or the error that kept them from being read. It works on every backend.
 * @example await read(array([1, 2]))();
 */
export function read<X extends Operand, G = unknown>(x: X): TaskEither<Error, DataOf<G, X>>;
export function read(x: Operand): TaskEither<Error, TypedData> {
  return tryTask(() => new NDArray(checkedValue("read", x)).data(), toError);
}
