/** The kernels that keep a journal of the writes to a buffer, and undo them. */
import { range, sizeOf, stridesOf } from "../../core/shape.js";
import { Expressions, variesOf } from "../../compiler/lower/expression.js";
import type { Address, Buffer, Expr, ScatterKernel, Step, WhileStep } from "../../compiler/lower/index.js";

/** Room for `capacity` runs of `length` elements of `buffer`, of which `count` are taken. */
export interface Journal {
  readonly buffer: Buffer;
  readonly capacity: number;
  readonly length: number;
  readonly count: Buffer;
  readonly starts: Buffer;
  readonly saved: Buffer;
}

/** The loops of one kernel, over these extents. Those of 1 are left out, as the plan requires. */
class Nest extends Expressions {
  readonly #given: readonly number[];
  readonly extents: readonly number[];

  constructor(extents: readonly number[] = []) {
    super();
    this.#given = extents;
    this.extents = extents.filter((extent) => extent > 1);
  }

  address(buffer: Buffer, strides: readonly number[] = [], offset = 0, dynamic?: Expr): Address {
    return {
      buffer,
      offset,
      dynamic,
      strides: this.#given.flatMap((extent, axis) => (extent > 1 ? (strides[axis] ?? 0) : [])),
    };
  }

  scalar(buffer: Buffer): Expr {
    return this.load(this.address(buffer));
  }

  /** The element that an address names, as an int32. */
  positionOf({ offset, strides, dynamic }: Address): Expr {
    const terms = strides.flatMap((stride, axis) => (stride === 0 ? [] : this.apply("mul", this.index(axis), stride)));
    return terms.reduce((a, b) => this.apply("add", a, b), this.apply("add", dynamic ?? 0, offset));
  }

  /** Fills a buffer in order. */
  map(buffer: Buffer, value: Expr): Step {
    return {
      kind: "map",
      extents: this.extents,
      target: this.address(buffer, stridesOf(this.#given)),
      value,
      onHost: false,
    };
  }

  /** Writes in row-major order along the axes in `collides`. */
  scatter(target: Address, value: Expr, collides: number, guard?: Expr): Step {
    return { kind: "scatter", combine: "set", extents: this.extents, target, value, guard, collides, onHost: false };
  }
}

export function fill(buffer: Buffer, value: number): Step {
  const nest = new Nest([buffer.size]);
  return nest.map(buffer, nest.literal(value, buffer.dtype));
}

function increase(counter: Buffer, by: number): Step {
  const nest = new Nest();
  return nest.map(counter, nest.apply("add", nest.scalar(counter), by));
}

/** Notes what a scatter is about to write over. Its addresses lie inside the buffer even where its guard fails. */
export function note({ length, count, starts, saved }: Journal, { extents, target }: ScatterKernel): Step[] {
  const nest = new Nest(extents);
  const taken = nest.scalar(count);
  const inRun = (axis: number): boolean => length > 1 && axis === extents.length - 1;
  const runStrides = stridesOf(extents).map((stride, axis) => (inRun(axis) ? 0 : stride / length));
  const start = nest.positionOf({
    ...target,
    strides: target.strides.map((stride, axis) => (inRun(axis) ? 0 : stride)),
  });
  return [
    nest.scatter(
      nest.address(starts, runStrides, 0, taken),
      start,
      variesOf({ strides: range(extents.length).map((axis) => Number(inRun(axis))) }),
    ),
    nest.scatter(nest.address(saved, stridesOf(extents), 0, nest.apply("mul", taken, length)), nest.load(target), 0),
    increase(count, sizeOf(extents) / length),
  ];
}

export function readPatch({ buffer, capacity, length, starts }: Journal, values: Buffer): Step {
  const nest = new Nest([capacity, length]);
  return nest.map(values, nest.load(nest.address(buffer, [0, 1], 0, nest.load(nest.address(starts, [1, 0])))));
}

/** From the last run to the first, so that a place which was written twice ends with what it first held. */
export function putBack({ buffer, capacity, length, count, starts, saved }: Journal): Step {
  const nest = new Nest([capacity, length]);
  const run = nest.address(starts, [-1, 0], capacity - 1);
  const old = nest.load(nest.address(saved, [-length, 1], (capacity - 1) * length));
  const isTaken = nest.apply("less", nest.positionOf(run), nest.scalar(count));
  const collides = capacity > 1 ? 2 ** nest.extents.length - 1 : 0;
  return nest.scatter(nest.address(buffer, [0, 1], 0, nest.load(run)), old, collides, isTaken);
}

/** A loop that sets `overflow` in place of going beyond these iterations, if given, and stops once anything has set it. */
export function cutShort(loop: Step & WhileStep, iterations: number | undefined, overflow: Buffer): Step[] {
  const [left, flag]: Buffer[] = [
    { dtype: "int32", size: 1 },
    { dtype: "bool", size: 1 },
  ];
  const nest = new Nest();
  const overflows = nest.apply("and", nest.scalar(loop.flag), nest.apply("lessEqual", nest.scalar(left), 0));
  const test = [
    ...loop.test,
    nest.map(overflow, nest.apply("or", nest.scalar(overflow), overflows)),
    nest.map(flag, nest.apply("and", nest.scalar(loop.flag), nest.apply("not", nest.scalar(overflow)))),
  ];
  const body = iterations === undefined ? loop.body : [...loop.body, increase(left, -1)];
  return [fill(left, iterations ?? 1), { ...loop, test, flag, body }];
}
