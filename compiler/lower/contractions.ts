/** Rewrites that leave a contraction or a reduction less to compute, or less to copy. */
import type { Node, Variable } from "../../core/graph.js";
import { add, broadcast, contract, reduce, slice, transpose } from "../../core/operations.js";
import type { Op } from "../../core/primitive.js";
import { padRank, sizeOf } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";

/** Gives a node's results, from the new values of the old variables. */
export type Rewrite = (valueOf: (variable: Variable) => Value) => readonly Value[];

/** The node that makes a variable, where a rewrite may look into it. */
export type Producer = (variable: Variable) => Node | undefined;

type Labels = readonly number[];

/** A contraction writes its result in any order, and as quickly unless a batch axis comes last. */
export function transposedProduct({ axes }: Op<"transpose">, producer: Node | undefined): Rewrite | undefined {
  if (producer?.op.name !== "contract") return undefined;
  const [op, [a, b]] = [producer.op, producer.inputs];
  const out = axes.map((axis) => op.out[axis]);
  const last = out[out.length - 1];
  if (op.left.includes(last) && op.right.includes(last)) return undefined;
  return (valueOf) => [contract(valueOf(a), valueOf(b), { ...op, out })];
}

/** A part of a product is a product of parts, as in the gradient of one piece of a concatenation. */
export function slicedProduct({ starts, steps, shape }: Op<"slice">, producer: Node | undefined): Rewrite | undefined {
  if (producer?.op.name !== "contract") return undefined;
  const [op, [a, b]] = [producer.op, producer.inputs];
  const partOf = (x: Value, labels: Labels): Value => {
    const axes = labels.map((label) => op.out.indexOf(label));
    const window = { starts: axes.map((axis) => starts[axis] ?? 0), steps: axes.map((axis) => steps[axis] ?? 1) };
    const extents = axes.map((axis, own) => shape[axis] ?? x.shape[own]);
    return slice(x, window, extents);
  };
  return (valueOf) => [contract(partOf(valueOf(a), op.left), partOf(valueOf(b), op.right), op)];
}

/** Results that a broadcast makes equal are reduced once. */
export function narrowedReduction({ combine, axes }: Op<"reduce">, producer: Node | undefined): Rewrite | undefined {
  if (producer?.op.name !== "broadcast") return undefined;
  const [[source], { shape }] = [producer.inputs, producer.op];
  const narrow = padRank(source.shape, shape.length).map((extent, axis) =>
    axes.includes(axis) ? shape[axis] : extent,
  );
  if (sizeOf(narrow) >= sizeOf(shape)) return undefined;
  const kept = shape.filter((_, axis) => !axes.includes(axis));
  return (valueOf) => [broadcast(reduce(combine, broadcast(valueOf(source), narrow), axes), kept)];
}

/** An array, and the label of each of its axes. */
interface Factor {
  readonly array: Variable;
  readonly labels: Labels;
}

/** A term as a contraction, with the transposes before and after it folded into its labels. */
function labelled(term: Variable, sole: Producer, any: Producer): { factors: Factor[]; out: Labels } | undefined {
  const { op, inputs = [] } = sole(term) ?? {};
  if (op?.name === "transpose") {
    const inner = labelled(inputs[0], sole, any);
    return inner && { ...inner, out: op.axes.map((axis) => inner.out[axis]) };
  }
  if (op?.name !== "contract") return undefined;
  const factors = [op.left, op.right].map((labels, i): Factor => {
    const { op: view, inputs: [array] = [] } = any(inputs[i]) ?? {};
    return view?.name === "transpose"
      ? { array, labels: labels.map((_, axis) => labels[view.axes.indexOf(axis)]) }
      : { array: inputs[i], labels };
  });
  return { factors, out: op.out };
}

/** A G of more than this many times the size of X is a table of pairs, which would have to be stored to be transposed. */
const MOST_SYMMETRISED = 4;

/**
 * X G + X Gᵀ = X (G + Gᵀ), which halves the gradient of a Gram matrix. Products with two different arrays stay apart,
 * since those may be the high and the low part of one.
 */
export function symmetrisedProduct({ inputs }: Node, sole: Producer, any: Producer): Rewrite | undefined {
  const [first, second] = inputs.map((term) => labelled(term, sole, any));
  if (!first || !second || first.out.length !== second.out.length) return undefined;
  for (const [x, g] of [first.factors, first.factors.toReversed()]) {
    for (const [y, h] of [second.factors, second.factors.toReversed()]) {
      if (x.array !== y.array || g.array !== h.array) continue;
      if (sizeOf(g.array.shape) > MOST_SYMMETRISED * sizeOf(x.array.shape)) continue;
      const [own, others] = [x.labels.concat(first.out), y.labels.concat(second.out)];
      const isRenaming = own.every((label, i) => own.indexOf(label) === others.indexOf(others[i]));
      const axes = g.labels.map((label) => h.labels.indexOf(others[own.indexOf(label)]));
      if (!isRenaming || !axes.every((axis, i) => g.array.shape[axis] === g.array.shape[i])) continue;
      const labels = { left: x.labels, right: g.labels, out: first.out };
      return (valueOf) => [
        contract(valueOf(x.array), add(valueOf(g.array), transpose(valueOf(g.array), axes)), labels),
      ];
    }
  }
  return undefined;
}
