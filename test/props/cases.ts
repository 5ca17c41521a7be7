/** Small functions that between them use every rule of every transform. */
import * as c from "cotangent";
import { add, at, mul, sin, type NDArray } from "cotangent";
import { withTranspose } from "../../transforms/api/custom.js";

export interface Case {
  readonly name: string;
  readonly f: (...args: NDArray[]) => unknown;
  readonly arity: number;
  readonly domain: readonly [number, number];
  /** Whether its arguments may have any shapes that broadcast. Otherwise they share one, of two axes or more. */
  readonly broadcasts: boolean;
}

const REAL = [-3, 3] as const;
const POSITIVE = [0.2, 3] as const;

const elementwise = (names: string, arity: number, domain: Case["domain"]): Case[] =>
  names.split(" ").map((name) => ({ name, f: Reflect.get(c, name) as Case["f"], arity, domain, broadcasts: true }));

/** Indices into the first axis: with repeats, with a negative one, and for writing with one out of range too. */
const ids = (x: NDArray): NDArray => c.mod(c.array([1, 0, 1, 5], { dtype: "int32" }), x.shape[0]).sub(1);
const strayIds = (x: NDArray): NDArray => at(ids(x), 3).set(9);
const updates = (y: NDArray): NDArray => c.take(y, c.mod(c.arange(4), y.shape[0]), { axis: 0 });
const first = (x: NDArray): NDArray => c.slice(c.reshape(x, [-1]), 0);
const step = (carry: NDArray, y: NDArray): NDArray => sin(mul(carry, y));

const scaledSine = c.customVjp((x: NDArray, y: NDArray) => mul(sin(x), y), {
  forward: (x, y) => [mul(sin(x), y), [x, y] as const],
  backward: ([x, y], ct) => [mul(ct, mul(c.cos(x), y)), mul(ct, sin(x))],
});

const STRUCTURED: Record<string, Case["f"]> = {
  select: (x, y) => c.where(c.less(x, y), sin(x), mul(x, y)),
  "select with a constant": (x, y) => [c.where(c.less(x, y), x, 2), c.where(c.less(x, y), 2, y)],
  absorb: (x, y) => c.jvp(sin, [x], [y])[1],
  convert: (x) => sin(c.astype(x, "float32")),
  complex: (x, y) => {
    const z = c.square(c.complex(x, y));
    return [c.real(z), c.imag(z)];
  },
  stopGradient: (x, y) => mul(x, c.stopGradient(mul(x, y))),
  broadcast: (x) => c.broadcastTo(c.slice(x, [0, 1]), [2, ...x.shape]),
  reshape: (x) => c.reshape(x, x.shape.toReversed()),
  transpose: (x) => c.moveaxis(c.stack([x, sin(x)]), 0, -1),
  slice: (x) => c.slice(x, [null, null, -1], [null, null, 2]),
  pad: (x, y) => c.pad(x, [1, 2], { value: first(y) }),
  concatenate: (x, y) => c.concatenate([x, c.slice(y, [], [1, null]), x], { axis: 1 }),
  sum: (x) => c.sum(x, { axis: 0 }),
  cummax: (x) => c.cummax(x, { axis: 1 }),
  prod: (x) => c.prod(x, { axis: -1 }),
  max: (x) => c.max(x, { axis: [0, 1] }),
  min: (x) => c.min(x, { axis: 1 }),
  cumsum: (x) => c.cumsum(x, { axis: 1 }),
  cumprod: (x) => c.cumprod(x, { axis: 0 }),
  sort: (x) => c.sort(x, { axis: 0 }),
  gather: (x, y) => [at(x, ids(x)).get(), c.takeAlongAxis(x, c.argsort(y, { axis: 1 }), 1)],
  "scatter set": (x, y) => at(x, strayIds(x)).set(updates(y)),
  "scatter add": (x, y) => at(x, c.argmax(y, { axis: 0 })).add(first(y)),
  "scatter max": (x, y) => at(x, strayIds(x)).max(updates(y)),
  "scatter min": (x, y) => at(x, strayIds(x)).min(updates(y)),
  contract: (x, y) => c.matmul(x, c.moveaxis(y, -1, -2)),
  scan: (x, y) => c.scan((carry, row) => [step(carry, row), mul(carry, first(x))], c.slice(x, 0), y, { reverse: true }),
  while: (x, y) =>
    c.whileLoop(
      ([t]) => c.less(t, first(y)),
      ([t, z]) => [add(t, 2), step(z, y)] as const,
      [c.sum(mul(x, 0)).sub(4), x] as const,
      { maxSteps: 9 },
    ),
  cond: (x, y) => c.cond(c.less(first(x), first(y)), step, (a, b) => mul(a, c.cos(b)), x, y),
  checkpoint: c.checkpoint((x, y) => sin(step(x, y))),
  // The rule applies to its tangent the linear operations that no rule of the library's own does.
  customJvp: (x, y) => {
    const fixed = c.stopGradient(y);
    const linear = (t: NDArray): NDArray =>
      c.sub(c.div(mul(mul(fixed, t), fixed), 3), c.jvp((u) => mul(u, t), [fixed], [sin(fixed)])[1]);
    return c.customJvp(linear, ([a], [t]) => [linear(a), linear(c.stopGradient(t))])(x);
  },
  "own transpose": (x) =>
    sin(
      withTranspose(
        "test",
        (u) => c.cumsum(u, { axis: 0 }),
        (g) => c.flip(c.cumsum(c.flip(g, { axis: 0 }), { axis: 0 }), { axis: 0 }),
      )(x),
    ),
  customVjp: (x, y) => scaledSine(x, y),
  "batched customVjp": c.vmap(scaledSine),
};

export const CASES: readonly Case[] = [
  ...elementwise("neg abs sign floor ceil round trunc exp expm1 sin cos atan sinh cosh tanh asinh erf", 1, REAL),
  ...elementwise("sqrt cbrt log log1p log2 log10 lgamma", 1, POSITIVE),
  { name: "erfc", f: c.special.erfc, arity: 1, domain: REAL, broadcasts: true },
  ...elementwise("tan asin acos atanh", 1, [-0.9, 0.9]),
  ...elementwise("acosh", 1, [1.1, 4]),
  ...elementwise("lgamma", 1, [-2.9, -2.1]),
  ...elementwise("add sub mul maximum minimum atan2 hypot logaddexp", 2, REAL),
  ...elementwise("div pow mod floorDiv", 2, POSITIVE),
  ...Object.entries(STRUCTURED).map(([name, f]) => ({
    name,
    f,
    arity: f.length || 2,
    domain: REAL,
    broadcasts: false,
  })),
];
