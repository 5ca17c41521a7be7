/** Looking inside: the graph of a call, and the kernels that it becomes. */
import { backendNamed, type BackendName, type Explanation } from "../../core/backend.js";
import type { Graph } from "../../core/graph.js";
import { checkOptions } from "../../core/options.js";
import { prune } from "../../core/prune.js";
import { simplify } from "../../compiler/simplify/simplify.js";
import { CALL, compileProgram } from "../stage/stage.js";
import type { Arguments, ParametersOf, Traceable } from "../types/function.js";
import { checkFunction, type TreeFunction } from "./boundary.js";
import { JIT_SETTINGS } from "./jit.js";
import { checkNumbers, describeCall, traceCall, type Call, type TracedCall } from "./signature.js";

/** Traces a call as `jit` would, and drops what no result needs. */
export function traceExample(caller: string, f: TreeFunction, args: readonly unknown[]): [Call, TracedCall] {
  const call = describeCall(caller, args, JIT_SETTINGS.get(f)?.statics ?? []);
  const traced = traceCall(caller, f, call);
  checkNumbers(traced, call);
  return [call, { ...traced, graph: prune(traced.graph) }];
}

/**
 * The simplified expression graph of `f` at example arguments. Arrays that `f` closes over are its first inputs.
 * @example String(makeGraph(grad(sin))(1));
 */
export function makeGraph<F extends Traceable, G = unknown>(f: F): (...args: Arguments<G, ParametersOf<G, F>>) => Graph;
export function makeGraph(f: TreeFunction): (...args: unknown[]) => Graph {
  checkFunction("makeGraph", f);
  return (...args) => simplify(traceExample("makeGraph", f, args)[1].graph);
}

export interface ExplainOptions {
  /** The backend to ask, in place of the default. */
  readonly backend?: BackendName;
}

/**
 * The kernels that `f` compiles to at example arguments, where each one really runs, and the memory that they need.
 * @example explain((x) => sum(square(x)))(zeros([1000])).kernels.length;
 */
export function explain<F extends Traceable, G = unknown>(
  f: F,
  options?: ExplainOptions,
): (...args: Arguments<G, ParametersOf<G, F>>) => Explanation;
export function explain(f: TreeFunction, options?: ExplainOptions): (...args: unknown[]) => Explanation {
  checkFunction("explain", f);
  const { backend = JIT_SETTINGS.get(f)?.backend } = checkOptions("explain", options, ["backend"]);
  return (...args) => {
    const [call, traced] = traceExample("explain", f, args);
    const named = backendNamed("explain", backend);
    const [explanation, device] = [
      compileProgram(traced, call.leaves, CALL, named).executable.explain(),
      named.device?.(),
    ];
    return device === undefined ? explanation : { ...explanation, device };
  };
}
