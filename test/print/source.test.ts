import * as cotangent from "cotangent";
import {
  add,
  arange,
  array,
  at,
  cond,
  customJvp,
  foriLoop,
  grad,
  greater,
  hessian,
  jacrev,
  jit,
  jvp,
  less,
  matmul,
  mul,
  neg,
  ones,
  primitive,
  round,
  sin,
  slice,
  sqrt,
  square,
  stopGradient,
  sum,
  tanh,
  toDot,
  toSource,
  vmap,
  where,
  whileLoop,
  type NDArray,
} from "cotangent";
import { execFileSync, spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { IMPORTABLE } from "../../transforms/print/term.js";
import { describeUnless } from "../support/requirement.js";
import { loadPrinted, viaSource } from "./printed.js";

const AWKWARD_KEYS = [
  '"); throw 1; ("',
  "a\nb",
  "\u2028throw 1",
  "*/",
  "\\N",
  "&lt;<b>",
  "__proto__",
  "sum",
  "class",
  "1st",
  "é",
];
const awkward = Object.fromEntries(AWKWARD_KEYS.map((key, i) => [key, array([i, 1])]));
const doubled = (t: typeof awkward) => cotangent.tree.map((x) => mul(x, 2), t);

describe("toSource", () => {
  test("reads as a person would write it", () => {
    const w = array([
      [1, 2],
      [3, 4],
      [5, 0.1],
    ]);
    const layer = (input: NDArray, bias: NDArray) => {
      const h = tanh(add(matmul(input, w), bias));
      return { h, first: slice(square(h), 0) };
    };
    expect(toSource(jit(layer))(ones([3]), ones([2])))
      .toBe(`import { add, array, matmul, slice, square, tanh } from "cotangent";

const data = array([[1, 2], [3, 4], [5, 0.1]]); // float32[3, 2]

// input: float32[3], bias: float32[2]
export default function layer(input, bias) {
  const a = tanh(add(matmul(input, data), bias)); // float32[2]
  return { first: slice(square(a), 0), h: a };
}
`);
  });

  test("keeps the user's names through transforms and patterns", () => {
    const loss = (params: { w: NDArray }, [u, v]: NDArray[]) => sum(mul(params.w, add(u, v)));
    const source = toSource(jit(vmap(grad(loss))))({ w: ones([2, 3]) }, [ones([2, 3]), ones([2, 3])]);
    expect(source).toContain("function vmapGradLoss(params, [u, v])");
    expect(
      toSource(
        hessian(function energy(q) {
          return sum(sin(q));
        }),
      )(ones([2])),
    ).toContain("function hessianEnergy(q)");
  });

  test("writes a loop as a loop, whatever its length", () => {
    const fill = (x: NDArray) => foriLoop(2, 100_000, (i, y) => at(y, i).set(x), ones([100_000]));
    expect(toSource(fill)(array(2))).toContain(
      "foriLoop(2, 100000, (i, carry) => at(carry, i).set(x), ones([100000]))",
    );
  });

  test("imports only what the package has", () => {
    expect(IMPORTABLE.filter((name) => !(name in cotangent))).toEqual([]);
  });

  test("keeps stopGradient, and zero stays zero", () => {
    const x = array([0, 4]);
    const halted = loadPrinted(toSource((v) => sum(mul(v, stopGradient(v))))(x));
    expect(grad(halted)(x).toArray()).toEqual([0, 4]);
    const slope = loadPrinted(toSource(grad((v) => sum(where(greater(v, 0), sqrt(v), 0))))(x));
    expect(slope(x).toArray()).toEqual([0, 0.25]);
    expect(jvp(slope, [x], [ones([2])])[1].toArray()).toEqual([0, -1 / 32]);
  });

  test("keeps plain numbers weak, and their dtypes", () => {
    const functions = [
      (x: NDArray) => x,
      grad((x) => mul(x, 2)),
      (x: NDArray) =>
        whileLoop(
          (v) => less(v, 9),
          (v) =>
            cond(
              greater(v, 1),
              () => mul(v, 2),
              () => add(v, 1),
            ),
          x,
        ),
      (x: NDArray) => mul(ones([2]), x),
      (x: NDArray) => add(arange(2), x),
      (x: NDArray) => where(greater(x, 0), x, neg(x)),
      (x: NDArray) => sin(cotangent.astype(x, "float32")),
    ] as ((x: unknown) => NDArray)[];
    for (const f of functions) {
      for (const x of [3, 0.1]) {
        const facts = (y: NDArray) => [y.toArray(), y.dtype, mul(y, ones([1])).dtype];
        expect(facts(viaSource(f)(x))).toEqual(facts(jit(f)(x as never)));
      }
    }
  });

  test("writes captured arrays exactly", () => {
    const captured = [
      array([0.1, -0, NaN, Infinity, -Infinity, 1e-45, 3.4e38, 1 / 3]),
      array([0.1, 1 / 3, 5e-324], { dtype: "float64" }),
      array([0, 2 ** 32 - 1], { dtype: "uint32" }),
      array([[true, false]]),
      array(-0),
      cotangent.zeros([0, 3], { dtype: "int32" }),
      sin(cotangent.reshape(arange(600), [2, 3, 100])),
    ];
    const facts = (x: NDArray) => [x.shape, x.dataSync()];
    expect(viaSource(() => captured)().map(facts)).toEqual(captured.map(facts));
  });

  test("leaves static arguments in their places", () => {
    const scaled = jit((axis: number, x: NDArray) => sum(x, { axis }), { staticArgnums: 0 });
    expect(viaSource(scaled)(1, ones([2, 3])).toArray()).toEqual([3, 3]);
  });

  test("says where a custom derivative is left out", () => {
    const straight = customJvp(round, ([x], [t]) => [round(x), t]);
    expect(toSource(straight)(ones([2]))).toContain('// The custom derivative of "round" is left out');
    expect(viaSource(grad(straight))(0.3).item()).toBe(1);
  });

  test("names from the user's code stay text", () => {
    const anonymous = (...args: [typeof awkward]) => doubled(...args);
    Object.defineProperty(anonymous, "name", { value: "x() {}; throw 1; function y" });
    for (const f of [doubled, anonymous]) {
      expect(JSON.stringify(viaSource(f)(awkward))).toBe(JSON.stringify(doubled(awkward)));
    }
    const shadowing = (mul: NDArray, primitive: NDArray) => cotangent.mul(mul, primitive);
    expect(viaSource(jacrev(shadowing))(array([2]), array([3])).toArray()).toEqual([[3]]);
  });

  test("prints a chain of 5,000 operations", () => {
    const chain = (x: NDArray) => Array.from({ length: 5000 }).reduce<NDArray>((y) => add(y, 1), x);
    expect(viaSource(chain)(array(0)).item()).toBe(5000);
  });
});

test("the primitive namespace refuses bad input", () => {
  expect(() => primitive.weak(ones([2]))).toThrow("primitive.weak: needs a float64 scalar, got float32[2]");
  expect(() => primitive.gather(ones([2]), [ones([2])], 0)).toThrow(cotangent.DTypeError);
  expect(() => primitive.pad(ones([2]), 0, { shape: [4], starts: [0], steps: [0] })).toThrow(cotangent.ShapeError);
  expect(() => primitive.pad(ones([2]), 0, { shape: [2], starts: [1], steps: [2] })).toThrow(cotangent.ShapeError);
});

describeUnless(spawnSync("dot", ["-V"]).error && "Graphviz is not on the PATH", "toDot", () => {
  const textsIn = (dot: string): string[] =>
    JSON.parse(execFileSync("dot", ["-Tjson"], { input: dot, encoding: "utf8" })).objects.flatMap(
      (node: { _ldraw_?: { text?: string }[] }) => node._ldraw_?.flatMap(({ text }) => text ?? []) ?? [],
    );

  test("draws operations with their types, and loops as boxes", () => {
    const texts = textsIn(toDot((start) => foriLoop(0, 3, (_, y) => mul(sin(y), 2), start))(ones([4])));
    expect(texts).toEqual(expect.arrayContaining(["start", "scan body", "sin", "mul(·, 2)", "float32[4]", "result"]));
  });

  test("names from the user's code stay text", () => {
    const texts = textsIn(toDot(doubled)(awkward));
    expect(texts).toEqual(
      expect.arrayContaining(['t["&lt;<b>"]', 't["\\\\N"]', 't["a\\nb"]', 't["\\"); throw 1; (\\""]']),
    );
  });
});
