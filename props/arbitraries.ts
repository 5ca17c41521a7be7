/** fast-check arbitraries for shapes and arrays. */
import * as fc from "fast-check";
import { isComplex, isFloat, isHalf, RANGES, realDTypeOf, STORED, TRAITS, type AnyDType } from "../core/dtype.js";
import { describeValue, DTypeError } from "../core/errors.js";
import { checkDType, checkShape } from "../core/functions/arguments.js";
import { array } from "../core/functions/array.js";
import type { NDArray } from "../core/ndarray.js";
import { checkFlag, checkOptions } from "../core/options.js";
import { MAX_SIZE, range, sizeOf, type Shape } from "../core/shape.js";
import { EDGE_VALUES } from "./edge-values.js";
import { checkWithin } from "./failure.js";
import { call } from "./programs/term.js";

/** The limits of `arbShape`. */
export interface ShapeOptions {
  /** The least and the most axes: 0 and 3 by default. */
  readonly minRank?: number;
  readonly maxRank?: number;
  /** The least and the most elements along an axis: 1 and 5 by default. */
  readonly minSide?: number;
  readonly maxSide?: number;
}

const SHAPE_OPTIONS = ["minRank", "maxRank", "minSide", "maxSide"] as const;
const HIGHEST_RANK = 32;

function shapesWithin(caller: string, options: ShapeOptions): fc.Arbitrary<Shape> {
  const minLength = checkWithin(caller, "minRank", options.minRank ?? 0, 0, HIGHEST_RANK);
  const maxLength = checkWithin(caller, "maxRank", options.maxRank ?? Math.max(minLength, 3), minLength, HIGHEST_RANK);
  const min = checkWithin(caller, "minSide", options.minSide ?? 1, 0, MAX_SIZE);
  const max = checkWithin(caller, "maxSide", options.maxSide ?? Math.max(min, 5), min, MAX_SIZE);
  return fc.array(fc.integer({ min, max }), { minLength, maxLength, size: "max" });
}

/**
 * Shapes, which shrink to fewer and shorter axes.
 * @example arbShape({ minRank: 1, minSide: 0 });
 */
export function arbShape(options?: ShapeOptions): fc.Arbitrary<Shape> {
  return shapesWithin("arbShape", checkOptions("arbShape", options, SHAPE_OPTIONS));
}

/** The limits of `arbBroadcastShapes`. */
export interface BroadcastShapesOptions extends ShapeOptions {
  /** How many shapes. 2 by default. */
  readonly count?: number;
}

/**
 * Lists of shapes that broadcast together: each is one shape with some leading axes left out and some others set to 1.
 * @example arbBroadcastShapes({ count: 3 });
 */
export function arbBroadcastShapes(options?: BroadcastShapesOptions): fc.Arbitrary<Shape[]> {
  const caller = "arbBroadcastShapes";
  const given = checkOptions(caller, options, ["count", ...SHAPE_OPTIONS]);
  const count = checkWithin(caller, "count", given.count ?? 2, 1, 64);
  const flags = fc.array(fc.nat(2), { minLength: 1, maxLength: 8 });
  const cut = fc.tuple(fc.oneof(fc.constant(0), fc.nat(HIGHEST_RANK)), flags);
  return fc.tuple(shapesWithin(caller, given), ...range(count).map(() => cut)).map(([whole, ...cuts]) =>
    cuts.map(([dropped, ones]) => {
      const sides = whole.map((side, axis) => (ones[axis % ones.length] === 2 ? 1 : side));
      return sides.slice(dropped % (whole.length - (given.minRank ?? 0) + 1));
    }),
  );
}

/** What `arbArray` draws from. */
export interface ArbArrayOptions<S extends Shape = Shape, D extends AnyDType = AnyDType> {
  /** A shape, or an arbitrary of them. `arbShape()` by default. */
  readonly shape?: S | fc.Arbitrary<S>;
  /** float32 by default. */
  readonly dtype?: D;
  /** The domain of the elements, or of each part of a complex one, both ends included. A missing end is 10 beyond zero, or beyond the other end. */
  readonly min?: number;
  readonly max?: number;
  /** Whether to mix in zeros, extremes and denormals that lie within `min` and `max`, and NaN if neither is given. */
  readonly edges?: boolean;
}

const USUAL_SIZE = 10;
const GRID_BITS = 22;

function domainOf(dtype: AnyDType, { min, max }: Pick<ArbArrayOptions, "min" | "max">): [number, number] {
  const stray = [min, max].find((end) => end !== undefined && !Number.isFinite(end));
  if (stray !== undefined)
    throw new DTypeError(`arbArray: min and max should be finite, but got ${describeValue(stray)}`);
  const greatest = Math.max(...EDGE_VALUES[dtype].filter(Number.isFinite));
  const [least, most] = isHalf(dtype) ? [-greatest, greatest] : RANGES[dtype];
  const low = Math.max(least, min ?? Math.min(max ?? 0, 0) - USUAL_SIZE);
  return [low, Math.min(most, max ?? Math.max(min ?? 0, 0) + USUAL_SIZE)];
}

/** Evenly spread over the domain, where `fc.double` would crowd around zero. They shrink to integers near 0. */
function elementsWithin(dtype: AnyDType, [low, high]: readonly [number, number]): fc.Arbitrary<number> {
  const multiples = (step: number): fc.Arbitrary<number>[] => {
    const [min, max] = [Math.ceil(low / step) + 0, Math.floor(high / step) + 0];
    const fits = min <= max && Number.isSafeInteger(min) && Number.isSafeInteger(max);
    return fits ? [fc.integer({ min, max }).map((count) => count * step)] : [];
  };
  const { half } = TRAITS[dtype];
  const bits = dtype === "float64" ? 2 * GRID_BITS : half ? half.precision - 1 : GRID_BITS;
  const fine =
    2 ** (Math.floor(Math.log2(Math.max(-low, high, half ? 2 ** (1 - half.maxExponent) : 2 ** -100))) - bits);
  const isExact = Math.max(-low, high) <= 2 ** (half?.precision ?? 24) || TRAITS[dtype].compute !== "float32";
  const choices = [
    ...(isExact ? multiples(1) : []).map((arbitrary) => ({ arbitrary, weight: 1 })),
    ...(isFloat(dtype) ? multiples(fine) : []).map((arbitrary) => ({ arbitrary: fc.noBias(arbitrary), weight: 19 })),
  ];
  if (choices.length > 0) return fc.oneof({ withCrossShrink: true }, ...choices);
  if (isFloat(dtype) && low <= high) return fc.constant(low);
  throw new DTypeError(`arbArray: no ${dtype} lies between min ${low} and max ${high}`);
}

/**
 * Arrays, which shrink in shape and then towards small integers, and print as code.
 * @example arbArray({ shape: [2, 3], dtype: "float64", min: 0.1, max: 4 });
 */
export function arbArray<const S extends Shape = Shape, D extends AnyDType = "float32">(
  options?: ArbArrayOptions<S, D>,
): fc.Arbitrary<NDArray<{ -readonly [Axis in keyof S]: S[Axis] }, D>>;
export function arbArray(options?: ArbArrayOptions): fc.Arbitrary<NDArray> {
  const caller = "arbArray";
  const given = checkOptions(caller, options, ["shape", "dtype", "min", "max", "edges"]);
  const { shape: shapes = arbShape(), min, max } = given;
  const dtype = checkDType(caller, given.dtype ?? "float32");
  const usual = elementsWithin(realDTypeOf(dtype), domainOf(dtype, given));
  const edges = [...EDGE_VALUES[dtype], min ?? 0, max ?? 0].filter((x) =>
    Number.isNaN(x) ? (min ?? max) === undefined : x >= (min ?? x) && x <= (max ?? x) && STORED[dtype](x) === x,
  );
  const part =
    checkFlag(caller, "edges", given.edges) && edges.length > 0
      ? fc.oneof({ withCrossShrink: true }, { arbitrary: usual, weight: 3 }, fc.constantFrom(...edges))
      : usual;
  const element = isComplex(dtype) ? fc.record({ re: part, im: part }, { noNullPrototype: true }) : part;
  const ofShape = (shape: Shape): fc.Arbitrary<NDArray> =>
    fc
      .array<number | { re: number; im: number }>(element, { minLength: sizeOf(shape), maxLength: sizeOf(shape) })
      .map((elements) => {
        const value = (): string => call("array", elements, { shape, dtype }).code;
        return Object.defineProperty(array(elements, { shape, dtype }), fc.toStringMethod, { value });
      });
  const isArbitrary = (x: unknown): x is fc.Arbitrary<Shape> => typeof x === "object" && x !== null && "generate" in x;
  return isArbitrary(shapes)
    ? shapes.chain((shape) => ofShape(checkShape(caller, shape)))
    : ofShape(checkShape(caller, shapes));
}
