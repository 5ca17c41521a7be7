import { describeValue, DTypeError } from "./errors.js";

export function isPlainObject(value: unknown): value is Readonly<Record<string, unknown>> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

const NONE = Object.freeze({});

/** A function's trailing options. Throws on an unknown one, and on anything else that stands in their place. */
export function checkOptions<T extends object>(
  caller: string,
  options: T | undefined,
  known: readonly (keyof T & string)[],
): Partial<T> {
  if (options === undefined) return NONE;
  if (!isPlainObject(options)) {
    const example = `{ ${known[0]}: ${typeof options === "number" ? String(options) : "..."} }`;
    throw new DTypeError(
      `${caller}: got ${describeValue(options)} in place of options; pass them by name, as ${example}`,
    );
  }
  const unknown = Object.keys(options).find((name) => !(known as readonly string[]).includes(name));
  if (unknown !== undefined) {
    throw new DTypeError(`${caller}: unknown option ${JSON.stringify(unknown)}; the options are ${known.join(", ")}`);
  }
  return options;
}

export type Items = readonly unknown[];

/** A list's `map` passes an index where the options go, and then the list, as a last parameter named `mapped`. */
export type IndexIn<List> = [List] extends [never] ? never : number;

export const unlessIndex = <T>(options: T | number | undefined, mapped: Items | undefined): T | undefined =>
  typeof options === "number" && Array.isArray(mapped) ? undefined : (options as T | undefined);

/** A boolean option. */
export function checkFlag(caller: string, name: string, value: unknown, otherwise = false): boolean {
  if (value === undefined || typeof value === "boolean") return value ?? otherwise;
  throw new DTypeError(`${caller}: ${name} must be true or false, got ${describeValue(value)}`);
}
