import { describeValue, DTypeError, ShapeError } from "../../core/errors.js";
import { drop, keep, merge } from "../../core/mask.js";
import { checkOperand, isOperand, valueOf, wrap } from "../../core/operand.js";
import { moveAxis } from "../../core/operations.js";
import { checkOptions, isPlainObject } from "../../core/options.js";
import { showType } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";
import { flatten, leafPaths, spreadPrefix, unflatten, type TreeDef } from "../../core/tree.js";
import { batched, shared, spread } from "../batch/batched.js";
import { runInChunks } from "../batch/chunks.js";
import { derivedFrom } from "../print/lineage.js";
import { stage, type Rewrite } from "../stage/stage.js";
import type { NoOptions, Options } from "../../core/types/verdict.js";
import type { Traceable, Unless } from "../types/function.js";
import type { Vmap, VmapFault } from "../types/vmap.js";
import { checkChunkSize } from "./arguments.js";
import { checkFunction, invoke, rebuild, traceTrees, type TreeFunction } from "./boundary.js";

/** An axis, `null` for none, or a tree of them whose leaves may each cover a whole subtree. */
export type Axes = number | null | readonly Axes[] | { readonly [key: string]: Axes };

export interface VmapOptions {
  /** The batch axis of every argument, or a list with one entry for each. 0 by default. */
  readonly inAxes?: Axes;
  /** Where the batch axis goes in the result. 0 by default. */
  readonly outAxes?: Axes;
  /** The most examples to compute at once, which bounds memory. All of them, by default. */
  readonly chunkSize?: number;
}

/** An axis for each leaf. */
function axesFor(name: string, axes: unknown, def: TreeDef): (number | null)[] {
  return spreadPrefix("vmap", name, axes, def).map((axis) => {
    if (axis === null || (typeof axis === "number" && Number.isInteger(axis))) return axis;
    throw new DTypeError(`vmap: ${name} should hold whole numbers or null, but holds ${describeValue(axis)}`);
  });
}

/** Stands as one leaf for a part of the arguments that is not mapped, which may be anything. */
class Unmapped {
  readonly part: unknown;

  constructor(part: unknown) {
    this.part = part;
  }
}

function hidingUnmapped(axes: unknown, tree: unknown): unknown {
  if (axes === null) return new Unmapped(tree);
  if (Array.isArray(axes) && Array.isArray(tree)) return Array.from(tree, (child, i) => hidingUnmapped(axes[i], child));
  if (!isPlainObject(axes) || !isPlainObject(tree)) return tree;
  return Object.fromEntries(Object.entries(tree).map(([key, child]) => [key, hidingUnmapped(axes[key], child)]));
}

function checkAxis(axis: number, rank: number, describe: () => string): number {
  if (axis >= -rank && axis < rank) return axis < 0 ? axis + rank : axis;
  throw new ShapeError(`vmap: ${describe()} has no axis ${axis}`);
}

interface Mapped {
  readonly value: Value;
  readonly axis: number;
  readonly describe: () => string;
}

function batchSize(mapped: readonly Mapped[]): number {
  if (mapped.length === 0)
    throw new ShapeError("vmap: nothing is batched; at least one argument needs an axis that is not null");
  const sizeOf = ({ value, axis }: Mapped): number => value.shape[axis];
  const odd = mapped.find((leaf) => sizeOf(leaf) !== sizeOf(mapped[0]));
  if (!odd) return sizeOf(mapped[0]);
  const [a, b] = [mapped[0], odd].map((leaf) => `axis ${leaf.axis} of ${leaf.describe()}`);
  throw new ShapeError(`vmap: batch sizes ${sizeOf(mapped[0])} and ${sizeOf(odd)} differ, along ${a} and ${b}`);
}

const batchRewrite = (
  size: number,
  chunkSize: number | undefined,
  from: readonly number[],
  to: readonly (number | null)[],
  def: TreeDef,
): Rewrite => ({
  key: `vmap ${chunkSize} ${from.join()} ${JSON.stringify(to)}`,
  apply: ({ graph, captured }, args) => {
    const operands = [...captured.map(shared), ...args.map((arg, i) => batched(moveAxis(arg, from[i], 0)))];
    return runInChunks(graph, operands, size, chunkSize).map((result, i) => {
      if (to[i] !== null) return moveAxis(spread(result, size), 0, to[i]);
      if (!result.isBatched) return result.value;
      throw new ShapeError(`vmap: outAxes is null for ${leafPaths(def, "result")[i]}, but it varies across the batch`);
    });
  },
});

/**
 * `f` over a batch axis, as array operations rather than a loop.
 * @example vmap((row) => sum(row))(array([[1, 2], [3, 4]])); // [3, 7]
 */
export function vmap<F extends Traceable, const O extends VmapOptions = NoOptions, G = unknown>(
  f: Unless<"vmap", VmapFault<G, F, O>, F>,
  options?: Options<G, "vmap", O, VmapOptions>,
): Vmap<G, F, O>;
export function vmap(f: TreeFunction, options?: VmapOptions): (...args: unknown[]) => unknown {
  checkFunction("vmap", f);
  const { inAxes = 0, outAxes = 0, chunkSize } = checkOptions("vmap", options, ["inAxes", "outAxes", "chunkSize"]);
  checkChunkSize("vmap", chunkSize);
  return derivedFrom("vmap", f, (...args) => {
    const [leaves, def] = flatten(hidingUnmapped(inAxes, args));
    const axes = axesFor("inAxes", inAxes, def);
    const isMapped = axes.map((axis) => axis !== null);
    const mapped = keep([...leaves.keys()], isMapped).map((i): Mapped => {
      const [leaf, path] = [leaves[i], (): string => leafPaths(def, "args")[i]];
      const value = valueOf(isOperand(leaf) ? leaf : checkOperand("vmap", leaf, path()));
      const describe = (): string => `${path()} (${showType(value)})`;
      return { value, axis: checkAxis(axes[i]!, value.shape.length, describe), describe };
    });
    const size = batchSize(mapped);
    const examples = mapped.map(({ value: { shape, dtype }, axis }) => ({ shape: shape.toSpliced(axis, 1), dtype }));
    const traced = traceTrees("vmap", examples, (inputs) => {
      const all = merge(
        isMapped,
        inputs.map((input) => wrap(input)),
        drop(leaves, isMapped).map((leaf) => (leaf as Unmapped).part),
      );
      return invoke("vmap", f, unflatten(def, all) as unknown[]);
    });
    const { result } = traced;
    const to = axesFor("outAxes", outAxes, result.def).map((axis, i) => {
      const describe = (): string => `a batch of ${leafPaths(result.def, "result")[i]} (${showType(result.leaves[i])})`;
      return axis === null ? null : checkAxis(axis, result.leaves[i].shape.length + 1, describe);
    });
    const rewrite = batchRewrite(
      size,
      chunkSize,
      mapped.map(({ axis }) => axis),
      to,
      result.def,
    );
    return rebuild(
      result,
      stage(
        "vmap",
        traced,
        mapped.map(({ value }) => value),
        rewrite,
      ),
    );
  });
}
