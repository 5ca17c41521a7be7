/** Programs that the fuzzer found wrong, shrunken. */
import { add, array, cos, customJvp, dynamicUpdateSlice, foriLoop, grad, jit, mul, reshape } from "cotangent";
import { customVjp, floor, scan, sin, sum, tree, vjp, zerosLike, type NDArray } from "cotangent";
import { checkBackends, findNonFinite } from "cotangent/props";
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
