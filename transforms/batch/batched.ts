import { broadcast, reshape } from "../../core/operations.js";
import { padRank, type ArrayType } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";

/** The examples that a graph is run for. */
export interface Batch {
  readonly size: number;
  /** Inside a branch or a loop that only some examples take: a bool for each. The others' results mean nothing. */
  readonly active?: Value | undefined;
  /** For a chunk of a larger batch: whether it is the first. The others repeat the shared work, but not its effects. */
  readonly isFirst?: Value | undefined;
}

/** A value across a batch: one for each example, along the first axis, or one for all. */
export interface BatchValue {
  readonly value: Value;
  readonly isBatched: boolean;
}

export const batched = (value: Value): BatchValue => ({ value, isBatched: true });
export const shared = (value: Value): BatchValue => ({ value, isBatched: false });

/** The type that one example sees. */
export const exampleOf = ({ value: { shape, dtype }, isBatched }: BatchValue): ArrayType => ({
  shape: isBatched ? shape.slice(1) : shape,
  dtype,
});

/** The value with a batch axis, whether or not it had one. */
export const spread = ({ value, isBatched }: BatchValue, size: number): Value =>
  isBatched ? value : broadcast(value, [size, ...value.shape]);

/** The value, ready to broadcast against batched ones whose examples have `rank` axes. */
export const aligned = ({ value, isBatched }: BatchValue, rank: number): Value =>
  isBatched ? reshape(value, [value.shape[0], ...padRank(value.shape.slice(1), rank)]) : value;
