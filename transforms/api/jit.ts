import { backendNamed, type Backend, type BackendName } from "../../core/backend.js";
import { HoldingCache, type Holdings } from "../../core/cache.js";
import { bytesPerElement } from "../../core/dtype.js";
import { dynamicVariable } from "../../core/interruption.js";
import { checkOptions } from "../../core/options.js";
import { isRecordingOrigins } from "../../core/origin.js";
import { sizeOf } from "../../core/shape.js";
import { Tensor } from "../../core/tensor.js";
import { expectTensor, isTracing } from "../../core/trace.js";
import { hasRulesNeeded } from "../custom-rules.js";
import { derivedFrom } from "../print/lineage.js";
import { CALL, compileProgram, type Program } from "../stage/stage.js";
import type { Retyped, Traceable } from "../types/function.js";
import { checkArgnums, type Argnums } from "./arguments.js";
import { checkFunction, rebuild, valuesOf, type TreeFunction } from "./boundary.js";
import { checkNumbers, describeCall, resultTypeAt, traceCall, type TracedCall } from "./signature.js";

export interface JitOptions {
  /** The backend to run on, in place of the default. Inside another transform, that one's backend runs everything. */
  readonly backend?: BackendName;
  /** Arguments that are passed as they are, such as an axis or a count. Each new value traces the function again. */
  readonly staticArgnums?: Argnums;
}

interface Specialised {
  readonly traced: TracedCall;
  readonly programs: WeakMap<Backend, Program>;
}

const SIGNATURES_KEPT = 256;
/** A trace holds the arrays that it read, such as those of a static closure that will never be passed again. */
const BYTES_KEPT = 64 * 2 ** 20;

const holdingsOf = (tensors: readonly Tensor[]): Holdings =>
  new Map(tensors.map(({ storage, shape, dtype }) => [storage, sizeOf(shape) * bytesPerElement(dtype)]));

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
 * @example jit((x) => sum(square(x)))(array([1, 2, 3])); // 14
 */
export function jit<F extends Traceable, G = unknown>(f: F, options?: JitOptions): Retyped<G, F>;
export function jit(f: TreeFunction, options?: JitOptions): (...args: unknown[]) => unknown {
  checkFunction("jit", f);
  const { backend: name, staticArgnums = [] } = checkOptions("jit", options, ["backend", "staticArgnums"]);
  const statics = checkArgnums("jit", "staticArgnums", staticArgnums);
  if (name !== undefined) backendNamed("jit", name);
  const cache = new HoldingCache<string, Specialised>(SIGNATURES_KEPT, BYTES_KEPT);

  const compiled = (...args: unknown[]): unknown => {
    const standIn = JIT_STAND_IN.get();
    if (standIn) return standIn(f, args, statics);
    const call = describeCall("jit", args, statics);
    // A cached trace holds no origins, and one that holds them should not stay.
    const usesCache = !isRecordingOrigins();
    let entry = usesCache ? cache.get(call.key) : undefined;
    if (!entry || !hasRulesNeeded(entry.traced.graph)) {
      entry = { traced: traceCall("jit", f, call), programs: new WeakMap() };
      const { captured } = entry.traced;
      // A value of an enclosing trace means nothing at the next call.
      if (usesCache && captured.every((value) => value instanceof Tensor))
        cache.set(call.key, entry, holdingsOf(captured));
    }
    const { traced, programs } = entry;
    checkNumbers(traced, call);
    if (isTracing()) return rebuild(resultTypeAt(traced, call), CALL.apply(traced, valuesOf(call)));

    const backend = backendNamed("jit", name);
    let program = programs.get(backend);
    if (!program) programs.set(backend, (program = compileProgram(traced, call.leaves, CALL, backend)));
    return rebuild(traced.result, program.run(valuesOf(call).map((value) => expectTensor(value, "jit"))));
  };
  JIT_SETTINGS.set(compiled, { backend: name, statics });
  return derivedFrom("jit", f, compiled);
}
