/** The types of loops, branches and custom rules. */
import type { AnyDType } from "../../core/dtype.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Shape } from "../../core/shape.js";
import type { Difference, Differences, Pair, Pairs, ShowType, Top, Unfit, Unlike } from "../../core/types/agree.js";
import type { AxesOf, KindOf, Option } from "../../core/types/arguments.js";
import type { Less } from "../../core/types/arithmetic.js";
import type { Run, Size } from "../../core/types/axes.js";
import type { RowEntries } from "../../core/types/members.js";
import type { Concrete, Is, IsConcrete, IsUnion, Proves, Sealed } from "../../core/types/proof.js";
import type { Arrays, Keeping, Leaf, LeafRule, Leaves, MapLeaves, Unchanged } from "../../core/types/tree.js";
import type { ArrayOf, Fault } from "../../core/types/verdict.js";
import type { AsPair } from "./derivative.js";
import type { AsList, ParametersOf, ResultOf } from "./function.js";
import type { NumberFor, Swapped, Swaps } from "./plain.js";
import type { BatchKind, Lift } from "./vmap.js";

type IsPlain<G, X> = Is<Extract<KindOf<G, X>, "weak" | "plainInteger">, never> extends true ? false : true;

type Traced<G, X> = IsPlain<G, X> extends true ? ArrayOf<AxesOf<G, X>, BatchKind<KindOf<G, X>>> : Arrays<G, X>;

interface ToTraced extends Keeping {
  result: Traced<this["gate"], this["leaf"]>;
}

/** A tree as a loop's body or a rule gets it. What starts as a plain number may have taken on any dtype. */
export type Carried<G, T> = Sealed<Unchanged<G, T, MapLeaves<G, T, ToTraced>>, G>;

type AdoptedLeaf<G, A, B> = [B] extends [Leaf]
  ? IsPlain<G, A> extends true
    ? ArrayOf<[], KindOf<G, B>>
    : A
  : Traced<G, A>;

type AdoptedTree<G, A, B> = [A] extends [Leaf]
  ? AdoptedLeaf<G, A, B>
  : [Top<A>, Top<B>] extends [string, Top<A>]
    ? { [K in keyof A]: Adopted<G, A[K], K extends keyof B ? B[K] : unknown> }
    : Carried<G, A>;

/** The tree `A`, where each plain number has the dtype of the leaf at its place in `B`. */
export type Adopted<G, A, B> = Sealed<
  Proves<G, A, Carried<G, A>> extends true
    ? true extends IsPlain<G, Extract<Leaves<G, A>, Leaf>>
      ? Arrays<G, AdoptedTree<G, A, Concrete<G, B, unknown>>>
      : A
    : Arrays<G, AdoptedTree<G, A, Concrete<G, B, unknown>>>,
  G
>;

type Narrowed<G, P> =
  P extends Pair<infer Wanted, infer X> ? (IsPlain<G, X> extends true ? never : Unfit<G, Wanted, X>) : never;

/** The faults of arrays in `Given` that the parameters `Own` do not cover. */
export type AnnotationFault<G, Own, Given> = Narrowed<G, Pairs<G, Own, Given>>;

/** The result `R` of a body or branch that is annotated to take `Own`. A plain number stays weak whatever that says. */
export type Returned<G, R, Own, Given> = Swapped<G, R, Swaps<G, Own, Given>>;

type Changed<D> =
  D extends Difference<infer Path extends string, infer Before extends string, infer Behind extends string>
    ? Fault<`${Path} enters the body as ${Before} and leaves it as ${Behind}`>
    : D;

export type CarryFault<G, Init, Next> = Changed<Differences<G, Init, Next, "carry">>;

export type ScalarFault<G, X, What extends string> =
  Is<Concrete<G, X, unknown>, Leaf> extends true
    ? Is<Extract<AxesOf<G, X>, Run[]>, never> extends true
      ? Fault<`${What} should be a scalar, but is ${ShowType<G, X>}`>
      : never
    : never;

export type BoundFault<G, X, What extends string> =
  Is<ScalarFault<G, X, What>, never> extends true
    ? Is<KindOf<G, X>, "float32" | "float64" | "bool"> extends true
      ? Fault<`${What} should be a whole number, but is ${ShowType<G, X>}`>
      : never
    : ScalarFault<G, X, What>;

interface ToRow extends LeafRule {
  result: ArrayOf<RowEntries<AxesOf<this["gate"], this["leaf"]>>, KindOf<this["gate"], this["leaf"]>>;
}

/** One step's share of `Xs`. */
export type Rows<G, Xs> = Sealed<MapLeaves<G, Xs, ToRow>, G>;

interface ToRun extends LeafRule {
  result: NDArray<Shape, this["leaf"] extends NDArray<unknown, infer D> ? D : AnyDType>;
}

/** `Xs` with any number of elements, as `associativeScan` hands it to its function. */
export type Runs<G, Xs> = Sealed<MapLeaves<G, Xs, ToRun>, G>;

type First<E> = E extends [infer Entry, ...unknown[]] ? (Entry extends Run ? number : Entry) : never;
type Given<G, N> = IsConcrete<G, N> extends true ? (N extends number ? Size<G, N> : never) : Size<G, N>;

/** The union of the entries that say how many steps there are. */
type Lengths<G, Xs, O> = First<AxesOf<G, Extract<Leaves<G, Xs>, Leaf>>> | Given<G, Option<G, O, "length">>;

type Steps<Entry> = [Entry] extends [never] ? number : true extends IsUnion<Entry> ? number : Entry;

type Unequal<A, All> = A extends number
  ? All extends number
    ? Is<Less<A, All>, true> extends true
      ? Fault<`lengths ${A} and ${All} differ`>
      : never
    : never
  : never;

type Unscannable<G, X> = X extends Leaf
  ? Is<AxesOf<G, X>, []> extends true
    ? Fault<`xs holds a ${ShowType<G, X>}, which has no axis to scan over`>
    : never
  : never;

export type RowsFault<G, Xs, O> =
  Is<Lengths<G, Xs, O> | Leaves<G, Xs>, never> extends true
    ? Fault<"xs holds no array, so the option length must give the number of steps">
    : | Unscannable<G, Leaves<G, Xs>>
      | (true extends IsUnion<Concrete<G, Xs, null>> ? never : Unequal<Lengths<G, Xs, O>, Lengths<G, Xs, O>>);

type Step<G, R> = AsPair<G, R, "[carry, y]">;

export type StepFault<G, Init, R> =
  Step<G, R> extends [infer Next, unknown] ? CarryFault<G, Init, Next> : Extract<Step<G, R>, Fault>;

/** A plain carry that is annotated with a dtype of `Xs` is taken to meet it. */
type Unmet<G, Own, Init, Xs> = Exclude<Swaps<G, Own, Init>, NumberFor<KindOf<G, Extract<Leaves<G, Xs>, Leaf>>>>;

export type Scanned<G, Init, Xs, R, O, Own> = Sealed<
  Step<G, Swapped<G, R, Unmet<G, Own, Init, Xs>>> extends [infer Next, infer Y]
    ? [carry: Adopted<G, Init, Next>, ys: MapLeaves<G, Y, Lift<0, Steps<Lengths<G, Xs, O>>>>]
    : [carry: Carried<G, Init>, ys: NDArray],
  G
>;

/** A plain operand reaches a branch as it is, where a parameter annotated as an array may stand for it. */
interface OrScalar extends Keeping {
  result: Proves<this["gate"], this["leaf"], number> extends true ? number | NDArray<[]> : this["leaf"];
}

export type Operands<G, Given> = AsList<G, MapLeaves<G, Given, OrScalar>>;

type Disagreeing<D> =
  D extends Difference<infer Path extends string, infer A extends string, infer B extends string>
    ? Fault<`${Path} is ${A} in the true branch and ${B} in the false branch`>
    : D extends Fault<infer Reason extends string>
      ? Fault<`the false branch's ${Reason}`>
      : never;

export type BranchFault<G, A, B> = Disagreeing<Differences<G, A, B, "result">>;

/** The arguments of `F` as a rule gets them. */
export type RuleArguments<G, F> = AsList<G, Carried<G, ParametersOf<G, F>>>;

export type JvpRuleFault<G, F, R> =
  AsPair<G, R, "[out, tangentOut] from its rule"> extends infer Both
    ? Both extends [infer Out, infer Tangent]
      ? Unlike<G, ResultOf<G, F>, Out, "the rule's out"> | Unlike<G, ResultOf<G, F>, Tangent, "the rule's tangentOut">
      : Both
    : never;

export type ForwardFault<G, F, Out> = Unlike<G, ResultOf<G, F>, Out, "forward's out">;

export type BackwardFault<G, F, Cotangents> = Unlike<G, ParametersOf<G, F>, Cotangents, "backward's result">;
