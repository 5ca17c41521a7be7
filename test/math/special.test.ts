import { expect, test } from "vitest";
import { exactValue } from "../../bench/exact.js";
import { samplesOf, ulpError } from "../../bench/ulps.js";
import { erf, erfc, lgamma } from "../../core/special.js";

const REFERENCE = { erf, erfc, lgamma };

/** Computed by mpmath at fifty digits. */
const KNOWN = [
  ["erf", 1e-300, 1.1283791670955126e-300],
  ["erf", 0.1, 0.1124629160182849],
  ["erf", -0.5, -0.5204998778130465],
  ["erf", 0.999, 0.8422852702064969],
  ["erf", 1, 0.8427007929497149],
  ["erf", 1.7, 0.9837904585907745],
  ["erf", -2.5, -0.999593047982555],
  ["erf", 4, 0.9999999845827421],
  ["erf", 5.5, 0.9999999999999927],
  ["lgamma", 1e-300, 690.7755278982137],
  ["lgamma", 0.3, 1.0957979948180756],
  ["lgamma", 0.5, 0.5723649429247001],
  ["lgamma", 0.9999999, 5.772157468444193e-8],
  ["lgamma", 1.0000001, -5.772155829918507e-8],
  ["lgamma", 1.46, -0.12148500100400743],
  ["lgamma", 1.9999999, -4.2278430309861296e-8],
  ["lgamma", 2.0000001, 4.227843666532498e-8],
  ["lgamma", 3, 0.6931471805599453],
  ["lgamma", 9.99, 12.779315214350193],
  ["lgamma", 10, 12.801827480081469],
  ["lgamma", 171.5, 709.1431630309282],
  ["lgamma", 1e300, 6.897755278982137e302],
  ["lgamma", -1e-9, 20.723265837523627],
  ["lgamma", -0.5, 1.2655121234846454],
  ["lgamma", -3.25, -0.6231534513209986],
  ["lgamma", -100.001, -356.83622879847934],
] as const;

test.each(KNOWN)("%s(%d) agrees with mpmath", (fn, x, value) => {
  expect(exactValue(fn, [x])[0]).toBe(value);
  expect(ulpError(fn, "float64", [x], REFERENCE[fn](x), [value])).toBeLessThanOrEqual(4);
});

test.each([
  ["erf", 1.5],
  ["erfc", 4],
  ["lgamma", 6],
] as const)("the reference %s is within %d ulps", (fn, bound) => {
  const errors = samplesOf(fn, "float64", 400)
    .filter(([x]) => Number.isFinite(REFERENCE[fn](x)))
    .map(([x]) => ulpError(fn, "float64", [x], REFERENCE[fn](x), exactValue(fn, [x])));
  expect(Math.max(...errors)).toBeLessThanOrEqual(bound);
});

test("lgamma is infinite at every pole", () => {
  for (const x of [0, -0, -1, -(2 ** 60), -Number.MAX_VALUE, -Infinity]) expect(lgamma(x)).toBe(Infinity);
});
