import * as ct from "cotangent";
import { describe, expect, test } from "vitest";
import { planMemory } from "../../compiler/lower/index.js";
import { bytesMoved, planOf } from "./traffic.js";

const { add, arange, at, cond, dynamicSlice, dynamicUpdateSlice, foriLoop, grad, greater, jit, jvp, mul } = ct;
const { reshape, scan, slice, stack, sub, sum, take, tanh, vmap, where, zerosLike } = ct;

const get = (x, ...indices) => at(x, ...indices).get();
const next = (y, d, i) => tanh(add(mul(0.9, get(y, sub(i, 1))), get(d, i)));
const filled = (step) => (d) => sum(foriLoop(1, d.shape[0], (i, y) => step(i, y, d), zerosLike(d)));

/** Each takes `d`, whose first axis sets the number of steps. */
const FAMILY = {
  "a row and then its element": [
    [],
    (d) =>
      sum(
        foriLoop(
          1,
          d.shape[0],
          (i, y) => at(y, 1, i).set(tanh(add(get(get(y, 1), sub(i, 1)), get(d, i)))),
          stack([d, d]),
        ),
      ),
  ],
  "where between two updates": [
    [],
    filled((i, y, d) => where(greater(get(d, i), 0), at(y, i).set(next(y, d, i)), at(y, i).add(get(d, i)))),
  ],
  "a write through a reshape": [
    [],
    filled((i, y, d) => reshape(at(reshape(y, [-1, 2]), ct.floorDiv(i, 2), 0).set(next(y, d, i)), [-1])),
  ],
  set: [[], filled((i, y, d) => at(y, i).set(next(y, d, i)))],
  add: [[], filled((i, y, d) => at(y, i).add(next(y, d, i)))],
  max: [[], filled((i, y, d) => at(y, i).max(next(y, d, i)))],
  min: [[3], filled((i, y, d) => at(y, i).min(next(y, d, i)))],
  rows: [[3], filled((i, y, d) => at(y, i).set(next(y, d, i)))],
  "elements of a matrix": [[3], filled((i, y, d) => at(y, i, 1).set(tanh(add(get(y, sub(i, 1), 1), get(d, i, 2)))))],
  "two writes": [
    [],
    filled((i, y, d) => ((z) => at(z, sub(i, 1)).add(mul(0.1, get(z, i))))(at(y, i).set(next(y, d, i)))),
  ],
  "a list of indices": [[], filled((i, y, d) => at(y, stack([i, sub(i, 1), i])).set(next(y, d, i)))],
  "a read of the old array after the write": [
    [],
    (d) =>
      foriLoop(
        1,
        d.shape[0],
        (i, [y, total]) => [at(y, i).set(next(y, d, i)), add(total, mul(get(y, sub(i, 1)), get(y, i)))],
        [d, 0],
      )[1],
  ],
  "a fixed slice of the carry": [[], filled((i, y, d) => at(y, i).set(mul(next(y, d, i), slice(y, 1))))],
  "a flat read of a matrix": [[3], filled((i, y, d) => at(y, i).set(tanh(add(take(y, i), take(d, i)))))],
  "an array carried unchanged": [
    [],
    (d) =>
      sum(
        foriLoop(1, d.shape[0], (i, c) => ({ y: at(c.y, i).set(mul(next(c.y, c.d, i), get(c.d, 0))), d: c.d }), {
          y: d,
          d,
        }).y,
      ),
  ],
  dynamicUpdateSlice: [
    [],
    filled((i, y, d) =>
      dynamicUpdateSlice(y, tanh(add(dynamicSlice(y, [sub(i, 1)], [2]), dynamicSlice(d, [i], [2]))), [i]),
    ),
  ],
  scan: [
    [],
    (d) => {
      const step = (y, [i, x]) => [at(y, i).set(tanh(add(get(y, sub(i, 1)), x))), get(y, sub(i, 1))];
      return sum(add(...scan(step, zerosLike(d), [arange(d.shape[0]), d])));
    },
  ],
  nested: [[], filled((i, y, d) => foriLoop(0, 2, (j, z) => at(z, sub(i, j)).set(next(z, d, i)), y))],
  "an inner loop that only reads": [
    [],
    filled((i, y, d) =>
      at(y, i).set(tanh(foriLoop(1, 3, (j, total) => add(total, mul(get(y, sub(i, j)), get(d, j))), get(d, i)))),
    ),
  ],
  "inside cond": [
    [],
    filled((i, y, d) =>
      cond(
        greater(get(d, i), 0),
        (z) => at(z, i).set(next(z, d, i)),
        (z) => z,
        y,
      ),
    ),
  ],
  "both sides of cond": [
    [],
    filled((i, y, d) =>
      cond(
        greater(get(d, i), 0),
        () => at(y, i).set(next(y, d, i)),
        () => at(y, sub(i, 1)).add(get(d, i)),
      ),
    ),
  ],
  "cond for the value": [
    [],
    filled((i, y, d) =>
      at(y, i).set(
        cond(
          greater(get(d, i), 0),
          () => next(y, d, i),
          () => get(y, 0),
        ),
      ),
    ),
  ],
  "where between the updated array and the old": [
    [],
    filled((i, y, d) => where(greater(get(d, i), 0), at(y, i).set(next(y, d, i)), y)),
  ],
};

const STACKS = {
  value: [[], (f) => f],
  jvp: [[], (f) => (d) => jvp(f, [d], [d])],
  grad: [[], grad],
  "grad of grad": [[], (f) => grad((d) => sum(mul(d, grad(f)(d))))],
  vmap: [[2], vmap],
  "vmap of grad": [[2], (f) => vmap(grad(f))],
  "grad of vmap": [[2], (f) => grad((d) => sum(vmap(f)(d)))],
};

const input = (shape) => reshape(ct.sin(ct.astype(arange(shape.reduce((a, b) => a * b)), "float64")), shape);

describe.each(Object.entries(FAMILY))("an indexed loop: %s", (_, [row, f]) => {
  test.each(Object.entries(STACKS))(
    "%s moves and holds bytes in proportion to its length",
    (_name, [batch, transform]) => {
      const [small, large] = [500, 2000].map((n) => planOf(transform(f), [input([...batch, n, ...row])]));
      expect(bytesMoved(large.steps) / bytesMoved(small.steps)).toBeLessThan(4.1);
      expect(planMemory(large).peakBytes / planMemory(small).peakBytes).toBeLessThan(4.1);
    },
  );

  test("in place, it gives what the reference does, and leaves its argument alone", () => {
    const d = input([2, 24, ...row]);
    const before = d.dataSync();
    const both = vmap(ct.valueAndGrad(f));
    const [[value, gradient], [wantedValue, wantedGradient]] = ["wasm", "reference"].map((backend) =>
      jit(both, { backend })(d),
    );
    expect(ct.allclose(value, wantedValue, { rtol: 1e-12 })).toBe(true);
    expect(ct.allclose(gradient, wantedGradient, { rtol: 1e-12 })).toBe(true);
    const [one, direction, step] = [slice(d, 1), slice(d, 0), 1e-6];
    const slope = (f(add(one, mul(step, direction))).item() - f(sub(one, mul(step, direction))).item()) / (2 * step);
    expect(sum(mul(slice(gradient, 1), direction)).item()).toBeCloseTo(slope, 6);
    expect(ct.allclose(grad((x) => sum(vmap(f)(x)))(d), gradient, { rtol: 1e-12 })).toBe(true);
    expect(d.dataSync()).toEqual(before);
  });
});

test("the count does show a loop that touches the whole array at each step", () => {
  const f = filled((i, y, d) => at(mul(y, 0.5), i).set(next(y, d, i)));
  const [small, large] = [500, 2000].map((n) => bytesMoved(planOf(f, [input([n])]).steps));
  expect(large / small).toBeGreaterThan(15);
});

test("the gradient of a plain loop of slices touches the whole array a few times only", () => {
  const f = grad((d) => Array.from({ length: 100 }, (_, i) => tanh(slice(d, i))).reduce((a, b) => add(a, b)));
  const d = input([10_000]);
  expect(bytesMoved(planOf(f, [d]).steps)).toBeLessThan(8 * 8 * d.size);
  expect(ct.allclose(slice(f(d), [0, 100]), grad((x) => sum(tanh(x)))(slice(d, [0, 100])))).toBe(true);
});

test("a checkpointed body saves the elements that it reads, not the carry", () => {
  const gradientOf = (wrap) =>
    grad((d) =>
      sum(
        foriLoop(
          1,
          d.shape[0],
          wrap((i, y) => at(y, i).set(next(y, d, i))),
          d,
        ),
      ),
    );
  const [saving, plain] = [ct.checkpoint, (body) => body].map(gradientOf);
  const [small, large] = [500, 2000].map((n) => bytesMoved(planOf(saving, [input([n])]).steps));
  expect(large / small).toBeLessThan(4.1);
  expect(ct.allclose(saving(input([24])), plain(input([24])), { rtol: 1e-12 })).toBe(true);
});
