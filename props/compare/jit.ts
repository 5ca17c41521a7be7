/** A compiled function against the same JavaScript run plainly, which shows what a trace has frozen or cannot see. */
import { left, right, type Either } from "fp-ts/lib/Either.js";
import { checkOptions } from "../../core/options.js";
import { recordingOrigins } from "../../core/origin.js";
import { sameType, showType } from "../../core/shape.js";
import { leafPaths, treeKey, type TreeDef } from "../../core/tree.js";
import { flattenArrays, invoke, traceTrees, valuesOf, type TreeFunction } from "../../transforms/api/boundary.js";
import { jit, JIT_SETTINGS, type JitOptions } from "../../transforms/api/jit.js";
import type { Traceable } from "../../transforms/types/function.js";
import { checkCall, checkTolerance, refuseEmptyResult, showRows, showValue, throwIfFailed } from "../failure.js";
import type { Failure, Tolerance } from "../failure.js";
import { fetched, type HostArray } from "../inspect/replay.js";
import { elementAt, showPlace, type Place } from "../leaves.js";
import { differences, oracleOf, worstOf, type Oracle } from "./oracle.js";
import { numbersIn, withArrayAt, withoutJit } from "./plain-call.js";

/** How `checkJit` compiles the function, and how strict it is. */
export interface CheckJitOptions extends JitOptions, Partial<Tolerance> {}

/** A difference that `checkJit` found. */
export interface JitFailure extends Failure {
  /**
   * `"impure"`: the function changes from call to call. `"number"`: JavaScript looks at a number that `jit` traces.
   * `"stale"`: what it closes over has changed since it was traced. `"compiler"`: the trace is right, and its code is not.
   */
  readonly cause: "impure" | "number" | "stale" | "compiler";
  /** The path to the argument that is looked at, if one is enough to change the result. */
  readonly argument: string | undefined;
  /** The worst element, with its value under `jit` and without. There is none if the results differ in type or structure. */
  readonly element: (Place & { readonly actual: number; readonly expected: number }) | undefined;
}

/** What `checkJit` checked. */
export interface JitReport {
  /** The paths to the plain numbers that were traced. Only their given values were tried. */
  readonly numbers: readonly string[];
}

const CALLER = "checkJit";

const HINTS = {
  impure:
    "jit runs the function once, so whatever changes from call to call, such as a count or a seed, has to be an argument",
  number:
    "jit makes a number an array, which is always truthy and never === a number; use where or cond, or list it in staticArgnums",
  stale: "jit reads what a function closes over once, when it traces it; pass what changes as an argument",
  compiler: "the trace is right, so checkBackends may name the operation",
} satisfies Record<JitFailure["cause"], string>;

interface Result {
  readonly def: TreeDef;
  readonly results: readonly HostArray[];
}

interface Mismatch {
  readonly element: JitFailure["element"];
  readonly what: string;
  readonly actual: string;
  readonly expected: string;
}

/** What the reference interpreter gives for the operations that `run` asks for. */
async function interpreted(run: () => unknown): Promise<Result & Oracle> {
  const { graph, captured, result } = traceTrees(CALLER, [], () => run());
  return { def: result.def, ...oracleOf(graph, await fetched(CALLER, captured)) };
}

function mismatchOf(actual: Result, expected: Result & Oracle, tolerance: Partial<Tolerance>): Mismatch | undefined {
  const paths = leafPaths(expected.def, "result");
  if (treeKey(actual.def) !== treeKey(expected.def)) {
    return {
      element: undefined,
      what: "the structure",
      actual: leafPaths(actual.def, "result").join(", "),
      expected: paths.join(", "),
    };
  }
  const odd = actual.results.findIndex((array, i) => !sameType(array, expected.results[i]));
  if (odd >= 0) {
    return {
      element: undefined,
      what: paths[odd],
      actual: showType(actual.results[odd]),
      expected: showType(expected.results[odd]),
    };
  }
  const found = differences(expected, actual.results, tolerance);
  if (found.length === 0) return undefined;
  const { leaf, offset, ...values } = worstOf(found);
  const element = { path: paths[leaf], index: elementAt(expected.results[leaf], offset), ...values };
  return { element, what: showPlace(element), actual: showValue(values.actual), expected: showValue(values.expected) };
}

/**
 * `checkJit` with a difference as a `Left` instead of a rejection, and a report of what it checked as a `Right`.
 * @example (await verifyJit((x, rate) => (rate === 0 ? x : mul(x, rate)), [array([1, 2]), 0]))._tag; // "Left"
 */
export async function verifyJit(
  fn: Traceable,
  args: readonly unknown[],
  options?: CheckJitOptions,
): Promise<Either<JitFailure, JitReport>> {
  const f = checkCall(CALLER, fn, args);
  const { backend, staticArgnums, ...tolerance } = checkOptions(CALLER, options, [
    "backend",
    "staticArgnums",
    "rtol",
    "atol",
  ]);
  checkTolerance(CALLER, tolerance);
  const own = JIT_SETTINGS.get(f);
  const compiled: TreeFunction =
    own && !backend && staticArgnums === undefined
      ? f
      : jit(f, { backend: backend ?? own?.backend, staticArgnums: staticArgnums ?? own?.statics });
  const call = (given = args): unknown => invoke(CALLER, compiled, given);
  const plainly = (given = args): Promise<Result & Oracle> => interpreted(() => withoutJit(() => call(given)));

  const flat = flattenArrays(CALLER, "result", call());
  refuseEmptyResult(CALLER, flat.leaves);
  const actual = { def: flat.def, results: await fetched(CALLER, valuesOf(flat)) };
  const [expected, again] = [await plainly(), await plainly()];
  const numbers = numbersIn(args, JIT_SETTINGS.get(compiled)!.statics);
  const mismatch = mismatchOf(actual, expected, tolerance) ?? mismatchOf(actual, again, tolerance);
  if (!mismatch) return right({ numbers: numbers.map(({ path }) => path) });

  const differs = (result: Result): boolean => mismatchOf(result, expected, tolerance) !== undefined;
  const diagnose = async (): Promise<[JitFailure["cause"], argument?: string]> => {
    if (differs(again)) return ["impure"];
    // While origins are recorded, every jit traces afresh.
    if (!differs(await interpreted(() => recordingOrigins(call))))
      return [differs(await interpreted(call)) ? "stale" : "compiler"];
    for (const number of numbers) if (differs(await plainly(withArrayAt(args, number)))) return ["number", number.path];
    return ["number"];
  };
  const [cause, argument] = await diagnose();
  const rows = showRows([
    ["where", mismatch.what],
    ["with jit", mismatch.actual],
    ["without", mismatch.expected],
    ["at fault", argument],
    ["hint", HINTS[cause]],
  ]);
  return left({
    cause,
    argument,
    element: mismatch.element,
    message: [`${CALLER}: jit changes the result`, ...rows].join("\n"),
  });
}

/**
 * Checks that `jit(f)` gives what `f` gives with every `jit` turned off. That shows a test such as `rate === 0` on a
 * traced number, a function that keeps state, and, if `f` is or calls a compiled function, a closure that has gone stale.
 * @example await checkJit((x, rate) => mul(x, rate), [array([1, 2]), 0]);
 */
export async function checkJit(f: Traceable, args: readonly unknown[], options?: CheckJitOptions): Promise<void> {
  throwIfFailed(await verifyJit(f, args, options));
}
