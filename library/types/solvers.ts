/** The types of the solvers and of sparse matrices. */
import type { NDArray } from "../../core/ndarray.js";
import type { AxesOf } from "../../core/types/arguments.js";
import type { Run, Show, Unknown } from "../../core/types/axes.js";
import type { Sealed } from "../../core/types/proof.js";
import type { Arrays, MapLeaves } from "../../core/types/tree.js";
import type { Fault, Verdict } from "../../core/types/verdict.js";
import type { Lift } from "../../transforms/types/vmap.js";

type WithAnyRows<E> = [Extract<E[number & keyof E], Run>] extends [never]
  ? E extends [unknown]
    ? [number]
    : E extends [unknown, infer Columns]
      ? [number, Columns]
      : Fault<`needs a vector or a matrix, got shape ${Show<E>}`>
  : Unknown;

export type SparseProduct<G, X> = Verdict<"sparse.matmul", WithAnyRows<AxesOf<G, X>>, "any">;

/** Where a solver that runs inside transforms ended. */
export interface Converged<X> {
  /** The solution, or NaN throughout if there is none. */
  readonly x: X;
  readonly converged: NDArray<[], "bool">;
  readonly iterations: NDArray<[], "int32">;
}

/** The tree `Y` with a leading axis as long as the times `Ts`. */
export type Trajectory<G, Y, Ts> = Sealed<
  MapLeaves<G, Arrays<G, Y>, Lift<0, Ts extends NDArray<readonly [infer Length extends number]> ? Length : number>>,
  G
>;
