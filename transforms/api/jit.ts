import { backendNamed, runElsewhere, runHere } from "../../core/backend.js";
import type { Backend, BackendName, Launcher, Use } from "../../core/backend.js";
import { HoldingCache, type Holdings } from "../../core/cache.js";
import { TraceError } from "../../core/errors.js";
import { dynamicVariable } from "../../core/interruption.js";
import type { Graph } from "../../core/graph.js";
import { checkOptions } from "../../core/options.js";
import { isRecordingOrigins } from "../../core/origin.js";
import { isProvisional } from "../../core/provisional.js";
import { bytesOf } from "../../core/shape.js";
import { Tensor, type Storage } from "../../core/tensor.js";
import { expectTensor, isTracing, type Value } from "../../core/trace.js";
import { underStrict } from "../batch/divergence.js";
import { hasRulesNeeded } from "../custom-rules.js";
import { derivedFrom } from "../print/lineage.js";
import { unrounding, wouldRound } from "../stage/provisional.js";
import { CALL, compileProgram, resultsOf, stage, type Program } from "../stage/stage.js";
import type { Traceable } from "../types/function.js";
import type { Compiled } from "../types/jitted.js";
import { checkArgnums, type Argnums } from "./arguments.js";
import { checkFunction, rebuildWithFlags, valuesOf, type TreeFunction } from "./boundary.js";
import { CompileHistory } from "./compile-log.js";
import { callDescriber, checkNumbers, resultTypeAt, traceCall, type Call, type TracedCall } from "./signature.js";

export interface JitOptions {
  /** The backend to run on, in place of the default. Inside another transform, that one's backend runs everything. */
  readonly backend?: BackendName;
  /** Arguments that are passed as they are, such as an axis or a count. Each new value traces the function again. */
  readonly staticArgnums?: Argnums;
}

interface Specialised {
  readonly traced: TracedCall;
  /** For the traced graph, and for each form of it that takes provisional arguments unrounded. */
  readonly programs: Map<Backend, Map<Graph, Program>>;
  readonly history: CompileHistory | undefined;
}

const SIGNATURES_KEPT = 256;
/** A trace holds the arrays that it read, such as those of a static closure that will never be passed again. */
const BYTES_KEPT = 64 * 2 ** 20;

const holdingsOf = (tensors: readonly Tensor[]): Holdings =>
  new Map(tensors.map((tensor) => [tensor.storage, bytesOf(tensor)]));

/** The program for a call, and its arguments. */
function programFor(
  { traced, programs, history }: Specialised,
  given: readonly Value[],
  backend: Backend,
  use: Use,
): { readonly program: Program; readonly tensors: readonly Tensor[] } {
  const isRounded = given.some(isProvisional) && wouldRound(traced.graph, [...traced.captured, ...given]);
  const [closure, args] = isRounded ? unrounding(traced, given) : [traced, given];
  let forms = programs.get(backend);
  if (!forms) {
    if (programs.size > 0) history?.compiledFor(`it has not run on "${backend.name}" with these arguments`);
    programs.set(backend, (forms = new Map()));
  }
  let program = forms.get(closure.graph);
  if (!program) {
    if (forms.size > 0) history?.compiledFor("an argument is needed in another precision");
    forms.set(closure.graph, (program = compileProgram(closure, args, CALL, backend, use)));
  }
  return { program, tensors: args.map((value) => expectTensor(value, "jit")) };
}

function expectNoTrace(caller: string): void {
  if (isTracing()) throw new TraceError(`${caller}: a transform cannot wait; inside one, call the function itself`);
}

/** What each compiled function was made from, so that `explain` and `makeGraph` treat its arguments as it does. */
export const JIT_SETTINGS = new WeakMap<
  TreeFunction,
  { readonly backend?: BackendName; readonly statics: readonly number[] }
>();

type StandIn = (f: TreeFunction, args: readonly unknown[], statics: readonly number[]) => unknown;

/** While this is set, every call of a compiled function goes to it instead. */
export const JIT_STAND_IN = dynamicVariable<StandIn | undefined>(undefined);

/**
 * `f`, traced once for each signature, fused and compiled. What it closes over is read when it is traced. A JavaScript
 * boolean is part of the signature, so `f` may branch on it. A number is traced, so `rate === 0` is always false.
 * The result has `await compile(...args)`, which compiles ahead, and `await async(...args)`, which frees the event loop.
 * @example jit((x) => sum(square(x)))(array([1, 2, 3])); // 14
 */
export function jit<F extends Traceable, G = unknown>(f: F, options?: JitOptions): Compiled<G, F>;
export function jit(f: TreeFunction, options?: JitOptions): (...args: unknown[]) => unknown {
  return compiledFor("staged", f, options);
}

/** `jit` for a function of the library, which to its user is one eager operation. */
export const jitOperation = <F extends (...args: never[]) => unknown>(f: F, options?: JitOptions): F =>
  compiledFor("eager", f as unknown as TreeFunction, options) as unknown as F;

function compiledFor(use: Use, f: TreeFunction, options?: JitOptions): (...args: unknown[]) => unknown {
  checkFunction("jit", f);
  const { backend: name, staticArgnums = [] } = checkOptions("jit", options, ["backend", "staticArgnums"]);
  const statics = checkArgnums("jit", "staticArgnums", staticArgnums);
  if (name !== undefined) backendNamed("jit", name);
  const cache = new HoldingCache<string, Specialised>(SIGNATURES_KEPT, BYTES_KEPT);
  const describe = callDescriber("jit", statics);

  const history = use === "staged" ? new CompileHistory(f) : undefined;

  function specialise(call: Call): Specialised {
    // A cached trace holds no origins, and one that holds them should not stay.
    const usesCache = !isRecordingOrigins();
    const key = underStrict.get() ? `strict ${call.key}` : call.key;
    let entry = usesCache ? cache.get(key) : undefined;
    if (!entry || !hasRulesNeeded(entry.traced.graph)) {
      history?.traced(call);
      entry = { traced: traceCall("jit", f, call), programs: new Map(), history };
      const { captured } = entry.traced;
      // A value of an enclosing trace means nothing at the next call.
      if (usesCache && captured.every((value) => value instanceof Tensor)) cache.set(key, entry, holdingsOf(captured));
    }
    checkNumbers(entry.traced, call);
    return entry;
  }

  function callWith(args: readonly unknown[], launch: Launcher): unknown {
    const standIn = JIT_STAND_IN.get();
    if (standIn) return standIn(f, args, statics);
    const call = describe(args);
    const entry = specialise(call);
    const { traced } = entry;
    const values = valuesOf(call);
    if (isTracing()) return rebuildWithFlags(resultTypeAt(traced, call), stage("jit", traced, values));
    const { program, tensors } = programFor(entry, values, backendNamed("jit", name), use);
    return rebuildWithFlags(traced.result, resultsOf(program.run(tensors, launch), traced, values, CALL));
  }

  const methods = {
    async compile(...args: unknown[]): Promise<void> {
      expectNoTrace("jit.compile");
      const call = describe(args);
      await programFor(specialise(call), valuesOf(call), backendNamed("jit", name), use).program.executable.build?.();
    },
    async async(...args: unknown[]): Promise<unknown> {
      expectNoTrace("jit.async");
      let results: readonly Storage[] = [];
      const result = callWith(args, (executable, inputs) => (results = runElsewhere(executable, inputs)));
      await Promise.all(results.map((storage) => storage.load()));
      return result;
    },
  };
  const compiled = (...args: unknown[]): unknown => callWith(args, runHere);
  // They are not enumerable, so a compiled function prints and spreads as any function does.
  for (const [key, value] of Object.entries(methods))
    Object.defineProperty(compiled, key, { value, writable: true, configurable: true });
  JIT_SETTINGS.set(compiled, { backend: name, statics });
  return derivedFrom("jit", f, compiled);
}
