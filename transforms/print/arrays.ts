/** The primitives that hold no graph and give one result, as calls of the array functions. */
import { usualFill } from "../../core/dtype.js";
import type { Op, PrimitiveName } from "../../core/primitive.js";
import { identityOf } from "../../core/scalar.js";
import { range, sameShape, showShape, sizeOf, type ArrayType, type Shape } from "../../core/shape.js";
import { beside, call, elementText, filled, list, options, strong, type Term } from "./term.js";

/** Those that `block.ts` leaves to this table. */
export type ArrayPrimitive = Exclude<
  PrimitiveName,
  | "literal"
  | "constant"
  | "elementwise"
  | "convert"
  | "stopGradient"
  | "sort"
  | "scan"
  | "while"
  | "cond"
  | "checkpoint"
  | "effect"
  | "call"
  | "adjoint"
>;

const WRITERS = { set: "set", sum: "add", max: "max", min: "min" } as const;
const SUBSCRIPTS = "ijklmnopqrstuvwxyzabcdefghABCDEFGHIJKLMNOPQRSTUVWXYZ";

const axisOption = (axes: readonly number[], rank: number): string | number | undefined =>
  axes.length === rank ? undefined : axes.length === 1 ? axes[0] : list(axes);

function rangeSpec(start: number, step: number, count: number, extent: number): string {
  if (count === 0) return "[0, 0]";
  if (count === 1 || step === 1) return count === extent ? "[]" : list([start, start + count]);
  const stop = start + (count - 1) * step + Math.sign(step);
  return list([start, stop < 0 ? "null" : stop, step]);
}

/** `dropped` names axes of size 1 that are indexed away. */
function sliced({ starts, steps, shape }: Op<"slice">, x: Term, dropped: readonly number[] = []): string {
  const specs = shape.map((count, axis) =>
    dropped.includes(axis) ? String(starts[axis]) : rangeSpec(starts[axis], steps[axis], count, x.type.shape[axis]),
  );
  return call("slice", strong(x), ...specs.slice(0, specs.findLastIndex((spec) => spec !== "[]") + 1));
}

function reduced({ combine, axes }: Op<"reduce">, x: Term, out: ArrayType, keepDims?: "true"): string {
  const { shape, dtype } = x.type;
  if (sizeOf(shape) === 0) return filled(out, identityOf(combine, dtype));
  return call(combine, strong(x), options({ axis: axisOption(axes, shape.length), keepDims }));
}

function padded({ starts, steps, shape }: Op<"pad">, [x, fill]: readonly Term[]): string {
  const own = x.type.shape;
  if (steps.some((step) => step !== 1) || sizeOf(own) === 0) {
    const placement = options({ shape: showShape(shape), starts: list(starts), steps: list(steps) });
    return call("primitive.pad", strong(x), beside(fill), placement);
  }
  const widths = shape.map((extent, axis) => list([starts[axis], extent - starts[axis] - own[axis]]));
  return call("pad", strong(x), list(widths), options({ value: Object.is(fill.value, 0) ? undefined : beside(fill) }));
}

/** A plain index out of range would throw, where the primitive reads its fill and writes nothing. */
function places(x: Term, indices: readonly Term[]): string {
  const isInRange = ({ value }: Term, axis: number): boolean =>
    value !== undefined && value >= -x.type.shape[axis] && value < x.type.shape[axis];
  return call("at", strong(x), ...indices.map((index, axis) => (isInRange(index, axis) ? index.text : strong(index))));
}

/** The products that have a name, by their subscripts with the result's letters first. */
const PRODUCTS: Readonly<Record<string, ((a: string, b: string) => string) | undefined>> = {
  "i,i->": (a, b) => call("dot", a, b),
  "i,j->ij": (a, b) => call("outer", a, b),
  "j,i->ij": (a, b) => call("outer", b, a),
  "ij,j->i": (a, b) => call("matmul", a, b),
  "j,ij->i": (a, b) => call("matmul", b, a),
  "j,ji->i": (a, b) => call("matmul", a, b),
  "ji,j->i": (a, b) => call("matmul", b, a),
  "ik,kj->ij": (a, b) => call("matmul", a, b),
  "ik,jk->ij": (a, b) => call("matmul", a, `${b}.T`),
  "ki,kj->ij": (a, b) => call("matmul", `${a}.T`, b),
  "kj,ik->ij": (a, b) => call("matmul", b, a),
  "jk,ik->ij": (a, b) => call("matmul", b, `${a}.T`),
  "kj,ki->ij": (a, b) => call("matmul", `${b}.T`, a),
};

function contracted({ left, right, out }: Op<"contract">, [a, b]: readonly Term[]): string {
  const labels = [...new Set([...out, ...left, ...right])];
  const letters = (axes: readonly number[]): string => axes.map((label) => SUBSCRIPTS[labels.indexOf(label)]).join("");
  const subscripts = `${letters(left)},${letters(right)}->${letters(out)}`;
  return PRODUCTS[subscripts]?.(strong(a), strong(b)) ?? call("einsum", `"${subscripts}"`, strong(a), strong(b));
}

type Spelling<N extends ArrayPrimitive> = (op: Op<N>, operands: readonly Term[], out: ArrayType) => string;

const SPELLINGS: { readonly [N in ArrayPrimitive]: Spelling<N> } = {
  iota: ({ size }) => call("arange", String(size)),
  broadcast: ({ shape }, [x], out) =>
    x.value === undefined ? call("broadcastTo", strong(x), showShape(shape)) : filled(out, x.value),
  reshape: ({ shape }, [x]) => call("reshape", strong(x), showShape(shape)),
  transpose: ({ axes }, [x]) => {
    const isReversal = sameShape(axes, range(axes.length).reverse());
    return call("transpose", strong(x), options({ axes: isReversal ? undefined : list(axes) }));
  },
  slice: (op, [x]) => sliced(op, x),
  pad: padded,
  concatenate: ({ axis }, parts) => call("concatenate", list(parts.map(strong)), options({ axis: axis || undefined })),
  reduce: (op, [x], out) => reduced(op, x, out),
  cumulate: ({ combine, axis, reverse }, [x]) => {
    const along = options({ axis: axisOption([axis], x.type.shape.length) });
    const flipped = (text: string): string => (reverse ? call("flip", text, along) : text);
    return flipped(call(`cum${combine}`, flipped(strong(x)), along));
  },
  gather: ({ inBounds, fill }, [x, ...indices]) =>
    indices.length > 0 && (inBounds || Object.is(fill, usualFill(x.type.dtype)))
      ? `${places(x, indices)}.get()`
      : call("primitive.gather", strong(x), list(indices.map(strong)), elementText(fill, "float64")),
  scatter: ({ combine }, [x, update, ...indices]) => `${places(x, indices)}.${call(WRITERS[combine], beside(update))}`,
  contract: contracted,
};

export const spelled = <N extends ArrayPrimitive>(op: Op<N>, operands: readonly Term[], out: ArrayType): string =>
  SPELLINGS[op.name](op, operands, out);

/** The axes of size 1 that `from` loses to become `to`, if that is all the difference. */
function droppedAxes(from: Shape, to: Shape): number[] | undefined {
  const dropped: number[] = [];
  for (const [axis, extent] of from.entries()) if (extent !== to[axis - dropped.length]) dropped.push(axis);
  return from.length - dropped.length === to.length && dropped.every((axis) => from[axis] === 1) ? dropped : undefined;
}

/** One call for an operation and the reshape of its result, where there is one: `slice(x, 0)`, or `keepDims`. */
export function spelledWithReshape(op: Op, [x]: readonly Term[], out: ArrayType): string | undefined {
  if (op.name === "slice") {
    const dropped = droppedAxes(op.shape, out.shape);
    return dropped && sliced(op, x, dropped);
  }
  if (op.name !== "reduce") return undefined;
  const kept = x.type.shape.map((extent, axis) => (op.axes.includes(axis) ? 1 : extent));
  return sameShape(kept, out.shape) ? reduced(op, x, out, "true") : undefined;
}
