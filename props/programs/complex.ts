/** Rules that write operations on complex arrays. The rules that move, sum and contract arrays take them too. */
import { complexDTypeOf, isComplex, realDTypeOf } from "../../core/dtype.js";
import { asDType, beside, bounded } from "./fit.js";
import type { Rule, Scope } from "./scope.js";
import { call, mapped, typed, type Term } from "./term.js";

/** Some complex variable, or a new one, if the program may have them. */
function operand(scope: Scope): Term | undefined {
  const found = scope.chance(0.7) ? scope.find(({ dtype }) => isComplex(dtype)) : undefined;
  if (found) return found;
  const x = scope.float();
  const dtype = scope.dtypeAmong([complexDTypeOf(x.dtype)]);
  if (!dtype) return undefined;
  const re = asDType(x, realDTypeOf(dtype));
  return typed(call("complex", re, beside(scope, re)), x.shape, dtype);
}

const partOf = (name: string, z: Term): Term => typed(call(name, z), z.shape, realDTypeOf(z.dtype));

/** Within the disc of radius 0.9 about `centre`, which keeps it from poles, cuts and overflow. */
function near(centre: number, z: Term): Term {
  const [re, im] = ["real", "imag"].map((name) => mapped("mul", bounded(partOf(name, z)), 0.6));
  return typed(call("complex", mapped("add", re, centre), im), z.shape, z.dtype);
}

const NEAR_ZERO = "exp expm1 log1p sin cos tan sinh cosh tanh asin acos atan asinh atanh".split(" ");
const NEAR_TWO = "sqrt log log2 reciprocal sign acosh".split(" ");

const on =
  (write: (scope: Scope, z: Term) => Term): Rule =>
  (scope) => {
    const z = operand(scope);
    return z && write(scope, z);
  };

const complexUnary = on((scope, z) =>
  scope.oneOf([
    mapped(scope.oneOf(["neg", "conj", "square"]), z),
    mapped(scope.oneOf(NEAR_ZERO), near(0, z)),
    mapped(scope.oneOf(NEAR_TWO), near(2, z)),
    partOf(scope.oneOf(["real", "imag"]), z),
    partOf(scope.oneOf(["abs", "angle"]), near(2, z)),
  ]),
);

const complexBinary = on((scope, z) => {
  const other = beside(scope, scope.chance(0.3) ? partOf("real", z) : z);
  if (!isComplex(other.dtype) || scope.chance(0.6)) return mapped(scope.oneOf(["add", "sub", "mul", "mul"]), z, other);
  return scope.chance(0.6) ? mapped("div", z, near(2, other)) : mapped("pow", near(2, z), near(0, other));
});

/** Each rule with its weight. */
export const COMPLEX: Readonly<Record<string, readonly [number, Rule]>> = {
  complexUnary: [10, complexUnary],
  complexBinary: [8, complexBinary],
};
