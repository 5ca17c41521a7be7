/** Operations rewritten in others that kernels do better. Each gives `undefined` where it does not apply. */
import { cond } from "../../core/control.js";
import { isFloat } from "../../core/dtype.js";
import { add, apply, broadcast, div, equal, full, gather, iota, leadingIndices } from "../../core/operations.js";
import { integerPower, less, mul, reduce, reshape, select, sub, transpose, zeros } from "../../core/operations.js";
import { condOperands, loopOperands, loopResults } from "../../core/parts.js";
import type { Op } from "../../core/primitive.js";
import { identityOf } from "../../core/scalar.js";
import { range, sizeOf, type ArrayType } from "../../core/shape.js";
import { inline, type Value } from "../../core/trace.js";

type Values = readonly Value[];

const isEmpty = ({ shape }: ArrayType): boolean => sizeOf(shape) === 0;
const IN_BOUNDS = { inBounds: true, unique: false };

/** No kernel meets an empty array: it becomes a fill that is never stored, and its readers do without it. */
export function withoutEmpties(op: Op, operands: Values, results: readonly ArrayType[]): Values | undefined {
  if (results.every(isEmpty)) return results.map(zeros);
  if (op.name === "scan" && op.length === 0) {
    return [...loopOperands(op, operands).carry, ...loopResults(op, results).rows.map(zeros)];
  }
  if (!operands.some(isEmpty)) return undefined;
  const [out] = results;
  if (op.name === "reduce") return [full(out, identityOf(op.combine, out.dtype))];
  if (op.name === "contract") return [zeros(out)];
  if (op.name === "gather") return [full(out, op.fill)];
  if (op.name === "scatter") return [operands[0]];
  if (op.name === "pad") return [broadcast(operands[1], out.shape)];
  return undefined;
}

/** A product with no rows, no columns or no inner axis reuses nothing, so it is a map or a reduction, and fuses as one. */
export function thinContraction({ left, right, out }: Op<"contract">, [a, b]: Values): Value | undefined {
  const extentOf = (label: number): number => a.shape[left.indexOf(label)] ?? b.shape[right.indexOf(label)];
  const spans = (labels: readonly number[], absentFrom: readonly number[]): boolean =>
    labels.some((label) => !absentFrom.includes(label) && extentOf(label) > 1);
  if (spans(left, right) && spans(right, left) && spans(left, out)) return undefined;

  const labels = [...out, ...left.filter((label) => !out.includes(label))];
  const aligned = (x: Value, own: readonly number[]): Value => {
    const axes = labels.filter((label) => own.includes(label)).map((label) => own.indexOf(label));
    const shape = labels.map((label) => (own.includes(label) ? extentOf(label) : 1));
    return reshape(transpose(x, axes), shape);
  };
  const products = mul(aligned(a, left), aligned(b, right));
  if (!spans(left, out)) return reshape(products, out.map(extentOf));
  return reduce("sum", products, range(labels.length - out.length, out.length));
}

/** A small integer power, multiplied out. It stays within a few units in the last place. */
export function smallPower(x: Value, exponent: number): Value | undefined {
  if (!Number.isInteger(exponent) || exponent > 8 || exponent < -4) return undefined;
  if (exponent < 0) return isFloat(x.dtype) ? integerPower(div(1, x), -exponent) : undefined;
  return exponent === 0 ? full(x, 1) : integerPower(x, exponent);
}

const clamp = (index: Value, size: number): Value => apply("minimum", apply("maximum", index, 0), size - 1);

/** `pad` for a target that can write only whole buffers: each element of the result looks up its source. */
export function padByGather({ starts, steps, shape }: Op<"pad">, [x, fill]: Values): Value {
  const isPadded = (axis: number): boolean => shape[axis] !== x.shape[axis] || steps[axis] !== 1;
  const indexed = range(shape.length).findLastIndex(isPadded) + 1;
  const sourceOf = (place: Value, axis: number): Value => {
    const distance = sub(place, starts[axis]);
    return clamp(steps[axis] === 1 ? distance : apply("floorDiv", distance, steps[axis]), x.shape[axis]);
  };
  const indices = leadingIndices(shape.slice(0, indexed), indexed).map((place, axis) =>
    isPadded(axis) ? sourceOf(place, axis) : place,
  );
  return range(shape.length)
    .filter(isPadded)
    .reduce(
      (padded, axis) => {
        const place = iota(shape[axis], shape.length - 1 - axis);
        return select(equal(add(mul(sourceOf(place, axis), steps[axis]), starts[axis]), place), padded, fill);
      },
      gather(x, indices, IN_BOUNDS),
    );
}

/** `concatenate` for such a target, as a balanced tree of choices between two parts. */
export function concatenateByGather(parts: Values, axis: number): Value {
  if (parts.length === 1) return parts[0];
  const [a, b] = [parts.slice(0, parts.length >> 1), parts.slice(parts.length >> 1)].map((half) =>
    concatenateByGather(half, axis),
  );
  const [split, extent] = [a.shape[axis], a.shape[axis] + b.shape[axis]];
  const leading = leadingIndices(a.shape.slice(0, axis), axis + 1);
  const read = (part: Value, index: Value): Value =>
    gather(part, [...leading, clamp(index, part.shape[axis])], IN_BOUNDS);
  const isFirst = less(iota(extent, a.shape.length - 1 - axis), split);
  return select(isFirst, read(a, iota(extent)), read(b, sub(iota(extent), split)));
}

/** A choice among any number of branches, as a balanced tree of choices between two. */
export function bisected({ branches }: Op<"cond">, operands: Values): Values {
  const { args, index } = condOperands(operands);
  const among = (first: number, end: number) => (): Values => {
    const middle = (first + end) >> 1;
    return middle === first
      ? inline(branches[first], args)
      : cond(less(index, middle), [among(middle, end), among(first, middle)]);
  };
  return among(0, branches.length)();
}
