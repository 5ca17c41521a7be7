/** A number is compiled in at first, and passed in once it has changed. That never changes a bit of a result. */
import * as ct from "cotangent";
import { describe, expect, test } from "vitest";
import { valueOf, wrap } from "../../core/operand.js";
import { apply } from "../../core/operations.js";
import { accepts, SCALAR_FUNCTIONS } from "../../core/scalar.js";
import { forgetPrograms } from "../../transforms/stage/stage.js";

const bitsOf = (y) => [...y.dataSync()];

/** What `call(k)` gives where `k` is compiled in, and where another number came first. */
function foldedAndPassed(call, k, other) {
  return [[k], [other, k]].map((numbers) => {
    forgetPrograms();
    return numbers.map((number) => bitsOf(call(number))).at(-1);
  });
}

describe.each(["float32", "float64"])("in %s", (dtype) => {
  const xs = ct.linspace(0.1, 3, 7, { dtype });
  const scalar = (k) => ct.full([], k, { dtype });

  test("every function of a constant", () => {
    const names = Object.keys(SCALAR_FUNCTIONS).filter(
      (fn) => accepts(fn, dtype) && !SCALAR_FUNCTIONS[fn].gives && fn !== "select",
    );
    const of = (fn, k) =>
      wrap(apply(fn, ...[k, 1.3].slice(0, SCALAR_FUNCTIONS[fn].arity).map((x) => valueOf(scalar(x)))));
    const call = (k) => ct.vmap((x) => ct.stack(names.map((fn) => ct.mul(x, of(fn, k)))))(xs);
    for (const k of [10, 0.37]) {
      const [folded, passed] = foldedAndPassed(call, k, 12.25);
      expect(folded).toEqual(passed);
    }
  });

  test("an exponent that is computed", () => {
    const [folded, passed] = foldedAndPassed((k) => ct.vmap((x) => ct.pow(x, ct.add(scalar(k), 4)))(xs), 3, 2.5);
    expect(folded).toEqual(passed);
  });

  test("a call that is made again, even where folding decides the sign of a zero", () => {
    const slope = (k) => bitsOf(ct.grad((x) => ct.sum(ct.mul(ct.mul(x, scalar(k)), ct.zerosLike(xs).mul(xs))))(xs));
    const first = slope(-10);
    slope(12.25);
    expect(slope(-10)).toEqual(first);
  });
});
