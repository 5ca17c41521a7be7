/** The types of gradients, Jacobians and linear maps. */
import type { NDArray } from "../../core/ndarray.js";
import type { ShowType, Top } from "../../core/types/agree.js";
import type { AnyArray, AxesOf, Flag, KindOf } from "../../core/types/arguments.js";
import type { Run } from "../../core/types/axes.js";
import type { Weak } from "../../core/types/dtypes.js";
import type { Concatenated } from "../../core/types/positions.js";
import type { Concrete, Is, IsUnion, Once, Proves, Sealed, Two } from "../../core/types/proof.js";
import type { Accepted, Arrays, Keeping, Leaf, LeafRule, Leaves, MapLeaves } from "../../core/types/tree.js";
import type { ArrayOf, Fault } from "../../core/types/verdict.js";
import type {
  ArgnumsOf,
  Arguments,
  AsList,
  Differentiated,
  ParametersOf,
  Passable,
  ResultOf,
  Selected,
  StrayArgnums,
  Unless,
} from "./function.js";
import type { Swapped, Swaps } from "./plain.js";

type Discrete = "int32" | "uint32" | "int8" | "uint8" | "bool";

type NoScalar<Found extends string> =
  Fault<`the function should return a scalar, but returned ${Found}; reduce it with sum, or use jacrev`>;

type ScalarFault<G, R> = [R] extends [never]
  ? never
  : [R] extends [Leaf]
    ? Is<Extract<AxesOf<G, R>, Run[]>, never> extends true
      ? NoScalar<ShowType<G, R>>
      : Is<KindOf<G, R>, Discrete> extends true
        ? Fault<`the function should return a float, but returned ${ShowType<G, R>}`>
        : never
    : Top<R> extends string
      ? NoScalar<Top<R>>
      : never;

type Losses<G, Item> = Item extends Leaf ? ([ScalarFault<G, Item>] extends [never] ? Item : never) : never;

/**
 * A function that is declared apart and returns `[loss, aux]` has a list of their union for its type. If only one
 * member can be the loss, the others are the aux. A lone `null` is more likely an aux that is a scalar or missing.
 */
type Sorted<G, Item, Loss = Losses<G, Item>, Aux = Exclude<Item, Loss>> = [Loss] extends [never]
  ? [Item, Item]
  : true extends IsUnion<Loss> | Is<Aux, null | undefined>
    ? [Loss, Item]
    : [Loss, Aux];

type Paired<G, R, Form extends string, Items extends "sorted" | "alike"> = R extends readonly [
  infer First,
  infer Second,
]
  ? [First, Second]
  : Top<R> extends "a list" | null
    ? R extends readonly (infer Item)[]
      ? Items extends "sorted"
        ? Sorted<G, Item>
        : [Item, Item]
      : [unknown, unknown]
    : Fault<`the function should return ${Form}, but returned ${R extends Leaf ? ShowType<G, R> : Top<R> & string}`>;

/** A result as `[first, second]`. A list whose length is not known may hold any of its items at each place. */
export type AsPair<G, R, Form extends string, Items extends "sorted" | "alike" = "alike"> =
  Paired<G, Concrete<G, R, unknown>, Form, Items> extends infer Pair
    ? [Pair] extends [Fault]
      ? Pair
      : Exclude<Pair, Fault>
    : never;

type WithAux<G, F> = AsPair<G, ResultOf<G, F>, "[value, aux], as hasAux is set", "sorted">;

type ValueFault<G, F, HasAux> = [HasAux] extends [true]
  ? WithAux<G, F> extends [infer Value, unknown]
    ? ScalarFault<G, Concrete<G, Value, unknown>>
    : Extract<WithAux<G, F>, Fault>
  : [HasAux] extends [false]
    ? ScalarFault<G, Concrete<G, ResultOf<G, F>, unknown>>
    : never;

type DiscreteFault<G, X> = X extends AnyArray
  ? Is<KindOf<G, X>, Discrete> extends true
    ? Fault<`cannot differentiate by an argument which is ${ShowType<G, X>}`>
    : never
  : never;

/** The faults of differentiating by the parameters at `Argnums`. */
export type ArgumentFault<G, Args, Argnums> =
  Is<StrayArgnums<G, Args, Argnums>, never> extends true
    ? SelectedFault<G, Args, Argnums>
    : StrayArgnums<G, Args, Argnums>;

type SelectedFault<G, Args, Argnums> = number extends Argnums | Argnums[number & keyof Argnums]
  ? never
  : PrimalFault<G, Selected<AsList<G, Concrete<G, Args, unknown[]>>, Argnums>>;

export type GradFault<G, F, O> =
  ValueFault<G, F, Flag<G, O, "hasAux">> | ArgumentFault<G, ParametersOf<G, F>, ArgnumsOf<G, O>>;

/** The faults of `jacrev`, `jacfwd` and `hessian`, which need a float at every leaf of the result `R`. */
export type JacobianFault<G, Args, R, O> =
  ArgumentFault<G, Args, ArgnumsOf<G, O>> | NoFloat<G, Leaves<G, WithoutAux<G, R, O>>> | VjpFault<G, R, O>;

type NoFloat<G, X> = X extends AnyArray
  ? Is<KindOf<G, X>, Discrete> extends true
    ? Fault<`result should be a float, but is ${ShowType<G, X>}`>
    : never
  : never;

/** The faults of differentiating by the tree `T`. */
export type PrimalFault<G, T> = DiscreteFault<G, Leaves<G, T>>;

type Around<Before extends unknown[], T, Behind extends unknown[]> = Before | Behind extends []
  ? T
  : [...Before, T, ...Behind];

/** The other results of a call with the swaps `S`. */
type Others<G, Params, List extends unknown[], S> = {
  [I in keyof List]: Passable<G, Params, List[I], Sealed<Swapped<G, List[I], S>, G>>;
};

type GradientOf<
  Params,
  Args extends readonly unknown[],
  Argnums,
  Before extends unknown[],
  Behind extends unknown[],
  G = Once<Args>,
> = Around<
  Others<G, Params, Before, Swaps<G, Params, Args>>,
  Passable<G, Params, Selected<AsList<Once<Params>, Params>, Argnums>, Arrays<G, Selected<Args, Argnums>>>,
  Others<G, Params, Behind, Swaps<G, Params, Args>>
>;

/**
 * What `grad` and `valueAndGrad` give: a function of `Params` whose result has the gradient by the arguments at
 * `Argnums`, between any items `Before` and `Behind` it. The gradient has the type of the argument that is passed.
 */
export interface Gradient<
  in out Params,
  in out Argnums = 0,
  in out Before extends unknown[] = [],
  in out Behind extends unknown[] = [],
> {
  <Args extends Arguments<Once<Params>, Differentiated<Once<Params>, Params, Argnums>>>(
    this: Unless<Before extends [] ? "grad" : "valueAndGrad", SelectedFault<Once<Args>, Args, Argnums>, unknown>,
    ...args: Args
  ): GradientOf<Params, Args, Argnums, Before, Behind>;
}

type Scalar<G, R> = ArrayOf<[], Proves<G, R, Leaf> extends true ? KindOf<G, R> : "any">;

type Parts<G, F> =
  WithAux<G, F> extends [infer Value, infer Aux] ? [...Two<Scalar<G, Value>, Arrays<G, Aux>>] : [NDArray<[]>, unknown];

export type Grad<G, F, O, HasAux = Flag<G, O, "hasAux">> = Sealed<
  HasAux extends true
    ? Parts<G, F> extends [unknown, infer Aux]
      ? Gradient<ParametersOf<G, F>, ArgnumsOf<G, O>, [], [Aux]>
      : never
    : Gradient<ParametersOf<G, F>, ArgnumsOf<G, O>>,
  G
>;

export type ValueAndGrad<G, F, O, HasAux = Flag<G, O, "hasAux">> = Sealed<
  HasAux extends true
    ? Gradient<ParametersOf<G, F>, ArgnumsOf<G, O>, [Parts<G, F>]>
    : Gradient<ParametersOf<G, F>, ArgnumsOf<G, O>, [Scalar<G, ResultOf<G, F>>]>,
  G
>;

export type Mode = "forward" | "reverse";

/** A block that comes from a plain number is a double, and is weak only if it is a scalar. */
type BlockKind<E, K> = K extends "weak" | "plainInteger" ? (E extends [] ? K : E extends Run[] ? "any" : "float64") : K;
type BlockOf<E, K> = ArrayOf<E, BlockKind<E, K>>;

/** Forward mode gives the output's dtype, and reverse mode the input's. */
interface Block<Out, M> extends LeafRule {
  result: BlockOf<
    Concatenated<AxesOf<this["gate"], Out>, AxesOf<this["gate"], this["leaf"]>>,
    KindOf<this["gate"], M extends "forward" ? Out : this["leaf"]>
  >;
}

interface Row<In, M> extends LeafRule {
  result: MapLeaves<this["gate"], In, Block<this["leaf"], M>>;
}

/**
 * The tree `Out` with, at each leaf, the tree `In` of blocks. The trees are their own gate, so that the Jacobian of a
 * generic function is worked out when it is called.
 */
export type Jacobian<Out, In, M extends Mode> = Sealed<MapLeaves<Once<Out, In>, Out, Row<In, M>>, Once<Out, In>>;

/** A plain primal reaches the function as a weak scalar, which a parameter annotated as `number` may stand for. */
interface ToPrimal extends Keeping {
  result: Proves<this["gate"], this["leaf"], number> extends true ? NDArray<[], Weak> & number : this["leaf"];
}

/** The arguments that `jvp`, `linearize` and `vjp` call their function with. */
export type Primals<G, P> = AsList<G, MapLeaves<G, P, ToPrimal>>;

interface WithoutDType extends Keeping {
  result: ArrayOf<AxesOf<this["gate"], this["leaf"]>, "any">;
}

/** What a linear map takes for a tree: its shapes. Dtypes are left to the run time. */
export type Direction<G, T> = Accepted<G, MapLeaves<G, T, WithoutDType>>;

export type Linearized<G, P, R> = [
  out: Arrays<G, R>,
  pushforward: (...tangents: AsList<G, Direction<G, P>>) => Arrays<G, R>,
];

type Pulled<G, P, R, Aux extends unknown[]> = [Arrays<G, R>, (cotangent: Direction<G, R>) => Arrays<G, P>, ...Aux];

type OutAndAux<G, R> = AsPair<G, R, "[out, aux], as hasAux is set">;

export type VjpFault<G, R, O> = Is<Flag<G, O, "hasAux">, true> extends true ? Extract<OutAndAux<G, R>, Fault> : never;

export type Vjp<G, P, R, O, HasAux = Flag<G, O, "hasAux">> = Sealed<
  HasAux extends true
    ? OutAndAux<G, R> extends [infer Out, infer Aux]
      ? Pulled<G, P, Out, [Arrays<G, Aux>]>
      : Pulled<G, P, NDArray, [unknown]>
    : Pulled<G, P, R, []>,
  G
>;

type PartOf<G, R, I extends 0 | 1> = OutAndAux<G, R> extends infer Both extends [unknown, unknown] ? Both[I] : never;

/** The part of a result `R` that a Jacobian is taken of. */
export type WithoutAux<G, R, O, HasAux = Flag<G, O, "hasAux">> = HasAux extends true ? PartOf<G, R, 0> : R;

/** The derivative `D`, and the rest of the result `R` if the options ask for it. */
export type BesideAux<G, R, O, D, HasAux = Flag<G, O, "hasAux">> = HasAux extends true
  ? [D, Arrays<G, PartOf<G, R, 1>>]
  : D;
