/**
 * The type of a carry that starts as a plain number is found by tracing the body until it stops changing. If each loop
 * of a nest did that for itself, the innermost would be traced 2^depth times. So each keeps its guess from one pass of
 * the enclosing loop to the next, and leaves the retracing to that loop where it can: the nest settles as a whole.
 */
import { bytesPerElement, hasTangent } from "../../core/dtype.js";
import { dynamicVariable } from "../../core/interruption.js";
import { sameShape, showShape, type ArrayType } from "../../core/shape.js";
import { innermostScope } from "../../core/trace.js";
import { treeKey } from "../../core/tree.js";
import { FRACTION } from "../../core/weakness.js";
import type { LeafType, TreeType } from "./boundary.js";

/** What is known so far of one loop of a nest. */
export interface Guess {
  /** The type that each leaf which started plain has reached. */
  leaves: readonly (LeafType | undefined)[];
  /** By their place in the body. Missing where each loop inside is to settle by itself, from nothing. */
  readonly inner?: Map<string, Guess>;
}

/** One trace of a loop's body. */
export interface Pass {
  readonly guess: Guess;
  /** The body's trace, if the loops directly in it may leave their retracing to this one. */
  readonly scope: symbol | undefined;
  loopsSeen: number;
  /** Whether one of them has done so, and left a placeholder in the graph. */
  isTentative: boolean;
}

export const currentPass = dynamicVariable<Pass | undefined>(undefined);

/** Traces what may be cached, and so must hold no placeholder, apart from any nest. */
export const apartFromLoops = <T>(trace: () => T): T => currentPass.during(undefined, trace);

/** The pass that will trace the next loop again if asked to. */
export function retracingPass(): Pass | undefined {
  const pass = currentPass.get();
  return pass?.scope !== undefined && pass.scope === innermostScope() ? pass : undefined;
}

/** What earlier passes found of the next loop, which starts from a carry of this type. */
export function guessFor({ def, leaves }: TreeType): Guess {
  const fresh: Guess = { leaves: [], inner: new Map() };
  const pass = currentPass.get();
  if (!pass) return fresh;
  if (!pass.guess.inner) return { leaves: [] };
  const place = `${pass.loopsSeen++} ${treeKey(def)} ${leaves.map(({ shape }) => showShape(shape)).join()}`;
  return pass.guess.inner.get(place) ?? pass.guess.inner.set(place, fresh).get(place)!;
}

/** How deep the loops inside are nested. */
export const depthBelow = ({ inner }: Guess): number =>
  Math.max(0, ...[...(inner?.values() ?? [])].map((guess) => 1 + depthBelow(guess)));

export const isPlain = ({ weakness, flag }: LeafType): boolean => weakness !== undefined || flag !== undefined;

const INTEGER_RANK = 1;

/** A carry's type mostly rises through these: a plain integer, an integer dtype, a plain fraction, each float dtype. */
function rankOf({ dtype, weakness }: ArrayType & Partial<LeafType>): number {
  if (weakness) return weakness.isInteger ? 0 : 2;
  return hasTangent(dtype) ? 2 + bytesPerElement(dtype) : INTEGER_RANK;
}

/** The type to try for a leaf: its guess, unless it starts as something that could not have led there. */
export function typeToTry(start: LeafType, guess: LeafType | undefined): LeafType {
  if (start.flag !== undefined) return guess?.dtype === "bool" ? guess : start;
  return start.weakness && guess && rankOf(guess) > rankOf(start) ? guess : start;
}

/** What a leaf that started as a plain number or boolean should be, having seen what the body makes of it. */
export function adopted(now: LeafType, next: LeafType): LeafType {
  if (now.flag !== undefined) return next.flag === now.flag ? now : { ...now, flag: undefined };
  if (!sameShape(now.shape, next.shape)) return now;
  if (!next.weakness) return now.weakness || now.dtype !== next.dtype ? { ...next, flag: undefined } : now;
  return now.weakness?.isInteger && !next.weakness.isInteger ? { ...now, weakness: FRACTION } : now;
}

function forgetAbove(rank: number, { inner }: Guess): void {
  for (const guess of inner?.values() ?? []) {
    guess.leaves = guess.leaves.map((leaf) => (leaf && rankOf(leaf) <= rank ? leaf : undefined));
    forgetAbove(rank, guess);
  }
}

/**
 * Records the types that a pass found for the plain leaves. Once a plain number has a dtype, what was computed from it
 * may fall to that dtype, so higher guesses inside are dropped. Tells whether the loop's own results are safe from that.
 */
export function revise(
  guess: Guess,
  tried: readonly LeafType[],
  found: readonly (LeafType | undefined)[],
  outputs: readonly ArrayType[],
): boolean {
  guess.leaves = found;
  const lowest = Math.min(
    ...found.flatMap((leaf, i) => (leaf && tried[i].weakness && !leaf.weakness ? rankOf(leaf) : [])),
  );
  if (lowest !== Infinity) forgetAbove(lowest, guess);
  const isSafe = (leaf: LeafType | undefined): boolean =>
    !leaf || (rankOf(leaf) <= lowest && !(leaf.weakness && lowest === INTEGER_RANK));
  return found.every(isSafe) && outputs.every((output) => rankOf(output) <= lowest);
}
