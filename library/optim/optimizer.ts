/** From a formula for one leaf to a pure pair of functions over trees. */
import { computeDTypeOf, TRAITS } from "../../core/dtype.js";
import { describeValue, DTypeError, ShapeError } from "../../core/errors.js";
import { conj, zeros } from "../../core/index.js";
import { NDArray } from "../../core/ndarray.js";
import { checkOperand, valueAs, valueOf, wrap, type Operand } from "../../core/operand.js";
import { convert, zeros as zerosOf } from "../../core/operations.js";
import { isPlainObject } from "../../core/options.js";
import { showShape } from "../../core/shape.js";
import { mapTrees } from "../../core/tree.js";
import { rebuild, valuesLike, valuesOf, type TreeType } from "../../transforms/api/boundary.js";
import { fused } from "../fused.js";
import { checkSetting, NON_NEGATIVE } from "../settings.js";
import type { Arrays } from "../../core/types/tree.js";
import { flattenFloats } from "../ravel.js";
import type { Schedule } from "./schedules.js";

/** A tree of arrays, so it can be a loop's carry, an argument of `jit`, or saved. */
export type OptimizerState<P> = {
  /** The number of updates made. */
  readonly step: NDArray<[], "int32">;
  /** The running averages that the rule keeps, each a tree like the parameters, but with float32 for their halves. */
  readonly moments: readonly P[];
};

/** An update rule. Both functions are pure, and work inside `jit`, `scan`, `vmap` and `grad`. */
export interface Optimizer {
  readonly init: <P, G = unknown>(params: P) => OptimizerState<Arrays<G, P>>;
  readonly update: <P, G = unknown>(
    params: P,
    grads: NoInfer<P | Arrays<G, P>>,
    state: NoInfer<OptimizerState<P | Arrays<G, P>>>,
  ) => [params: Arrays<G, P>, state: OptimizerState<Arrays<G, P>>];
}

/** A number, a scalar array or a schedule. */
export type LearningRate = Operand | Schedule;

/** What a rule knows of one leaf, in the dtype that it is computed in. The count and the settings are real. */
interface Leaf<Name extends string> {
  readonly param: NDArray;
  /** The way uphill, which is the conjugate of a complex gradient. */
  readonly grad: NDArray;
  readonly moments: readonly NDArray[];
  /** The number of this update, from 1. */
  readonly count: NDArray;
  readonly settings: Readonly<Record<Name, NDArray>>;
}

/** Gives what the learning rate multiplies, and the new moments. */
type Rule<Name extends string> = (leaf: Leaf<Name>) => [direction: NDArray, ...moments: NDArray[]];

/** Gives the new parameter and moments. */
type Formula<Name extends string> = (leaf: Leaf<Name>, rate: NDArray) => NDArray[];

/** Settings are arguments, so that a new optimiser or a new learning rate compiles nothing. */
export const compiled = <Name extends string>(rule: Rule<Name>): Formula<Name> =>
  fused((leaf: Leaf<Name>, rate: NDArray): NDArray[] => {
    const [direction, ...moments] = rule({ ...leaf, grad: conj(leaf.grad), count: leaf.count.astype(rate.dtype) });
    return [leaf.param.sub(direction.mul(rate)), ...moments];
  });

/** An average of squared gradients would underflow in a half. */
const momentType = ({ def, leaves }: TreeType): TreeType => ({
  def,
  leaves: leaves.map((leaf) => ({ ...leaf, dtype: computeDTypeOf(leaf.dtype) })),
});

function checkRate(caller: string, given: unknown): Operand {
  if (typeof given === "number") return checkSetting(caller, "the learning rate", given, NON_NEGATIVE);
  const rate = checkOperand(caller, given, "the learning rate");
  const { shape } = valueOf(rate);
  if (shape.length === 0) return rate;
  throw new ShapeError(`${caller}: the learning rate must be a scalar, got shape ${showShape(shape)}`);
}

function checkState(caller: string, state: unknown, count: number): OptimizerState<unknown> {
  const { step, moments } = isPlainObject(state) ? state : { step: null, moments: null };
  if (step instanceof NDArray && Array.isArray(moments) && moments.length === count) return { step, moments };
  throw new DTypeError(
    `${caller}: update takes (params, grads, state), with the state from this optimiser's init, but got ${describeValue(state)}`,
  );
}

export function optimizer<Name extends string>(
  caller: string,
  learningRate: LearningRate,
  formula: Formula<Name>,
  momentCount: number,
  numbers: Readonly<Record<Name, number>>,
): Optimizer {
  if (typeof learningRate !== "function") checkRate(caller, learningRate);
  const init = (params: unknown): OptimizerState<unknown> => {
    const type = momentType(flattenFloats(caller, "params", params));
    const moments = Array.from({ length: momentCount }, () => rebuild(type, type.leaves.map(zerosOf)));
    return { step: zeros([], { dtype: "int32" }), moments };
  };
  const update = (params: unknown, grads: unknown, state: unknown): [unknown, OptimizerState<unknown>] => {
    const flat = flattenFloats(caller, "params", params);
    const ofMoments = momentType(flat);
    const like = (root: string, type: TreeType, tree: unknown): NDArray[] =>
      valuesLike(caller, root, type, tree).map((value) => wrap(value));
    const { step, moments } = checkState(caller, state, momentCount);
    const slopes = like("grads", flat, grads);
    const averages = moments.map((tree, i) => like(`state.moments[${i}]`, ofMoments, tree));
    const rate = checkRate(caller, typeof learningRate === "function" ? learningRate(step) : learningRate);
    const count = step.add(1);
    const results = valuesOf(flat).map((param, i) => {
      const cast = (x: Operand): NDArray => wrap(valueAs(caller, x, TRAITS[param.dtype].compute));
      const settings = mapTrees((x) => cast(x as number), numbers) as Record<Name, NDArray>;
      return formula(
        { param: wrap(param), grad: slopes[i], moments: averages.map((each) => each[i]), count, settings },
        cast(rate),
      );
    });
    const treeAt = (place: number, type: TreeType): unknown =>
      rebuild(
        type,
        results.map((result, i) => convert(valueOf(result[place]), type.leaves[i].dtype)),
      );
    return [treeAt(0, flat), { step: count, moments: moments.map((_, i) => treeAt(i + 1, ofMoments)) }];
  };
  return { init, update } as Optimizer;
}
