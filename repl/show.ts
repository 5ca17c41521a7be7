/** Results and errors as text. */
import { mul, NDArray, tree, zeros } from "cotangent";

/** How the host shows what the library has no part in. */
export interface Display {
  /** For a value that holds no array. */
  readonly inspect: (value: unknown) => string;
  /** For a shape and a dtype. */
  readonly dim: (text: string) => string;
  /** Whether a line may be of any length. */
  readonly scrolls?: boolean;
}

const MOST_ITEMS = 100;
const LONGEST_INLINE = 72;

/** A structure that contains itself is no tree, and shows no arrays. */
export function arraysIn(value: unknown): NDArray[] {
  try {
    return (tree.leaves(value as never) as unknown[]).filter((leaf) => leaf instanceof NDArray);
  } catch {
    return [];
  }
}

/** Resolves once every array in a tree can be read. */
export async function ready(value: unknown): Promise<void> {
  await Promise.all(arraysIn(value).map((x) => x.ready()));
}

export const typeOf = ({ dtype, shape }: NDArray): string => `${dtype}[${shape.join(", ")}]`;

/** A weak scalar stands for a plain number, and so takes the dtype of an array beside it. */
function isWeak(x: NDArray): boolean {
  if (x.ndim > 0 || x.dtype !== "float64") return false;
  try {
    x.item();
  } catch {
    return false; // It is traced, and has no number to show.
  }
  return mul(x, zeros([0])).dtype === "float32";
}

const hung = (head: string, text: string): string => head + text.replace(/\n(?!\n)/g, `\n${" ".repeat(head.length)}`);

/** NumPy breaks a long row of a matrix into several lines. This joins them again, with the columns still aligned. */
function unwrapped(text: string, rank: number): string {
  const isBroken = (line: string): boolean => !/^ *(\.\.\.)?$|[\]>]$/.test(line);
  const lines = text.split("\n");
  const width = Math.max(...lines.filter(isBroken).map((line) => line.length));
  const rest = (line: string, i: number): string => (i > 0 && isBroken(lines[i - 1]) ? line.slice(rank - 1) : line);
  return lines
    .map((line, i) => (isBroken(line) ? rest(line.padEnd(width), i) : `${rest(line, i)}\n`))
    .join("")
    .trimEnd();
}

/** For a value whose arrays can be read already. */
export function showTree(value: unknown, display: Display): string {
  if (value instanceof NDArray) {
    const text = display.scrolls && value.ndim > 1 ? unwrapped(String(value), value.ndim) : String(value);
    return isWeak(value) ? display.inspect(value.item()) : `${text}  ${display.dim(typeOf(value))}`;
  }
  const arrays = arraysIn(value);
  if (arrays.length === 0) return display.inspect(value);
  const isList = Array.isArray(value);
  const entries = Object.entries(value as object);
  const items = entries.slice(0, MOST_ITEMS).map(([key, item]) => {
    const head = isList ? "" : `${/^[\w$]+$/.test(key) ? key : JSON.stringify(key)}: `;
    return item instanceof NDArray ? hung(head, showTree(item, display)) : head + showTree(item, display);
  });
  if (entries.length > MOST_ITEMS) items.push(`... ${entries.length - MOST_ITEMS} more`);
  const inline = items.join(", ");
  if (inline.length <= LONGEST_INLINE && !inline.includes("\n") && arrays.every(isWeak)) {
    return isList ? `[${inline}]` : `{ ${inline} }`;
  }
  return [isList ? "[" : "{", ...items.map((item) => hung("  ", item)), isList ? "]" : "}"].join("\n");
}

/** Each array is followed by its dtype and shape, and a weak scalar looks like the number that it stands for. */
export async function showValue(value: unknown, display: Display): Promise<string> {
  await ready(value);
  return showTree(value, display);
}

/** One message, with no stack. */
export const showError = (error: unknown, { inspect }: Pick<Display, "inspect">): string =>
  error instanceof Error ? `${error.name}: ${error.message}` : `Uncaught ${inspect(error)}`;

/** The line of the file of this name that threw. */
export function lineOf(error: unknown, filename: string): number | undefined {
  const after = error instanceof Error ? error.stack?.split(`${filename}:`).at(1) : undefined;
  return after === undefined ? undefined : parseInt(after);
}

function inUnits(amount: number, units: readonly string[], factor: number): string {
  const power = Math.min(units.length - 1, Math.max(0, Math.floor(Math.log(amount) / Math.log(factor))));
  return `${Number((amount / factor ** power).toPrecision(3))} ${units[power]}`;
}

export const showDuration = (ms: number): string => inUnits(ms * 1000, ["µs", "ms", "s"], 1000);
export const showBytes = (bytes: number): string => inUnits(bytes, ["B", "KiB", "MiB", "GiB"], 1024);
export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;
