/** Traces a loop's body, settling the type of each carry that starts as a plain number or boolean. */
import { isInexact, type AnyDType } from "../../core/dtype.js";
import { DTypeError } from "../../core/errors.js";
import { checkNumber, knownNumber, sourcesOf, valueAs, weaknessOf, type Operand } from "../../core/operand.js";
import { zeros } from "../../core/operations.js";
import { sameShape, showType, type ArrayType } from "../../core/shape.js";
import { innermostScope, traceClosure, type Closure, type Value } from "../../core/trace.js";
import { checkStructure, leafPaths } from "../../core/tree.js";
import { checkSources, collectChecks, FRACTION, type DeferredCheck, type NumberSource } from "../../core/weakness.js";
import { flattenArrays, mismatchError, settledType, type Flat, type LeafType, type TreeType } from "./boundary.js";
import { refuseBranchOnFlag, withArguments } from "./flags.js";
import { adopted, currentPass, depthBelow, guessFor, isPlain, retracingPass, revise, typeToTry } from "./settling.js";
import type { Guess, Pass } from "./settling.js";

export interface Body extends Closure {
  /** The carry as it was given, and as it settled. */
  readonly start: TreeType;
  readonly carry: TreeType;
  readonly init: readonly Value[];
}

/** From the carry, as a tree, and the loop's other inputs, to the next carry and the loop's other outputs. */
export type Iteration = (
  carry: unknown,
  inputs: readonly Value[],
) => readonly [carry: unknown, outputs: readonly Value[]];

interface Loop {
  readonly caller: string;
  readonly start: Flat;
  readonly inputTypes: readonly ArrayType[];
  readonly iteration: Iteration;
  readonly guess: Guess;
}

/** One trace of the body. Its graph gives the next carry only if `found` is what was tried. */
interface Attempt extends Closure {
  readonly found: readonly LeafType[];
  readonly next: readonly Operand[];
  readonly outputs: readonly ArrayType[];
  readonly checks: readonly DeferredCheck[];
  readonly isTentative: boolean;
}

/** A leaf changes at most so often: to a fraction, to a dtype, and to a wider one. */
const CHANGES_PER_LEAF = 3;
/** A nest settles in two or three passes. One that has not after this many has its loops settle one by one. */
const MOST_JOINT_PASSES = 8;
/** Settling a nest one loop at a time takes 2^depth traces, which is bearable up to here. */
const DEEPEST_RETRIED = 12;

const pathTo = ({ start }: Loop, leaf: number): string => leafPaths(start.def, "carry")[leaf];

/** A leaf in its carry's dtype. Only a number that can be checked, or is known to be one, may become an integer. */
function carried(loop: Loop, leaf: number, x: Operand, dtype: AnyDType): Value {
  const [known, weakness] = [knownNumber(x), weaknessOf(x)];
  if (isInexact(dtype) || !weakness || weakness.isInteger || Number.isInteger(known))
    return valueAs(loop.caller, x, dtype);
  const found = known ?? "a computed plain number, which counts as a fraction,";
  throw new DTypeError(
    `${loop.caller}: ${found} does not fit ${dtype}, the dtype of ${pathTo(loop, leaf)}; convert one of them with astype`,
  );
}

/** The plain numbers that an integer carry may be: those that it is given, at first or by an iteration, perhaps through another. */
function sourcesOfCarry(
  leaf: number,
  leaves: readonly LeafType[],
  givens: readonly (readonly Operand[])[],
): NumberSource[] {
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

function nextCarry(loop: Loop, leaves: readonly LeafType[], next: Flat): Value[] {
  return leaves.map((before, i) => {
    const after = next.leaves[i];
    if (sameShape(before.shape, after.shape) && (after.weakness || after.dtype === before.dtype)) {
      return carried(loop, i, next.operands[i], before.dtype);
    }
    const change = `${pathTo(loop, i)} enters the body as ${showType(before)} and leaves it as ${showType(after)}`;
    throw mismatchError(before, after, `${loop.caller}: ${change}; a carry must keep its shape and dtype`);
  });
}

function attempt(loop: Loop, leaves: readonly LeafType[], mayChange: boolean, retracesInner: boolean): Attempt {
  const { caller, start, inputTypes, iteration, guess } = loop;
  let outcome!: Omit<Attempt, keyof Closure | "checks">;
  const iterate = (inputs: readonly Value[]): Value[] => {
    const pass: Pass = { guess, scope: retracesInner ? innermostScope() : undefined, loopsSeen: 0, isTentative: false };
    const [tree, outputs] = currentPass.during(pass, () =>
      withArguments({ def: start.def, leaves }, inputs, (carry) => iteration(carry, inputs.slice(leaves.length))),
    );
    const next = flattenArrays(caller, "carry", tree);
    checkStructure(caller, "carry", start.def, next.def);
    const found = leaves.map((leaf, i) =>
      mayChange && isPlain(start.leaves[i]) ? adopted(leaf, next.leaves[i]) : leaf,
    );
    outcome = { found, next: next.operands, outputs, isTentative: pass.isTentative };
    return found.every((leaf, i) => leaf === leaves[i]) ? [...nextCarry(loop, leaves, next), ...outputs] : [];
  };
  const parameters = leaves.map(({ weakness }) => weakness?.parameter);
  const [closure, checks] = collectChecks(parameters, () => traceClosure([...leaves, ...inputTypes], iterate));
  return { ...closure, ...outcome, checks };
}

function finish(loop: Loop, leaves: readonly LeafType[], { graph, captured, next, checks }: Attempt): Body {
  const { def, operands } = loop.start;
  const carry = settledType({ def, leaves }, (i) => sourcesOfCarry(i, leaves, [operands, next]));
  // What the body demands of a carry that stays a plain integer, its first value must meet.
  for (const [i, check] of checks) {
    if (check.isStrict) checkSources(carry.leaves[i].weakness?.sources ?? [], check);
    else checkNumber(operands[i], check);
  }
  const init = leaves.map(({ dtype }, i) => carried(loop, i, operands[i], dtype));
  return { graph, captured, start: loop.start, carry, init };
}

/** A body of the right types, for a pass that will be thrown away. */
function placeholder({ start, inputTypes }: Loop, { found, outputs }: Attempt): Body {
  const closure = traceClosure([...found, ...inputTypes], (inputs) => [
    ...inputs.slice(0, found.length),
    ...outputs.map(zeros),
  ]);
  return { ...closure, start, carry: settledType({ def: start.def, leaves: found }, () => []), init: found.map(zeros) };
}

const asParameter = (leaf: LeafType): LeafType =>
  leaf.weakness
    ? { ...leaf, weakness: leaf.weakness.isInteger ? { isInteger: true, parameter: Symbol() } : FRACTION }
    : leaf;

function settle(loop: Loop, outer: Pass | undefined): Body {
  const { start, guess } = loop;
  const mayRepeat = guess.inner !== undefined && (outer !== undefined || start.leaves.some(isPlain));
  let leaves: readonly LeafType[] = start.leaves.map((leaf, i) => asParameter(typeToTry(leaf, guess.leaves[i])));
  let changesLeft = CHANGES_PER_LEAF * leaves.length;
  for (let passes = 0; ; passes++) {
    const traced = attempt(loop, leaves, changesLeft > 0, mayRepeat && passes < MOST_JOINT_PASSES);
    const hasChanged = traced.found.some((leaf, i) => leaf !== leaves[i]);
    if (!hasChanged && !traced.isTentative) {
      const retrace = (tried: readonly LeafType[]): Closure =>
        tried === leaves ? traced : attempt(loop, tried, false, false);
      if (!currentPass.get()) refuseBranchOnFlag(loop.caller, start, leaves, retrace);
      return finish(loop, leaves, traced);
    }
    const plain = traced.found.map((leaf, i) =>
      isPlain(start.leaves[i]) && leaf.flag === undefined ? leaf : undefined,
    );
    if (revise(guess, leaves, plain, traced.outputs) && outer) {
      outer.isTentative = true;
      return placeholder(loop, traced);
    }
    if (hasChanged) changesLeft--;
    leaves = traced.found;
  }
}

export function traceBody(caller: string, init: unknown, inputTypes: readonly ArrayType[], iteration: Iteration): Body {
  const start = flattenArrays(caller, "init", init);
  const loop: Loop = { caller, start, inputTypes, iteration, guess: guessFor(start) };
  try {
    return settle(loop, retracingPass());
  } catch (error) {
    const depth = currentPass.get() ? 0 : depthBelow(loop.guess);
    if (!(error instanceof DTypeError) || depth === 0 || depth > DEEPEST_RETRIED) throw error;
    // Dtypes that were only guesses may be to blame.
    return settle({ ...loop, guess: { leaves: [] } }, undefined);
  }
}
