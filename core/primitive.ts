import type { DType } from "./dtype.js";
import type { Graph } from "./graph.js";
import type { ScalarFunction } from "./scalar.js";
import type { Shape } from "./shape.js";
import type { Tensor } from "./tensor.js";

export type Reduction = "sum" | "prod" | "max" | "min";

/** Element `i` of axis `a` of a window is element `starts[a] + i * steps[a]` of the whole. Steps may be negative. */
export interface Window {
  readonly starts: readonly number[];
  readonly steps: readonly number[];
}

/**
 * The operands after the array (and a scatter's update) are int32 indices into its leading axes, broadcast together.
 * The selection has their shape followed by the array's other axes. Negative indices count from the end.
 */
export interface Indexing {
  /** A promise that every index lies in `[0, size)`, which spares the wrapping and the check. */
  readonly inBounds: boolean;
  /** A promise that no place is named twice. */
  readonly unique: boolean;
}

/** Every primitive, with its static parameters. A comment opens with the operands where there are several. */
export interface Primitives {
  /** A scalar. */
  literal: { readonly value: number; readonly dtype: DType };
  /** An array that a custom rule made. It is lifted to an input before a backend sees the graph. */
  constant: { readonly tensor: Tensor };
  /** The int32 vector `0 .. size - 1`. */
  iota: { readonly size: number };
  /** Operands of one dtype (after the bool of `select`), broadcast together as in NumPy. */
  elementwise: { readonly fn: ScalarFunction };
  convert: { readonly dtype: DType };
  stopGradient: object;
  /** As in NumPy: new axes lead, and axes of size 1 stretch. */
  broadcast: { readonly shape: Shape };
  reshape: { readonly shape: Shape };
  /** Axis `a` of the result is axis `axes[a]` of the operand. */
  transpose: { readonly axes: readonly number[] };
  /** Reads the window of this shape. */
  slice: Window & { readonly shape: Shape };
  /** `(x, fill)`: an array of this shape, with `x` in the window and the scalar `fill` elsewhere. */
  pad: Window & { readonly shape: Shape };
  concatenate: { readonly axis: number };
  /** Drops the axes, given in rising order. */
  reduce: { readonly combine: Reduction; readonly axes: readonly number[] };
  /** Inclusive running sums or products, from the far end if `reverse`. */
  cumulate: { readonly combine: "sum" | "prod"; readonly axis: number; readonly reverse: boolean };
  /** Sorts the last axis, stably and with NaN last. Gives the values, and the int32 position that each came from. */
  sort: object;
  /** `(x, ...indices)`. An index out of range reads `fill`. */
  gather: Indexing & { readonly fill: number };
  /** `(x, update, ...indices)`. The update has the selection's shape and applies in row-major order, where in range. */
  scatter: Indexing & { readonly combine: "set" | "sum" | "max" | "min" };
  /** `(a, b)`: an einsum. Each list labels its array's axes, and each label is in two or three of the lists. */
  contract: { readonly left: readonly number[]; readonly right: readonly number[]; readonly out: readonly number[] };
  /** `(...consts, ...carry, ...xs)` gives `(...carry, ...ys)`. So does the body, with one row of each x and y. */
  scan: {
    readonly body: Graph;
    readonly consts: number;
    readonly carries: number;
    readonly length: number;
    readonly reverse: boolean;
  };
  /** `(...consts, ...carry)` gives the last carry. Both graphs take all the operands. */
  while: { readonly test: Graph; readonly body: Graph; readonly consts: number };
  /** `(...operands, predicate)`. Both graphs take all the operands. */
  cond: { readonly onTrue: Graph; readonly onFalse: Graph };
  /** The body, of which reverse mode stores only the operands. */
  checkpoint: { readonly body: Graph };
  /** `(...consts, ...args)`: the body, with a derivative of the user's. */
  custom: {
    readonly body: Graph;
    readonly consts: number;
    /** The function's name, for messages. */
    readonly label: string;
    /** `(...consts, ...args, ...argTangents)` gives `(...outs, ...outTangents)`. Lazy, as it may hold this node. */
    readonly rule: () => Graph;
  };
  /** `(...saved, ...tangents)`: a linear map known only by its transpose, from `(...saved, ...cotangents)`. */
  adjoint: { readonly backward: Graph; readonly saved: number; readonly label: string };
}

export type PrimitiveName = keyof Primitives;

/** A primitive with its parameters. */
export type Op<N extends PrimitiveName = PrimitiveName> = { [K in N]: { readonly name: K } & Primitives[K] }[N];

/** The graphs that an operation runs. */
export function subgraphsOf(op: Op): readonly Graph[] {
  if (op.name === "while") return [op.test, op.body];
  if (op.name === "cond") return [op.onTrue, op.onFalse];
  return "body" in op ? [op.body] : [];
}

/** The same operation, with `rewrite` applied to each graph that it runs. */
export function mapSubgraphs(op: Op, rewrite: (graph: Graph) => Graph): Op {
  if (op.name === "while") return { ...op, test: rewrite(op.test), body: rewrite(op.body) };
  if (op.name === "cond") return { ...op, onTrue: rewrite(op.onTrue), onFalse: rewrite(op.onFalse) };
  return "body" in op ? { ...op, body: rewrite(op.body) } : op;
}

/** What to call an operation in print: `add` rather than `elementwise`. */
export const titleOf = (op: Op): string => (op.name === "elementwise" ? op.fn : op.name);

/** Whether an operation shows all of one array's elements in another arrangement. */
export const isRearrangement = ({ name }: Op): boolean =>
  name === "reshape" || name === "transpose" || name === "broadcast";
