/** A choice between an array and a small update of it would cost the whole array. Instead the write is sent out of range. */
import { convert, less, reduce, scatter, select } from "./operations.js";
import type { Op } from "./primitive.js";
import { range, sizeOf, type ArrayType } from "./shape.js";
import type { Value } from "./trace.js";

export const isAnyOf = (flags: Value): Value =>
  less(0, reduce("max", convert(flags, "int32"), range(flags.shape.length)));

/** Whether the operands of a scatter write less than the whole, at some index. */
export const isSmallUpdate = ([x, update, index]: readonly ArrayType[]): boolean =>
  index !== undefined && sizeOf(update.shape) < sizeOf(x.shape);

/** A scatter that writes only where `enabled`, which broadcasts with the index along `axis`, holds. */
export const guardedScatter = (
  op: Op<"scatter">,
  [x, update, ...indices]: readonly Value[],
  enabled: Value,
  axis = 0,
): Value =>
  scatter(op.combine, x, update, indices.with(axis, select(enabled, indices[axis], x.shape[axis])), {
    ...op,
    inBounds: false,
  });
