/** Floats as NumPy writes them: the fewest digits that tell a value from its neighbours, lined up in columns. */
import { realDTypeOf, STORED, type ComplexDType, type AnyDType } from "./dtype.js";

const MOST_DECIMALS = 8;

/** From this magnitude on, floats are written with an exponent. */
const largeIn = (dtype: AnyDType, inFloat64: number): number =>
  dtype === "float64" ? inFloat64 : dtype === "float32" ? 1e6 : 1e3;
const SMALL = 1e-4;

type Writer = (decimals: number) => string;

/** `toFixed` and `toExponential` round an exact half up, where NumPy rounds it to even. */
function halfToEven(write: Writer, decimals: number): string {
  const tie = /^(.*[02468]\.?)50{40}(e.*)?$/.exec(write(decimals + 41));
  return tie ? tie[1] + (tie[2] ?? "") : write(decimals);
}

const exponential = (x: number, decimals: number): string => halfToEven((count) => x.toExponential(count), decimals);
const fixed = (x: number, decimals: number): string => halfToEven((count) => x.toFixed(count), decimals);

/** The double with the fewest decimal digits that the dtype stores as `value`. */
function shortest(value: number, dtype: AnyDType): number {
  if (dtype === "float64") return value;
  for (let decimals = 0; ; decimals++) {
    const rounded = Number(exponential(value, decimals));
    if (STORED[dtype](rounded) === value) return rounded;
  }
}

/** A finite number's text: `integer.fraction`, times ten to the `exponent`. */
interface Digits {
  readonly integer: string;
  readonly fraction: string;
  readonly exponent: number;
}

function digitsOf(value: number, write: (magnitude: number) => string): Digits {
  const [mantissa, exponent = "0"] = write(Math.abs(value)).split("e");
  const [integer, fraction = ""] = mantissa.split(".");
  const sign = value < 0 || Object.is(value, -0) ? "-" : "";
  return { integer: sign + integer, fraction, exponent: Number(exponent) };
}

const shortestDigits = (value: number, dtype: AnyDType, scientific: boolean): Digits =>
  digitsOf(value, (x) => (scientific ? shortest(x, dtype).toExponential() : String(shortest(x, dtype))));

/** The shortest digits, or if those are too many, the value rounded to the most decimals that are shown. */
function abridgedDigits(value: number, dtype: AnyDType, scientific: boolean): Digits {
  const exact = shortestDigits(value, dtype, scientific);
  if (exact.fraction.length <= MOST_DECIMALS) return exact;
  const rounded = digitsOf(value, (x) => (scientific ? exponential : fixed)(x, MOST_DECIMALS));
  return { ...rounded, fraction: rounded.fraction.replace(/0+$/, "") };
}

const nonFiniteText = (value: number): string => (Number.isNaN(value) ? "nan" : value < 0 ? "-inf" : "inf");

const exponentText = (exponent: number, width: number): string =>
  `e${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(width, "0")}`;

export const widest = (texts: readonly string[]): number => texts.reduce((most, t) => Math.max(most, t.length), 0);

function needsExponents(finite: readonly number[], dtype: AnyDType): boolean {
  const magnitudes = finite.filter((value) => value !== 0).map(Math.abs);
  const least = magnitudes.reduce((a, b) => Math.min(a, b), Infinity);
  const most = magnitudes.reduce((a, b) => Math.max(a, b), 0);
  return most >= largeIn(dtype, 1e8) || least < STORED[dtype](SMALL) || STORED[dtype](most / least) > 1000;
}

/** The text of each value, such that their points line up once they are aligned to the right. */
export function floatColumn(values: readonly number[], dtype: AnyDType): string[] {
  const finite = values.filter(Number.isFinite);
  const scientific = needsExponents(finite, dtype);
  const digits = finite.map((value) => abridgedDigits(value, dtype, scientific));
  const decimals = widest(digits.map(({ fraction }) => fraction));
  const exponentWidth = Math.max(2, widest(digits.map(({ exponent }) => String(Math.abs(exponent)))));
  return values.map((value) => {
    if (!Number.isFinite(value)) return nonFiniteText(value);
    const { integer, fraction, exponent } = scientific
      ? digitsOf(value, (x) => exponential(x, decimals))
      : abridgedDigits(value, dtype, false);
    return `${integer}.${fraction.padEnd(decimals)}${scientific ? exponentText(exponent, exponentWidth) : ""}`;
  });
}

/** A float on its own, with every digit that it needs. */
export function floatText(value: number, dtype: AnyDType): string {
  if (!Number.isFinite(value)) return nonFiniteText(value);
  const scientific = value !== 0 && (Math.abs(value) < SMALL || Math.abs(value) >= largeIn(dtype, 1e16));
  const { integer, fraction, exponent } = shortestDigits(value, dtype, scientific);
  return scientific
    ? `${integer}${fraction && "."}${fraction}${exponentText(exponent, 2)}`
    : `${integer}.${fraction || 0}`;
}

const signed = (text: string): string => (text.startsWith("-") ? text : `+${text}`);

/** Each part lines up by itself, and `j` follows the last digit. */
export function complexColumn(re: readonly number[], im: readonly number[], dtype: ComplexDType): string[] {
  const part = realDTypeOf(dtype);
  const imaginary = floatColumn(im, part).map((text) => signed(text).replace(/ *$/, "j$&"));
  const [left, right] = [floatColumn(re, part), imaginary].map((cells) =>
    cells.map((cell) => cell.padStart(widest(cells))),
  );
  return left.map((cell, i) => cell + right[i]);
}

/** A complex number on its own: `(1+2.5j)`, or `2j`. */
export function complexText(re: number, im: number, dtype: ComplexDType): string {
  const [x, y] = [re, im].map((part) => floatText(part, realDTypeOf(dtype)).replace(/\.0$/, ""));
  return x === "0" ? `${y}j` : `(${x}${signed(y)}j)`;
}
