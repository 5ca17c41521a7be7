import { isInexact, isInteger } from "../../core/dtype.js";
import { describeValue, DTypeError, ShapeError } from "../../core/errors.js";
import {
  checkNumber,
  checkOperand,
  fitCheck,
  knownNumber,
  valueOf,
  weaknessOf,
  type Operand,
} from "../../core/operand.js";
import { apply, convert, literal, seeded } from "../../core/operations.js";
import { sameShape, showType } from "../../core/shape.js";
import { inline, type Value } from "../../core/trace.js";
import { checkStructure, leafPaths } from "../../core/tree.js";
import type { Annotated } from "../../core/types/agree.js";
import type { Arrays, Tree } from "../../core/types/tree.js";
import { checkSources, FRACTION, type Weakness } from "../../core/weakness.js";
import type {
  Adopted,
  AnnotationFault,
  BoundFault,
  BranchFault,
  Returned,
  Operands,
  ScalarFault,
} from "../types/control.js";
import type { Callback, Unless } from "../types/function.js";
import { checkFunction, invoke, mismatchError, rebuild, staged, traceTrees } from "./boundary.js";
import type { LeafType, Traced, TreeFunction, TreeType } from "./boundary.js";
import * as control from "./control.js";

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

/** The type that the results of two branches have, once a plain number has taken the dtype that the other gives. */
function commonLeaf(a: LeafType, b: LeafType): LeafType | undefined {
  const givesWay = (weak: LeafType, other: LeafType): boolean =>
    weak.weakness !== undefined && (isInexact(other.dtype) || (weak.weakness.isInteger && other.dtype !== "bool"));
  if (a.weakness && b.weakness) return { ...a, weakness: either(a.weakness, b.weakness) };
  const agree = sameShape(a.shape, b.shape) && (a.dtype === b.dtype || givesWay(a, b) || givesWay(b, a));
  return agree ? (a.weakness ? b : a) : undefined;
}

/** The type that every branch's result has. `nameOf` names a branch in messages. */
function commonType(caller: string, results: readonly TreeType[], nameOf: (branch: number) => string): TreeType {
  const [{ def, leaves: first }] = results;
  results.forEach((result, k) => checkStructure(caller, `${nameOf(k)}'s result`, def, result.def));
  const leaves = first.map((leaf, i) => {
    let [common, owner] = [leaf, 0];
    results.forEach(({ leaves: { [i]: other } }, k) => {
      const next = commonLeaf(common, other);
      if (!next) {
        const types = `${showType(common)} in ${nameOf(owner)} and ${showType(other)} in ${nameOf(k)}`;
        throw mismatchError(
          common,
          other,
          `${caller}: ${leafPaths(def, "result")[i]} is ${types}; the branches must agree`,
        );
      }
      [common, owner] = [next, next === other ? k : owner];
    });
    return common;
  });
  return { def, leaves };
}

/** Throws if a plain number that a branch returned is outside the integer dtype that it is about to take. */
function checkNumbersFit(caller: string, branch: TreeType, { leaves }: TreeType): void {
  branch.leaves.forEach(({ weakness }, i) => {
    if (!isInexact(leaves[i].dtype)) checkSources(weakness?.sources ?? [], fitCheck(caller, leaves[i].dtype));
  });
}

/** Traces each branch. Gives their common type, and for each a function that adds its results in that type. */
function traceBranches(
  caller: string,
  branches: readonly TreeFunction[],
  operands: readonly unknown[],
  nameOf: (branch: number) => string,
): [TreeType, (() => Value[])[]] {
  const traced = branches.map((branch) => traceTrees(caller, [], () => invoke(caller, branch, operands)));
  const type = commonType(
    caller,
    traced.map(({ result }) => result),
    nameOf,
  );
  for (const { result } of traced) checkNumbersFit(caller, result, type);
  const converted =
    ({ graph, captured }: Traced) =>
    (): Value[] =>
      inline(graph, captured).map((output, i) => seeded(output, type.leaves[i].dtype));
  return [type, traced.map(converted)];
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
    const nameOf = (branch: number): string => `the ${branch === 0} branch`;
    const [type, branches] = traceBranches("cond", [onTrue, onFalse], operands, nameOf);
    return rebuild(type, control.cond(predicate, branches.toReversed()));
  });
}

/** An index as an int32, clamped so that none wraps on the way. */
function branchIndex(given: unknown, count: number): Value {
  const index = checkOperand("switchOn", given, "index");
  const [value, known] = [valueOf(index), knownNumber(index)];
  if (value.shape.length > 0)
    throw new ShapeError(`switchOn: index should be a scalar, but is ${showType(value)}; use vmap`);
  const isWeak = weaknessOf(index) !== undefined;
  if (!isWeak && !isInteger(value.dtype) && value.dtype !== "bool")
    throw new DTypeError(`switchOn: index should be an integer, but is ${showType(value)}; convert it with astype`);
  if (isWeak) checkNumber(index, refuseFraction);
  if (known !== undefined) return literal(Math.min(Math.max(known, 0), count - 1), "int32");
  return convert(value.dtype === "uint32" ? apply("minimum", value, count) : value, "int32");
}

function refuseFraction(index: number): void {
  if (!Number.isInteger(index)) throw new DTypeError(`switchOn: index should be an integer, but is ${index}`);
}

/**
 * `branches[index](...operands)`, for a scalar `index` that is clamped to the list. All are traced, and one runs.
 * @example switchOn(1, [sin, neg, exp], array([1, 2])); // [-1, -2]
 */
export function switchOn<
  Index extends Operand,
  Given extends Tree[],
  R extends Tree,
  Own extends readonly unknown[] = unknown[],
  G = unknown,
>(
  index: Unless<"switchOn", BoundFault<G, Index, "index"> | AnnotationFault<G, Own, Given>, Index>,
  branches: readonly Callback<Annotated<Operands<G, Given>, Own>, R>[],
  ...operands: Given
): Arrays<G, Returned<G, R, Own, Given>>;
export function switchOn(index: unknown, branches: readonly TreeFunction[], ...operands: unknown[]): unknown {
  if (!Array.isArray(branches) || branches.length === 0) {
    throw new DTypeError(
      `switchOn: branches should be a list of one function or more, but is ${describeValue(branches)}`,
    );
  }
  [...branches].forEach((branch, k) => checkFunction("switchOn", branch, `branches[${k}]`));
  return staged("switchOn", () => {
    const chosen = branchIndex(index, branches.length);
    const [type, options] = traceBranches("switchOn", branches, operands, (k) => `branches[${k}]`);
    return rebuild(type, control.cond(chosen, options));
  });
}
