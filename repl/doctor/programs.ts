/** What the doctor runs: a program for each kind of kernel, and a few to time. */
import * as ct from "cotangent";
import type { NDArray } from "cotangent";

export interface Sample {
  readonly name: string;
  readonly f: (x: NDArray) => unknown;
  /** Of its argument, whose values lie between -2 and 2. */
  readonly shape: readonly number[];
}

const indicesFrom = (x: NDArray): NDArray => ct.mul(ct.abs(x), 3).astype("int32");
const withNaN = (x: NDArray): NDArray => ct.where(ct.less(x, -1), NaN, x);

export const CHECKED: readonly Sample[] = [
  {
    name: "elementary functions",
    shape: [1000],
    f: (x) => [ct.exp(x), ct.sin(ct.mul(x, 50)), ct.tanh(ct.mul(x, 30)), ct.log(ct.abs(x))],
  },
  {
    name: "NaN",
    shape: [64],
    f: (x) => [ct.isnan(ct.tanh(withNaN(x))), ct.lessEqual(withNaN(x), 0), ct.isnan(ct.max(withNaN(x)))],
  },
  { name: "32-bit integers", shape: [256], f: (x) => ct.floorDiv(ct.mul(ct.add(indicesFrom(x), 70_001), 70_001), 41) },
  {
    name: "reductions",
    shape: [300, 130],
    f: (x) => [ct.sum(ct.square(x)), ct.max(x, { axis: 0 }), ct.mean(ct.abs(x), { axis: 1 })],
  },
  {
    name: "a matrix product and its gradient",
    shape: [67, 70],
    f: ct.grad((x: NDArray) => ct.sum(ct.square(ct.matmul(x, x.T)))),
  },
  {
    name: "gather and scatter",
    shape: [2000],
    f: (x) => [ct.take(x, indicesFrom(x)), ct.segmentSum(ct.abs(x), indicesFrom(x), 7)],
  },
  { name: "sorting and running totals", shape: [500], f: (x) => [ct.sort(x), ct.cumsum(ct.abs(x))] },
  {
    name: "a loop",
    shape: [20_000],
    f: (x) => ct.foriLoop(0, 5, (_, y: NDArray): NDArray => ct.add(ct.mul(y, 0.5), x), x),
  },
  { name: "float64", shape: [100], f: (x) => ct.sum(ct.exp(x.astype("float64"))) },
];

export const TIMED: readonly Sample[] = [
  { name: "a small call", shape: [4], f: (x) => ct.add(x, x) },
  { name: "the sum of 2²⁰ tanh", shape: [2 ** 20], f: (x) => ct.sum(ct.tanh(x)) },
  { name: "a 256³ product", shape: [256, 256], f: (x) => ct.matmul(x, x) },
];

/** Made with no backend's help. The golden ratio spreads the values evenly, and in no order. */
export function argumentOf({ shape }: Sample): NDArray {
  const length = shape.reduce((a, b) => a * b);
  const values = Float32Array.from({ length }, (_, i) => 4 * (((i + 1) * 0.6180339887) % 1) - 2);
  return ct.array(values, { shape: [...shape] });
}
