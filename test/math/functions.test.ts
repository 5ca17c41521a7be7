import { describe, expect, test } from "vitest";
import { worstError } from "../../bench/exact.js";
import { isFarAngle, MEASURED, samplesOf, staysNormal, ulpError, type Measured } from "../../bench/ulps.js";
import { STORED } from "../../core/dtype.js";
import { SCALAR_FUNCTIONS, scalarFunction } from "../../core/scalar.js";
import { functionOn, MACHINES, type Machine } from "./machine.js";

/** The most ulps that a function may be off, where that is not 2.5. */
const BOUNDS: Partial<Record<Measured, number>> = {
  exp: 1.1,
  pow: 1,
  tan: 3,
  tanh: 6,
  erf: 6,
  erfc: 7,
  lgamma: 7,
  mod: 0.5,
};
const boundOf = (fn: Measured): number => BOUNDS[fn] ?? 2.5;

const range = (from: number, to: number): number[] => Array.from({ length: to - from + 1 }, (_, i) => from + i);

function edgeValues({ dtype }: Machine): number[] {
  const extremes =
    dtype === "float32"
      ? [2 ** -149, 2 ** -126, 3.4028234663852886e38, 88.72, 88.73, 89.41, 89.42, 103.9, 104, 2 ** 24 - 1]
      : [2 ** -1074, 2 ** -1022, Number.MAX_VALUE, 709.78, 709.79, 710.47, 710.48, 745.1, 745.2, 2 ** 53 - 1];
  return [0, 0.5, 1, 2, 3, 8, 1e10, Infinity, NaN, ...extremes].map(STORED[dtype]).flatMap((x) => [x, -x]);
}

function trialsOf(machine: Machine, fn: Measured, samples: readonly number[][]) {
  const [run, reference] = [functionOn(machine, fn), scalarFunction(fn, "float64")];
  return samples
    .filter((operands) => machine.hasHost || !isFarAngle(fn, operands) || !Number.isFinite(operands[0]))
    .map((operands) => ({ operands, found: run(...operands), reference: reference(...operands) }));
}

describe.each(MACHINES)("$dtype, $fusion, with a host: $hasHost", (machine) => {
  const { dtype } = machine;
  const stored = STORED[dtype];
  const on = (fn: Measured) => functionOn(machine, fn);

  test.each(MEASURED)("%s is within its bound", (fn) => {
    const worst = worstError(fn, dtype, trialsOf(machine, fn, samplesOf(fn, dtype, 2000)), 8);
    expect(worst.ulps, `at ${worst.operands.join(", ")}`).toBeLessThanOrEqual(boundOf(fn));
  });

  test.each(MEASURED)("%s is right at zeros, infinities, NaN and the ends of the range", (fn) => {
    const edges = edgeValues(machine);
    const samples = edges.flatMap((a) => (SCALAR_FUNCTIONS[fn].arity === 1 ? [[a]] : edges.map((b) => [a, b])));
    const wrong = trialsOf(machine, fn, samples).filter(
      ({ operands, found, reference }) => !(ulpError(fn, dtype, operands, found, [reference]) <= boundOf(fn)),
    );
    expect(wrong).toEqual([]);
  });

  test("logarithms of powers of their base are whole", () => {
    const [twos, tens] =
      dtype === "float32" ? [range(-149, 127), range(-37, 38)] : [range(-1074, 1023), range(-307, 308)];
    expect(twos.map((n) => on("log2")(2 ** n))).toEqual(twos);
    expect(tens.map((n) => on("log10")(stored(Number(`1e${n}`))))).toEqual(tens);
  });

  test("a power that the dtype holds is exact", () => {
    const pow = on("pow");
    const powers = range(-200, 200)
      .flatMap((base) => range(0, 53).map((n) => [base, n, Number(BigInt(base) ** BigInt(n))]))
      .filter(([, , power]) => Math.abs(power) <= (dtype === "float32" ? 2 ** 24 : 2 ** 53));
    expect(powers.filter(([base, n, power]) => pow(base, n) !== power)).toEqual([]);
    expect(range(1, 4000).filter((n) => pow(n * n, 0.5) !== n)).toEqual([]);
    expect(range(-255, 255).filter((n) => on("cbrt")(n ** 3) !== n)).toEqual([]);
    expect(range(-149, 127).filter((n) => pow(2, n) !== 2 ** n)).toEqual([]);
    expect(samplesOf("log", dtype, 2000).filter(([x]) => pow(x, 1) !== x)).toEqual([]);
  });

  test("familiar values are exact", () => {
    const quarterTurn = stored(Math.PI / 2);
    const ones = [on("exp")(0), on("cos")(0), on("cosh")(0), on("sin")(quarterTurn), on("tanh")(20), on("erf")(6)];
    expect(ones).toEqual([1, 1, 1, 1, 1, 1]);
    expect([on("log")(1), on("acos")(1), on("acosh")(1), on("lgamma")(1), on("lgamma")(2)]).toEqual([0, 0, 0, 0, 0]);
    expect([on("asin")(1), on("acos")(0), on("atan2")(1, 0)]).toEqual([quarterTurn, quarterTurn, quarterTurn]);
    expect(on("hypot")(3, 4)).toBe(5);
  });

  test("bounded functions never pass 1", () => {
    const sweep = (fn: Measured, from: number, to: number) =>
      Math.max(...range(0, 3000).map((i) => Math.abs(on(fn)(stored(from + ((to - from) * i) / 3000)))));
    const width = dtype === "float32" ? 1e-3 : 1e-7;
    const peaks = [sweep("sin", Math.PI / 2 - width, Math.PI / 2 + width), sweep("cos", -width, width)];
    expect([...peaks, sweep("tanh", 5, 25), sweep("erf", 3, 7)]).toEqual([1, 1, 1, 1]);
  });

  test("logaddexp keeps a tiny result", () => {
    expect(on("logaddexp")(0, -50) / Math.exp(-50)).toBeCloseTo(1, 6);
  });

  test("floorDiv is exact below 2²¹", () => {
    const trials = trialsOf(machine, "floorDiv", samplesOf("floorDiv", dtype, 3000));
    expect(trials.filter(({ found, reference }) => Math.abs(reference) < 2 ** 21 && found !== reference)).toEqual([]);
  });
});

describe("a GPU that flushes denormals", () => {
  const gpu: Machine = { dtype: "float32", fusion: "unannounced", hasHost: false, flushes: true };

  test.each(MEASURED)("%s keeps its bound on normal numbers", (fn) => {
    const trials = trialsOf(gpu, fn, samplesOf(fn, "float32", 2000));
    const clear = trials.filter(({ operands, reference }) => staysNormal(fn, operands, reference));
    const worst = worstError(fn, "float32", clear, 0);
    expect(worst.ulps, `at ${worst.operands.join(", ")}`).toBeLessThanOrEqual(boundOf(fn));
  });

  test("a tiny divisor keeps its remainder", () => {
    expect(functionOn(gpu, "floorDiv")(-2.9309969428423737e-36, 5.861993796001646e-37)).toBe(-6);
    const operands = [-3.38774763567999e-30, 6.98764007268544e-35];
    expect(functionOn(gpu, "mod")(...operands)).toBe(scalarFunction("mod", "float32")(...operands));
  });

  test.each(["sin", "cos"] as const)("%s of any angle is within 2e-6", (fn) => {
    const run = functionOn(gpu, fn);
    const errors = samplesOf(fn, "float32", 5000).map(([x]) => Math.abs(run(x) - Math[fn](x)));
    expect(Math.max(...errors)).toBeLessThan(2e-6);
  });
});
