/** Values that hold no array as text. A browser lends a page nothing like Node's `inspect`. */

const MOST_ITEMS = 100;
const MOST_DEPTH = 4;
const LONGEST_INLINE = 72;

function enclosed(open: string, items: readonly string[], close: string, count: number): string {
  const shown = count > items.length ? [...items, `... ${count - items.length} more`] : items;
  const inline = shown.join(", ");
  if (inline.length <= LONGEST_INLINE || shown.every((item) => item.length < 24)) return `${open}${inline}${close}`;
  return `${open.trim()}\n${shown.join(",\n").replace(/^/gm, "  ")}\n${close.trim()}`;
}

function shown(value: unknown, depth: number): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "function") return `[Function ${value.name || "(anonymous)"}]`;
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
  if (depth > MOST_DEPTH) return "...";
  if (Array.isArray(value) || ArrayBuffer.isView(value) || value instanceof Map || value instanceof Set) {
    const items = Array.from(value as Iterable<unknown>);
    const texts = items.slice(0, MOST_ITEMS).map((item) => shown(item, depth + 1));
    return enclosed(Array.isArray(value) ? "[" : `${value.constructor.name} [`, texts, "]", items.length);
  }
  const { toString } = value as { readonly toString?: () => string };
  if (typeof toString === "function" && toString !== Object.prototype.toString) return toString.call(value);
  const entries = Object.entries(value);
  const fields = entries.slice(0, MOST_ITEMS).map(([key, item]) => `${key}: ${shown(item, depth + 1)}`);
  return entries.length === 0 ? "{}" : enclosed("{ ", fields, " }", entries.length);
}

export const inspect = (value: unknown): string => shown(value, 0);
