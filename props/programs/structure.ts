/** Rules that write operations on whole axes: making, moving, reducing, sorting and contracting them. */
import { isFloat } from "../../core/dtype.js";
import { range, sizeOf } from "../../core/shape.js";
import { asShape, bounded, guarded, nonEmpty, numeric, ofType, ordered, reshaped, summable, withAxis } from "./fit.js";
import type { Rule } from "./scope.js";
import { call, mapped, member, shaped, typed, type Argument } from "./term.js";

const creation: Rule = (scope) => {
  const { shape, dtype } = scope.float();
  const side = scope.side();
  const numbers = range(Math.min(side, 4)).map(() => scope.below(9) / 4 - 1.1);
  return scope.oneOf([
    typed(call("arange", side), [side], "int32"),
    typed(call("eye", side, { dtype }), [side, side], dtype),
    typed(call("full", shape, scope.oneOf([0, 1, -0.6]), { dtype }), shape, dtype),
    typed(call("array", numbers, { dtype }), [numbers.length], dtype),
  ]);
};

function primeFactors(size: number): number[] {
  const factor = range(Math.max(size - 1, 0), 2).find((divisor) => size % divisor === 0);
  return factor ? [factor, ...primeFactors(size / factor)] : [];
}

const reshape: Rule = (scope) => {
  const x = scope.any();
  const shape = scope.some(4, () => 1);
  for (const factor of sizeOf(x.shape) === 0 ? [0, 2] : primeFactors(sizeOf(x.shape))) {
    shape[scope.below(shape.length)] *= factor;
  }
  return reshaped(x, shape);
};

const transpose: Rule = (scope) => {
  const x = scope.find(({ shape }) => shape.length > 1) ?? scope.any();
  const axes = scope.shuffled(range(x.shape.length));
  const shape = axes.map((axis) => x.shape[axis]);
  return shaped(shape, "transpose", x, { axes });
};

const broadcast: Rule = (scope) => {
  const x = scope.any();
  const spaced = x.shape.toSpliced(scope.below(x.shape.length + 1), 0, 1);
  const shape = spaced.map((side) => (side === 1 ? scope.side() : side));
  return shaped(shape, "broadcastTo", reshaped(x, spaced), shape);
};

const slice: Rule = (scope) => {
  const [x] = withAxis(scope);
  const parts = x.shape.map((side): readonly [spec: Argument, kept: number[]] => {
    const [step, skipped, kind] = [scope.oneOf([1, 1, 2, 3, -1, -2]), scope.below(side), scope.below(10)];
    if (kind < 3 || side === 0) return [[], [side]];
    if (kind < 5) return [skipped, []];
    const span = kind < 8 ? side - skipped : 1 + scope.below(side - skipped);
    const start = step > 0 ? skipped : side - 1 - skipped;
    const stop = start + Math.sign(step) * span;
    return [[start, stop < 0 ? null : stop, step], [Math.ceil(span / Math.abs(step))]];
  });
  const shape = parts.flatMap(([, kept]) => kept);
  return shaped(shape, "slice", x, ...parts.map(([spec]) => spec));
};

const pad: Rule = (scope) => {
  const [x] = withAxis(scope);
  const widths = x.shape.map(() => range(2).map(() => scope.oneOf([0, 0, 1, 2])));
  const shape = widths.map(([before, after], axis) => before + x.shape[axis] + after);
  const options = scope.chance(0.5) ? [{ value: ofType(scope, { shape: [], dtype: x.dtype }) }] : [];
  return shaped(shape, "pad", x, widths, ...options);
};

const join: Rule = (scope) => {
  const [x, axis] = withAxis(scope);
  const isStack = scope.chance(0.3);
  const others = scope.some(2, () =>
    ofType(scope, { dtype: x.dtype, shape: isStack || scope.chance(0.5) ? x.shape : x.shape.with(axis, scope.side()) }),
  );
  const parts = scope.shuffled([x, ...others]);
  const length = parts.reduce((total, { shape }) => total + shape[axis], 0);
  const shape = isStack ? x.shape.toSpliced(axis, 0, parts.length) : x.shape.with(axis, length);
  return typed(call(isStack ? "stack" : "concatenate", parts, { axis }), shape, x.dtype);
};

const rearrangement: Rule = (scope) => {
  const [x, axis] = withAxis(scope);
  return scope.oneOf([
    mapped("flip", x, { axis }),
    mapped("roll", x, scope.below(5) - 2, { axis }),
    shaped(x.shape.with(axis, 2 * x.shape[axis]), "repeat", x, 2, { axis }),
    x.shape.length > 1 ? mapped(scope.oneOf(["tril", "triu"]), x) : shaped([x.shape[0], x.shape[0]], "diag", x),
  ]);
};

const reduction: Rule = (scope) => {
  const name = scope.oneOf(["sum", "sum", "sum", "prod", "max", "min", "mean", "logsumexp", "variance", "any", "all"]);
  const isReal = ["mean", "logsumexp", "variance"].includes(name);
  const operand = isReal ? scope.float() : numeric(scope.any());
  const [given, first] = withAxis(scope, name === "max" || name === "min" ? ordered(operand) : summable(operand));
  const filled = isReal || name === "max" || name === "min" ? nonEmpty(scope, given) : given;
  const x = name === "prod" && isFloat(filled.dtype) && sizeOf(filled.shape) > 8 ? bounded(filled) : filled;
  const [axis, keepDims] = [range(x.shape.length).filter((i) => i === first || scope.chance(0.35)), scope.chance(0.3)];
  const shape = x.shape.flatMap((side, i) => (!axis.includes(i) ? [side] : keepDims ? [1] : []));
  const options: Argument = keepDims ? { axis, keepDims } : { axis };
  return typed(call(name, x, options), shape, name === "any" || name === "all" ? "bool" : x.dtype);
};

const running: Rule = (scope) => {
  const [x, axis] = withAxis(scope, numeric(scope.any()));
  if (scope.chance(0.6)) return mapped("cumsum", x, { axis });
  return mapped("cumprod", isFloat(x.dtype) && x.shape[axis] > 4 ? guarded(scope, x, bounded) : x, { axis });
};

const ordering: Rule = (scope) => {
  const [x, axis] = withAxis(scope, ordered(numeric(scope.any())));
  const [filled, k] = [nonEmpty(scope, x), scope.below(x.shape[x.shape.length - 1] + 1)];
  return scope.oneOf([
    mapped("sort", x, { axis }),
    mapped("sort", x, { axis }),
    typed(call("argsort", x, { axis }), x.shape, "int32"),
    typed(call(scope.oneOf(["argmax", "argmin"]), filled, { axis }), filled.shape.toSpliced(axis, 1), "int32"),
    typed(member(call("topK", x, k), 0), x.shape.with(-1, k), x.dtype),
  ]);
};

const matmul: Rule = (scope) => {
  const [a] = withAxis(scope, numeric(scope.any()));
  const [inner, columns] = [a.shape[a.shape.length - 1], scope.chance(0.8) ? [scope.side()] : []];
  const b = ofType(scope, { shape: [inner, ...columns], dtype: a.dtype });
  return shaped([...a.shape.slice(0, -1), ...columns], "matmul", a, b);
};

/** Any mix of batch, kept and summed axes, in any order. */
const einsum: Rule = (scope) => {
  const a = numeric(scope.any());
  const sides = [...a.shape, scope.side()];
  const left = range(a.shape.length);
  const right = scope.shuffled(range(sides.length).filter(() => scope.chance(0.65)));
  const out = scope.shuffled([...new Set([...left, ...right])].filter(() => scope.chance(0.6)));
  const shapeOf = (labels: readonly number[]): number[] => labels.map((label) => sides[label]);
  const [first, second, result] = [left, right, out].map((labels) => labels.map((label) => "ijklmn"[label]).join(""));
  const b = ofType(scope, { shape: shapeOf(right), dtype: a.dtype });
  return typed(call("einsum", `${first},${second}->${result}`, a, b), shapeOf(out), a.dtype);
};

const resize: Rule = (scope) =>
  asShape(
    scope,
    scope.any(),
    scope.some(2, () => scope.side()),
  );

/** Each rule with its weight. */
export const STRUCTURE: Readonly<Record<string, readonly [number, Rule]>> = {
  creation: [2, creation],
  reshape: [4, reshape],
  transpose: [4, transpose],
  broadcast: [2, broadcast],
  slice: [4, slice],
  pad: [2, pad],
  join: [3, join],
  rearrangement: [2, rearrangement],
  resize: [1, resize],
  reduction: [7, reduction],
  running: [2, running],
  ordering: [2, ordering],
  matmul: [2, matmul],
  einsum: [2, einsum],
};
