import { add, array, DTypeError, jit, mul, ones, ShapeError, sum, TraceError, tree, type NDArray } from "cotangent";
import {
  attempt,
  Eq,
  getApproxEq,
  getProductMonoid,
  getSumMonoid,
  matmul,
  read,
  Show,
  traverseTree,
} from "cotangent/fp";
import fc from "fast-check";
import { getApplicativeComposition } from "fp-ts/lib/Applicative.js";
import * as Const from "fp-ts/lib/Const.js";
import * as Either from "fp-ts/lib/Either.js";
import * as Identity from "fp-ts/lib/Identity.js";
import * as Option from "fp-ts/lib/Option.js";
import * as ReadonlyArray from "fp-ts/lib/ReadonlyArray.js";
import { describe, expect, test } from "vitest";

const holds = <T>(arbitrary: fc.Arbitrary<T>, law: (value: T) => boolean | void): void =>
  fc.assert(fc.property(arbitrary, law), { seed: 1, numRuns: 60 });

const shapes = fc.array(fc.integer({ min: 0, max: 2 }), { maxLength: 2 });
const arrays = (shape: number[], element: fc.Arbitrary<number>, dtype: "float32" | "float64" | "int32") => {
  const size = shape.reduce((product, extent) => product * extent, 1);
  return fc.array(element, { minLength: size, maxLength: size }).map((data): NDArray => array(data, { shape, dtype }));
};
const triples = (element: fc.Arbitrary<number>, dtype: "float32" | "float64" | "int32") =>
  shapes.chain((shape) =>
    fc.tuple(fc.constant(shape), ...[0, 1, 2].map(() => arrays(shape, element, dtype))),
  ) as fc.Arbitrary<[number[], NDArray, NDArray, NDArray]>;

// So few values that equal arrays are common.
const awkward = triples(fc.constantFrom(0, -0, NaN, Infinity), "float32");

describe("Eq", () => {
  test("is reflexive, symmetric and transitive", () => {
    holds(awkward, ([, a, b, c]) => {
      expect(Eq.equals(a, a)).toBe(true);
      expect(Eq.equals(a, b)).toBe(Eq.equals(b, a));
      if (Eq.equals(a, b)) expect(Eq.equals(a, c)).toBe(Eq.equals(b, c));
    });
  });

  test("tells shapes, dtypes and elements apart", () => {
    const others = [array([[1, 1]]), array(1), array([1, 1], { dtype: "int32" }), array([1, 2]), array([1, 1])];
    expect(others.map((other) => Eq.equals(array([1, 1]), other))).toEqual([false, false, false, false, true]);
  });
});

describe("getApproxEq", () => {
  const near = getApproxEq({ rtol: 0.5, atol: 0 });

  test("is reflexive and symmetric, and follows from Eq", () => {
    holds(fc.oneof(awkward, triples(fc.integer({ min: 1, max: 4 }), "float32")), ([, a, b]) => {
      expect(near.equals(a, a)).toBe(true);
      expect(near.equals(a, b)).toBe(near.equals(b, a));
      if (Eq.equals(a, b)) expect(near.equals(a, b)).toBe(true);
    });
  });

  test("keeps to its tolerance, and never broadcasts", () => {
    const others = [array([2]), array([2.1]), array([Infinity]), array(1)];
    expect(others.map((other) => near.equals(array([1]), other))).toEqual([true, false, false, false]);
    expect(() => getApproxEq({ rtol: -1 })).toThrow(DTypeError);
  });
});

describe.each([
  ["getSumMonoid", getSumMonoid, add],
  ["getProductMonoid", getProductMonoid, mul],
] as const)("%s", (_, monoidOf, operation) => {
  test.each([
    ["int32", fc.integer(), Eq],
    ["float64", fc.double({ min: 0.001, max: 1000, noNaN: true }), getApproxEq({ rtol: 1e-14, atol: 0 })],
  ] as const)("is associative on %s, with an exact identity", (dtype, element, eq) => {
    holds(triples(element, dtype), ([shape, a, b, c]) => {
      const { concat, empty } = monoidOf(shape, { dtype: a.dtype });
      expect(Eq.equals(concat(a, b), operation(a, b))).toBe(true);
      expect(eq.equals(concat(concat(a, b), c), concat(a, concat(b, c)))).toBe(true);
      expect(Eq.equals(concat(a, empty), a) && Eq.equals(concat(empty, a), a)).toBe(true);
    });
  });

  test("is float32 by default, even beside NaN and -0", () => {
    holds(awkward, ([shape, a]) => Eq.equals(monoidOf(shape).concat(a as never, monoidOf(shape).empty), a));
  });
});

test("Show prints as String does", () => {
  holds(awkward, ([, a]) => Show.show(a) === String(a));
});

describe("traverseTree", () => {
  const trees = fc.letrec((tie) => ({
    tree: fc.oneof(
      { maxDepth: 3 },
      fc.integer({ min: 0, max: 30 }),
      fc.constant(null),
      fc.array(tie("tree"), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom("b", "a", "c"), tie("tree"), { noNullPrototype: true }),
    ),
  })).tree;

  test("with no effect is the identity", () => {
    holds(trees, (t) => {
      expect(traverseTree(Identity.Applicative)((leaf) => leaf)(t)).toEqual(t);
    });
  });

  test("visits the leaves in order", () => {
    const collecting = Const.getApplicative(ReadonlyArray.getMonoid<unknown>());
    holds(trees, (t) => {
      expect(traverseTree(collecting)((leaf) => Const.make([leaf]))(t)).toEqual(tree.leaves(t));
    });
  });

  test("twice is once in the composed effect", () => {
    const f = (n: number) => (n === 30 ? Option.none : Option.some(n + 1));
    const g = (n: number) => (n % 7 === 0 ? Either.left(n) : Either.right(2 * n));
    const both = getApplicativeComposition(Option.Applicative, Either.Applicative);
    holds(trees, (t) => {
      const once = traverseTree(both as never)((n: number) => Option.map(g)(f(n)) as never)(t);
      expect(once).toEqual(Option.map(traverseTree(Either.Applicative)(g))(traverseTree(Option.Applicative)(f)(t)));
    });
  });

  test("takes 50,000 leaves", () => {
    const leaves = Array.from({ length: 50_000 }, (_, i) => i);
    expect(traverseTree(Option.Applicative)((n: number) => Option.some(n))(leaves)).toEqual(Option.some(leaves));
  });
});

describe("attempt", () => {
  const bare: NDArray = ones([2]);

  test("gives a function's result or its error", () => {
    expect(attempt(matmul(bare))(bare)).toEqual(Either.right(array(2)));
    expect(attempt(matmul(bare))(ones([3]))).toEqual(Either.left(expect.any(ShapeError)));
  });

  test("does not call a variadic function early", () => {
    let calls = 0;
    const total = attempt(jit((x: NDArray) => (calls++, sum(x))));
    expect(calls).toBe(0);
    expect(total(bare)).toEqual(Either.right(array(2)));
  });

  test("of a function with no parameters is an Either, worked out once", () => {
    let calls = 0;
    const outcome = attempt(() => ++calls);
    expect([Either.isRight(outcome), Either.toUnion(outcome), calls]).toEqual([true, 1, 1]);
    expect(Either.toUnion(attempt(() => matmul(bare)(ones([3]))))).toBeInstanceOf(ShapeError);
  });
});

test("read gives the elements, or the error", async () => {
  expect(await read(array([1, 2]))()).toEqual(Either.right(new Float32Array([1, 2])));
  let escaped!: NDArray;
  jit((x: NDArray) => (escaped = x))(ones([2]));
  expect(await read(escaped)()).toEqual(Either.left(expect.any(TraceError)));
});
