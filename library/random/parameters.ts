/** Draws of the form `(key, ...parameters, shape, options)`. */
import { defaultFloat } from "../../core/default-float.js";
import type { FloatDType } from "../../core/dtype.js";
import { checkShape } from "../../core/functions/arguments.js";
import { checkReal, commonDType, inexact } from "../../core/functions/promotion.js";
import type { NDArray } from "../../core/ndarray.js";
import { valueAs, wrap, type Operand } from "../../core/operand.js";
import { jointShape } from "../../core/operations.js";
import { checkOptions } from "../../core/options.js";
import type { Shape } from "../../core/shape.js";
import type { Checked, NoOptions, Options, Result } from "../../core/types/verdict.js";
import { floatDTypeOf } from "../precision.js";
import type { Parametrised } from "../types/random.js";
import { checkDraw, checkFits, type Draw, type NormalOptions } from "./continuous.js";
import { checkKey, type Key } from "./keys.js";

/** The dtype to draw in, which is by default that of the parameters, and the parameters in it. */
export function parametersOf(
  caller: string,
  given: readonly Operand[],
  options?: NormalOptions,
): [FloatDType, ...NDArray[]] {
  const own = inexact(commonDType(caller, given, defaultFloat()));
  checkReal(caller, own);
  const { dtype } = checkDraw(
    caller,
    [],
    checkOptions(caller, options, ["dtype"]).dtype ?? floatDTypeOf({ dtype: own }),
  );
  return [dtype, ...given.map((x) => wrap(valueAs(caller, x, dtype)))];
}

/** The shape that is given, to which those of the parameters must broadcast, or else the one that they do. */
export function drawnShape(caller: string, given: unknown, own: readonly Shape[]): Shape {
  const joint = jointShape(
    caller,
    own.map((shape) => ({ shape })),
  );
  const shape = checkShape(caller, given ?? joint);
  checkFits(caller, { shape: joint }, shape);
  return shape;
}

/** A draw with one parameter. */
export type OfOne<Caller extends string> = <
  A extends Operand,
  const S extends Shape | number | undefined = undefined,
  const O extends NormalOptions = NoOptions,
  G = unknown,
>(
  key: Key,
  a: A,
  shape?: Checked<S, Parametrised<G, Caller, [A], S, O>>,
  options?: Options<G, Caller, O, NormalOptions>,
) => Result<Parametrised<G, Caller, [A], S, O>>;

/** A draw with two. */
export type OfTwo<Caller extends string> = <
  A extends Operand,
  B extends Operand,
  const S extends Shape | number | undefined = undefined,
  const O extends NormalOptions = NoOptions,
  G = unknown,
>(
  key: Key,
  a: A,
  b: Checked<B, Parametrised<G, Caller, [A, B], S, O>>,
  shape?: S,
  options?: Options<G, Caller, O, NormalOptions>,
) => Result<Parametrised<G, Caller, [A, B], S, O>>;

/** The public function for a formula of `count` parameters. The result suits either signature. */
export const withParameters =
  (caller: string, count: number, formula: (draw: Draw, key: NDArray, ...parameters: NDArray[]) => NDArray) =>
  (key: Key, ...args: unknown[]): never => {
    const given = Array.from({ length: count }, (_, i) => args[i] as Operand);
    const checked = checkKey(caller, key);
    const [dtype, ...parameters] = parametersOf(caller, given, args[count + 1] as NormalOptions | undefined);
    const shape = drawnShape(
      caller,
      args[count],
      parameters.map((each) => each.shape),
    );
    return formula({ shape, dtype }, checked, ...parameters) as never;
  };
