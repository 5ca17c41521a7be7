import { broadcast, reshape } from "../../core/operations.js";
import { padRank, type ArrayType } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";

/** A value across a batch: one for each example, along the first axis, or one for all. */
export interface Lanes {
  readonly value: Value;
  readonly isBatched: boolean;
}

export const batched = (value: Value): Lanes => ({ value, isBatched: true });
export const shared = (value: Value): Lanes => ({ value, isBatched: false });

/** The type that one example sees. */
export const exampleOf = ({ value: { shape, dtype }, isBatched }: Lanes): ArrayType => ({
  shape: isBatched ? shape.slice(1) : shape,
  dtype,
});

/** The value with a batch axis, whether or not it had one. */
export const spread = ({ value, isBatched }: Lanes, size: number): Value =>
  isBatched ? value : broadcast(value, [size, ...value.shape]);

/** The value, ready to broadcast against batched ones whose examples have `rank` axes. */
export const aligned = ({ value, isBatched }: Lanes, rank: number): Value =>
  isBatched ? reshape(value, [value.shape[0], ...padRank(value.shape.slice(1), rank)]) : value;
