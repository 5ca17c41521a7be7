/** What `findNonFinite` says of what it found. */
import { broadcastOffsets } from "../../backends/reference/layout.js";
import type { Node } from "../../core/graph.js";
import { titleOf } from "../../core/primitive.js";
import { showShape } from "../../core/shape.js";
import { showValue } from "../failure.js";
import { indexAt, showPlace } from "../leaves.js";
import { culpritOf } from "./culprit.js";
import type { Finding, Site } from "./marking.js";
import type { HostArray } from "./replay.js";
import { calleeIn, type Callee } from "./stack.js";

/** Where a NaN or an infinity comes from. */
export interface NonFinite {
  /** Whether it arose in computing a value or a derivative, or was in an array that the function was given. */
  readonly pass: "forward" | "backward" | "input";
  /** The operation or library function that made it or whose derivative did, or else the path to the array that held it. */
  readonly operation: string;
  /** `file:line:column` of the call in the user's code. */
  readonly location: string | undefined;
  readonly value: number;
  /** Its index in the result of the primitive that made it. */
  readonly index: readonly number[];
  /** The step of each of the user's loops that it was inside, outermost first. They count from 0, and by row in a `scan`. */
  readonly loopSteps?: readonly number[];
  /** The example of each `vmap` that it was inside, outermost first. */
  readonly batchIndex?: readonly number[];
  /** Set if it met a computed zero in a derivative, which is then finite, and may be wrong. */
  readonly metZero?: true;
  readonly message: string;
}

const calleeOf = ({ origin }: Node): Callee | undefined => origin && calleeIn(origin.stack);

const operandsAt = ({ operands, results: [result] }: Site, offset: number): number[] =>
  operands.map(({ shape, elements }) => elements[broadcastOffsets(shape, result.shape)[offset]]);

/** The steps and examples that an element belongs to. A library function's own are left out. */
function contextOf(
  { node, frames, results: [{ shape }] }: Site,
  index: readonly number[],
): Pick<NonFinite, "loopSteps" | "batchIndex"> {
  const sizes = node.origin?.batchSizes ?? [];
  const [loopSteps, batchIndex]: number[][] = [[], index.slice(0, sizes.length)];
  for (const { node: loop, step } of frames) {
    if (step === undefined) continue;
    // A loop over chunks is batched by just the vmaps around its own.
    const level = loop.origin?.batchSizes?.length ?? 0;
    if (!loop.origin?.isChunking) loopSteps.push(...(calleeOf(loop)?.isAlgorithm ? [] : [step]));
    else if (level < sizes.length) batchIndex[level] += step * sizes[level];
  }
  const isBatched = sizes.length > 0 && sizes.every((size, axis) => shape[axis] === size);
  return { ...(loopSteps.length > 0 && { loopSteps }), ...(isBatched && { batchIndex }) };
}

const showNumbers = (noun: string, numbers: readonly number[] | undefined): string =>
  numbers ? `, in ${noun} ${numbers.length === 1 ? numbers[0] : showShape(numbers)}` : "";

/** `what` tells of the primitive, given its text with the operands' values. */
function describe(
  { source: site, offset }: Finding,
  isBackward: boolean,
  value: number,
  what: (step: string) => string,
): NonFinite {
  const { op, origin } = site.node;
  const [culprit, callee] = [culpritOf(site.node), calleeOf(site.node)];
  const index = indexAt(site.results[0].shape, offset);
  const context = contextOf(site, index);
  const name = callee?.name ?? culprit.operation;
  const inRule = culprit.operation === "call" && !callee?.isAlgorithm;
  const pass =
    isBackward || culprit.operation === "call" || (origin && origin.role !== "value") ? "backward" : "forward";
  const subject = inRule ? "a custom rule" : pass === "backward" ? `the derivative of ${name}` : name;
  const shown = op.name === "elementwise" && op.fn !== "select" && operandsAt(site, offset).map((x) => showValue(x, 7));
  const step = shown
    ? `${titleOf(op)}(${shown.join(", ")})`
    : op.name === "elementwise" || op.name === "literal"
      ? "it"
      : titleOf(op);
  const { location } = culprit;
  const where =
    (location ? `, called at ${location}` : "") +
    showNumbers("loop step", context.loopSteps) +
    showNumbers("example", context.batchIndex);
  const operation = inRule
    ? "custom"
    : callee?.isAlgorithm || culprit.operation === "literal"
      ? name
      : culprit.operation;
  const message = `${subject}${where}: ${showPlace({ path: what(step), index })}`;
  return { pass, operation, location, value, index, ...context, message };
}

/** @internal */
export function describeBeginning(found: Finding, isBackward: boolean): NonFinite {
  const value = found.source.results[0].elements[found.offset];
  return describe(found, isBackward, value, (step) => `${step} gives ${value}`);
}

/** @internal */
export function describePole(found: Finding): NonFinite {
  const value = operandsAt(found.source, found.offset).find((x) => x !== 0)!;
  const { message, ...facts } = describe(found, true, value, () => `a computed 0 meets ${value}`);
  const advice =
    "their product is taken to be 0, which its limit need not be; move off the point, or give a custom rule";
  return { ...facts, metZero: true, message: `${message}; ${advice}` };
}

/** @internal */
export function describeInput(input: HostArray, offset: number, path: string): NonFinite {
  const [value, index] = [input.elements[offset], indexAt(input.shape, offset)];
  const message = `${showPlace({ path, index })} is already ${value}`;
  return { pass: "input", operation: path, location: undefined, value, index, message };
}
