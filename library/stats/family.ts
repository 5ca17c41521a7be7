/** A distribution's functions, from those of its standard form. */
import { less, log, logicalAnd, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Operand } from "../../core/operand.js";
import { checkOptions } from "../../core/options.js";
import type { Checked, NoOptions, Options, Result } from "../../core/types/verdict.js";
import { fused } from "../fused.js";
import { onElements } from "../special/pieces.js";
import type { Pointwise } from "../types/stats.js";

/** The options of a discrete distribution. */
export interface Location {
  /** What is added to the standard variable: 0 by default. */
  readonly loc?: Operand | undefined;
}

/** The options of a continuous distribution. */
export interface Placement extends Location {
  /** What multiplies the standard variable: 1 by default. */
  readonly scale?: Operand | undefined;
}

/** A function of a point, for a distribution with no parameter but its placement. */
export type OfPoint<Caller extends string> = <X extends Operand, const O extends Placement = NoOptions, G = unknown>(
  x: Checked<X, Pointwise<G, Caller, [X], O>>,
  options?: Options<G, Caller, O, Placement>,
) => Result<Pointwise<G, Caller, [X], O>>;

/** The same with one parameter. */
export type WithParameter<Caller extends string, Known = Placement> = <
  X extends Operand,
  A extends Operand,
  const O extends Partial<Known> = NoOptions,
  G = unknown,
>(
  x: X,
  a: Checked<A, Pointwise<G, Caller, [X, A], O>>,
  options?: Options<G, Caller, O, Known>,
) => Result<Pointwise<G, Caller, [X, A], O>>;

/** The same with two. */
export type WithParameters<Caller extends string, Known = Placement> = <
  X extends Operand,
  A extends Operand,
  B extends Operand,
  const O extends Partial<Known> = NoOptions,
  G = unknown,
>(
  x: X,
  a: A,
  b: Checked<B, Pointwise<G, Caller, [X, A, B], O>>,
  options?: Options<G, Caller, O, Known>,
) => Result<Pointwise<G, Caller, [X, A, B], O>>;

/** A function of the standard variable and then the parameters, all of which it must declare. */
type Standard = (z: NDArray, ...parameters: NDArray[]) => NDArray;

/** How the standard form's function `f` gives that of `loc + scale · z`. */
const PLACED = {
  logpdf: (f, x, loc, scale) => f(x.sub(loc).div(scale)).sub(log(scale)),
  cdf: (f, x, loc, scale) => f(x.sub(loc).div(scale)),
  ppf: (f, p, loc, scale) => f(p).mul(scale).add(loc),
  logpmf: (f, k, loc) => f(k.sub(loc)),
} satisfies Record<string, (f: (z: NDArray) => NDArray, x: NDArray, loc: NDArray, scale: NDArray) => NDArray>;

/** `value`, or NaN unless each of the parameters is above 0. */
export const ifPositive = (parameters: readonly NDArray[], value: NDArray): NDArray =>
  where(
    parameters.map((each): NDArray => less(0, each)).reduce((a, b) => logicalAnd(a, b)),
    value,
    NaN,
  );

/** The public function. The result suits any signature: this is where the typed ones meet the untyped formula. */
export function placed(caller: string, kind: keyof typeof PLACED, standard: Standard): (...args: unknown[]) => never {
  const formula = fused((loc: NDArray, scale: NDArray, x: NDArray, ...parameters: NDArray[]): NDArray =>
    ifPositive(
      [scale],
      PLACED[kind]((z) => standard(z, ...parameters), x, loc, scale),
    ),
  );
  return (...args) => {
    const operands = Array.from({ length: standard.length }, (_, i) => args[i] as Operand);
    const options = args[standard.length] as Placement | undefined;
    const { loc = 0, scale = 1 } = checkOptions(caller, options, kind === "logpmf" ? ["loc"] : ["loc", "scale"]);
    return onElements(caller, [...operands, loc, scale], (...floats) =>
      formula(floats.at(-2)!, floats.at(-1)!, floats[0], ...floats.slice(1, -2)),
    ) as never;
  };
}
