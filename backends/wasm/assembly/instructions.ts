/** The part of WebAssembly's instruction set that the kernels use, and its binary form. */

export const VALUE_TYPES = { i32: 0x7f, f64: 0x7c, v128: 0x7b } as const;
export type ValueType = keyof typeof VALUE_TYPES;

// prettier-ignore
const PLAIN = {
  "block": 0x02, "loop": 0x03, "if": 0x04, "else": 0x05, "end": 0x0b, "br_if": 0x0d, "return": 0x0f,
  "call": 0x10, "select": 0x1b, "local.get": 0x20, "local.set": 0x21,
  "i32.load": 0x28, "i32.store": 0x36, "i32.const": 0x41,
  "i32.eq": 0x46, "i32.ne": 0x47, "i32.lt_u": 0x49, "i32.le_u": 0x4d,
  "i32.add": 0x6a, "i32.sub": 0x6b, "i32.mul": 0x6c, "i32.div_u": 0x6e, "i32.rem_u": 0x70,
  "i32.and": 0x71, "i32.xor": 0x73, "i32.shr_u": 0x76,
} as const;

// prettier-ignore
const SIMD = {
  "v128.load": 0, "v128.load32_splat": 9, "v128.load64_splat": 10, "v128.store": 11, "v128.const": 12,
  "v128.load32_lane": 86, "v128.load64_lane": 87, "v128.store32_lane": 90, "v128.store64_lane": 91,
  "v128.load8_splat": 7, "v128.load16_splat": 8, "v128.store8_lane": 88, "v128.store16_lane": 89,
  "i16x8.extend_low_i8x16_s": 135, "i16x8.extend_low_i8x16_u": 137,
  "i32x4.extend_low_i16x8_s": 167, "i32x4.extend_low_i16x8_u": 169,
  "v128.not": 77, "v128.and": 78, "v128.andnot": 79, "v128.or": 80, "v128.xor": 81, "v128.bitselect": 82,
  "v128.any_true": 83, "i8x16.shuffle": 13,

  "i32x4.splat": 17, "i32x4.extract_lane": 27, "i32x4.relaxed_laneselect": 267,
  "i32x4.eq": 55, "i32x4.ne": 56, "i32x4.lt_s": 57, "i32x4.lt_u": 58, "i32x4.le_s": 61, "i32x4.le_u": 62,
  "i32x4.neg": 161, "i32x4.shl": 171, "i32x4.shr_s": 172, "i32x4.shr_u": 173,
  "i32x4.add": 174, "i32x4.sub": 177, "i32x4.mul": 181,
  "i32x4.min_s": 182, "i32x4.min_u": 183, "i32x4.max_s": 184, "i32x4.max_u": 185,
  "i32x4.trunc_sat_f32x4_s": 248, "i32x4.trunc_sat_f32x4_u": 249,
  "i32x4.trunc_sat_f64x2_s_zero": 252, "i32x4.trunc_sat_f64x2_u_zero": 253,
  "i64x2.shl": 203, "i64x2.shr_s": 204, "i64x2.shr_u": 205, "i64x2.add": 206, "i64x2.sub": 209,

  "f32x4.eq": 65, "f32x4.ne": 66, "f32x4.lt": 67, "f32x4.le": 69,
  "f32x4.ceil": 103, "f32x4.floor": 104, "f32x4.trunc": 105, "f32x4.nearest": 106,
  "f32x4.sqrt": 227, "f32x4.relaxed_madd": 261,
  "f32x4.add": 228, "f32x4.sub": 229, "f32x4.mul": 230, "f32x4.div": 231,
  "f32x4.min": 232, "f32x4.max": 233, "f32x4.pmin": 234, "f32x4.pmax": 235,
  "f32x4.convert_i32x4_s": 250, "f32x4.convert_i32x4_u": 251, "f32x4.demote_f64x2_zero": 94,

  "f64x2.splat": 20, "f64x2.extract_lane": 33, "f64x2.replace_lane": 34,
  "f64x2.eq": 71, "f64x2.ne": 72, "f64x2.lt": 73, "f64x2.le": 75,
  "f64x2.ceil": 116, "f64x2.floor": 117, "f64x2.trunc": 122, "f64x2.nearest": 148,
  "f64x2.sqrt": 239, "f64x2.relaxed_madd": 263,
  "f64x2.add": 240, "f64x2.sub": 241, "f64x2.mul": 242, "f64x2.div": 243,
  "f64x2.min": 244, "f64x2.max": 245, "f64x2.pmin": 246, "f64x2.pmax": 247,
  "f64x2.convert_low_i32x4_s": 254, "f64x2.convert_low_i32x4_u": 255, "f64x2.promote_low_f32x4": 95,
} as const;

const ATOMIC = { "i32.atomic.rmw.add": 0x1e } as const;

export type Mnemonic = keyof typeof PLAIN | keyof typeof SIMD | keyof typeof ATOMIC;

/** Appends `value` in unsigned LEB128. */
export function pushUnsigned(bytes: number[], value: number): number[] {
  let rest = value >>> 0;
  for (; rest >= 0x80; rest >>>= 7) bytes.push((rest & 0x7f) | 0x80);
  bytes.push(rest);
  return bytes;
}

/** Appends the int32 `value` in signed LEB128. */
export function pushSigned(bytes: number[], value: number): number[] {
  let rest = value | 0;
  for (; rest < -0x40 || rest >= 0x40; rest >>= 7) bytes.push((rest & 0x7f) | 0x80);
  bytes.push(rest & 0x7f);
  return bytes;
}

const encodings = (opcodes: Readonly<Record<string, number>>, prefix?: number): [string, number[]][] =>
  Object.entries(opcodes).map(([name, opcode]) => [
    name,
    prefix === undefined ? [opcode] : pushUnsigned([prefix], opcode),
  ]);

export const OPCODES: ReadonlyMap<string, readonly number[]> = new Map([
  ...encodings(PLAIN),
  ...encodings(SIMD, 0xfd),
  ...encodings(ATOMIC, 0xfe),
]);
