/** Builds each kind of loop kernel from the nodes that were fused into it. */
import type { Node, Variable } from "../../core/graph.js";
import type { Op, Window } from "../../core/primitive.js";
import { range, sizeOf, type Shape } from "../../core/shape.js";
import type { Index, IndexSpace } from "./affine.js";
import { Elements, type Sources } from "./element.js";
import { Expressions, variesOf } from "./expression.js";
import { buildNest } from "./nest.js";
import type { Address, Buffer, ContractKernel, Expr, MapKernel, ReduceKernel, Role, ScatterKernel } from "./plan.js";
import type { Region } from "./regions.js";

/** Stores `variable`, broadcast to `shape`, in the whole of `buffer` or in a window of it. */
export function mapKernel(
  sources: Sources,
  variable: Variable,
  buffer: Buffer,
  shape: Shape = variable.shape,
  part?: { readonly window: Window; readonly whole: Shape },
): MapKernel {
  const { extents, exprs, addresses } = buildNest(shape, (space, axes) => {
    const elements = new Elements(space, sources);
    const place = elements.placeAt(shape, axes);
    const value = elements.at(variable, elements.broadcastSource(place, variable.shape, shape));
    const { flat } = part ? elements.inWindow(place, part.window, part.whole) : place;
    return { exprs: [value], addresses: [{ buffer, ...flat }], roleOf: () => undefined };
  });
  return { kind: "map", extents, target: addresses[0], value: exprs[0] };
}

/** Stores a region of `variable` in its place in `buffer`. */
export function regionKernel(
  sources: Sources,
  variable: Variable,
  buffer: Buffer,
  { starts, shape }: Region,
): MapKernel {
  const { extents, exprs, addresses } = buildNest(shape, (space, axes) => {
    const elements = new Elements(space, sources);
    const window = { starts, steps: shape.map(() => 1) };
    const place = elements.inWindow(elements.placeAt(shape, axes), window, variable.shape);
    return { exprs: [elements.at(variable, place)], addresses: [{ buffer, ...place.flat }], roleOf: () => undefined };
  });
  return { kind: "map", extents, target: addresses[0], value: exprs[0] };
}

export function copyKernel(from: Buffer, to: Buffer): MapKernel {
  const extents = from.size === 1 ? [] : [from.size];
  const whole = { offset: 0, strides: extents.map(() => 1) };
  const value = new Expressions().load({ buffer: from, ...whole });
  return { kind: "map", extents, target: { buffer: to, ...whole }, value };
}

/** What an anchored kernel stores, and where: `result`, as a function of the anchor's total at `axes`. */
function epilogue(
  space: IndexSpace,
  elements: Elements,
  total: Variable,
  result: Variable,
  axes: readonly Index[],
): [Expr, Index] {
  const place = elements.placeAt(total.shape, axes);
  elements.define(total, place, space.exprs.total(total.dtype, variesOf(place.flat)));
  return [elements.at(result, elements.reshaped(place, total.shape, result.shape)), place.flat];
}

export function reduceKernel(
  sources: Sources,
  anchor: Node,
  op: Op<"reduce">,
  result: Variable,
  buffer: Buffer,
): ReduceKernel {
  const [[x], [total]] = [anchor.inputs, anchor.outputs];
  const rank = total.shape.length;
  const order = [...range(x.shape.length).filter((axis) => !op.axes.includes(axis)), ...op.axes];
  const shape = order.map((axis) => x.shape[axis]);
  const { extents, roles, exprs, addresses } = buildNest(shape, (space, axes) => {
    const elements = new Elements(space, sources);
    const term = elements.at(
      x,
      elements.placeAt(
        x.shape,
        x.shape.map((_, axis) => axes[order.indexOf(axis)]),
      ),
    );
    const [value, flat] = epilogue(space, elements, total, result, axes.slice(0, rank));
    return { exprs: [term, value], addresses: [{ buffer, ...flat }], roleOf: (axis) => axis < rank };
  });
  const kept = roles.filter(Boolean).length;
  return { kind: "reduce", combine: op.combine, extents, kept, term: exprs[0], value: exprs[1], target: addresses[0] };
}

/** `stage` stores an operand that turns out not to be a strided view. */
export function contractKernel(
  sources: Sources,
  anchor: Node,
  op: Op<"contract">,
  result: Variable,
  buffer: Buffer,
  stage: (operand: Variable) => Buffer,
): ContractKernel {
  const [[a, b], [total]] = [anchor.inputs, anchor.outputs];
  const labels = [...op.out, ...op.left.filter((label) => !op.out.includes(label))];
  const shape = labels.map((label) => a.shape[op.left.indexOf(label)] ?? b.shape[op.right.indexOf(label)]);
  const roleOf = (axis: number): Role => {
    if (axis >= op.out.length) return "inner";
    return !op.right.includes(labels[axis]) ? "row" : op.left.includes(labels[axis]) ? "batch" : "column";
  };
  const build = (from: Sources): ReturnType<typeof buildNest<Role>> =>
    buildNest(shape, (space, axes) => {
      const elements = new Elements(space, from);
      const operand = (x: Variable, own: readonly number[]): Expr =>
        elements.at(
          x,
          elements.placeAt(
            x.shape,
            own.map((label) => axes[labels.indexOf(label)]),
          ),
        );
      const [value, flat] = epilogue(space, elements, total, result, axes.slice(0, op.out.length));
      return { exprs: [operand(a, op.left), operand(b, op.right), value], addresses: [{ buffer, ...flat }], roleOf };
    });
  const viewOf = (expr: Expr): Address | undefined =>
    expr.kind === "load" && !expr.address.dynamic ? expr.address : undefined;

  let nest = build(sources);
  const staged = new Map([...new Set([a, b].filter((_, i) => !viewOf(nest.exprs[i])))].map((x) => [x, stage(x)]));
  if (staged.size > 0)
    nest = build({ ...sources, bufferOf: (variable) => staged.get(variable) ?? sources.bufferOf(variable) });
  const { extents, roles, exprs, addresses } = nest;
  return {
    kind: "contract",
    extents,
    roles,
    left: viewOf(exprs[0])!,
    right: viewOf(exprs[1])!,
    value: exprs[2],
    target: addresses[0],
  };
}

export function scatterKernel(sources: Sources, node: Node, op: Op<"scatter">, buffer: Buffer): ScatterKernel {
  const [x, update, ...indices] = node.inputs;
  const { extents, roles, exprs, addresses } = buildNest(update.shape, (space, axes) => {
    const elements = new Elements(space, sources);
    const place = elements.placeAt(update.shape, axes);
    const selected = elements.select(x.shape, indices, op, update.shape, place);
    // A loop cannot collide if an index of the target follows it alone, or it walks an axis that is not indexed.
    const indexRank = update.shape.length - (x.shape.length - indices.length);
    const followed = new Set(selected.axes.flatMap((index) => (index.dynamic ? [] : [variesOf(index)])));
    return {
      exprs: [elements.at(update, place), ...(selected.valid ? [selected.valid] : [])],
      addresses: [{ buffer, ...selected.place.flat }],
      roleOf: (axis, loop) => !op.unique && axis < indexRank && !followed.has(1 << loop),
    };
  });
  const collides = variesOf({ strides: roles.map(Number) });
  return {
    kind: "scatter",
    combine: op.combine,
    extents,
    collides,
    value: exprs[0],
    guard: exprs[1],
    target: addresses[0],
  };
}

export const bufferFor = ({ shape, dtype }: Variable): Buffer => ({ dtype, size: sizeOf(shape) });
