/** Traces a loop's body, settling the dtype of each carry that starts as a plain number. */
import { isFloat, type DType } from "../../core/dtype.js";
import { DTypeError } from "../../core/errors.js";
import { checkNumber, knownNumber, sourcesOf, valueAs, weaknessOf } from "../../core/operand.js";
import type { Operand } from "../../core/operand.js";
import { sameShape, showType, type ArrayType } from "../../core/shape.js";
import { traceClosure, type Closure, type Traceable, type Value } from "../../core/trace.js";
import { checkStructure, leafPaths } from "../../core/tree.js";
import { checkSources, collectChecks, FRACTION, type NumberSource } from "../../core/weakness.js";
import { runsOf } from "../nesting.js";
import { flattenArrays, mismatchError, rebuild, settledType, type LeafType, type TreeType } from "./boundary.js";

export interface Body extends Closure {
  readonly carry: TreeType;
  readonly init: readonly Value[];
}

/** One turn: from the carry, as a tree, and the loop's other inputs, to the next carry and the loop's other outputs. */
export type Turn = (carry: unknown, inputs: readonly Value[]) => readonly [carry: unknown, outputs: readonly Value[]];

/** What a carry that started as a plain number should be, having seen what the body makes of it. */
function adopted(now: LeafType, next: LeafType): LeafType {
  if (!sameShape(now.shape, next.shape)) return now;
  if (!next.weakness) return now.weakness || now.dtype !== next.dtype ? next : now;
  return now.weakness?.isInteger && !next.weakness.isInteger ? { ...now, weakness: FRACTION } : now;
}

/** A leaf in its carry's dtype. Only a number that can be checked, or is known to be whole, may become an integer. */
function carried(caller: string, path: () => string, x: Operand, dtype: DType): Value {
  const [known, weakness] = [knownNumber(x), weaknessOf(x)];
  if (isFloat(dtype) || !weakness || weakness.isInteger || Number.isInteger(known)) return valueAs(caller, x, dtype);
  const found = known ?? "a computed plain number, which counts as a fraction,";
  throw new DTypeError(
    `${caller}: ${found} does not fit ${dtype}, the dtype of ${path()}; convert one of them with astype`,
  );
}

/** The plain numbers that a whole carry may be: those that it is given, at first or by a turn, perhaps through another. */
function sourcesOfCarry(leaf: number, { leaves }: TreeType, givens: readonly (readonly Operand[])[]): NumberSource[] {
  const [reached, found] = [new Set([leaf]), new Set<NumberSource>()];
  for (const i of reached) {
    for (const source of givens.flatMap((operands) => sourcesOf(operands[i]))) {
      const other = leaves.findIndex(({ weakness }) => weakness?.parameter === source);
      if (other < 0) found.add(source);
      else reached.add(other);
    }
  }
  return [...found];
}

export function traceBody(caller: string, init: unknown, inputTypes: readonly ArrayType[], turn: Turn): Body {
  const start = flattenArrays(caller, "init", init);
  const { def } = start;
  const pathTo = (i: number): string => leafPaths(def, "carry")[i];
  let leaves = start.leaves.map((leaf): LeafType => ({
    ...leaf,
    weakness: leaf.weakness && (leaf.weakness.isInteger ? { isInteger: true, parameter: Symbol() } : FRACTION),
  }));
  for (let triesLeft = 3 * leaves.length; ; triesLeft--) {
    const carry = { def, leaves };
    let last: readonly Operand[] = [];
    const iterate: Traceable = (inputs) => {
      const [tree, outputs] = turn(rebuild(carry, inputs), runsOf(inputs, carry.leaves.length)[1]);
      const next = flattenArrays(caller, "carry", tree);
      checkStructure(caller, "carry", def, next.def);
      const settled = carry.leaves.map((leaf, i) =>
        start.leaves[i].weakness && triesLeft > 0 ? adopted(leaf, next.leaves[i]) : leaf,
      );
      if (settled.some((leaf, i) => leaf !== carry.leaves[i])) {
        leaves = settled;
        return [];
      }
      last = next.operands;
      const values = carry.leaves.map((before, i) => {
        const after = next.leaves[i];
        if (sameShape(before.shape, after.shape) && (after.weakness || after.dtype === before.dtype)) {
          return carried(caller, () => pathTo(i), next.operands[i], before.dtype);
        }
        const change = `${pathTo(i)} enters the body as ${showType(before)} and leaves it as ${showType(after)}`;
        throw mismatchError(before, after, `${caller}: ${change}; a carry must keep its shape and dtype`);
      });
      return [...values, ...outputs];
    };
    const parameters = leaves.map(({ weakness }) => weakness?.parameter);
    const [closure, checks] = collectChecks(parameters, () => traceClosure([...leaves, ...inputTypes], iterate));
    if (leaves !== carry.leaves) continue;
    const result = settledType(carry, (i) => sourcesOfCarry(i, carry, [start.operands, last]));
    // What the body demands of a carry that stays a whole plain number, its first value must meet.
    for (const [i, check] of checks) {
      if (check.isStrict) checkSources(result.leaves[i].weakness?.sources ?? [], check);
      else checkNumber(start.operands[i], check);
    }
    const values = leaves.map(({ dtype }, i) => carried(caller, () => pathTo(i), start.operands[i], dtype));
    return { ...closure, carry: result, init: values };
  }
}
