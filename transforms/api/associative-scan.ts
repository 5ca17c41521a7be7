import { ShapeError } from "../../core/errors.js";
import { checkAxis } from "../../core/functions/arguments.js";
import { wrap } from "../../core/operand.js";
import { concatenate, reshape, sliceAlong } from "../../core/operations.js";
import { checkFlag, checkOptions } from "../../core/options.js";
import { showType } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";
import { leafPaths, unflatten } from "../../core/tree.js";
import type { Tree } from "../../core/types/tree.js";
import type { NoOptions, Options } from "../../core/types/verdict.js";
import type { Runs } from "../types/control.js";
import { checkFunction, flattenArrays, invoke, staged, valuesLike, valuesOf } from "./boundary.js";
import type { Flat, TreeFunction } from "./boundary.js";

export interface AssociativeScanOptions {
  /** The axis to go along in every leaf. 0 by default. */
  readonly axis?: number;
  /** Whether to go from the far end. `combine` then gets the later elements first. */
  readonly reverse?: boolean;
}

type Values = readonly Value[];

const CALLER = "associativeScan";

/** `a[0], b[0], a[1], b[1], …` along an axis, where `a` may be one longer. */
function interleaved(a: Value, b: Value, axis: number): Value {
  const pairs = b.shape[axis];
  const halves = [sliceAlong(a, axis, 0, pairs), b].map((x) => reshape(x, x.shape.toSpliced(axis + 1, 0, 1)));
  const paired = reshape(concatenate(halves, axis + 1), b.shape.with(axis, 2 * pairs));
  return a.shape[axis] === pairs ? paired : concatenate([paired, sliceAlong(a, axis, pairs, 1)], axis);
}

/** The results at odd places are the scan of the pairs, and each even one is the one before it combined with an element. */
function byPairs(combine: (a: Values, b: Values) => Values, xs: Values, axes: readonly number[]): Values {
  const length = xs[0]?.shape[axes[0]] ?? 0;
  if (length < 2) return xs;
  const part = (values: Values, start: number, count: number, step: number): Values =>
    values.map((x, i) => sliceAlong(x, axes[i], start, count, step));
  const [pairs, laterEvens] = [length >> 1, (length - 1) >> 1];
  const odd = byPairs(combine, combine(part(xs, 0, pairs, 2), part(xs, 1, pairs, 2)), axes);
  const later = laterEvens > 0 ? [combine(part(odd, 0, laterEvens, 1), part(xs, 2, laterEvens, 2))] : [];
  return part(xs, 0, 1, 1).map((first, i) =>
    interleaved(concatenate([first, ...later.map((values) => values[i])], axes[i]), odd[i], axes[i]),
  );
}

/** The axis in each leaf, along which all must be equally long. */
function axesIn({ def, leaves }: Flat, axis: number): number[] {
  const axes = leaves.map(({ shape }) => checkAxis(CALLER, axis, shape));
  const odd = leaves.findIndex(({ shape }, i) => shape[axes[i]] !== leaves[0].shape[axes[0]]);
  if (odd < 0) return axes;
  const [a, b] = [0, odd].map((i) => `${leafPaths(def, "xs")[i]} is ${showType(leaves[i])}`);
  throw new ShapeError(`${CALLER}: lengths along axis ${axis} differ: ${a}, and ${b}`);
}

/**
 * The running combinations of `xs` along an axis, in logarithmic depth. `combine` must be associative. It gets two
 * trees like `xs` with fewer elements along that axis, and combines them place by place.
 * @example associativeScan((a, b) => maximum(a, b), array([1, 3, 2, 5])); // [1, 3, 3, 5]
 */
export function associativeScan<Xs extends Tree, const O extends AssociativeScanOptions = NoOptions, G = unknown>(
  combine: (a: Runs<G, Xs>, b: Runs<G, Xs>) => Tree,
  xs: Xs,
  options?: Options<G, "associativeScan", O, AssociativeScanOptions>,
): Xs;
export function associativeScan(combine: TreeFunction, xs: unknown, options?: AssociativeScanOptions): unknown {
  checkFunction(CALLER, combine, "combine");
  const given = checkOptions(CALLER, options, ["axis", "reverse"]);
  const reverse = checkFlag(CALLER, "reverse", given.reverse);
  const flat = flattenArrays(CALLER, "xs", xs);
  const axes = axesIn(flat, given.axis ?? 0);
  const treeOf = (values: Values): unknown =>
    unflatten(
      flat.def,
      values.map((value) => wrap(value)),
    );
  const combined = (a: Values, b: Values): Values =>
    valuesLike(
      CALLER,
      "combine's result",
      flattenArrays(CALLER, "xs", treeOf(a)),
      invoke(CALLER, combine, [a, b].map(treeOf)),
    );
  const ordered = (values: Values): Values =>
    reverse ? values.map((x, i) => sliceAlong(x, axes[i], x.shape[axes[i]] - 1, x.shape[axes[i]], -1)) : values;
  return staged(CALLER, () => treeOf(ordered(byPairs(combined, ordered(valuesOf(flat)), axes))));
}
