/**
 * Schoolbook arithmetic on integer literals that are not negative, so that its cost follows the number of digits.
 * Inside, a numeral is a string with its least significant digit first. `number` as an operand gives `number`.
 */

type Digit = keyof Tally;

interface Tally {
  "0": [];
  "1": [0];
  "2": [0, 0];
  "3": [0, 0, 0];
  "4": [0, 0, 0, 0];
  "5": [0, 0, 0, 0, 0];
  "6": [0, 0, 0, 0, 0, 0];
  "7": [0, 0, 0, 0, 0, 0, 0];
  "8": [0, 0, 0, 0, 0, 0, 0, 0];
  "9": [0, 0, 0, 0, 0, 0, 0, 0, 0];
}

type Reversed<Text, Out extends string = ""> = Text extends `${infer First}${infer Rest}`
  ? Reversed<Rest, `${First}${Out}`>
  : Out;

type Numeral<N> = Reversed<`${N & number}`>;
type Unpadded<Text> = Text extends `0${infer Rest extends `${Digit}${string}`}` ? Unpadded<Rest> : Text;
type Parsed<Text> = Unpadded<Text> extends `${infer N extends number}` ? N : number;

type Head<A> = A extends `${infer First extends Digit}${string}` ? First : "0";
type Tail<A> = A extends `${Digit}${infer Rest}` ? Rest : "";

type Times<Marks extends 0[], Count, Out extends 0[] = []> = Count extends [0, ...infer Rest]
  ? Times<Marks, Rest, [...Out, ...Marks]>
  : Out;

/** `A * M + B + Carry`, which has two digits at most. */
type Column<A extends Digit, M extends Digit, B extends Digit, Carry extends Digit> = Numeral<
  [...Times<Tally[A], Tally[M]>, ...Tally[B], ...Tally[Carry]]["length"]
>;

/** `A * M + B`, where `M` is one digit. */
type MultiplyAdd<A, M extends Digit, B, Carry extends Digit = "0", Out extends string = ""> = [A, B] extends ["", ""]
  ? `${Out}${Carry extends "0" ? "" : Carry}`
  : Column<Head<A>, M, Head<B>, Carry> extends infer Sum
    ? MultiplyAdd<Tail<A>, M, Tail<B>, Head<Tail<Sum>>, `${Out}${Head<Sum>}`>
    : never;

type Product<A, B> = B extends `${infer M extends Digit}${infer Rest}`
  ? MultiplyAdd<A, M, `0${Product<A, Rest> & string}`>
  : "";

/** `10 + A - B - Borrow`, which has two digits unless it had to borrow. */
type Lent<A extends Digit, B extends Digit, Borrow extends Digit> = [...Tally["9"], 0, ...Tally[A]] extends [
  ...Tally[B],
  ...Tally[Borrow],
  ...infer Left,
]
  ? Numeral<Left["length"]>
  : never;

/** `A - B`, or `null` where that is negative. `B` has no leading zero, so it is the greater if it is the longer. */
type Difference<A, B, Borrow extends Digit = "0", Out extends string = ""> = `${B & string}${Borrow}` extends "0" | "00"
  ? `${Out}${A & string}`
  : A extends `${infer First extends Digit}${infer Rest}`
    ? Lent<First, Head<B>, Borrow> extends `${infer Left}${infer Ten}`
      ? Difference<Rest, Tail<B>, Ten extends "" ? "1" : "0", `${Out}${Left}`>
      : never
    : null;

/** Long division. `Text` is what is left of the dividend, most significant digit first. */
type Division<Text, B, Rest extends string = "", Count extends 0[] = [], Out extends string = ""> =
  Difference<Rest, B> extends infer Less extends string
    ? Division<Text, B, Less, [...Count, 0], Out>
    : Text extends `${infer Next}${infer Later}`
      ? Division<Later, B, `${Next}${Rest}`, [], `${Out}${Count["length"]}`>
      : [Parsed<`${Out}${Count["length"]}`>, Parsed<Reversed<Rest>>];

export type Add<A, B> = number extends A | B ? number : Parsed<Reversed<MultiplyAdd<Numeral<A>, "1", Numeral<B>>>>;

export type Multiply<A, B> = number extends A | B
  ? number
  : A extends 1
    ? B
    : Parsed<Reversed<Product<Numeral<A>, Numeral<B>>>>;

/** `A - B`, or 0 where that is negative. */
export type Subtract<A, B> = number extends A | B
  ? number
  : Difference<Numeral<A>, Numeral<B>> extends infer Left extends string
    ? Parsed<Reversed<Left>>
    : 0;

/** `[quotient, remainder]`. */
export type Divide<A, B> = number extends A | B
  ? [number, number]
  : B extends 0
    ? [number, number]
    : B extends 1
      ? [A, 0]
      : Division<`${A & number}`, Numeral<B>>;

/** `A / B`, rounded up. */
export type DivideUp<A, B> = B extends 1
  ? A
  : Divide<Add<A, Subtract<B, 1>>, B> extends [infer Up, unknown]
    ? Up
    : never;

/** `A < B`, or `boolean` where either is unknown. */
export type Less<A, B> = number extends A | B
  ? boolean
  : Difference<Numeral<A>, Numeral<B>> extends null
    ? true
    : false;

export type Min<A, B> = number extends A | B ? number : Less<A, B> extends true ? A : B;

/** `-N` for a negative literal, and `null` for anything else. */
export type Magnitude<N> = `${N & number}` extends `-${infer M extends number}` ? M : null;

/** Whether the literal `N` is an integer, of either sign. */
export type IsInteger<N> = `${N & number}` extends `${bigint}` ? true : false;
