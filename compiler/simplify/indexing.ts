/** Rewrites that keep the cost of indexing in proportion to the elements touched. */
import { apply, broadcast, gather, reshape } from "../../core/operations.js";
import type { Op } from "../../core/primitive.js";
import { broadcastsTo, padRank, sameShape, sizeOf, type ArrayType } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";
import { guardedScatter, isSmallUpdate } from "../../core/guard.js";
import { stretched, type Context } from "./context.js";

interface SmallUpdate {
  readonly op: Op<"scatter">;
  readonly x: Value;
  readonly update: Value;
  readonly indices: readonly Value[];
}

/** The scatter of a few elements that made `value`, if `test` is the same throughout each of its rows. */
function smallUpdate({ definitionOf }: Context, value: Value, test: Value): SmallUpdate | undefined {
  const { op, operands = [] } = definitionOf(value) ?? {};
  if (op?.name !== "scatter" || !isSmallUpdate(operands)) return undefined;
  const [x, update, ...indices] = operands;
  if (!broadcastsTo(test.shape, x.shape)) return undefined;
  const isSameAlongRows = sizeOf(padRank(test.shape, x.shape.length).slice(indices.length)) === 1;
  return isSameAlongRows ? { op, x, update, indices } : undefined;
}

/** The update applied to `base`, wherever `test` is `when`. */
const guarded = ({ emitAll }: Context, small: SmallUpdate, base: Value, test: Value, when: boolean): Value =>
  emitAll([test, base, small.update, ...small.indices], ([flags, ...operands]) => {
    const [{ shape }, , ...indices] = operands;
    const rows = broadcast(
      reshape(flags, padRank(flags.shape, shape.length).slice(0, indices.length)),
      shape.slice(0, indices.length),
    );
    const chosen = flags.shape.length === 0 ? flags : gather(rows, indices, { ...small.op, unique: false });
    return guardedScatter(small.op, operands, when ? chosen : apply("not", chosen));
  });

/** A choice between small updates of one array, or between one and the array, makes each update only where it is chosen. */
export function choiceOfUpdates(context: Context, test: Value, onTrue: Value, onFalse: Value): Value | undefined {
  const [a, b] = [smallUpdate(context, onTrue, test), smallUpdate(context, onFalse, test)];
  if (a?.x === onFalse) return guarded(context, a, onFalse, test, true);
  if (b?.x === onTrue) return guarded(context, b, onTrue, test, false);
  return a && a.x === b?.x ? guarded(context, b, guarded(context, a, a.x, test, true), test, false) : undefined;
}

/** Elements of gathered rows are read from the array itself, so that the rows are never copied. */
export function readOfRead(
  context: Context,
  op: Op<"gather">,
  [rows, ...indices]: readonly Value[],
  out: ArrayType,
): Value | undefined {
  const { op: inner, operands: [x, ...rowIndices] = [] } = context.definitionOf(rows) ?? {};
  if (inner?.name !== "gather" || sizeOf(out.shape) >= sizeOf(rows.shape)) return undefined;
  const rank = rows.shape.length - (x.shape.length - rowIndices.length);
  const fillsAgree = op.inBounds || inner.inBounds || Object.is(op.fill, inner.fill);
  if (indices.length <= rank || rowIndices.length === 0 || !fillsAgree) return undefined;
  const chosen = rowIndices.map((index, axis) => {
    const pick: Op = { ...op, unique: false, fill: x.shape[axis] };
    return rank === 0
      ? index
      : context.emit(pick, stretched(context, index, rows.shape.slice(0, rank)), ...indices.slice(0, rank));
  });
  const [inBounds, unique] = [op.inBounds && inner.inBounds, op.unique && inner.unique];
  return context.emit(
    { name: "gather", inBounds, unique, fill: op.inBounds ? inner.fill : op.fill },
    x,
    ...chosen,
    ...indices.slice(rank),
  );
}

/** The slices that an array was cut into, joined again in their order, are that array. */
export function rejoined(
  context: Context,
  { axis }: Op<"concatenate">,
  parts: readonly Value[],
  out: ArrayType,
): Value | undefined {
  const source = context.definitionOf(parts[0])?.operands[0];
  let next = 0;
  const isNext = (part: Value): boolean => {
    const { op, operands = [] } = context.definitionOf(part) ?? {};
    const follows =
      op?.name === "slice" &&
      operands[0] === source &&
      op.starts[axis] === next &&
      op.steps.every((step) => step === 1);
    next += part.shape[axis];
    return follows;
  };
  return source && sameShape(source.shape, out.shape) && parts.every(isNext) ? source : undefined;
}
