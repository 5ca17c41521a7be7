/** Bounds on the parameters. */
import { isComplex } from "../../core/dtype.js";
import { describeValue, DTypeError, ShapeError } from "../../core/errors.js";
import { checkOperand, valueOf, wrap } from "../../core/operand.js";
import { broadcast, convert } from "../../core/operations.js";
import { isPlainObject } from "../../core/options.js";
import { broadcastsTo, showShape, showType } from "../../core/shape.js";
import { leafPaths, spreadPrefix } from "../../core/tree.js";
import { readVector, type Parameters } from "./parameters.js";

/**
 * `[lower, upper]` or `{ lower, upper }`. Each is a tree like `x0`, in which a number, an array that broadcasts, or `null`
 * for no bound may stand for any subtree.
 */
export type Bounds = readonly [lower: unknown, upper: unknown] | { readonly lower?: unknown; readonly upper?: unknown };

export class Box {
  readonly #lower: Float64Array;
  readonly #upper: Float64Array;

  /** With no elements, it bounds nothing. */
  constructor(lower: Float64Array = new Float64Array(0), upper: Float64Array = lower) {
    [this.#lower, this.#upper] = [lower, upper];
  }

  get isOpen(): boolean {
    return this.#lower.length === 0;
  }

  /** Moves `x`, in place, to the nearest point inside. */
  clamp(x: Float64Array): Float64Array {
    this.#lower.forEach((least, i) => (x[i] = Math.min(Math.max(x[i], least), this.#upper[i])));
    return x;
  }

  /** The elements at a bound that a move of `sign · direction` would cross. */
  blocking(x: Float64Array, direction: Float64Array, sign: 1 | -1): number[] {
    const blocked: number[] = [];
    this.#lower.forEach((least, i) => {
      const way = sign * direction[i];
      if ((way < 0 && x[i] <= least) || (way > 0 && x[i] >= this.#upper[i])) blocked.push(i);
    });
    return blocked;
  }

  /** The gradient without what only presses on a bound. It is 0 at a minimum. */
  freeGradient(x: Float64Array, gradient: Float64Array): Float64Array {
    return without(gradient, this.blocking(x, gradient, -1));
  }

  /** The point `x + move` cut short at the first bound that it meets, which it then lies on exactly. */
  truncated(x: Float64Array, move: Float64Array): Float64Array {
    const walls = this.#lower.map((least, i) => (move[i] < 0 ? least : this.#upper[i]));
    const shares = walls.map((wall, i) => (move[i] === 0 ? Infinity : (wall - x[i]) / move[i]));
    const share = shares.reduce((least, each) => Math.min(least, each), 1);
    return this.clamp(x.map((each, i) => (shares[i] === share ? walls[i] : each + share * move[i])));
  }
}

/** The vector with zeros at these places. */
export function without(vector: Float64Array, places: readonly number[]): Float64Array {
  const result = places.length === 0 ? vector : vector.slice();
  for (const place of places) result[place] = 0;
  return result;
}

function sidesOf(caller: string, bounds: unknown): readonly unknown[] {
  if (Array.isArray(bounds) && bounds.length === 2) return bounds;
  if (isPlainObject(bounds) && Object.keys(bounds).every((key) => key === "lower" || key === "upper"))
    return [bounds.lower, bounds.upper];
  throw new DTypeError(
    `${caller}: bounds should be [lower, upper] or { lower, upper }, but is ${describeValue(bounds)}`,
  );
}

/** A float32 parameter gets the nearest float32 bound on the inside. */
function roundInwards(parameters: Parameters, bound: Float64Array, inwards: 1 | -1): Float64Array {
  const nearest = parameters.round(bound.slice());
  const further = parameters.round(
    nearest.map((each) => each + inwards * Math.max(Math.abs(each) * 2 ** -24 * 1.01, 2 ** -149)),
  );
  return nearest.map((each, i) => (inwards * (each - bound[i]) < 0 && Number.isFinite(each) ? further[i] : each));
}

export async function boxOf(caller: string, bounds: unknown, parameters: Parameters): Promise<Box> {
  if (bounds === undefined) return new Box();
  const { def, leaves } = parameters.type;
  const read = (side: unknown, i: number): Promise<Float64Array> => {
    const name = i === 0 ? "the lower bound" : "the upper bound";
    const paths = leafPaths(def, `${name} of x0`);
    const parts = spreadPrefix(caller, name, side, def).map((given, k) => {
      const bound = valueOf(checkOperand(caller, given ?? (i === 0 ? -Infinity : Infinity), paths[k]));
      if (isComplex(leaves[k].dtype))
        throw new DTypeError(`${caller}: complex parameters have no order, and so no bounds`);
      if (broadcastsTo(bound.shape, leaves[k].shape))
        return wrap(broadcast(convert(bound, "float64"), leaves[k].shape));
      throw new ShapeError(
        `${caller}: ${paths[k]} has shape ${showShape(bound.shape)}, which does not fit ${showType(leaves[k])}`,
      );
    });
    return readVector(parts);
  };
  const [lower, upper] = await Promise.all(sidesOf(caller, bounds).map(read));
  const empty = lower.findIndex((least, i) => !(least <= upper[i] && least < Infinity && upper[i] > -Infinity));
  if (empty >= 0) {
    throw new DTypeError(
      `${caller}: the bounds of ${parameters.nameOf(empty)} are ${lower[empty]} and ${upper[empty]}, which leave it no value`,
    );
  }
  return new Box(roundInwards(parameters, lower, 1), roundInwards(parameters, upper, -1));
}
