/** The type of what `jit` gives. */
import type { Concrete, Once, Proves, Sealed } from "../../core/types/proof.js";
import type { Gradient } from "./derivative.js";
import type { AsList, ParametersOf, ResultOf, Retyped } from "./function.js";
import type { Vmapped } from "./vmap.js";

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

type MethodsOf<F> = Unrequired<Methods<AsList<Once<F>, ParametersOf<Once<F>, F>>, ResultOf<Once<F>, F>>>;

/** `F` with the methods `compile` and `async`. `jit` gives this, but for a generic function of your own, which takes a cast. */
export type Jitted<F> = F & MethodsOf<F>;

// `flow` and `jacrev` see that a function is generic if its type is an interface, and not if it is an intersection.

/** What `jit` gives for a `Gradient`. */
export interface JittedGradient<
  in out Params,
  in out Argnums,
  in out Before extends unknown[],
  in out Behind extends unknown[],
>
  extends Gradient<Params, Argnums, Before, Behind>, MethodsOf<Gradient<Params, Argnums, Before, Behind>> {}

/** What `jit` gives for a `Vmapped`. */
export interface JittedVmapped<in out Params, in out R, in out In, in out Out>
  extends Vmapped<Params, R, In, Out>, MethodsOf<Vmapped<Params, R, In, Out>> {}

type IfIs<G, F, Known, Then, Otherwise> = Proves<G, Known, F> extends true ? Then : Otherwise;

type AsVmapped<G, F> =
  F extends Vmapped<infer Params, infer R, infer In, infer Out>
    ? IfIs<G, F, Vmapped<Params, R, In, Out>, JittedVmapped<Params, R, In, Out>, F>
    : F;

type StillGeneric<G, F> =
  Concrete<G, F, null> extends null
    ? F
    : F extends Gradient<infer Params, infer Argnums, infer Before, infer Behind>
      ? IfIs<
          G,
          F,
          Gradient<Params, Argnums, Before, Behind>,
          JittedGradient<Params, Argnums, Before, Behind>,
          AsVmapped<G, F>
        >
      : AsVmapped<G, F>;

type IsPlain<G, F> = Proves<G, (...args: AsList<G, ParametersOf<G, F>>) => ResultOf<G, F>, F>;

type WithMethods<G, F, Given> = [IsPlain<G, F>, Proves<G, F, Given>] extends [false, true]
  ? StillGeneric<G, Given>
  : Jitted<Given>;

export type Compiled<G, F> = Sealed<WithMethods<G, F, Retyped<G, F>>, G>;
