/** The types of functions of samples along an axis. */
import type { AxesOf, AxisOption, KindOf, KindBeside, NumberOption, Option } from "./arguments.js";
import type { Subtract } from "./arithmetic.js";
import type { Known, ShowSize, Unified } from "./axes.js";
import type { MeetAll, Promoted } from "./dtypes.js";
import type { Resized } from "./join.js";
import type { Laid } from "./layout.js";
import type { Counts, EntryAt, OneAxis, Position } from "./positions.js";
import type { One, Three } from "./proof.js";
import type { Reduced } from "./reduce.js";
import type { After, Fault, Verdict } from "./verdict.js";

type Shortened<E, P, By> = By extends [infer N] ? Resized<E, P, Subtract<Known<EntryAt<E, P>>, N>> : By;
type Differenced<E, Axis, By> = E extends unknown ? Shortened<E, Position<E, Axis>, By> : never;

export type Diff<G, X, O> = Laid<
  G,
  "diff",
  X,
  Differenced<AxesOf<G, X>, AxisOption<G, O, -1>, Counts<One<Known<NumberOption<G, O, "n", 1>>>, "n">>
>;

export type Trapezoid<G, Y, O> = Verdict<
  "trapezoid",
  Reduced<AxesOf<G, Y>, One<AxisOption<G, O, -1>>, false>,
  Promoted<"float", KindBeside<G, KindBeside<G, KindOf<G, Y>, Option<G, O, "x">>, Option<G, O, "dx">>>
>;

type Table<Knots, Values> = Knots extends [infer M]
  ? Values extends [infer N]
    ? Unified<M, N> extends null
      ? Fault<`there are ${ShowSize<M>} knots and ${ShowSize<N>} values`>
      : null
    : Values
  : Knots;

type Column<G, X> = OneAxis<AxesOf<G, X>, "each of the knots and the values">;

export type Interp<G, X, Knots, Values> = Verdict<
  "interp",
  After<Table<Column<G, Knots>, Column<G, Values>>, AxesOf<G, X>>,
  Promoted<"float", MeetAll<Three<KindOf<G, X>, KindOf<G, Knots>, KindOf<G, Values>>>>
>;
