/** The type of `einsum`, from its subscripts. A term is read as `[letters before "...", has "...", letters after]`. */
import type { EachAxes, EachKind, Items } from "./arguments.js";
import type { Entries, IsRanked, Run, Show, ShowSize, Unified, Unknown } from "./axes.js";
import type { Clash, Joint, Stretched } from "./broadcast.js";
import type { MeetAll, Promoted } from "./dtypes.js";
import type { Concatenated } from "./positions.js";
import type { Concrete } from "./proof.js";
import type { After, Fault, Verdict } from "./verdict.js";

type Alphabet = Characters<"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz">;

type Characters<Text, Out extends string[] = []> = Text extends `${infer First}${infer Rest}`
  ? Characters<Rest, First extends " " | "\t" | "\n" ? Out : [...Out, First]>
  : Out;

type Written<Letters, Out extends string = ""> = Letters extends [infer First extends string, ...infer Rest]
  ? Written<Rest, `${Out}${First}`>
  : Out;

type Terms<Text, Out extends string[] = []> = Text extends `${infer First},${infer Rest}`
  ? Terms<Rest, [...Out, First]>
  : [...Out, Text];

type Term = [string[], boolean, string[]];

type Legible<Text extends string, T extends Term> = T[0][number] | T[2][number] extends Alphabet[number]
  ? T
  : Fault<`cannot read "${Text}"`>;

type Read<Text extends string> = Text extends `${infer Before}...${infer Behind}`
  ? Legible<Text, [Characters<Before>, true, Characters<Behind>]>
  : Legible<Text, [Characters<Text>, false, []]>;

/** Each use of a letter, with the entry that it stands for. */
type Uses = [string, unknown][];

/** Pairs letters with entries from the front, and gives the entries left over. From a run on, sizes are unknown. */
type Front<Letters, E, Out extends Uses = []> = Letters extends [infer Letter extends string, ...infer Later]
  ? E extends [infer Entry, ...infer Rest]
    ? Entry extends Run
      ? Front<Later, Unknown, [...Out, [Letter, number]]>
      : Front<Later, Rest, [...Out, [Letter, Entry]]>
    : null
  : [Out, E];

type Back<Letters, E, Out extends Uses = []> = Letters extends [...infer Earlier, infer Letter extends string]
  ? E extends [...infer Rest, infer Entry]
    ? Entry extends Run
      ? Back<Earlier, Unknown, [[Letter, number], ...Out]>
      : Back<Earlier, Rest, [[Letter, Entry], ...Out]>
    : null
  : [Out, E];

/** An operand as `[uses, entries under "..."]`, or `null` if it has another number of axes. */
type Bound<T extends Term, E> =
  Front<T[0], E> extends [infer Head extends Uses, infer Rest]
    ? Back<T[2], Rest> extends [infer Tail extends Uses, infer Hidden]
      ? T[1] extends true
        ? [[...Head, ...Tail], Hidden]
        : Hidden extends [] | (IsRanked<E> extends true ? never : Entries)
          ? [Head, []]
          : null
      : null
    : null;

type BoundTerm<Text extends string, T, E> = T extends Term
  ? Bound<T, E> extends infer Operand extends Entries
    ? Operand
    : Fault<`"${Text}" names ${[...T[0], ...T[2]]["length"] & number} axes, but its operand has shape ${Show<E>}`>
  : T;

type BoundAll<Texts, Shapes, Out extends Entries = []> = [Texts, Shapes] extends [
  [infer Text extends string, ...infer OtherTexts],
  [infer E, ...infer OtherShapes],
]
  ? E extends unknown
    ? BoundTerm<Text, Read<Text>, E> extends infer Operand
      ? Operand extends Fault
        ? Operand
        : BoundAll<OtherTexts, OtherShapes, [...Out, Operand]>
      : never
    : never
  : Out;

/** The entry of the latest use of a letter, or `Otherwise`. */
type Lookup<List, Letter, Otherwise> = List extends [...infer Rest, [infer Name, infer Entry]]
  ? Name extends Letter
    ? Entry
    : Lookup<Rest, Letter, Otherwise>
  : Otherwise;

type Differing<A, B, What extends string> = Fault<`sizes ${ShowSize<A>} and ${ShowSize<B>} of ${What} differ`>;

/** Adds one operand's uses to those `Seen`. Size 1 stretches between operands, but not within one. */
type Merged<Seen extends Uses, List, Own extends Uses = []> = List extends [
  [infer Letter extends string, infer Entry],
  ...infer Rest,
]
  ? Unified<Lookup<Own, Letter, Entry>, Entry> extends null
    ? Differing<Lookup<Own, Letter, Entry>, Entry, `index ${Letter}`>
    : Stretched<Lookup<Seen, Letter, 1>, Entry> extends infer Extent
      ? Extent extends null
        ? Differing<Lookup<Seen, Letter, 1>, Entry, `index ${Letter}`>
        : Merged<[...Seen, [Letter, Extent]], Rest, [...Own, [Letter, Entry]]>
      : never
  : Seen;

/** All operands as one `[uses, entries under "..."]`. */
type MergedAll<Operands, Seen extends Uses = [], Hidden = []> = Operands extends [
  [infer List, infer Own],
  ...infer Rest,
]
  ? Joint<Hidden, Own> extends infer Both
    ? Both extends Clash<infer A, infer B>
      ? Differing<A, B, '"..."'>
      : Merged<Seen, List> extends infer Next
        ? Next extends Uses
          ? MergedAll<Rest, Next, Both>
          : Next
        : never
    : never
  : [Seen, Hidden];

/** The letters that occur once in the operands, in alphabetical order. */
type Free<Left, Letters = Alphabet, Out extends string[] = []> = Letters extends [
  infer Letter extends string,
  ...infer Rest,
]
  ? Left extends `${string}${Letter}${infer Behind}`
    ? Free<Left, Rest, Behind extends `${string}${Letter}${string}` ? Out : [...Out, Letter]>
    : Free<Left, Rest, Out>
  : Out;

type Stray<Left, Letters, Seen = never> = Letters extends [infer Letter extends string, ...infer Rest]
  ? Left extends `${string}${Letter}${string}`
    ? Letter extends Seen
      ? Fault<`output index ${Letter} is named twice`>
      : Stray<Left, Rest, Seen | Letter>
    : Fault<`output index ${Letter} is in no operand`>
  : null;

type SizesOf<Letters, List> = { [I in keyof Letters]: Lookup<List, Letters[I], number> };

type Output<T extends Term, All> = All extends [infer List, infer Hidden]
  ? Concatenated<Concatenated<SizesOf<T[0], List>, T[1] extends true ? Hidden : []>, SizesOf<T[2], List>>
  : All;

type Contracted<Left, T, Operands> = Operands extends Fault
  ? Operands
  : T extends Term
    ? After<Stray<Left, [...T[0], ...T[2]]>, Output<T, MergedAll<Operands>>>
    : T;

type Matched<Text extends string, Left, T, Shapes> = [Terms<Left>, Shapes] extends [
  infer Texts extends string[],
  infer List extends Entries,
]
  ? number extends List["length"]
    ? Unknown
    : Texts["length"] extends List["length"]
      ? Contracted<Left, T, BoundAll<Texts, List>>
      : Fault<`"${Text}" names ${Texts["length"]} operands, but got ${List["length"]}`>
  : never;

/** A template such as `${string}->i` is no literal: a record over it has no required key. */
type Summation<Text, Shapes> = Text extends string
  ? Record<never, never> extends Record<Text, 0>
    ? Unknown
    : Written<Characters<Text>> extends `${infer Left}->${infer Right}`
      ? Right extends `${string}->${string}`
        ? Fault<`"${Text}" has more than one "->"`>
        : Matched<Text, Left, Read<Right>, Shapes>
      : Matched<Text, Written<Characters<Text>>, [[], true, Free<Text>], Shapes>
  : never;

export type Einsum<G, Subscripts, Xs> = Verdict<
  "einsum",
  Summation<Concrete<G, Subscripts, string>, EachAxes<G, Items<G, Xs>>>,
  Items<G, Xs> extends [] ? "any" : Promoted<"same", MeetAll<EachKind<G, Items<G, Xs>>>>
>;
