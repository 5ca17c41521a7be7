/** The rule of `reshape`. Sizes that stand on both sides cancel, so `[B, 28, 28]` to `[-1, 784]` keeps `B`. */
import type { Divide, IsInteger, Magnitude } from "./arithmetic.js";
import type { Entries, IsSameSymbol, Known, Show } from "./axes.js";
import type { Count } from "./positions.js";
import type { Is } from "./proof.js";
import type { Fault } from "./verdict.js";

/** `E` without its first `Entry`, or `null` if it has none. */
type Struck<E, Entry, Out extends Entries = []> = E extends [infer First, ...infer Rest]
  ? (Entry extends number ? (First extends Entry ? true : false) : IsSameSymbol<Entry, First>) extends true
    ? [...Out, ...Rest]
    : Struck<Rest, Entry, [...Out, First]>
  : null;

/** The entries of each side that the other does not cancel, and the number of times that `To` has -1. */
type Cancelled<From, To, Left extends Entries = [], Gaps extends Entries = []> = To extends [infer First, ...infer Rest]
  ? First extends -1
    ? Cancelled<From, Rest, Left, [...Gaps, First]>
    : (First extends 0 ? null : number extends First ? null : Struck<From, First>) extends infer Fewer extends Entries
      ? Cancelled<Fewer, Rest, Left, Gaps>
      : Cancelled<From, Rest, [...Left, First], Gaps>
  : [From, Left, Gaps["length"]];

/** The literals of `E`, and its other entries. */
type Sorted<E, Literals extends Entries = [], Others extends Entries = []> = E extends [infer First, ...infer Rest]
  ? number extends Known<First>
    ? Sorted<Rest, Literals, [...Others, First]>
    : Sorted<Rest, [...Literals, First], Others>
  : [Literals, Others];

/** The entry for -1, or `null` where there is certain to be none. */
type Quotient<From, Given> = number extends Given
  ? number
  : Given extends 0
    ? null
    : Sorted<From> extends [infer Literals, infer Others]
      ? Others extends []
        ? Divide<Count<Literals>, Given> extends [infer Exact, 0]
          ? Exact
          : null
        : Count<Literals> extends Given
          ? Count<Others>
          : number
      : never;

type Differ<A, B> = number extends A | B ? false : A extends B ? false : true;

type Refusal<From, To, Reason extends string = ""> = Fault<`cannot reshape ${Show<From>} to ${Show<To>}${Reason}`>;

/** Counts are quoted only where they are known. */
type Unequal<From, To> = From extends number[]
  ? Refusal<From, To, `; they hold ${Known<Count<From>>} and ${Known<Count<To>>} elements`>
  : Refusal<From, To>;

type Filled<From, To, Entry> = Entry extends null
  ? Refusal<From, To>
  : { [I in keyof To]: To[I] extends -1 ? Entry : To[I] };

type Misfit<Entry, From, To> = Entry extends number
  ? number extends Entry
    ? never
    : IsInteger<Entry> extends false
      ? Fault<`each size in a shape must be a whole number, got ${Entry}`>
      : Magnitude<Entry> extends null | 1
        ? never
        : Refusal<From, To>
  : never;

type Balanced<From, To> =
  Cancelled<From, To> extends [infer Have, infer Given, infer Gaps]
    ? Gaps extends 0
      ? Differ<Known<Count<Have>>, Known<Count<Given>>> extends true
        ? Unequal<From, To>
        : To
      : Gaps extends 1
        ? Filled<From, To, Quotient<Have, Known<Count<Given>>>>
        : Refusal<From, To, "; only one size may be -1">
    : never;

/** The entries `To`, with a -1 worked out. */
export type Reshaped<From, To> = From extends Entries
  ? To extends (infer Entry)[]
    ? Is<Misfit<Entry, From, To>, never> extends true
      ? Balanced<From, To>
      : Misfit<Entry, From, To>
    : never
  : From;
