/** A product with a one-hot or identity operand reads one element of the other in place of summing them all. */
import { isFloat, isInteger } from "../../core/dtype.js";
import { add, apply, convert, gather, leadingIndices, less, mul, reduce, reshape } from "../../core/operations.js";
import { select, sliceAlong, sub, transpose } from "../../core/operations.js";
import type { Op } from "../../core/primitive.js";
import { padRank, range, sizeOf, stridesOf, type ArrayType } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";
import { numberIn, type Context } from "./context.js";

/** How many operations may lie between the comparison that makes a one-hot array and the product. */
const FARTHEST = 8;

/** Reading pays once the product would go over the other operand this many times, and sum this many terms. */
const LEAST_REUSE = 8;

const longAxes = ({ shape }: ArrayType): number[] => range(shape.length).filter((axis) => shape[axis] !== 1);

/** Where along `axis` a reshaped `iota` can equal `other`, which is the same all along it. */
function placeOfEqual(context: Context, ramp: Value, other: Value, axis: number, rank: number): Value | undefined {
  const made = context.definitionOf(ramp);
  const source = made?.op.name === "reshape" ? context.definitionOf(made.operands[0]) : made;
  const [own, others] = [ramp, other].map(({ shape }) => padRank(shape, rank));
  if (source?.op.name !== "iota" || others[axis] !== 1) return undefined;
  return context.emitAll([ramp, other], ([a, b]) => {
    if (sizeOf(own) === own[axis]) return reshape(b, others);
    return apply("floorDiv", sub(b, sliceAlong(reshape(a, own), axis, 0, 1)), stridesOf(own)[axis]);
  });
}

/** The one place along `axis` at which `value` may be other than zero, if there is such a place. It has `value`'s rank. */
function hotPlace(context: Context, value: Value, axis: number, depth = 0): Value | undefined {
  const { op, operands: [x, y, z] = [] } = (depth < FARTHEST && context.definitionOf(value)) || {};
  const rank = value.shape.length;
  const through = (source: Value, own: number, arrange: (place: Value) => Value): Value | undefined => {
    const place = source.shape[own] === value.shape[axis] ? hotPlace(context, source, own, depth + 1) : undefined;
    return place && context.emitAll([place], ([each]) => arrange(each));
  };
  const via = (source: Value): Value | undefined =>
    through(source, axis - rank + source.shape.length, (place) => reshape(place, padRank(place.shape, rank)));
  const isFinite = (factor: Value): boolean => !isFloat(factor.dtype) || Number.isFinite(numberIn(context, factor));

  switch (op?.name === "elementwise" ? op.fn : op?.name) {
    case "equal":
      return placeOfEqual(context, x, y, axis, rank) ?? placeOfEqual(context, y, x, axis, rank);
    case "convert":
    case "broadcast":
    case "neg":
      return via(x);
    case "absorb":
    case "and":
      return via(x) ?? via(y);
    case "mul":
      return (isFinite(y) ? via(x) : undefined) ?? (isFinite(x) ? via(y) : undefined);
    case "div":
      return numberIn(context, y) ? via(x) : undefined;
    case "select":
      return numberIn(context, z) === 0 ? (via(x) ?? via(y)) : numberIn(context, y) === 0 ? via(z) : undefined;
    case "transpose": {
      const { axes } = op as Op<"transpose">;
      return through(x, axes[axis], (place) => transpose(place, axes));
    }
    case "reshape": {
      const [from, to] = [longAxes(x), longAxes(value)];
      if (from.length !== to.length || from.some((own, i) => x.shape[own] !== value.shape[to[i]])) return undefined;
      const shapeOf = (place: Value): number[] => range(rank).map((each) => place.shape[from[to.indexOf(each)]] ?? 1);
      return through(x, from[to.indexOf(axis)], (place) => reshape(place, shapeOf(place)));
    }
    default:
      return undefined;
  }
}

const nonFinite = (x: Value): Value => convert(apply("not", less(apply("abs", x), Infinity)), "int32");

/** Zero times an element that is not finite is NaN, so those are counted, unless the context lets zero absorb them. */
export function pickingProduct(
  context: Context,
  op: Op<"contract">,
  operands: readonly Value[],
  out: ArrayType,
): Value | undefined {
  const [label, ...others] = op.left.filter((each) => !op.out.includes(each));
  if (label === undefined || others.length > 0 || !(isFloat(out.dtype) || isInteger(out.dtype))) return undefined;
  const [labels, order] = [
    [op.left, op.right],
    [label, ...op.out],
  ];
  const aligned = (x: Value, own: readonly number[]): Value => {
    const axes = order.filter((each) => own.includes(each)).map((each) => own.indexOf(each));
    return reshape(
      transpose(x, axes),
      order.map((each) => x.shape[own.indexOf(each)] ?? 1),
    );
  };
  const counts = isFloat(out.dtype) && !context.isZeroAbsorbing;
  for (const side of [0, 1]) {
    const [hot, other, axis] = [operands[side], operands[1 - side], labels[side].indexOf(label)];
    const [terms, size] = [hot.shape[axis], sizeOf(out.shape)];
    const pays = counts ? terms >= LEAST_REUSE && size * terms >= LEAST_REUSE * sizeOf(other.shape) : terms > 1;
    const place = pays && size > 0 ? hotPlace(context, hot, axis) : undefined;
    if (!place) continue;
    return context.emitAll([hot, other, place], (values) => {
      const [a, b, index] = values.map((x, i) => aligned(x, labels[i === 1 ? 1 - side : side]));
      const picked = (x: Value): Value =>
        gather(x, [reshape(index, index.shape.slice(1)), ...leadingIndices(x.shape.slice(1), op.out.length)], {
          inBounds: false,
          unique: false,
        });
      if (!counts) return isFloat(out.dtype) ? apply("absorb", picked(a), picked(b)) : mul(picked(a), picked(b));
      const isSpoilt = less(nonFinite(picked(b)), reduce("sum", nonFinite(b), [0]));
      return select(isSpoilt, NaN, add(mul(picked(a), picked(b)), 0));
    });
  }
  return undefined;
}
