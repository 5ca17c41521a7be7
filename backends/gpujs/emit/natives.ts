/** Functions in WGSL and GLSL, for what the kernel language lacks or gpu.js gets wrong. */
import { isHalf, type NarrowDType } from "../../../core/dtype.js";
import { addDigits, addRecord, DIGITS_OF, raiseExponent, SUM_WORDS } from "../../device/fixed-point.js";
import { CODECS, fieldOf, storeField } from "../../device/narrow.js";

export type NumberKind = "float" | "integer";

/** The parameters of each, and its result if it has one. */
export const NATIVE_SIGNATURES = {
  bitsOf: [["float"], "integer"],
  fromBits: [["integer"], "float"],
  /** The identity, by way of a zero that the shader compiler cannot know. */
  opaque: [["float"], "float"],
  nearestEven: [["float"], "float"],
  integerPart: [["float"], "integer"],
  divideUnsigned: [["integer", "integer"], "integer"],
  bitAnd: [["integer", "integer"], "integer"],
  bitOr: [["integer", "integer"], "integer"],
  bitXor: [["integer", "integer"], "integer"],
  shiftLeft: [["integer", "integer"], "integer"],
  shiftRight: [["integer", "integer"], "integer"],
  shiftRightUnsigned: [["integer", "integer"], "integer"],
  storeFloat: [["integer", "float"]],
  storeInteger: [["integer", "integer"]],
  /** From the word that holds an element, and the element's index. */
  float16Load: [["integer", "integer"], "float"],
  bfloat16Load: [["integer", "integer"], "float"],
  int8Load: [["integer", "integer"], "integer"],
  uint8Load: [["integer", "integer"], "integer"],
  float16Store: [["integer", "float"]],
  bfloat16Store: [["integer", "float"]],
  int8Store: [["integer", "integer"]],
  uint8Store: [["integer", "integer"]],
  sumFloat: [["integer", "float"]],
  sumInteger: [["integer", "integer"]],
  maxFloat: [["integer", "float"]],
  minFloat: [["integer", "float"]],
  maxInteger: [["integer", "integer"]],
  minInteger: [["integer", "integer"]],
  maxUnsigned: [["integer", "integer"]],
  minUnsigned: [["integer", "integer"]],
  storeOwner: [["integer", "integer"]],
  raiseExponent: [["integer", "float"]],
  addTerm: [["integer", "float"]],
  addRecord: [["integer", "integer", "integer", "integer", "integer"]],
} as const satisfies Record<string, readonly [readonly NumberKind[], NumberKind?]>;

export type NativeName = keyof typeof NATIVE_SIGNATURES;

/** Puts `value` at `result[at]` for as long as `wins` holds of it and the bits `seen` there. */
const contest = (name: NativeName, type: string, wins: string): string => `fn fn_${name}(at: i32, value: ${type}) {
  var seen = atomicLoad(&result[at]);
  while (${wins}) {
    let attempt = atomicCompareExchangeWeak(&result[at], seen, bitcast<i32>(value));
    if (attempt.exchanged) { break; }
    seen = attempt.old_value;
  }
}`;

const winsAsFloat = (order: string): string =>
  `(seen & 0x7fffffff) <= 0x7f800000 &&
    ((bitcast<i32>(value) & 0x7fffffff) > 0x7f800000 || value ${order} bitcast<f32>(seen))`;

function narrowNatives(dtype: NarrowDType): [NativeName, string][] {
  const [type, { shift, mask }] = [isHalf(dtype) ? "f32" : "i32", fieldOf(dtype, "u32(at)")];
  const load = `fn fn_${dtype}Load(word: i32, at: i32) -> ${type} {
  let bits = (u32(word) >> ${shift}) & ${mask};
  return ${type}(${CODECS[dtype].decode("bits")});
}`;
  const store = `fn fn_${dtype}Store(at: i32, value: ${type}) {
  ${storeField(dtype, "result", "u32(at)", "value").join("\n  ")}
}`;
  return [
    [`${dtype}Load`, load],
    [`${dtype}Store`, store],
  ];
}

/** gpu.js calls a WGSL function by its name with `fn_` in front, and names the output `result`. */
export const WGSL_NATIVES: Partial<Record<NativeName, string>> = {
  ...Object.fromEntries((Object.keys(CODECS) as NarrowDType[]).flatMap(narrowNatives)),
  bitsOf: "fn fn_bitsOf(x: f32) -> i32 { return bitcast<i32>(x); }",
  fromBits: "fn fn_fromBits(n: i32) -> f32 { return bitcast<f32>(n); }",
  opaque: "fn fn_opaque(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) ^ (params.outputZ - 1u)); }",
  nearestEven: "fn fn_nearestEven(x: f32) -> f32 { return round(x); }",
  integerPart: "fn fn_integerPart(x: f32) -> i32 { return i32(x); }",
  divideUnsigned: "fn fn_divideUnsigned(a: i32, b: i32) -> i32 { return i32(u32(a) / u32(b)); }",
  storeFloat: "fn fn_storeFloat(at: i32, value: f32) { result[at] = value; }",
  storeInteger: "fn fn_storeInteger(at: i32, value: i32) { result[at] = value; }",
  // A thread takes what is there, adds its own, and puts that back, taking on whatever came in between. Rivals
  // thus merge their sums, where with compare-and-swap all but one would start again.
  sumFloat: `fn fn_sumFloat(at: i32, value: f32) {
  var carried = bitcast<i32>(value);
  while (carried != 0) {
    let total = bitcast<f32>(atomicExchange(&result[at], 0)) + bitcast<f32>(carried);
    carried = atomicExchange(&result[at], bitcast<i32>(total));
  }
}`,
  sumInteger: "fn fn_sumInteger(at: i32, value: i32) { atomicAdd(&result[at], value); }",
  maxFloat: contest("maxFloat", "f32", winsAsFloat(">")),
  minFloat: contest("minFloat", "f32", winsAsFloat("<")),
  maxInteger: contest("maxInteger", "i32", "value > seen"),
  minInteger: contest("minInteger", "i32", "value < seen"),
  maxUnsigned: contest("maxUnsigned", "i32", "u32(value) > u32(seen)"),
  minUnsigned: contest("minUnsigned", "i32", "u32(value) < u32(seen)"),
  storeOwner: "fn fn_storeOwner(at: i32, value: i32) { atomicStore(&result[at], value); }",
  raiseExponent: `fn fn_raiseExponent(at: i32, value: f32) {\n  ${raiseExponent("result")}\n}`,
  addTerm: `fn fn_addTerm(record: i32, value: f32) {
  let at = record + 1;
  let digits = digitsOf(value, atomicLoad(&result[record]));
  ${addDigits("result", SUM_WORDS)}
}
fn digitsOf(value: f32, largest: i32) -> vec3<u32> {\n  ${DIGITS_OF}\n}`,
  addRecord: `fn fn_addRecord(at: i32, largest: i32, low: i32, middle: i32, high: i32) {\n  ${addRecord("result")}\n}`,
};

/** gpu.js spells GLSL's bit operators as loops that fail once bit 31 is set. Its `index` is never negative. */
export const GLSL_NATIVES: Partial<Record<NativeName, string>> = {
  bitsOf: "int bitsOf(float x) { return floatBitsToInt(x); }",
  fromBits: "float fromBits(int n) { return intBitsToFloat(n); }",
  opaque: "float opaque(float x) { return intBitsToFloat(floatBitsToInt(x) ^ (index >> 31)); }",
  nearestEven: "float nearestEven(float x) { return roundEven(x); }",
  integerPart: "int integerPart(float x) { return int(x); }",
  divideUnsigned: "int divideUnsigned(int a, int b) { return int(uint(a) / uint(b)); }",
  bitAnd: "int bitAnd(int a, int b) { return a & b; }",
  bitOr: "int bitOr(int a, int b) { return a | b; }",
  bitXor: "int bitXor(int a, int b) { return a ^ b; }",
  shiftLeft: "int shiftLeft(int a, int b) { return a << b; }",
  shiftRight: "int shiftRight(int a, int b) { return a >> b; }",
  shiftRightUnsigned: "int shiftRightUnsigned(int a, int b) { return int(uint(a) >> b); }",
};
