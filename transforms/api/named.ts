/** For the library: functions that are nodes of their own, with rules, which a backend or an exporter may claim by name. */
import { identityOf } from "../../core/graph-text.js";
import { runsOf } from "../../core/mask.js";
import type { NDArray } from "../../core/ndarray.js";
import { wrap } from "../../core/operand.js";
import type { Op } from "../../core/primitive.js";
import type { ArrayType } from "../../core/shape.js";
import { bind, buildGraph, inline, type Value } from "../../core/trace.js";
import { forDerivatives, lazyRule } from "../custom-rules.js";
import { flattenArrays, invoke, rebuild, traceTrees, valuesLike, valuesOf } from "./boundary.js";
import type { TreeFunction, TreeType } from "./boundary.js";
import { jitOperation } from "./jit.js";
import { tangentType } from "./linear.js";

/** The parts of a named function. They close over no traced value, and depend on nothing but what they are given. */
export interface Definition<Settings, Args extends readonly NDArray[], Out> {
  readonly body: (settings: Settings, ...args: Args) => Out;
  /** Without this or `transpose`, the body is differentiated. */
  readonly jvp?: (settings: Settings, primals: Args, tangents: Args) => readonly [Out, Out];
  /** For a function that is linear in all its arguments after the `consts`: their cotangents. */
  readonly transpose?: (
    settings: Settings,
    cotangent: Out,
    args: readonly ArrayType[],
    consts: NDArray[],
  ) => readonly NDArray[];
  /** How many leading arguments are coefficients of such a function. It then has no `jvp`. */
  readonly consts?: number;
  /** Whether the same leading axis on every argument is mapped over as `vmap` would, with the same settings. */
  readonly isVectorised?: boolean;
}

const arraysOf = (values: readonly Value[]): NDArray[] => values.map((value) => wrap(value));

/** A function of plain settings and then arrays. It is traced once for each signature, and its rules when first needed. */
export function named<Settings, Args extends readonly NDArray[], Out>(
  label: string,
  definition: Definition<Settings, Args, Out>,
): (settings: Settings, ...args: Args) => Out;
export function named(
  label: string,
  { body, jvp, transpose, consts = 0, isVectorised }: Definition<unknown, NDArray[], unknown>,
): (settings: unknown, ...args: NDArray[]) => unknown {
  const call = (settings: unknown, ...given: NDArray[]): unknown => {
    const args = flattenArrays(label, "args", given);
    const types = args.leaves;
    let result!: TreeType;
    const graph = buildGraph(types, (inputs) => {
      const outputs = flattenArrays(label, "result", body(settings, ...arraysOf(inputs)));
      result = { def: outputs.def, leaves: outputs.leaves };
      return valuesOf(outputs);
    });
    const traceJvp = (inputs: readonly Value[]): Value[] => {
      const [primals, tangents] = runsOf(arraysOf(inputs), types.length);
      return jvp!(settings, primals, tangents).flatMap((part) => valuesLike(label, "the rule's result", result, part));
    };
    const traceTranspose = (inputs: readonly Value[]): Value[] => {
      const [known, cts] = runsOf(inputs, consts);
      const linear = flattenArrays(label, "args", given.slice(consts));
      const found = transpose!(settings, rebuild(tangentType(result), cts), linear.leaves, arraysOf(known));
      return valuesLike(label, "the transpose", linear, found);
    };
    const again = (operands: readonly Value[]): Value[] =>
      valuesOf(flattenArrays(label, "result", compiled(settings, ...arraysOf(operands))));
    const op: Op = {
      name: "call",
      label,
      body: graph,
      consts,
      jvp: jvp && lazyRule(() => buildGraph([...types, ...types], traceJvp)),
      transpose: transpose && lazyRule(() => buildGraph([...types.slice(0, consts), ...result.leaves], traceTranspose)),
      identity: `${label} #${identityOf(graph)}`,
      claimable: { settings, again: isVectorised ? again : undefined },
    };
    return rebuild(result, bind(op, valuesOf(args)));
  };
  const compiled = jitOperation(call, { staticArgnums: 0 });
  return compiled;
}

/**
 * `f`, as traced at these arguments, with all that it closes over as a first argument, and the list to pass there.
 * A custom rule can then speak for those values too. It is for use inside a trace, and may be differentiated once more.
 */
export function closureConvert<Args extends readonly unknown[], Out>(
  caller: string,
  f: (...args: Args) => Out,
  ...example: Args
): [converted: (consts: readonly NDArray[], ...args: Args) => Out, consts: NDArray[]] {
  const type = flattenArrays(caller, "args", example);
  const { graph, captured, result } = forDerivatives(1, () =>
    traceTrees(caller, type.leaves, (inputs) => invoke(caller, f as TreeFunction, rebuild(type, inputs) as unknown[])),
  );
  const converted = (consts: readonly NDArray[], ...args: Args): Out => {
    const values = [...valuesOf(flattenArrays(caller, "consts", consts)), ...valuesLike(caller, "args", type, args)];
    return rebuild(result, inline(graph, values)) as Out;
  };
  return [converted, arraysOf(captured)];
}
