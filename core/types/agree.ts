/** Whether two trees can have one type. Only a certain difference counts, since the run time checks the rest. */
import type { AnyDType } from "../dtype.js";
import type { NDArray } from "../ndarray.js";
import type { AnyArray, AxesOf, KindOf } from "./arguments.js";
import type { Entries, Show, Unknown } from "./axes.js";
import type { Equated } from "./broadcast.js";
import type { Concrete, Is, IsUnion, Lazy, Proves } from "./proof.js";
import type { Deepest, Leaf } from "./tree.js";
import type { Fault } from "./verdict.js";

type ShowKind<K> =
  true extends IsUnion<K> ? "" : K extends AnyDType ? K : K extends "weak" | "plainInteger" ? "float64" : "";

/** An operand's type as an error message prints it, without the dtype where that is not known. */
export type ShowType<G, X> = `${ShowKind<KindOf<G, X>>}${Show<AxesOf<G, X>>}`;

/** Two leaves at one place that differ in shape or dtype. */
export interface Difference<Path = string, Expected = string, Actual = string> {
  path: Path;
  expected: Expected;
  actual: Actual;
}

type Disjoint<A, B> = [A | B] extends [AnyDType] ? ([A & B] extends [never] ? true : false) : false;

type LeafDifference<G, A, B, Path> = true extends
  Disjoint<KindOf<G, A>, KindOf<G, B>> | (Is<Equated<AxesOf<G, A>, AxesOf<G, B>>, null> extends true ? true : false)
  ? Difference<Path, ShowType<G, A>, ShowType<G, B>>
  : never;

/** The top level of a tree in words, or `null` where it cannot be told. */
export type Top<T> = [T] extends [Leaf]
  ? "an array"
  : true extends IsUnion<T>
    ? null
    : T extends readonly unknown[]
      ? number extends T["length"]
        ? "a list"
        : `a list of ${T["length"]}`
      : T extends object
        ? [keyof T] extends [never]
          ? null
          : "an object"
        : null;

type Keys<T> = { [K in keyof T]-?: Record<never, never> extends Pick<T, K> ? never : K }[keyof T] & string;

type KeyDifference<A, B, Path extends string> = string extends keyof A | keyof B
  ? never
  : | (Exclude<Keys<A>, keyof B> extends infer K extends string ? Missing<K, Path, "with"> : never)
    | (Exclude<Keys<B>, keyof A> extends infer K extends string ? Missing<K, Path, "without"> : never);

type Missing<K extends string, Path extends string, How extends string> = K extends unknown
  ? Fault<`${Path} should be an object ${How} the key "${K}"`>
  : never;

type Below<G, A, B, Path extends string, Depth extends Entries> = A extends readonly unknown[]
  ? { [K in keyof A]: K extends keyof B ? Differences<G, A[K], B[K], `${Path}[${ShowKey<K>}]`, Depth> : never }[number]
  : | KeyDifference<A, B, Path>
    | { [K in keyof A & keyof B]: Differences<G, A[K], B[K], `${Path}.${ShowKey<K>}`, Depth> }[keyof A & keyof B];

type ShowKey<K> = K extends string ? (string extends K ? "?" : K) : "?";

type Compared<G, A, B, Path extends string, Depth extends Entries, TopA = Top<A>, TopB = Top<B>> = null extends
  TopA | TopB
  ? never
  : TopA extends TopB
    ? TopA extends "an array"
      ? LeafDifference<G, A, B, Path>
      : Below<G, A, B, Path, [...Depth, 0]>
    : [TopA, TopB] extends ["a list", `a list${string}`] | [`a list${string}`, "a list"]
      ? never
      : Fault<`${Path} should be ${TopA & string}, but is ${TopB & string}`>;

/** A `Difference` for each leaf of `Actual` that is not as `Expected`, and a `Fault` where the structure is not. */
export type Differences<G, Expected, Actual, Path extends string, Depth extends Entries = []> = Depth extends Deepest
  ? never
  : Compared<G, Concrete<G, Expected, unknown>, Concrete<G, Actual, unknown>, Path, Depth>;

type Worded<D> =
  D extends Difference<infer Path extends string, infer Expected extends string, infer Actual extends string>
    ? Fault<`${Path} should be ${Expected}, but is ${Actual}`>
    : D;

/** The faults that keep `Actual` from having the type `Expected`, or `never`. */
export type Unlike<G, Expected, Actual, Path extends string> = Worded<Differences<G, Expected, Actual, Path>>;

/** What two trees hold at one place. */
export interface Pair<A = unknown, B = unknown> {
  first: A;
  second: B;
}

type Child<T, K> = unknown extends T
  ? unknown
  : T extends object
    ? K extends keyof T
      ? T[K]
      : T extends readonly unknown[]
        ? T[number]
        : string extends K
          ? T[keyof T]
          : never
    : never;

type PairsBelow<G, A, B, Depth extends Entries> = A extends Leaf | CallableFunction | ArrayBufferView
  ? never
  : A extends readonly unknown[]
    ? { [K in keyof A]: EachPair<G, A[K], Child<B, K>, Depth> }[number]
    : A extends object
      ? { [K in keyof A]-?: EachPair<G, A[K], Child<B, K>, Depth> }[keyof A]
      : never;

type PairsAt<G, A, B, Depth extends Entries, Own = Extract<A, Leaf>> =
  | ([Own] extends [never] ? never : Pair<Own, unknown extends B ? NDArray : Extract<B, Leaf>>)
  | PairsBelow<G, A, B, [...Depth, 0]>;

type EachPair<G, A, B, Depth extends Entries> = Depth extends Deepest
  ? never
  : Extract<PairsAt<G, Concrete<G, A, unknown>, Concrete<G, B, unknown>, Depth>, Pair>;

interface Pairing<in out G, in out A, in out B> {
  value: Proves<G, B, A> extends true ? never : EachPair<G, A, B, []>;
}

/**
 * A `Pair` for each leaf of `A`, with what `B` has there, or none at all if `B` is an `A`. An unknown or generic part
 * of `B` is a bare array.
 */
export type Pairs<G, A, B> = Lazy<G, Pairing<G, A, B>>;

/** A fault for each of the leaves `X` that a parameter annotated as `Wanted` cannot take. */
export type Unfit<G, Wanted, X> = X extends unknown
  ? Proves<G, X, Wanted> extends true
    ? never
    : Fault<`the function's annotation does not cover ${ShowLeaf<G, X>}`>
  : never;

type ShowLeaf<G, X> = X extends AnyArray
  ? Is<AxesOf<G, X>, Unknown> extends true
    ? "a bare array"
    : ShowType<G, X>
  : X extends number
    ? "a plain number"
    : X extends boolean
      ? "a boolean"
      : "a string";

/** `T`. As the type of a callback's parameter, or of all of them, it also has `Own` inferred from the annotation. */
export type Annotated<T, Own> = [Own] extends [unknown] ? T : Own;
