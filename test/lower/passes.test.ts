/** The rewrites that move less data. Each is held to its count of bytes or kernels, and to the plain result. */
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as ct from "cotangent";
import { allSteps, CPU_TARGET, loadsOf, planMemory } from "../../compiler/lower/index.js";
import { sizeOf } from "../../core/shape.js";
import { expectClose } from "../library/close.js";
import { bytesMoved, planOf } from "./traffic.js";

const { add, concatenate, exp, expandDims, grad, jit, logsumexp, matmul, mean, nn, ones, pad, random, roll } = ct;
const { scan, slice, square, sub, sum, tanh, variance, zeros } = ct;

const noise = (seed, ...shape) => random.normal(random.key(seed), shape);

function expectAsReference(f, args, tolerance) {
  expectClose(jit(f)(...args), jit(f, { backend: "reference" })(...args), tolerance);
}

describe("the gradient of a scan's weight", () => {
  const recurrent = (use) =>
    grad((w, h, xs) => sum(scan((state, x) => [tanh(add(matmul(state, use(w)), x)), state], h, xs)[1]));

  test.each([
    ["a batch", (w) => w, [3, 24]],
    ["one vector, by a transposed weight", (w) => w.T, [24]],
  ])("is one product after the loop, for %s", (_, use, shape) => {
    const args = [noise(0, 24, 24).mul(0.2), noise(1, ...shape), noise(2, 9, ...shape)];
    const loops = planOf(recurrent(use), args).steps.filter(({ kind }) => kind === "repeat");
    expect(allSteps(loops).filter(({ target }) => target?.buffer.size === 24 * 24)).toEqual([]);
    expectAsReference(recurrent(use), args, 1e-4);
  });

  test("stays in a loop that reads its running total, or whose factors would take too much room", () => {
    const step = (total, x) => add(total, ct.outer(x, x));
    expectAsReference(
      (xs) => scan((total, x) => [step(total, x), sum(total)], zeros([8, 8]), xs),
      [noise(0, 5, 8)],
      1e-4,
    );
    const long = (x) =>
      scan(([total, y]) => [[step(total, y), tanh(y)], null], [zeros([8, 8]), x], null, { length: 1e7 })[0];
    expect(planMemory(planOf(long, [ones([8])])).peakBytes).toBeLessThan(1e4);
  });
});

test("cheap work that several kernels read is done in the contraction that it follows", () => {
  const f = (a, b) => {
    const rest = sub(b, matmul(a, a));
    return [sum(rest, { axis: 0 }), sum(rest, { axis: 1 })];
  };
  expect(planOf(f, [ones([8, 8]), ones([8, 8])]).steps.map((step) => loadsOf(step).length)).toEqual([3, 1, 1]);
});

test.each(["sigmoid", "silu", "gelu"])("a loop keeps one residual of %s", (name) => {
  const f = grad((x) => sum(ct.foriLoop(0, 5, (_, y) => nn[name](y), x)));
  expect(planOf(f, [ones([8])]).steps.find(({ kind }) => kind === "repeat").writes).toHaveLength(1);
});

describe("a map of padded and concatenated arrays", () => {
  const stencils = {
    roll: (u) => [0, 1].flatMap((axis) => [1, -1].map((by) => roll(u, by, { axis }))).reduce((a, b) => add(a, b)),
    pad: (u) => {
      const wide = pad(u, 1);
      return [
        [0, 1],
        [2, 1],
        [1, 0],
        [1, 2],
      ]
        .map((starts) => slice(wide, ...starts.map((start) => [start, start + 128])))
        .reduce((a, b) => add(a, b));
    },
  };

  test.each(Object.entries(stencils))("is one pass, for a stencil by %s", (_, f) => {
    const { steps } = planOf(f, [ones([128, 128])]);
    expect(steps.reduce((points, { extents }) => points + sizeOf(extents), 0)).toBe(128 * 128);
  });

  test("agrees with the reference, however they nest and whether or not it is a loop's carry", () => {
    const shifts = [
      (u, by, axis) => roll(u, by, { axis }),
      (u, by, axis) =>
        slice(
          pad(
            u,
            [0, 1].map((i) => (i === axis ? [by, 0] : [0, 0])),
            { value: 0.5 },
          ),
          [0, 96],
          [0, 100],
        ),
      (u, by) => concatenate([tanh(slice(u, [0, by])), slice(u, [by, null])]),
      (u) => ct.flip(u),
      (u) => u.mul(sum(u, { axis: 0 }).mul(0.01)),
    ];
    const term = fc.array(fc.tuple(fc.constantFrom(...shifts), fc.integer({ min: 1, max: 3 }), fc.nat(1)), {
      maxLength: 2,
    });
    const agrees = (terms) => {
      const f = (u) =>
        terms.map((moves) => moves.reduce((x, [move, ...rest]) => move(x, ...rest), u)).reduce((a, b) => sub(a, b));
      expectAsReference((u) => ct.foriLoop(0, 2, (_, x) => tanh(f(x)), u), [noise(0, 96, 100)], 1e-4);
    };
    fc.assert(fc.property(fc.array(term, { minLength: 1, maxLength: 3 }), agrees), { seed: 14, numRuns: 15 });
  });
});

describe("a chain of kernels over large arrays", () => {
  const pairwise = grad((x) => sum(exp(sum(square(sub(expandDims(x, 1), x)), { axis: 2 }).neg())));

  const similarities = grad((x) => sum(logsumexp(matmul(x, x.T), { axis: 1 })));

  test.each(["cache", "memory"])("stores no pairs for a pairwise gradient, when tiled for %s", (tilesFor) => {
    const n = 20_000;
    for (const f of [pairwise, similarities]) {
      const { peakBytes } = planMemory(planOf(f, [ones([n, 3])], { ...CPU_TARGET, tilesFor }));
      expect(peakBytes).toBeLessThan((4 * n * n) / (tilesFor === "cache" ? 100 : 50));
    }
  });

  test("is left whole where that would save a GPU no memory", () => {
    const { steps } = planOf((x) => nn.softmax(x), [ones([4096, 4096])], { ...CPU_TARGET, tilesFor: "memory" });
    expect(steps.map(({ kind }) => kind)).not.toContain("repeat");
  });

  test("may end in a tile of one row", () => {
    const [a, b] = [noise(0, 13 * 256 + 1, 8), noise(1, 2048, 8)];
    const f = (x, y) => matmul(tanh(matmul(x, y.T)), y).div(100);
    expect(planOf(f, [a, b]).steps.map(({ kind }) => kind)).toContain("repeat");
    expectClose(jit(f)(a, b), f(a, b), 1e-4);
  });

  test.each([
    ["softmax", (x) => nn.softmax(x)],
    ["logsumexp", (x) => logsumexp(x, { axis: 1 })],
    ["mean and variance", (x) => [mean(x, { axis: 1 }), variance(x, { axis: 1 })]],
  ])("walks the input of %s once, a tile at a time", (_, f) => {
    const plan = planOf(f, [ones([2048, 2048])]);
    const readers = plan.steps.filter((step) =>
      allSteps([step]).some((each) => each.target && loadsOf(each).some(({ buffer }) => buffer === plan.inputs[0])),
    );
    expect(readers.map(({ kind }) => kind)).toEqual(["repeat"]);
    expect(bytesMoved(readers[0].body)).toBeLessThan(
      bytesMoved(planOf(f, [ones([2048, 2048])], { ...CPU_TARGET, tilesFor: undefined }).steps) / 3,
    );
  });

  // Called eagerly, each operation runs alone. The extents are prime, so a short tile is left over.
  test.each([
    ["columns", (x) => [exp(sub(x, x.max({ axis: 0 }))).sum({ axis: 0 }), x.min()]],
    [
      "both axes in turn",
      (x) => sub(sub(x, mean(x, { axis: 1, keepDims: true })), mean(square(x), { axis: 0 })).max({ axis: 1 }),
    ],
    [
      "a triangle, and products",
      (x) => {
        const [w, weights] = [slice(x, [0, 2]).T, ct.tril(tanh(x))];
        return [
          matmul(weights, w),
          matmul(weights.T, slice(x, [], [0, 2])),
          ct.cumsum(weights, { axis: 1 }).slice([], -1),
        ].map((y) => y.div(100));
      },
    ],
  ])("gives the plain result, by %s", (_, f) => {
    const x = noise(0, 1801, 1811);
    expect(planOf(f, [x]).steps.map(({ kind }) => kind)).toContain("repeat");
    expectClose(jit(f)(x), f(x), 1e-3);
  });
});
