/** Programs that the fuzzer found wrong, shrunken. */
import { add, array, cos, customJvp, dynamicUpdateSlice, foriLoop, grad, jit, mul, reshape } from "cotangent";
import { customVjp, floor, scan, sin, sum, tree, vjp, zerosLike, type NDArray } from "cotangent";
import { all, broadcastTo, floorDiv, mean, sinh, variance } from "cotangent";
import { checkBackends, findNonFinite, verifyBackends } from "cotangent/props";
import "cotangent/props/vitest";
import { describe, expect, it } from "vitest";

describe.each(["reference", "wasm", "gpujs:cpu"] as const)("on %s", (backend) => {
  async function run(f: (...args: NDArray[]) => unknown, ...args: NDArray[]): Promise<NDArray[]> {
    const results = tree.leaves(jit(f, { backend })(...args)) as NDArray[];
    return Promise.all(results.map((result) => result.ready()));
  }

  it("a scan of one step inside a loop reads the row that is also its carry", async () => {
    const f = (x: NDArray) =>
      foriLoop(
        0,
        2,
        (_, [a, b]) => {
          const [[p, q], y] = scan(([u, v], row) => [[v, row], u], [b, a], reshape(b, [1]));
          return [q, sin(add(p, reshape(y, [])))];
        },
        [x, x],
      );
    expect(await run(f, array(1))).toBeAllClose([Math.sin(2), Math.sin(1 + Math.sin(2))]);
  });
});

it("a rule that calls a custom function may mention a traced value that it never reads", () => {
  const sine = customJvp(sin, ([x], [t]) => [sin(x), mul(t, cos(x))]);
  const f = (x: NDArray, y: NDArray): NDArray => {
    const overwrite = (patch: NDArray): NDArray => dynamicUpdateSlice(y, patch, [0]);
    return sum(customJvp(overwrite, ([patch], [t]) => [overwrite(patch), mul(t, sine(patch))])(x));
  };
  expect(grad(f, { argnums: [0, 1] })(array([1]), array([2]))).toBeAllClose([[Math.sin(1)], [0]]);
});

it("a rule that is traced late may pass a traced value through an inner transform, if it never reads it", () => {
  const total = customJvp(sum, ([x], [t]) => [total(x), sum(t)]);
  const f = (x: NDArray): NDArray => {
    const outer = sin(x);
    const double = (y: NDArray): NDArray => vjp((z) => [mul(z, 2), outer], [y])[1]([y, y])[0];
    return customJvp(double, ([y], [t]) => [double(y), mul(t, total(array([0.5, 1.5])))])(x);
  };
  expect(grad(f)(array(1))).toBeAllClose(2);
});

it("a customVjp may follow a rule whose tangent is zero", async () => {
  const steps = customJvp(floor, ([x]) => [floor(x), zerosLike(x)]);
  const sine = customVjp(sin, { forward: (x) => [sin(x), x], backward: (x, ct) => [mul(ct, cos(x))] });
  const [f, x] = [(y: NDArray): NDArray => add(y, sine(steps(y))), array(1.5)];
  expect(vjp(f, [x])[1](array(3))).toBeAllClose([3]);
  expect(findNonFinite(grad(f))(x)).toBeUndefined();
  await checkBackends(grad(f), [x]);
});

it("whether the variance of equal values is exactly 0 is a matter of rounding", async () => {
  const f = (x: NDArray): NDArray => all(variance(broadcastTo(mean(add(sinh(sin(x)), x)), [3])));
  const x = array([
    -1.5981, -0.7245, 1.4695, 1.8615, -0.7543, 1.3821, 1.2081, 0.0075, -0.7429, 1.0193, 1.4165, 0.8725, -0.7337,
    -1.5579, -1.6673, -0.9045,
  ]);
  expect(await verifyBackends(f, [x], { backends: ["wasm"] })).toMatchObject({ right: { checked: ["wasm"] } });
});

it.each(["reference", "wasm"] as const)("floorDiv of an infinity is NaN on %s, unless by 0", (backend) => {
  const quotients = jit((a, b) => floorDiv(a, b), { backend })(
    array([Infinity, -Infinity, Infinity, 1]),
    array([2, 2, 0, 0]),
  );
  expect(quotients.toArray()).toEqual([NaN, NaN, Infinity, Infinity]);
});

it.each(["reference", "wasm"] as const)("a sum of one term keeps the sign of a zero on %s", (backend) => {
  const totals = jit((x) => [sum(x), x.matmul(array([1])), sum(broadcastTo(x, [2]))], { backend })(array([-0]));
  expect(totals.map((total) => total.item())).toEqual([-0, -0, 0]);
});
