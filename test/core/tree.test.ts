import { add, array, DTypeError, ShapeError, tree } from "cotangent";
import fc from "fast-check";
import { expect, test } from "vitest";
import { failure } from "./evaluate.js";

test("leaves come in order with keys sorted, and null has none", () => {
  const x = array([1, 2]);
  expect(tree.leaves({ b: [1, null, x], a: { z: 2, y: 3 } }).map(String)).toEqual(["3", "2", "1", "[1. 2.]"]);
  expect(tree.leaves(null)).toEqual([]);
  expect(tree.leaves(x)[0]).toBe(x);
});

test("unflatten undoes flatten", () => {
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof(
      { maxDepth: 4 },
      fc.double(),
      fc.constant(null),
      fc.array(tie("node"), { maxLength: 3 }),
      fc.dictionary(fc.string(), tie("node"), { maxKeys: 3, noNullPrototype: true }),
    ),
  }));
  const restores = fc.property(node, (value) => {
    const [leaves, def] = tree.flatten(value);
    expect(tree.unflatten(def, leaves)).toEqual(value);
  });
  fc.assert(restores, { seed: 1 });
});

test("a key named __proto__ stays a key", () => {
  const [leaves, def] = tree.flatten(JSON.parse('{"__proto__": {"w": 1}}'));
  expect(JSON.stringify(tree.unflatten(def, leaves))).toBe('{"__proto__":{"w":1}}');
});

test("map pairs leaves by key, whatever the order of the keys", () => {
  const [x, y] = [array([1, 2]), array([10, 20])];
  const total = tree.map((p, q) => add(p, q), { a: x, b: [y], c: null }, { c: null, b: [y], a: y });
  expect(JSON.stringify(total)).toBe('{"a":[11,22],"b":[[20,40]],"c":null}');
});

test.each([
  ["tree.map(add, { a: [v] }, { a: [v, v] })", ShapeError, "trees[1].a should be a list of 1, but is a list of 2"],
  ["tree.map(add, [{ w: v }], [{ u: v }])", ShapeError, 'trees[1][0] should be an object with keys ["w"]'],
  ["tree.map(add, { a: v }, { a: null })", ShapeError, "trees[1].a should be an array, but is null"],
  ["tree.map({ a: v }, neg)", DTypeError, "the first argument must be a function"],
  ["tree.unflatten(tree.flatten([v, v])[1], [v])", ShapeError, "the structure has 2 leaves"],
  ["tree.unflatten([v], tree.flatten([v])[1])", DTypeError, "the structure from tree.flatten comes first"],
  ["tree.leaves(((t) => (t.self = t))({}))", ShapeError, "does it contain itself?"],
])("%s throws", (source, kind, reason) => {
  expect(failure(source)).toMatch(new RegExp(`^${kind.name}: tree`));
  expect(failure(source)).toContain(reason);
});
