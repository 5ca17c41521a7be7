/** Random calls of the array functions and transforms, as source text. Some are valid and some are not. */
import fc from "fast-check";

type Text = fc.Arbitrary<string>;
type Shape = readonly number[];

const pick = fc.constantFrom;
const list = (items: readonly unknown[]): string => `[${items.join(", ")}]`;
const mostly = <T>(usual: fc.Arbitrary<T>, rare: fc.Arbitrary<T>): fc.Arbitrary<T> =>
  fc.oneof({ weight: 4, arbitrary: usual }, { weight: 1, arbitrary: rare });
const between = (min: number, max: number): fc.Arbitrary<number> => fc.noBias(fc.integer({ min, max }));
const several = <T>(item: fc.Arbitrary<T>, minLength: number, maxLength: number): fc.Arbitrary<T[]> =>
  between(minLength, maxLength).chain((length) => fc.array(item, { minLength: length, maxLength: length }));

/** A template whose holes are arbitraries or constants. */
const code = (parts: TemplateStringsArray, ...holes: readonly unknown[]): Text =>
  fc
    .tuple(...holes.map((hole) => (hole instanceof fc.Arbitrary ? hole : fc.constant(hole))))
    .map((values) => String.raw(parts, ...values));

const size = mostly(pick(2, 3, 4), pick(0, 1, 1, 1, 6, 12));
const anyShape = mostly(several(size, 1, 3), several(size, 0, 4));
const dtype = pick("float32", "float32", "float64", "int32", "uint32", "bool");
const anyDType = fc.oneof(dtype, pick("complex64", "complex128", "float16", "bfloat16", "int8", "uint8"));
const plain = pick("2", "0.5", "true", "sqrt(2)");

const of = (shape: Shape, type: Text = mostly(pick("float32"), dtype)): Text =>
  code`ones(${list(shape)}, { dtype: "${type}" })`;
const floats = (shape: Shape): Text => of(shape, pick("float32"));
const ids = (shape: Shape): Text => code`zeros(${list(shape)}, { dtype: "${mostly(pick("int32"), dtype)}" })`;

/** The shape itself, or now and then one with a size changed or an axis dropped. */
const near = (shape: Shape): fc.Arbitrary<Shape> =>
  mostly<Shape>(
    pick(shape),
    fc
      .tuple(fc.nat(), size)
      .map(([i, n]) => (i % 3 ? shape.map((m, k) => (k === i % shape.length ? n : m)) : shape.slice(1))),
  );
const stretchable = (shape: Shape): fc.Arbitrary<Shape> =>
  fc
    .tuple(near(shape), between(0, 2), fc.nat())
    .map(([own, cut, i]) => own.map((n, k) => (k === i % 5 ? 1 : n)).slice(cut));
const beside = (shape: Shape): Text =>
  mostly(
    stretchable(shape).chain((own) => of(own, dtype)),
    plain,
  );

const axisOf = (rank: number): fc.Arbitrary<number> =>
  mostly(between(-rank, Math.max(rank - 1, 0)), pick(rank, -rank - 1));
const axesOf = (rank: number): Text => fc.oneof(axisOf(rank).map(String), several(axisOf(rank), 0, 2).map(list));
const along = (rank: number): Text => mostly(code`, { axis: ${axisOf(rank)} }`, pick(""));
const order = (rank: number): fc.Arbitrary<number[]> => {
  const axes = Array.from({ length: rank }, (_, axis) => axis);
  return fc.shuffledSubarray(axes, { minLength: rank });
};

const bound = fc.oneof(between(-5, 5), between(-5, 5), pick("null"));
const spec = fc.oneof(
  between(-3, 3),
  pick("[]"),
  code`[${bound}, ${bound}]`,
  code`[${bound}, ${bound}, ${between(-3, 3)}]`,
);
const indices = fc.oneof(between(-3, 3), several(between(-2, 2), 1, 3).map(list), several(size, 0, 2).chain(ids));
const nested = (shape: Shape): Text =>
  shape.length === 0
    ? pick("1", "2.5", "true")
    : several(mostly(pick(shape.slice(1)), near(shape.slice(1))).chain(nested), shape[0], shape[0]).map(list);

const SIZE_OF_LETTER: Readonly<Record<string, number>> = { i: 2, j: 3, k: 4, B: 2, "...": 3 };
const term = several(pick("i", "j", "k", "B", "..."), 0, 3);
const einsum = fc.tuple(several(term, 1, 3), fc.option(term, { freq: 3 })).chain(([terms, out]) => {
  const subscripts = terms.map((letters) => letters.join("")).join(",") + (out ? `->${out.join("")}` : "");
  const operands = terms.map((letters) => near(letters.map((letter) => SIZE_OF_LETTER[letter])).chain(floats));
  return code`einsum("${subscripts}", ${fc.tuple(...operands).map((all) => all.join(", "))})`;
});

const words = (text: string): Text => pick(...text.split(" "));
const UNARY = words(
  "neg abs sign square sqrt exp tanh floor round isnan isfinite logicalNot zerosLike cbrt exp2 sinc isinf bitwiseNot nanToNum ravel",
);
const BINARY = words(
  "add sub mul div pow mod floorDiv maximum atan2 equal less logicalAnd bitwiseXor leftShift isclose fmod copysign logicalXor",
);
const REDUCTION = words("sum prod mean max min any all logsumexp variance std median nansum nanmean nanmax");

/** A function of one example of this shape. */
const functionOn = (shape: Shape): Text =>
  code`(x: NDArray<${list(shape)}, "float32">) => ${pick("sum(x)", "sum(x)", "tanh(x)", "stack([x, x])", "x.T", "({ a: sum(x), b: x })")}`;
const batchAxis = (rank: number): fc.Arbitrary<number> => between(-rank - 1, rank);
const withBatch = (shape: Shape, axis: number): Shape =>
  shape.toSpliced(axis < 0 ? axis + shape.length + 1 : axis, 0, 5);

/** Each family of calls, given the shape `s` of the first operand `x`. */
const FAMILIES: Readonly<Record<string, (s: Shape, x: Text, rank: number) => Text>> = {
  array: (s) => code`array(${nested(s.slice(0, 3).map((n) => Math.min(n, 3)))})`,
  create: (s) =>
    fc.oneof(
      code`full(${list(s)}, ${beside(s)})`,
      code`arange(${between(-9, 9)}, ${between(-9, 20)}, { step: ${between(-4, 4)} })`,
      code`linspace(${plain}, ${beside(s)}, ${between(-1, 5)})`,
      code`eye(${between(-1, 4)}, { dtype: "${dtype}" })`,
    ),
  unary: (s) => code`${UNARY}(${mostly(of(s, anyDType), plain)})`,
  binary: (s) => code`${BINARY}(${mostly(of(s, anyDType), plain)}, ${fc.oneof(beside(s), of(s, anyDType))})`,
  select: (s, x) => code`${words("where clip")}(${x}, ${beside(s)}, ${beside(s)})`,
  reduce: (s, _, r) =>
    code`${REDUCTION}(${of(s, dtype)}, { axis: ${mostly(axesOf(r), pick("null"))}, keepDims: ${fc.boolean()} })`,
  along: (_, x, r) => code`${words("argmax cumsum cumprod cummax sort argsort flip")}(${x}${along(r)})`,
  reshape: (s, x) =>
    code`reshape(${x}, ${fc.oneof(
      near(s).map((own) => list(own.toReversed())),
      several(mostly(size, pick(-1)), 0, 2).map((own) => list([...own, -1])),
    )})`,
  axes: (s, x, r) =>
    fc.oneof(
      code`transpose(${x}, { axes: ${mostly(order(r), several(axisOf(r), 0, 3)).map(list)} })`,
      code`moveaxis(${x}, ${axesOf(r)}, ${axesOf(r)})`,
      code`expandDims(${x}, ${axesOf(r + 1)})`,
      code`squeeze(${stretchable(s).chain(floats)}${along(r)})`,
      code`broadcastTo(${beside(s)}, ${list(s)})`,
    ),
  join: (s, _, r) => code`${words("concatenate stack")}(${several(near(s).chain(of), 1, 3).map(list)}${along(r)})`,
  split: (_, x, r) => code`split(${x}, ${fc.oneof(between(0, 3), several(between(-3, 5), 0, 2).map(list))}${along(r)})`,
  extend: (_, x, r) =>
    fc.oneof(
      code`tile(${x}, ${several(between(0, 3), 0, 3).map(list)})`,
      code`repeat(${x}, ${mostly(between(0, 3).map(String), several(between(0, 3), 1, 3).map(list))}${along(r)})`,
      code`pad(${x}, ${fc.oneof(between(0, 2), several(several(between(0, 3), 1, 2).map(list), 1, r + 1).map(list))}, { value: ${pick(0, 1, 0.5)} })`,
      code`roll(${x}, 1${along(r)})`,
    ),
  matrix: (_, x) => code`${words("diag diagonal trace tril")}(${x})`,
  diagonals: (_, x) =>
    fc.oneof(
      code`diag(${x}, { k: ${between(-4, 4)} })`,
      code`diagonal(${x}, { offset: ${between(-4, 4)} })`,
      code`eye(${size}, { columns: ${size}, k: 1 })`,
    ),
  arrange: (s, x, r) =>
    fc.oneof(
      code`swapaxes(${x}, ${axisOf(r)}, ${axisOf(r)})`,
      code`unstack(${x}${along(r)})`,
      code`${words("hstack vstack")}(${several(near(s).chain(of), 1, 3).map(list)})`,
      code`meshgrid(${of([2])}, ${of([3])}${pick("", ', { indexing: "ij" }', ", arange(4)")})`,
      code`fullLike(${x}, ${beside(s)})`,
    ),
  vectors: (s, x) =>
    fc.oneof(
      code`${words("inner vdot kron cross polyval")}(${x}, ${stretchable(s).chain(of)})`,
      code`${words("convolve correlate")}(${of([3])}, ${near([5]).chain(of)}, { mode: "${words("full same valid")}" })`,
    ),
  series: (s, x, r) =>
    fc.oneof(
      code`diff(${x}, { n: ${between(-1, 3)}, axis: ${axisOf(r)} })`,
      code`trapezoid(${x}${along(r)})`,
      code`interp(${beside(s)}, ${of([3])}, ${near([3]).chain(of)})`,
      code`quantile(${x}, ${pick("0.5", "[0.1, 0.9]", "ones([3])")}${along(r)})`,
      code`${words("cov corrcoef")}(${x}, { rowvar: ${fc.boolean()}${fc.oneof(pick(""), code`, y: ${of(s)}`)} })`,
    ),
  selection: (s, x) =>
    fc.oneof(
      code`${words("nonzero unique")}(${x}, { size: ${between(-1, 4)} })`,
      code`unique(${x}, { size: 2, returnInverse: ${fc.boolean()}, returnCounts: ${fc.boolean()} })`,
      code`compress(${of([0])}, ${x}, { size: ${size}, axis: ${axisOf(s.length)} })`,
      code`bincount(${several(size, 0, 2).chain(ids)}, { length: ${size} })`,
    ),
  ellipsis: (s, x) =>
    fc.oneof(
      code`slice(${x}, ${pick("", "0, ")}"...", ${several(spec, 0, 2).map((specs) => specs.join(", "))})`,
      code`atSlice(${x}, "...", ${spec}).${fc.oneof(pick("get()"), code`add(${beside(s.slice(0, -1))})`)}`,
    ),
  slice: (_, x, r) =>
    code`slice(${x}, ${several(spec, 1, r + 1).map((specs) => specs.slice(0, Math.max(r, 2)).join(", "))})`,
  take: (s, x, r) =>
    fc.oneof(code`take(${x}, ${indices}${along(r)})`, code`takeAlongAxis(${x}, ${near(s).chain(ids)}, ${axisOf(r)})`),
  at: (s, x) =>
    code`at(${x}, ${several(indices, 1, 2).map((all) => all.join(", "))}).${fc.oneof(pick("get()"), code`add(${beside(s.slice(1))})`)}`,
  window: (s, x) =>
    fc.oneof(
      code`dynamicSlice(${x}, ${near(s).map(list)}, ${near(s.map((n) => Math.min(n, 2))).map(list)})`,
      code`dynamicUpdateSlice(${x}, ${near(s).chain(of)}, ${list(s)})`,
    ),
  segment: (s, x) =>
    fc.oneof(
      code`${words("segmentSum segmentMean segmentMax")}(${x}, ${near(s.slice(0, 1)).chain(ids)}, ${size})`,
      code`oneHot(${indices}, ${size})`,
    ),
  order: (s, x) => fc.oneof(code`topK(${x}, ${size})`, code`searchsorted(${near([3]).chain(of)}, ${beside(s)})`),
  product: (s, x) =>
    code`${words("matmul matmul dot outer")}(${x}, ${fc
      .tuple(stretchable(s.slice(0, -2)), near(s.slice(-1)), several(size, 0, 1))
      .chain(([batch, inner, columns]) => of(columns.length ? [...batch, ...inner, ...columns] : inner))})`,
  tensordot: (s, x, r) =>
    code`tensordot(${x}, ${near(s).chain(of)}, { axes: ${fc.oneof(
      between(0, 2),
      axesOf(r).map((axes) => list([axes, axes])),
      code`[${axesOf(r)}, ${axesOf(r)}]`,
    )} })`,
  einsum: () => einsum,
  derivative: (s) =>
    code`${words("grad valueAndGrad jacrev jacfwd hessian")}(${functionOn(s.slice(0, 2))})(${floats(s.slice(0, 2))})`,
  vmap: (s, _, r) =>
    batchAxis(r).chain(
      (axis) =>
        code`${pick("", "jit")}(vmap(${pick("", "jacrev")}(${functionOn(s)}), { inAxes: ${axis}, outAxes: ${pick(0, 0, -1)} }))(${floats(withBatch(s, axis))})`,
    ),
  loop: (s) =>
    fc.oneof(
      code`scan((c, x) => [add(c, x), sum(x, { axis: 0 })], ${near(s).chain(floats)}, ${floats([3, 2, ...s].slice(0, s.length + 1))})`,
      code`foriLoop(0, 2, (i, c) => add(c, ${stretchable(s).chain(of)}), ${stretchable(s).chain(floats)})`,
      code`cond(true, () => ${floats(s)}, () => ${near(s).chain(of)})`,
    ),
};

/** As many calls from each family. */
export const sampleCalls = (seed: number, each: number): string[] =>
  Object.values(FAMILIES).flatMap((family) =>
    fc.sample(fc.noBias(anyShape.chain((shape) => family(shape, of(shape), shape.length))), { seed, numRuns: each }),
  );
