/** Updates in place: every version stays whole, and an update costs its own elements. */
import * as ct from "cotangent";
import fc from "fast-check";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { Heap } from "../../backends/wasm/runtime/heap.js";
import { HostStorage } from "../../core/tensor.js";

const [ROWS, WIDTH] = [1024, 8];
const SIZE = ROWS * WIDTH;
const int = (value) => ct.array(value, { dtype: "int32" });
const start = () => ct.reshape(ct.arange(SIZE, { dtype: "float32" }), [ROWS, WIDTH]);

const fillRow = (plain, row, f) => {
  for (let at = row * WIDTH; at < (row + 1) * WIDTH; at++) plain[at] = f(plain[at]);
};
const addToRows = (plain, first, count, value) => {
  for (let k = 0; k < count; k++) fillRow(plain, (first + 3 * k) % ROWS, (old) => old + value);
};
const strided = (i, k) => ct.mod(ct.add(i, ct.mul(3, k)), ROWS);

/** Each is an update of `x` at row `i` by `v`, and the same on a plain copy. */
const UPDATES = {
  element: [(x, i, v) => ct.at(x, i, 2).set(v), (plain, i, v) => (plain[i * WIDTH + 2] = v)],
  row: [(x, i, v) => ct.at(x, i).set(v), (plain, i, v) => fillRow(plain, i, () => v)],
  min: [(x, i, v) => ct.at(x, i).min(v), (plain, i, v) => fillRow(plain, i, (old) => Math.min(old, v))],
  max: [(x, i, v) => ct.at(x, i).max(v), (plain, i, v) => fillRow(plain, i, (old) => Math.max(old, v))],
  "one row twice, and one out of range": [
    (x, i, v) => ct.at(x, [i, ct.add(i, ROWS), ct.sub(i, ROWS)]).add(v),
    (plain, i, v) => fillRow(plain, i, (old) => old + 2 * v),
  ],
  window: [
    (x, i, v) => ct.dynamicUpdateSlice(x, ct.broadcastTo(v, [2, 3]), [i, 1]),
    (plain, i, v) => [0, 1].forEach((k) => plain.subarray((Math.min(i, ROWS - 2) + k) * WIDTH).fill(v, 1, 4)),
  ],
  "through a reshape": [
    (x, i, v) => ct.reshape(ct.at(ct.reshape(x, [SIZE]), i).add(v), [ROWS, WIDTH]),
    (plain, i, v) => (plain[i] += v),
  ],
  "a row, then an element of it, from the old version": [
    (x, i, v) => ct.at(ct.at(x, i).set(v), i, 0).add(ct.at(x, i, 1).get()),
    (plain, i, v) => {
      const old = plain[i * WIDTH + 1];
      fillRow(plain, i, () => v);
      plain[i * WIDTH] += old;
    },
  ],
  "written, then read": [
    (x, i, v) => {
      const written = ct.at(x, i).set(v);
      return ct.at(written, 0, 0).set(ct.sum(ct.at(written, i).get()));
    },
    (plain, i, v) => (fillRow(plain, i, () => v), (plain[0] = WIDTH * v)),
  ],
  "in a branch": [
    (x, i, v) =>
      ct.cond(
        ct.greater(v, 0),
        (y) => ct.at(y, i).set(v),
        (y) => y,
        x,
      ),
    (plain, i, v) => v > 0 && fillRow(plain, i, () => v),
  ],
  "in a short loop": [
    (x, i, v) => ct.foriLoop(0, 5, (k, y) => ct.at(y, strided(i, k)).add(v), x),
    (plain, i, v) => addToRows(plain, i, 5, v),
  ],
  "in a loop of computed length": [
    (x, i, v) =>
      ct.whileLoop(
        ([k]) => ct.less(k, ct.mod(i, 4)),
        ([k, y]) => [ct.add(k, 1), ct.at(y, strided(i, k)).add(v)],
        [int(0), x],
      )[1],
    (plain, i, v) => addToRows(plain, i, i % 4, v),
  ],
};

/** How many elements of whole arrays are copied while `work` runs. */
function elementsCopied(work) {
  const spies = [vi.spyOn(Object.getPrototypeOf(Float32Array.prototype), "slice"), vi.spyOn(Heap.prototype, "read")];
  const uploads = vi.spyOn(Heap.prototype, "write");
  work();
  const copies = spies.flatMap(({ mock }) => mock.results.map(({ value }) => value));
  const total = [...copies, ...uploads.mock.calls.map((call) => call[2])].reduce((sum, { length }) => sum + length, 0);
  vi.restoreAllMocks();
  return total;
}

afterEach(() => vi.restoreAllMocks());

describe.each(["reference", "wasm"])("on %s", (backend) => {
  const before = ct.currentBackend();
  beforeAll(() => ct.useBackend(backend));
  afterAll(() => ct.useBackend(before));

  const forms = Object.values(UPDATES).flatMap(([f, plain]) => [f, ct.jit(f)].map((update) => ({ update, plain })));

  test("versions that are held, read and branched from at random agree with plain copies", () => {
    const difference = ct.jit((a, b) => ct.sum(ct.abs(ct.sub(a, b)), { axis: 1 }));
    const rowOf = ct.jit((x, i) => ct.at(x, i).get());
    const arbAge = fc.oneof({ weight: 3, arbitrary: fc.constant(0) }, fc.nat(3), fc.nat(200));
    const arbStep = fc.record({
      action: fc.nat(forms.length + 5),
      ages: fc.tuple(arbAge, arbAge),
      row: fc.oneof(fc.nat(5), fc.nat(ROWS - 1)),
      value: fc.integer({ min: -9, max: 9 }),
    });
    const property = fc.property(fc.array(arbStep, { minLength: 100, maxLength: 250 }), (steps) => {
      const versions = [[start(), start().dataSync()]];
      const expectWhole = ([x, plain]) => expect(x.dataSync().every((element, i) => element === plain[i])).toBe(true);
      for (const { action, ages, row, value } of steps) {
        const [[x, plain], [y, other]] = ages.map((age) => versions.at(-1 - (age % versions.length)));
        const expected = plain.slice(row * WIDTH, (row + 1) * WIDTH);
        const read = [() => ct.at(x, row).get(), () => ct.slice(x, row), () => rowOf(x, int(row))][
          action - forms.length
        ];
        if (action < forms.length) {
          const copy = plain.slice();
          forms[action].plain(copy, row, value);
          versions.push([forms[action].update(x, int(row), ct.array(value)), copy]);
        } else if (read) {
          expect(read().dataSync()).toEqual(expected);
        } else if (action % 2 === 0) {
          const total = expected.reduce((sum, element, i) => sum + Math.abs(element - other[row * WIDTH + i]), 0);
          expect(difference(x, y).dataSync()[row]).toBe(total);
        } else {
          expectWhole([x, plain]);
        }
      }
      versions.forEach(expectWhole);
    });
    fc.assert(property, { seed: 5, numRuns: 6, endOnFailure: true });
  });

  test.each(Object.keys(UPDATES))("an update costs its own elements: %s", (name) => {
    const [f] = UPDATES[name];
    for (const update of [f, ct.jit(f)]) {
      const first = ct.zeros([ROWS * 16, WIDTH]);
      const fits = name !== "through a reshape";
      let x = fits ? first : start();
      const step = (i) => (x = update(x, int(i), ct.array(i - 3)));
      step(3);
      step(7);
      const old = x;
      const copied = elementsCopied(() => {
        for (let i = 0; i < 8; i++) step(i);
        for (let i = 0; i < 8; i++) update(old, int(i), ct.array(1));
      });
      expect(copied).toBeLessThan(x.size / 4);
    }
  });

  test("one array may be passed as several arguments", () => {
    const both = ct.jit((a, b, c, i) => [
      ct.at(a, i).set(-1),
      ct.at(b, i).add(ct.at(c, i).get()),
      ct.sum(c, { axis: 0 }),
    ]);
    const x = ct.at(ct.ones([ROWS, WIDTH]), 0).set(1);
    const [a, b, sums] = both(x, x, x, int(4));
    expect([a, b, x].map((y) => ct.at(y, 4, 0).get().item())).toEqual([-1, 2, 1]);
    expect(sums.toArray()[0]).toBe(ROWS);
  });

  test("an update that is only read leaves no trace", () => {
    const total = ct.jit((x, i) => ct.sum(ct.at(x, i).set(0)));
    const x = ct.ones([ROWS, WIDTH]);
    expect([1, 2].map((i) => total(x, int(i)).item())).toEqual([SIZE - WIDTH, SIZE - WIDTH]);
    expect(ct.sum(x).item()).toBe(SIZE);
  });

  test.each(["float16", "int8", "bool", "complex64"])("versions of %s stay whole", (dtype) => {
    const write = (x, i) => ct.at(x, i).set(ct.ones([WIDTH], { dtype }));
    for (const update of [write, ct.jit(write)]) {
      const versions = [ct.zeros([ROWS, WIDTH], { dtype })];
      for (let i = 0; i < 3; i++) versions.push(update(versions[i], i));
      expect(versions.map((x) => x.dataSync().filter(Boolean).length / WIDTH)).toEqual([0, 1, 2, 3]);
    }
  });

  test("a loop may outrun its journal, and then the journal's successor", () => {
    const mark = ct.jit((x, count) => ct.foriLoop(0, count, (k, y) => ct.at(y, k).add(1), x));
    const x = ct.zeros([30_000]);
    const counts = [3, 64, 65, 1500, 2];
    expect(counts.map((count) => ct.sum(mark(x, int(count))).item())).toEqual(counts);
    expect(ct.sum(x).item()).toBe(0);
  });
});

test("the native backend, which works on the typed arrays themselves, puts an argument back", () => {
  const names = ["one row twice, and one out of range", "in a loop of computed length"];
  const f = (x, i, v) => names.reduce((y, name) => UPDATES[name][0](y, i, v), x);
  const [native, reference] = ["native", "reference"].map((backend) => {
    const [update, versions] = [ct.jit(f, { backend }), [start()]];
    for (const [from, i] of [0, 1, 2, 1, 0].entries()) versions.push(update(versions[i], int(from + 2), ct.array(3)));
    return versions.map((x) => x.dataSync().join());
  });
  expect(native).toEqual(reference);
  expect(native[0]).toBe(start().dataSync().join());
});

describe("old versions", () => {
  const size = 2 ** 16;
  const updated = (x, i) => x.updated({ starts: [i % size], values: Float32Array.of(i + 1) });
  const read = (x, i) => (x.reroot(), x.peek()[i]);
  function history(steps) {
    const versions = [new HostStorage(new Float32Array(size))];
    for (let i = 0; i < steps; i++) versions.push(updated(versions[i], i));
    return versions;
  }

  test("never write to the typed array that they began with", () => {
    const elements = new Float32Array(size);
    updated(new HostStorage(elements), 0);
    expect(elements[0]).toBe(0);
  });

  test("hold a bounded part of what came after them, and are read and branched from without a copy each", () => {
    const versions = history(10_000);
    // Versions that share a typed array are those that keep each other's patches.
    const trees = new Set(versions.map((x) => (x.reroot(), x.peek())));
    expect(trees.size).toBeGreaterThan(8);
    expect(trees.size).toBeLessThan(16);
    const copied = elementsCopied(() => {
      versions.forEach((x, i) => expect(read(updated(x, size - 1), i)).toBe(0));
    });
    expect(copied).toBeLessThan(16 * size);
  });

  test("that are read in turn with a far newer one part from it", () => {
    const [old, ...later] = history(500).slice(1);
    for (let i = 0; i < 50; i++) expect([read(old, 9), read(later.at(-1), 9)]).toEqual([0, 10]);
    const [mine, theirs] = [old, later.at(-1)].map((x) => (x.reroot(), x.peek()));
    expect(mine === theirs).toBe(false);
  });
});
