/** The types of the linear algebra functions. */
import type { AxesOf, KindOf } from "../../core/types/arguments.js";
import type { Entries, Run, Show, ShowSize, Unified, Unknown } from "../../core/types/axes.js";
import type { Broadcast, BroadcastAll } from "../../core/types/broadcast.js";
import type { Meet, MeetAll, Promoted } from "../../core/types/dtypes.js";
import type { Lesser } from "../../core/types/layout.js";
import type { AtLeast, Concatenated } from "../../core/types/positions.js";
import type { After, ArrayOf, Blamed, Fault, Verdict } from "../../core/types/verdict.js";

/** A stack of matrices, taken apart. */
export interface Stack<Batch = Entries, Rows = unknown, Columns = unknown> {
  batch: Batch;
  rows: Rows;
  columns: Columns;
}

/** The entries `E` as a `Stack`, or a fault. Where a run hides the last two axes, nothing is known. */
export type AsStack<E> =
  AtLeast<E, 2> extends infer Enough extends Fault
    ? Enough
    : E extends [...infer Batch, infer Rows, infer Columns]
      ? [Extract<Rows | Columns, Run>] extends [never]
        ? Stack<Batch, Rows, Columns>
        : Stack<Unknown, number, number>
      : Stack<Unknown, number, number>;

type AsSquare<E> =
  AsStack<E> extends Stack<infer Batch, infer Rows, infer Columns>
    ? Unified<Rows, Columns> extends null
      ? Fault<`needs square matrices, got shape ${Show<E>}`>
      : Stack<Batch, Rows, Columns>
    : AsStack<E>;

/** The entries of each result that a stack may have. */
type Parts<S> =
  S extends Stack<infer Batch extends Entries, infer M, infer N>
    ? {
        scalar: Batch;
        same: [...Batch, M, N];
        transposed: [...Batch, N, M];
        left: [...Batch, M, Lesser<M, N>];
        values: [...Batch, Lesser<M, N>];
        right: [...Batch, Lesser<M, N>, N];
      }
    : never;

type Floats<G, A> = Promoted<"float", KindOf<G, A>>;
type Part<S, Name, K> = ArrayOf<Parts<S>[Name & keyof Parts<S>], K>;

/** The verdict on a function of the stack `S` that gives the part `Names`, or a list of those parts. */
type Gives<Caller extends string, S, K, Names> = [S] extends [Fault]
  ? Blamed<Caller, S>
  : Names extends string
    ? Part<S, Names, K>
    : { [I in keyof Names]: Part<S, Names[I], K> };

type OfSquare<G, Caller extends string, A, Names> = Gives<Caller, AsSquare<AxesOf<G, A>>, Floats<G, A>, Names>;
type OfAny<G, Caller extends string, A, Names> = Gives<Caller, AsStack<AxesOf<G, A>>, Floats<G, A>, Names>;

export type SameSquare<G, Caller extends string, A> = OfSquare<G, Caller, A, "same">;
export type Det<G, Caller extends string, A> = OfSquare<G, Caller, A, "scalar">;
export type Slogdet<G, A> = OfSquare<G, "linalg.slogdet", A, [sign: "scalar", logAbs: "scalar"]>;
export type Eigh<G, A> = OfSquare<G, "linalg.eigh", A, [values: "values", vectors: "same"]>;
export type Qr<G, A> = OfAny<G, "linalg.qr", A, [q: "left", r: "right"]>;
export type Svd<G, A> = OfAny<G, "linalg.svd", A, [u: "left", s: "values", vt: "right"]>;
export type Eigvalsh<G, A> = OfSquare<G, "linalg.eigvalsh", A, "values">;
export type Svdvals<G, A> = OfAny<G, "linalg.svdvals", A, "values">;
export type MatrixPower<G, A> = Gives<
  "linalg.matrixPower",
  AsSquare<AxesOf<G, A>>,
  Promoted<"counting", KindOf<G, A>>,
  "same"
>;
export type LuFactor<G, A> =
  AsSquare<AxesOf<G, A>> extends infer S
    ? [S] extends [Fault]
      ? Blamed<"linalg.luFactor", S>
      : [lu: Part<S, "same", Floats<G, A>>, pivots: Part<S, "values", "int32">]
    : never;
export type Pinv<G, A> = OfAny<G, "linalg.pinv", A, "transposed">;

type SameRows<M, Has> =
  Unified<M, Has> extends null
    ? Fault<`the matrix has ${ShowSize<M>} rows and the right-hand side ${ShowSize<Has>}`>
    : null;

type Solution<S, B> =
  S extends Stack<infer Batch extends Entries, infer M, infer N>
    ? B extends [infer Only]
      ? Only extends Run
        ? Unknown
        : After<SameRows<M, Only>, [...Batch, N]>
      : AsStack<B> extends Stack<infer Own, infer Has, infer Sides>
        ? After<SameRows<M, Has>, Concatenated<Broadcast<Batch, Own>, [N, Sides]>>
        : AtLeast<B, 1>
    : S;

export type Solved<G, Caller extends string, A, B> = Verdict<
  Caller,
  Solution<Caller extends "linalg.lstsq" ? AsStack<AxesOf<G, A>> : AsSquare<AxesOf<G, A>>, AxesOf<G, B>>,
  Promoted<"float", Meet<KindOf<G, A>, KindOf<G, B>>>
>;

/** The axes before the last, where a run does not hide which that is. */
type Leading<E> = E extends [...infer Batch, infer Last] ? (Last extends Run ? Unknown : Batch) : Unknown;

/** The matrices that three diagonals make. */
type Banded<L, D, U> = After<
  AtLeast<D, 1>,
  BroadcastAll<[Leading<L>, Leading<D>, Leading<U>]> extends infer Batch
    ? After<
        Batch,
        D extends [...unknown[], infer N]
          ? N extends Run
            ? Stack<Batch, number, number>
            : Stack<Batch, N, N>
          : Stack<Batch, number, number>
      >
    : never
>;

export type Tridiagonal<G, L, D, U, B> = Verdict<
  "linalg.solveTridiagonal",
  Solution<Banded<AxesOf<G, L>, AxesOf<G, D>, AxesOf<G, U>>, AxesOf<G, B>>,
  Promoted<"float", MeetAll<[KindOf<G, L>, KindOf<G, D>, KindOf<G, U>, KindOf<G, B>]>>
>;
