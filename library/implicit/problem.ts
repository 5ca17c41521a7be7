/** A user's function of a tree, traced once, as solvers need it: on one vector, with what it closes over in the open. */
import { complexDTypeOf, hasTangent, isComplex } from "../../core/dtype.js";
import { silenced } from "../../core/effects.js";
import { Variable } from "../../core/graph.js";
import { keep, drop, merge } from "../../core/mask.js";
import type { NDArray } from "../../core/ndarray.js";
import { valueAs, valueOf } from "../../core/operand.js";
import { stopGradient } from "../../core/operations.js";
import { inline, traceClosure, type Value } from "../../core/trace.js";
import { rebuild, traceTrees, valuesLike, valuesOf, type TreeType } from "../../transforms/api/boundary.js";
import { closureConvert } from "../../transforms/api/named.js";
import { forDerivatives } from "../../transforms/custom-rules.js";
import type { VectorFunction } from "../derivatives.js";
import { coarsestOf, finestOf, flattenFloats, flattenUnknowns, ravel, unravel } from "../ravel.js";

/** The tree that a solver looks for. */
export interface Unknown extends TreeType {
  readonly values: readonly Value[];
  /** The dtype whose rounding limits the answer. */
  readonly precision: "float32" | "float64";
}

/** Reads a starting point. Its plain numbers take the dtype that `f` gives, as a loop's carry does. */
export function unknownOf(caller: string, name: string, start: unknown, f: (x: unknown) => unknown): Unknown {
  const flat = flattenUnknowns(caller, name, start);
  const results = flat.leaves.some(({ weakness }) => weakness)
    ? traceTrees(caller, flat.leaves, (inputs) => f(rebuild(flat, inputs))).result.leaves
    : [];
  const firm = results.filter(({ weakness, dtype }) => !weakness && hasTangent(dtype));
  const real = finestOf(firm);
  const dtype = firm.some((leaf) => isComplex(leaf.dtype)) ? complexDTypeOf(real) : real;
  const adopted = { shape: [], dtype, weakness: undefined };
  const leaves = flat.leaves.map((leaf) => (leaf.weakness && firm.length > 0 ? adopted : leaf));
  const values = flat.operands.map((x, i) => valueAs(caller, x, leaves[i].dtype));
  return { def: flat.def, leaves, values, precision: coarsestOf(leaves) };
}

export const treeOf = (type: TreeType, vector: NDArray): unknown => rebuild(type, unravel(type.leaves, vector));

/** The values of a result that must have the type of the unknown, or else those of any tree of floats. */
export const like = (caller: string, what: string, type: TreeType | undefined, result: unknown): Value[] =>
  type ? valuesLike(caller, what, type, result) : valuesOf(flattenFloats(caller, what, result));

/** `f` on the unknown as a vector, traced now, with the rules that `order` derivatives of a solver's own will need. */
export function onVector(type: TreeType, order: number, f: (x: unknown) => readonly Value[]): VectorFunction {
  const { graph, captured } = forDerivatives(order, () =>
    traceClosure(type.leaves, (inputs) => f(rebuild(type, inputs))),
  );
  return (x) => ravel(inline(graph, [...captured, ...unravel(type.leaves, x)]), x.dtype);
}

/** `closureConvert` for the values that may have tangents. Other arrays stay in `f`, where sparsity can read them. */
export function parameterised<Args extends readonly unknown[], Out>(
  caller: string,
  f: (...args: Args) => Out,
  ...example: Args
): [converted: (parameters: readonly NDArray[], ...args: Args) => Out, parameters: NDArray[]] {
  const [converted, consts] = closureConvert(caller, f, ...example);
  const varies = consts.map((each) => valueOf(each) instanceof Variable && hasTangent(each.dtype));
  return [(given, ...args) => converted(merge(varies, given, drop(consts, varies)), ...args), keep(consts, varies)];
}

/** The result of `compute`, which no derivative enters, whatever it closes over. It neither prints nor asserts. */
export function detached<T>(caller: string, compute: () => T): T {
  const { graph, captured, result } = traceTrees(caller, [], compute);
  const inputs = captured.map((value) =>
    value instanceof Variable && hasTangent(value.dtype) ? stopGradient(value) : value,
  );
  return rebuild(result, inline(silenced(graph), inputs)) as T;
}
