import * as c from "cotangent";
import { array, sum, type NDArray } from "cotangent";
import { CheckError, checkBackends, checkVmap, verifyBackends, verifyVmap } from "cotangent/props";
import "cotangent/props/vitest";
import { describe, expect, it, vi } from "vitest";
import { wasmBackend } from "../../backends/wasm/index.js";
import { Graph } from "../../core/graph.js";
import { forgetPrograms } from "../../transforms/stage/stage.js";

const grid = c.linspace(-1, 2, 6).reshape([2, 3]);

describe("checkVmap", () => {
  it("takes trees, axes and arguments that are not arrays", async () => {
    const f = ({ x }: { x: NDArray }, name: "sin" | "cos", w: NDArray) => [c[name](x).mul(w), sum(w)];
    const options = { inAxes: [{ x: -1 }, null, null], outAxes: [1, null] };
    expect(await verifyVmap(f, [{ x: grid }, "sin", array([1, 2])], options)).toMatchObject({ right: { examples: 3 } });
  });

  it("names the example and the element where a function keeps state", async () => {
    let calls = 0;
    const verdict = await verifyVmap((x) => x.mul(array([1, ++calls, 1])), [grid]);
    expect(verdict).toMatchObject({ left: { example: 1, output: { path: "result", index: [1] } } });
    await expect(checkVmap((x) => x.add(++calls), [grid])).rejects.toThrow(CheckError);
  });

  it("passes on vmap's own errors", async () => {
    await expect(checkVmap(c.add, [grid, grid.T])).rejects.toThrow(/batch sizes 2 and 3/);
  });
});

describe("checkBackends", () => {
  const cancelling = (x: NDArray): NDArray => sum(x.sub(c.mean(x)));
  const noise = c.sin(c.astype(c.arange(999), "float32"));

  it("allows what rounding explains, unless a tolerance is given", async () => {
    expect(await verifyBackends(cancelling, [noise])).toMatchObject({ right: { checked: ["wasm"], excused: [] } });
    await expect(checkBackends(cancelling, [noise], { rtol: 1e-9 })).rejects.toThrow(CheckError);
  });

  it("names the backend, the element and the operation", async () => {
    const compile = wasmBackend.compile.bind(wasmBackend);
    const spy = vi.spyOn(wasmBackend, "compile").mockImplementation(({ inputs, nodes, outputs }) => {
      const swapped = nodes.map((node) =>
        node.op.name === "elementwise" && node.op.fn === "tanh"
          ? { ...node, op: { ...node.op, fn: "erf" as const } }
          : node,
      );
      return compile(new Graph(inputs, swapped, outputs));
    });
    try {
      const verdict = await verifyBackends((x) => ({ y: c.tanh(c.neg(x)) }), [array([0, 1, 9])], {
        backends: ["reference", "wasm"],
      });
      expect(verdict).toMatchObject({
        left: { backend: "wasm", output: { path: "result.y", index: [1] }, culprit: { operation: "tanh" } },
      });
    } finally {
      spy.mockRestore();
      forgetPrograms();
    }
  });

  it("refuses an unknown backend, and an empty list", async () => {
    // @ts-expect-error There is no such backend.
    await expect(checkBackends(c.sin, [1], { backends: ["cuda"] })).rejects.toThrow(c.BackendError);
    await expect(checkBackends(c.sin, [1], { backends: [] })).rejects.toThrow(c.DTypeError);
  });
});

it.each([checkVmap, checkBackends])("a function that returns nothing does not pass", async (check) => {
  await expect(check(() => {}, [grid])).rejects.toThrow(/returned no array/);
});

describe("the matchers", () => {
  it("run the checks, and fail with their reports", async () => {
    const wrong = c.customJvp(c.sin, ([x], [t]) => [c.sin(x), t]);
    await expect(c.tanh).toHaveCorrectGrads([grid], { order: 2 });
    await expect(c.tanh).toBatchLikeALoop([grid]);
    await expect(c.tanh).toAgreeOnBackends([grid]);
    await expect(wrong).not.toHaveCorrectGrads([grid]);
    await expect(expect(wrong).toHaveCorrectGrads([grid])).rejects.toThrow(/forward mode gives a wrong derivative/);
  });

  it("compare trees with arrays or plain lists", () => {
    const tree = { a: [array([1, NaN])], b: null };
    expect(tree).toBeAllClose({ a: [[1.000001, NaN]], b: null });
    expect(() => expect(tree).toBeAllClose({ a: [[1.1, NaN]], b: null })).toThrow("received.a[0] at [0] is 1, but");
    expect(tree).not.toBeAllClose({ a: [[1, NaN]] });
    expect(array([1, 1])).not.toBeAllClose(1);
    expect(array([Infinity])).not.toBeAllClose([-Infinity]);
    expect(grid).toHaveShape([2, 3]);
    expect(grid).not.toHaveShape([3, 2]);
  });

  it("make toEqual compare elements, shapes and dtypes", () => {
    expect(array([1, 2]).add(1)).toEqual(array([2, 3]));
    for (const other of [array([2, 4]), array([[2, 3]]), array([2, 3], { dtype: "float64" })]) {
      expect(array([2, 3])).not.toEqual(other);
    }
  });
});
