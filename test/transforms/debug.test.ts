import * as ct from "cotangent";
import { add, array, cond, debug, grad, greater, jit, less, mul, scan, sin, sum, vmap, whileLoop } from "cotangent";
import { afterEach, describe, expect, test, vi } from "vitest";

function printed(run) {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  run();
  const lines = log.mock.calls.map((args) => args.at(-1));
  log.mockRestore();
  return lines;
}

afterEach(() => vi.restoreAllMocks());

const show = (x) => debug.print("x", x);
const doubling = (x, options?) =>
  whileLoop(
    (y) => less(y, 5),
    (y) => mul(show(y), 2),
    x,
    options,
  );
const xs = array([1, -2, 3]);

describe("debug.print", () => {
  test.each([
    [
      "eagerly, a tree",
      () => debug.print("%d", { b: [1, null], a: array([1, 2]) }),
      ["%d: {a: [1. 2.], b: [1.0, null]}"],
    ],
    ["at each call of jit", () => [1, 2].map(jit(show)), ["x: 1.0", "x: 2.0"]],
    ["twice if asked twice", () => jit((x) => add(show(x), show(x)))(1), ["x: 1.0", "x: 1.0"]],
    ["nothing if its result is unused", () => jit((x) => (show(x), x))(1), []],
    [
      "at each step, though it is the same",
      () => jit((k) => ct.foriLoop(0, 2, (_, c) => add(c, show(k)), 0))(1),
      ["x: 1.0", "x: 1.0"],
    ],
    [
      "in the order of a reversed scan",
      () => scan((c, x) => [c, show(x)], 0, xs, { reverse: true }),
      ["x: 3.0", "x: -2.0", "x: 1.0"],
    ],
    ["for each example", () => vmap(show)(xs), ["x: 1.0", "x: -2.0", "x: 3.0"]],
    ["for each example of a chunk", () => vmap(show, { chunkSize: 2 })(xs), ["x: 1.0", "x: -2.0", "x: 3.0"]],
    [
      "only for examples that take the branch",
      () => vmap((x) => cond(greater(x, 0), show, sin, x))(xs),
      ["x: 1.0", "x: 3.0"],
    ],
    [
      "for no branch that none takes",
      () =>
        vmap((x) =>
          cond(
            greater(x, 9),
            () => show(array(7)),
            () => x,
          ),
        )(xs),
      [],
    ],
    ["only while an example runs", () => vmap((x) => doubling(x))(array([2, 3])), ["x: 2.0", "x: 3.0", "x: 4.0"]],
    ["under grad, where only the derivative is wanted", () => grad((x) => mul(show(x), 2))(3), ["x: 3.0"]],
    ["once under checkpoint", () => grad(ct.checkpoint((x) => sin(show(sin(x)))))(0), ["x: 0.0"]],
    [
      "once under two derivatives of a checkpoint",
      () => grad(grad(ct.checkpoint((x) => sin(show(sin(x))))))(0),
      ["x: 0.0"],
    ],
    ["once in a loop that is reversed", () => grad((x) => doubling(x, { maxSteps: 9 }))(2), ["x: 2.0", "x: 4.0"]],
    ["once in a loop that is linearized", () => ct.linearize((x) => doubling(x), [4])[1](1), ["x: 4.0"]],
    ["once for a Jacobian in chunks", () => ct.jacrev((x) => sin(show(x)), { chunkSize: 2 })(xs), ["x: [ 1. -2.  3.]"]],
    [
      "once for a Hessian in chunks",
      () => ct.hessian((x) => sum(sin(show(x))), { chunkSize: 1 })(xs),
      ["x: [ 1. -2.  3.]"],
    ],
    [
      "once for a loop in a Jacobian in chunks",
      () => ct.jacfwd((x) => ct.foriLoop(0, 1, (_, c) => sin(show(c)), x), { chunkSize: 1 })(xs),
      ["x: [ 1. -2.  3.]"],
    ],
  ])("prints %s", (_, run, lines) => expect(printed(run)).toEqual(lines));

  test("changes no value or derivative", () => {
    const f = (tap) => (x) => sum(scan((c, row) => [sin(tap(mul(c, row))), tap(c)], array(1), x)[1]);
    printed(() =>
      expect(ct.valueAndGrad(f(show))(xs).map(String)).toEqual(
        ct
          .valueAndGrad(f((x) => x))(xs)
          .map(String),
      ),
    );
  });
});

describe("debug.assert", () => {
  const positive = (x) => debug.assert(greater(x, 0), "not positive", x);
  const guarded = (x) => cond(less(x, -5), ct.neg, positive, x);

  test.each([
    ["eagerly", (x) => positive(x)],
    ["under jit", jit(positive)],
    ["under grad", grad((x) => mul(positive(x), 2))],
    ["under checkpoint", grad(ct.checkpoint((x) => mul(positive(x), 2)))],
    ["for one example", (x) => vmap(guarded)(array([1, x, -9]))],
    ["at one step", (x) => scan((c, row) => [add(c, guarded(row)), null], 0, array([1, x, -9]))],
    [
      "in a loop's test",
      (x) =>
        whileLoop(
          (y) => less(positive(y), 5),
          (y) => add(y, 1),
          x,
        ),
    ],
    [
      "in a loop that would never end",
      (x) =>
        whileLoop(
          (y) => less(y, 5),
          (y) => mul(positive(y), 2),
          x,
        ),
    ],
  ])("fails %s, and only when it should", (_, run) => {
    run(1);
    expect(() => run(-1)).toThrow(new ct.AssertionError("not positive"));
    run(2);
  });

  test("gives the message of the first to fail, and prints nothing after it", () => {
    const f = jit((x) => show(debug.assert(less(x, -9), "second", positive(show(x)))));
    expect(printed(() => expect(() => f(-1)).toThrow("not positive"))).toEqual(["x: -1.0"]);
  });

  test("survives in printed source", () => expect(ct.toSource(positive)(array(1))).toContain('"not positive"'));

  test.each([
    [() => debug.assert(xs, "m", xs), ct.ShapeError, "debug.assert: predicate should be a scalar"],
    [() => debug.print(xs, xs), ct.DTypeError, "debug.print: label should be a string"],
    [() => jit((x) => [x, debug.assert(true, "m", null)])(1), ct.TraceError, "would never run"],
  ])("bad input is refused: %#", (call, kind, message) => {
    expect(call).toThrow(kind);
    expect(call).toThrow(message);
  });
});
