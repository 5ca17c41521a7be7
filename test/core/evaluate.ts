/** Runs source text as a JavaScript user would, with no compiler to refuse it. */
import * as cotangent from "cotangent";

const { arange, array } = cotangent;

/** The package's exports, and a few small arrays. */
const SCOPE = {
  ...cotangent,
  v: array([1, 2, 3]),
  m: array([
    [1, 2, 3],
    [4, 5, 6],
  ]),
  d: array([1, 2, 3], { dtype: "float64" }),
  i: arange(3),
  u: array([1, 2, 4294967295], { dtype: "uint32" }),
  b: array([true, false, true]),
  int: (data: number | number[]) => array(data, { dtype: "int32" }),
};

export const evaluate = (source: string): unknown =>
  // oxlint-disable-next-line typescript/no-implied-eval -- the tables of these tests are source text
  new Function(...Object.keys(SCOPE), `return ${source};`)(...Object.values(SCOPE));

/** The dtype and the nested elements of the array that the source gives. */
export function contents(source: string): [string, unknown] {
  const result = evaluate(source);
  if (!(result instanceof cotangent.NDArray)) throw new Error(`${source} gave ${String(result)}`);
  return [result.dtype, result.toArray()];
}

/** The error that the source throws, as `Name: message`. */
export function failure(source: string): string {
  try {
    evaluate(source);
  } catch (error) {
    return String(error);
  }
  return "no error";
}
