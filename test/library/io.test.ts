import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { arange, array, DTypeError, FormatError, io, NDArray, zeros } from "cotangent";
import { numbersIn } from "./close.js";

interface Expected {
  readonly refused?: string;
  readonly array?: unknown;
  readonly arrays?: unknown;
}

const fixture = (name: string): Buffer => readFileSync(new URL(`fixtures/${name}`, import.meta.url));
const files: Record<string, Expected> = JSON.parse(fixture("files.json").toString());
const DECODERS = { npy: io.decodeNpy, npz: io.decodeNpz, safetensors: io.decodeSafetensors };
const decoderOf = (name: string): ((bytes: Uint8Array) => unknown) =>
  DECODERS[name.split(".")[1] as keyof typeof DECODERS];

const plain = (x: unknown): unknown =>
  x instanceof NDArray
    ? { dtype: x.dtype, shape: x.shape, data: numbersIn(x) }
    : Object.fromEntries(Object.entries(x as object).map(([name, each]) => [name, plain(each)]));

test.each(Object.entries(files))("%s, written by Python, reads as it should at an odd offset", (name, expected) => {
  const decode = (): unknown => decoderOf(name)(Uint8Array.from([0, ...fixture(name)]).subarray(1));
  if (expected.refused) expect(decode).toThrow(new RegExp(expected.refused, "i"));
  else expect(plain(decode())).toEqual(expected.array ?? expected.arrays);
});

test.each(["float32", "float64", "uint32", "bool", "scalar", "empty", "complex", "float16", "int8", "uint8"])(
  "%s.npy is written as NumPy wrote it",
  (name) => {
    const bytes = new Uint8Array(fixture(`${name}.npy`));
    expect(io.encodeNpy(io.decodeNpy(bytes, { widen: false }))).toEqual(bytes);
  },
);

test("records survive a round trip, whatever their names", () => {
  const arrays = Object.fromEntries<NDArray>([
    ["__proto__", array([true, false, true])],
    ["a/b.npy", array([NaN, -0, Infinity], { dtype: "float64" })],
    ["größe 😀", arange(-3, 3).reshape([2, 3])],
    ["", zeros([0, 2])],
    ["7", array(1.5)],
  ]);
  const decoded = [
    io.decodeNpz(io.encodeNpz(arrays)),
    io.decodeNpz(io.encodeNpz(arrays, { compress: true }).buffer),
    io.decodeSafetensors(io.encodeSafetensors(arrays, { metadata: { format: "np" } })),
  ];
  for (const each of decoded) expect(plain(each)).toEqual(plain(arrays));
  expect([io.decodeNpz(io.encodeNpz({})), io.decodeSafetensors(io.encodeSafetensors({}))]).toEqual([{}, {}]);
});

test("an array does not share the bytes that it was read from", () => {
  const bytes = io.encodeNpy(arange(2));
  const x = io.decodeNpy(bytes);
  bytes.fill(9);
  expect(numbersIn(x)).toEqual([0, 1]);
});

const text = (characters: string): number[] => Array.from(characters, (character) => character.charCodeAt(0));
const npy = (header: string, data: ArrayLike<number> = []): Uint8Array =>
  Uint8Array.from([
    ...text("\x93NUMPY\x01\x00"),
    header.length & 255,
    header.length >> 8,
    ...text(header),
    ...Array.from(data),
  ]);
const described = (descr: string, shape: string, data?: ArrayLike<number>): Uint8Array =>
  npy(`{'descr': '${descr}', 'fortran_order': False, 'shape': ${shape}}`, data);

function safetensors(header: unknown, size: number): Uint8Array {
  const json = typeof header === "string" ? header : JSON.stringify(header);
  return Uint8Array.from([
    ...new Uint8Array(BigUint64Array.of(BigInt(json.length)).buffer),
    ...text(json),
    ...new Uint8Array(size),
  ]);
}
const tensor = (start: number, end: number, shape = [end - start], dtype = "U8"): unknown => ({
  dtype,
  shape,
  data_offsets: [start, end],
});

test("half floats keep their special values", () => {
  const halves = new Uint8Array(Uint16Array.of(1, 0x3ff, 0x7bff, 0x8000, 0xfc00, 0x7e00).buffer);
  expect(numbersIn(io.decodeNpy(described("<f2", "(6,)", halves)))).toEqual([
    2 ** -24,
    1023 * 2 ** -24,
    65504,
    -0,
    -Infinity,
    NaN,
  ]);
});

describe("a bad file is refused, with the cause", () => {
  const stored = new Uint8Array(fixture("stored.npz"));
  const one = io.encodeNpy(arange(1));
  test.each<[string, Uint8Array, RegExp]>([
    ["x.npy", stored, /not a .npy file/],
    ["x.npy", one.with(6, 4), /version 4.0/],
    ["x.npy", one.with(9, 255), /past the limit of 10000/],
    ["x.npy", described("<f4", "(40000, 40000)"), /cut short: .* takes 6400000000 bytes/],
    ["x.npy", described("<f4", "(0, 99999999999)"), /past the limit/],
    ["x.npy", described("<f4", "(1,,)"), /the shape must list/],
    ["x.npy", described("<f4", "(2**3,)"), /the header should give/],
    ["x.npy", described("|u1", "(1,)", [1, 2]), /left over/],
    ["x.npy", described("|O", "()"), /pickled objects/],
    ["x.npy", described("<u8", "()", new Uint8Array(8).fill(255)), /uint64 18446744073709551615/],
    ["x.npz", one, /zip archive is damaged/],
    ["x.npz", stored.with(250, 1), /fails its checksum/],
    ["x.npz", zipSync({ a: one, "a.npy": one }), /"a" occurs twice/],
    ["x.npz", zipSync({ "notes.txt": new Uint8Array(20) }), /"notes.txt": not a .npy file/],
    ["x.safetensors", new Uint8Array(16).fill(255), /past the limit/],
    ["x.safetensors", safetensors("{", 0), /not valid JSON/],
    ["x.safetensors", safetensors(`${"[".repeat(50_000)}${"]".repeat(50_000)}`, 0), /JSON/],
    ["x.safetensors", safetensors({ a: tensor(0, 4), b: tensor(2, 4) }, 4), /"b": overlaps/],
    ["x.safetensors", safetensors({ a: tensor(2, 4) }, 4), /gap of 2 bytes/],
    ["x.safetensors", safetensors({ a: tensor(0, 2) }, 4), /left over/],
    ["x.safetensors", safetensors({ a: tensor(0, 2 ** 40) }, 4), /cut short/],
    ["x.safetensors", safetensors({ a: tensor(0, 4, [-4]) }, 4), /the shape must list/],
    ["x.safetensors", safetensors({ a: tensor(0, 8, [8], "F8_E4M3") }, 8), /F8_E4M3/],
    ["x.safetensors", safetensors({ a: tensor(0, 1, [1], "constructor") }, 1), /of type "constructor"/],
  ])("%s %#", (name, bytes, cause) => {
    expect(() => decoderOf(name)(bytes)).toThrow(FormatError);
    expect(() => decoderOf(name)(bytes)).toThrow(cause);
  });

  test("an archive whose files share their bytes", () => {
    const archive = Buffer.from(io.encodeNpz({ a: zeros([1000]), b: arange(1) }));
    const [first, second] = [archive.indexOf("PK\x01\x02"), archive.lastIndexOf("PK\x01\x02")];
    archive.copy(archive, second, first, first + 46); // All of a directory record but the name.
    expect(() => io.decodeNpz(archive)).toThrow(/its files overlap/);
  });

  test("an archive that unpacks past the limit", () => {
    const archive = io.encodeNpz({ a: zeros([1000]) }, { compress: true });
    expect(() => io.decodeNpz(archive, { maxBytes: 4000 })).toThrow(/unpacks to more than 4000 bytes/);
  });
});

test("bad arguments are refused", () => {
  expect(() => Reflect.apply(io.decodeNpy, null, ["weights.npy"])).toThrow(DTypeError);
  expect(() => Reflect.apply(io.encodeNpz, null, [{ layer: { w: arange(1) } }])).toThrow('"layer" should be an array');
  expect(() => io.encodeSafetensors({ __metadata__: arange(1) })).toThrow(FormatError);
  expect(() => io.encodeNpz({ ["x".repeat(70_000)]: arange(1) })).toThrow(FormatError);
});

describe("damage gives a FormatError or an array, and nothing else", () => {
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(0, 255, ...text("0123456789-,:'\"()[]{} ")));
  const damage = fc.record({
    edits: fc.array(fc.tuple(fc.nat(), byte), { minLength: 1, maxLength: 4 }),
    cut: fc.option(fc.nat(), { freq: 2 }),
  });
  const runs = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 1000) };

  test.each(["fortran-order.npy", "header-v2.npy", "int64.npy", "stored.npz", "compressed.npz", "halves.safetensors"])(
    "%s",
    (name) => {
      const property = fc.property(damage, ({ edits, cut }) => {
        const bytes = new Uint8Array(fixture(name));
        for (const [place, value] of edits) bytes[place % bytes.length] = value;
        try {
          plain(decoderOf(name)(bytes.subarray(0, cut === null ? undefined : cut % bytes.length)));
        } catch (error) {
          expect(error).toBeInstanceOf(FormatError);
        }
      });
      fc.assert(property, runs);
    },
  );

  test.each(["float32.npy", "compressed.npz", "named.safetensors"])("every prefix of %s is refused", (name) => {
    const bytes = fixture(name);
    for (let length = 0; length < bytes.length; length++)
      expect(() => decoderOf(name)(bytes.subarray(0, length))).toThrow(FormatError);
  });
});

test("an archive whose two names for a file differ is refused", () => {
  const bytes = Buffer.from(io.encodeNpz({ w: zeros([2]) }));
  bytes.write("v", bytes.lastIndexOf("w.npy"));
  expect(() => io.decodeNpz(bytes)).toThrow(/lists "v.npy", but holds "w.npy"/);
});

test("more arrays than an archive can count are refused", () => {
  const x = zeros([]);
  const many = Object.fromEntries(Array.from({ length: 2 ** 16 }, (_, i) => [`a${i}`, x]));
  expect(() => io.encodeNpz(many)).toThrow(/past the limit of 65535 arrays/);
});

describe("names chooses what is read", () => {
  const format = described("|S3", "()", text("csr"));
  const archive = zipSync({
    "format.npy": format,
    "data.npy": io.encodeNpy(arange(3)),
    "big.npy": io.encodeNpy(zeros([1000])),
  });

  test("text beside the arrays, as SciPy saves it, is no obstacle", () => {
    expect(() => io.decodeNpz(archive)).toThrow(/"format": holds text .* pass \{ names: \["data", "big"] }/);
    expect(plain(io.decodeNpz(archive, { names: ["data"], maxBytes: 200 }))).toEqual(plain({ data: arange(3) }));
  });

  test("nor is a tensor of a type that cannot be read", () => {
    const file = safetensors({ scales: tensor(0, 2, [2], "F8_E4M3"), mask: tensor(2, 3) }, 3);
    expect(() => io.decodeSafetensors(file)).toThrow('pass { names: ["mask"] }');
    expect(numbersIn(io.decodeSafetensors(file, { names: ["mask"] }).mask)).toEqual([0]);
  });

  test("a name that is not there is refused", () => {
    expect(() => io.decodeNpz(archive, { names: ["date"] })).toThrow(
      /no array is named "date"; the file has \["format",/,
    );
    expect(() => Reflect.apply(io.decodeNpz, null, [archive, { names: "data" }])).toThrow(DTypeError);
  });

  test("the index that map passes is not taken for options", () => {
    expect([io.encodeSafetensors({})].map(io.decodeSafetensors)).toEqual([{}]);
  });
});

test("no encoder writes a header that its decoder refuses", () => {
  for (const x of [zeros(Array(65).fill(1)), zeros([0, 2 ** 20, 2 ** 20])]) {
    expect(() => io.encodeNpy(x)).toThrow(FormatError);
    expect(() => io.encodeNpz({ x })).toThrow(FormatError);
    expect(() => io.encodeSafetensors({ x })).toThrow(FormatError);
  }
  const withNotes = (length: number) =>
    io.encodeSafetensors({ x: arange(2) }, { metadata: { notes: "n".repeat(length) } });
  expect(numbersIn(io.decodeSafetensors(withNotes(2 ** 24)).x)).toEqual([0, 1]);
  expect(() => withNotes(1e8)).toThrow(/the header takes 100000\d+ bytes, past the limit/);
});

test.each(["ArrayBuffer", "SharedArrayBuffer"])("an %s from another realm is read", (kind) => {
  const bytes = io.encodeNpy(arange(3));
  const buffer = runInNewContext(`new ${kind}(${bytes.length})`);
  new Uint8Array(buffer).set(bytes);
  expect(numbersIn(io.decodeNpy(buffer))).toEqual([0, 1, 2]);
});
