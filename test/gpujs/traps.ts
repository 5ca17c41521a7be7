/** The ways in which gpu.js or a driver is silently wrong, and that the backend guards against. */
import * as ct from "cotangent";
import { add, arange, array, astype, div, mul, slice, sum, take, where, type AnyDType, type NDArray } from "cotangent";
import { range } from "../../core/shape.js";
import { wholeNumbers } from "../wasm/arrays.js";
import { agrees, expectAgreement, expectNumbers, kernelsOf, resultsOn, type Check } from "./agreement.js";

const floats =
  (...values: number[]) =>
  (): NDArray[] => [array(new Float32Array(values))];

const EDGES = [
  0,
  1,
  -1,
  2,
  3,
  -7,
  31,
  32,
  41,
  65535,
  65536,
  -65537,
  2 ** 24 + 1,
  1e9 + 7,
  2 ** 31 - 1,
  -(2 ** 31),
  1 - 2 ** 31,
];

function edgesOf(dtype: AnyDType): NDArray {
  const scattered = range(30).map((i) => Math.imul(i + 1, 0x9e3779b1) >> i);
  return astype(array(Int32Array.from([...EDGES, ...scattered])), dtype);
}

const BINARY = [
  ct.add,
  ct.sub,
  ct.mul,
  ct.floorDiv,
  ct.mod,
  ct.pow,
  ct.maximum,
  ct.minimum,
  ct.less,
  ct.lessEqual,
  ct.equal,
  ct.bitwiseAnd,
  ct.bitwiseOr,
  ct.bitwiseXor,
  ct.leftShift,
  ct.rightShift,
] as readonly ((a: NDArray, b: NDArray) => NDArray)[];

const exactIntegers = (dtype: AnyDType): Check =>
  agrees(
    (x) => [...BINARY.map((op) => op(ct.expandDims(x, 1), x)), ct.neg(x), ct.abs(x), ct.sign(x), astype(x, "float32")],
    () => [edgesOf(dtype)],
  );

const PAST_FLOATS = 2 ** 24 + 9;

export const TRAPS: Readonly<Record<string, Check>> = {
  "int32 arithmetic is exact over its whole range": exactIntegers("int32"),
  "uint32 arithmetic is exact over its whole range": exactIntegers("uint32"),
  "an integer literal keeps all its bits, on either side and as a branch": agrees(
    (x) => [
      ct.bitwiseXor(add(mul(x, 2 ** 24 + 1), -(2 ** 31)), ct.sub(2 ** 31 - 1, x)),
      add(ct.leftShift(-(2 ** 24) - 1, x), ct.rightShift(-(2 ** 31), x)),
      add(ct.floorDiv(x, 41), add(ct.mod(x, -(2 ** 31)), ct.floorDiv(2 ** 30 + 1, x))),
      where(ct.less(x, 3), 2 ** 24 + 1, where(ct.less(x, 99), -(2 ** 31), x)),
      ct.full([3], -(2 ** 24) - 1, { dtype: "int32" }),
    ],
    () => [edgesOf("int32")],
  ),
  "an index divides exactly, though a float's 41 / 41 may be under 1": async (backend) => {
    for (const side of [41, 47, 55, 97])
      await expectAgreement(backend, (x) => x.T, [wholeNumbers([side, side], "float32")]);
  },
  "a float saturates on its way to an integer": agrees(
    (x) => [astype(x, "int32"), astype(x, "uint32"), astype(x, "bool")],
    floats(0, -0.9, 1.9, -3e9, 2 ** 31 - 128, 2 ** 31, 3e9, 2 ** 32, 1e30, Infinity, -Infinity, NaN),
  ),
  "addresses and indices past 2^24 are exact": async (backend) => {
    const x = array(new Float32Array(PAST_FLOATS).map((_, i) => i % 251));
    const ids = array(Int32Array.of(2 ** 24 + 1, 2 ** 24 + 3, -2, 5));
    const f = (y: NDArray, at: NDArray) => [take(y, at), slice(y, [2 ** 24 - 3, null]), ct.flip(y)];
    await expectAgreement(backend, f, [x, ids]);
  },
  "an integer sum wraps, and is exact past 2^24": agrees(
    () => sum(arange(100_003)),
    () => [],
  ),
  "a loop runs for more than 1,000 turns": agrees(
    (x) => ct.max(add(x, arange(8000).astype("float32")), { axis: 1 }),
    () => [wholeNumbers([70, 1], "float32")],
  ),
  "no thread takes the 65,535 turns at which some drivers end its loops": async (backend) => {
    const pairs = (x: NDArray, y: NDArray) => sum(ct.abs(ct.sub(x, y)), { axis: 1 });
    const kernels = kernelsOf(backend, pairs, [ct.ones([30_000, 1]), ct.ones([70_001])]);
    // The loops of a kernel nest, so each runs once for every turn of those before it.
    const turnsIn = (source: string): number =>
      Array.from(source.matchAll(/for \(.* < (\d+);/g)).reduceRight(
        (inner, [, count]) => Number(count) * (1 + inner),
        0,
      );
    const most = Math.max(...kernels.map(({ source }) => turnsIn(source)));
    if (!(most > 1000 && most < 65_535)) throw new Error(`a thread takes ${most} turns`);
  },
  "500,000 copies of 0.3 add up to within 1 of 150,000": async (backend) => {
    const [total] = resultsOn(backend, (x) => sum(x), [array(new Float32Array(500_000).fill(0.3))]);
    expectNumbers("the sum", await total.data(), [150_000], 1 / 150_000);
  },
  "a sum of 40 arrays stays within the bindings and texture units": agrees(
    (...xs) => xs.reduce((total, x) => add(total, x)),
    () => range(40).map((seed) => wholeNumbers([5], "float32", seed)),
  ),
  "an expression 700 deep compiles": agrees((x) => range(700).reduce((y) => ct.sub(1, y), x), floats(1, 2, 3)),
  "infinity, NaN and -0 survive as literals": async (backend) => {
    const f = (x: NDArray) =>
      where(ct.less(x, 1), Infinity, where(ct.less(x, 2), NaN, where(ct.less(x, 3), -Infinity, -0)));
    const [result] = resultsOn(backend, f, floats(0, 1, 2, 3)());
    const [a, b, c, zero] = await result.data();
    expectNumbers("the literals", [a, b, c, 1 / zero], [Infinity, NaN, -Infinity, -Infinity]);
  },
  "a constant zero still divides and multiplies": agrees((x) => [div(x, 0), mul(x, 0)], floats(1, -2, Infinity, NaN)),
  "an index times 1e21 is a float": agrees(
    () => mul(arange(5).astype("float32"), 1e21),
    () => [],
  ),
  "NaN differs from itself, and passes through maximum, minimum and sign": agrees(
    (x) => [ct.isnan(x), ct.maximum(x, 1), ct.maximum(1, x), ct.minimum(x, 1), ct.sign(x), ct.max(x)],
    floats(0, NaN, 2, -Infinity),
  ),
  "pow keeps the sign of a negative base, and 1 to any power is 1": agrees(
    (x, y) => ct.pow(x, y),
    () => [array([-2, -2, -2, 10, 0, 1, -1]), array([3, 2, 0.5, 2, 0, NaN, Infinity])],
    { tolerance: 2e-7 },
  ),
  "tanh, exp and log hold at the ends of their ranges": agrees(
    (x) => [ct.tanh(x), ct.log(x), ct.exp(mul(x, 2))],
    floats(100, -100, 0, -1, NaN, Infinity),
    { tolerance: 1e-6 },
  ),
  "expm1, log1p and asinh are accurate near 0": agrees(
    (x) => [ct.expm1(x), ct.log1p(x), ct.asinh(x)],
    floats(1e-10, 1e-5, -1e-5),
    {
      tolerance: 1e-6,
    },
  ),
  "sin and cos are accurate, far from 0 too": agrees((x) => [ct.sin(x), ct.cos(x)], floats(1, 100, 1e6), {
    tolerance: 2e-6,
  }),
  "round goes to the nearest, and ties to the even": agrees(ct.round, floats(0.49999997, 0.5, 1.5, 2.5, -2.5, 8388609)),
  "mod takes the divisor's sign, and is exact for a large quotient": agrees(
    (x) => [ct.mod(x, 3), ct.mod(x, -3)],
    floats(1e10, -7, 7, 41, 3e38),
  ),
  "a later call leaves an earlier result alone": async (backend) => {
    const twice = ct.jit((x: NDArray) => add(x, x), { backend });
    const [first, second] = [twice(array([1, 2])), twice(array([3, 4]))];
    const third = twice(first);
    expectNumbers(
      "the results",
      [...(await third.data()), ...(await second.data()), ...(await first.data())],
      [4, 8, 6, 8, 2, 4],
    );
  },
  "empty arrays never reach gpu.js": agrees(
    (x) => [add(x, 1), sum(x, { axis: 0 }), ct.matmul(x.T, x)],
    () => [ct.zeros([0, 3])],
  ),
};
