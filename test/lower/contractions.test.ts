/** The rewrites that leave a contraction or a reduction less to do. Small integers keep every result exact. */
import fc from "fast-check";
import { expect, test } from "vitest";
import * as ct from "cotangent";
import { sizeOf } from "../../core/shape.js";
import { expectClose } from "../library/close.js";
import { planOf } from "./traffic.js";

const { broadcastTo, concatenate, einsum, grad, jit, ones, random, sin, sum } = ct;

const integers = (seed, ...shape) => ct.round(random.normal(random.key(seed), shape).mul(3));
const nestsOf = (kind, f, args) => planOf(f, args).steps.filter((step) => step.kind === kind);
const pointsOf = (...query) => nestsOf(...query).map(({ extents }) => sizeOf(extents));
const expectAsReference = (f, ...args) => expectClose(jit(f)(...args), jit(f, { backend: "reference" })(...args), 0);

test.each([
  ["xᵀx", (x) => x.T.matmul(x)],
  ["xxᵀ", (x) => x.matmul(x.T)],
])("the gradient of %s takes one product", (_, gram) => {
  const f = grad((x) => sum(ct.tril(gram(x)).pow(2)));
  expect(nestsOf("contract", f, [ones([5, 3])])).toHaveLength(2);
  expectAsReference(f, integers(0, 5, 3));
});

test("two products of the same arrays have their sum, whichever axes they pair", () => {
  const order = (labels) => fc.shuffledSubarray([...labels], { minLength: 3 }).map((each) => each.join(""));
  const term = fc.tuple(order("ijk"), fc.boolean(), fc.boolean());
  const productOf = ([labels, isSwapped, isTransposed], x, g) => {
    const factor = isTransposed ? g.T : g;
    const [own, out] = [labels.replace("j", "l"), "ijk"];
    return isSwapped ? einsum(`${own},ilj->${out}`, factor, x.T) : einsum(`lji,${own}->${out}`, x, factor);
  };
  const agrees = (a, b) =>
    expectAsReference((x, g) => productOf(a, x, g).add(productOf(b, x, g)), integers(0, 3, 3, 3), integers(1, 3, 3, 3));
  fc.assert(fc.property(term, term, agrees), { seed: 14, numRuns: 40 });
});

test("products with the high and the low part of an array stay apart", () => {
  const [x, high] = [ct.array([1, -1, 1, -1]).reshape([2, 2]), ones([2, 2])];
  const f = jit((a, b, c) => a.matmul(b).add(a.matmul(c)));
  expectClose(f(x, high, ct.eye(2).mul(2 ** -40)), x.mul(2 ** -40), 0);
});

test("the gradient of one piece of a concatenation computes no other", () => {
  const f = grad((h, x, w) => sum(sin(concatenate([x, h], { axis: 1 }).matmul(w))));
  expect(pointsOf("contract", f, [ones([10, 3]), ones([10, 4]), ones([7, 5])])).toEqual([10 * 7 * 5, 10 * 3 * 5]);
  const part = (a, b) => einsum("bij,bjk->kbi", a, b).slice([null, null, -2], [1, 3], [2, 3]);
  expectAsReference(part, integers(0, 3, 4, 2), integers(1, 3, 2, 5));
});

test("results that a broadcast makes equal are reduced once", () => {
  const along = (axis) => (x) => sum(broadcastTo(x, [2, 6, 5, 4]), { axis });
  expect(pointsOf("reduce", along(1), [ones([6, 5, 1])])).toEqual([6 * 5]);
  for (const axis of [0, 1, [1, 3], [0, 2]]) expectAsReference(along(axis), integers(0, 6, 5, 1));
});
