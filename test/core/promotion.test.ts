import { describe, expect, test } from "vitest";
import { contents, evaluate } from "./evaluate.js";

describe("two arrays meet in", () => {
  const table = {
    b: { b: "bool", i: "int32", u: "uint32", v: "float32", d: "float64" },
    i: { i: "int32", v: "float32", d: "float64" },
    u: { u: "uint32", v: "float32", d: "float64" },
    v: { v: "float32", d: "float64" },
  };
  const rows = Object.entries(table).flatMap(([x, row]) => Object.entries(row).map(([y, dtype]) => [dtype, x, y]));
  test.each(rows)("%s for %s and %s, in either order", (dtype, x, y) => {
    for (const call of ["add(X, Y)", "where(b, X, Y)", "concatenate([X, Y])", "dot(X, Y)", 'einsum("i,i", X, Y)']) {
      expect(contents(call.replace("X", x).replace("Y", y))[0]).toBe(dtype);
      expect(contents(call.replace("X", y).replace("Y", x))[0]).toBe(dtype);
    }
  });

  test("a float for int32 and uint32, when one is present", () => {
    expect(contents("stack([i, u, v])")[0]).toBe("float32");
  });
});

describe("a plain number", () => {
  test.each([
    ["add(v, 0.5)", "float32", [1.5, 2.5, 3.5]],
    ["mul(d, 0.1)", "float64", [0.1, 0.2, 3 * 0.1]],
    ["add(i, 1)", "int32", [1, 2, 3]],
    ["add(u, 1)", "uint32", [2, 3, 0]],
    ["add(b, 1)", "int32", [2, 1, 2]],
    ["add(i, 0.5)", "float32", [0.5, 1.5, 2.5]],
    ["mul(b, 0.5)", "float32", [0.5, 0, 0.5]],
    ["minimum(i, Infinity)", "float32", [0, 1, 2]],
    ["div(i, 2 ** 40)", "float32", [0, 2 ** -40, 2 ** -39]],
    ["clip(1, 0, i)", "int32", [0, 1, 1]],
    ["where(b, 1, 0)", "float32", [1, 0, 1]],
    ["where(true, 1, 0)", "float32", 1],
    ["where(b, i, -1)", "int32", [0, -1, 2]],
    ["full([2], 1)", "float32", [1, 1]],
    ["array(sqrt(4))", "float32", 2],
    ["stack([1, 2])", "float32", [1, 2]],
    ["broadcastTo(1, [2])", "float32", [1, 1]],
    ["expandDims(1, 0)", "float32", [1]],
    ["less(1, 2)", "bool", true],
    ["greater(1, 2)", "bool", false],
  ])("in %s gives %s", (source, dtype, values) => {
    expect(contents(source)).toEqual([dtype, values]);
  });
});

describe("plain numbers alone", () => {
  test.each([
    ["add(0.1, 0.2)", 0.1 + 0.2],
    ["sin(1)", Math.sin(1)],
    ["floorDiv(7, 2)", 3],
    ["pow(2, -1)", 0.5],
    ["clip(5, 0, 2)", 2],
    ["leftShift(1, 4)", 16],
    ["sum(square(3))", 9],
    ["dot(2, 3)", 6],
    ["onesLike(7)", 1],
  ])("give a weak double in %s", (source, value) => {
    expect(contents(source)).toEqual(["float64", value]);
    expect(contents(`mul(v, ${source})`)[0]).toBe("float32");
    expect(contents(`mul(d, ${source})`)[0]).toBe("float64");
  });

  test("count as a fraction, and index when they are whole", () => {
    expect(contents("add(i, add(1, 1))")).toEqual(["float32", [2, 3, 4]]);
    expect(contents("take(v, sub(3, 1))")).toEqual(["float32", 3]);
    expect(contents("slice(v, [sqrt(1), null])")).toEqual(["float32", [2, 3]]);
  });

  test("stop being weak once converted", () => {
    expect(evaluate('mul(v, astype(2, "float64")).dtype')).toBe("float64");
  });
});

describe("integers and bools", () => {
  test.each([
    ["floorDiv(i, 0)", "int32", [0, 0, 0]],
    ["mod(i, 0)", "int32", [0, 0, 0]],
    ["floor(u)", "uint32", [1, 2, 4294967295]],
    ["reciprocal(i)", "float32", [Infinity, 1, 0.5]],
    ["square(b)", "int32", [1, 0, 1]],
    ["pow(b, 2)", "int32", [1, 0, 1]],
    ["abs(b)", "bool", [true, false, true]],
    ["isfinite(i)", "bool", [true, true, true]],
    ["sum(b)", "int32", 2],
    ["sum(u)", "uint32", 2],
    ["mean(i)", "float32", 1],
    ["sort(b)", "bool", [false, true, true]],
    ["at(b, [1, 1]).add(true)", "bool", [true, true, true]],
    ["segmentMax(b, [0, 1, 0], 3)", "bool", [true, false, false]],
    ['astype(array([NaN, 1e20, -1e20]), "int32")', "int32", [0, 2147483647, -2147483648]],
  ])("%s gives %s", (source, dtype, values) => {
    expect(contents(source)).toEqual([dtype, values]);
  });
});
