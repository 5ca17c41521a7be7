/** Programs that the fuzzer found wrong, shrunken. */
import { add, array, cos, customJvp, dynamicUpdateSlice, foriLoop, grad, jit, mul, reshape } from "cotangent";
import { scan, sin, sum, tree, type NDArray } from "cotangent";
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
