/** Where a user's function over trees of arrays meets a graph over a flat list of values. */
import { isInexact } from "../../core/dtype.js";
import { describeValue, DTypeError, ShapeError, TraceError } from "../../core/errors.js";
import { runsOf } from "../../core/mask.js";
import { checkOperand, isOperand, sourcesOf, valueAs, valueOf, weaknessOf, wrap } from "../../core/operand.js";
import type { Operand } from "../../core/operand.js";
import { sameShape, showType, type ArrayType } from "../../core/shape.js";
import { isTracing, traceClosure, type Closure, type Value } from "../../core/trace.js";
import { checkStructure, countLeaves, flatten, leafPaths, unflatten, type TreeDef } from "../../core/tree.js";
import { FRACTION, type NumberSource, type Weakness } from "../../core/weakness.js";
import { stage } from "../stage/stage.js";

/** A function of trees. The exported signatures say more. */
export type TreeFunction = (...args: never[]) => unknown;

/** A leaf's type as users see it. */
export interface LeafType extends ArrayType {
  readonly weakness: Weakness | undefined;
  /** Its value, where it is a JavaScript boolean. */
  readonly flag?: boolean | undefined;
}

export interface TreeType {
  readonly def: TreeDef;
  readonly leaves: readonly LeafType[];
}

export interface Flat extends TreeType {
  readonly operands: readonly Operand[];
}

/** A traced function, and the tree that its outputs make up. */
export interface Traced extends Closure {
  readonly result: TreeType;
}

export function checkFunction(caller: string, f: unknown, what = "f"): void {
  if (typeof f !== "function")
    throw new DTypeError(`${caller}: ${what} should be a function, but is ${describeValue(f)}`);
}

export function checkList(caller: string, what: string, list: unknown): readonly unknown[] {
  if (Array.isArray(list)) return list;
  throw new DTypeError(
    `${caller}: ${what} should be a list with one item for each argument, but is ${describeValue(list)}`,
  );
}

/** Calls a user's function, which must answer at once. */
export function invoke(caller: string, f: TreeFunction, args: readonly unknown[]): unknown {
  const result: unknown = Reflect.apply(f, undefined, args);
  if (!(result instanceof Promise)) return result;
  result.catch(() => {}); // Whatever it does after its first `await` is outside the trace, and fails.
  throw new TraceError(
    `${caller}: the function is async, and cannot be traced; await its inputs first and pass them in`,
  );
}

/** The two parts of what a user's function returned. */
export function checkPair(caller: string, form: string, result: unknown): readonly [unknown, unknown] {
  if (Array.isArray(result) && result.length === 2) return [result[0], result[1]];
  throw new ShapeError(`${caller}: the function should return ${form}, but returned ${describeValue(result)}`);
}

/** The arrays that stand for a JavaScript boolean which a transform passed through, as in `state = step(state)`. */
const returnedFlags = new WeakMap<object, boolean>();

/** The JavaScript boolean that an operand is, or was before a transform returned it. */
export const booleanOf = (x: Operand): boolean | undefined =>
  typeof x === "boolean" ? x : typeof x === "object" && x.dtype === "bool" ? returnedFlags.get(x) : undefined;

export function leafTypeOf(x: Operand): LeafType {
  const { shape, dtype } =
    typeof x === "object" ? valueOf(x) : ({ shape: [], dtype: typeof x === "number" ? "float64" : "bool" } as const);
  return { shape, dtype, weakness: weaknessOf(x), flag: booleanOf(x) };
}

/** Flattens a tree of arrays. `root` starts the path in messages. */
export function flattenArrays(caller: string, root: string, tree: unknown): Flat {
  const [leaves, def] = flatten(tree);
  const operands = leaves.map((leaf, i) =>
    isOperand(leaf) ? leaf : checkOperand(caller, leaf, leafPaths(def, root)[i]),
  );
  return { def, operands, leaves: operands.map(leafTypeOf) };
}

/** The type of each item of a list. */
export function childTypes({ def, leaves }: TreeType): TreeType[] {
  const children = "children" in def ? def.children : [];
  const runs = runsOf(leaves, ...children.map(countLeaves));
  return children.map((child, i) => ({ def: child, leaves: runs[i] }));
}

export const valuesOf = ({ operands }: Flat): Value[] => operands.map(valueOf);

export const rebuild = ({ def, leaves }: TreeType, values: readonly Value[]): unknown =>
  unflatten(
    def,
    leaves.map(({ weakness }, i) => wrap(values[i], weakness)),
  );

/** `rebuild`, for a type whose flags hold whatever the arrays are, so that the next transform can trust them. */
export const rebuildWithFlags = ({ def, leaves }: TreeType, values: readonly Value[]): unknown =>
  unflatten(
    def,
    leaves.map(({ weakness, flag }, i) => {
      const leaf = wrap(values[i], weakness);
      if (flag !== undefined) returnedFlags.set(leaf, flag);
      return leaf;
    }),
  );

/** The type of a tree that leaves a trace, where it stands for no plain argument. An integer keeps its sources. */
export const settledType = (
  { def, leaves }: TreeType,
  sourcesAt: (leaf: number) => readonly NumberSource[],
): TreeType => ({
  def,
  leaves: leaves.map((leaf, i) => {
    if (!leaf.weakness) return leaf;
    return { ...leaf, weakness: leaf.weakness.isInteger ? { isInteger: true, sources: sourcesAt(i) } : FRACTION };
  }),
});

/** Traces `call` on fresh variables of these types. */
export function traceTrees(
  caller: string,
  types: readonly ArrayType[],
  call: (inputs: readonly Value[]) => unknown,
): Traced {
  let result!: TreeType;
  const closure = traceClosure(types, (inputs) => {
    const flat = flattenArrays(caller, "result", call(inputs));
    result = settledType(flat, (i) => sourcesOf(flat.operands[i]));
    return valuesOf(flat);
  });
  return { ...closure, result };
}

/** The values of a tree that must have the type of another. Plain numbers take, or give way to, the other's dtype. */
export function valuesLike(caller: string, root: string, expected: TreeType, tree: unknown): Value[] {
  const { def, operands, leaves } = flattenArrays(caller, root, tree);
  checkStructure(caller, root, expected.def, def);
  return expected.leaves.map((wanted, i) => {
    const found = leaves[i];
    const fitsDType = found.dtype === wanted.dtype || found.weakness || (wanted.weakness && isInexact(found.dtype));
    if (sameShape(found.shape, wanted.shape) && fitsDType) return valueAs(caller, operands[i], wanted.dtype);
    throw mismatchError(
      wanted,
      found,
      `${caller}: ${leafPaths(def, root)[i]} should be ${showType(wanted)}, but is ${showType(found)}`,
    );
  });
}

export const mismatchError = (a: ArrayType, b: ArrayType, message: string): Error =>
  sameShape(a.shape, b.shape) ? new DTypeError(message) : new ShapeError(message);

/** Builds a tree of arrays from nodes that hold graphs: in the open trace, or else as one compiled program. */
export function staged(caller: string, build: () => unknown): unknown {
  if (isTracing()) return build();
  const traced = traceTrees(caller, [], build);
  return rebuildWithFlags(traced.result, stage(caller, traced, []));
}
