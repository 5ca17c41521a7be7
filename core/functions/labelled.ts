/** Arrays whose axes carry labels, as in an einsum. Axes with one label have one size, or stretch from size 1. */
import * as op from "../operations.js";
import { range } from "../shape.js";
import type { Value } from "../trace.js";
import { checkSize } from "../typing.js";
import { asNumbers } from "./promotion.js";

export type Labels = readonly number[];

/** No label occurs twice. */
export interface Labelled {
  readonly value: Value;
  readonly labels: Labels;
}

const extentOf = ({ value, labels }: Labelled, label: number): number => value.shape[labels.indexOf(label)] ?? 1;

/** Sums away the axes whose labels are not kept. */
export function summedTo(x: Labelled, isKept: (label: number) => boolean): Labelled {
  const axes = range(x.labels.length).filter((axis) => !isKept(x.labels[axis]));
  if (axes.length === 0) return x;
  const total = op.reduce("sum", asNumbers(x.value), axes);
  return { value: op.convert(total, x.value.dtype), labels: x.labels.filter(isKept) };
}

/** The value with its axes in the order of `out`, and an axis of size 1 for each label that it lacks. */
export function arranged(x: Labelled, out: Labels): Value {
  const order = out.map((label) => x.labels.indexOf(label)).filter((axis) => axis >= 0);
  const shape = out.map((label) => extentOf(x, label));
  return op.reshape(op.transpose(x.value, order), shape);
}

/** Drops the axes of size 1 that would have to stretch to match `other`. */
function unstretched(x: Labelled, other: Labelled): Labelled {
  const labels = x.labels.filter((label) => extentOf(x, label) !== 1 || extentOf(other, label) === 1);
  const shape = labels.map((label) => extentOf(x, label));
  return { value: op.reshape(x.value, shape), labels };
}

/** The product of two arrays of one dtype, summed over the labels that are not in `out`. */
export function product(caller: string, first: Labelled, second: Labelled, out: Labels): Value {
  const [x, y] = [unstretched(first, second), unstretched(second, first)];
  const a = summedTo(x, (label) => out.includes(label) || y.labels.includes(label));
  const b = summedTo(y, (label) => out.includes(label) || x.labels.includes(label));
  const shape = out.map((label) => extentOf(a.labels.includes(label) ? a : b, label));
  checkSize(caller, shape);

  const { dtype } = a.value;
  if (a.labels.every((label) => out.includes(label))) {
    return op.apply(dtype === "bool" ? "and" : "mul", arranged(a, out), arranged(b, out));
  }
  return op.convert(
    op.contract(asNumbers(a.value), asNumbers(b.value), { left: a.labels, right: b.labels, out }),
    dtype,
  );
}
