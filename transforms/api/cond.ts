import { isFloat } from "../../core/dtype.js";
import { ShapeError } from "../../core/errors.js";
import type { Graph } from "../../core/graph.js";
import { checkOperand, fitCheck, valueOf, type Operand } from "../../core/operand.js";
import { convert } from "../../core/operations.js";
import { sameShape, showType } from "../../core/shape.js";
import { bind, buildGraph, inline, type Value } from "../../core/trace.js";
import { checkStructure, leafPaths } from "../../core/tree.js";
import type { Annotated } from "../../core/types/agree.js";
import type { Tree } from "../../core/types/tree.js";
import { checkSources, FRACTION, type Weakness } from "../../core/weakness.js";
import { takingAll } from "../nesting.js";
import type { Adopted, AnnotationFault, BranchFault, Returned, Operands, ScalarFault } from "../types/control.js";
import type { Callback, Unless } from "../types/function.js";
import { checkFunction, invoke, mismatchError, rebuild, staged, traceTrees } from "./boundary.js";
import type { LeafType, Traced, TreeFunction, TreeType } from "./boundary.js";

/** A scalar as a bool. A number is true unless it is 0. */
export function predicateOf(caller: string, what: string, given: unknown): Value {
  const value = valueOf(checkOperand(caller, given, what));
  if (value.shape.length === 0) return convert(value, "bool");
  throw new ShapeError(
    `${caller}: ${what} should be a scalar, but is ${showType(value)}; reduce it with any or all, or use where`,
  );
}

const either = (a: Weakness, b: Weakness): Weakness =>
  a.isInteger && b.isInteger
    ? { isInteger: true, sources: [...new Set([a, b].flatMap(({ sources = [] }) => sources))] }
    : FRACTION;

/** The type that both branches' results have, once a plain number has taken the dtype that the other branch gives. */
function commonType(onTrue: TreeType, onFalse: TreeType): TreeType {
  const { def } = onTrue;
  checkStructure("cond", "the false branch's result", def, onFalse.def);
  const givesWay = (weak: LeafType, other: LeafType): boolean =>
    weak.weakness !== undefined && (isFloat(other.dtype) || (weak.weakness.isInteger && other.dtype !== "bool"));
  const leaves = onTrue.leaves.map((a, i) => {
    const b = onFalse.leaves[i];
    if (a.weakness && b.weakness) return { ...a, weakness: either(a.weakness, b.weakness) };
    if (sameShape(a.shape, b.shape) && (a.dtype === b.dtype || givesWay(a, b) || givesWay(b, a)))
      return a.weakness ? b : a;
    const types = `${showType(a)} in the true branch and ${showType(b)} in the false one`;
    throw mismatchError(a, b, `cond: ${leafPaths(def, "result")[i]} is ${types}; the branches must agree`);
  });
  return { def, leaves };
}

/** Throws if a plain number that a branch returned is outside the integer dtype that it is about to take. */
function checkNumbersFit(branch: TreeType, { leaves }: TreeType): void {
  branch.leaves.forEach(({ weakness }, i) => {
    if (!isFloat(leaves[i].dtype)) checkSources(weakness?.sources ?? [], fitCheck("cond", leaves[i].dtype));
  });
}

/**
 * `onTrue(...operands)` if the scalar `pred` holds, and otherwise `onFalse(...operands)`. Both are traced, and one runs.
 * @example cond(greater(2, 1), (x) => neg(x), (x) => x, array([1, 2])); // [-1, -2]
 */
export function cond<
  Pred extends Operand,
  Given extends Tree[],
  A extends Tree,
  B extends Tree,
  OwnA extends readonly unknown[] = unknown[],
  OwnB extends readonly unknown[] = unknown[],
  G = unknown,
>(
  pred: Unless<
    "cond",
    | ScalarFault<G, Pred, "pred">
    | BranchFault<G, A, B>
    | AnnotationFault<G, OwnA, Given>
    | AnnotationFault<G, OwnB, Given>,
    Pred
  >,
  onTrue: Callback<Annotated<Operands<G, Given>, OwnA>, A>,
  onFalse: Callback<Annotated<Operands<G, Given>, OwnB>, B>,
  ...operands: Given
): Adopted<G, Returned<G, A, OwnA, Given>, Returned<G, B, OwnB, Given>>;
export function cond(pred: unknown, onTrue: TreeFunction, onFalse: TreeFunction, ...operands: unknown[]): unknown {
  checkFunction("cond", onTrue, "onTrue");
  checkFunction("cond", onFalse, "onFalse");
  return staged("cond", () => {
    const predicate = predicateOf("cond", "pred", pred);
    const [a, b] = [onTrue, onFalse].map((branch) => traceTrees("cond", [], () => invoke("cond", branch, operands)));
    const result = commonType(a.result, b.result);
    for (const branch of [a, b]) checkNumbersFit(branch.result, result);
    const captured = [...new Set([...a.captured, ...b.captured])];
    const widened = (branch: Traced): Graph =>
      buildGraph(captured, (inputs) =>
        inline(takingAll(captured, branch), inputs).map((output, i) => convert(output, result.leaves[i].dtype)),
      );
    return rebuild(result, bind({ name: "cond", onTrue: widened(a), onFalse: widened(b) }, [...captured, predicate]));
  });
}
