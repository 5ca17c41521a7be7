import * as ct from "cotangent";
import { expect, test } from "vitest";

const { add, array, cos, div, exp, full, jit, makeGraph, mul, ones, scan, sin, sub } = ct;
const x = ones([3]);

test("dead and repeated work goes", () => {
  const f = (v) => {
    cos(v);
    return add(sin(v), sin(v));
  };
  expect(String(makeGraph(f)(x))).toBe(
    ["(a: float32[3]) => {", "  b: float32[3] = sin(a)", "  c: float32[3] = add(b, b)", "  return c", "}"].join("\n"),
  );
});

test("constants fold, through fills too", () => {
  expect(makeGraph((v) => mul(v, add(full([3], 2), ct.sqrt(full([3], 1)))))(x).size).toBe(1);
  expect(makeGraph((v) => sub(mul(v, 1), 0))(x).size).toBe(0);
});

test("no IEEE result changes", () => {
  const edges = array([NaN, Infinity, -0, 0, -1, 1e-45]);
  const forms = [
    (v) => mul(v, 0),
    (v) => sub(v, v),
    (v) => div(v, v),
    (v) => add(v, 0),
    (v) => sub(0, v),
    (v) => div(v, 4),
    (v) => div(v, 3),
  ];
  for (const f of forms) expect(jit(f)(edges).toArray()).toEqual(f(edges).toArray());
});

test("constants that differ only in their bits stay apart", () => {
  const [a, b, c, d] = jit((v) => [div(v, 0), div(v, -0), mul(v, NaN), mul(v, Infinity)])(array(1));
  expect([a, b, c, d].map((value) => value.item())).toEqual([Infinity, -Infinity, NaN, Infinity]);
});

test("work that is the same at each turn leaves the loop, and an unread carry goes", () => {
  const f = (w) => scan(([c, unread]) => [[mul(c, exp(w)), sin(unread)], null], [w, w], null, { length: 5 })[0][0];
  const text = String(makeGraph(f)(x));
  expect(text).toMatch(/exp[^]*scan/);
  expect(text).not.toMatch(/sin/);
});
