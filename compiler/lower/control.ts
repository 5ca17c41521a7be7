/** Lowers loops and branches. A carry keeps one buffer throughout, so that its updates happen in place. */
import type { Graph, Node, Variable } from "../../core/graph.js";
import { condOperands, loopOperands, loopResults, type Loop, type LoopOperands } from "../../core/parts.js";
import type { Op } from "../../core/primitive.js";
import { range, sizeOf } from "../../core/shape.js";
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

/** The operands' buffers, with those of the carry made the loop's own, and how its body is entered. */
function enterLoop(frame: Frame, { inputs }: Node, op: Loop): [LoopOperands<Slot>, Entry] {
  const given = inputs.map((input) => frame.read(input));
  const positions = loopOperands(op, range(inputs.length));
  const carry = positions.carry.map((i) => frame.take(inputs[i], given, i));
  const slots = { ...loopOperands(op, given), carry };
  const rows = loopOperands(op, op.body.inputs).rows.map(slotFor);
  const owned = new Set(positions.carry);
  return [slots, { inputs: [...slots.consts, ...carry, ...rows], owned: (i) => owned.has(i), homes: carry }];
}

export function lowerScan(frame: Frame, node: Node, op: Op<"scan">, lowerInner: LowerInner): readonly Slot[] {
  const [{ carry, rows }, entry] = enterLoop(frame, node, op);
  const body = lowerInner(op.body, entry);
  const ys = body.frame.move(op.body.outputs, body.outputs, carry);
  const stacks = loopResults(op, node.outputs).rows.map(slotFor);
  frame.steps.push({
    kind: "repeat",
    count: op.length,
    reverse: op.reverse,
    reads: rowsOf(rows, loopOperands(op, entry.inputs).rows),
    body: body.frame.steps,
    writes: rowsOf(stacks, ys),
    onHost: frame.isOnHost(node),
  });
  return [...carry, ...stacks];
}

export function lowerWhile(frame: Frame, node: Node, op: Op<"while">, lowerInner: LowerInner): readonly Slot[] {
  const [{ carry }, entry] = enterLoop(frame, node, op);
  const test = lowerInner(op.test, { inputs: entry.inputs });
  const body = lowerInner(op.body, entry);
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

/** `prepare` leaves only choices by a bool. */
export function lowerCond(frame: Frame, node: Node, op: Op<"cond">, lowerInner: LowerInner): readonly Slot[] {
  const inputs = node.inputs.map((input) => frame.read(input));
  const owned = (i: number): boolean => frame.mayTake(inputs, i);
  const [onFalse, onTrue] = op.branches.map((branch) => lowerInner(branch, { inputs, owned }));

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
  for (const branch of [onTrue, onFalse]) branch.frame.move(node.outputs, branch.outputs, results);
  frame.steps.push({
    kind: "branch",
    flag: condOperands(inputs).index!,
    onTrue: onTrue.frame.steps,
    onFalse: onFalse.frame.steps,
    onHost: frame.isOnHost(node),
  });
  return results;
}
