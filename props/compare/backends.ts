import { left, right, type Either } from "fp-ts/lib/Either.js";
import { backendNamed, currentBackend, type Backend, type BackendName } from "../../core/backend.js";
import { describeValue, DTypeError } from "../../core/errors.js";
import type { Graph } from "../../core/graph.js";
import { checkOptions } from "../../core/options.js";
import { recordingOrigins } from "../../core/origin.js";
import { leafPaths } from "../../core/tree.js";
import { valuesOf, type TreeFunction } from "../../transforms/api/boundary.js";
import { traceExample } from "../../transforms/api/inspect.js";
import { CALL, compileProgram } from "../../transforms/stage/stage.js";
import type { Traceable } from "../../transforms/types/function.js";
import {
  checkCall,
  checkTolerance,
  refuseEmptyResult,
  throwIfFailed,
  showRows,
  showValue,
  type Failure,
  type Tolerance,
} from "../failure.js";
import { culpritOf, showCulprit, type Culprit } from "../inspect/culprit.js";
import { alone, fetched, sampleRuns, toTensor, type HostArray } from "../inspect/replay.js";
import { elementAt, showPlace, type Place } from "../leaves.js";
import { differences, oracleOf, worstOf, type Difference, type Oracle } from "./oracle.js";

/** Where `checkBackends` runs, and how strict it is. */
export interface CheckBackendsOptions extends Partial<Tolerance> {
  /** The backends to check. By default, the one in use. */
  readonly backends?: readonly BackendName[];
}

/** A difference that `checkBackends` found. */
export interface BackendFailure extends Failure {
  readonly backend: BackendName;
  /** The worst element, its value on that backend, and its value on `"reference"`. */
  readonly output: Place;
  readonly actual: number;
  readonly expected: number;
  /** The first operation that differs on its own. There is none where only fused operations do. */
  readonly culprit: Culprit | undefined;
}

/** What `checkBackends` checked. */
export interface BackendReport {
  readonly checked: readonly BackendName[];
  /** GPU backends that differ, but only after a NaN or an infinity, which they do not promise to keep. */
  readonly excused: readonly BackendName[];
}

const CALLER = "checkBackends";
const MOST_SUSPECTS = 64;
const FOLLOWS_IEEE: readonly BackendName[] = ["reference", "wasm", "native"];

async function traced(f: TreeFunction, args: readonly unknown[]): Promise<[Graph, HostArray[], paths: string[]]> {
  const [call, { graph, captured, result }] = traceExample(CALLER, f, args);
  return [graph, await fetched(CALLER, [...captured, ...valuesOf(call)]), leafPaths(result.def, "result")];
}

async function compare(
  backend: Backend,
  [graph, inputs, oracle]: readonly [Graph, readonly HostArray[], Oracle],
  tolerance: Partial<Tolerance>,
): Promise<Difference[]> {
  const [{ run }, args] = [compileProgram({ graph, captured: [] }, inputs, CALL, backend), inputs.map(toTensor)];
  // The second call shows a kernel that wrote to an argument, or to memory that the first one's results still use.
  for (const results of [run(args), run(args)]) {
    const found = differences(oracle, await fetched(CALLER, results), tolerance);
    if (found.length > 0) return found;
  }
  return [];
}

async function blame(
  backend: Backend,
  [graph, inputs]: Awaited<ReturnType<typeof traced>>,
  tolerance: Partial<Tolerance>,
): Promise<Culprit | undefined> {
  const runs = sampleRuns(graph, inputs, MOST_SUSPECTS, ({ operands }) => operands.length > 0);
  for (const { node, operands } of runs) {
    const single = alone(node);
    const found = await compare(backend, [single, operands, oracleOf(single, operands)], tolerance);
    if (found.length > 0) return { ...culpritOf(node), isCustom: false };
  }
  return undefined;
}

/**
 * `checkBackends` with a difference as a `Left` instead of a rejection, and a report of what it checked as a `Right`.
 * @example (await verifyBackends(exp, [array([1, 2])]))._tag; // "Right"
 */
export async function verifyBackends(
  fn: Traceable,
  args: readonly unknown[],
  options?: CheckBackendsOptions,
): Promise<Either<BackendFailure, BackendReport>> {
  const f = checkCall(CALLER, fn, args);
  const { backends: names = [currentBackend()], ...tolerance } = checkOptions(CALLER, options, [
    "backends",
    "rtol",
    "atol",
  ]);
  checkTolerance(CALLER, tolerance);
  if (!Array.isArray(names) || names.length === 0) {
    throw new DTypeError(`${CALLER}: backends should be a list of one or more names, but is ${describeValue(names)}`);
  }
  const backends = names.map((name: BackendName) => [name, backendNamed(CALLER, name)] as const);
  const [graph, inputs, paths] = await traced(f, args);
  refuseEmptyResult(CALLER, paths);
  const oracle = oracleOf(graph, inputs);
  const [checked, excused]: BackendName[][] = [[], []];
  for (const [name, backend] of backends) {
    const found = await compare(backend, [graph, inputs, oracle], tolerance);
    if (found.length === 0 || !(oracle.isFinite || FOLLOWS_IEEE.includes(name))) {
      (found.length === 0 ? checked : excused).push(name);
      continue;
    }
    const { leaf, offset, actual, expected } = worstOf(found);
    const output = { path: paths[leaf], index: elementAt(graph.outputs[leaf], offset) };
    const culprit = await blame(backend, await recordingOrigins(() => traced(f, args)), tolerance);
    const rows = showRows([
      ["element", showPlace(output)],
      [name, showValue(actual)],
      ["reference", showValue(expected)],
      ["at fault", culprit ? showCulprit(culprit) : "no operation on its own; explain shows how they are fused"],
    ]);
    const message = [`${CALLER}: ${name} differs from reference in ${found.length} of the elements`, ...rows].join(
      "\n",
    );
    return left({ backend: name, output, actual, expected, culprit, message });
  }
  return right({ checked, excused });
}

/**
 * Checks that `f`, simplified and compiled for each backend, gives what the reference interpreter gives for it as it
 * is written. With no `rtol` or `atol`, an element may differ by as much as rounding errors can move it.
 * @example await checkBackends((x) => sum(exp(x)), [array([1, 2, 3])], { backends: ["wasm"] });
 */
export async function checkBackends(
  f: Traceable,
  args: readonly unknown[],
  options?: CheckBackendsOptions,
): Promise<void> {
  throwIfFailed(await verifyBackends(f, args, options));
}
