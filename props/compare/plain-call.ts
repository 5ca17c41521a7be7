/** Runs compiled functions as the JavaScript that they were made from. */
import { valueOf, weaknessOf, wrap } from "../../core/operand.js";
import { flatten, leafPaths, unflatten } from "../../core/tree.js";
import { flattenArrays, invoke, rebuild, valuesOf, type TreeFunction } from "../../transforms/api/boundary.js";
import { JIT_STAND_IN } from "../../transforms/api/jit.js";

/** A plain number among some arguments. */
export interface PlainNumber {
  readonly path: string;
  readonly position: number;
  readonly leaf: number;
  readonly value: number;
}

/** Those that `jit` traces. */
export const numbersIn = (args: readonly unknown[], statics: readonly number[]): PlainNumber[] =>
  args.flatMap((arg, position) => {
    if (statics.includes(position) || statics.includes(position - args.length)) return [];
    const [leaves, def] = flatten(arg);
    const paths = leafPaths(def, `args[${position}]`);
    return leaves.flatMap((value, leaf) =>
      typeof value === "number" ? [{ path: paths[leaf], position, leaf, value }] : [],
    );
  });

/** The arguments, with one number made the array that `jit` would pass. */
export function withArrayAt(args: readonly unknown[], { position, leaf, value }: PlainNumber): unknown[] {
  const [leaves, def] = flatten(args[position]);
  return args.with(position, unflatten(def, leaves.with(leaf, wrap(valueOf(value), weaknessOf(value)))));
}

/** A compiled function may call an array's methods on a number. Only the numbers that it needs as arrays become so. */
function callPlainly(f: TreeFunction, args: readonly unknown[], statics: readonly number[]): unknown {
  const attempt = (arrays: readonly PlainNumber[]): unknown => {
    try {
      return invoke("jit", f, arrays.reduce(withArrayAt, args));
    } catch (error) {
      if (error instanceof TypeError) return error;
      throw error;
    }
  };
  let result = attempt([]);
  if (result instanceof TypeError) {
    let arrays = numbersIn(args, statics);
    for (const number of arrays) {
      const fewer = arrays.filter((other) => other !== number);
      if (!(attempt(fewer) instanceof TypeError)) arrays = fewer;
    }
    result = invoke("jit", f, arrays.reduce(withArrayAt, args));
  }
  const flat = flattenArrays("jit", "result", result);
  return rebuild(flat, valuesOf(flat));
}

export const withoutJit = <T>(work: () => T): T => JIT_STAND_IN.during(callPlainly, work);
