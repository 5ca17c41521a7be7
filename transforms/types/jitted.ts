/** The type of what `jit` gives. */
import type { Once, Proves, Sealed } from "../../core/types/proof.js";
import type { AsList, ParametersOf, ResultOf, Retyped } from "./function.js";

type Methods<Params extends readonly unknown[], R> = {
  /** Traces and compiles for arguments like these, and runs nothing. */
  readonly compile: (...args: Params) => Promise<void>;
  /** The call, with the event loop free while it runs. Its results are ready to read. */
  readonly async: (...args: Params) => Promise<R>;
};

/**
 * The members of `T`, which are there to read, but which a value need not have to be assigned, as in `let step = jit(f);
 * step = f`. An optional member gains no `undefined` if it may be `void` already, and no `void` is an `object`.
 */
type Unrequired<T, Optional = { readonly [K in keyof T]?: object }> = Optional & {
  [K in keyof Optional]: T[K & keyof T] | (void & CallableFunction);
};

/** `F` with the methods `compile` and `async`. `jit` gives this, except for a generic function, which takes a cast. */
export type Jitted<F> = F & Unrequired<Methods<AsList<Once<F>, ParametersOf<Once<F>, F>>, ResultOf<Once<F>, F>>>;

type IsPlain<G, F> = Proves<G, (...args: AsList<G, ParametersOf<G, F>>) => ResultOf<G, F>, F>;

/** `flow` and `jacrev` see that a function is generic only if it has no other members. */
type WithMethods<G, F, Given> = [IsPlain<G, F>, Proves<G, F, Given>] extends [false, true] ? Given : Jitted<Given>;

export type Compiled<G, F> = Sealed<WithMethods<G, F, Retyped<G, F>>, G>;

export {};
