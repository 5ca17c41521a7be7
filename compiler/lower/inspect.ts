/** Questions that backends ask of a plan. */
import { sameShape, sizeOf, stridesOf } from "../../core/shape.js";
import type { Address, Buffer, Expr, Kernel, LoopKernel, Step } from "./plan.js";

export function operandsOf(expr: Expr): readonly Expr[] {
  if (expr.kind === "apply") return expr.args;
  if (expr.kind === "convert") return [expr.arg];
  return expr.kind === "load" && expr.address.dynamic ? [expr.address.dynamic] : [];
}

/** Every expression that these need, once each, with operands first. */
export function inOrder(roots: readonly Expr[]): Expr[] {
  const ordered = new Set<Expr>();
  const stack = roots.toReversed();
  while (stack.length > 0) {
    const top = stack[stack.length - 1];
    const missing = operandsOf(top).find((operand) => !ordered.has(operand));
    if (missing) stack.push(missing);
    else ordered.add(stack.pop()!);
  }
  return [...ordered];
}

/** The expressions that a kernel evaluates. */
export function exprsOf(kernel: LoopKernel): Expr[] {
  const extra = kernel.kind === "reduce" ? kernel.term : kernel.kind === "scatter" ? kernel.guard : undefined;
  return [extra, kernel.target.dynamic, kernel.value].filter((expr) => expr !== undefined);
}

/** Every address that a kernel loads from. */
export const loadsOf = (kernel: LoopKernel): Address[] => [
  ...(kernel.kind === "contract" ? [kernel.left, kernel.right] : []),
  ...inOrder(exprsOf(kernel)).flatMap((expr) => (expr.kind === "load" ? [expr.address] : [])),
];

/** Whether loops of these extents walk the whole buffer in order. */
export const isWhole = ({ buffer, offset, strides, dynamic }: Address, extents: readonly number[]): boolean =>
  !dynamic && offset === 0 && sizeOf(extents) === buffer.size && sameShape(strides, stridesOf(extents));

export const isKernel = (step: Step): step is Step & Kernel =>
  step.kind !== "repeat" && step.kind !== "while" && step.kind !== "branch";

/** The lists of steps that a step holds. */
export function blocksOf(step: Step): readonly (readonly Step[])[] {
  if (step.kind === "repeat") return [step.body];
  if (step.kind === "while") return [step.test, step.body];
  return step.kind === "branch" ? [step.onTrue, step.onFalse] : [];
}

/** The same step, with `rewrite` applied to each list of steps that it holds. */
export function mapBlocks(step: Step, rewrite: (block: readonly Step[]) => readonly Step[]): Step {
  if (step.kind === "repeat") return { ...step, body: rewrite(step.body) };
  if (step.kind === "while") return { ...step, test: rewrite(step.test), body: rewrite(step.body) };
  return step.kind === "branch" ? { ...step, onTrue: rewrite(step.onTrue), onFalse: rewrite(step.onFalse) } : step;
}

/** These steps and all that they hold, each holder first. */
export function allSteps(steps: readonly Step[], found: Step[] = []): Step[] {
  for (const step of steps) {
    found.push(step);
    for (const block of blocksOf(step)) allSteps(block, found);
  }
  return found;
}

function ownReads(step: Step): readonly Buffer[] {
  if (step.kind === "repeat") return [...step.reads.map(({ stack }) => stack), ...step.writes.map(({ row }) => row)];
  if (step.kind === "while" || step.kind === "branch") return [step.flag];
  return step.kind === "cumulate" || step.kind === "sort" ? [step.source] : loadsOf(step).map(({ buffer }) => buffer);
}

function ownWrites(step: Step): readonly Buffer[] {
  if (step.kind === "repeat") return [...step.reads.map(({ row }) => row), ...step.writes.map(({ stack }) => stack)];
  if (step.kind === "while" || step.kind === "branch") return [];
  if (step.kind === "sort") return [step.values, step.order].filter((buffer) => buffer !== undefined);
  return [step.kind === "cumulate" ? step.result : step.target.buffer];
}

/** The buffers that a step, or one inside it, loads from. A scatter's target counts only as written. */
export const readsOf = (step: Step): Buffer[] => [...new Set(allSteps([step]).flatMap(ownReads))];

/** The buffers that a step, or one inside it, stores to. */
export const writesOf = (step: Step): Buffer[] => [...new Set(allSteps([step]).flatMap(ownWrites))];
