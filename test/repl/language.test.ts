import { NDArray } from "cotangent";
import { runInNewContext, runInThisContext } from "node:vm";
import { beforeAll, expect, test } from "vitest";
import { compileProgram } from "../../repl/language/compile.js";
import { parseTyped, UnfinishedInput } from "../../repl/language/parse.js";
import { EXAMPLES } from "../../repl/playground/examples.js";
import { lineOf, showValue } from "../../repl/show.js";
import { evaluate, runProgram, setUp } from "../../repl/terminal/evaluate.js";

beforeAll(() => setUp(import.meta.filename));

const asProgram = async (source: string): Promise<unknown> =>
  (await runInThisContext(compileProgram(source, { quotesLast: true }), "program")).value();

test.each([
  ["1 + 2 * 3 ** 2 / 4 - 7 % -4"],
  ["['a' + 1, 1 + null, [] + {}, '3' * '4', 2n ** 70n + 1n, -'3', +true, ~5.5, 1 << 31 >> 2 >>> 1, 6 & 3 | 8 ^ 1]"],
  ["[null == undefined, null === undefined, '1' != 1, NaN !== NaN, 'a' < 'b', 1 >= '1', 'x' in { x: 1 }]"],
  ["[0 || 'a', 1 && 0, null ?? 3, !'', 0 && missing, 1 || missing, 1 ? 2 : missing, 0 ? missing : 3, typeof missing]"],
  [
    "const notes = []; const o = { get x() { notes.push('get'); return 1 }, set x(v) { notes.push(v) } }; " +
      "(notes.push('o'), o)[(notes.push('k'), 'x')] += (notes.push('r'), 2); notes",
  ],
  ["let i = 0; const a = [1, 2]; a[i++] *= 5; a[i++] **= 3; let s = 'a'; s += 1; s ||= 'no'; i--; [a, i, s]"],
  [
    "class A { #n = 1; grow() { this.#n += 2; return this.#n } get v() { return 1 } }; " +
      "class B extends A { get v() { return super.v + 1 } }; [new A().grow(), new B().v]",
  ],
  [
    "function* g() { const x = (yield 1) ? yield 2 : 3; return 0 || (yield 4) }; const it = g(); [it.next(), it.next(true), it.next(), it.next(5)]",
  ],
  ["function f() { return-arguments[0] + (this.k ? this.k + arguments.length : 0) }; f.call({ k: 10 }, 1)"],
  ["const a = 1, { b = a + 1, c } = { c: a - 1 }; ({ a, b, c, [a + 1]: `${a + b}-${c ? 'x' : 'y'}` })"],
  ["let n = 0; out: for (let i = 0; i < 9; i += 1) { do n += 1; while (n % 4); if(i>1)break out; else continue }; n"],
  ["const x = 1 // one\n  + /* two */ 2\nconst y = x\n  ? (1, 2) : 3;\n[x, y, (x, y) + 1, /[+]/.test('a+b')]"],
  ["[1 / -0, (-8) ** (1 / 3), new Date(5) - 1, -(-3), - -3, 1 - -1, (() => 1)?.() + 1, new (0 || Array)(2).length]"],
  ["let j = 0; const b = [10, 20, 30]; (b[j++]) += 1; [j, b]"],
  ["class C { #v = 1; static bump(p) { let i = 0; p[i++].#v += 1; return [i, p[0].#v] } }; C.bump([new C(), new C()])"],
  ["const sets = []; const o = { get x() { return 1 }, set x(v) { sets.push(v) } }; o.x ||= 2; o.x &&= 3; sets"],
  ["function swap() { let t = 0, i = 1, a = 1, b = 2\n t += i++\n [a, b] = [b, a]\n return [t, a, b] }; swap()"],
  ["let seen = 0; for (let k = 0; k < 3; k++) switch (k + 1) { case 1 + 1: seen += k\n default: seen *= 2 }; seen"],
  ["var z = 3; var z; z"],
  ["const m = [[1, 2], [3, 4]], k = 'length'; [m[1][0], m[0, 1], m[-1], 'abc'[1], m[k], m[0 ? 0 : 1], m[m[0][0]]]"],
  [
    "const o = { n: 2, f() { return this.n }, C: [Date] }, f = 'f'; [o[f](), (o[f])(), o[f]``, o?.[f](), +new o.C[0](5)]",
  ],
  ["const v = [1, 2, 3]; [v[0], v[1] = 9] = [v[1]]; ({ a: v[2], ...v[3] } = { a: 7, b: 8 }); for (v[4] of [5]); v"],
  [
    "const d = { a: 1, b: 2 }, none = null; [delete d['a'], delete d?.['b'], d, none?.[none.x].y, none?.a[0], [d]?.[0]]",
  ],
  ["const mail = 'a@b[1:2]'; [mail, /@[:]/.test('@:'), `@${mail[1]}`] // x[1:2] @ y"],
  ["const c = { n: '1', m: 5n }; let u = '4'; [c.n++, ++c.n, (c['m'])--, --c.m, u--, - --u, c, u]"],
  ["const ring = { size: [2] }; ring.self = ring; [ring + 1, ring.size * 2, ring.size == 2, -[]]"],
])("operators keep their JavaScript meaning in %s", async (source) => {
  const expected = structuredClone(runInNewContext(source));
  expect(await asProgram(source)).toEqual(expected);
  expect(await evaluate(source)).toEqual(expected);
});

test.each([
  ["grad(x => x ** 3 + 2 * x)(2)", 14],
  ["-array([1, 2]) * 2 + 1 / array([1, 4])", [-1, -3.75]],
  ["arange(4) % 2 == 0 && arange(4) !== 2", [true, false, false, false]],
  ["!(arange(3) > 0) || arange(3) >= 2", [true, false, true]],
  ["vmap(i => i % 2 ? 10 : 20)(arange(3))", [20, 10, 20]],
  ["vmap(i => (i || 7) + (i && 100))(arange(2))", [7, 101]],
  ["sin(0) ? 'true' : 'false'", "false"],
  ["~arange(2) ^ (arange(2) << 2 | 1)", [-2, -5]],
  ["vmap(grad(x => x > 0 ? x : x / 4))(array([-1, 2]))", [0.25, 1]],
  ["const p = { w: ones([2]) }; p.w -= 3; let q = p.w; q *= q; q", [4, 4]],
  ["let total = array(0); while (total < 3) total += 2; total", 4],
  [
    "[array(1) > 2 ? 'yes' : 'no', ones([1]) === undefined, 'x = ' + array([1]), (zeros([2]) || 1).size]",
    ["no", false, "x = [1.]", 2],
  ],
  [
    "interface P { w: NDArray<[2]> }; const norm = <T extends P,>({ w }: T): NDArray => sum(w! * w) as NDArray; norm<P>({ w: ones([2]) })",
    2,
  ],
  [
    "import { sum as total } from 'cotangent'; import * as path from 'node:path'; total(ones([path.sep.length + 1]))",
    2,
  ],
  ["const [first] = await ones([1]).data(); later(first); function later(x) { return x + 1 }; later(first)", 2],
  [
    "let m = arange(3) > 1; m ||= arange(3) < 1; const p = { m }; p.m &&= arange(3) > 0; [m.sum().item(), p.m.sum().item()]",
    [2, 1],
  ],
  ["grad(x => (x > 0 && x) * x)(3)", 6],
  ["jit(x => x > 0 && x * x || 7)(array(3))", 9],
  ["let at; switch (argmax(array([1, 5]))) { case 1: at = 'second'; break; default: at = 'none' }; at", "second"],
  ["import { ones as filled, Shape } from 'cotangent'; const size: Shape = [1]; filled(size)", [1]],
  ["const crypto = 5; try { var got = await Promise.resolve(3) } catch {}; crypto + got", 8],
  ["(await arange(2).data()).join()", "0,1"],
  ["export default function half(x) { return x / 2 }\nhalf(array(1))", 0.5],
])("%s", async (source, expected) => {
  for (const value of [await evaluate(source), await asProgram(source)]) {
    expect(value instanceof NDArray ? value.toArray() : value).toEqual(expected);
  }
});

test("a script runs its imports first, and its last statement in its turn", async () => {
  const source =
    "const order = (globalThis.order = [sep]); Promise.resolve().then(() => order.push(2));\nimport { sep } from 'node:path/posix';\norder.push(1)";
  await runProgram(source, "script.ts");
  expect(globalThis.order).toEqual(["/", 1, 2]);
});

test("a JavaScript file has no type arguments", async () => {
  await runProgram("const [a, b] = [1, 2]; globalThis.compared = [a < b, b > (a + 0)]", "script.mjs");
  expect(globalThis.compared).toEqual([true, true]);
});

test("a namespace is refused, where it would be dropped", () => {
  expect(() => parseTyped("namespace U { export const k = 2 }")).toThrow("A namespace cannot be run");
  expect(() => parseTyped("declare namespace U { type K = 2 }; 'namespace V {'")).not.toThrow();
});

test("a branch on an array is never silently true", async () => {
  await expect(evaluate("if (arange(2) > 5) 1")).rejects.toThrow("if: the condition is a bool[2]");
  await expect(evaluate("grad(x => { if (x > 0) return x; return -x })(1)")).rejects.toThrow("if: a traced condition");
});

test.each([
  "grad(x => sum(x * x))([1, 2, 3])",
  "grad(x => sum(x + 1))([[1], [2]])",
  "grad(x => sum(-x))([1, 2])",
  "jit(x => x > 0 ? 1 : 2)([1, 2])",
  "jit(x => x === 1)([1, 2])",
  "jit(x => { x *= 2; return x })([1, 2])",
  "jit(x => { x++; return x })([1, 2])",
  "({ list: [ones([])] }).list--",
  "[ones([])] >>> 1",
])("%s says to use array, where JavaScript would give NaN", async (source) => {
  await expect(evaluate(source)).rejects.toThrow("but a list that holds arrays; pass array([...])");
});

test.each(["grad(p => p ** 2)({ w: 3 })", "1 - { layers: [{ w: ones([2]) }] }", "+new Map([['w', ones([])]])"])(
  "%s points to tree.map",
  (source) => expect(evaluate(source)).rejects.toThrow(/but an object that holds arrays; .* tree.map/),
);

test("a list of arrays can still be shown, tested for and told from another", async () => {
  const source = "const xs = [ones([1])]; ['xs: ' + xs, xs === xs, xs != null, !xs, xs ? 1 : 2]";
  expect(await evaluate(source)).toEqual(["xs: [1.]", true, true, false, 1]);
});

test("a name that Node relies on cannot be declared", async () => {
  await expect(evaluate("const performance = 0.9")).rejects.toThrow("taken by Node");
});

test("a name can be declared again, also after its declaration failed", async () => {
  await expect(evaluate("const again = ones([2]) + ones([3])")).rejects.toThrow("do not broadcast");
  await evaluate("const again = 1");
  expect(await evaluate("const again = 2; again")).toBe(2);
  expect(await evaluate("{ again, b: 1 }")).toEqual({ again: 2, b: 1 });
});

test("input is unfinished only where more could finish it", () => {
  for (const source of [
    "f(1,",
    "const f = (x: number) =>",
    "1 +",
    "`a${",
    "/* c",
    "{ a: 1,",
    "function f() {\n  if (x) {}",
  ]) {
    expect(() => parseTyped(source), source).toThrow(UnfinishedInput);
  }
  for (const source of ["1 +* 2", "f(1))", "'abc", "const 1 = 2", ") ("]) {
    expect(() => parseTyped(source), source).toThrow(SyntaxError);
    expect(() => parseTyped(source), source).not.toThrow(UnfinishedInput);
  }
});

test("a sign before a power says what to write", () => {
  expect(() => parseTyped("exp(-x ** 2)")).toThrow("-(x ** 2)");
});

test("an error points at the line that was written", async () => {
  const source =
    "import {\n sin } from 'cotangent';\ntype A = {\n a: 1 };\nconst x = 1 +\n 2;\nones([2]) + ones([3]);\nx";
  expect(lineOf(await asProgram(source).catch((error: unknown) => error), "program")).toBe(7);
});

test("results show their dtype and shape, and a structure that contains itself is left to the host", async () => {
  const shown = async (source: string) => showValue(await evaluate(source), { inspect: String, dim: (text) => text });
  expect(await shown("valueAndGrad(x => x * x)(3)")).toBe("[9, 6]");
  expect(await shown("array(3, { dtype: 'float64' })")).toBe("3.0  float64[]");
  expect(await shown("({ w: eye(2), n: [arange(2)] })")).toBe(
    "{\n  w: [[1. 0.]\n      [0. 1.]]  float32[2, 2]\n  n: [\n    [0 1]  int32[2]\n  ]\n}",
  );
  expect(await shown("const ring = { w: eye(2) }; ring.self = ring; ring")).toBe("[object Object]");
});

test("where lines scroll, a row of a matrix is one line", async () => {
  const matrix = await evaluate("reshape(arange(120) * 1000, [2, 2, 30])");
  const text = await showValue(matrix, { inspect: String, dim: () => "", scrolls: true });
  const rows = text.split(/\n+/);
  expect(rows.map((row) => row.match(/\d+/g)!.length)).toEqual([30, 30, 30, 30]);
  expect(new Set(rows.map((row) => row.indexOf("]"))).size).toBe(1);
});

test("the playground's problems give their known answers", async () => {
  const result = async (title: string) =>
    JSON.parse(JSON.stringify(await asProgram(EXAMPLES.find((example) => example.title === title)!.code)));
  // The sum over j and k of cos((i + j + k) / 4) is cos((i + 31) / 4) (sin 4 / sin ⅛)².
  const oneUse = Array.from({ length: 32 }, (_, i) => Math.cos((i + 31) / 4) * (Math.sin(4) / Math.sin(1 / 8)) ** 2);
  expect(await result("Three uses, one derivative")).toEqual({
    "one use": oneUse.map((slope) => expect.closeTo(slope, 2)),
    "all three": oneUse.map((slope) => expect.closeTo(3 * slope, 2)),
  });
  expect((await result("A mean over ranges")).map((row: number[]) => row[0])).toEqual([12.5, 65, 105, 170]);
  expect(await result("The gradient of a gather")).toEqual([-230, -310]);
});
