/**
 * A float scatter-add whose points may crowd on one element. Float atomics would round at each of them, in no fixed
 * order, and retry at each collision. So the sums are taken in fixed point: accurate, repeatable, and free of retries.
 */
import { sizeOf, stridesOf } from "../../core/shape.js";
import { Expressions } from "../../compiler/lower/expression.js";
import type { Address, Buffer, Expr, MapKernel, ScatterKernel } from "../../compiler/lower/index.js";
import { RECORD_WORDS } from "./fixed-point.js";

/** This many points that may collide cost little to apply one by one, and their roundings cannot mount. */
export const FEW_COLLISIONS = 16;
/** Records take at most this many words at once (64 MiB), or as many as the target, which the device is known to hold. */
const MOST_WORDS = 2 ** 24;

/** At each point where `guard` holds, applies `action` to `args` and the target, as atomics. `storeOwner` lets any point win. */
export interface Pass extends Pick<ScatterKernel, "extents" | "target" | "guard" | "collides"> {
  readonly kind: "pass";
  readonly action: "storeOwner" | "raiseExponent" | "addTerm" | "addRecord";
  readonly args: readonly Expr[];
}

export const collidingAxes = ({ extents, collides }: Pick<ScatterKernel, "extents" | "collides">): number[] =>
  extents.flatMap((_, axis) => ((collides >> axis) & 1 ? [axis] : []));

/** The most points that may share an element. */
export const collisionsOf = (kernel: ScatterKernel): number =>
  sizeOf(collidingAxes(kernel).map((axis) => kernel.extents[axis]));

export const isCrowdedSum = (kernel: ScatterKernel): boolean =>
  kernel.combine === "sum" && kernel.value.dtype === "float32" && collisionsOf(kernel) > FEW_COLLISIONS;

const flat = (buffer: Buffer): Address => ({ buffer, offset: 0, strides: [1] });

/** The points of a pass, and the number of the record that goes with each. */
interface Walk extends Omit<Pass, "kind" | "action" | "args"> {
  readonly record: Expr;
}

export function passesOf({ extents, target, guard, collides, value }: ScatterKernel): (MapKernel | Pass)[] {
  const exprs = new Expressions();
  const placeOf = ({ offset, strides, dynamic }: Omit<Address, "buffer">): Expr =>
    strides.reduce(
      (sum, stride, axis) => exprs.apply("add", sum, exprs.apply("mul", exprs.index(axis), stride)),
      exprs.apply("add", dynamic ?? 0, offset),
    );
  const both = (a: Expr | undefined, b: Expr): Expr => (a ? exprs.apply("and", a, b) : b);

  /** Sums the terms of `size` records from `start`, and adds them to the target. */
  function round(terms: Walk, totals: Walk, start: number, size: number, count: number): (MapKernel | Pass)[] {
    const buffer: Buffer = { dtype: "int32", size: size * RECORD_WORDS };
    const locate = (walk: Walk): [address: Address, guard: Expr | undefined] => {
      const record = exprs.apply("add", walk.record, -start);
      const isInside = both(exprs.apply("lessEqual", 0, record), exprs.apply("less", record, size));
      const dynamic = exprs.apply(
        "mul",
        size === count ? record : exprs.apply("select", isInside, record, 0),
        RECORD_WORDS,
      );
      const address = { buffer, offset: 0, strides: walk.extents.map(() => 0), dynamic };
      return [address, size === count ? walk.guard : both(walk.guard, isInside)];
    };
    const [[written, isTerm], [read, isTotal]] = [locate(terms), locate(totals)];
    const onTerms = { ...terms, kind: "pass", target: written, guard: isTerm, args: [value] } as const;
    const words = Array.from({ length: RECORD_WORDS }, (_, offset) => exprs.load({ ...read, offset }));
    const isUsed = both(isTotal, exprs.apply("less", 0, words[0]));
    return [
      { kind: "map", extents: [buffer.size], target: flat(buffer), value: exprs.literal(0, "int32") },
      { ...onTerms, action: "raiseExponent" },
      { ...onTerms, action: "addTerm" },
      { ...totals, kind: "pass", action: "addRecord", guard: isUsed, args: words },
    ];
  }

  function rounds(terms: Walk, totals: Walk): (MapKernel | Pass)[] {
    const [count, most] = [sizeOf(totals.extents), Math.floor(Math.max(MOST_WORDS, target.buffer.size) / RECORD_WORDS)];
    const starts = Array.from({ length: Math.ceil(count / most) }, (_, i) => i * most);
    return starts.flatMap((start) => round(terms, totals, start, Math.min(most, count - start), count));
  }

  const [points, { size }] = [{ extents, target, guard, collides }, target.buffer];
  if (size <= sizeOf(extents)) {
    const elements = { extents: [size], target: flat(target.buffer), guard: undefined, collides: 0 };
    return rounds({ ...points, record: placeOf(target) }, { ...elements, record: exprs.index(0) });
  }
  // The cost must not grow with the target, so each element that is written to borrows the record of one of its points.
  const [owners, point] = [
    { ...target, buffer: { dtype: "int32", size } } as const,
    placeOf({ offset: 0, strides: stridesOf(extents) }),
  ];
  return [
    { ...points, kind: "pass", action: "storeOwner", target: owners, args: [point] },
    ...rounds({ ...points, record: exprs.load(owners) }, { ...points, record: point }),
  ];
}
