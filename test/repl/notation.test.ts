import { NDArray } from "cotangent";
import { beforeAll, expect, test } from "vitest";
import { parseTyped, UnfinishedInput } from "../../repl/language/parse.js";
import { evaluate, quote, setUp } from "../../repl/terminal/evaluate.js";

beforeAll(() => {
  setUp(import.meta.filename);
  return evaluate("const x = reshape(arange(24), [2, 3, 4]), a = array([[1, 2], [3, 4]]), v = array([1, 2, 3])");
});

// The shapes and elements are NumPy's.
test.each([
  ["1", [3, 4], [12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23]],
  ["-1, 2", [4], [20, 21, 22, 23]],
  ["1, 2, 3", [], [23]],
  [":, 1", [2, 4], [4, 5, 6, 7, 16, 17, 18, 19]],
  ["1:", [1, 3, 4], [12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23]],
  ["0, ::-1, 1:3", [3, 2], [9, 10, 5, 6, 1, 2]],
  ["..., -1", [2, 3], [3, 7, 11, 15, 19, 23]],
  ["0, :-1, ::2", [2, 2], [0, 2, 4, 6]],
  ["null, 0, :, null, 1", [1, 3, 1], [1, 5, 9]],
  ["0, 5:", [0, 4], []],
  ["[1, 0], [2, 1]", [2, 4], [20, 21, 22, 23, 4, 5, 6, 7]],
  [":, [2, 0], 1", [2, 2], [9, 1, 21, 13]],
  ["[1, 0], :, [3, 0]", [2, 3], [15, 19, 23, 0, 4, 8]],
  ["0, :, [1, 2]", [2, 3], [1, 5, 9, 2, 6, 10]],
  [":, [0], ..., [1]", [1, 2], [1, 13]],
  [":, null, [[0], [2]], [1, 3]", [2, 1, 2, 2], [1, 3, 9, 11, 13, 15, 21, 23]],
  ["x % 7 == 0", [4], [0, 7, 14, 21]],
  [":, x[0] > 9", [2, 2], [10, 11, 22, 23]],
  ["[false, true], 0", [1, 4], [12, 13, 14, 15]],
])("x[%s]", async (keys, shape, elements) => {
  const part = (await evaluate(`x[${keys}]`)) as NDArray;
  expect([part.shape, [...part.dataSync()]]).toEqual([shape, elements]);
});

test.each([
  ["grad(v => v[0] * v[1] + sum(v[1:]))(v)", [2, 2, 1]],
  ["vmap(i => a[i, 1 - i])(arange(2))", [2, 3]],
  ["jit((a, i) => a[:, i])(a, array(1, { dtype: 'int32' }))", [2, 4]],
  ["foriLoop(1, 3, (i, y) => at(y, i).set(y[i - 1] + y[i]), v)", [1, 3, 6]],
  ["v[argmax(v) - 1 :]", [2, 3]],
  ["v[v.size > 2 ? 1 : 0 : v[:2].size]", [2]],
  ["({ v })?.v[1:][0]", 2],
  ["[x.shape[1:], 'abc'[:-1], x['ndim']]", [[3, 4], "ab", 3]],
  ["1 + 2 * a @ a[0] ** 2", [19, 39]],
  ["a.T@a @ v[:2]", [38, 54]],
  ["let p = { a }; p.a @= a; p.a[0] % 4", [3, 2]],
  ["const f = (p: readonly [n: number], o: { [k: string]: 1 }): NDArray<[1]> => v![p[0]:]; f([2] as [n: 2], {})", [3]],
  ["`@${v[2:]}`", "@[3.]"],
  ["cos(pi)", -1],
  ["a[(1, 0)]", 3],
  ["[null?.b[0][1].c(), ({})?.b?.[0][1], ({}).f?.()[0]]", [undefined, undefined, undefined]],
  ["({ n: [7], f() { return this.n } })?.f()[[0]?.concat()[0]].toFixed(1)", "7.0"],
  ["arange(20)['12']", 12],
  ["v[null:2]", [1, 2]],
  ["['a', 'b', 'c'][argmax(v)]", "c"],
  ["sparse.matrix([0, 1], [1, 0], array([2, 3]), [2, 2]) @ v[:2]", [4, 3]],
])("%s", async (source, expected) => {
  const value = await evaluate(source);
  expect(value instanceof NDArray ? value.toArray() : value).toEqual(expected);
});

test.each([
  ["v[12]", "index 12 is out of range"],
  ["v[0.5]", "0.5"],
  ["v[undefined]", "got undefined"],
  ["v[0, 0]", "2 indices are too many for shape [3]"],
  ["a[v > 1]", "a mask of shape [3] does not fit axes [2]"],
  ["x[..., 0, ...]", "only once"],
  ["v[0:1:1:1]", "at most a start"],
  ["v[20] = 1", "x = at(x, i).set(v)"],
  ["v[1:] += 1", "x = at(x, i).set(v)"],
  ["[v[0]] = [1]", "x = at(x, i).set(v)"],
  ["[[1]][:, 0]", "a range reads part of an array"],
  ["[1, 2][::2]", "a range reads part of an array"],
  ["a @ v", "matmul"],
  ["({})?.b[0]", "Cannot read properties of undefined"],
  ["[]?.[0][1]", "Cannot read properties of undefined"],
  ["v[:v.length]", "a bound is undefined or NaN"],
  ["[1, 2][:v.length - 1]", "a bound is undefined or NaN"],
  ["jit(i => [1, 2][i] * 2 + i)(1)", "needs one integer that is not traced"],
  ["[1, 2][v[0]]", "got float32[]"],
  ["[1, 2][arange(2)]", "got int32[2]"],
  ["jit(i => { const list = [1, 2]; list[i] = 5; return list })(1)", "needs one integer"],
  ["[0, 0][array(1.5)] = 1", "got float32[]"],
  ["[0, 0][arange(2)] = 1", "got int32[2]"],
  ["[0, 0][v[0]] += 1", "got float32[]"],
])("%s says what is wrong", (source, message) => expect(evaluate(source)).rejects.toThrow(message));

test("a command shows the notation as it was written", () => {
  expect(quote("a[:, 0] @ v[..., 1:]")[0].source).toBe("a[:, 0] @ v[..., 1:]");
});

test("an open range or product waits for more, and an open bracket is pointed at", () => {
  for (const source of ["a @", "x[1:", "x[1:2] +"]) expect(() => parseTyped(source), source).toThrow(UnfinishedInput);
  expect(() => parseTyped("1;\nsin(cos(1);\n2;")).toThrow("a ( is never closed (2:4)");
});
