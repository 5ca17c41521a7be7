import * as ct from "cotangent";
import { expect, test } from "vitest";

const {
  add,
  arange,
  array,
  astype,
  cond,
  customJvp,
  customVjp,
  foriLoop,
  grad,
  jacrev,
  jit,
  jvp,
  less,
  mul,
  ones,
  scan,
} = ct;
const { sin, sum, vjp, vmap, whileLoop, DTypeError, ShapeError, TraceError } = ct;

const x = ones([3]);
const same = (v) => v;
const doubling = (v) =>
  whileLoop(
    (c) => less(c, 9),
    (c) => mul(c, 2),
    v,
  );
const withBackward = (backward) => (v) => sum(customVjp(same, { forward: (u) => [u, null], backward })(v));
const withRule = (rule) => (v) => sum(customJvp(same, rule)(v));

function escaped() {
  let kept;
  grad((v) => sum((kept = v)))(x);
  return kept;
}

test.each([
  [
    "a computed fraction that becomes an integer carry",
    () => foriLoop(0, 3, (_, [, v]) => [v, mul(v, 1.5)], [sum(arange(2)), 1]),
    DTypeError,
    /does not fit int32, the dtype of carry\[0\]/,
  ],
  [
    "a plain carry too large for the integers beside it",
    () => scan((c, v) => [c, add(v, c)], 3e9, arange(3)),
    DTypeError,
    /does not fit int32/,
  ],
  ...Object.entries({
    "an inner jit": (n) => jit(same)(n),
    "a branch": (n) => cond(true, same, () => 1, n),
    "a branch that holds it": () =>
      cond(
        true,
        () => 1,
        () => 2 ** 40,
      ),
    "a loop": (n) => foriLoop(0, 2, (_, k) => k, n),
    "a loop that swaps it in": (n) => foriLoop(0, 3, (_, [a, b]) => [b, a], [1, n])[0],
    "a checkpoint": (n) => ct.checkpoint(same)(n),
    "several of them": (n) => jit(same)(cond(true, jit(same), () => 1, n)),
  }).map(([name, through]) => [
    `a plain number too large for int32 that comes through ${name}`,
    () => jit((n) => add(arange(3), through(n)))(2 ** 40),
    DTypeError,
    /add: 1099511627776 does not fit int32/,
  ]),
  [
    "a plain carry that a turn makes too large for the integers beside it",
    () => scan((c, v) => [3e9, add(v, c)], 0, arange(3)),
    DTypeError,
    /does not fit int32/,
  ],
  ...Object.entries({
    "a slope that is not multiplied by the tangent": ([v]) => [v, ct.cos(v)],
    "a constant in place of the tangent": ([v]) => [v, ct.onesLike(v)],
    "an array in place of the tangent": ([v]) => [v, x],
    "a loop over the value alone": ([v]) => [v, foriLoop(0, 2, (_, total) => add(total, v), ct.zerosLike(v))],
  }).map(([name, rule]) => [
    `a rule with ${name}`,
    () => grad(withRule(rule))(x),
    TraceError,
    /customJvp: a rule must be linear in its tangents, but that of same gives a tangent that reads none/,
  ]),
  ["grad of a vector", () => grad(sin)(x), ShapeError, /grad: .* scalar, but returned float32\[3\].*jacrev/],
  ["grad of nothing", () => grad(() => {})(x), ShapeError, /returned undefined/],
  ["grad of an integer", () => grad(() => sum(arange(3)))(x), DTypeError, /should return a float/],
  [
    "grad by an integer",
    () => grad((p) => sum(p.w))({ w: x, ids: [arange(3)] }),
    DTypeError,
    /args\[0\]\.ids\[0\], which is int32\[3\]/,
  ],
  ["text in a tree", () => grad((p) => sum(p.w))({ w: x, "my name": "a" }), DTypeError, /args\[0\]\["my name"\]/],
  ["argnums past the end", () => grad(sum, { argnums: 1 })(x), ShapeError, /argument 1 but the call has only 1/],
  ["argnums twice", () => grad(sum, { argnums: [0, -1] })(x), ShapeError, /twice/],
  ["argnums by position", () => grad(sum, 1), DTypeError, /\{ argnums: 1 \}/],
  ["an unknown option", () => jit(sum, { static: 1 }), DTypeError, /unknown option "static"/],
  ["hasAux without aux", () => grad(sum, { hasAux: true })(x), ShapeError, /\[value, aux\]/],
  ["no function", () => vmap(x), DTypeError, /should be a function/],
  ["an unknown backend", () => jit(sum, { backend: "cuda" }), ct.BackendError, /"cuda" is no backend/],
  ["a bad chunk size", () => jacrev(sin, { chunkSize: 0 }), DTypeError, /chunkSize/],
  [
    "a tangent of another shape",
    () => jvp(sin, [x], [ones([2])]),
    ShapeError,
    /tangents\[0\] should be float32\[3\], but is float32\[2\]/,
  ],
  ["primals that are no list", () => jvp(sin, x, x), DTypeError, /primals should be a list/],
  [
    "a cotangent of another structure",
    () => vjp((v) => ({ v }), [x])[1]([x]),
    ShapeError,
    /cotangent should be an object/,
  ],
  ["unequal batches", () => vmap(add)(x, ones([4])), ShapeError, /batch sizes 3 and 4 differ.*args\[0\].*args\[1\]/],
  ["a batch axis that is missing", () => vmap(add)(x, 1), ShapeError, /args\[1\] .* has no axis 0/],
  ["no batch", () => vmap(sin, { inAxes: null })(x), ShapeError, /nothing is batched/],
  ["too few inAxes", () => vmap(add, { inAxes: [0] })(x, x), ShapeError, /inAxes is a list of 1/],
  ["a batched result without an axis", () => vmap(sin, { outAxes: null })(x), ShapeError, /varies across the batch/],
  ["reading a traced value", () => jit((v) => sum(v).item())(x), TraceError, /where.*cond/],
  ["an escaped value", () => sin(escaped()), TraceError, /escaped/],
  [
    "an escaped value in another trace",
    () => ((kept) => jit((v) => add(v, kept))(x))(escaped()),
    TraceError,
    /escaped/,
  ],
  ["an async function", () => grad(async (v) => sum(v))(x), TraceError, /async/],
  ["a size past the limit", () => vmap(() => ones([2 ** 20]))(ones([2 ** 12])), ShapeError, /over the limit/],
  [
    "a carry that changes shape",
    () => foriLoop(0, 2, (_, c) => ({ y: sum(c.y) }), { y: x }),
    ShapeError,
    /carry\.y enters the body as float32\[3\] and leaves it as float32\[\]/,
  ],
  [
    "a carry that changes dtype",
    () => scan((c) => [astype(c, "int32"), null], x, x),
    DTypeError,
    /float32\[3\] and leaves it as int32\[3\]/,
  ],
  [
    "a carry that changes structure",
    () =>
      whileLoop(
        () => true,
        (c) => [c],
        x,
      ),
    ShapeError,
    /carry should be an array, but is a list/,
  ],
  [
    "a fraction that becomes an integer carry",
    () => foriLoop(0, 2, (i) => i, 0.5),
    DTypeError,
    /0\.5 does not fit int32/,
  ],
  ["a body that returns no pair", () => scan(same, x, x), ShapeError, /\[carry, y\]/],
  [
    "sequences of unequal length",
    () => scan((c) => [c, c], 0, { a: x, b: ones([4]) }),
    ShapeError,
    /xs\.a is float32\[3\], and xs\.b is float32\[4\]/,
  ],
  ["a scan of unknown length", () => scan((c) => [c, c], 0, null), ShapeError, /length/],
  ["a fractional bound", () => foriLoop(0, 2.5, (_, c) => c, x), DTypeError, /hi should be a whole number/],
  [
    "branches that disagree",
    () =>
      cond(
        true,
        () => [x],
        () => [sum(x)],
      ),
    ShapeError,
    /result\[0\] is float32\[3\] in the true branch and float32\[\]/,
  ],
  ["a vector as the predicate", () => cond(less(x, 1), same, same, x), ShapeError, /scalar.*where/],
  ["reverse mode through whileLoop", () => grad(doubling)(1), TraceError, /use scan, or foriLoop/],
  [
    "a tangent rule of the wrong shape",
    () => grad(withRule(([v], [t]) => [v, sum(t)]))(x),
    ShapeError,
    /tangentOut should be float32\[3\], but is float32\[\]/,
  ],
  ["a tangent rule that is not linear", () => grad(withRule(([v], [t]) => [v, mul(t, t)]))(x), TraceError, /linear/],
  [
    "a backward rule of the wrong shape",
    () => grad(withBackward((_, c) => [sum(c)]))(x),
    ShapeError,
    /result\[0\] should be float32\[3\], but is float32\[\]/,
  ],
  ["a backward rule that gives no list", () => grad(withBackward((_, c) => c))(x), ShapeError, /should be a list of 1/],
  [
    "forward mode through customVjp",
    () =>
      jvp(
        withBackward((_, c) => [c]),
        [x],
        [x],
      ),
    TraceError,
    /reverse mode only/,
  ],
])("%s is refused, and the library still works", (_, call, kind, message) => {
  expect(call).toThrow(kind);
  expect(call).toThrow(message);
  expect(add(array([1]), 1).toArray()).toEqual([2]);
});
