/** The arguments that a derivative is taken by. */
import { hasTangent, isComplex } from "../../core/dtype.js";
import { describeValue, DTypeError, ShapeError } from "../../core/errors.js";
import { FRACTION } from "../../core/operand.js";
import { checkFlag } from "../../core/options.js";
import { showType, type ArrayType } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";
import { leafPaths, type TreeDef } from "../../core/tree.js";
import { underStrict } from "../batch/divergence.js";
import { forDerivatives } from "../custom-rules.js";
import { withStrictness } from "../forward/tangent.js";
import type { Rewrite } from "../stage/stage.js";
import { flattenArrays, invoke, rebuild, valuesOf, type TreeFunction, type TreeType } from "./boundary.js";

/** The position of an argument, or a list of them. Negative ones count from the end. */
export type Argnums = number | readonly number[];

export function checkArgnums(caller: string, name: string, argnums: unknown): readonly number[] {
  const list: readonly unknown[] = Array.isArray(argnums) ? argnums : [argnums];
  if (list.every((item): item is number => Number.isInteger(item))) return list;
  throw new DTypeError(
    `${caller}: ${name} should be a whole number or a list of them, but is ${describeValue(argnums)}`,
  );
}

export function positionsIn(caller: string, name: string, argnums: readonly number[], count: number): number[] {
  const positions = argnums.map((argnum) => (argnum < 0 ? argnum + count : argnum));
  const stray = positions.findIndex(
    (position, i) => position < 0 || position >= count || positions.indexOf(position) < i,
  );
  if (stray < 0) return positions;
  const fault = positions.indexOf(positions[stray]) < stray ? "twice" : `but the call has only ${count}`;
  throw new ShapeError(`${caller}: ${name} names argument ${argnums[stray]} ${fault}`);
}

export interface StrictOption {
  /** Whether every rule multiplies as IEEE does, so that 0 times an infinite slope is NaN, as in JAX, and not 0. */
  readonly strict?: boolean;
}

export interface HolomorphicOption {
  /** A promise that a function from complex arrays to complex arrays has a complex derivative, which is then given. */
  readonly holomorphic?: boolean;
}

/**
 * One direction for each element tells only half of a complex derivative, unless the function is holomorphic. So the
 * `side` that the directions lie on must be real, or else both sides complex.
 */
export function checkHolomorphy(
  caller: string,
  given: unknown,
  side: "argument" | "result",
  sides: Readonly<Record<"argument" | "result", readonly ArrayType[]>>,
): void {
  if (checkFlag(caller, "holomorphic", given)) {
    const real = [...sides.argument, ...sides.result].find(({ dtype }) => !isComplex(dtype));
    if (real) throw new DTypeError(`${caller}: holomorphic needs complex arguments and results, got ${showType(real)}`);
  } else if (sides[side].some(({ dtype }) => isComplex(dtype))) {
    const cure = "split it into real and imaginary parts, or pass { holomorphic: true }";
    throw new DTypeError(`${caller}: needs a real ${side}; ${cure}`);
  }
}

/** The rewrite, with the products that the option `strict` asks for. */
export function withProducts(caller: string, given: unknown, { key, apply }: Rewrite): Rewrite {
  const strict = checkFlag(caller, "strict", given);
  return { key: `${key} ${strict}`, apply: (closure, args) => withStrictness(strict, () => apply(closure, args)) };
}

export function checkChunkSize(caller: string, chunkSize: number | undefined): number | undefined {
  if (chunkSize === undefined || (Number.isInteger(chunkSize) && chunkSize > 0)) return chunkSize;
  throw new DTypeError(`${caller}: chunkSize should be a whole number above 0, but is ${describeValue(chunkSize)}`);
}

export interface Differentiated extends TreeType {
  readonly values: readonly Value[];
  /** Calls `f` with these values in place of the differentiated ones. */
  readonly call: (f: TreeFunction, values: readonly Value[], strict?: boolean) => unknown;
}

/** The arguments at `argnums` as one tree: a list of them, unless `argnums` is a single number. */
export function differentiated(caller: string, args: readonly unknown[], argnums: Argnums): Differentiated {
  const positions = positionsIn(caller, "argnums", checkArgnums(caller, "argnums", argnums), args.length);
  const parts = positions.map((position) => {
    const flat = flattenArrays(caller, `args[${position}]`, args[position]);
    const stray = flat.leaves.findIndex(({ dtype }) => !hasTangent(dtype));
    if (stray < 0) return flat;
    const leaf = `${leafPaths(flat.def, `args[${position}]`)[stray]}, which is ${showType(flat.leaves[stray])}`;
    throw new DTypeError(
      `${caller}: cannot differentiate by ${leaf}; convert it with astype, or leave it out of the differentiated arguments`,
    );
  });
  const list: TreeDef = { kind: "list", children: parts.map(({ def }) => def) };
  // Even a plain integer varies continuously here, so it must never be taken for an integer.
  const leaves = parts.flatMap((part) => part.leaves).map((leaf) => ({ ...leaf, weakness: leaf.weakness && FRACTION }));
  return {
    def: typeof argnums === "number" ? parts[0].def : list,
    leaves,
    values: parts.flatMap(valuesOf),
    call: (f, values, strict = false) => {
      const trees = rebuild({ def: list, leaves }, values) as readonly unknown[];
      const all = args.map((arg, position) =>
        positions.includes(position) ? trees[positions.indexOf(position)] : arg,
      );
      return underStrict.during(strict || underStrict.get(), () => forDerivatives(1, () => invoke(caller, f, all)));
    },
  };
}
