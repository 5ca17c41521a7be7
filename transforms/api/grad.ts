import { hasTangent } from "../../core/dtype.js";
import { describeValue, DTypeError, ShapeError } from "../../core/errors.js";
import { runsOf } from "../../core/mask.js";
import { isOperand, knownNumber, valueOf, weaknessOf, wrap } from "../../core/operand.js";
import { stopGradient as stopValue } from "../../core/operations.js";
import { checkFlag, checkOptions } from "../../core/options.js";
import { showType } from "../../core/shape.js";
import { scalarTensor } from "../../core/tensor.js";
import { unflatten } from "../../core/tree.js";
import { derivedFrom } from "../print/lineage.js";
import { gradient } from "../reverse/linearize.js";
import { stage, type Rewrite } from "../stage/stage.js";
import type { Arrays, Tree } from "../../core/types/tree.js";
import type { NoOptions, Options } from "../../core/types/verdict.js";
import type { Grad, GradFault, ValueAndGrad } from "../types/derivative.js";
import type { Traceable, Unless } from "../types/function.js";
import {
  checkArgnums,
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
  flattenArrays,
  leafTypeOf,
  rebuild,
  traceTrees,
  type TreeFunction,
} from "./boundary.js";

export interface GradOptions extends StrictOption, HolomorphicOption {
  /** Which argument to differentiate by, or a list of them for a list of gradients. The first, by default. */
  readonly argnums?: Argnums;
  /** Whether the function returns `[value, aux]`, where `aux` is any tree to be passed out as it is. */
  readonly hasAux?: boolean;
}

function checkScalar(caller: string, value: unknown): unknown {
  const type = isOperand(value) ? leafTypeOf(value) : undefined;
  if (type?.shape.length !== 0) {
    const found = type ? showType(type) : describeValue(value);
    throw new ShapeError(
      `${caller}: the function should return a scalar, but returned ${found}; reduce it with sum, or use jacrev`,
    );
  }
  if (hasTangent(type.dtype)) return value;
  throw new DTypeError(`${caller}: the function should return a float, but returned ${showType(type)}`);
}

/** Gives the gradients and then the outputs from `first` on, so that an unwanted value is never computed. */
const gradientRewrite = (first: number): Rewrite => ({
  key: `grad ${first}`,
  apply: (closure, args) => {
    const [outputs, gradients] = gradient(closure, args);
    return [...gradients, ...outputs.slice(first)];
  },
});

function differentiate(
  caller: string,
  f: TreeFunction,
  options: GradOptions | undefined,
  wantsValue: boolean,
): (...args: unknown[]) => unknown {
  checkFunction(caller, f);
  const { argnums = 0, ...rest } = checkOptions(caller, options, ["argnums", "hasAux", "strict", "holomorphic"]);
  const hasAux = checkFlag(caller, "hasAux", rest.hasAux);
  checkArgnums(caller, "argnums", argnums);
  const rewrite = withProducts(caller, rest.strict, gradientRewrite(wantsValue ? 0 : 1));
  return derivedFrom(caller, f, (...args) => {
    const by = differentiated(caller, args, argnums);
    const traced = traceTrees(caller, by.leaves, (inputs) => {
      const result = by.call(f, inputs, rest.strict);
      const [value, aux] = hasAux ? checkPair(caller, "[value, aux], as hasAux is set", result) : [result, null];
      return [checkScalar(caller, value), aux];
    });
    checkHolomorphy(caller, rest.holomorphic, "result", { argument: by.leaves, result: [traced.result.leaves[0]] });
    const [gradients, outputs] = runsOf(stage(caller, traced, by.values, rewrite), by.leaves.length);
    const [value, aux] = rebuild(
      traced.result,
      wantsValue ? outputs : [traced.graph.outputs[0], ...outputs],
    ) as unknown[];
    const tree = rebuild(by, gradients);
    return wantsValue ? [hasAux ? [value, aux] : value, tree] : hasAux ? [tree, aux] : tree;
  });
}

/**
 * The gradient of a function with a scalar result: dense, and shaped like the argument.
 * @example grad((x) => sum(square(x)))(array([1, 2, 3])); // [2, 4, 6]
 */
export function grad<F extends Traceable, const O extends GradOptions = NoOptions, G = unknown>(
  f: Unless<"grad", GradFault<G, F, O>, F>,
  options?: Options<G, "grad", O, GradOptions>,
): Grad<G, F, O>;
export function grad(f: TreeFunction, options?: GradOptions): (...args: unknown[]) => unknown {
  return differentiate("grad", f, options, false);
}

/**
 * `[value, gradient]` from one pass, or `[[value, aux], gradient]` with `hasAux`.
 * @example valueAndGrad((x) => sum(square(x)))(array([1, 2, 3])); // [14, [2, 4, 6]]
 */
export function valueAndGrad<F extends Traceable, const O extends GradOptions = NoOptions, G = unknown>(
  f: Unless<"valueAndGrad", GradFault<G, F, O>, F>,
  options?: Options<G, "valueAndGrad", O, GradOptions>,
): ValueAndGrad<G, F, O>;
export function valueAndGrad(f: TreeFunction, options?: GradOptions): (...args: unknown[]) => unknown {
  return differentiate("valueAndGrad", f, options, true);
}

/**
 * The same values, with no derivative at any order.
 * @example grad((x) => mul(x, stopGradient(x)))(3); // 3
 */
export function stopGradient<T extends Tree, G = unknown>(tree: T): Arrays<G, T>;
export function stopGradient(tree: unknown): unknown {
  const { def, operands } = flattenArrays("stopGradient", "tree", tree);
  return unflatten(
    def,
    operands.map((x) => {
      const known = knownNumber(x);
      return wrap(known === undefined ? stopValue(valueOf(x)) : scalarTensor(known, "float64"), weaknessOf(x));
    }),
  );
}
