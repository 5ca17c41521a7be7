import { describe, expect, test } from "vitest";
import { array, diag, DTypeError, eye, linalg, ones, pad, random, ShapeError, stack, zeros } from "cotangent";
import { foriLoop, grad, type NDArray } from "cotangent";
import { allSteps, planMemory } from "../../compiler/lower/index.js";
import { bytesMoved, planOf } from "../lower/traffic.js";
import { expectClose, numbersIn } from "./close.js";

const noise = (seed: number, ...shape: number[]): NDArray =>
  random.normal(random.key(seed), shape, { dtype: "float64" });
const square = (...entries: number[]): NDArray => array(entries).reshape([Math.sqrt(entries.length), -1]);

describe("luFactor", () => {
  test("gives LAPACK's pivots, ties included", () => {
    // From scipy.linalg.lu_factor. The second pivot is a tie between a row that was moved and one that was not.
    const [lu, pivots] = linalg.luFactor(square(0, 1, 5, 0, 1, 2, 2, 0, 1));
    expect(numbersIn([lu, pivots])).toEqual([2, 0, 1, 0, 1, 2, 0, 1, 3, 2, 1, 2]);
  });

  test("serves stacks of right-hand sides", () => {
    const [a, b] = [noise(0, 2, 5, 5), noise(1, 3, 1, 5, 2)];
    expectClose(linalg.luSolve(linalg.luFactor(a), b), linalg.solve(a, b), 1e-12);
  });

  test("a pivot out of range gives NaN", () => {
    expect(numbersIn(linalg.luSolve([eye(2), array([2, 1], { dtype: "int32" })], ones([2])))).toEqual([NaN, NaN]);
  });
});

describe("solveTridiagonal", () => {
  const dense = (below: NDArray, middle: NDArray, above: NDArray): NDArray => {
    const shifted = (x: NDArray): NDArray =>
      pad(diag(x), [
        [1, 0],
        [0, 1],
      ]);
    return diag(middle).add(shifted(below)).add(shifted(above).T);
  };

  test("pivots past a diagonal of zeros", () => {
    const [below, middle, above, b] = [noise(0, 7), zeros([8]), noise(1, 7), noise(2, 8, 3)];
    expectClose(dense(below, middle, above).matmul(linalg.solveTridiagonal(below, middle, above, b)), b, 1e-12);
  });

  test("broadcasts its diagonals", () => {
    const [side, middles, b] = [noise(0, 3), noise(1, 2, 4), noise(2, 4)];
    const each = [...middles].map((middle) => linalg.solve(dense(side, middle, side), b));
    expectClose(linalg.solveTridiagonal(side, middles, side, b), stack(each), 1e-12);
  });

  test("takes one equation, or none", () => {
    const none = zeros([0]);
    expect(numbersIn(linalg.solveTridiagonal(none, array([2]), none, array([6])))).toEqual([3]);
    expect(linalg.solveTridiagonal(none, none, none, none).shape).toEqual([0]);
  });
});

test("matrixPower keeps integers, and gives a stack of identities at 0", () => {
  const fibonacci = linalg.matrixPower(square(1, 1, 1, 0).astype("int32"), 45);
  expect([fibonacci.dtype, fibonacci.slice(0, 1).item()]).toEqual(["int32", 1134903170]);
  expectClose(linalg.matrixPower(ones([2, 3, 3]), 0), [eye(3), eye(3)], 0);
});

test("expm of a skew matrix is a rotation, and of one that is not finite NaN", () => {
  const [cos, sin] = [Math.cos(100), Math.sin(100)];
  expectClose(linalg.expm(square(0, 100, -100, 0).astype("float64")), [cos, sin, -sin, cos], 1e-13);
  expect(numbersIn(linalg.expm(square(Infinity, 0, 0, 1)))).toEqual([NaN, NaN, NaN, NaN]);
  expectClose(linalg.expm(zeros([2, 2])), eye(2), 0);
});

const any = (...shape: number[]): NDArray => ones(shape);

test.each<[() => unknown, typeof ShapeError | typeof DTypeError, string]>([
  [() => linalg.solveTridiagonal(any(3), any(3), any(3), any(3)), ShapeError, "a diagonal of 3 needs 2 entries below"],
  [() => linalg.solveTridiagonal(any(2), any(3), any(2), any(4)), ShapeError, "3 rows and the right-hand side 4"],
  [() => Reflect.apply(linalg.luSolve, null, [any(2, 2), any(2)]), DTypeError, "needs the [lu, pivots] of luFactor"],
  [() => linalg.luSolve([any(2, 2), any(2)], any(2)), DTypeError, "the pivots must be integers"],
  [() => linalg.luSolve([any(2, 2), any(3).astype("int32")], any(2)), ShapeError, "pivots of shape [3] do not fit"],
  [() => linalg.matrixPower(any(2, 2), 0.5), ShapeError, "linalg.matrixPower: n"],
  [() => linalg.matrixPower(any(2, 2).astype("int32"), -1), DTypeError, "the power -1 needs floats"],
  [() => linalg.expm(any(2, 3)), ShapeError, "linalg.expm: needs square matrices"],
])("bad call %# is refused", (call, kind, message) => {
  expect(call).toThrow(kind);
  expect(call).toThrow(message);
});

test("a loop of solves under grad factors its matrix once, and keeps it once", () => {
  const [n, steps] = [100, 600];
  const loss = (a: NDArray, start: NDArray): NDArray =>
    foriLoop(0, steps, (_, h: NDArray) => linalg.solve(a, h), start).sum();
  const plan = planOf(grad(loss), [eye(n), ones([n])]);
  expect(planMemory(plan).peakBytes).toBeLessThan(4 * (20 * n * n + 8 * steps * n));
  // A step only multiplies by vectors, and moves under half of what one factorisation would.
  const loops = plan.steps.filter((step) => step.kind === "repeat" && step.count === steps);
  expect(allSteps(loops).filter(({ kind }) => kind === "contract")).toEqual([]);
  expect(bytesMoved(loops)).toBeLessThan((steps * 4 * n ** 3) / 2);
});
