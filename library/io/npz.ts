/** NumPy's `.npz`: a zip archive of `.npy` files. */
import { strToU8, unzipSync, ZipPassThrough, zipSync, type UnzipFileInfo } from "fflate";
import { FormatError } from "../../core/errors.js";
import type { NDArray } from "../../core/ndarray.js";
import { checkFlag, checkOptions } from "../../core/options.js";
import { checkSetting, NON_NEGATIVE } from "../settings.js";
import { readNpy, writeNpy } from "./npy.js";
import { abridged, checkBytes, checkNamed, viewOf, type Bytes, type Named } from "./source.js";

const DECODE = "io.decodeNpz";
const DEFAULT_MAX_BYTES = 2 ** 30;
const MOST_NAME_BYTES = 0xffff;
const SUFFIX = /\.npy$/;

export interface DecodeNpzOptions {
  /** The most that the files in the archive may unpack to, together: 1 GiB by default. */
  readonly maxBytes?: number | undefined;
}

export interface EncodeNpzOptions {
  /** Whether to deflate each array, as `numpy.savez_compressed` does. */
  readonly compress?: boolean | undefined;
}

const damaged = (reason: string): FormatError =>
  new FormatError(`${DECODE}: the zip archive is damaged or cut short: ${reason}`);

/** Gives a fault that is met in the archive's structure the type that it should have. */
function guarded<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof FormatError ? error : damaged(error instanceof Error ? error.message : String(error));
  }
}

/** The archive's files in order, checked without unpacking any. */
function listFiles(bytes: Uint8Array, maxBytes: number): UnzipFileInfo[] {
  const files = new Map<string, UnzipFileInfo>();
  let [packed, total] = [0, 0];
  const filter = (file: UnzipFileInfo): false => {
    const name = file.name.replace(SUFFIX, "");
    if (files.has(name)) throw new FormatError(`${DECODE}: the name ${abridged(name)} occurs twice`);
    files.set(name, file);
    packed += file.size;
    if (packed > bytes.length) throw damaged("its files overlap, as they take more bytes than it has");
    total += file.originalSize;
    if (total <= maxBytes) return false;
    throw new FormatError(`${DECODE}: unpacks to more than ${maxBytes} bytes; raise maxBytes if you trust the file`);
  };
  unzipSync(bytes, { filter });
  return [...files.values()];
}

/** The CRC-32 that the central directory records for each file, which fflate neither checks nor reports. */
function recordedChecksums(bytes: Uint8Array): number[] {
  const view = viewOf(bytes);
  let end = bytes.length - 22;
  while (view.getUint32(end, true) !== 0x06054b50) end--;
  const checksums: number[] = [];
  for (let at = view.getUint32(end + 16, true); view.getUint32(at, true) === 0x02014b50;) {
    checksums.push(view.getInt32(at + 16, true));
    const [name, extra, comment] = [28, 30, 32].map((field) => view.getUint16(at + field, true));
    at += 46 + name + extra + comment;
  }
  return checksums;
}

function checksumOf(contents: Uint8Array): number {
  const stream = new ZipPassThrough("");
  stream.ondata = () => {};
  stream.push(contents, true);
  return stream.crc | 0;
}

function unpack(bytes: Uint8Array, maxBytes: number): [name: string, contents: Uint8Array][] {
  const [files, checksums] = [listFiles(bytes, maxBytes), recordedChecksums(bytes)];
  if (files.length !== checksums.length) throw damaged(`it counts ${files.length} files and lists ${checksums.length}`);
  const contents = unzipSync(bytes);
  return files.map(({ name }, i) => {
    if (checksumOf(contents[name]) !== checksums[i]) throw damaged(`${abridged(name)} fails its checksum`);
    return [name.replace(SUFFIX, ""), contents[name]];
  });
}

/**
 * The named arrays in a `.npz` file, compressed or not.
 * @example const { x } = io.decodeNpz(io.encodeNpz({ x: arange(3) }));
 */
export function decodeNpz(bytes: Bytes, options?: DecodeNpzOptions): Record<string, NDArray> {
  const { maxBytes = DEFAULT_MAX_BYTES } = checkOptions(DECODE, options, ["maxBytes"]);
  const [archive, limit] = [checkBytes(DECODE, bytes), checkSetting(DECODE, "maxBytes", maxBytes, NON_NEGATIVE)];
  const files = guarded(() => unpack(archive, limit));
  return Object.fromEntries(files.map(([name, contents]) => [name, readNpy(`${DECODE}: ${abridged(name)}`, contents)]));
}

/** The bytes of a `.npz` file, which depend on the arrays alone. On a GPU, await each array's `ready()` first. */
export function encodeNpz<T extends Named<T>>(arrays: T, options?: EncodeNpzOptions): Uint8Array<ArrayBuffer> {
  const caller = "io.encodeNpz";
  const { compress } = checkOptions(caller, options, ["compress"]);
  const level = checkFlag(caller, "compress", compress) ? 6 : 0;
  const files = checkNamed(caller, arrays).map(([name, x]) => {
    if (strToU8(`${name}.npy`).length <= MOST_NAME_BYTES) return [`${name}.npy`, writeNpy(caller, x)] as const;
    throw new FormatError(`${caller}: the name ${abridged(name)} is past the limit of ${MOST_NAME_BYTES} bytes`);
  });
  return zipSync(Object.fromEntries(files), { level, mtime: new Date(1980, 0, 2) });
}
