/** The 16-bit floats: rounding to them, and their bits. */

export interface HalfFormat {
  /** The bits in a significand, the leading one included. */
  readonly precision: number;
  /** The largest exponent. The least of a normal number is 1 less this. */
  readonly maxExponent: number;
  /** The nearest value, with ties to even. */
  readonly round: (value: number) => number;
  /** The bits of a value that is already rounded. */
  readonly encode: (value: number) => number;
  readonly decode: (bits: number) => number;
}

const DOUBLE = new Float64Array(1);
const SINGLE = new Float32Array(DOUBLE.buffer);
const WORDS = new Int32Array(DOUBLE.buffer);

function bitsOf(value: number): number {
  SINGLE[0] = value;
  return WORDS[0];
}

function fromBits(bits: number): number {
  WORDS[0] = bits;
  return SINGLE[0];
}

function rounding(precision: number, maxExponent: number): Pick<HalfFormat, "precision" | "maxExponent" | "round"> {
  const [tiny, overflow] = [2 ** (1 - maxExponent), 2 ** maxExponent * (2 - 2 ** -precision)];
  const lift = 1.5 * 2 ** (53 - precision);
  const round = (value: number): number => {
    if (Math.abs(value) >= overflow) return value * Infinity;
    DOUBLE[0] = value;
    WORDS[0] = 0;
    WORDS[1] &= 0x7ff00000;
    // The last place of this double is that of the half, so the addition does the rounding.
    const shift = Math.max(DOUBLE[0], tiny) * lift;
    return Math.sign(value) * (Math.abs(value) + shift - shift);
  };
  return { precision, maxExponent, round };
}

/** Scaled by 2⁻¹¹², a float16 is a float32 with the same exponent field, subnormals included. */
export const FLOAT16: HalfFormat = {
  ...rounding(11, 15),
  encode(value) {
    const bits = bitsOf(value * 2 ** -112);
    return ((bits >> 16) & 0x8000) | ((bits >> 13) & 0x7fff);
  },
  decode: (bits) => fromBits((((bits << 16) >> 3) & 0x8fffffff) | (~bits & 0x7c00 ? 0 : 0x70000000)) * 2 ** 112,
};

/** A bfloat16 is the high half of a float32. */
export const BFLOAT16: HalfFormat = {
  ...rounding(8, 127),
  encode: (value) => bitsOf(value) >>> 16,
  decode: (bits) => fromBits(bits << 16),
};
