/** What to draw for functions, vectors and matrices, apart from how to draw it. */
import { abs, array, grad, imag, linspace, NDArray, real, reshape, ShapeError, vmap, type sparse } from "cotangent";
import { isSparse } from "./language/collections.js";
import { typeOf } from "./show.js";
import type { Runner } from "./subject.js";

export interface Series {
  readonly label: string;
  readonly points: readonly (readonly [x: number, y: number])[];
}

export interface Lines {
  readonly kind: "lines";
  readonly series: readonly Series[];
  /** The argument of the call that the lines show. */
  readonly marked?: number;
}

export interface HeatMap {
  readonly kind: "heat";
  readonly label: string;
  /** The rows and columns of the whole matrix. */
  readonly shape: readonly [number, number];
  /** Each cell holds the element of greatest magnitude in its block, so that a thin diagonal stays in sight. */
  readonly cells: readonly (readonly number[])[];
  readonly range: Range;
}

export type Chart = Lines | HeatMap;
export type Range = readonly [low: number, high: number];

export interface Item {
  readonly label: string;
  readonly value: unknown;
}

/** The most points or cells that a chart needs across, and cells down. */
export interface Resolution {
  readonly columns: number;
  readonly rows: number;
}

const DEFAULT_RANGE: Range = [-5, 5];
const SAMPLES = 601;

/** The least and the greatest of the finite values. */
export function rangeOf(values: Iterable<number>): Range {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return low > high ? [0, 0] : [low, high];
}

/** A heat map of the elements that `visit` shows it. The others are 0. */
function binned(
  [height, width]: readonly [number, number],
  most: Resolution,
  visit: (show: (row: number, column: number, element: number) => void) => void,
): Pick<HeatMap, "kind" | "shape" | "cells"> {
  const [rows, columns] = [Math.min(height, most.rows), Math.min(width, most.columns)];
  const cells = Array.from({ length: rows }, () => Array.from({ length: columns }, () => 0));
  visit((i, j, element) => {
    const [row, column] = [cells[Math.floor((i * rows) / height)], Math.floor((j * columns) / width)];
    if (row && (Number.isNaN(element) || Math.abs(element) > Math.abs(row[column]))) row[column] = element;
  });
  return { kind: "heat", shape: [height, width], cells };
}

async function heatMap(label: string, matrix: NDArray, most: Resolution): Promise<HeatMap> {
  const [height, width] = [matrix.shape[0], matrix.size / matrix.shape[0]];
  const elements = await matrix.data();
  const map = binned([height, width], most, (show) =>
    elements.forEach((element, i) => show(Math.floor(i / width), i % width, element)),
  );
  return { ...map, label: `${label}: ${typeOf(matrix)}`, range: rangeOf(elements) };
}

/** 1 where a sparse matrix has an entry, whatever its value. */
async function patternMap(
  label: string,
  { shape, rows, columns }: sparse.SparseMatrix,
  most: Resolution,
): Promise<HeatMap> {
  if (shape.includes(0)) throw new ShapeError(`plot: ${label} has no elements`);
  const [down, across] = await Promise.all([rows.data(), columns.data()]);
  const map = binned(shape, most, (show) => down.forEach((row, k) => show(row, across[k], 1)));
  return { ...map, label: `${label}: ${shape.join(" × ")}, entries: ${down.length}`, range: [0, 1] };
}

/** The lowest and the highest point of each stretch, which draw the same line as all of them. */
function thinned(ys: ArrayLike<number>, stretches: number): Series["points"] {
  const length = Math.ceil(ys.length / stretches);
  return Array.from({ length: Math.ceil(ys.length / length) }, (_, k) => {
    let [low, high] = [k * length, k * length];
    for (let i = low; i < Math.min((k + 1) * length, ys.length); i++) {
      if (ys[i] < ys[low]) low = i;
      if (ys[i] > ys[high]) high = i;
    }
    return [...new Set([low, high])].sort((a, b) => a - b).map((i) => [i, ys[i]] as const);
  }).flat();
}

const isComplex = (x: unknown): x is NDArray => x instanceof NDArray && x.dtype.startsWith("complex");

/** A complex vector is drawn as its two parts, and a complex matrix as its magnitudes. */
function realItems({ label, value }: Item): Item[] {
  if (!isComplex(value)) return [{ label, value }];
  if (value.ndim > 1) return [{ label: `abs(${label})`, value: abs(value) }];
  return [
    { label: `real(${label})`, value: real(value) },
    { label: `imag(${label})`, value: imag(value) },
  ];
}

async function seriesOf({ label, value }: Item, [from, to]: Range, run: Runner): Promise<Series> {
  if (value instanceof NDArray && value.ndim === 1) return { label, points: thinned(await value.data(), SAMPLES) };
  if (typeof value !== "function") throw new TypeError(`plot: ${label} is not a function, a vector or a lone matrix`);
  const xs: NDArray = linspace(from, to, SAMPLES);
  const ys: unknown = run(() => vmap(value as (x: NDArray) => NDArray)(xs));
  if (!(ys instanceof NDArray) || ys.size !== SAMPLES || isComplex(ys)) {
    throw new ShapeError(`plot: ${label} should give one real number for each number`);
  }
  const [x, y] = await Promise.all([xs.data(), reshape(ys, [SAMPLES]).data()]);
  return { label, points: Array.from(x, (position, i) => [position, y[i]]) };
}

export const isScalar = (x: unknown): x is number | NDArray =>
  typeof x === "number" || (x instanceof NDArray && x.ndim === 0);

export const numberOf = async (x: number | NDArray): Promise<number> =>
  typeof x === "number" ? x : (await x.data())[0];

async function rangeIn(bounds: readonly (number | NDArray)[]): Promise<Range> {
  if (bounds.length === 0) return DEFAULT_RANGE;
  const numbers = await Promise.all(bounds.map(numberOf));
  const [from, to] = numbers;
  if (numbers.length === 2 && from < to && Number.isFinite(to - from)) return [from, to];
  throw new RangeError(`plot: a range is two rising numbers, as in "sin, 0, 6", but got ${numbers.join(", ")}`);
}

/** A lone function is drawn with its derivative, if it has one. */
async function withDerivative({ label, value }: Item, range: Range, run: Runner): Promise<Series[]> {
  const slope = { label: `derivative of ${label}`, value: grad(value as (x: NDArray) => NDArray) };
  const own = await seriesOf({ label, value }, range, run);
  return seriesOf(slope, range, run).then(
    (derivative) => [own, derivative],
    () => [own],
  );
}

/** Functions of a number and then perhaps the two ends of a range, or vectors, or one matrix. */
export async function chartOf(given: readonly Item[], most: Resolution, run: Runner): Promise<Chart> {
  const items = given
    .filter(({ value }) => !isScalar(value))
    .map(({ label, value }) => ({
      label,
      value: Array.isArray(value) || ArrayBuffer.isView(value) ? array(value as number[]) : value,
    }))
    .flatMap(realItems);
  if (items.length === 0) throw new TypeError("plot: needs a function, a vector or a matrix");
  const empty = items.find(({ value }) => value instanceof NDArray && value.size === 0);
  if (empty) throw new ShapeError(`plot: ${empty.label} has no elements`);
  const range = await rangeIn(given.map(({ value }) => value).filter(isScalar));
  const [{ label, value }] = items;
  if (items.length === 1 && isSparse(value)) return patternMap(label, value, most);
  if (items.length === 1 && value instanceof NDArray && value.ndim > 1) return heatMap(label, value, most);
  if (items.length === 1 && typeof value === "function")
    return { kind: "lines", series: await withDerivative(items[0], range, run) };
  const series: Series[] = [];
  for (const item of items) series.push(await seriesOf(item, range, run));
  return { kind: "lines", series };
}
