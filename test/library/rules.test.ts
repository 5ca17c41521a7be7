import { describe, expect, test } from "vitest";
import { array, DTypeError, grad, jit, ones, optim, scan, ShapeError, vmap, zeros, type NDArray } from "cotangent";
import { expectClose } from "./close.js";

const GRADIENTS = [1, -2, 0.5];

/** Where a parameter that starts at 1 ends after `GRADIENTS`. */
function trained({ init, update }: optim.Optimizer): NDArray {
  let params = { w: ones([], { dtype: "float64" }) };
  let state = init(params);
  for (const slope of GRADIENTS) [params, state] = update(params, { w: array(slope, { dtype: "float64" }) }, state);
  return params.w;
}

function adamByHand(rate: number, b1: number, b2: number, eps: number, decay: number): number {
  let [w, m, v] = [1, 0, 0];
  GRADIENTS.forEach((g, i) => {
    [m, v] = [b1 * m + (1 - b1) * g, b2 * v + (1 - b2) * g * g];
    w -= rate * (m / (1 - b1 ** (i + 1)) / (Math.sqrt(v / (1 - b2 ** (i + 1))) + eps) + decay * w);
  });
  return w;
}

test.each([
  ["sgd", optim.sgd(0.1), 1.05],
  ["momentum", optim.sgd(0.1, { momentum: 0.5 }), 1 - 0.1 * (1 - 1.5 - 0.25)],
  ["Nesterov's momentum", optim.sgd(0.1, { momentum: 0.5, nesterov: true }), 1 - 0.1 * (1.5 - 2.75 + 0.375)],
  ["a schedule", optim.sgd(optim.linearSchedule(1, 0, 2)), 1],
  ["adam", optim.adam(0.1), adamByHand(0.1, 0.9, 0.999, 1e-8, 0)],
  ["adam with no averaging", optim.adam(0.1, { b1: 0, b2: 0, eps: 0.5 }), adamByHand(0.1, 0, 0, 0.5, 0)],
  ["adamw", optim.adamw(0.1, { weightDecay: 0.3 }), adamByHand(0.1, 0.9, 0.999, 1e-8, 0.3)],
])("%s follows its formula", (_, optimizer, expected) => expectClose(trained(optimizer), [expected], 1e-13));

describe("inside transforms", () => {
  const loss = ({ w, b }: Record<"w" | "b", NDArray>): NDArray => w.sub(3).pow(2).sum().add(b.add(1).pow(2));

  function descend({ init, update }: optim.Optimizer, length: number): Record<"w" | "b", NDArray> {
    const start: Record<"w" | "b", NDArray> = { w: zeros([2]), b: zeros([], { dtype: "float64" }) };
    return scan(([params, state]) => [update(params, grad(loss)(params), state), null], [start, init(start)], null, {
      length,
    })[0][0];
  }

  test("scan carries the state, and each leaf keeps its dtype", () => {
    const { w, b } = jit(() => descend(optim.adam(optim.cosineDecaySchedule(0.3, 300)), 300))();
    expect([w.dtype, b.dtype]).toEqual(["float32", "float64"]);
    expectClose([w, b], [3, 3, -1], 1e-3);
  });

  test("the learning rate can be mapped and differentiated", () => {
    const after = (rate: NDArray): NDArray => descend(optim.sgd(rate), 1).w.slice(0);
    expectClose(vmap(after)(array([0.25, 0.5])), [1.5, 3], 0);
    expectClose(grad(after)(array(0.1)), [6], 0);
  });
});

test("plain numbers are parameters too, and stay weak", () => {
  const { init, update } = optim.adam(0.5);
  const [{ a }] = update({ a: 1 }, { a: 2 }, init({ a: 1 }));
  expectClose(a, [0.5], 1e-8);
  expect(ones([2]).mul(a).dtype).toBe("float32");
});

test("schedules", () => {
  const at = (schedule: (step: number) => NDArray): NDArray[] => [0, 5, 10, 20, 30, 99].map(schedule);
  expectClose(at(optim.linearSchedule(1, 3, 10)), [1, 2, 3, 3, 3, 3], 1e-6);
  expectClose(at(optim.exponentialDecay(8, 5, 0.5)), [8, 4, 2, 0.5, 0.125, 0], 1e-5);
  expectClose(at(optim.cosineDecaySchedule(2, 10, { alpha: 0.5 })), [2, 1.5, 1, 1, 1, 1], 1e-6);
  expectClose(at(optim.warmupCosineDecaySchedule(0, 4, 10, 30, { end: 2 })), [0, 2, 4, 3, 2, 2], 1e-6);
  expectClose(optim.warmupCosineDecaySchedule(0, 4, 0, 30)(0), [4], 0);
});

test("clipByGlobalNorm scales only what is too long, however long", () => {
  const clipped = (scale: number): unknown =>
    optim.clipByGlobalNorm({ a: array([3 * scale]), b: [array(4 * scale), zeros([0])] }, 1);
  expectClose([0, 0.1, 1, 1e30].map(clipped), [0, 0, 0.3, 0.4, 0.6, 0.8, 0.6, 0.8], 1e-6);
});

const params: Record<string, NDArray> = { w: ones([2]) };
const { init, update } = optim.adam(0.1);

test.each<[() => unknown, typeof ShapeError | typeof DTypeError, string]>([
  [() => optim.adam(NaN), DTypeError, "optim.adam: the learning rate must be 0 or more, got NaN"],
  [() => optim.sgd(ones([2])), ShapeError, "the learning rate must be a scalar"],
  [() => optim.adam(0.1, { b1: 1 }), DTypeError, "b1 must be at least 0 and less than 1"],
  [() => Reflect.apply(optim.adam, null, [0.1, { weightDecay: 1 }]), DTypeError, "unknown option"],
  [() => init({ n: ones([2], { dtype: "int32" }) }), DTypeError, "params.n should hold floats"],
  [() => update(params, { w: ones([1]) }, init(params)), ShapeError, "grads.w should be float32[2], but is float32[1]"],
  [() => update(params, { v: ones([2]) }, init(params)), ShapeError, "grads should be an object with keys"],
  [() => update(params, params, optim.sgd(1).init(params)), DTypeError, "the state from this optimiser's init"],
  [() => optim.warmupCosineDecaySchedule(0, 1, 10, 5), DTypeError, "steps must be greater than warmupSteps"],
])("bad call %# is refused", (call, kind, message) => {
  expect(call).toThrow(kind);
  expect(call).toThrow(message);
});

test("adam with no memory of squares forgets a large gradient whole", () => {
  const { init, update } = optim.adam(0.1, { b1: 0, b2: 0 });
  const [w, state] = update(ones([]), array(1000), init(ones([])));
  expectClose(update(w, array(0.01), state)[0], 0.8, 1e-6);
});
