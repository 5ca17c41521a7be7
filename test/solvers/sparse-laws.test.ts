/** Sparse derivatives equal dense ones on random programs, and that check can fail. */
import * as c from "cotangent";
import { arbProgram } from "cotangent/props";
import * as fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { forgetPlans } from "../../library/sparse/plan.js";
import { elementsOf, integers } from "../../transforms/sparsity/facts.js";
import { PATTERN_RULES } from "../../transforms/sparsity/rules.js";
import { numbersIn } from "../library/close.js";

const { at, concatenate, jacfwd, jacrev, sparse } = c;
type Function1 = (x: c.NDArray) => c.NDArray;

beforeAll(() => c.useBackend("reference"));

function areClose(a: unknown, b: unknown): boolean {
  const [got, wanted] = [numbersIn(a), numbersIn(b)];
  const scale = 1 + Math.max(0, ...wanted.filter(Number.isFinite).map(Math.abs));
  // A contraction spreads NaN to places that depend on nothing.
  return (
    got.length === wanted.length && wanted.every((x, i) => !Number.isFinite(x) || Math.abs(x - got[i]) <= 1e-9 * scale)
  );
}

const flat = (xs: readonly c.NDArray[]): c.NDArray =>
  concatenate(xs.filter(({ dtype }) => dtype === "float64").map((x) => x.reshape([-1])));

/** A program as a function of one vector, which closes over its other arguments. */
function onVector(f: (...args: c.NDArray[]) => c.NDArray[], args: readonly c.NDArray[]): Function1 {
  return (x) => {
    let end = 0;
    const part = ({ size, shape }: c.NDArray): c.NDArray => x.slice([end, (end += size)]).reshape(shape);
    return flat([
      c.zeros([0], { dtype: "float64" }),
      ...f(...args.map((arg) => (arg.dtype === "float64" ? part(arg) : arg))),
    ]);
  };
}

const programs = arbProgram({ dtypes: ["float64", "int32", "bool"] });
const numRuns = Number(process.env.SPARSE_RUNS ?? 30);

test("the sparse Jacobian of a random program is the dense one, whatever indices it closes over", () => {
  const law = fc.property(programs, ({ f, argsFor, modes }) =>
    [0, 1].every((variant) => {
      const [g, x] = [onVector(f, argsFor(variant)), flat(argsFor(variant))];
      const dense = modes.includes("forward") ? jacfwd(g)(x) : jacrev(g)(x);
      return areClose(sparse.toDense(sparse.jacobian(g)(x)), dense);
    }),
  );
  fc.assert(law, { seed: 1, numRuns });
});

test("and so is the sparse Hessian", () => {
  const law = fc.property(programs, ({ f, args, modes }) => {
    fc.pre(modes.length === 2);
    const g: Function1 = (x) => c.sin(onVector(f, args)(x)).sum();
    return areClose(sparse.toDense(sparse.hessian(g)(flat(args))), c.hessian(g)(flat(args)));
  });
  fc.assert(law, { seed: 2, numRuns: numRuns / 2 });
});

const square = (x: c.NDArray): c.NDArray => x.reshape([2, 2]);
const passing = (f: Function1): Function1 => c.customJvp(c.sin, ([x], [t]) => [c.sin(x), f(t)]);
const sparseWeights = c.array(
  [
    [1, 0],
    [0, 2],
  ],
  { dtype: "float64" },
);

/** For each rule, a function whose derivative reaches it. */
const REACHING: Record<string, Function1> = {
  convert: (x) => x.astype("float32").astype("float64"),
  stopGradient: passing(c.stopGradient),
  reshape: square,
  broadcast: (x) => c.broadcastTo(x, [2, 4]),
  transpose: (x) => square(x).T,
  slice: (x) => x.slice([1, null]),
  pad: (x) => c.pad(x, 1),
  concatenate: (x) => concatenate([x, x]),
  elementwise: (x) => c.where(c.array([true, false, false, true]), x, c.flip(x)),
  reduce: (x) => square(x).sum({ axis: 0 }),
  cumulate: (x) => c.cumsum(x),
  sort: passing((t) => c.sort(t).neg()),
  gather: (x) => c.take(x, [3, 0, 0]),
  scatter: (x) => at(x, [1, 1]).add(x.slice([2, 4])),
  contract: (x) => square(x).matmul(sparseWeights),
  scan: (x) => c.scan((total, each) => [total.add(each), total], x.slice(0), x)[1],
  while: (x) =>
    c.whileLoop(
      (y) => c.less(y.sum(), 20),
      (y) => y.mul(2),
      x,
    ),
  cond: (x) => c.cond(c.less(x.sum(), 0), c.sin, c.cos, x),
  checkpoint: c.checkpoint((x: c.NDArray) => c.sin(x)),
  call: passing(c.customJvp(c.neg, ([x], [t]) => [c.neg(x), c.neg(t)])),
};

test("every rule that can be reached has a case", () => {
  const unreached = Object.keys(PATTERN_RULES).filter((name) => !(name in REACHING));
  expect(unreached.toSorted()).toEqual(["adjoint", "constant", "effect", "iota", "literal"]);
});

test.each(Object.keys(REACHING))("a rule for %s that misplaces its sets is caught", (name) => {
  const [f, x] = [REACHING[name], c.array([0.5, 1.5, 2.5, 3.5], { dtype: "float64" })];
  const holds = (): boolean => (forgetPlans(), areClose(sparse.toDense(sparse.jacobian(f)(x)), jacfwd(f)(x)));
  const table = PATTERN_RULES as unknown as Record<string, (...args: unknown[]) => ReturnType<typeof integers>[]>;
  const rule = table[name];
  // A sort is not linear, so only its pattern can be compared.
  const check = name === "sort" ? () => (forgetPlans(), sparse.jacobian(f)(x).values.size === 16) : holds;
  expect(check()).toBe(true);
  table[name] = (...args) =>
    rule(...args).map(
      (sets) =>
        sets &&
        integers(
          sets.shape,
          elementsOf(sets).map((set, i) => (i === 1 ? 0 : set)),
        ),
    );
  try {
    expect(check()).toBe(false);
  } finally {
    table[name] = rule;
    forgetPlans();
  }
});
