/**
 * `absorb` takes five instructions where `mul` takes one, and differs from it only where `mul` gives NaN. So a large
 * kernel first runs each tile with plain products, and runs it again exactly only if a NaN came out.
 */
import { isFloat } from "../../../core/dtype.js";
import type { ScalarFunction } from "../../../core/scalar.js";
import { operandsOf, type Expr } from "../../../compiler/lower/index.js";
import type { FunctionBuilder, Value } from "../code/function.js";
import { shapeOf } from "../vector/arithmetic.js";
import { constant, type Lanes } from "../vector/lanes.js";
import { orderOf } from "./evaluate.js";

/** Less work than this does not repay a second function. */
const LEAST_WORK = 2 ** 17;

/** Each either passes on a NaN in a float operand, or ignores that operand. */
const PASSING_NAN: ReadonlySet<ScalarFunction> = new Set(["add", "sub", "mul", "div", "neg", "absorb", "select"]);

const passesNaN = (expr: Expr): boolean => isFloat(expr.dtype) && expr.kind === "apply" && PASSING_NAN.has(expr.fn);

/** `root` with `mul` for each `absorb` whose NaN would show in it, unless there is none or it would not pay. */
export function withPlainProducts(root: Expr, work: number): Expr | undefined {
  if (work < LEAST_WORK) return undefined;
  const hidden = new Set<Expr>();
  for (const expr of orderOf(root).toReversed()) {
    if (hidden.has(expr) || !passesNaN(expr)) for (const operand of operandsOf(expr)) hidden.add(operand);
  }
  const changed = new Map<Expr, Expr>();
  for (const expr of orderOf(root)) {
    if (expr.kind !== "apply" || hidden.has(expr)) continue;
    if (expr.fn !== "absorb" && !expr.args.some((arg) => changed.has(arg))) continue;
    const args = expr.args.map((arg) => changed.get(arg) ?? arg);
    changed.set(expr, { ...expr, fn: expr.fn === "absorb" ? "mul" : expr.fn, args });
  }
  return changed.get(root);
}

/** Is shown the values that a tile computes. */
export type NaNWatch = (values: readonly Lanes[]) => void;

/** Whether `build` may have shown a NaN. The watch adds up all that it sees, which is one instruction a vector. */
export function watchForNaN(fn: FunctionBuilder, { dtype }: Expr, build: (watch: NaNWatch) => void): Value {
  const shape = shapeOf(dtype === "float32" ? dtype : "float64");
  const sum = fn.variable(constant(fn, dtype, 0));
  build((values) =>
    sum.set([...values.flatMap(({ parts }) => parts), sum.get()].reduce((a, b) => fn.op(`${shape}.add`, a, b))),
  );
  const total = sum.get();
  return fn.op("vec.any_true", fn.op(`${shape}.ne`, total, total));
}
