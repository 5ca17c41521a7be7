import type { AnyDType } from "./dtype.js";
import type { Graph } from "./graph.js";
import type { ScalarFunction } from "./scalar.js";
import type { Shape } from "./shape.js";
import type { Tensor } from "./tensor.js";
import type { Value } from "./trace.js";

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

interface Looping {
  readonly body: Graph;
  readonly consts: number;
  readonly carries: number;
}

/** A graph, or a function that traces it on first use, or throws the reason why there is none. */
export type Rule = Graph | (() => Graph);

export interface Claimable {
  readonly settings: unknown;
  /** Where the function maps over leading axes by itself: the same call on other operands. */
  readonly again?: ((operands: readonly Value[]) => readonly Value[]) | undefined;
}

/** Every primitive, with its static parameters. A comment opens with the operands where there are several. */
export interface Primitives {
  /** A scalar. */
  literal: { readonly value: number; readonly dtype: AnyDType };
  /** An array that a library function holds. It is lifted to an input before a backend sees the graph. */
  constant: { readonly tensor: Tensor };
  /** The int32 vector `0 .. size - 1`. */
  iota: { readonly size: number };
  /** Operands of one dtype (after the bool of `select`), broadcast together as in NumPy. */
  elementwise: { readonly fn: ScalarFunction };
  convert: { readonly dtype: AnyDType };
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
  /** Inclusive running reductions, from the far end if `reverse`. */
  cumulate: { readonly combine: Reduction; readonly axis: number; readonly reverse: boolean };
  /** Sorts the last axis, stably and with NaN last. Gives the values, and the int32 position that each came from. */
  sort: object;
  /** `(x, ...indices)`. An index out of range reads `fill`. */
  gather: Indexing & { readonly fill: number };
  /** `(x, update, ...indices)`. The update has the selection's shape and applies in row-major order, where in range. */
  scatter: Indexing & { readonly combine: "set" | "sum" | "max" | "min" };
  /** `(a, b)`: an einsum. Each list labels its array's axes, and each label is in two or three of the lists. */
  contract: { readonly left: readonly number[]; readonly right: readonly number[]; readonly out: readonly number[] };
  /**
   * `(fires, ...values)` gives true. For each element of `fires` that holds, it prints the values, which lead with the
   * same axes, between the parts of `text`, or fails with the part that the first value names, or else the first.
   */
  effect: { readonly action: "print" | "assert"; readonly text: readonly string[] };
  /** `(...consts, ...carry, ...rows)` gives `(...carry, ...rows)`. So does the body, with one row of each. */
  scan: Looping & { readonly length: number; readonly reverse: boolean };
  /** `(...consts, ...carry)` gives the last carry. Both graphs take all the operands. */
  while: Looping & {
    readonly test: Graph;
    /** A promise that the test fails after at most this many iterations, which reverse mode needs. */
    readonly maxSteps?: number | undefined;
  };
  /** `(...args, index)`: the branch at a bool index, or at an int32 one that is clamped. Each takes all the `args`. */
  cond: { readonly branches: readonly Graph[] };
  /** The body, of which reverse mode stores only the operands. */
  checkpoint: { readonly body: Graph };
  /** `(...consts, ...args)`: a named function, whose body is inlined unless a backend or an exporter claims it. */
  call: {
    readonly label: string;
    readonly body: Graph;
    /** What the function closes over. Its rules speak for the arguments, and these get the derivative of the body. */
    readonly consts: number;
    /** `(...consts, ...args, ...argTangents)` gives `(...outs, ...outTangents)`. */
    readonly jvp?: Rule | undefined;
    /** Whether that rule gives a tangent that reads none of them, which transposition would take for zero. */
    readonly forgetsTangents?: boolean;
    /** Where it is linear in its arguments: `(...consts, ...cotangents)` gives theirs. */
    readonly transpose?: Rule | undefined;
    /** Of a library function. Equal identities mean equal bodies and rules, so no key looks inside. */
    readonly identity?: string | undefined;
    /** Present while the body is still just that of the library function `label`, with these settings. */
    readonly claimable?: Claimable | undefined;
  };
  /** `(...consts, ...tangents)`: a linear map known only by its transpose, from `(...consts, ...cotangents)`. */
  adjoint: { readonly label: string; readonly transpose: Graph; readonly consts: number };
}

export type PrimitiveName = keyof Primitives;

/** A primitive with its parameters. */
export type Op<N extends PrimitiveName = PrimitiveName> = { [K in N]: { readonly name: K } & Primitives[K] }[N];

const NO_GRAPHS: readonly Graph[] = [];

/** The graphs that an operation runs. */
export function subgraphsOf(op: Op): readonly Graph[] {
  if (op.name === "while") return [op.test, op.body];
  if (op.name === "cond") return op.branches;
  return "body" in op ? [op.body] : NO_GRAPHS;
}

/** The same operation, with `rewrite` applied to each graph that it runs. */
export function mapSubgraphs(op: Op, rewrite: (graph: Graph) => Graph): Op {
  if (op.name === "while") return { ...op, test: rewrite(op.test), body: rewrite(op.body) };
  if (op.name === "cond") return { ...op, branches: op.branches.map((branch) => rewrite(branch)) };
  return "body" in op ? { ...op, body: rewrite(op.body) } : op;
}

export const graphOf = (rule: Rule): Graph => (typeof rule === "function" ? rule() : rule);

/** `mapSubgraphs` for the graphs that tell an operation from others: the user's rules too, but none of the library's. */
export function mapDefinition(op: Op, rewrite: (graph: Graph) => Graph): Op {
  if (op.name === "adjoint") return { ...op, transpose: rewrite(op.transpose) };
  if (op.name !== "call") return mapSubgraphs(op, rewrite);
  const rewritten = (rule: Rule | undefined): Rule | undefined => (typeof rule === "object" ? rewrite(rule) : rule);
  return op.identity
    ? op
    : { ...op, body: rewrite(op.body), jvp: rewritten(op.jvp), transpose: rewritten(op.transpose) };
}

/** The graphs that `mapDefinition` rewrites, in its order. */
export function definitionOf(op: Op): readonly Graph[] {
  if (op.name === "adjoint") return [op.transpose];
  if (op.name !== "call") return subgraphsOf(op);
  return op.identity ? NO_GRAPHS : [op.body, op.jvp, op.transpose].filter((part) => typeof part === "object");
}

/** What to call an operation in print: `add` rather than `elementwise`. */
export const titleOf = (op: Op): string => (op.name === "elementwise" ? op.fn : op.name);

/** Whether an operation shows all of one array's elements in another arrangement. */
export const isRearrangement = ({ name }: Op): boolean =>
  name === "reshape" || name === "transpose" || name === "broadcast";
