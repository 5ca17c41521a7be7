/** What the Plot tab draws for a program's last expression. */
import { NDArray } from "cotangent";
import { chartOf, isScalar, numberOf, type Chart, type Item } from "../chart.js";
import { isSparse } from "../language/collections.js";
import type { Quoted } from "../language/compile.js";
import type { Runner, Subject } from "../subject.js";

const RESOLUTION = { columns: 256, rows: 256 };
/** A function is drawn this far to each side of its argument, or half the way to 0 if that is further. */
const LEAST_REACH = 5;

export interface Last {
  readonly quoted: Quoted;
  readonly call: Subject | undefined;
  readonly value: unknown;
}

/** The parts of a list or an object, each with a way to get it from another such result. */
function partsOf(value: unknown): (Item & { readonly key: string })[] {
  if (typeof value !== "object" || value === null) return [];
  if (value instanceof NDArray || ArrayBuffer.isView(value) || isSparse(value)) return [];
  return Object.entries(value).map(([key, part]: [string, unknown]) => ({
    key,
    label: Array.isArray(value) ? `result[${key}]` : key,
    value: part,
  }));
}

/** A call on one number is drawn around that number. Of a result with parts, the first matrix is drawn, or else the lines. */
export async function chartOfLast({ quoted, call, value }: Last, run: Runner): Promise<Chart> {
  const draw = (items: readonly Item[]): Promise<Chart> => chartOf(items, RESOLUTION, run);
  const parts = partsOf(value);
  const holdsOnlyNumbers = parts.every((part) => isScalar(part.value));
  const argument: unknown = call?.args.length === 1 ? call.args[0] : undefined;
  if (call && isScalar(argument) && (isScalar(value) || (parts.length > 0 && holdsOnlyNumbers))) {
    const lines = isScalar(value)
      ? [{ label: quoted.call!.name, value: call.f }]
      : parts.map(({ key, label }) => ({ label, value: (x: never) => call.f(x)[key] }));
    const marked = await numberOf(argument);
    const reach = Math.max(LEAST_REACH, Math.abs(marked) / 2);
    const ends = [marked - reach, marked + reach].map((end) => ({ label: "", value: end }));
    const chart = await draw([...lines, ...ends]);
    return chart.kind === "lines" ? { ...chart, marked } : chart;
  }
  if (holdsOnlyNumbers) return draw([{ label: quoted.source, value }]);
  if (parts.some((part) => typeof part.value === "function")) return draw(parts);
  if (Array.isArray(value) && value.every((row) => Array.isArray(row))) return draw([{ label: quoted.source, value }]);
  const matrix = parts.find((part) => isSparse(part.value) || (part.value instanceof NDArray && part.value.ndim > 1));
  return draw(matrix ? [matrix] : parts.filter((part) => !isScalar(part.value)));
}
