/**
 * A float32 value that comes from plain numbers and integers alone, such as `where(c, 0.1, 0.2)`, is provisional: it
 * keeps a recipe for itself in float64, which is run only if it meets a float64. Any other float32 value is data.
 * All that is said of float32 and float64 holds of complex64 and complex128.
 */
import type { AnyDType } from "./dtype.js";
import type { Op } from "./primitive.js";
import { bytesOf, type ArrayType } from "./shape.js";
import { Tensor } from "./tensor.js";
import { bind, innermostScope, type Value } from "./trace.js";

type Values = readonly Value[];

/** Marks a `literal`, with its number as given, or a `convert`, to a float32 that nobody named. No key shows it. */
export const SEED = Symbol("seed");
export type Seeded = Op & { readonly [SEED]?: number | true };

export interface Recipe {
  readonly inFloat64: () => Value;
  /** The operations, and the bytes of the arrays that it keeps alive, along its longest chain. */
  readonly depth: number;
  readonly bytes: number;
}

/** After this many operations a value is data, so that nothing piles up behind a long loop. */
const MAX_DEPTH = 1024;
/** So is an array that would keep alive too much for its size, as the sum of a large mask would. */
const HELD = { least: 2 ** 15, ratio: 4, most: 2 ** 26 };

/** A constructor that returns another object has its subclass's private fields put on that one. */
class Host {
  constructor(value: Value) {
    return value;
  }
}

/** A recipe as a private field of its value. An entry in a `WeakMap` costs more than a small operation does. */
class Provisional extends Host {
  readonly #recipe: Recipe;

  constructor(value: Value, recipe: Recipe) {
    super(value);
    this.#recipe = recipe;
  }

  static recipeOf(value: Value): Recipe | undefined {
    return #recipe in value ? (value as Provisional).#recipe : undefined;
  }
}

const recipeOf = (value: Value): Recipe | undefined => Provisional.recipeOf(value);

const mayHold = (x: ArrayType): number => Math.min(Math.max(HELD.least, HELD.ratio * bytesOf(x)), HELD.most);

export const isSingle = ({ dtype }: Pick<ArrayType, "dtype">): boolean => dtype === "float32" || dtype === "complex64";
export const isDouble = (dtype: AnyDType): boolean => dtype === "float64" || dtype === "complex128";
export const doubleOf = (single: AnyDType): AnyDType => (single === "float32" ? "float64" : "complex128");

export const isProvisional = (value: Value): boolean => recipeOf(value) !== undefined;
export const isData = (value: Value): boolean => isSingle(value) && !isProvisional(value);

/** Whether what is computed from these operands is provisional. */
export const areProvisional = (operands: Values): boolean => !operands.some(isData) && operands.some(isProvisional);

/** A provisional value in float64. Any other stays as it is. */
export const unrounded = (value: Value): Value => recipeOf(value)?.inFloat64() ?? value;

/** The same elements as data. */
export function asData(value: Value): Value {
  if (!isProvisional(value)) return value;
  if (value instanceof Tensor) return new Tensor(value, value.storage);
  return bind({ name: "convert", dtype: value.dtype }, [value])[0];
}

/** `compute`, run once outside a trace, and until then once in each. */
export function oncePerScope<T>(compute: () => T): () => T {
  let last: { readonly scope: symbol | undefined; readonly result: T } | undefined;
  return () => {
    const scope = innermostScope();
    if (!last || (last.scope !== undefined && last.scope !== scope)) last = { scope, result: compute() };
    return last.result;
  };
}

/** Makes a float32 result provisional, within the limits. */
export function withRecipe(result: Value, recipe: Recipe): Value {
  const fits = recipe.depth <= MAX_DEPTH && !(result instanceof Tensor && recipe.bytes > mayHold(result));
  if (fits && isSingle(result) && !isProvisional(result)) new Provisional(result, recipe);
  return result;
}

/** The size of a recipe of so many operations on these operands, which holds those that `isHeld`. */
export function extentOf(steps: number, operands: Values, isHeld: (x: Value) => boolean): Omit<Recipe, "inFloat64"> {
  let [depth, inherited, own] = [0, 0, 0];
  for (const operand of operands) {
    const recipe = recipeOf(operand);
    if (recipe) [depth, inherited] = [Math.max(depth, recipe.depth), Math.max(inherited, recipe.bytes)];
    if (isHeld(operand)) own += bytesOf(operand);
  }
  return { depth: depth + steps, bytes: inherited + own };
}

const isDiscrete = (x: Value): boolean => !isSingle(x);

/** The recipe that runs `compute` on the operands in float64. It holds the integers and masks among them, and no float32. */
export function recipeFor(operands: Values, compute: (operands: Values) => Value): Recipe {
  const parts = operands.map((operand) => recipeOf(operand) ?? operand);
  const inFloat64 = oncePerScope(() => compute(parts.map((part) => ("inFloat64" in part ? part.inFloat64() : part))));
  const { depth, bytes } = extentOf(1, operands, isDiscrete);
  return { depth, bytes, inFloat64 };
}

const numberRecipe = (value: number, single: AnyDType): Recipe => ({
  depth: 0,
  bytes: 0,
  inFloat64: () => bind({ name: "literal", value, dtype: doubleOf(single) }, [])[0],
});

const widenedOp =
  (op: Op) =>
  (operands: Values): Value => {
    if (op.name !== "convert") return bind(op, operands)[0];
    const dtype = doubleOf(op.dtype);
    return operands[0].dtype === dtype ? operands[0] : bind({ name: "convert", dtype }, operands)[0];
  };

/** Whether an operation gives data even from provisional operands, as the conversion of `asData` does. */
export const givesData = (op: Op, operands: readonly ArrayType[]): boolean =>
  op.name === "convert" ? op.dtype === operands[0].dtype : op.name === "adjoint";

/** `bind`, with a recipe for the first result if it is provisional. The operation runs no graph. */
export function bindTracked(op: Seeded, operands: Values): Values {
  const results = bind(op, operands);
  if (results.length === 0 || !isSingle(results[0])) return results;
  if (op[SEED] === undefined && (!areProvisional(operands) || givesData(op, operands))) return results;
  const recipe =
    op.name === "literal" ? numberRecipe(op[SEED] as number, op.dtype) : recipeFor(operands, widenedOp(op));
  // A part of an array shares what the array holds, as a view would.
  withRecipe(results[0], op.name === "slice" || op.name === "gather" ? { ...recipe, bytes: 0 } : recipe);
  return results;
}
