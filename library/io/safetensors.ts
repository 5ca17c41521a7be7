/** Safetensors: the header's length in 8 bytes, a JSON header, and the tensors' elements end to end. */
import { describeValue, DTypeError, FormatError } from "../../core/errors.js";
import type { NDArray } from "../../core/ndarray.js";
import { checkOptions, isPlainObject } from "../../core/options.js";
import { arrayFrom, checkStored, ENCODINGS, isCount, storedFrom } from "./elements.js";
import {
  abridged,
  checkBytes,
  checkNamed,
  checkWiden,
  headerText,
  recordOf,
  select,
  viewOf,
  type Bytes,
  type Named,
  type SelectOptions,
} from "./source.js";

const DECODE = "io.decodeSafetensors";
const METADATA = "__metadata__";
const LENGTH_BYTES = 8;
/** The format's own limit. */
const MOST_HEADER_BYTES = 100_000_000;

export interface EncodeSafetensorsOptions {
  /** Text to store in the header. */
  readonly metadata?: Readonly<Record<string, string>> | undefined;
}

interface Entry {
  readonly name: string;
  readonly where: string;
  readonly start: number;
  readonly end: number;
  readonly dtype: unknown;
  readonly shape: unknown;
}

function parseHeader(text: string): Readonly<Record<string, unknown>> {
  let header: unknown;
  try {
    header = JSON.parse(text);
  } catch {
    throw new FormatError(`${DECODE}: the header is not valid JSON: ${abridged(text)}`);
  }
  if (isPlainObject(header)) return header;
  throw new FormatError(`${DECODE}: the header should be a JSON object, but is ${abridged(header)}`);
}

function checkEntry(name: string, fields: unknown, data: Uint8Array): Entry {
  const where = `${DECODE}: ${abridged(name)}`;
  if (!isPlainObject(fields)) throw new FormatError(`${where}: should give dtype, shape and data_offsets`);
  const { dtype, shape, data_offsets: offsets } = fields;
  if (!Array.isArray(offsets) || offsets.length !== 2 || !offsets.every(isCount) || offsets[0] > offsets[1]) {
    throw new FormatError(`${where}: data_offsets should be [start, end], but is ${abridged(offsets)}`);
  }
  const [start, end] = offsets;
  if (end > data.length)
    throw new FormatError(`${where}: the data is cut short: it ends at byte ${end} of ${data.length}`);
  return { name, where, start, end, dtype, shape };
}

function readEntry({ where, start, end, dtype, shape }: Entry, data: Uint8Array, widen: boolean): NDArray {
  const encoding = ENCODINGS.find(({ safetensors }) => safetensors !== undefined && safetensors === dtype);
  if (!encoding) {
    const known = ENCODINGS.flatMap(({ safetensors }) => safetensors ?? []).join(", ");
    throw new FormatError(
      `${where}: holds elements of type ${abridged(dtype)}; the types that can be read are ${known}`,
    );
  }
  return arrayFrom(where, checkStored(where, shape, encoding, data.subarray(start, end)), { widen });
}

/** The tensors must cover the data exactly, so a small file cannot stand for a large one, nor hide anything. */
function checkCoverage(entries: readonly Entry[], size: number): void {
  let covered = 0;
  for (const { where, start, end } of entries.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (start < covered) throw new FormatError(`${where}: overlaps another tensor, from byte ${start} of the data`);
    if (start > covered) throw new FormatError(`${where}: follows a gap of ${start - covered} bytes`);
    covered = end;
  }
  if (covered < size) throw new FormatError(`${DECODE}: ${size - covered} bytes are left over after the last tensor`);
}

/**
 * The named arrays in a safetensors file: all of them, or those in `names`. Halves become float32 and bytes int32,
 * unless `widen` is false.
 * @example const { weights } = io.decodeSafetensors(io.encodeSafetensors({ weights: eye(2) }));
 */
export function decodeSafetensors<Name extends string = string>(
  bytes: Bytes,
  options?: SelectOptions<Name> | number,
): Record<NoInfer<Name>, NDArray> {
  // `files.map(decodeSafetensors)` passes an index.
  const { names, widen } = checkOptions(DECODE, typeof options === "number" ? undefined : options, ["names", "widen"]);
  const widens = checkWiden(DECODE, widen);
  const file = checkBytes(DECODE, bytes);
  if (file.length < LENGTH_BYTES) throw new FormatError(`${DECODE}: the header is cut short at ${file.length} bytes`);
  const length = Number(viewOf(file).getBigUint64(0, true));
  const header = parseHeader(headerText(DECODE, file, LENGTH_BYTES, length, MOST_HEADER_BYTES));
  const data = file.subarray(LENGTH_BYTES + length);
  const entries = Object.entries(header).flatMap(([name, fields]) =>
    name === METADATA ? [] : [checkEntry(name, fields, data)],
  );
  checkCoverage(entries, data.length);
  return recordOf(select(DECODE, entries, names), (entry) => readEntry(entry, data, widens));
}

/** The bytes of a safetensors file. On a GPU, await each array's `ready()` first. */
export function encodeSafetensors<T extends Named<T>>(
  arrays: T,
  options?: EncodeSafetensorsOptions,
): Uint8Array<ArrayBuffer> {
  const caller = "io.encodeSafetensors";
  const { metadata } = checkOptions(caller, options, ["metadata"]);
  if (
    metadata !== undefined &&
    !(isPlainObject(metadata) && Object.values(metadata).every((text) => typeof text === "string"))
  ) {
    throw new DTypeError(`${caller}: metadata must be a record of strings, got ${describeValue(metadata)}`);
  }
  // With the widest elements first, every tensor is aligned.
  const tensors = checkNamed(caller, arrays)
    .map(([name, x]) => ({ name, ...storedFrom(caller, x, "safetensors") }))
    .sort((a, b) => b.encoding.width - a.encoding.width);
  let size = 0;
  const entries = tensors.map(({ name, shape, encoding, bytes }) => {
    if (name === METADATA) throw new FormatError(`${caller}: the format reserves the name ${METADATA}; choose another`);
    return [name, { dtype: encoding.safetensors, shape, data_offsets: [size, (size += bytes.length)] }] as const;
  });
  const header = new TextEncoder().encode(JSON.stringify({ [METADATA]: metadata, ...Object.fromEntries(entries) }));
  const start = LENGTH_BYTES + Math.ceil(header.length / 8) * 8;
  if (header.length > MOST_HEADER_BYTES) {
    const cure = "shorten the metadata, or split the arrays between files";
    throw new FormatError(
      `${caller}: the header takes ${header.length} bytes, past the limit of ${MOST_HEADER_BYTES}; ${cure}`,
    );
  }
  const file = new Uint8Array(start + size).fill(" ".charCodeAt(0), LENGTH_BYTES, start);
  viewOf(file).setBigUint64(0, BigInt(start - LENGTH_BYTES), true);
  file.set(header, LENGTH_BYTES);
  tensors.forEach(({ bytes }, i) => file.set(bytes, start + entries[i][1].data_offsets[0]));
  return file;
}
