/**
 * Promotion. A kind is what the rules know of an operand's elements: a dtype, a `"plainInteger"`, a `"weak"`
 * fraction, `"any"` dtype, or a `Generic` one. A union of kinds means one of them.
 */
import type { DefaultFloat } from "../default-float.js";
import type { AnyDType, ComplexDType, DType, FloatDType, HalfDType, NarrowDType } from "../dtype.js";
import type { IsInteger } from "./arithmetic.js";
import type { IsAtHand, LeafDType, MarkOf } from "./axes.js";
import type { Is, IsConcrete, Proves, Same } from "./proof.js";
import type { Fault } from "./verdict.js";

/**
 * The dtype of a scalar that comes from plain numbers alone. It reads `"float64"`, and gives way to the dtype of any
 * array beside it.
 */
export type Weak = "float64" & { readonly weak: true };

/** The type parameter `D`, which is one of the dtypes `Among`. */
export interface Generic<D = unknown, Among = string> {
  dtype: D;
  among: Among;
}

type Range<G, D> =
  Proves<G, D, FloatDType> extends true
    ? FloatDType
    : Proves<G, D, "int32" | "uint32"> extends true
      ? "int32" | "uint32"
      : Proves<G, D, ComplexDType> extends true
        ? ComplexDType
        : Proves<G, D, FloatDType | HalfDType> extends true
          ? FloatDType | HalfDType
          : Proves<G, D, Exclude<AnyDType, "bool">> extends true
            ? Exclude<DType, "bool">
            : DType;

type Ranging<D, Among> = Generic<D, Among>;

type KindAtHand<D> =
  MarkOf<D> extends [infer Tree, infer Kinds, infer Own] ? Generic<LeafDType<Own, Tree, Kinds>, Kinds> : never;

type ConcreteKind<D, Whole = D> = D extends unknown
  ? IsAtHand<D> extends true
    ? KindAtHand<D>
    : DType extends Whole
      ? "any"
      : D extends Weak
        ? "weak"
        : D
  : never;

/** The kind for the dtype `D`. */
export type Kind<G, D> =
  IsConcrete<G, D> extends true ? (0 extends 1 & D ? "any" : ConcreteKind<D>) : Ranging<D, Range<G, D>>;

/** The kind of a plain number or boolean. Some large literals print with an exponent, and all of those are integers. */
export type PlainKind<X> = X extends number
  ? number extends X
    ? "plainInteger" | "weak"
    : IsInteger<X> extends true
      ? "plainInteger"
      : `${X}` extends `${string}e+${string}`
        ? "plainInteger"
        : "weak"
  : "bool";

type ConcreteNamed<D, Otherwise> = D extends Weak
  ? "float64"
  : D extends AnyDType
    ? IsAtHand<D> extends true
      ? KindAtHand<D>
      : D
    : Otherwise;

/** The kind for a `dtype` argument, or `Otherwise` where it is left out. */
export type Named<G, D, Otherwise = DefaultFloat> =
  IsConcrete<G, D> extends true
    ? DType extends D
      ? "any"
      : ConcreteNamed<D, Otherwise>
    : Proves<G, D, AnyDType> extends true
      ? Kind<G, D>
      : Proves<G, D, FloatDType | undefined> extends true
        ? FloatDType | Otherwise
        : "any";

/** On the way there are two more: `"counted"` for bools with plain integers, and `"mixed"` for int32 with uint32. */
type Higher<Both> = "float64" extends Both
  ? "float64"
  : "float32" extends Both
    ? "float32"
    : "weak" extends Both
      ? "plainInteger" extends Both
        ? "weak"
        : DefaultFloat
      : "mixed" extends Both
        ? "mixed"
        : "int32" extends Both
          ? "uint32" extends Both
            ? "mixed"
            : "int32"
          : "uint32" extends Both
            ? "uint32"
            : "counted";

type HigherComplex<Both> = [Extract<Both, "complex128" | "float64">] extends [never] ? "complex64" : "complex128";

/** A narrow dtype beside another kind. */
type BesideNarrow<N, K> = N extends HalfDType
  ? K extends FloatDType
    ? K
    : K extends HalfDType
      ? "float32"
      : N
  : K extends "bool" | "plainInteger" | "counted"
    ? N
    : K extends "weak"
      ? DefaultFloat
      : [N, K] extends ["int8", "uint32"]
        ? "mixed int8"
        : K extends "int8" | "uint8"
          ? "mixed bytes"
          : K;

type Rarer<A, B> = [Extract<A | B, ComplexDType>] extends [never]
  ? A extends NarrowDType
    ? BesideNarrow<A, B>
    : BesideNarrow<B, A>
  : HigherComplex<A | B>;

type Table<A, B> = A extends unknown
  ? B extends A
    ? A
    : [A | B] extends [DType | "plainInteger" | "weak" | "counted" | "mixed"]
      ? Higher<A | B>
      : Rarer<A, B>
  : never;

/** A generic dtype comes through if each dtype that it may be does. `Outcomes` has a `[from, to]` for each. */
type Through<A extends Generic, Outcomes extends [unknown, unknown]> =
  Is<Changed<Outcomes>, never> extends true ? A : DType extends A["among"] ? "any" : Outcomes[1];
type Changed<Outcome> = Outcome extends [infer From, infer To] ? ([To] extends [From] ? never : From) : never;

type Beside<Among, B> = Among extends unknown ? [Among, Among extends "any" ? Among : Table<Among, B>] : never;

/** The kind that two kinds meet in. */
export type Meet<A, B> = "any" extends A | B
  ? "any"
  : A extends Generic
    ? B extends Generic
      ? Same<A, A, B> extends true
        ? A
        : [A["among"] | B["among"]] extends [FloatDType]
          ? A | B
          : "any"
      : Through<A, Beside<A["among"], B>>
    : B extends Generic
      ? Through<B, Beside<B["among"], A>>
      : Table<A, B>;

/** The kind that a list of kinds meets in. */
export type MeetAll<Kinds> = Kinds extends [infer A, infer B, ...infer Rest]
  ? MeetAll<[Meet<A, B>, ...Rest]>
  : Kinds extends [infer Only]
    ? Only
    : Kinds extends (infer Each)[]
      ? Meet<Each, Each>
      : never;

type Settled<K> = K extends "counted" ? "int32" : K extends "plainInteger" ? "weak" : K;
type Integral<K, OnBools> = K extends "bool"
  ? OnBools
  : K extends FloatDType | HalfDType | "weak"
    ? Fault<"needs integers or bools">
    : Real<K, Settled<K>>;

type Real<K, Then> = K extends ComplexDType ? Fault<`needs real numbers, got ${K}`> : Then;
type Part<K> = K extends "complex64" ? "float32" : K extends "complex128" ? "float64" : K;
type Inexact<K> = K extends FloatDType | HalfDType | ComplexDType | "plainInteger" | "weak" ? Settled<K> : DefaultFloat;

/** What each family of functions makes of the kind `K` that its operands meet in. */
interface Rules<K> {
  same: Settled<K>;
  /** Plain numbers alone give the default float. */
  strong: K extends "plainInteger" | "weak" ? DefaultFloat : Settled<K>;
  signed: K extends "bool" ? Fault<"does not take bool"> : Settled<K>;
  counting: K extends "bool" ? "int32" : Settled<K>;
  summing: K extends "bool" | "int8" ? "int32" : K extends "uint8" ? "uint32" : Settled<K>;
  float: Inexact<K>;
  ordered: Real<K, Settled<K>>;
  realFloat: Real<K, Inexact<K>>;
  realCounting: K extends "bool" ? "int32" : Real<K, Settled<K>>;
  comparison: Real<K, "bool">;
  /** The real part of a complex number, or its modulus. */
  part: Part<Settled<K>>;
  floatPart: Part<Inexact<K>>;
  complex: K extends ComplexDType
    ? Fault<`the parts must be real, got ${K}`>
    : HigherComplex<K | (K extends "float32" ? never : DefaultFloat)>;
  bitwise: Integral<K, "bool">;
  shift: Integral<K, "int32">;
  test: "bool";
  position: "int32";
}

export type Rule = keyof Rules<unknown>;

interface Mixtures {
  mixed: "int32 and uint32";
  "mixed int8": "int8 and uint32";
  "mixed bytes": "int8 and uint8";
}

type Applied<R extends Rule, K> = K extends keyof Mixtures ? Fault<`${Mixtures[K]} have no common dtype`> : Rules<K>[R];
type Outcomes<R extends Rule, Among> = Among extends unknown
  ? [Among, Among extends "any" ? Among : Applied<R, Among>]
  : never;

/** The kind of a result, or a fault. An unknown dtype stays unknown, so code that ignores dtypes never meets one. */
export type Promoted<R extends Rule, K> = K extends "any" | Generic
  ? R extends "test" | "comparison" | "position"
    ? Rules<K>[R]
    : R extends "complex"
      ? ComplexDType
      : K extends Generic
        ? Through<K, Outcomes<R, K["among"]>>
        : "any"
  : Applied<R, K>;

type Written<K, E> = K extends "weak" | "plainInteger"
  ? E extends []
    ? Weak
    : DefaultFloat
  : K extends Generic<infer D>
    ? D
    : K;

/** The dtype of an array of this kind with the entries `E`. Only a scalar can be weak. */
export type DTypeFor<K, E> = "any" extends K ? DType : Written<K, E>;

/** A fault where a value of kind `K` cannot be written into an array of kind `Into`. `X` is the value's type. */
export type Storable<K, Into, X> = Into extends "int32" | "uint32" | "int8" | "uint8" | "bool"
  ? K extends
      | Exclude<
          AnyDType,
          Into | "bool" | (Into extends "int32" ? "int8" | "uint8" : Into extends "uint32" ? "uint8" : never)
        >
      | "weak"
    ? Fault<`cannot write ${K extends "weak" ? Fraction<X> : K} into an array of ${Into}`>
    : null
  : [K, Into] extends [ComplexDType, FloatDType | HalfDType]
    ? Fault<`cannot write ${K & string} into an array of ${Into & string}`>
    : null;
type Fraction<X> = X extends number ? X : "a fraction";

/** A fault where elements of kind `K` cannot be indices. */
export type Indexable<K> = K extends FloatDType | HalfDType | ComplexDType | "bool"
  ? Fault<`needs int32 or uint32 indices, got ${K}`>
  : K extends Generic<unknown, FloatDType>
    ? Fault<"needs int32 or uint32 indices">
    : null;
