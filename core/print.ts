/** Arrays as text, laid out as NumPy's `str` and `repr` lay them out. */
import { decoded, isComplex, isFloat, type AnyDType, type Elements } from "./dtype.js";
import { complexColumn, complexText, floatColumn, floatText, widest } from "./print-floats.js";
import { range, showShape, showType, sizeOf, stridesOf, type Shape } from "./shape.js";
import { Tensor } from "./tensor.js";
import { isLive, type Value } from "./trace.js";

const LINE_WIDTH = 75;
/** A larger array shows only `EDGE` items at each end of an axis. */
const MOST_SHOWN = 1000;
const EDGE = 3;
/** As many as four abridged axes show. */
const MOST_CELLS = (2 * EDGE) ** 4;
const GAP = "...";

const isAbridged = (shape: Shape): boolean => sizeOf(shape) > MOST_SHOWN;

type Positions = readonly (number | typeof GAP)[];

const ends = (extent: number, edge: number): Positions =>
  extent > 2 * edge ? [...range(edge), GAP, ...range(edge, extent - edge)] : range(extent);

/** The positions that are shown along each axis. Where many axes would show too much, the outer ones show less. */
function shownPositions(shape: Shape): Positions[] {
  const positions = shape.map((extent) => (isAbridged(shape) ? ends(extent, EDGE) : range(extent)));
  const cells = (): number => sizeOf(positions.map((shown) => shown.filter((i) => i !== GAP).length));
  for (const fewer of [(extent: number) => ends(extent, 1), (): Positions => [0, GAP]]) {
    shape.forEach((extent, axis) => {
      if (extent > 1 && cells() > MOST_CELLS) positions[axis] = fewer(extent);
    });
  }
  return positions;
}

const integerText = (value: number, dtype: AnyDType): string =>
  dtype === "bool" ? (value ? "True" : "False") : String(value);

const numberAt = (elements: Elements, dtype: AnyDType, i: number): number =>
  decoded(elements.subarray(i, i + 1), dtype)[0];

/** The text of each element that is shown, in row-major order and all of one width. */
function cellsOf({ shape, dtype }: Value, elements: Elements): string[] {
  const strides = stridesOf(shape);
  const offsets = shownPositions(shape).reduce<number[]>(
    (starts, positions, axis) =>
      starts.flatMap((start) => positions.flatMap((i) => (i === GAP ? [] : start + i * strides[axis]))),
    [0],
  );
  if (isComplex(dtype)) {
    const [re, im] = [0, 1].map((part) => offsets.map((offset) => elements[2 * offset + part]));
    return complexColumn(re, im, dtype);
  }
  const values = offsets.map((offset) => numberAt(elements, dtype, offset));
  const cells = isFloat(dtype) ? floatColumn(values, dtype) : values.map((value) => integerText(value, dtype));
  const width = dtype === "bool" && shape.length > 0 ? "False".length : widest(cells);
  return cells.map((cell) => cell.padStart(width));
}

/** Words in lines that end by column `width`, where each line starts at column `indent`. */
function wrapped(words: readonly string[], comma: string, indent: number, width: number): string {
  const lines = [words[0]];
  for (const word of words.slice(1)) {
    const line = lines.pop() + comma;
    if (indent + line.length + 1 + word.length <= width) lines.push(`${line} ${word}`);
    else lines.push(line.trimEnd(), word);
  }
  return lines.join(`\n${" ".repeat(indent)}`);
}

/** Nested brackets, the first of which stands at column `margin`. */
function bracketed(value: Value, elements: Elements, comma: string, margin: number, width: number): string {
  const rank = value.shape.length;
  if (elements.length === 0) return "[]";
  const [cells, positions] = [cellsOf(value, elements), shownPositions(value.shape)];
  let next = 0;
  const block = (axis: number): string => {
    if (axis === rank) return cells[next++];
    const items = positions[axis].map((i) => (i === GAP ? GAP : block(axis + 1)));
    const indent = margin + axis + 1;
    if (axis === rank - 1) return `[${wrapped(items, comma, indent, width - rank)}]`;
    return `[${items.join(comma + "\n".repeat(rank - axis - 1) + " ".repeat(indent))}]`;
  };
  return block(0);
}

/** What `show` makes of the elements, or why there are none to show. */
function withElements(value: Value, show: (elements: Elements) => string): string {
  if (!(value instanceof Tensor)) return `<${isLive(value) ? "traced" : "escaped traced"} ${showType(value)}>`;
  const elements = value.storage.peek();
  return elements ? show(elements) : `<${showType(value)} on a device; await x.ready() to print it>`;
}

/** The elements alone: `[1.  2.5]`. */
export const arrayText = (value: Value): string =>
  withElements(value, (elements) => {
    if (value.shape.length > 0) return bracketed(value, elements, "", 0, LINE_WIDTH);
    if (isComplex(value.dtype)) return complexText(elements[0], elements[1], value.dtype);
    return isFloat(value.dtype)
      ? floatText(numberAt(elements, value.dtype, 0), value.dtype)
      : integerText(elements[0], value.dtype);
  });

/** The elements with the dtype, and with the shape where they do not show it: `array([1. , 2.5], dtype=float32)`. */
export const arrayRepr = (value: Value): string =>
  withElements(value, (elements) => {
    const { shape, dtype } = value;
    const opening = "array(";
    const body = `${opening}${bracketed(value, elements, ",", opening.length, LINE_WIDTH - 1)},`;
    const hidesShape = isAbridged(shape) || (elements.length === 0 && shape.length > 1);
    const closing = `${hidesShape ? `shape=${showShape(shape)}, ` : ""}dtype=${dtype})`;
    const column = body.length - body.lastIndexOf("\n") - 1;
    return body + (column + 1 + closing.length > LINE_WIDTH ? `\n${" ".repeat(opening.length)}` : " ") + closing;
  });
