/** Rules that write elementwise operations. */
import { DTYPES, isComplex, isInteger, RANGES } from "../../core/dtype.js";
import { asDType, beside, bounded, guarded, numeric, ordered } from "./fit.js";
import type { Rule, Scope } from "./scope.js";
import { call, mapped, typed, type Term } from "./term.js";

type Guard = (x: Term) => Term;

const free: Guard = (x) => x;
const inside: Guard = (x) => mapped("mul", bounded(x), 0.9);
const positive: Guard = (x) => mapped("add", bounded(x), 1.3);
const aboveOne: Guard = (x) => mapped("add", mapped("square", x), 1.2);
/** Between the poles at -2 and -1. */
const negative: Guard = (x) => mapped("sub", mapped("mul", bounded(x), 0.4), 1.5);

const each = (names: string, guard: Guard): (readonly [string, Guard])[] =>
  names.split(" ").map((name) => [name, guard]);

const FLOAT_UNARY = [
  ...each("neg abs sign square sin cos atan tanh asinh erf special.erfc floor ceil round trunc", free),
  ...each("exp expm1 sinh cosh tan", bounded),
  ...each("asin acos atanh", inside),
  ...each("sqrt cbrt reciprocal log log1p log2 log10 lgamma", positive),
  ...each("acosh", aboveOne),
  ...each("lgamma", negative),
];

/** The guard is for the second operand. */
const FLOAT_BINARY = [
  ...each("add add sub sub mul mul mul maximum minimum hypot logaddexp", free),
  ...each("div div mod floorDiv atan2", positive),
];

const INTEGER_BINARY =
  "add sub mul mod floorDiv maximum minimum pow bitwiseAnd bitwiseOr bitwiseXor leftShift rightShift".split(" ");
const COMPARISONS = "equal notEqual less lessEqual greater greaterEqual".split(" ");
const NUMBERS = [0.5, 2, -1, 0.3, 1, 0, -1.7, 3];

const integer = (scope: Scope): Term => scope.find(({ dtype }) => isInteger(dtype)) ?? asDType(scope.any(), "int32");

/** A call on two operands, in either order. The result has the first one's shape. */
const pair = (scope: Scope, name: string, x: Term, y: Term | number, dtype = x.dtype): Term =>
  typed(scope.chance(0.5) ? call(name, x, y) : call(name, y, x), x.shape, dtype);

const unary: Rule = (scope) => {
  const [name, guard] = scope.oneOf(FLOAT_UNARY);
  return mapped(name, guarded(scope, scope.float(), guard));
};

const binary: Rule = (scope) => {
  const [[name, guard], x] = [scope.oneOf(FLOAT_BINARY), scope.float()];
  if (guard !== free) return mapped(name, x, scope.chance(0.2) ? 0.7 : guarded(scope, beside(scope, x), guard));
  return pair(scope, name, x, scope.chance(0.2) ? scope.oneOf(NUMBERS) : beside(scope, x));
};

const power: Rule = (scope) => {
  const x = scope.float();
  if (scope.chance(0.4)) return mapped("pow", x, scope.below(4));
  const exponent = scope.chance(0.5) ? scope.oneOf([-2, -1, 0.5, 1.5]) : guarded(scope, beside(scope, x), bounded);
  return mapped("pow", guarded(scope, x, positive), exponent);
};

const integers: Rule = (scope) => {
  const x = integer(scope);
  if (scope.chance(0.15)) return mapped(scope.oneOf(["neg", "abs", "sign", "square"]), x);
  const name = scope.oneOf(INTEGER_BINARY);
  const number =
    name === "pow" || scope.chance(0.7)
      ? scope.below(5)
      : Math.min(scope.oneOf([31, 32, 2 ** 24 + 1, 2 ** 31 - 1]), RANGES[x.dtype][1]);
  return scope.chance(0.4) ? pair(scope, name, x, number) : pair(scope, name, x, beside(scope, x));
};

const comparison: Rule = (scope) => {
  const x = ordered(numeric(scope.any()));
  if (scope.chance(0.1)) return typed(call(scope.oneOf(["isnan", "isfinite"]), x), x.shape, "bool");
  return pair(scope, scope.oneOf(COMPARISONS), x, scope.chance(0.3) ? scope.below(2) : beside(scope, x), "bool");
};

const logic: Rule = (scope) => {
  const x = asDType(scope.find(({ dtype }) => dtype === "bool") ?? scope.any(), "bool");
  const name = scope.oneOf(["logicalNot", "logicalAnd", "logicalOr", "bitwiseXor", "equal"]);
  return name === "logicalNot" ? mapped(name, x) : pair(scope, name, x, beside(scope, x));
};

const selection: Rule = (scope) => {
  const x = scope.any();
  const other = x.dtype !== "bool" && scope.chance(0.25) ? scope.below(2) : beside(scope, x);
  const test = beside(scope, { shape: x.shape, dtype: "bool" });
  return typed(scope.chance(0.5) ? call("where", test, x, other) : call("where", test, other, x), x.shape, x.dtype);
};

const conversion: Rule = (scope) => {
  const [x, dtype] = [scope.any(), scope.dtypeAmong(DTYPES)!];
  if (x.dtype === dtype) return undefined;
  return scope.draft.recipe.edges && !isComplex(x.dtype)
    ? typed(call("astype", x, dtype), x.shape, dtype)
    : asDType(x, dtype);
};

const stop: Rule = (scope) => (scope.claim("stopGradient") ? mapped("stopGradient", scope.float()) : undefined);

/** Each rule with its weight. */
export const ELEMENTWISE: Readonly<Record<string, readonly [number, Rule]>> = {
  unary: [10, unary],
  binary: [12, binary],
  power: [2, power],
  integers: [4, integers],
  comparison: [2, comparison],
  logic: [1, logic],
  selection: [3, selection],
  conversion: [2, conversion],
  stop: [1, stop],
};
