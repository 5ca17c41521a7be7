import * as c from "cotangent";
import { arbArray, arbBroadcastShapes, arbProgram, arbShape, type Program } from "cotangent/props";
import "cotangent/props/vitest";
import { build } from "esbuild";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { allNodes, type Graph } from "../../core/graph.js";
import { SCALAR_FUNCTIONS } from "../../core/scalar.js";
import { traceExample } from "../../transforms/api/inspect.js";
import { forDerivatives } from "../../transforms/custom-rules.js";
import { FORWARD_RULES } from "../../transforms/forward/rules.js";

const seed = 1;

function smallest<T>(arbitrary: fc.Arbitrary<T>, fails: (value: T) => boolean): T {
  const { counterexample } = fc.check(
    fc.property(arbitrary, (value) => !fails(value)),
    { seed, numRuns: 1000 },
  );
  return counterexample![0];
}

const elementsOf = (arrays: readonly c.NDArray[]): number[] => arrays.flatMap((x) => [...x.dataSync()]);

describe("shapes", () => {
  it("keep to their limits, and reach them", () => {
    const shapes = fc.sample(arbShape({ minRank: 1, maxRank: 2, minSide: 0, maxSide: 2 }), { seed, numRuns: 300 });
    expect(new Set(shapes.map(String)).size).toBe(3 + 9);
    expect(smallest(arbShape(), (shape) => shape.includes(3))).toEqual([3]);
  });

  it("broadcast together, and differ in rank and in sides", () => {
    const lists = fc.sample(arbBroadcastShapes({ count: 3 }), { seed, numRuns: 100 });
    for (const shapes of lists) {
      const total = shapes.map((shape): c.NDArray => c.zeros(shape)).reduce((a, b) => c.add(a, b));
      expect(total.ndim).toBe(Math.max(...shapes.map(({ length }) => length)));
    }
    expect(lists.some(([a, b]) => a.length !== b.length)).toBe(true);
    expect(lists.some(([a, b]) => a.length === b.length && String(a) !== String(b))).toBe(true);
  });
});

describe("arrays", () => {
  it.each([
    ["float32", 0.1, 0.7],
    ["float32", 1e-20, 1e-19],
    ["float32", -1e30, 1e30],
    ["float64", -3, -0.5],
    ["int32", -2, 2],
    ["uint32", 0, 2 ** 32 - 1],
  ] as const)("of %s fill the domain from %d to %d", (dtype, min, max) => {
    const arrays = fc.sample(arbArray({ shape: [5], dtype, min, max, edges: true }), { seed, numRuns: 100 });
    const shares = elementsOf(arrays).map((x) => (x - min) / (max - min));
    expect(arrays[0].dtype).toBe(dtype);
    expect(shares.every((share) => share >= 0 && share <= 1)).toBe(true);
    expect(new Set(shares.map((share) => Math.round(4 * share))).size).toBe(5);
  });

  it("hold edge values only on request", () => {
    const drawn = (edges: boolean): number[] => elementsOf(fc.sample(arbArray({ edges }), { seed, numRuns: 100 }));
    expect(drawn(false).every((x) => Math.abs(x) <= 10)).toBe(true);
    expect(drawn(true)).toEqual(expect.arrayContaining([NaN, -Infinity, -0, 2 ** -149]));
  });

  it("shrink to one simple element, and print as code", () => {
    const x = smallest(arbArray(), (each) => each.dataSync().some((element) => element >= 3));
    expect(fc.stringify(x)).toBe('array([3], { shape: [], dtype: "float32" })');
  });

  it("refuse a domain with nothing in it", () => {
    expect(() => arbArray({ dtype: "int32", min: 0.2, max: 0.8 })).toThrow(c.DTypeError);
    expect(() => arbArray({ min: 1, max: 0 })).toThrow(c.DTypeError);
    expect(() => arbShape({ minRank: 3, maxRank: 1 })).toThrow(c.DTypeError);
    expect(() => arbProgram({ dtypes: ["int32"] })).toThrow(c.DTypeError);
  });
});

describe("programs", () => {
  const graphOf = ({ f, args }: Program): Graph => forDerivatives(2, () => traceExample("test", f, args))[1].graph;

  it("use every primitive, every elementwise function and every way of combining", () => {
    // Only the library makes a constant, and only lowering rounds to a half.
    const seen = new Set(["constant", "roundFloat16", "roundBfloat16"]);
    const note = (graph: Graph): void => {
      for (const { op } of allNodes(graph)) {
        seen.add(op.name).add("fn" in op ? op.fn : "combine" in op ? `${op.name} ${op.combine}` : op.name);
        if (op.name === "call" && typeof op.jvp === "object") note(op.jvp);
      }
    };

    const combinations = [
      ...["sum", "prod", "max", "min"].map((combine) => `reduce ${combine}`),
      ...["sum", "prod"].map((combine) => `cumulate ${combine}`),
      ...["set", "sum", "max", "min"].map((combine) => `scatter ${combine}`),
    ];
    const all = [...Object.keys(FORWARD_RULES), ...Object.keys(SCALAR_FUNCTIONS), ...combinations];
    const missing = (): string[] => all.filter((name) => !seen.has(name));
    for (let batch = 0; batch < 40 && missing().length > 0; batch++) {
      const programs = arbProgram(batch === 0 ? { dtypes: ["float32", "complex64"] } : {});
      fc.sample(programs, { seed: batch, numRuns: 25 }).forEach((program) => note(graphOf(program)));
    }
    expect(missing()).toEqual([]);
  });

  it("shrink to the statement that matters", () => {
    const program = smallest(arbProgram({ maxSteps: 30 }), (each) => String(each).includes("cumprod("));
    expect(String(program).match(/const v\d+ =/g)).toHaveLength(1);
    expect(program.args.map(({ size }) => size)).toEqual([1]);
  });

  it("print as code that gives the same results", () => {
    for (const program of fc.sample(arbProgram({ edges: true }), { seed, numRuns: 10 })) {
      const source = String(program).replace(/^import (.*) from "cotangent"/, "const $1 = cotangent");
      // oxlint-disable-next-line no-implied-eval
      const pasted: unknown = new Function("cotangent", `${source} return cotangent.jit(f)(...args);`)(c);
      expect(pasted).toEqual(c.jit(program.f)(...program.args));
    }
  });
});

it("importing cotangent loads neither fast-check nor vitest, and cotangent/props no vitest", async () => {
  const packagesOf = async (entry: string): Promise<string[]> => {
    const options = { bundle: true, write: false, metafile: true, format: "esm", packages: "external" } as const;
    const { metafile } = await build({ ...options, platform: "node", entryPoints: [entry] });
    const imports = Object.values(metafile.inputs).flatMap((input) => input.imports.map(({ path }) => path));
    return ["fast-check", "vitest"].filter((name) => imports.includes(name));
  };
  expect(await Promise.all(["index.ts", "props/index.ts"].map(packagesOf))).toEqual([[], ["fast-check"]]);
});
