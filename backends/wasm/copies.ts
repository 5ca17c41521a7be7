/**
 * A lone slice or concatenation is copied between typed arrays. That is one copy where a kernel would need three, and
 * no module for each new offset, as when a loop walks through minibatches.
 */
import { allocate, type Elements } from "../../core/dtype.js";
import type { Graph, Node } from "../../core/graph.js";
import type { Op } from "../../core/primitive.js";
import { sizeOf, stridesOf } from "../../core/shape.js";
import { HostStorage, type Storage } from "../../core/tensor.js";
import type { Run } from "./runtime/machine.js";

/** From this length on, `set` beats a loop. */
const LONG_RUN = 32;

function copyRun(from: Elements, start: number, step: number, length: number, to: Elements, at: number): void {
  if (step === 1 && length >= LONG_RUN) to.set(from.subarray(start, start + length), at);
  else for (let i = 0; i < length; i++) to[at + i] = from[start + i * step];
}

function slice(
  { starts, steps, shape }: Op<"slice">,
  { inputs: [whole] }: Node,
  [from]: readonly Elements[],
  to: Elements,
): void {
  const strides = stridesOf(whole.shape);
  // The last axes make one run for as long as each continues the one after it.
  let [outer, length, step] = [shape.length, 1, 1];
  for (; outer > 0; outer--) {
    const stride = strides[outer - 1] * steps[outer - 1];
    if (length === 1) step = stride;
    else if (shape[outer - 1] > 1 && stride !== step * length) break;
    length *= shape[outer - 1];
  }
  let at = 0;
  const visit = (axis: number, start: number): void => {
    if (axis === outer) return copyRun(from, start, step, length, to, at++ * length);
    for (let i = 0; i < shape[axis]; i++) visit(axis + 1, start + i * strides[axis] * steps[axis]);
  };
  visit(
    0,
    strides.reduce((first, stride, axis) => first + stride * starts[axis], 0),
  );
}

function concatenate(
  { axis }: Op<"concatenate">,
  { outputs: [{ shape }] }: Node,
  parts: readonly Elements[],
  to: Elements,
): void {
  const rows = sizeOf(shape.slice(0, axis));
  for (let row = 0, at = 0; row < rows; row++) {
    for (const part of parts) {
      const length = part.length / rows;
      copyRun(part, row * length, 1, length, to, at);
      at += length;
    }
  }
}

/** How to run a graph that is one such copy. */
export function asCopy({ inputs, nodes, outputs }: Graph): Run | undefined {
  if (nodes.length !== 1 || outputs.length !== 1 || outputs[0] !== nodes[0].outputs[0]) return undefined;
  const [node] = nodes;
  const { op } = node;
  if (op.name !== "slice" && op.name !== "concatenate") return undefined;
  const positions = new Map(inputs.map((input, i) => [input, i]));
  return (storages: readonly Storage[]) => {
    const operands = node.inputs.map((input) => storages[positions.get(input)!].peek()!);
    const result = allocate(outputs[0].dtype, sizeOf(outputs[0].shape));
    if (result.length > 0 && op.name === "slice") slice(op, node, operands, result);
    if (result.length > 0 && op.name === "concatenate") concatenate(op, node, operands, result);
    return [new HostStorage(result)];
  };
}
