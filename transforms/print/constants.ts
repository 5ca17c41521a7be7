/** Arrays written out in full. */
import { isComplex, type AnyDType } from "../../core/dtype.js";
import { borrow } from "../../core/read.js";
import { range, showShape, sizeOf } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";
import { call, dtypeOption, elementText, filled, list, options } from "./term.js";

const LINE_WIDTH = 100;

/** Indented lines of items, each followed by a comma. */
function wrapped(items: readonly string[]): string {
  const lines = [" "];
  for (const item of items) {
    if (lines[lines.length - 1].length + item.length + 2 > LINE_WIDTH) lines.push(" ");
    lines[lines.length - 1] += ` ${item},`;
  }
  return `[\n${lines.join("\n")}\n]`;
}

const complexCell = (re: number, im: number, dtype: AnyDType): string =>
  options({ re: elementText(re, dtype), im: elementText(im, dtype) })!;

/** An expression for exactly this array. */
export function arrayLiteral(value: Value): string {
  const { shape, dtype } = value;
  const elements = borrow("toSource", value);
  const isFill = elements.every((element) => Object.is(element, isComplex(dtype) ? 0 : elements[0]));
  if (isFill) return filled(value, elements[0] ?? 0);
  const cells = range(sizeOf(shape)).map((i) =>
    isComplex(dtype) ? complexCell(elements[2 * i], elements[2 * i + 1], dtype) : elementText(elements[i], dtype),
  );
  const typed = { dtype: dtype === "bool" ? undefined : dtypeOption(dtype) };
  const width = sizeOf(shape.slice(1));
  const rows = shape.length === 2 ? range(shape[0]).map((i) => list(cells.slice(i * width, (i + 1) * width))) : [];
  const isNested = rows.length > 0 && rows.every((row) => row.length < LINE_WIDTH - 2);
  const items = isNested ? rows : cells;
  const data = list(items).length < LINE_WIDTH * 0.6 ? list(items) : wrapped(items);
  return call(
    "array",
    data,
    options({ shape: isNested || shape.length === 1 ? undefined : showShape(shape), ...typed }),
  );
}
