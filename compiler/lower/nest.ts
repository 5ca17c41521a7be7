/** Chooses a kernel's loops: axes are split where a reshape needs it, and merged where nothing tells them apart. */
import { range, stridesOf, type Shape } from "../../core/shape.js";
import { IndexSpace, type Index } from "./affine.js";
import { Expressions, variesOf } from "./expression.js";
import { inOrder } from "./inspect.js";
import type { Address, Expr } from "./plan.js";

/** What a kernel does at each point of its loops. */
export interface Body<R> {
  readonly exprs: readonly Expr[];
  readonly addresses: readonly Address[];
  /** The part that each loop plays, given the axis of the shape that it came from. Only equal parts merge. */
  readonly roleOf: (axis: number, loop: number) => R;
}

export interface Nest<R> extends Omit<Body<R>, "roleOf"> {
  readonly extents: readonly number[];
  readonly roles: readonly R[];
}

/** Drops each loop that continues the one inside it, in every address. */
function mergeLoops<R>(nest: Nest<R>): Nest<R> {
  const { extents, roles } = nest;
  const all = inOrder([...nest.exprs, ...nest.addresses.flatMap(({ dynamic }) => dynamic ?? [])]);
  const addresses = [...nest.addresses, ...all.flatMap((expr) => (expr.kind === "load" ? [expr.address] : []))];
  const counted = all.reduce((mask, expr) => (expr.kind === "index" ? mask | expr.varies : mask), 0);
  const continues = (outer: number): boolean =>
    outer + 1 < extents.length &&
    roles[outer] === roles[outer + 1] &&
    (counted & (3 << outer)) === 0 &&
    addresses.every(({ strides }) => strides[outer] === strides[outer + 1] * extents[outer + 1]);
  const kept = range(extents.length).filter((loop) => !continues(loop));
  if (kept.length === extents.length) return nest;

  const pick = <T>(items: readonly T[]): T[] => kept.map((loop) => items[loop]);
  const exprs = new Expressions();
  const remade = new Map<Expr, Expr>();
  const moved = (expr: Expr): Expr => remade.get(expr)!;
  const movedAddress = (address: Address): Address => ({
    ...address,
    strides: pick(address.strides),
    dynamic: address.dynamic && moved(address.dynamic),
  });
  const remake = (expr: Expr): Expr => {
    if (expr.kind === "literal") return exprs.literal(expr.value, expr.dtype);
    if (expr.kind === "index") return exprs.index(kept.indexOf(expr.axis));
    if (expr.kind === "load") return exprs.load(movedAddress(expr.address));
    if (expr.kind === "convert") return exprs.convert(moved(expr.arg), expr.dtype);
    if (expr.kind === "apply") return exprs.basic(expr.fn, ...expr.args.map(moved));
    return exprs.total(expr.dtype, variesOf({ strides: kept.map((loop) => expr.varies & (1 << loop)) }));
  };
  for (const expr of all) remade.set(expr, remake(expr));
  return {
    extents: kept.map((loop, i) => extents.slice((kept[i - 1] ?? -1) + 1, loop + 1).reduce((a, b) => a * b)),
    roles: pick(roles),
    exprs: nest.exprs.map(moved),
    addresses: nest.addresses.map(movedAddress),
  };
}

/** The loops over `shape`, with the body that `build` makes from the index along each of its axes. */
export function buildNest<R>(shape: Shape, build: (space: IndexSpace, axes: readonly Index[]) => Body<R>): Nest<R> {
  let loops = shape.flatMap((extent, axis) => (extent === 1 ? [] : [{ axis, extent }]));
  for (;;) {
    const space = new IndexSpace(loops.map(({ extent }) => extent));
    const axes = shape.map((_, axis) => {
      const own = range(loops.length).filter((loop) => loops[loop].axis === axis);
      return space.combine(
        own.map((loop) => space.counter(loop)),
        stridesOf(own.map((loop) => loops[loop].extent)),
      );
    });
    const { exprs, addresses, roleOf } = build(space, axes);
    if (!space.wanted) {
      return mergeLoops({
        extents: space.extents,
        roles: loops.map(({ axis }, loop) => roleOf(axis, loop)),
        exprs,
        addresses,
      });
    }
    const { axis: loop, inner } = space.wanted;
    const { axis, extent } = loops[loop];
    loops = loops.toSpliced(loop, 1, { axis, extent: extent / inner }, { axis, extent: inner });
  }
}
