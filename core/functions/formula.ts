/** Composite array functions, which outside a transform run as one fused program rather than an operation at a time. */
import { activeBackend, type Backend, type Executable } from "../backend.js";
import { BoundedCache } from "../cache.js";
import { defaultFloat } from "../default-float.js";
import { areProvisional, recipeFor, withRecipe } from "../provisional.js";
import { prune } from "../prune.js";
import { showType, type ArrayType } from "../shape.js";
import { Tensor } from "../tensor.js";
import { buildGraph, expectTensor, isTracing, type Value } from "../trace.js";

/** What a formula takes after its arrays, such as axes. Equal text must mean equal settings. */
type Setting = number | string | boolean | readonly number[];

interface Program {
  readonly executable: Executable;
  readonly result: ArrayType;
}

/** The signatures that are kept of each formula. */
const PROGRAMS_KEPT = 64;

/** `f`, compiled once for each signature. It holds no loop, no custom rule, and no array that is not an operand. */
export function formula<Settings extends readonly Setting[]>(
  f: (operands: readonly Value[], ...settings: Settings) => Value,
): typeof f {
  const caches = new WeakMap<Backend, BoundedCache<string, Program>>();
  const unroundedBy = (settings: Settings) => (wide: readonly Value[]) => compiled(wide, ...settings);
  const compiled: typeof f = (operands, ...settings) => {
    if (isTracing()) return f(operands, ...settings);
    const backend = activeBackend();
    let cache = caches.get(backend);
    if (!cache) caches.set(backend, (cache = new BoundedCache(PROGRAMS_KEPT)));
    const compile = (): Program => {
      const graph = prune(buildGraph(operands, (inputs) => [f(inputs, ...settings)]));
      return { executable: backend.compile(graph), result: graph.outputs[0] };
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
