/** Chooses how threads walk a kernel's loops, so that neighbouring threads touch neighbouring memory. */
import { range, sizeOf } from "../../../core/shape.js";
import {
  exprsOf,
  inOrder,
  loadsOf,
  type Address,
  type Buffer,
  type Expr,
  type LoopKernel,
} from "../../../compiler/lower/index.js";
import { OPERATIONS_PER_ELEMENT } from "../../device/watchdog.js";
import { isMathFunction } from "../../math/index.js";
import { holdsQuads, QUAD, variesAlong } from "../wgsl/point.js";

/** Below this many points the launch is all the cost, and more threads beat wider ones. */
const FEWEST_POINTS_FOR_QUADS = 2 ** 14;
/** A kernel with more operations than this waits on arithmetic, and four copies of it would only compile slowly. */
const MOST_OPERATIONS_FOR_QUADS = 200;

export const pick = <T>(items: readonly T[], axes: readonly number[]): T[] => axes.map((axis) => items[axis]);

/** About how many instructions these expressions take. */
export const costOf = (...roots: readonly Expr[]): number =>
  inOrder(roots).reduce((cost, expr) => cost + (expr.kind === "apply" && isMathFunction(expr.fn) ? 30 : 1), 0);

/** About how many different elements an address reaches. */
export const footprint = ({ buffer, strides, dynamic }: Address, extents: readonly number[]): number =>
  Math.min(buffer.size, sizeOf(extents.filter((_, axis) => strides[axis] || variesAlong(dynamic, axis))));

/** Whether a step along `axis` leaves the neighbourhood of an element. */
export const jumpsAlong = ({ strides, dynamic }: Address, axis: number): boolean =>
  Math.abs(strides[axis] ?? 0) > 1 || variesAlong(dynamic, axis);

/** The elements that a kernel reads and writes. */
export const trafficOf = (kernel: LoopKernel): number =>
  [kernel.target, ...loadsOf(kernel)].reduce((sum, address) => sum + footprint(address, kernel.extents), 0);

/** A kernel's traffic, or its arithmetic in the same unit if that takes longer. */
export const effortOf = (kernel: LoopKernel): number =>
  Math.max(trafficOf(kernel), (sizeOf(kernel.extents) * costOf(...exprsOf(kernel))) / OPERATIONS_PER_ELEMENT);

/** The axis along which these loads jump least and advance most. A tie goes to the later axis. */
export function smoothestAxis(loads: readonly Address[], extents: readonly number[]): number {
  const scores = range(extents.length).map((axis) =>
    loads.reduce((score, load) => {
      const worth = jumpsAlong(load, axis) ? -1 : Math.abs(load.strides[axis] ?? 0);
      return score + worth * footprint(load, extents);
    }, 0),
  );
  return scores.lastIndexOf(Math.max(...scores));
}

/** Whether threads should take quads along `axis`, for the sake of these addresses. */
export const suitsQuads = (kernel: LoopKernel, axis: number, addresses: readonly Address[]): boolean =>
  sizeOf(kernel.extents) >= FEWEST_POINTS_FOR_QUADS &&
  kernel.extents[axis] % QUAD === 0 &&
  addresses.some((address) => holdsQuads(address, axis)) &&
  costOf(...exprsOf(kernel)) <= MOST_OPERATIONS_FOR_QUADS;

/** The address of a buffer that is walked in row-major order of `axes`, and that no other axis moves along. */
export function denseAddress(buffer: Buffer, extents: readonly number[], axes: readonly number[]): Address {
  const strides = extents.map((_, axis) =>
    axes.includes(axis) ? sizeOf(pick(extents, axes.slice(axes.indexOf(axis) + 1))) : 0,
  );
  return { buffer, offset: 0, strides };
}
