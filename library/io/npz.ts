/** NumPy's `.npz`: a zip archive of `.npy` files. */
import { strFromU8, strToU8, unzipSync, ZipPassThrough, zipSync, type UnzipFileInfo } from "fflate";
import { FormatError } from "../../core/errors.js";
import type { NDArray } from "../../core/ndarray.js";
import { checkFlag, checkOptions } from "../../core/options.js";
import { checkSetting, NON_NEGATIVE } from "../settings.js";
import { readNpy, writeNpy } from "./npy.js";
import {
  abridged,
  checkBytes,
  checkNamed,
  checkWiden,
  recordOf,
  select,
  viewOf,
  type Bytes,
  type Named,
  type SelectOptions,
} from "./source.js";

const DECODE = "io.decodeNpz";
const DEFAULT_MAX_BYTES = 2 ** 30;
const MOST_NAME_BYTES = 0xffff;
const HELD_IN_ZIP64 = 0xffffffff;
/** What a zip archive holds without the zip64 extension, which fflate does not write. */
const [MOST_FILES, MOST_BYTES] = [0xffff, 0xfffffffe];
const SUFFIX = /\.npy$/;

export interface DecodeNpzOptions<Name extends string = string> extends SelectOptions<Name> {
  /** The most that the arrays that are read may unpack to, together: 1 GiB by default. */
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

interface Member {
  /** Without the suffix. */
  readonly name: string;
  readonly file: UnzipFileInfo;
  /** Where its entry of the central directory starts. */
  readonly entry: number;
}

/** The archive's files in order, checked without unpacking any. */
function listMembers(bytes: Uint8Array): Member[] {
  const files = new Map<string, UnzipFileInfo>();
  let packed = 0;
  const filter = (file: UnzipFileInfo): false => {
    const name = file.name.replace(SUFFIX, "");
    if (files.has(name)) throw new FormatError(`${DECODE}: the name ${abridged(name)} occurs twice`);
    files.set(name, file);
    packed += file.size;
    if (packed > bytes.length) throw damaged("its files overlap, as they take more bytes than it has");
    return false;
  };
  unzipSync(bytes, { filter });
  const entries = directoryEntries(bytes);
  if (files.size !== entries.length) throw damaged(`it counts ${files.size} files and lists ${entries.length}`);
  return Array.from(files, ([name, file], i) => ({ name, file, entry: entries[i] }));
}

/** Throws unless the header before a file's contents bears the name in its entry of the central directory. */
function checkLocalName(bytes: Uint8Array, entry: number): void {
  const view = viewOf(bytes);
  const nameAt = (lengthField: number, start: number): string =>
    strFromU8(bytes.subarray(start, start + view.getUint16(lengthField, true)));
  const header = view.getUint32(entry + 42, true);
  if (header === HELD_IN_ZIP64) return;
  const [listed, local] = [nameAt(entry + 28, entry + 46), nameAt(header + 26, header + 30)];
  if (listed !== local) throw damaged(`it lists ${abridged(listed)}, but holds ${abridged(local)}`);
}

/** Where each entry of the central directory starts. They hold checksums and names, which fflate does not check. */
function directoryEntries(bytes: Uint8Array): number[] {
  const view = viewOf(bytes);
  let end = bytes.length - 22;
  while (view.getUint32(end, true) !== 0x06054b50) end--;
  const entries: number[] = [];
  for (let at = view.getUint32(end + 16, true); view.getUint32(at, true) === 0x02014b50;) {
    entries.push(at);
    const [name, extra, comment] = [28, 30, 32].map((field) => view.getUint16(at + field, true));
    at += 46 + name + extra + comment;
  }
  return entries;
}

function checksumOf(contents: Uint8Array): number {
  const stream = new ZipPassThrough("");
  stream.ondata = () => {};
  stream.push(contents, true);
  return stream.crc | 0;
}

function unpack(bytes: Uint8Array, members: readonly Member[]): { name: string; contents: Uint8Array }[] {
  const wanted = new Set(members.map(({ file }) => file.name));
  const unpacked = unzipSync(bytes, { filter: ({ name }) => wanted.has(name) });
  return members.map(({ name, file, entry }) => {
    checkLocalName(bytes, entry);
    const [contents, recorded] = [unpacked[file.name], viewOf(bytes).getInt32(entry + 16, true)];
    if (checksumOf(contents) !== recorded) throw damaged(`${abridged(file.name)} fails its checksum`);
    return { name, contents };
  });
}

/**
 * The named arrays in a `.npz` file, compressed or not: all of them, or those in `names`.
 * @example const { x } = io.decodeNpz(io.encodeNpz({ x: arange(3), y: eye(2) }), { names: ["x"] });
 */
export function decodeNpz<Name extends string = string>(
  bytes: Bytes,
  options?: DecodeNpzOptions<Name>,
): Record<NoInfer<Name>, NDArray> {
  const { maxBytes = DEFAULT_MAX_BYTES, names, widen } = checkOptions(DECODE, options, ["names", "maxBytes", "widen"]);
  const widens = checkWiden(DECODE, widen);
  const [archive, limit] = [checkBytes(DECODE, bytes), checkSetting(DECODE, "maxBytes", maxBytes, NON_NEGATIVE)];
  const listed = guarded(() => listMembers(archive));
  const members = select(DECODE, listed, names);
  if (members.reduce((total, { file }) => total + file.originalSize, 0) > limit) {
    throw new FormatError(`${DECODE}: unpacks to more than ${limit} bytes; raise maxBytes if you trust the file`);
  }
  const unpacked = guarded(() => unpack(archive, members));
  return recordOf(unpacked, ({ name, contents }) => readNpy(`${DECODE}: ${abridged(name)}`, contents, widens));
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
  // Each file has two headers, of 30 and 46 bytes, each with its name.
  const size = files.reduce((total, [name, { length }]) => total + 76 + 2 * strToU8(name).length + length, 22);
  if (files.length > MOST_FILES || size > MOST_BYTES) {
    const limit = `the limit of ${MOST_FILES} arrays and 4 GiB; split them, or use encodeSafetensors`;
    throw new FormatError(`${caller}: ${files.length} arrays in ${size} bytes are past ${limit}`);
  }
  return zipSync(Object.fromEntries(files), { level, mtime: new Date(1980, 0, 2) });
}
