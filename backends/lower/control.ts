/** Lowers loops and branches. A carry keeps one buffer throughout, so that its updates happen in place. */
import type { Graph, Node, Variable } from "../../core/graph.js";
import type { Op } from "../../core/primitive.js";
import { sizeOf } from "../../core/shape.js";
import type { Frame, Slot } from "./frame.js";
import { bufferFor } from "./kernels.js";
import type { Buffer, Rows } from "./plan.js";

/** How a graph inside a node gets its inputs, and where it should try to leave its outputs. */
export interface Entry {
  readonly inputs: readonly Slot[];
  readonly owned?: (input: number) => boolean;
  readonly homes?: readonly Slot[];
}

export interface Lowered {
  readonly frame: Frame;
  readonly outputs: readonly Slot[];
}

export type LowerInner = (graph: Graph, entry: Entry) => Lowered;

const slotFor = (variable: Variable): Slot => (sizeOf(variable.shape) === 0 ? undefined : bufferFor(variable));

const rowsOf = (stacks: readonly Slot[], rows: readonly Slot[]): Rows[] =>
  stacks.flatMap((stack, i) => (stack ? [{ stack, row: rows[i]! }] : []));

/** The operands' buffers, with those from `first` up to `end` made the loop's own. */
function enterLoop(frame: Frame, { inputs }: Node, first: number, end: number): Slot[] {
  const slots = inputs.map((input) => frame.read(input));
  return slots.map((slot, i) => (i >= first && i < end ? frame.take(inputs[i], slots, i) : slot));
}

export function lowerScan(frame: Frame, node: Node, op: Op<"scan">, lowerInner: LowerInner): readonly Slot[] {
  const [first, end] = [op.consts, op.consts + op.carries];
  const slots = enterLoop(frame, node, first, end);
  const [carry, rows] = [slots.slice(first, end), op.body.inputs.slice(end).map(slotFor)];
  const body = lowerInner(op.body, {
    inputs: [...slots.slice(0, end), ...rows],
    owned: (i) => i >= first && i < end,
    homes: carry,
  });
  const ys = body.frame.move(op.body.outputs, body.outputs, carry);
  const stacks = node.outputs.slice(op.carries).map(slotFor);
  frame.steps.push({
    kind: "repeat",
    count: op.length,
    reverse: op.reverse,
    reads: rowsOf(slots.slice(end), rows),
    body: body.frame.steps,
    writes: rowsOf(stacks, ys),
    onHost: frame.isOnHost(node),
  });
  return [...carry, ...stacks];
}

export function lowerWhile(frame: Frame, node: Node, op: Op<"while">, lowerInner: LowerInner): readonly Slot[] {
  const inputs = enterLoop(frame, node, op.consts, Infinity);
  const carry = inputs.slice(op.consts);
  const test = lowerInner(op.test, { inputs });
  const body = lowerInner(op.body, { inputs, owned: (i) => i >= op.consts, homes: carry });
  body.frame.move(op.body.outputs, body.outputs, carry);
  frame.steps.push({
    kind: "while",
    test: test.frame.steps,
    flag: test.outputs[0]!,
    body: body.frame.steps,
    onHost: frame.isOnHost(node),
  });
  return carry;
}

export function lowerCond(frame: Frame, node: Node, op: Op<"cond">, lowerInner: LowerInner): readonly Slot[] {
  const inputs = node.inputs.map((input) => frame.read(input));
  const owned = (i: number): boolean => frame.mayTake(inputs, i);
  const [onTrue, onFalse] = [op.onTrue, op.onFalse].map((branch) => lowerInner(branch, { inputs, owned }));

  // A result stays where a branch left it, best of all in an operand that the branch updated or passed on.
  const chosen = new Set<Buffer>();
  const results = node.outputs.map((output, i) => {
    const candidates = [onTrue.outputs[i], onFalse.outputs[i]].filter((slot) => slot && !chosen.has(slot));
    const result =
      candidates.find((slot) => owned(inputs.indexOf(slot))) ??
      candidates.find((slot) => !inputs.includes(slot)) ??
      slotFor(output);
    if (result) chosen.add(result);
    return result;
  });
  onTrue.frame.move(op.onTrue.outputs, onTrue.outputs, results);
  onFalse.frame.move(op.onFalse.outputs, onFalse.outputs, results);
  frame.steps.push({
    kind: "branch",
    flag: inputs[inputs.length - 1]!,
    onTrue: onTrue.frame.steps,
    onFalse: onFalse.frame.steps,
    onHost: frame.isOnHost(node),
  });
  return results;
}
