/** Index arithmetic, kept as strides wherever it can be, since that is what backends vectorise. */
import { repeated } from "../../core/shape.js";
import { Expressions } from "./expression.js";
import type { Address, Expr } from "./plan.js";

/** `offset + Σ strides[a] · i[a] + dynamic`. */
export type Index = Omit<Address, "buffer">;

/** A loop axis that, split so that its inner part has extent `inner`, would let a division stay in strides. */
export interface Split {
  readonly axis: number;
  readonly inner: number;
}

/** The indices of one nest of loops. */
export class IndexSpace {
  readonly exprs = new Expressions();
  readonly extents: readonly number[];
  wanted: Split | undefined;

  constructor(extents: readonly number[]) {
    this.extents = extents;
  }

  constant(offset: number): Index {
    return { offset, strides: repeated(this.extents.length, 0) };
  }

  counter(axis: number): Index {
    return { offset: 0, strides: repeated(this.extents.length, 0).with(axis, 1) };
  }

  /** `start + Σ weights[k] · indices[k]`. */
  combine(indices: readonly Index[], weights: readonly number[], start = 0): Index {
    const strides = repeated(this.extents.length, 0);
    let offset = start;
    let dynamic: Expr | undefined;
    indices.forEach((index, k) => {
      if (weights[k] === 0) return;
      offset += index.offset * weights[k];
      index.strides.forEach((stride, axis) => (strides[axis] += stride * weights[k]));
      const term = index.dynamic && this.exprs.apply("mul", index.dynamic, weights[k]);
      dynamic = dynamic && term ? this.exprs.apply("add", dynamic, term) : (term ?? dynamic);
    });
    return { offset, strides, dynamic };
  }

  keyOf({ offset, strides, dynamic }: Index): string {
    return `${offset} ${strides.join()} ${this.exprs.numberOf(dynamic)}`;
  }

  /** The least and greatest values, which are unknown if there is a dynamic part. */
  boundsOf({ offset, strides, dynamic }: Index): readonly [number, number] {
    if (dynamic) return [-Infinity, Infinity];
    const reach = (pick: (a: number, b: number) => number): number =>
      strides.reduce((total, stride, axis) => total + pick(0, stride * (this.extents[axis] - 1)), offset);
    return [reach(Math.min), reach(Math.max)];
  }

  toExpr({ offset, strides, dynamic }: Index): Expr {
    const { exprs } = this;
    const terms = strides.flatMap((stride, axis) =>
      stride === 0 ? [] : [exprs.apply("mul", exprs.index(axis), stride)],
    );
    return [...terms, ...(dynamic ? [dynamic] : [])].reduce(
      (sum, term) => exprs.apply("add", sum, term),
      exprs.literal(offset, "int32"),
    );
  }

  /** Recovers the strides of an int32 expression. */
  fromExpr(expr: Expr): Index {
    if (expr.kind === "literal") return this.constant(expr.value);
    if (expr.kind === "index") return this.counter(expr.axis);
    if (expr.kind === "apply" && expr.varies !== 0 && expr.args.length === 2) {
      const [a, b] = expr.args;
      if (expr.fn === "add" || expr.fn === "sub") {
        return this.combine([this.#shallow(a), this.#shallow(b)], [1, expr.fn === "add" ? 1 : -1]);
      }
      if (expr.fn === "mul" && b.kind === "literal") return this.combine([this.#shallow(a)], [b.value]);
      if (expr.fn === "mul" && a.kind === "literal") return this.combine([this.#shallow(b)], [a.value]);
    }
    return { ...this.constant(0), dynamic: expr };
  }

  readonly #recovered = new Map<Expr, Index>();

  /** `fromExpr`, once for each shared subexpression, and only while the strides stay clear of int32 overflow. */
  #shallow(expr: Expr): Index {
    if (!this.#recovered.has(expr)) {
      const index = this.fromExpr(expr);
      const isSmall = this.boundsOf({ ...index, dynamic: undefined }).every((bound) => Math.abs(bound) < 2 ** 30);
      this.#recovered.set(expr, isSmall ? index : { ...this.constant(0), dynamic: expr });
    }
    return this.#recovered.get(expr)!;
  }

  /** The quotient and remainder of an index that is never negative. */
  divide(index: Index, divisor: number): readonly [Index, Index] {
    if (divisor === 1) return [index, this.constant(0)];
    const fine = index.strides.map((stride) => (stride % divisor === 0 ? 0 : stride));
    const [least, most] = this.boundsOf({ ...index, strides: fine });
    const multiple = Math.floor(least / divisor);
    if (most < (multiple + 1) * divisor) {
      const coarse = index.strides.map((stride, axis) => (stride - fine[axis]) / divisor);
      return [
        { offset: multiple, strides: coarse },
        { offset: index.offset - multiple * divisor, strides: fine },
      ];
    }
    fine.forEach((stride, axis) => {
      const inner = divisor / Math.abs(stride);
      const helps =
        !index.dynamic && Number.isInteger(inner) && inner < this.extents[axis] && this.extents[axis] % inner === 0;
      if (helps) this.wanted ??= { axis, inner };
    });
    const dividend = this.toExpr(index);
    const quotient = this.exprs.convert(
      this.exprs.apply("floorDiv", this.exprs.convert(dividend, "uint32"), divisor),
      "int32",
    );
    const remainder = this.exprs.apply("sub", dividend, this.exprs.apply("mul", quotient, divisor));
    return [
      { ...this.constant(0), dynamic: quotient },
      { ...this.constant(0), dynamic: remainder },
    ];
  }
}
