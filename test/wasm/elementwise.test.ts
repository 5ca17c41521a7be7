import { array, astype, type AnyDType } from "cotangent";
import { describe, test } from "vitest";
import { isMathFunction } from "../../backends/math/index.js";
import { KERNEL_DTYPES, isFloat, STORED } from "../../core/dtype.js";
import type { NDArray } from "../../core/ndarray.js";
import { valueOf, wrap } from "../../core/operand.js";
import { apply } from "../../core/operations.js";
import { accepts, SCALAR_FUNCTIONS, type ScalarFunction } from "../../core/scalar.js";
import { expectAgreement, sameValue } from "./compare.js";

const WHOLE = [0, 1, -1, 2, -2, 3, 7, -7, 8, 31, 32, 33, 1000, 2 ** 24 + 1, 2 ** 31 - 1, -(2 ** 31), 2 ** 32 - 2];
const FRACTIONS = [-0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.1, 1e-40, 1e10, -3e38, 1e300, Infinity, -Infinity, NaN];

const edgesOf = (dtype: AnyDType): number[] =>
  dtype === "bool" ? [0, 1, 1] : (isFloat(dtype) ? [...WHOLE, ...FRACTIONS] : WHOLE).map(STORED[dtype]);

const edgeArray = (dtype: AnyDType, shape?: number[]): NDArray => array(edgesOf(dtype), { dtype, shape });

const call = (fn: ScalarFunction, ...terms: (NDArray | number)[]): NDArray =>
  wrap(apply(fn, ...terms.map((term) => (typeof term === "number" ? term : valueOf(term)))));

/** The float functions have their own tests of accuracy: here they need only be wired up rightly. */
function agreementFor(fn: ScalarFunction, dtype: AnyDType): (a: number, b: number) => boolean {
  if (fn === "absorb" || fn === "mod" || fn === "floorDiv") return sameValue;
  if (!isFloat(dtype) || !isMathFunction(fn)) return Object.is;
  const [relative, absolute] = dtype === "float32" ? [2e-6, 1e-37] : [4e-15, 1e-300];
  // Near its negative roots lgamma is a difference of terms of about 1, on either backend.
  const least = fn === "lgamma" ? 1 : 0;
  return (a, b) => sameValue(a, b) || Math.abs(a - b) <= relative * Math.max(Math.abs(b), least) + absolute;
}

describe.each(KERNEL_DTYPES)("on the edge values of %s", (dtype) => {
  // No kernel meets `complex`, which legalisation removes.
  const functions = (Object.keys(SCALAR_FUNCTIONS) as ScalarFunction[]).filter(
    (fn) => fn !== "complex" && accepts(fn, dtype),
  );
  const [row, column] = [edgeArray(dtype), edgeArray(dtype, [edgesOf(dtype).length, 1])];

  test.each(functions)("%s means what it does on the reference backend", (fn) => {
    const { arity } = SCALAR_FUNCTIONS[fn];
    const results = (x: NDArray, y: NDArray): NDArray[] => {
      if (arity === 1) return [call(fn, x)];
      const test = arity === 3 ? [astype(y, "bool")] : [];
      const literals = isMathFunction(fn) && isFloat(dtype) ? [] : edgesOf(dtype);
      return [call(fn, ...test, x, y), ...literals.flatMap((c) => [call(fn, ...test, x, c), call(fn, ...test, c, x)])];
    };
    expectAgreement(results, [row, column], agreementFor(fn, dtype));
  });

  test("so does each conversion", () => {
    expectAgreement((x) => KERNEL_DTYPES.map((to) => astype(x, to)), [row], Object.is);
  });
});
