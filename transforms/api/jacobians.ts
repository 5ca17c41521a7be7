import { hasTangent, isComplex } from "../../core/dtype.js";
import { describeValue, DTypeError } from "../../core/errors.js";
import { FRACTION, wrap } from "../../core/operand.js";
import { checkOptions } from "../../core/options.js";
import { showType } from "../../core/shape.js";
import { leafPaths, unflatten } from "../../core/tree.js";
import { forwardJacobian, reverseJacobian } from "../jacobian.js";
import { derivedFrom } from "../print/lineage.js";
import { stage, type Rewrite } from "../stage/stage.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Tree } from "../../core/types/tree.js";
import type { NoOptions, Options } from "../../core/types/verdict.js";
import type { Jacobian, JacobianFault } from "../types/derivative.js";
import type { ArgnumsOf, FittingArguments, Selected, Unless } from "../types/function.js";
import { checkArgnums, differentiated, type Argnums } from "./arguments.js";
import { checkFunction, traceTrees, type TreeFunction } from "./boundary.js";

export interface JacobianOptions {
  /** Which argument to differentiate by, or a list of them for a list of Jacobians. The first, by default. */
  readonly argnums?: Argnums;
}

export interface JacrevOptions extends JacobianOptions {
  /** The most rows to compute at once, which bounds memory. All of them, by default. */
  readonly chunkSize?: number;
}

type Derivative = (...args: unknown[]) => unknown;

const FORWARD: Rewrite = { key: "jacfwd", apply: forwardJacobian };
const reverse = (chunkSize?: number): Rewrite => ({
  key: `jacrev ${chunkSize}`,
  apply: (closure, args) => reverseJacobian(closure, args, chunkSize),
});

/** The result's tree, with the arguments' tree of blocks at each leaf. */
function jacobian(caller: string, f: TreeFunction, argnums: Argnums, rewrite: Rewrite): Derivative {
  checkFunction(caller, f);
  checkArgnums(caller, "argnums", argnums);
  return derivedFrom(caller, f, (...args) => {
    const by = differentiated(caller, args, argnums);
    const traced = traceTrees(caller, by.leaves, (inputs) => by.call(f, inputs));
    const { def, leaves } = traced.result;
    const stray = leaves.findIndex(({ dtype }) => !hasTangent(dtype));
    if (stray >= 0)
      throw new DTypeError(
        `${caller}: ${leafPaths(def, "result")[stray]} should be a float, but is ${showType(leaves[stray])}`,
      );
    // One direction for each element would tell only half of a derivative that is not holomorphic.
    const [side, cure] = rewrite === FORWARD ? ["argument", "differentiate by"] : ["result", "return"];
    if ((rewrite === FORWARD ? by.leaves : leaves).some(({ dtype }) => isComplex(dtype))) {
      throw new DTypeError(`${caller}: needs a real ${side}; ${cure} the real and imaginary parts, or use jvp or vjp`);
    }
    const blocks = stage(caller, traced, by.values, rewrite);
    const rows = leaves.map((out, i) =>
      by.leaves.map((arg, j) =>
        wrap(blocks[i * by.leaves.length + j], (rewrite === FORWARD ? out : arg).weakness && FRACTION),
      ),
    );
    return unflatten(
      def,
      rows.map((row) => unflatten(by.def, row)),
    );
  });
}

/**
 * The Jacobian, of shape `[...out, ...in]`, as `vmap` over `grad`. Best where there are fewer outputs than inputs.
 * @example jacrev(square)(array([1, 2])); // [[2, 0], [0, 4]]
 */
export function jacrev<
  Args extends readonly unknown[] = NDArray[],
  R extends Tree = Tree,
  const O extends JacrevOptions = NoOptions,
  G = unknown,
>(
  this: Unless<"jacrev", JacobianFault<G, Args, R, O>, unknown>,
  f: (...args: Args) => R,
  options?: Options<G, "jacrev", O, JacrevOptions>,
): (...args: FittingArguments<G, Args>) => Jacobian<R, Selected<Args, ArgnumsOf<G, O>>, "reverse">;
export function jacrev(f: TreeFunction, options?: JacrevOptions): Derivative {
  const { argnums = 0, chunkSize } = checkOptions("jacrev", options, ["argnums", "chunkSize"]);
  if (chunkSize !== undefined && !(Number.isInteger(chunkSize) && chunkSize > 0)) {
    throw new DTypeError(`jacrev: chunkSize should be a whole number above 0, but is ${describeValue(chunkSize)}`);
  }
  return jacobian("jacrev", f, argnums, reverse(chunkSize));
}

/**
 * The Jacobian, of shape `[...out, ...in]`, as `vmap` over `jvp`. Best where there are fewer inputs than outputs.
 * @example jacfwd(square)(array([1, 2])); // [[2, 0], [0, 4]]
 */
export function jacfwd<
  Args extends readonly unknown[] = NDArray[],
  R extends Tree = Tree,
  const O extends JacrevOptions = NoOptions,
  G = unknown,
>(
  this: Unless<"jacfwd", JacobianFault<G, Args, R, O>, unknown>,
  f: (...args: Args) => R,
  options?: Options<G, "jacfwd", O, JacobianOptions>,
): (...args: FittingArguments<G, Args>) => Jacobian<R, Selected<Args, ArgnumsOf<G, O>>, "forward">;
export function jacfwd(f: TreeFunction, options?: JacobianOptions): Derivative {
  return jacobian("jacfwd", f, checkOptions("jacfwd", options, ["argnums"]).argnums ?? 0, FORWARD);
}

/**
 * The second derivatives, of shape `[...out, ...in, ...in]`, as `jacfwd` of `jacrev`.
 * @example hessian((x) => prod(x))(array([1, 2])); // [[0, 1], [1, 0]]
 */
export function hessian<
  Args extends readonly unknown[] = NDArray[],
  R extends Tree = Tree,
  const O extends JacrevOptions = NoOptions,
  G = unknown,
>(
  this: Unless<"hessian", JacobianFault<G, Args, R, O>, unknown>,
  f: (...args: Args) => R,
  options?: Options<G, "hessian", O, JacobianOptions>,
): (
  ...args: FittingArguments<G, Args>
) => Jacobian<Jacobian<R, Selected<Args, ArgnumsOf<G, O>>, "reverse">, Selected<Args, ArgnumsOf<G, O>>, "forward">;
export function hessian(f: TreeFunction, options?: JacobianOptions): Derivative {
  const { argnums = 0 } = checkOptions("hessian", options, ["argnums"]);
  return jacobian("hessian", jacobian("hessian", f, argnums, reverse()), argnums, FORWARD);
}
