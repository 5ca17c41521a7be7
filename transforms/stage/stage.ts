/** From a traced function to results: inside a trace by adding nodes, and outside through the compile cache. */
import { activeBackend, type Backend, type Executable } from "../../core/backend.js";
import { BoundedCache } from "../../core/cache.js";
import { runEagerly } from "../../core/eager.js";
import { allNodes, type Graph } from "../../core/graph.js";
import { mapSubgraphs } from "../../core/primitive.js";
import { keep, prune, type Mask } from "../../core/prune.js";
import { showType, type ArrayType } from "../../core/shape.js";
import { Tensor } from "../../core/tensor.js";
import { bind, buildGraph, expectTensor, inline, interpret, isTracing, traceClosure } from "../../core/trace.js";
import type { Closure, Value } from "../../core/trace.js";
import { forwardOnlyError } from "../forward/rules.js";
import { runsOf } from "../nesting.js";
import { simplify } from "../simplify/simplify.js";
import { liftConstants, outlineOf, type Constant } from "./lift.js";

/** What a transform does with a traced function, in the open trace. Equal keys must mean equal rewrites. */
export interface Rewrite {
  readonly key: string;
  readonly apply: (closure: Closure, args: readonly Value[]) => readonly Value[];
}

export const CALL: Rewrite = {
  key: "call",
  apply: ({ graph, captured }, args) => inline(graph, [...captured, ...args]),
};

/** A compiled function of the arguments alone. */
export interface Program {
  readonly executable: Executable;
  readonly run: (args: readonly Tensor[]) => Tensor[];
}

interface Entry {
  /** The value that each literal was compiled with, and which constants are inputs instead. */
  readonly values: readonly number[];
  readonly lifted: Mask;
  readonly executable: Executable;
  readonly results: readonly ArrayType[];
}

/** The cache holds about this many programs, and fewer if they are long. */
const PROGRAMS_KEPT = 256;
const KEY_LENGTH_PER_PROGRAM = 4000;

let caches = new WeakMap<Backend, BoundedCache<string, Entry>>();

/** For tests that swap a rule. */
export function forgetPrograms(): void {
  caches = new WeakMap();
}

/** The graph with each custom function replaced by its body: right once nothing more will be differentiated. */
export function withoutCustomRules(graph: Graph): Graph {
  const run = (inner: Graph, inputs: readonly Value[]): Value[] =>
    interpret(inner, inputs, ({ op }, operands) => {
      if (op.name === "adjoint") throw forwardOnlyError(op.label);
      return op.name === "custom" ? run(op.body, operands) : bind(mapSubgraphs(op, withoutCustomRules), operands);
    });
  return buildGraph(graph.inputs, (inputs) => run(graph, inputs));
}

export const hasCustomRules = (graph: Graph): boolean =>
  allNodes(graph).some(({ op }) => op.name === "custom" || op.name === "adjoint");

function compileKeyed(
  { graph, captured }: Closure,
  types: readonly ArrayType[],
  rewrite: Rewrite,
  backend: Backend,
): Program {
  let cache = caches.get(backend);
  if (!cache)
    caches.set(backend, (cache = new BoundedCache(PROGRAMS_KEPT, (key) => 1 + key.length / KEY_LENGTH_PER_PROGRAM)));
  const outline = outlineOf(graph);
  const key = `${rewrite.key} ${captured.length} ${types.map(showType).join()} ${outline.key}`;
  const values = outline.constants.map((op) => (op.name === "literal" ? op.value : NaN));

  // A literal is compiled in until it is first seen to change, and is an input from then on.
  let entry = cache.get(key);
  const varies = (op: Constant, i: number): boolean =>
    op.name === "constant" || (entry !== undefined && (entry.lifted[i] || !Object.is(entry.values[i], values[i])));
  const lifted = outline.constants.map(varies);
  if (!entry || lifted.some((flag, i) => flag !== entry?.lifted[i])) {
    const general = liftConstants(graph, outline, lifted);
    const leading = general.inputs.slice(0, general.inputs.length - graph.inputs.length + captured.length);
    const whole = buildGraph([...leading, ...types], (inputs) => {
      const [outer, args] = runsOf(inputs, leading.length);
      return rewrite.apply({ graph: general, captured: outer }, args);
    });
    entry = cache.set(key, { values, lifted, executable: backend.compile(simplify(whole)), results: whole.outputs });
  }

  const { executable, results } = entry;
  const bound = [
    ...keep(outline.constants, lifted).flatMap((op) => runEagerly(op, [])),
    ...captured.map((value) => expectTensor(value, "jit")),
  ];
  return {
    executable,
    run: (args) => {
      const storages = (bound.length === 0 ? args : [...bound, ...args]).map(({ storage }) => storage);
      return executable.run(storages).map((storage, i) => new Tensor(results[i], storage));
    },
  };
}

/** Compiles a rewrite of a closure, or finds it compiled. The lookup comes before any rewriting where it can. */
export function compileProgram(
  closure: Closure,
  types: readonly ArrayType[],
  rewrite: Rewrite,
  backend: Backend,
): Program {
  if (!hasCustomRules(closure.graph)) return compileKeyed(closure, types, rewrite, backend);
  // A custom rule is a JavaScript function, which no key can describe. What it leaves in the rewritten graph can be.
  const { graph, captured } = traceClosure(types, (args) => rewrite.apply(closure, args));
  return compileKeyed({ graph: withoutCustomRules(prune(graph)), captured }, types, CALL, backend);
}

export function stage(
  caller: string,
  closure: Closure,
  args: readonly Value[],
  rewrite: Rewrite = CALL,
): readonly Value[] {
  if (isTracing()) return rewrite.apply(closure, args);
  const tensors = args.map((arg) => expectTensor(arg, caller));
  return compileProgram(closure, args, rewrite, activeBackend()).run(tensors);
}
