/** Composite array functions, which outside a transform run as one fused program rather than an operation at a time. */
import { activeBackend, type Backend, type Executable } from "../backend.js";
import { BoundedCache } from "../cache.js";
import { defaultFloat } from "../default-float.js";
import { areProvisional, recipeFor, withRecipe } from "../provisional.js";
import { isFloat, TRAITS } from "../dtype.js";
import type { NDArray } from "../ndarray.js";
import { valueAs, type Operand } from "../operand.js";
import { convert } from "../operations.js";
import { prune } from "../prune.js";
import { showType, type ArrayType } from "../shape.js";
import { Tensor } from "../tensor.js";
import { buildGraph, expectTensor, isTracing, type Value } from "../trace.js";
import { checkReal, commonDType, inexact, promote, resultOf } from "./promotion.js";

/** What a formula takes after its arrays, such as axes. Equal text must mean equal settings. */
type Setting = number | string | boolean | readonly number[];

interface Program {
  readonly executable: Executable;
  readonly result: ArrayType;
}

/** The signatures that are kept of each formula. */
const PROGRAMS_KEPT = 64;

/** Runs `f` on narrow floats in the dtype that a kernel computes them in, and rounds its result once. */
export function inFullPrecision(operands: readonly Value[], f: (operands: readonly Value[]) => Value): Value {
  const wide = operands.map((x) => (isFloat(x.dtype) ? convert(x, TRAITS[x.dtype].compute) : x));
  const result = f(wide);
  return result.dtype === wide[0].dtype ? convert(result, operands[0].dtype) : result;
}

/** `f`, compiled once for each signature. It holds no loop, no custom rule, and no array that is not an operand. */
export function formula<Settings extends readonly Setting[]>(
  f: (operands: readonly Value[], ...settings: Settings) => Value,
): typeof f {
  const caches = new WeakMap<Backend, BoundedCache<string, Program>>();
  const unroundedBy = (settings: Settings) => (wide: readonly Value[]) => compiled(wide, ...settings);
  const compiled: typeof f = (operands, ...settings) => {
    const traced = (inputs: readonly Value[]): Value => inFullPrecision(inputs, (wide) => f(wide, ...settings));
    if (isTracing()) return traced(operands);
    const backend = activeBackend();
    let cache = caches.get(backend);
    if (!cache) caches.set(backend, (cache = new BoundedCache(PROGRAMS_KEPT)));
    const compile = (): Program => {
      const graph = prune(buildGraph(operands, (inputs) => [traced(inputs)]));
      return { executable: backend.compile(graph, "eager"), result: graph.outputs[0] };
    };
    const key = `${defaultFloat()} ${operands.map(showType).join()} ${settings.join(" ")}`;
    const { executable, result } = cache.get(key) ?? cache.set(key, compile());
    const value = new Tensor(
      result,
      executable.run(operands.map((x) => expectTensor(x, "an array function").storage))[0],
    );
    return areProvisional(operands) ? withRecipe(value, recipeFor(operands, unroundedBy(settings))) : value;
  };
  return compiled;
}

type OnValues = (values: readonly Value[]) => Value;

/** An array function, given what it does to its operands' values in their common dtype. */
export const onPromoted = (caller: string, operands: readonly Operand[], f: OnValues): NDArray =>
  resultOf(f(promote(caller, operands)), operands);

/** `onPromoted` for a function that needs floats or complex numbers. */
export function onInexact(caller: string, operands: readonly Operand[], f: OnValues): NDArray {
  const dtype = inexact(commonDType(caller, operands));
  return resultOf(f(operands.map((x) => valueAs(caller, x, dtype))), operands);
}

/** `onPromoted` for a function that needs real floats. */
export const onFloats = (caller: string, operands: readonly Operand[], f: OnValues): NDArray =>
  onInexact(caller, operands, (values) => {
    checkReal(caller, values[0].dtype);
    return f(values);
  });
