/** The expression for one element of a value, through everything that was fused into its kernel. */
import { once } from "../../core/cache.js";
import { STORED } from "../../core/dtype.js";
import type { Node, Variable } from "../../core/graph.js";
import type { Indexing, Op, Window } from "../../core/primitive.js";
import { invertPermutation, sizeOf, stridesOf, type Shape } from "../../core/shape.js";
import type { Index, IndexSpace } from "./affine.js";
import { isWithin } from "./bounds.js";
import type { Buffer, Expr } from "./plan.js";
import { isPiecewise, partsOf } from "./regions.js";

/** An element of an array. Its index along each axis may cost a division, so that is found only on request. */
export interface Place {
  readonly flat: Index;
  readonly axes: () => readonly Index[];
}

/** Where a kernel finds its values. */
export interface Sources {
  bufferOf(variable: Variable): Buffer | undefined;
  producerOf(variable: Variable): Node;
}

/** An element that indices pick. Where `valid` fails, the place is some element of the array all the same. */
export interface Selected {
  readonly place: Place;
  readonly valid: Expr | undefined;
  /** The index along each of the array's axes. */
  readonly axes: readonly Index[];
}

const WITH_ELEMENTS = [
  "literal",
  "iota",
  "elementwise",
  "convert",
  "stopGradient",
  "broadcast",
  "reshape",
  "transpose",
  "slice",
  "gather",
] as const;

/** The primitives that have an expression for one element of their result. */
export type ElementPrimitive = (typeof WITH_ELEMENTS)[number];

export const hasElement = (op: Op): op is Op<ElementPrimitive> => WITH_ELEMENTS.some((name) => name === op.name);

export class Elements {
  readonly #space: IndexSpace;
  readonly #sources: Sources;
  readonly #found = new Map<string, Expr>();

  constructor(space: IndexSpace, sources: Sources) {
    this.#space = space;
    this.#sources = sources;
  }

  placeAt(shape: Shape, axes: readonly Index[]): Place {
    const moving = axes.map((index, axis) => (shape[axis] === 1 ? this.#space.constant(0) : index));
    return { flat: this.#space.combine(moving, stridesOf(shape)), axes: () => moving };
  }

  /** The same row-major position in another shape. Runs of axes with equal products are divided up separately. */
  reshaped(place: Place, from: Shape, to: Shape): Place {
    const space = this.#space;
    const axes = (): Index[] => {
      const [source, result] = [place.axes(), to.map(() => space.constant(0))];
      let [i, rest, span] = [from.length, space.constant(0), 1];
      for (let axis = to.length - 1; axis >= 0; axis--) {
        while (span % to[axis] !== 0) {
          rest = space.combine([rest, source[--i]], [1, span]);
          span *= from[i];
        }
        span /= to[axis];
        [rest, result[axis]] = span === 1 ? [space.constant(0), rest] : space.divide(rest, to[axis]);
      }
      return result;
    };
    return { flat: place.flat, axes: once(axes) };
  }

  /** The element of `from` that broadcasting puts at this place of `to`. */
  broadcastSource(place: Place, from: Shape, to: Shape): Place {
    if (sizeOf(from) === 1)
      return this.placeAt(
        from,
        from.map(() => this.#space.constant(0)),
      );
    const axes = (): readonly Index[] => place.axes().slice(to.length - from.length);
    return sizeOf(from) === sizeOf(to) ? { flat: place.flat, axes } : this.placeAt(from, axes());
  }

  /** The element of the whole that lies at this place of a window. */
  inWindow(place: Place, { starts, steps }: Window, whole: Shape): Place {
    return this.placeAt(
      whole,
      place.axes().map((index, axis) => this.#space.combine([index], [steps[axis]], starts[axis])),
    );
  }

  /** The element of `x` at this place of the selection that `indices` make. */
  select(x: Shape, indices: readonly Variable[], { inBounds }: Indexing, selection: Shape, place: Place): Selected {
    const { exprs } = this.#space;
    const indexRank = selection.length - (x.length - indices.length);
    const indexShape = selection.slice(0, indexRank);
    const indexPlace = this.placeAt(indexShape, place.axes().slice(0, indexRank));
    let valid: Expr | undefined;
    const leading = indices.map((variable, axis): Index => {
      const given = this.at(variable, this.broadcastSource(indexPlace, variable.shape, indexShape));
      const index = this.#space.fromExpr(given);
      const [least, most] = this.#space.boundsOf(index);
      if (inBounds || (least >= 0 && most < x[axis])) return index;
      const wrapped = exprs.apply("select", exprs.apply("less", given, 0), exprs.apply("add", given, x[axis]), given);
      const inside = exprs.apply("and", exprs.apply("lessEqual", 0, wrapped), exprs.apply("less", wrapped, x[axis]));
      valid = valid ? exprs.apply("and", valid, inside) : inside;
      return this.#space.fromExpr(exprs.apply("select", inside, wrapped, 0));
    });
    const axes = [...leading, ...place.axes().slice(indexRank)];
    return { place: this.placeAt(x, axes), valid, axes };
  }

  /** Gives `variable` this expression at this place. */
  define(variable: Variable, place: Place, expr: Expr): Expr {
    this.#found.set(this.#keyOf(variable, place), expr);
    return expr;
  }

  at(variable: Variable, place: Place): Expr {
    const buffer = this.#sources.bufferOf(variable);
    if (buffer) return this.#space.exprs.load({ buffer, ...place.flat });
    const found = this.#found.get(this.#keyOf(variable, place));
    return found ?? this.define(variable, place, this.#compute(this.#sources.producerOf(variable), place));
  }

  #keyOf(variable: Variable, place: Place): string {
    return `${this.#space.exprs.numberOf(variable)} ${this.#space.keyOf(place.flat)}`;
  }

  /** The kernel's region lies within one part, or wholly in the padding. */
  #inPart(node: Node, place: Place): Expr {
    const space = this.#space;
    for (const [i, { starts, shape }] of partsOf(node).entries()) {
      const axes = place.axes().map((index, axis) => space.combine([index], [1], -starts[axis]));
      const isInside = axes.every((index, axis) => isWithin(space.boundsOf(index), shape[axis]));
      if (isInside) return this.at(node.inputs[i], this.placeAt(shape, axes));
    }
    return this.at(node.inputs[1], this.placeAt([], []));
  }

  #compute(node: Node, place: Place): Expr {
    if (isPiecewise(node)) return this.#inPart(node, place);
    const { op, inputs } = node;
    const [{ shape, dtype }] = node.outputs;
    const { exprs } = this.#space;
    const [x] = inputs;
    const stretched = (input: Variable): Expr => this.at(input, this.broadcastSource(place, input.shape, shape));
    if (!hasElement(op)) throw new Error(`lower: ${op.name} was fused, but has no expression for an element`);
    switch (op.name) {
      case "literal":
        return exprs.literal(op.value, dtype);
      case "iota":
        return this.#space.toExpr(place.flat);
      case "elementwise":
        return exprs.apply(op.fn, ...inputs.map(stretched));
      case "convert":
        return exprs.convert(this.at(x, place), dtype);
      case "stopGradient":
      case "broadcast":
        return stretched(x);
      case "reshape":
        return this.at(x, this.reshaped(place, shape, x.shape));
      case "transpose":
        return this.at(
          x,
          this.placeAt(
            x.shape,
            invertPermutation(op.axes).map((axis) => place.axes()[axis]),
          ),
        );
      case "slice":
        return this.at(x, this.inWindow(place, op, x.shape));
      case "gather": {
        const selected = this.select(x.shape, inputs.slice(1), op, shape, place);
        const value = this.at(x, selected.place);
        return selected.valid
          ? exprs.apply("select", selected.valid, value, exprs.literal(STORED[dtype](op.fill), dtype))
          : value;
      }
    }
  }
}
