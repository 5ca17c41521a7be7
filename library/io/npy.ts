/** NumPy's `.npy`: a magic string, a version, a header written as a Python dictionary, and the elements. */
import { FormatError } from "../../core/errors.js";
import type { NDArray } from "../../core/ndarray.js";
import type { Operand } from "../../core/operand.js";
import { checkOptions } from "../../core/options.js";
import { stridesOf } from "../../core/shape.js";
import { arrayFrom, checkStored, ENCODINGS, storedFrom, type Encoding, type Stored } from "./elements.js";
import { abridged, checkBytes, checkWiden, headerText, viewOf, type Bytes, type DecodeOptions } from "./source.js";

const MAGIC = "\x93NUMPY";
/** NumPy's own limit. */
const MOST_HEADER_BYTES = 10_000;
const ALIGNMENT = 64;

/** A quoted key and its value: a quoted string, a flag or a tuple of digits. Python 2 ended long integers in L. */
const FIELD = /\s*(['"])(\w+)\1\s*:\s*('[^']*'|"[^"]*"|True|False|\([\d\s,L]*\))\s*(?:,|$)/gy;

const FOREIGN_KINDS: Readonly<Record<string, string | undefined>> = {
  U: "text",
  S: "text",
  O: "pickled objects",
  M: "dates",
  m: "durations",
  V: "raw records",
};

interface Header {
  readonly descr: string;
  readonly isFortranOrder: boolean;
  readonly shape: readonly number[];
}

function parseHeader(where: string, text: string): Header {
  if (/['"]descr['"]\s*:\s*\[/.test(text)) {
    throw new FormatError(`${where}: holds structured records; save each field as an array of its own`);
  }
  const dictionary = text.trim();
  const body = dictionary.startsWith("{") && dictionary.endsWith("}") ? dictionary.slice(1, -1).trim() : "";
  const matches = [...body.matchAll(FIELD)];
  const field = (name: string): string => matches.find((match) => match[2] === name)?.[3] ?? "";
  const [descr, order, shape] = ["descr", "fortran_order", "shape"].map(field);
  const isWhole = matches.length === 3 && matches.map(([all]) => all).join("") === body;
  if (!isWhole || !/^['"]/.test(descr) || !/^[TF]/.test(order) || !shape.startsWith("(")) {
    throw new FormatError(
      `${where}: the header should give descr, fortran_order and shape, but is ${abridged(dictionary)}`,
    );
  }
  const sizes = shape
    .slice(1, -1)
    .split(",")
    .map((size) => size.trim());
  if (sizes.at(-1) === "") sizes.pop();
  return {
    descr: descr.slice(1, -1),
    isFortranOrder: order === "True",
    shape: sizes.map((size) => Number(/^(\d+)L?$/.exec(size)?.[1])),
  };
}

function encodingOf(where: string, descr: string): Encoding {
  const code = descr.replace(/^[<>|=]/, "");
  const found = ENCODINGS.find(({ npy }) => npy === code);
  if (found) return found;
  const what = FOREIGN_KINDS[code.charAt(0)] ?? "elements";
  throw new FormatError(
    `${where}: holds ${what} of type ${abridged(descr)}, which no dtype can; save numbers or bools`,
  );
}

/** Reorders on the host, so that a decoded array can be read at once on every backend. */
function inRowMajorOrder({ shape, encoding, bytes }: Stored): Stored {
  const { width } = encoding;
  const steps = stridesOf(shape.toReversed()).toReversed();
  const ordered = new Uint8Array(bytes.length);
  let next = 0;
  const copy = (axis: number, element: number): void => {
    if (axis < shape.length) for (let i = 0; i < shape[axis]; i++) copy(axis + 1, element + i * steps[axis]);
    else for (let i = 0; i < width; i++) ordered[next++] = bytes[element * width + i];
  };
  if (bytes.length > 0) copy(0, 0);
  return { shape, encoding, bytes: ordered };
}

/** `where` opens any message. */
export function readNpy(where: string, bytes: Uint8Array, widen: boolean): NDArray {
  if (!MAGIC.startsWith(String.fromCharCode(...bytes.subarray(0, MAGIC.length)))) {
    throw new FormatError(`${where}: not a .npy file, which starts with \\x93NUMPY`);
  }
  if (bytes.length < 12) throw new FormatError(`${where}: the header is cut short at ${bytes.length} bytes`);
  const [major, minor] = bytes.subarray(MAGIC.length);
  if (major < 1 || major > 3 || minor !== 0)
    throw new FormatError(`${where}: version ${major}.${minor} is not 1.0, 2.0 or 3.0`);
  const [start, length] = major === 1 ? [10, viewOf(bytes).getUint16(8, true)] : [12, viewOf(bytes).getUint32(8, true)];
  const { descr, isFortranOrder, shape } = parseHeader(
    where,
    headerText(where, bytes, start, length, MOST_HEADER_BYTES),
  );
  const stored = checkStored(where, shape, encodingOf(where, descr), bytes.subarray(start + length));
  return arrayFrom(where, isFortranOrder ? inRowMajorOrder(stored) : stored, {
    widen,
    isBigEndian: descr.startsWith(">"),
  });
}

export function writeNpy(caller: string, x: Operand): Uint8Array<ArrayBuffer> {
  const { shape, encoding, bytes } = storedFrom(caller, x, "npy");
  const descr = `${encoding.width === 1 ? "|" : "<"}${encoding.npy}`;
  const fields = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${shape.join(", ")}${shape.length === 1 ? "," : ""}), }`;
  const length = Math.ceil((10 + fields.length + 1) / ALIGNMENT) * ALIGNMENT - 10;
  const head = `${MAGIC}${String.fromCharCode(1, 0, length & 255, length >> 8)}${fields.padEnd(length - 1)}\n`;
  const file = new Uint8Array(head.length + bytes.length);
  file.set(Array.from(head, (character) => character.charCodeAt(0)));
  file.set(bytes, head.length);
  return file;
}

/**
 * The array in a `.npy` file. Halves become float32 and bytes int32, unless `widen` is false.
 * @example io.decodeNpy(io.encodeNpy(eye(2)));
 */
export function decodeNpy(bytes: Bytes, options?: DecodeOptions | number): NDArray {
  const caller = "io.decodeNpy";
  // `files.map(decodeNpy)` passes an index.
  const { widen } = checkOptions(caller, typeof options === "number" ? undefined : options, ["widen"]);
  return readNpy(caller, checkBytes(caller, bytes), checkWiden(caller, widen));
}

/** The bytes of a `.npy` file. On a GPU, `await x.ready()` first. */
export function encodeNpy(x: Operand): Uint8Array<ArrayBuffer> {
  return writeNpy("io.encodeNpy", x);
}
