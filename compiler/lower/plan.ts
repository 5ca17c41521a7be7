/** What the shared lowering hands to a backend: steps that read and write flat, mutable buffers. */
import type { AnyDType } from "../../core/dtype.js";
import type { Node } from "../../core/graph.js";
import type { Reduction } from "../../core/primitive.js";
import type { ScalarFunction } from "../../core/scalar.js";

/**
 * A flat run of at least one element, known by its identity. Bools are 4-byte 0 or 1. A buffer may have a narrow dtype, and an
 * expression never does: a load widens, and what is stored is already a value of the narrow dtype.
 */
export interface Buffer {
  readonly dtype: AnyDType;
  readonly size: number;
}

/**
 * The element `offset + Σ strides[a] · i[a] + dynamic` of a buffer, at the point `i` of a kernel's loops. It lies
 * inside the buffer at every point, whatever the data, so no backend needs a bounds check.
 */
export interface Address {
  readonly buffer: Buffer;
  readonly offset: number;
  /** One for each loop axis. They may be zero or negative. */
  readonly strides: readonly number[];
  /** An int32 expression, for gathers and scatters and the rare reshape that strides cannot express. */
  readonly dynamic?: Expr | undefined;
}

/**
 * A scalar at one point of a kernel's loops. Within a kernel equal expressions are one object, so an emitter
 * gives each object a local; `inOrder` lists them, operands first.
 */
export type Expr = {
  readonly dtype: AnyDType;
  /** Bit `a` is set if the value may vary along loop axis `a`: what hoisting and vectorising go by. */
  readonly varies: number;
} & (
  | { readonly kind: "literal"; readonly value: number }
  /** The int32 counter of a loop axis. */
  | { readonly kind: "index"; readonly axis: number }
  | { readonly kind: "load"; readonly address: Address }
  /** As in core/scalar.ts, less what integers.ts rewrites. The operands' dtype is that of the last one. */
  | { readonly kind: "apply"; readonly fn: ScalarFunction; readonly args: readonly Expr[] }
  | { readonly kind: "convert"; readonly arg: Expr }
  /** The finished reduction or contraction, inside the elementwise work that follows it. */
  | { readonly kind: "total" }
);

/**
 * A nest of loops that stores `value` at `target`. Every extent is at least 2, so a scalar kernel has none, and
 * neighbouring axes are merged wherever the strides allow. Where a kernel reads the buffer that it writes, it is a
 * map that reads only the element that it is about to write.
 */
interface LoopNest {
  readonly extents: readonly number[];
  readonly target: Address;
  readonly value: Expr;
}

/** Points are independent. The target is the whole buffer in order, except where `Target.writesInPlace` allows less. */
export interface MapKernel extends LoopNest {
  readonly kind: "map";
}

/** The first `kept` axes index the whole target in order. `term` is combined over the others, to give `total`. There is at least one. */
export interface ReduceKernel extends LoopNest {
  readonly kind: "reduce";
  readonly combine: Reduction;
  readonly kept: number;
  readonly term: Expr;
}

/** `left` moves along batch, row and inner axes, and `right` along batch, column and inner ones. */
export type Role = "batch" | "row" | "column" | "inner";

/**
 * `total` is the sum of `left · right` over the inner axes, which come last. The others index the whole target in
 * order. There is at least one row, column and inner axis: thinner products are lowered to maps and reductions.
 * A role may have several axes, as in a convolution. `left` and `right` have no dynamic part.
 */
export interface ContractKernel extends LoopNest {
  readonly kind: "contract";
  readonly roles: readonly Role[];
  readonly left: Address;
  readonly right: Address;
}

/** Where `guard` holds, combines `value` into the target, whose other elements stay. Points apply in row-major order. */
export interface ScatterKernel extends LoopNest {
  readonly kind: "scatter";
  readonly combine: "set" | "sum" | "max" | "min";
  readonly guard: Expr | undefined;
  /** Bit `a` is set if points that differ only along the set axes may share a target. With 0, order is free. */
  readonly collides: number;
}

/** Inclusive running totals along the middle axis of `[outer, length, inner]`. */
export interface CumulateKernel {
  readonly kind: "cumulate";
  readonly combine: Reduction;
  readonly reverse: boolean;
  readonly extents: readonly [outer: number, length: number, inner: number];
  readonly source: Buffer;
  readonly result: Buffer;
}

/** Sorts each row stably, with -0 equal to 0 and NaN last. A result that nothing reads is left out. */
export interface SortKernel {
  readonly kind: "sort";
  readonly extents: readonly [rows: number, length: number];
  readonly source: Buffer;
  readonly values: Buffer | undefined;
  readonly order: Buffer | undefined;
}

export type LoopKernel = MapKernel | ReduceKernel | ContractKernel | ScatterKernel;
export type Kernel = LoopKernel | CumulateKernel | SortKernel;

/** A buffer of `count` rows, and the buffer that holds one of them during an iteration of a loop. */
export interface Rows {
  readonly stack: Buffer;
  readonly row: Buffer;
}

/** For each of `count` ≥ 1 rows: copies that row of each of `reads`, runs the body, and copies to that row of `writes`. */
export interface RepeatStep {
  readonly kind: "repeat";
  readonly count: number;
  readonly reverse: boolean;
  readonly reads: readonly Rows[];
  readonly body: readonly Step[];
  readonly writes: readonly Rows[];
}

/** Runs `test`, stops unless `flag` holds 1, runs `body`, and starts again. */
export interface WhileStep {
  readonly kind: "while";
  readonly test: readonly Step[];
  readonly flag: Buffer;
  readonly body: readonly Step[];
}

export interface BranchStep {
  readonly kind: "branch";
  readonly flag: Buffer;
  readonly onTrue: readonly Step[];
  readonly onFalse: readonly Step[];
}

export type Step = (Kernel | RepeatStep | WhileStep | BranchStep) & {
  /** Set where the target asked for this step, with all that it holds, to run on the CPU. */
  readonly onHost: boolean;
};

export interface Plan {
  /** One for each input of the graph, or `undefined` where it is empty. The plan leaves them as they were. */
  readonly inputs: readonly (Buffer | undefined)[];
  readonly steps: readonly Step[];
  /** Likewise for the outputs. One may be an input, and one buffer may be listed twice. */
  readonly outputs: readonly (Buffer | undefined)[];
}

/** A backend's limits, as the fuser reads them. */
export interface Target {
  /** The most buffers that a kernel may read, besides the one that it writes. At least 3. */
  readonly maxReads: number;
  /** About the most operations to fuse into a kernel. */
  readonly maxOperations: number;
  /** Whether a map may write a part of a buffer, or the buffer that it reads. Scatters do so in any case. */
  readonly writesInPlace: boolean;
  /** Whether sums and contractions outside loops fuse with nothing, and so add in the order that they would alone. */
  readonly isolatesSums?: boolean;
  /** What kernels over large arrays gain by running together on tiles: they stay in a cache, or only take less memory. */
  readonly tilesFor?: "cache" | "memory" | undefined;
  /**
   * Whether a node must run on the CPU. Such nodes fuse only with each other, and a loop goes there whole.
   * A copy is asked about as a `reshape` of a variable onto itself.
   */
  readonly needsHost: (node: Node) => boolean;
}
