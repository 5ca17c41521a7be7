import { hasTangent } from "../../core/dtype.js";
import { DTypeError } from "../../core/errors.js";
import { runsOf } from "../../core/mask.js";
import { FRACTION, wrap } from "../../core/operand.js";
import { checkFlag, checkOptions } from "../../core/options.js";
import { showType } from "../../core/shape.js";
import { leafPaths, unflatten } from "../../core/tree.js";
import { checkSize } from "../../core/typing.js";
import { forwardJacobian, reverseJacobian } from "../jacobian.js";
import { derivedFrom } from "../print/lineage.js";
import { stage } from "../stage/stage.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Tree } from "../../core/types/tree.js";
import type { NoOptions, Options } from "../../core/types/verdict.js";
import type { BesideAux, Jacobian, JacobianFault, Mode, WithoutAux } from "../types/derivative.js";
import type { ArgnumsOf, FittingArguments, Selected, Unless } from "../types/function.js";
import {
  checkArgnums,
  checkChunkSize,
  checkHolomorphy,
  differentiated,
  withProducts,
  type Argnums,
  type HolomorphicOption,
  type StrictOption,
} from "./arguments.js";
import {
  checkFunction,
  checkPair,
  childTypes,
  rebuild,
  traceTrees,
  type TreeFunction,
  type TreeType,
} from "./boundary.js";

export interface JacobianOptions extends StrictOption, HolomorphicOption {
  /** Which argument to differentiate by, or a list of them for a list of Jacobians. The first, by default. */
  readonly argnums?: Argnums;
  /** Whether the function returns `[out, aux]`, where `aux` is any tree. The result is then `[derivative, aux]`. */
  readonly hasAux?: boolean;
  /** The most directions to compute at once, which bounds memory. All of them, by default. */
  readonly chunkSize?: number;
}

type Derivative = (...args: unknown[]) => unknown;

function checkTypes(caller: string, by: TreeType, { def, leaves }: TreeType): void {
  const stray = leaves.findIndex(({ dtype }) => !hasTangent(dtype));
  if (stray >= 0) {
    const path = leafPaths(def, "result")[stray];
    throw new DTypeError(`${caller}: ${path} should be a float, but is ${showType(leaves[stray])}`);
  }
  for (const out of leaves) for (const arg of by.leaves) checkSize(caller, [...out.shape, ...arg.shape]);
}

/** The result's tree, with the arguments' tree of blocks at each leaf. */
function jacobian(caller: string, mode: Mode, f: TreeFunction, options: JacobianOptions | undefined): Derivative {
  checkFunction(caller, f);
  const { argnums = 0, ...given } = checkOptions(caller, options, [
    "argnums",
    "hasAux",
    "chunkSize",
    "strict",
    "holomorphic",
  ]);
  checkArgnums(caller, "argnums", argnums);
  const [hasAux, strict] = (["hasAux", "strict"] as const).map((name) => checkFlag(caller, name, given[name]));
  const chunkSize = checkChunkSize(caller, given.chunkSize);
  return derivedFrom(caller, f, (...args) => {
    const by = differentiated(caller, args, argnums);
    const traced = traceTrees(caller, by.leaves, (inputs) => {
      const result = by.call(f, inputs, strict);
      return hasAux ? checkPair(caller, "[out, aux], as hasAux is set", result) : [result, null];
    });
    const [outType, auxType] = childTypes(traced.result);
    checkTypes(caller, by, outType);
    const sides = { argument: by.leaves, result: outType.leaves };
    checkHolomorphy(caller, given.holomorphic, mode === "forward" ? "argument" : "result", sides);
    const [count, width] = [outType.leaves.length, by.leaves.length];
    const rewrite = withProducts(caller, strict, {
      key: `${mode} jacobian ${count} ${chunkSize}`,
      apply: (closure, values) =>
        (mode === "forward" ? forwardJacobian : reverseJacobian)(closure, values, count, chunkSize),
    });
    const [blocks, aux] = runsOf(stage(caller, traced, by.values, rewrite), count * width);
    const rows = outType.leaves.map((out, i) =>
      by.leaves.map((arg, j) => wrap(blocks[i * width + j], (mode === "forward" ? out : arg).weakness && FRACTION)),
    );
    const tree = unflatten(
      outType.def,
      rows.map((row) => unflatten(by.def, row)),
    );
    return hasAux ? [tree, rebuild(auxType, aux)] : tree;
  });
}

/**
 * The Jacobian, of shape `[...out, ...in]`, as `vmap` over `grad`. Best where there are fewer outputs than inputs.
 * @example jacrev(square)(array([1, 2])); // [[2, 0], [0, 4]]
 */
export function jacrev<
  Args extends readonly unknown[] = NDArray[],
  R extends Tree = Tree,
  const O extends JacobianOptions = NoOptions,
  G = unknown,
>(
  this: Unless<"jacrev", JacobianFault<G, Args, R, O>, unknown>,
  f: (...args: Args) => R,
  options?: Options<G, "jacrev", O, JacobianOptions>,
): (
  ...args: FittingArguments<G, Args>
) => BesideAux<G, R, O, Jacobian<WithoutAux<G, R, O>, Selected<Args, ArgnumsOf<G, O>>, "reverse">>;
export function jacrev(f: TreeFunction, options?: JacobianOptions): Derivative {
  return jacobian("jacrev", "reverse", f, options);
}

/**
 * The Jacobian, of shape `[...out, ...in]`, as `vmap` over `jvp`. Best where there are fewer inputs than outputs.
 * @example jacfwd(square)(array([1, 2])); // [[2, 0], [0, 4]]
 */
export function jacfwd<
  Args extends readonly unknown[] = NDArray[],
  R extends Tree = Tree,
  const O extends JacobianOptions = NoOptions,
  G = unknown,
>(
  this: Unless<"jacfwd", JacobianFault<G, Args, R, O>, unknown>,
  f: (...args: Args) => R,
  options?: Options<G, "jacfwd", O, JacobianOptions>,
): (
  ...args: FittingArguments<G, Args>
) => BesideAux<G, R, O, Jacobian<WithoutAux<G, R, O>, Selected<Args, ArgnumsOf<G, O>>, "forward">>;
export function jacfwd(f: TreeFunction, options?: JacobianOptions): Derivative {
  return jacobian("jacfwd", "forward", f, options);
}

/**
 * The second derivatives, of shape `[...out, ...in, ...in]`, as `jacfwd` of `jacrev`.
 * @example hessian((x) => prod(x))(array([1, 2])); // [[0, 1], [1, 0]]
 */
export function hessian<
  Args extends readonly unknown[] = NDArray[],
  R extends Tree = Tree,
  const O extends JacobianOptions = NoOptions,
  G = unknown,
>(
  this: Unless<"hessian", JacobianFault<G, Args, R, O>, unknown>,
  f: (...args: Args) => R,
  options?: Options<G, "hessian", O, JacobianOptions>,
): (
  ...args: FittingArguments<G, Args>
) => BesideAux<
  G,
  R,
  O,
  Jacobian<
    Jacobian<WithoutAux<G, R, O>, Selected<Args, ArgnumsOf<G, O>>, "reverse">,
    Selected<Args, ArgnumsOf<G, O>>,
    "forward"
  >
>;
export function hessian(f: TreeFunction, options?: JacobianOptions): Derivative {
  return jacobian("hessian", "forward", jacobian("hessian", "reverse", f, options), options);
}
