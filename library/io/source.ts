/** What the decoders and encoders are given. */
import { describeValue, DTypeError, FormatError } from "../../core/errors.js";
import { checkOperand, type Operand } from "../../core/operand.js";
import { isPlainObject } from "../../core/options.js";

/** The contents of a file. A Node `Buffer` is a `Uint8Array`. */
export type Bytes = Uint8Array | ArrayBuffer;

/** A record of arrays, which may be declared as an interface. */
export type Named<T> = { readonly [Name in keyof T]: Operand };

/** A value from a file, short enough for a message. Nesting is cut off, as a file may nest deeper than the stack. */
export function abridged(value: unknown): string {
  const flat = (item: unknown): string => (typeof item === "object" && item ? "..." : String(JSON.stringify(item)));
  const text = Array.isArray(value) ? `[${value.slice(0, 40).map(flat).join(", ")}]` : flat(value);
  return text.length > 80 ? `${text.slice(0, 80)}...` : text;
}

export function checkBytes(caller: string, given: unknown): Uint8Array {
  if (ArrayBuffer.isView(given)) return new Uint8Array(given.buffer, given.byteOffset, given.byteLength);
  if (given instanceof ArrayBuffer) return new Uint8Array(given);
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
