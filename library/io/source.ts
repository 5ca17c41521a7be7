/** What the decoders and encoders are given. */
import { describeValue, DTypeError, FormatError } from "../../core/errors.js";
import type { NDArray } from "../../core/ndarray.js";
import { checkOperand, type Operand } from "../../core/operand.js";
import { checkFlag, isPlainObject } from "../../core/options.js";

/** The contents of a file. A Node `Buffer` is a `Uint8Array`. */
export type Bytes = Uint8Array | ArrayBuffer;

/** A record of arrays, which may be declared as an interface. */
export type Named<T> = { readonly [Name in keyof T]: Operand };

export interface DecodeOptions {
  /** Whether float16 and bfloat16 become float32, and int8 and uint8 become int32: true by default. */
  readonly widen?: boolean | undefined;
}

export const checkWiden = (caller: string, widen: unknown): boolean => checkFlag(caller, "widen", widen, true);

export interface SelectOptions<Name extends string = string> extends DecodeOptions {
  /** The arrays to read: all by default. The others may be of any type, and cost nothing. */
  readonly names?: readonly Name[] | undefined;
}

/** A value from a file, short enough for a message. Nesting is cut off, as a file may nest deeper than the stack. */
export function abridged(value: unknown): string {
  const flat = (item: unknown): string => (typeof item === "object" && item ? "..." : String(JSON.stringify(item)));
  const text = Array.isArray(value) ? `[${value.slice(0, 40).map(flat).join(", ")}]` : flat(value);
  return text.length > 80 ? `${text.slice(0, 80)}...` : text;
}

/** By its tag, as `instanceof` is false for a buffer from another realm, such as a frame or Jest's sandbox. */
const isBuffer = (x: unknown): x is ArrayBufferLike =>
  /^\[object (Shared)?ArrayBuffer]$/.test(Object.prototype.toString.call(x));

export function checkBytes(caller: string, given: unknown): Uint8Array {
  if (ArrayBuffer.isView(given)) return new Uint8Array(given.buffer, given.byteOffset, given.byteLength);
  if (isBuffer(given)) return new Uint8Array(given);
  throw new DTypeError(
    `${caller}: needs a file's bytes as a Uint8Array, got ${describeValue(given)}; read the file first`,
  );
}

export const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);

/** The text of a header that claims to be `length` bytes from `start`. */
export function headerText(where: string, bytes: Uint8Array, start: number, length: number, limit: number): string {
  if (length > limit) throw new FormatError(`${where}: the header claims ${length} bytes, past the limit of ${limit}`);
  if (start + length > bytes.length) {
    throw new FormatError(`${where}: the header is cut short: it ends at byte ${start + length} of ${bytes.length}`);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes.subarray(start, start + length));
  } catch {
    throw new FormatError(`${where}: the header is not UTF-8 text`);
  }
}

export function checkNamed(caller: string, arrays: unknown): [name: string, x: Operand][] {
  if (!isPlainObject(arrays)) {
    throw new DTypeError(
      `${caller}: needs a record of named arrays, such as { weights }, got ${describeValue(arrays)}`,
    );
  }
  return Object.entries(arrays).map(([name, x]) => {
    if (/\p{Surrogate}/u.test(name))
      throw new FormatError(`${caller}: the name ${abridged(name)} is not valid Unicode`);
    return [name, checkOperand(caller, x, abridged(name))];
  });
}

/** The members of a file that `names` asks for, or all of them. */
export function select<T extends { readonly name: string }>(caller: string, members: T[], names: unknown): T[] {
  if (names === undefined) return members;
  if (!Array.isArray(names) || !names.every((name) => typeof name === "string")) {
    throw new DTypeError(`${caller}: names must be a list of strings, got ${describeValue(names)}`);
  }
  const byName = new Map(members.map((member) => [member.name, member]));
  return [...new Set(names)].map((name) => {
    const member = byName.get(name);
    if (member) return member;
    throw new FormatError(
      `${caller}: no array is named ${abridged(name)}; the file has ${abridged([...byName.keys()])}`,
    );
  });
}

/** The record of what `read` makes of each member. Where one cannot be read, the error says how to get the others. */
export function recordOf<T extends { readonly name: string }>(
  members: readonly T[],
  read: (member: T) => NDArray,
): Record<string, NDArray> {
  const entries = members.map((member) => {
    try {
      return [member.name, read(member)] as const;
    } catch (error) {
      if (!(error instanceof FormatError) || members.length === 1) throw error;
      const others = members.filter((other) => other !== member).map(({ name }) => name);
      throw new FormatError(`${error.message}. To read the others, pass { names: ${abridged(others)} }`);
    }
  });
  return Object.fromEntries(entries);
}
