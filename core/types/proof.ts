/**
 * Questions about types that get an answer even when the types are generic.
 *
 * `B extends 1 ? ... : ...` stays unresolved while `B` is a type parameter, and so would every result built on it.
 * An `infer` that misses its constraint falls back to that constraint at once, which turns "cannot prove" into `false`.
 *
 * Such a question would also be answered too early, about a signature's own type parameters, where it is declared.
 * So each one waits on a gate `G`. A signature declares a last type parameter `G = unknown` that nothing infers: it
 * is generic in the declaration, and `unknown` at every call. Any object or tuple type that comes from a call is a
 * gate too.
 */

/** `T`, once the gate `G` has opened. */
export type When<G, T> = G extends unknown ? T : never;

/** A gate that opens once `A` and `B` are concrete. */
export type Once<A, B = unknown> = [A, B] extends [infer _A, infer _B] ? unknown : never;

/**
 * `T`, but opaque until the gate opens. Comparing two signatures, as `flag ? matmul : dot` does, would otherwise have
 * the compiler unfold their unresolved rules, which takes exponential time. The `infer` hides the rule's constraint,
 * the `tag` makes unequal rules differ at once, and the outer test leaves no alias whose arguments could be compared.
 */
export type Sealed<T, G = Once<T>> = 0 extends 0
  ? When<G, { value: T }> extends { value: infer Value } | { tag: T }
    ? Value
    : never
  : never;

/**
 * The member `Name` of an interface, which is not written out until the gate opens. To pass a generic function to
 * `flow`, the compiler measures the variance of each alias in its signature, and would follow a recursive rule without
 * end. An interface whose type parameters are all `in out` is never measured.
 */
export type Lazy<G, Box, Name extends string = "value"> =
  When<G, Box> extends Record<Name, infer Value> | object ? Value : never;

/** Whether `A` is assignable to `B`, whatever their type parameters stand for. */
export type Proves<G, A, B> =
  When<G, { pair: [A, true] }> extends { pair: infer Found extends [B, boolean] } | { pair: unknown }
    ? Found[1] extends true
      ? true
      : false
    : never;

/** `T`, in a form that is known to be a `Bound` even before the gate opens. */
export type Bounded<G, T, Bound> =
  When<G, { value: T }> extends { value: infer Value extends Bound } | { value: unknown } ? Value : never;

/** Whether each of `A` and `B` is provably assignable to the other. */
export type Same<G, A, B> = Proves<G, A, B> extends true ? Proves<G, B, A> : false;

/** Whether an ordinary conditional type can branch on `T`. Nothing is assignable to one that is left unresolved. */
export type IsConcrete<G, T> = Proves<G, true, [T] extends [infer _] ? true : never>;

/** `T` where it is concrete and not `any`, else `Otherwise`. */
export type Concrete<G, T, Otherwise> = IsConcrete<G, T> extends true ? (0 extends 1 & T ? Otherwise : T) : Otherwise;

/** Whether the concrete type `T` has several members. */
export type IsUnion<T, Whole = T> = T extends unknown ? ([Whole] extends [T] ? false : true) : never;

// To decide a test, the compiler tries it again with each type parameter as a wildcard. A rule that is written inside
// a tuple would be run again on those, and go wrong. The arguments of an alias are run once, so these stand in.

export type Is<A, B> = [A] extends [B] ? true : false;
export type One<A> = [A];
export type Two<A, B> = [A, B];
export type Three<A, B, C> = [A, B, C];
