/** Which part of its operands a node needs, in order to compute a tile: a stretch of one axis. */
import type { Node } from "../../core/graph.js";
import type { Op } from "../../core/primitive.js";
import { range, sizeOf, type Shape } from "../../core/shape.js";

/** The axis along which an operand is cut, or -1 if each tile reads all of it. */
export type Cut = number;

export const UNCUT = -1;

/** One way to compute a node by tiles. */
export interface Tiling {
  readonly extent: number;
  /** The axis of the result, or `UNCUT` if each tile gives a partial result, which are combined. */
  readonly axis: Cut;
  readonly cuts: readonly Cut[];
}

/** The cuts of a node's operands that give a tile along this axis of its result, if there are such. */
export function cutsFor({ op, inputs, outputs: [{ shape }] }: Node, axis: number): readonly Cut[] | undefined {
  const aligned = (own: Shape, rank: number): Cut =>
    own[axis - rank + own.length] > 1 ? axis - rank + own.length : UNCUT;
  const [x] = inputs;
  switch (op.name) {
    case "iota":
    case "elementwise":
    case "convert":
    case "broadcast":
      return inputs.map((input) => aligned(input.shape, shape.length));
    case "transpose":
      return [op.axes[axis]];
    case "reshape": {
      const before = sizeOf(shape.slice(0, axis));
      const source = x.shape.findIndex((extent, i) => extent === shape[axis] && sizeOf(x.shape.slice(0, i)) === before);
      return source < 0 ? undefined : [source];
    }
    case "slice":
    case "pad":
      return x.shape[axis] === shape[axis] && op.steps[axis] === 1
        ? inputs.map((_, i) => (i === 0 ? axis : UNCUT))
        : undefined;
    case "concatenate":
    case "cumulate":
      return op.axis === axis ? undefined : inputs.map(() => axis);
    case "reduce":
      return [range(x.shape.length).filter((each) => !op.axes.includes(each))[axis]];
    case "contract":
      return [op.left, op.right].map((labels) => labels.indexOf(op.out[axis]));
    case "gather": {
      const rank = shape.length - (x.shape.length - (inputs.length - 1));
      return axis < rank ? inputs.map((index, i) => (i === 0 ? UNCUT : aligned(index.shape, rank))) : undefined;
    }
    default:
      return undefined;
  }
}

/** All the ways to tile a node: along each axis of its result, and then along each that it sums over. */
export function tilingsOf(node: Node): Tiling[] {
  const { op, inputs, outputs } = node;
  if (outputs.length !== 1) return [];
  const parallel = outputs[0].shape.flatMap((extent, axis) => {
    const cuts = extent > 1 ? cutsFor(node, axis) : undefined;
    return cuts ? [{ extent, axis, cuts }] : [];
  });
  const inner = op.name === "contract" ? op.left.filter((label) => !op.out.includes(label)) : [];
  const summed =
    op.name === "contract"
      ? inner.map((label) => [op.left.indexOf(label), op.right.indexOf(label)])
      : (op.name === "reduce" ? op.axes : []).map((axis) => [axis]);
  return [...parallel, ...summed.map((cuts) => ({ extent: inputs[0].shape[cuts[0]], axis: UNCUT, cuts }))];
}

/** The operation on a tile of this size. */
export const resized = (op: Op, axis: Cut, size: number): Op =>
  "shape" in op ? { ...op, shape: op.shape.with(axis, size) } : op;
