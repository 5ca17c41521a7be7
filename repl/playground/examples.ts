/** The programs in the example picker. Each ends with the expression that the tabs look at. */
import type { ViewName } from "./protocol.js";

export type Tab = "result" | ViewName;

export interface Example {
  readonly group: string;
  readonly title: string;
  /** The tab that opens with it. */
  readonly tab: Tab;
  readonly code: string;
}

const START = "Start here";
const PROBLEMS = "Five problems";
const SCIENCE = "Science";
const MORE = "More";

export const EXAMPLES: readonly Example[] = [
  {
    group: START,
    title: "A derivative",
    tab: "plot",
    code: `// Operators work on arrays here, and all of cotangent is in scope.
const wave = (x) => exp(-x * x / 8) * sin(2 * x);

// grad turns a function into its derivative.
const slope = grad(wave);
const both = (x) => ({ wave: wave(x), slope: slope(x) });

// The tabs look inside the last expression. Try Graph and Source.
both(1);
`,
  },
  {
    group: START,
    title: "Derivatives of derivatives",
    tab: "plot",
    code: `// A derivative is a function like any other, so grad applies again.
const first = grad(tanh);
const second = grad(first);
const third = grad(second);

// A call on one number is plotted around that number.
const family = (x) =>
  ({ tanh: tanh(x), first: first(x), second: second(x), third: third(x) });

family(0.5);
`,
  },
  {
    group: START,
    title: "Gradients for each example",
    tab: "source",
    code: `// Write the loss for one example.
const loss = (w: NDArray<[3]>, x: NDArray<[3]>, y: NDArray<[]>) =>
  (tanh(w @ x) - y) ** 2;

const w = array([0.5, -1, 0.25]);
const xs = random.normal(random.key(0), [8, 3]);
const ys = linspace(-1, 1, 8);

// vmap runs its gradient over the batch, with no loop.
vmap(grad(loss), { inAxes: [null, 0, 0] })(w, xs, ys);
`,
  },
  {
    group: PROBLEMS,
    title: "The whole Jacobian",
    tab: "plot",
    code: `// A network maps n points to n outputs. jacrev gives the derivative
// of every output by every coordinate. Its graph is the same size
// for any n, and the forward pass runs once.
const n = 32;
const [k1, k2, k3] = random.split(random.key(1), 3);
const hidden = random.normal(k1, [3, 16]);
const readout = random.normal(k2, [16]) / 4;

function network(points) {
  const h = tanh(points @ hidden);
  return nn.attention(h, h, h, { causal: true }) @ readout;
}

jacrev(network)(random.normal(k3, [n, 3]));
`,
  },
  {
    group: PROBLEMS,
    title: "Three uses, one derivative",
    tab: "plot",
    code: `// A spin glass: the sum of J[i,j,k] x[i] x[j] x[k], differentiated
// through one use of x only. The n³ products are never stored.
const n = 32;
const i = arange(n);
const J = cos((i[:, null, null] + i[:, null] + i) / 4);

const energy = (x, y, z) => einsum("ijk,i,j,k->", J, x, y, z);
const once = (x) => energy(x, stopGradient(x), stopGradient(x));
const thrice = (x) => energy(x, x, x);

// J is symmetric, so one use gives a third of the whole gradient.
const gradients = (x) =>
  ({ "one use": grad(once)(x), "all three": grad(thrice)(x) });

gradients(ones([n]));
`,
  },
  {
    group: PROBLEMS,
    title: "A mean over ranges",
    tab: "result",
    code: `// out[i] = mean(values[i, lo[i]:hi[i]]), with the ranges as data.
// Write it for one row, and map it. New ranges compile nothing.
function rangeMean(row, lo, hi) {
  const t = arange(row.shape[0])[:, null];
  const inside = lo <= t && t < hi;
  return sum(inside ? row : 0, { axis: 0 }) / (hi - lo);
}

const values = reshape(arange(200, { dtype: "float32" }), [4, 10, 5]);
const lo = array([2, 1, 0, 0], { dtype: "int32" });
const hi = array([4, 6, 3, 9], { dtype: "int32" });

jit(vmap(rangeMean))(values, lo, hi);
`,
  },
  {
    group: PROBLEMS,
    title: "The gradient of a gather",
    tab: "graph",
    code: `// The gradient of take is a scatter: dense, shaped like the table,
// and with repeated ids added up.
const i = arange(10);
const [data, ids] = [i ** 2, i % 2];

const loss = (w, data, ids) => sum((data - take(w, ids)) ** 2);

grad(loss)(array([1, 2]), data, ids);
`,
  },
  {
    group: PROBLEMS,
    title: "A loop that fills an array",
    tab: "source",
    code: `// Each element comes from the one before it. The loop is compiled,
// not unrolled, and its gradient takes linear time and memory.
const n = 100_000;

function energy(kicks) {
  const step = (i, y) => at(y, i).set(0.999 * y[i - 1] + kicks[i]);
  return mean(foriLoop(1, n, step, zeros([n])) ** 2);
}

// How much each of the kicks matters.
grad(energy)(random.normal(random.key(0), [n]));
`,
  },
  {
    group: SCIENCE,
    title: "Filter noise with an FFT",
    tab: "plot",
    code: `// Two tones in noise. Keep the frequencies that stand out.
const t = arange(256) / 256;
const tones = sin(2 * pi * 3 * t) + sin(2 * pi * 11 * t) / 2;
const noisy = tones + random.normal(random.key(0), [256]) / 2;

function filter(signal) {
  const spectrum = fft.rfft(signal);
  const isLoud = abs(spectrum) > max(abs(spectrum)) / 4;
  return { signal, filtered: fft.irfft(isLoud ? spectrum : 0) };
}

filter(noisy);
`,
  },
  {
    group: SCIENCE,
    title: "Fit an ODE to data",
    tab: "plot",
    code: `// Find a pendulum's gravity and friction from noisy angles.
// The fit differentiates through the solver.
const ts = linspace(0, 6, 120);

function swing({ gravity, friction }) {
  const rates = (t, [angle, speed]) =>
    [speed, -gravity * sin(angle) - friction * speed];
  return ode.solve(rates, [1, 0], ts).ys[0];
}

const noise = random.normal(random.key(0), [120]) / 20;
const measured = swing({ gravity: 9.8, friction: 0.5 }) + noise;

const guess = { gravity: 8, friction: 1 };
const fit = await optim.leastSquares((p) => swing(p) - measured, guess);
console.log(fit.x);

const compare = (p) => ({ measured, fitted: swing(p) });
compare(fit.x);
`,
  },
  {
    group: MORE,
    title: "Train a small network",
    tab: "plot",
    code: `// Fit sin(3x) with one hidden layer and Adam.
const x = linspace(-2, 2, 128)[:, null];
const target = sin(3 * x[:, 0]);

const [k1, k2] = random.split(random.key(0), 2);
let params = {
  w: random.normal(k1, [1, 32]) * 2,
  b: linspace(-3, 3, 32),
  v: random.normal(k2, [32]) / 8,
};
const predict = (p) => tanh(x @ p.w + p.b) @ p.v;
const loss = (p) => mean((predict(p) - target) ** 2);

const adam = optim.adam(0.02);
const step = jit((p, state) => adam.update(p, grad(loss)(p), state));

let state = adam.init(params);
const before = predict(params);
for (let i = 0; i <= 300; i++) {
  if (i % 100 === 0) console.log("step", i, "loss", loss(params));
  [params, state] = step(params, state);
}

({ target, before, after: predict(params) });
`,
  },
  {
    group: MORE,
    title: "The Hessian of a chain",
    tab: "plot",
    code: `// Beads on springs, with a weak pull between every pair.
function energy(x) {
  const stretch = x[1:] - x[:-1];
  const gaps = x[:, null] - x;
  return sum(stretch ** 2) / 2 + sum(cos(gaps)) / 16;
}

hessian(energy)(linspace(0, 12, 40));
`,
  },
  {
    group: SCIENCE,
    title: "A sparse Jacobian",
    tab: "plot",
    code: `// Two chemicals that react, and spread round a ring.
// The pattern is found from the graph.
const spread = (x) => roll(x, 1) + roll(x, -1) - 2 * x;

function rates([u, v]) {
  const reaction = u * u * v;
  return [1 - 4 * u + reaction + spread(u), 3 * u - reaction + spread(v)];
}

sparse.jacobian(rates)(ones([2, 24]));
`,
  },
  {
    group: MORE,
    title: "The Mandelbrot set",
    tab: "plot",
    code: `// Written for one point. vmap turns the loop into one that runs
// until every point has left or given up.
function escapeTime(a, b) {
  const isInside = ([x, y, n]) => x * x + y * y < 4 && n < 60;
  const step = ([x, y, n]) =>
    [x * x - y * y + a, 2 * x * y + b, n + 1];
  return sqrt(whileLoop(isInside, step, [a, b, array(0)])[2]);
}

const row = vmap(escapeTime, { inAxes: [0, null] });
const picture = vmap(row, { inAxes: [null, 0] });

const re = linspace(-2.1, 0.7, 256);
const im = linspace(-1.2, 1.2, 220);
picture(re, im);
`,
  },
];
