/** Each kind of kernel at sizes that cross its stages and tiles, on data whose sums are exact in any order. */
import * as ct from "cotangent";
import {
  add,
  at,
  cond,
  einsum,
  matmul,
  maximum,
  minimum,
  mul,
  scan,
  sub,
  sum,
  type AnyDType,
  type NDArray,
} from "cotangent";
import { range } from "../../core/shape.js";
import { wholeNumbers } from "../wasm/arrays.js";
import { agrees, expectAgreement, type Check, type Program } from "./agreement.js";

type Shapes = readonly (readonly number[])[];

const arraysOf = (shapes: Shapes, dtype: AnyDType = "float32"): NDArray[] =>
  shapes.map((shape, seed) => wholeNumbers(shape, dtype, seed));

const agreesOnEach =
  (cases: readonly (readonly [Program, Shapes, AnyDType?])[]): Check =>
  async (backend) => {
    for (const [f, shapes, dtype] of cases) await expectAgreement(backend, f, arraysOf(shapes, dtype));
  };

const LARGE = [160, 161];

/** A scatter of each kind, with ids that repeat and that fall outside. */
const scatters = (dtype: AnyDType): Check =>
  agrees(
    (x, ids, update) => (["add", "max", "min", "set"] as const).map((how) => at(x, ids)[how](update)),
    () => [
      wholeNumbers([9, 3], dtype),
      wholeNumbers([3001], "int32", 2, -11, 11),
      wholeNumbers([3001, 3], dtype, 3, -99, 99),
    ],
    { mayUseHost: true },
  );

export const KERNELS: Readonly<Record<string, Check>> = {
  "reductions, in one stage and in several": agreesOnEach([
    [(x) => sum(x), [[200_003]]],
    [(x) => [sum(x, { axis: 0 }), sum(x, { axis: 1 })], [[9001, 19]]],
    [(x) => [ct.min(x, { axis: 1 }), ct.argmax(x, { axis: 1 })], [[3, 20_011]]],
    [
      (x, y) => sub(sum(mul(x, y), { axis: [0, 2] }), y.slice([], 0)),
      [
        [131, 5, 257],
        [5, 257],
      ],
    ],
    [(x) => [sum(x), ct.max(x), ct.all(ct.less(x, 9))], [[70_001]], "int32"],
    [(x) => [ct.prod(x), ct.min(x)], [[37]], "uint32"],
  ]),
  "matrix products, across the edges of tiles": agreesOnEach([
    [
      matmul,
      [
        [3, 5],
        [5, 2],
      ],
    ],
    [
      matmul,
      [
        [67, 33],
        [33, 19],
      ],
    ],
    [
      (a, b) => matmul(b.T, a.T),
      [
        [2, 130],
        [130, 131],
      ],
    ],
    [
      matmul,
      [
        [6, 9001],
        [9001, 5],
      ],
    ],
    [
      matmul,
      [
        [33, 40],
        [40, 35],
      ],
      "int32",
    ],
    [
      (a, b) => einsum("ibk,kjb->jib", a, b),
      [
        [21, 3, 40],
        [40, 18, 3],
      ],
    ],
    [
      (a, b) => einsum("ikl,lkj->ij", a, b),
      [
        [21, 7, 13],
        [13, 7, 22],
      ],
    ],
  ]),
  "the work after a product, short and long": agreesOnEach([
    [(a, b, c) => ct.less(add(matmul(a, b), c), 2), [[37, 30], [30, 41], [41]]],
    [(a, b, c) => range(20).reduce((y) => sub(c, maximum(y, -9)), matmul(a, b)), [[37, 30], [30, 41], [41]]],
  ]),
  "a product whose operands are rearranged first": agreesOnEach([
    [
      (a, b) => matmul(ct.flip(a.T), b),
      [
        [257, 129],
        [257, 130],
      ],
    ],
    [
      (a, b) => matmul(a, b.T),
      [
        [129, 257],
        [130, 257],
      ],
    ],
  ]),
  "a product with millions of cells": agreesOnEach([
    [
      matmul,
      [
        [1451, 4],
        [4, 1453],
      ],
    ],
  ]),
  "running totals, in either direction": agreesOnEach([
    [(x) => ct.cumsum(x), [[4099]]],
    [(x) => [ct.cumsum(x, { axis: 1 }), ct.cumprod(x, { axis: 0 })], [[3, 65, 2]], "int32"],
    [
      ct.grad((x: NDArray, w: NDArray) => sum(mul(ct.cumsum(x, { axis: 0 }), w))),
      [
        [73, 3],
        [73, 3],
      ],
    ],
  ]),
  "gathers, pads and masks from int32 arguments": agrees(
    (x, ids) => [
      ct.take(x, ids, { axis: 0 }),
      ct.less(ct.arange(7), ct.expandDims(ids, 1)),
      ct.pad(x, [
        [1, 2],
        [0, 3],
      ]),
      ct.take(ids, ids),
    ],
    () => [wholeNumbers([9, 4], "float32"), wholeNumbers([13], "int32", 1, -15, 15)],
  ),
  "scatters of float32": scatters("float32"),
  "scatters of int32": scatters("int32"),
  "scatters of uint32": scatters("uint32"),
  "float64 and sorting, between kernels": agrees(
    (x) => mul(ct.sort(add(x, 1)), ct.astype(sum(ct.astype(mul(x, x), "float64")), "float32")),
    () => arraysOf([[5, 17]]),
    { mayUseHost: true },
  ),
  "a scan with a large body, forwards and backwards": async (backend) => {
    const step = (carry: NDArray, x: NDArray): [NDArray, NDArray] => [
      minimum(add(sub(carry, x), carry), 9.5),
      mul(carry, x),
    ];
    const total = (first: NDArray, xs: NDArray) => sum(scan(step, first, xs)[1]);
    const shapes = [
      [301, 403],
      [3, 301, 403],
    ];
    await expectAgreement(backend, ct.grad(total, { argnums: [0, 1] }), arraysOf(shapes));
    const swap = ([a, b]: NDArray[], x: NDArray): [NDArray[], NDArray] => [[b, add(a, x)], mul(a, b)];
    await expectAgreement(backend, (a, xs) => scan(swap, [a, a], xs, { reverse: true }), arraysOf(shapes, "int32"));
  },
  "a while loop with a large body, and a branch inside it": agrees(
    (x) =>
      ct.whileLoop(
        ([turn]: NDArray[]) => ct.less(turn, 4),
        ([turn, y]: NDArray[]) => [
          add(turn, 1),
          cond(
            ct.less(turn, 2),
            (z) => add(z, z.T.T),
            (z) => sub(ct.flip(z), x),
            y,
          ),
        ],
        [ct.array(0), x],
      ),
    () => arraysOf([LARGE]),
  ),
  "a loop that updates its carry, and leaves its argument alone": agrees(
    (x, y) => [ct.foriLoop(0, 3, (i, z: NDArray) => at(z, i).add(mul(y, z.slice(0))), x), add(x, 0)],
    () =>
      arraysOf([
        [4, 301, 403],
        [301, 403],
      ]),
    { mayUseHost: true },
  ),
};
