import { left, right, type Either } from "fp-ts/lib/Either.js";
import { ShapeError } from "../../core/errors.js";
import { NDArray, VALUE } from "../../core/ndarray.js";
import { wrap } from "../../core/operand.js";
import { moveAxis } from "../../core/operations.js";
import { checkOptions } from "../../core/options.js";
import { range, sameType, showType } from "../../core/shape.js";
import { buildGraph } from "../../core/trace.js";
import { checkStructure, flatten, leafPaths, spreadPrefix, unflatten, type TreeDef } from "../../core/tree.js";
import { flattenArrays, invoke, traceTrees, valuesOf } from "../../transforms/api/boundary.js";
import { vmap, type VmapOptions } from "../../transforms/api/vmap.js";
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
import { evaluateOnHost, fetched, toTensor, type HostArray } from "../inspect/replay.js";
import { elementAt, showPlace, type Place } from "../leaves.js";
import { differences, oracleOf, worstOf, type Difference } from "./oracle.js";

/** The axes for `checkVmap`, and how strict it is. */
export interface CheckVmapOptions extends VmapOptions, Partial<Tolerance> {}

/** A difference that `checkVmap` found. */
export interface VmapFailure extends Failure {
  /** The position in the batch. */
  readonly example: number;
  /** The worst element of that example's result, its value under `vmap`, and its value in a loop. */
  readonly output: Place;
  readonly actual: number;
  readonly expected: number;
}

/** What `checkVmap` checked. */
export interface VmapReport {
  readonly examples: number;
}

const CALLER = "checkVmap";

/** The subarrays along an axis. */
function unstacked(array: HostArray, axis: number): HostArray[] {
  const toFront = buildGraph([array], ([x]) => [moveAxis(x, axis < 0 ? axis + x.shape.length : axis, 0)]);
  const [{ shape: moved, dtype, elements }] = evaluateOnHost(toFront, [array]);
  const [count, ...shape] = moved;
  const length = elements.length / count;
  return range(count).map((i) => ({
    shape,
    dtype,
    elements: elements.slice(i * length, (i + 1) * length),
  }));
}

const axesOf = (name: string, axes: unknown, def: TreeDef): unknown[] => spreadPrefix(CALLER, name, axes, def);

/** The arguments of each example. */
async function examplesOf(args: readonly unknown[], inAxes: unknown): Promise<unknown[][]> {
  const [leaves, def] = flatten(args);
  const columns = await Promise.all(
    axesOf("inAxes", inAxes, def).map(async (axis, i) => {
      const leaf = leaves[i];
      if (typeof axis !== "number" || !(leaf instanceof NDArray)) return undefined;
      return unstacked((await fetched(CALLER, [leaf[VALUE]]))[0], axis).map((row) => wrap(toTensor(row)));
    }),
  );
  return range(columns.find((column) => column !== undefined)!.length).map((example) => {
    const own = leaves.map((leaf, i) => columns[i]?.[example] ?? leaf);
    return unflatten(def, own) as unknown[];
  });
}

/**
 * `checkVmap` with a difference as a `Left` instead of a rejection, and a report of what it checked as a `Right`.
 * @example (await verifyVmap(exp, [array([1, 2])]))._tag; // "Right"
 */
export async function verifyVmap(
  fn: Traceable,
  args: readonly unknown[],
  options?: CheckVmapOptions,
): Promise<Either<VmapFailure, VmapReport>> {
  const f = checkCall(CALLER, fn, args);
  const known = ["inAxes", "outAxes", "chunkSize", "rtol", "atol"] as const;
  const { inAxes = 0, outAxes = 0, chunkSize, ...tolerance } = checkOptions(CALLER, options, known);
  checkTolerance(CALLER, tolerance);
  const batch = flattenArrays(CALLER, "result", invoke(CALLER, vmap(f, { inAxes, outAxes, chunkSize }), args));
  refuseEmptyResult(CALLER, batch.leaves);
  const [arrays, paths] = [await fetched(CALLER, valuesOf(batch)), leafPaths(batch.def, "result")];
  const columns = axesOf("outAxes", outAxes, batch.def).map((axis, i) =>
    typeof axis === "number" ? unstacked(arrays[i], axis) : undefined,
  );

  const examples = await examplesOf(args, inAxes);
  const found: (Difference & Pick<VmapFailure, "example" | "output">)[] = [];
  for (const [example, own] of examples.entries()) {
    const { graph, captured, result } = traceTrees(CALLER, [], () => invoke(CALLER, f, own));
    checkStructure(CALLER, `example ${example}'s result`, batch.def, result.def);
    const rows = arrays.map((array, i) => columns[i]?.[example] ?? array);
    const odd = rows.findIndex((row, i) => !sameType(row, graph.outputs[i]));
    if (odd >= 0) {
      const types = `${showType(rows[odd])} under vmap, but ${showType(graph.outputs[odd])} for example ${example}`;
      throw new ShapeError(`${CALLER}: ${paths[odd]} is ${types}; the function must treat every example alike`);
    }
    const wrong = differences(oracleOf(graph, await fetched(CALLER, captured)), rows, tolerance);
    if (wrong.length === 0) continue;
    const worst = worstOf(wrong);
    const output = { path: paths[worst.leaf], index: elementAt(rows[worst.leaf], worst.offset) };
    found.push({ ...worst, example, output });
  }
  if (found.length === 0) return right({ examples: examples.length });
  const { example, output, actual, expected } = worstOf(found);
  const rows = showRows([
    ["element", `${showPlace(output)} of example ${example}`],
    ["vmap", showValue(actual)],
    ["loop", showValue(expected)],
    ["hint", "vmap calls the function once, so whatever changes from call to call has to be an argument"],
  ]);
  const headline = `${CALLER}: vmap differs from a loop in ${found.length} of ${examples.length} examples`;
  return left({ example, output, actual, expected, message: [headline, ...rows].join("\n") });
}

/**
 * Checks that `vmap(f, { inAxes, outAxes })(...args)` gives what `f` gives for each example in turn. With no `rtol` or
 * `atol`, an element may differ by as much as rounding errors can move it.
 * @example await checkVmap((row) => sum(square(row)), [array([[1, 2], [3, 4]])]);
 */
export async function checkVmap(f: Traceable, args: readonly unknown[], options?: CheckVmapOptions): Promise<void> {
  throwIfFailed(await verifyVmap(f, args, options));
}
