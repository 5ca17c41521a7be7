/** From a traced function to results: inside a trace by adding nodes, and outside through the compile cache. */
import { compile, finish } from "../../compiler/passes.js";
import { activeBackend, runHere, type Backend, type Executable, type Launcher, type Use } from "../../core/backend.js";
import { BoundedCache } from "../../core/cache.js";
import { runEagerly } from "../../core/eager.js";
import { keep, runsOf, type Mask } from "../../core/mask.js";
import { isProvisional } from "../../core/provisional.js";
import { showType, type ArrayType } from "../../core/shape.js";
import { Tensor } from "../../core/tensor.js";
import { buildGraph, expectTensor, inline, isTracing, traceClosure } from "../../core/trace.js";
import type { Closure, Value } from "../../core/trace.js";
import { liftConstants, outlineOf } from "../../compiler/lift.js";
import { tracked, withRecipes, wouldRound } from "./provisional.js";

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
  readonly run: (args: readonly Tensor[], launch?: Launcher) => Tensor[];
}

interface Entry {
  /** The value that each literal was compiled with, and which constants are inputs instead. */
  readonly values: readonly number[];
  readonly lifted: Mask;
  /** What library functions hold, which are the first inputs. */
  readonly arrays: readonly Value[];
  readonly executable: Executable;
  readonly results: readonly ArrayType[];
}

/** The cache holds about this many programs, and fewer if they are long. */
const PROGRAMS_KEPT = 256;
const KEY_LENGTH_PER_PROGRAM = 4000;
/** Programs of one structure that differ in which literals are inputs. Few structures come to have more than two. */
const VARIANTS_KEPT = 4;

let caches = new WeakMap<Backend, BoundedCache<string, Entry[]>>();

/** For tests that swap a rule. */
export function forgetPrograms(): void {
  caches = new WeakMap();
}

/** Compiles a rewrite of a closure, or finds it compiled. The lookup comes before any rewriting. */
export function compileProgram(
  { graph, captured }: Closure,
  types: readonly ArrayType[],
  rewrite: Rewrite,
  backend: Backend,
  use: Use = "staged",
): Program {
  let cache = caches.get(backend);
  if (!cache)
    caches.set(backend, (cache = new BoundedCache(PROGRAMS_KEPT, (key) => 1 + key.length / KEY_LENGTH_PER_PROGRAM)));
  const outline = outlineOf(graph);
  const key = `${use} ${rewrite.key} ${captured.length} ${types.map(showType).join()} ${outline.key}`;
  const values = outline.constants.map((op) => (op.name === "literal" ? op.value : NaN));

  // A literal is compiled in until it is first seen to change, and is an input from then on. The earlier programs stay
  // and are tried first: folding may change how a sum is fused, and a call that is made again must give the same bits.
  const entries = cache.get(key) ?? cache.set(key, []);
  const suits = (entry: Entry, i: number): boolean => entry.lifted[i] || Object.is(entry.values[i], values[i]);
  let entry = entries.find((each) => values.every((_, i) => suits(each, i)));
  if (!entry) {
    const last = entries.at(-1);
    const lifted = outline.constants.map(
      (op, i) => op.name === "constant" || (last !== undefined && (last.lifted[i] || !suits(last, i))),
    );
    const general = liftConstants(graph, outline, lifted);
    const leading = general.inputs.slice(0, general.inputs.length - graph.inputs.length + captured.length);
    const rewritten = buildGraph([...leading, ...types], (inputs) => {
      const [outer, args] = runsOf(inputs, leading.length);
      return rewrite.apply({ graph: general, captured: outer }, args);
    });
    const { graph: finished, captured: arrays } = finish(rewritten);
    entry = { values, lifted, arrays, executable: compile(finished, backend, use), results: finished.outputs };
    entries.push(entry);
    if (entries.length > VARIANTS_KEPT) entries.shift();
  }

  const { executable, results, arrays, lifted } = entry;
  const constants = keep(outline.constants, lifted).flatMap((op) => runEagerly(op, []));
  const bound = [...arrays, ...constants, ...captured].map((value) => expectTensor(value, "jit"));
  return {
    executable,
    run: (args, launch = runHere) => {
      const storages = (bound.length === 0 ? args : [...bound, ...args]).map(({ storage }) => storage);
      return launch(executable, storages).map((storage, i) => new Tensor(results[i], storage));
    },
  };
}

const runAlone = (closure: Closure): Tensor[] => compileProgram(closure, [], CALL, activeBackend(), "eager").run([]);

/** The results of a rewrite of a closure, of which those that are provisional get their recipes. */
export const resultsOf = (
  results: readonly Value[],
  closure: Closure,
  args: readonly Value[],
  rewrite: Rewrite,
): readonly Value[] => withRecipes(results, closure, args, () => rewrite.apply(closure, args), runAlone);

export function stage(
  caller: string,
  closure: Closure,
  args: readonly Value[],
  rewrite: Rewrite = CALL,
): readonly Value[] {
  if (args.some(isProvisional) && wouldRound(closure.graph, [...closure.captured, ...args])) {
    const build = (): readonly Value[] => tracked(() => rewrite.apply(closure, args));
    return isTracing() ? build() : stage(caller, traceClosure([], build), []);
  }
  if (isTracing()) return resultsOf(rewrite.apply(closure, args), closure, args, rewrite);
  const tensors = args.map((arg) => expectTensor(arg, caller));
  return resultsOf(
    compileProgram(closure, args, rewrite, activeBackend(), "eager").run(tensors),
    closure,
    args,
    rewrite,
  );
}
