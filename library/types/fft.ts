/** The types of the Fourier transforms. */
import type { ComplexDType } from "../../core/dtype.js";
import type { AxesOf, AxisOption, KindOf, NumberOption, Numbers, Option, Sizes } from "../../core/types/arguments.js";
import type { Add, Divide, Multiply, Subtract } from "../../core/types/arithmetic.js";
import type { Blurred, Known } from "../../core/types/axes.js";
import type { Promoted } from "../../core/types/dtypes.js";
import type { Resized } from "../../core/types/join.js";
import type { EntryAt, Position } from "../../core/types/positions.js";
import type { After, Fault, Verdict } from "../../core/types/verdict.js";

export type Way = "fft" | "ifft" | "rfft" | "irfft";

/** How many frequencies a real signal of length `N` has. */
export type Half<N> = Divide<N, 2> extends [infer Quotient, unknown] ? Add<Quotient, 1> : number;

/** The result's entry along an axis that has the entry `Given`, for a signal of length `N`, if that is named. */
type Length<W, Given, N> = W extends "rfft"
  ? Half<Known<N extends null ? Given : N>>
  : N extends null
    ? W extends "irfft"
      ? Multiply<2, Subtract<Known<Given>, 1>>
      : Given
    : N;

type Along<W, E, Axis, N> = Position<E, Axis> extends infer P ? Resized<E, P, Length<W, EntryAt<E, P>, N>> : never;

type Kind<W, K> = W extends "irfft"
  ? Promoted<"floatPart", K>
  : K extends ComplexDType
    ? W extends "rfft"
      ? Fault<`needs real numbers, got ${K}`>
      : K
    : Promoted<"complex", K>;

export type Spectrum<G, W extends Way, X, O> = Verdict<
  `fft.${W}`,
  Along<W, AxesOf<G, X>, AxisOption<G, O, -1>, NumberOption<G, O, "n", null>>,
  Kind<W, KindOf<G, X>>
>;

type Last<List, Otherwise> = List extends null ? Otherwise : List extends [...unknown[], infer Item] ? Item : number;

/** Without `s` only the last of the axes may change its length. */
type AlongSeveral<W, E, Axes, S> = S extends null ? Along<W, E, Last<Axes, -1>, null> : Blurred<E>;

export type Spectra<G, W extends Way, Suffix extends "2" | "n", X, O> = Verdict<
  `fft.${W}${Suffix}`,
  After<
    Position<AxesOf<G, X>, Last<Numbers<G, Option<G, O, "axes">>, Suffix extends "2" ? -2 : -1>>,
    AlongSeveral<W, AxesOf<G, X>, Numbers<G, Option<G, O, "axes">>, Sizes<G, Option<G, O, "s">>>
  >,
  Kind<W, KindOf<G, X>>
>;
