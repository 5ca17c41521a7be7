/** The elementwise functions and conversions, with our meaning wherever StableHLO leaves one open. */
import { Expressions } from "../../compiler/lower/expression.js";
import { inOrder, type Expr } from "../../compiler/lower/index.js";
import { emitMath, isMathFunction, type FloatType } from "../../backends/math/index.js";
import { isFloat, isInteger, isSigned, RANGES, type AnyDType } from "../../core/dtype.js";
import type { ScalarFunction } from "../../core/scalar.js";
import type { Shape } from "../../core/shape.js";
import { arithmetic } from "./arithmetic.js";
import type { Named, Writer } from "./text.js";

type Formula = (w: Writer, a: Named, b: Named) => Named;

/** The remainder of truncated division, and whether flooring would have gone one further. */
function truncated(w: Writer, a: Named, b: Named): [remainder: Named, isShort: Named] {
  const remainder = w.apply("remainder", a, b);
  const differs = w.apply("NE", w.apply("LT", remainder, 0), w.apply("LT", b, 0));
  return [remainder, w.apply("and", w.apply("NE", remainder, 0), differs)];
}

/** StableHLO's name, or a formula. The float functions that are in neither get our own algorithms. */
const FUNCTIONS: Partial<Record<ScalarFunction, string | Formula>> = {
  neg: "negate",
  round: "round_nearest_even",
  exp: "exponential",
  expm1: "exponential_minus_one",
  log: "log",
  log1p: "log_plus_one",
  sin: "sine",
  cos: "cosine",
  tan: "tan",
  tanh: "tanh",
  cbrt: "cbrt",
  atan2: "atan2",
  pow: "power",
  sub: "subtract",
  mul: "multiply",
  div: "divide",
  equal: "EQ",
  notEqual: "NE",
  less: "LT",
  lessEqual: "LE",
  shiftLeft: "shift_left",
  shiftRight: (w, a, b) => w.apply(isSigned(a.dtype) ? "shift_right_arithmetic" : "shift_right_logical", a, b),
  trunc: (w, a) => w.apply("select", w.apply("LT", a, 0), w.apply("ceil", a), w.apply("floor", a)),
  absorb: (w, a, b) =>
    w.apply("select", w.apply("or", w.apply("EQ", a, 0), w.apply("EQ", b, 0)), 0, w.apply("multiply", a, b)),
  mod: (w, a, b) => {
    const [remainder, isShort] = truncated(w, a, b);
    return w.apply("select", isShort, w.apply("add", remainder, b), remainder);
  },
  floorDiv: (w, a, b) => {
    if (!isFloat(a.dtype)) return w.apply("divide", a, b);
    const [remainder, isShort] = truncated(w, a, b);
    const quotient = w.apply("round_nearest_even", w.apply("divide", w.apply("subtract", a, remainder), b));
    return w.apply(
      "select",
      w.apply("EQ", b, 0),
      w.apply("divide", a, b),
      w.apply("subtract", quotient, w.convert(isShort, a.dtype)),
    );
  },
};

function basic(w: Writer, fn: ScalarFunction, operands: readonly Named[]): Named {
  const [formula, [a, b]] = [FUNCTIONS[fn], operands];
  if (typeof formula === "function") return formula(w, a, b);
  if (formula || !isMathFunction(fn)) return w.apply(formula ?? fn, ...operands);
  return emitMath(arithmetic(w, { shape: a.shape, dtype: a.dtype as FloatType }), fn, operands);
}

/** Integer functions are expanded as for our own kernels, into operations that have one meaning everywhere. */
export function elementwise(w: Writer, fn: ScalarFunction, operands: readonly Named[], shape: Shape): Named {
  const spread = operands.map((x) => w.broadcast(x, shape));
  if (!isInteger(spread[0].dtype)) return basic(w, fn, spread);
  const exprs = new Expressions();
  const leaves = spread.map(({ dtype }) => exprs.load({ buffer: { dtype, size: 1 }, offset: 0, strides: [] }));
  const names = new Map<Expr, Named>(leaves.map((leaf, i) => [leaf, spread[i]]));
  const read = (expr: Expr): Named => names.get(expr)!;
  const result = exprs.apply(fn, ...leaves);
  for (const expr of inOrder([result])) {
    if (expr.kind === "literal") names.set(expr, w.fill({ shape, dtype: expr.dtype }, expr.value));
    if (expr.kind === "convert") names.set(expr, w.convert(read(expr.arg), expr.dtype));
    if (expr.kind === "apply") names.set(expr, basic(w, expr.fn, expr.args.map(read)));
  }
  return read(result);
}

/** A float saturates at the ends of an integer dtype, and NaN gives 0. */
export function converted(w: Writer, x: Named, dtype: AnyDType): Named {
  if (dtype === "bool") return w.apply("NE", x, 0);
  if (!isFloat(x.dtype) || !isInteger(dtype)) return w.convert(x, dtype);
  const [wide, [least, most]] = [w.convert(x, x.dtype === "float64" ? x.dtype : "float32"), RANGES[dtype]];
  const isAbove = w.apply("GE", wide, most + 1);
  const isInside = w.apply("and", w.apply("not", isAbove), w.apply("EQ", wide, wide));
  return w.apply(
    "select",
    isAbove,
    most,
    w.convert(w.apply("select", isInside, w.apply("maximum", wide, least), 0), dtype),
  );
}
