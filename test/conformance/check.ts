/** Runs one conformance case and compares the result with JAX's. It imports no code, so a page can use it too. */
import type * as cotangent from "../../index.js";

export type Library = typeof cotangent;
export type FloatDType = "float32" | "float64";
export type Mode = "eager" | "jit";

/** An array as JSON. The dtype `"float"` is the one under test, and NaN and the infinities are strings. */
interface Leaf {
  readonly shape: readonly number[];
  readonly dtype: cotangent.AnyDType | "float";
  readonly data: readonly (number | string)[];
}

export interface Case {
  readonly id: string;
  readonly source: string;
  readonly inputs: readonly Leaf[];
  /** A tree of leaves. */
  readonly expected: unknown;
  readonly tol: number;
  readonly relative?: boolean;
  readonly ieee?: boolean;
  readonly float32Only?: boolean;
  readonly float64Only?: boolean;
  readonly eagerOnly?: boolean;
}

interface Rules {
  readonly library: Library;
  readonly dtype: FloatDType;
  readonly tol: number;
  readonly relative: boolean;
}

const FLOAT64_TOL = 1e-9;

const isRecord = (x: unknown): x is Readonly<Record<string, unknown>> => typeof x === "object" && x !== null;
const isLeaf = (x: unknown): x is Leaf => isRecord(x) && typeof x.dtype === "string";
const dtypeOf = (leaf: Leaf, float: FloatDType): cotangent.AnyDType => (leaf.dtype === "float" ? float : leaf.dtype);

/** The top level of a result or of an expected tree, in words. */
function outline(x: unknown, float: FloatDType): string {
  if (isLeaf(x)) return `${dtypeOf(x, float)}[${x.shape.join(", ")}]`;
  if (Array.isArray(x)) return `a list of ${x.length}`;
  if (isRecord(x)) return `{${Object.keys(x).toSorted().join(", ")}}`;
  return x === null ? "null" : `a ${typeof x}`;
}

function wrongElements(actual: ArrayLike<number>, want: Leaf, { tol, relative }: Rules): string | undefined {
  const expected = want.data.map(Number);
  if (actual.length !== expected.length) return `expected ${expected.length} elements, got ${actual.length}`;
  const scale = expected.filter(Number.isFinite).reduce((most, value) => Math.max(most, Math.abs(value)), 1);
  const agrees = (value: number, got: number): boolean => {
    if (Number.isNaN(value)) return Number.isNaN(got);
    if (want.dtype !== "float" || !Number.isFinite(value)) return got === value;
    return Math.abs(got - value) <= tol * (relative ? Math.abs(value) : scale);
  };
  const wrong = [...expected.keys()].filter((i) => !agrees(expected[i], actual[i]));
  if (wrong.length === 0) return undefined;
  const [first] = wrong;
  return `element ${first} should be ${expected[first]}, got ${actual[first]} (${wrong.length} of ${expected.length} differ)`;
}

/** The first difference between a result and its expected tree, in words. */
async function difference(got: unknown, want: unknown, path: string, rules: Rules): Promise<string | undefined> {
  const [found, wanted] = [outline(got, rules.dtype), outline(want, rules.dtype)];
  if (found !== wanted) return `${path}: expected ${wanted}, got ${found}`;
  if (isLeaf(want)) {
    const fault = got instanceof rules.library.NDArray ? wrongElements(await got.data(), want, rules) : "not an array";
    return fault && `${path}: ${fault}`;
  }
  if (!isRecord(got) || !isRecord(want)) return undefined;
  for (const key of Object.keys(want)) {
    const fault = await difference(
      got[key],
      want[key],
      Array.isArray(want) ? `${path}[${key}]` : `${path}.${key}`,
      rules,
    );
    if (fault) return fault;
  }
  return undefined;
}

/** What the case's source gives, with the package's exports and `F` in scope. */
function evaluate({ source, inputs }: Case, library: Library, dtype: FloatDType, mode: Mode): unknown {
  const args = inputs.map((leaf) =>
    library.array(leaf.data.map(Number), { dtype: dtypeOf(leaf, dtype), shape: leaf.shape }),
  );
  const body = `"use strict"; return ${mode === "jit" ? "jit" : ""}(${source})(...args);`;
  // oxlint-disable-next-line typescript/no-implied-eval -- a case is source text, which JAX has interpreted too
  return new Function(...Object.keys(library), "F", "args", body)(...Object.values(library), dtype, args);
}

/** Why a case fails on the current backend, or nothing if it passes. */
export async function failureOf(
  testCase: Case,
  library: Library,
  dtype: FloatDType,
  mode: Mode,
): Promise<string | undefined> {
  const tol = dtype === "float64" ? FLOAT64_TOL : testCase.tol;
  const rules: Rules = { library, dtype, tol, relative: testCase.relative ?? false };
  try {
    return await difference(evaluate(testCase, library, dtype, mode), testCase.expected, "result", rules);
  } catch (error) {
    return `threw ${String(error)}`;
  }
}
