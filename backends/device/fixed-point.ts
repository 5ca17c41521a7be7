/**
 * Sums of floats in fixed point, as WGSL functions over an array of atomics. A record is four words: the greatest
 * exponent field among the terms, and their sum as a 96-bit integer, lowest word first. The leading bit of the largest
 * term is bit 59, so 2³¹ terms cannot overflow, and all that they lose together is under 2⁻²⁸ of that term.
 */

export const SUM_WORDS = 3;
export const RECORD_WORDS = 1 + SUM_WORDS;

const LEADING_BIT = 59;

/** A function of a `value` and a record's exponent, `largest`, that gives the words to add to the record. */
export const DIGITS_OF = `let bits = bitcast<u32>(value);
  let field = i32(extractBits(bits, 23u, 8u));
  let isNegative = bits >= 0x80000000u;
  if (largest == 255) {
    // The low word counts +inf, the next counts -inf, and NaN is both.
    let isNaN = (bits << 9u) != 0u;
    return u32(field == 255) * vec3(u32(isNaN || !isNegative), u32(isNaN || isNegative), 0u);
  }
  let mantissa = (bits & 0x7fffffu) | select(0u, 0x800000u, field > 0);
  let shift = ${LEADING_BIT - 23} - (largest - max(field, 1));
  let shifts = vec2(shift, shift - 32);
  let moved = select(vec2(mantissa) >> vec2<u32>(-shifts), vec2(mantissa) << vec2<u32>(shifts), shifts >= vec2(0));
  let words = select(vec2(0u), moved, abs(shifts) < vec2(32));
  if (!isNegative || all(words == vec2(0u))) { return vec3(words, 0u); }
  return vec3(0u - words.x, ~words.y + u32(words.x == 0u), 0xffffffffu);`;

/** Adds `digits` to the integer of so many words at `array[at]`. Whoever overflows a word carries, so any order serves. */
export const addDigits = (array: string, words: number, type = "i32"): string => `var carry = 0u;
  for (var i = 0; i < ${words}; i++) {
    let digit = digits[i] + carry;
    if (digit != 0u) { carry = u32(u32(atomicAdd(&${array}[at + i], ${type}(digit))) > ~digit); }
  }`;

/** Makes room for `value` in the record at `array[at]`. Nearly all terms only read, and so do not contend. */
export const raiseExponent = (array: string): string => `let bits = bitcast<u32>(value);
  let field = max(i32(extractBits(bits, 23u, 8u)), i32((bits << 1u) != 0u));
  if (field > atomicLoad(&${array}[at])) { atomicMax(&${array}[at], field); }`;

/** Adds the record `largest, low, middle, high` to the float whose bits are at `array[at]`, which no other thread touches. */
export const addRecord = (array: string): string => `var words = vec3<u32>(vec3(low, middle, high));
  if (high < 0) { words = ~words + vec3(1u, u32(low == 0), u32(low == 0 && middle == 0)); }
  let parts = vec3<f32>(words) * vec3(0x1p${-LEADING_BIT}f, 0x1p${32 - LEADING_BIT}f, 0x1p${64 - LEADING_BIT}f);
  var bits = bitcast<u32>(ldexp(parts.x + parts.y + parts.z, largest - 127)) | (u32(high) & 0x80000000u);
  if (largest == 255) { bits = select(select(0x7fc00000u, 0xff800000u, low == 0), 0x7f800000u, middle == 0); }
  atomicStore(&${array}[at], bitcast<i32>(bitcast<f32>(atomicLoad(&${array}[at])) + bitcast<f32>(bits)));`;
