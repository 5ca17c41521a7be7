/** Every step, on each side of a `flow`: it compiles, and its type allows the shape and dtype that it gives. */
import * as c from "cotangent";
import * as F from "cotangent/fp";
import { flow } from "fp-ts/lib/function.js";
import { runInNewContext } from "node:vm";
import { describe, expect, test } from "vitest";
import { compile, COMPILERS, SHOWN, shownType, type Compiler } from "./compilers.js";

const IMPORTS = `import * as c from "cotangent"; import * as F from "cotangent/fp"; import { flow } from "fp-ts/lib/function.js";`;
const VALUES = `const x = c.ones([5, 3]), w = c.ones([3, 2]), v = c.ones([3]), ids = c.zeros([5, 1], { dtype: "int32" });`;

/** One step for each rule that takes `x` to an array. */
const STEPS = [
  "add(v)",
  "where(v, 0)",
  "clip(0, v)",
  'astype("float64")',
  "assertShape([null, 3])",
  "sum()",
  "sum({ axis: 0 })",
  "max({ axis: -1 })",
  "argmax({ axis: 0 })",
  "cumsum()",
  "sort()",
  "matmul(w)",
  "dot(v)",
  "outer(v)",
  "tensordot(w, { axes: 1 })",
  'einsum("ij,jk->ki", w)',
  "reshape([-1, 5])",
  "transpose()",
  "moveaxis(0, 1)",
  "expandDims(0)",
  "squeeze()",
  "broadcastTo([2, 5, 3])",
  "flip({ axis: 0 })",
  "roll(1, { axis: 0 })",
  "tile([2, 1])",
  "repeat(2, { axis: 0 })",
  "pad(1)",
  "tril()",
  "slice([1, 3], 0)",
  'slice("...", 0)',
  "nanToNum()",
  "fullLike(v)",
  "swapaxes(0, 1)",
  "inner(v)",
  "kron(w)",
  "vdot(x)",
  "cross(v)",
  "polyval(v)",
  "diff()",
  "trapezoid()",
  "interp(v, v)",
  "quantile([0.5], { axis: 0 })",
  "cov()",
  "compress(v, { axis: 1, size: 2 })",
  "take([0, 1], { axis: 0 })",
  "takeAlongAxis(ids, 1)",
  "dynamicSlice([0, 0], [2, 2])",
  "dynamicUpdateSlice(w, [0, 0])",
  "segmentSum([0, 1, 0, 1, 0], 2)",
];

const TOGETHER = [
  ...STEPS.flatMap((step) => [`flow(F.${step}, c.tanh)(x)`, `flow(c.tanh, F.${step})(x)`]),
  "flow(F.concatenate(), c.tanh)([x, x])",
  "flow(c.tanh, F.convolve(v))(v)",
  "flow(c.tanh, F.unique({ size: 2 }))(x)",
  "flow(c.tanh, F.unstack())(x)[1]",
  "flow(c.tanh, F.nonzero({ size: 2 }))(x)[1]",
  "flow(c.tanh, F.atSlice([], 0))(x).get()",
  "flow(F.diagonal, c.tanh)(x)",
  "[x].map(F.diag)[0]",
  "c.jit(c.diagonal)(x)",
  "c.jacrev(c.diag)(v)",
  "flow(F.oneHot(2), c.tanh)(ids)",
  "flow(c.abs, F.oneHot(2))(ids)",
  "flow(F.searchsorted(x), c.tanh)(v)",
  "flow(c.tanh, F.searchsorted(x))(v)",
  "flow(c.tanh, F.topK(2))(x)[1]",
  "flow(c.tanh, F.at(0))(x).get()",
  "flow(c.grad((a) => c.sum(a)), c.tanh)(x)",
  "flow(c.valueAndGrad((a) => c.sum(a)), ([value]) => value)(x)",
  "flow(c.take, c.tanh)(x, [0])",
  "flow(c.tensordot, c.tanh)(x, x)",
];

/** The compiler keeps what it learns of a type, so only the first use in a program may fail. Each has a program here. */
const ALONE = {
  "flow(F.expandDims(0), c.tanh)(x)": "[1, 5, 3]",
  "flow(c.tanh, F.expandDims(0))(x)": "[1, 5, 3]",
  "flow(F.stack(), c.tanh)([v, v])": "[2, 3]",
  "flow(c.stack, c.tanh)([v, v])": "[2, 3]",
  "flow(F.sum({ axis: 0 }), c.tanh)(x)": "[3]",
  "flow(c.tanh, F.take([0, 1], { axis: 0 }))(x)": "[2, 3]",
  "flow(F.split(5), F.stack())(x)": "[5, 1, 3]",
  "flow(F.split(5), F.concatenate())(x)": "[5, 3]",
  "flow(F.topK(2), ([values]) => values)(x)": "[5, 2]",
  "flow(F.at(0), (places) => places.get())(x)": "[3]",
};

/** The type of each expression, or the error in it. */
function typesOf(compiler: Compiler, expressions: readonly string[]): string[] {
  const lines = [`${IMPORTS} ${VALUES} ${SHOWN}`, ...expressions.map((expression) => `shown = ${expression};`)];
  return compile(compiler, { "flow.ts": lines.join("\n") }).map((said) => shownType(said) ?? said.text);
}

function allowing(expression: string): RegExp {
  const { shape, dtype } = runInNewContext(`${VALUES} ${expression}`, { c, F, flow }) as c.NDArray;
  const sizes = shape.map((size) => `(${size}|number)`).join(", ");
  return new RegExp(`^(c\\.)?NDArray<\\[${sizes}\\], ((c\\.)?(Any)?DType|"${dtype}")>$`);
}

describe.each(Object.keys(COMPILERS) as Compiler[])("%s", (compiler) => {
  test("every step", () => {
    expect(typesOf(compiler, TOGETHER)).toEqual(TOGETHER.map((each) => expect.stringMatching(allowing(each))));
  });

  test.each(Object.entries(ALONE))("%s", (expression, shape) => {
    const types = typesOf(compiler, [expression]);
    expect(types).toEqual([expect.stringMatching(allowing(expression))]);
    expect(types[0]).toContain(shape);
  });
});
