import { describe, expect, test } from "vitest";
import * as core from "../../core/index.js";
import { contents, failure } from "./evaluate.js";

// prettier-ignore
const BAD_INPUT: Record<string, [source: string, opening: string][]> = {
  "mismatched shapes": [
    ["add(v, m.T)", "ShapeError: add: shapes [3] and [3, 2] do not broadcast"],
    ["greater(v, ones([2]))", "ShapeError: greater: shapes [3] and [2] do not broadcast"],
    ["logicalAnd(v, ones([2]))", "ShapeError: logicalAnd: shapes [3] and [2]"],
    ["where(b, m.T, 0)", "ShapeError: where: shapes [3] and [3, 2]"],
    ["clip(v, ones([2]), 1)", "ShapeError: clip: shapes [3] and [2]"],
    ["allclose(v, ones([2]))", "ShapeError: allclose: shapes [3] and [2]"],
    ["matmul(m, ones([4, 2]))", "ShapeError: matmul: inner dimensions 3 and 4 differ"],
    ["matmul(ones([2, 1]), ones([3, 2]))", "ShapeError: matmul: inner dimensions 1 and 3 differ"],
    ["matmul(ones([2, 2, 3]), ones([3, 3, 1]))", "ShapeError: matmul: batch shapes [2] and [3] do not broadcast"],
    ["matmul(m, 2)", "ShapeError: matmul: needs at least 1 axis"],
    ["dot(v, ones([2]))", "ShapeError: dot: inner dimensions 3 and 2 differ"],
    ["tensordot(m, m, { axes: 3 })", "ShapeError: tensordot: axes 3 do not pair up"],
    ["reshape(m, [4])", "ShapeError: reshape: cannot reshape [2, 3] to [4]"],
    ["reshape(m, [4, -1])", "ShapeError: reshape: cannot reshape [2, 3] to [4, -1]"],
    ["reshape(m, [-1, -1])", "ShapeError: reshape: cannot reshape [2, 3] to [-1, -1]; only one size may be -1"],
    ["array([1, 2, 3], { shape: [2, 2] })", "ShapeError: array: cannot reshape [3] to [2, 2]"],
    ["broadcastTo(v, [2])", "ShapeError: broadcastTo: cannot broadcast [3] to [2]"],
    ["concatenate([m, v])", "ShapeError: concatenate: shapes [2, 3] and [3] differ"],
    ["stack([m, m.T])", "ShapeError: stack: shapes [2, 3] and [3, 2] differ"],
    ["stack([])", "ShapeError: stack: needs at least one array"],
    ["split(v, 2)", "ShapeError: split: size 3 does not divide into 2"],
    ["pad(m, [[1, 1], [1, 1], [1, 1]])", "ShapeError: pad: widths [[1,1],[1,1],[1,1]] do not fit shape [2, 3]"],
    ["at(m, [0, 1], [0, 1, 2])", "ShapeError: at: shapes [2] and [3]"],
    ["at(m, 0).set(ones([2]))", "ShapeError: at.set: cannot broadcast [2] to [3]"],
    ["takeAlongAxis(m, i, 1)", "ShapeError: takeAlongAxis: indices [3] do not fit shape [2, 3]"],
    ["dynamicSlice(v, [0], [4])", "ShapeError: dynamicSlice: a window of shape [4] does not fit in [3]"],
    ["segmentSum(v, [0, 1], 2)", "ShapeError: segmentSum: ids [2] do not match data [3]"],
    ["topK(v, 4)", "ShapeError: topK: k is 4"],
    ["max(zeros([0]))", "ShapeError: max: axes [0] of shape [0] hold no element"],
    ["argmin(zeros([0]))", "ShapeError: argmin: axes [0] of shape [0] hold no element"],
    ["m.item()", "ShapeError: item: needs exactly one element, but the shape is [2, 3]"],
  ],
  "ragged or non-numeric data": [
    ["array([[1, 2], [3]])", "ShapeError: array: ragged data: data[1] has shape [1], but [2] is expected"],
    ["array([[1], 2])", "ShapeError: array: ragged data: data[1] has shape []"],
    ["array([1, [2]])", "ShapeError: array: ragged data: data[1] has shape [1]"],
    ["array([v, ones([2])])", "ShapeError: array: ragged data: data[1] has shape [2]"],
    ['array([[1, "2"]])', 'DTypeError: array: data[0][1] is the string "2"'],
    ["array([1, , 2])", "DTypeError: array: data[1] is undefined"],
    ["array(null)", "DTypeError: array: data is null"],
    ["array([1n])", "DTypeError: array: data[0] is the bigint 1n"],
    ["array(new DataView(new ArrayBuffer(8)))", "DTypeError: array: data is an instance of DataView"],
    ["array(((list) => (list[0] = list))([]))", "ShapeError: array: lists are nested"],
    ["add(v, [1, 2, 3])", "DTypeError: add: an argument should be an array or a number, but is a list of 3; make one"],
    ['exp("1")', 'DTypeError: exp: an argument should be an array or a number, but is the string "1"'],
    ["concatenate(m)", "DTypeError: concatenate: needs a list of arrays"],
  ],
  "a dtype that will not do": [
    ['array([1], { dtype: "float8" })', 'DTypeError: array: the string "float8" is no dtype'],
    ['array([2 ** 31], { dtype: "int32" })', "DTypeError: array: 2147483648 does not fit int32"],
    ['full([1], NaN, { dtype: "uint32" })', "DTypeError: full: NaN does not fit uint32"],
    ["arange(2 ** 31, 2 ** 31 + 2)", "DTypeError: arange: the numbers from 2147483648"],
    ["add(i, u)", "DTypeError: add: int32 and uint32 have no common dtype"],
    ["add(i, 2 ** 31)", "DTypeError: add: 2147483648 does not fit int32"],
    ["less(u, -1)", "DTypeError: less: -1 does not fit uint32"],
    ["bitwiseAnd(v, 1)", "DTypeError: bitwiseAnd: needs integers or bools"],
    ["sub(b, b)", "DTypeError: sub: does not take bool"],
    ["pow(i, -1)", "DTypeError: pow: cannot raise int32 to the power -1"],
    ["at(i, 0).set(1.5)", "DTypeError: at.set: cannot write 1.5 into an array of int32"],
    ["at(i, [0, 1, 2]).add(v)", "DTypeError: at.add: cannot write float32 into an array of int32"],
  ],
  "a bad axis or size": [
    ["sum(m, { axis: 2 })", "ShapeError: sum: axis 2 is out of range for shape [2, 3]; use -2 to 1"],
    ["mean(m, { axis: [0, -2] })", "ShapeError: mean: axis 0 is named twice"],
    ["cumsum(m, { axis: 0.5 })", "ShapeError: cumsum: an axis must be a whole number, got 0.5"],
    ['sort(m, { axis: "0" })', "DTypeError: sort: an axis must be a number"],
    ["argmax(m, { axis: [0, 1] })", "DTypeError: argmax: an axis must be a number"],
    ["transpose(m, { axes: [0] })", "ShapeError: transpose: axes [0] must name each axis"],
    ["squeeze(m, { axis: 0 })", "ShapeError: squeeze: axis 0 of shape [2, 3] has size 2, not 1"],
    ["stack([m, m], { axis: 3 })", "ShapeError: stack: axis 3 is out of range for shape [2, 3]; use -3 to 2"],
    ["zeros([-1])", "ShapeError: zeros: each size in a shape must be 0 or more, got -1"],
    ["ones([1.5])", "ShapeError: ones: each size in a shape must be a whole number"],
    ["arange(0, 1, { step: 0 })", "ShapeError: arange: cannot count from 0 to 1 by 0"],
    ["pad(m, -1)", "ShapeError: pad: each width must be 0 or more"],
    ["roll(v, 1.5)", "ShapeError: roll: the shift must be a whole number"],
  ],
  "an unknown option, or one passed by position": [
    ["sum(m, 0)", "DTypeError: sum: got 0 in place of options; pass them by name, as { axis: 0 }"],
    ["m.mean({ axes: 0 })", 'DTypeError: mean: unknown option "axes"; the options are axis, keepDims'],
    ["std(m, { keepdims: true })", 'DTypeError: std: unknown option "keepdims"'],
    ["sum(m, { keepDims: 1 })", "DTypeError: sum: keepDims must be true or false"],
    ["max(v, v)", "DTypeError: max: got an instance of NDArray in place of options"],
    ["arange(0, 10, 2)", "DTypeError: arange: got 2 in place of options; pass them by name, as { step: 2 }"],
    ["transpose(m, [1, 0])", "DTypeError: transpose: got a list of 2 in place of options"],
    ["ravel(v, { order: \"F\" })", "DTypeError: ravel: takes 1 argument and no options"],
    ["round(v, 2)", "DTypeError: round: takes 1 argument and no options"],
    ["v.reshape(-1, 1)", "DTypeError: reshape: takes 1 argument and no options"],
    ["topK(m, 1, { axis: 0 })", "DTypeError: topK: takes 2 arguments and no options"],
  ],
  "a bad index": [
    ["slice(v, 3)", "IndexError: slice: index 3 is out of range for axis 0 of shape [3]; use -3 to 2"],
    ["take(m, [0, -4], { axis: 1 })", "IndexError: take: index -4 is out of range for axis 1"],
    ["at(m, 0, 3)", "IndexError: at: index 3 is out of range for axis 1"],
    ["take(v, 1.5)", "IndexError: take: 1.5 is not a whole number"],
    ["slice(v, [0, 2, 0])", "IndexError: slice: a range's step cannot be 0"],
    ["oneHot([2], 2)", "IndexError: oneHot: id 2 is out of range"],
    ["slice(v, 0, 0)", "ShapeError: slice: 2 indices are too many for shape [3]"],
    ["slice(v, [1])", "DTypeError: slice: got a list of 1 for axis 0"],
    ["take(v, v)", "DTypeError: take: needs int32 or uint32 indices, got float32"],
    ["at(v, b)", "DTypeError: at: needs int32 or uint32 indices, got bool; choose by a mask with where"],
  ],
  "bad subscripts": [
    ['einsum("ij,jk", m, m)', "ShapeError: einsum: sizes 3 and 2 of index j differ"],
    ['einsum("ii", ones([1, 3]))', "ShapeError: einsum: sizes 1 and 3 of index i differ"],
    ['einsum("ij->k", m)', "ShapeError: einsum: output index k is in no operand"],
    ['einsum("ij->ii", m)', "ShapeError: einsum: output index i is named twice"],
    ['einsum("ijk", m)', 'ShapeError: einsum: "ijk" names 3 axes'],
    ['einsum("i,j", v)', 'ShapeError: einsum: "i,j" names 2 operands, but got 1'],
    ['einsum("i1", m)', 'ShapeError: einsum: cannot read "i1"'],
  ],
  "an array as a number": [
    ["v + 1", "DTypeError: operator: a float32[3] array is not a JavaScript number"],
    ["sum(v) > 0", "DTypeError: operator:"],
    ["Math.abs(sum(v))", "DTypeError: operator:"],
  ],
};

describe.each(Object.entries(BAD_INPUT))("%s", (_, rows) => {
  test.each(rows)("%s", (source, opening) => {
    expect(failure(source).slice(0, opening.length)).toBe(opening);
    expect(contents("sum(v)")).toEqual(["float32", 6]);
  });
});

test.each([
  "zeros([1e6, 1e6])",
  "ones([0, 1e12])",
  "full([2 ** 31], 1)",
  "eye(1e5)",
  "arange(1e12)",
  "linspace(0, 1, 1e12)",
  "array(Array(1e5).fill(Array(1e5).fill(0)))",
  "broadcastTo(v, [1e9, 3])",
  "greater(zeros([1e5, 1]), zeros([1e5]))",
  "outer(zeros([1e5]), zeros([1e5]))",
  "matmul(zeros([1e5, 2]), zeros([2, 1e5]))",
  "tile(v, 1e9)",
  "repeat(v, 1e9)",
  "pad(v, 2e9)",
  "diag(zeros([1e5]))",
  "take(zeros([1, 1e5]), arange(1e5), { axis: 0 })",
  "segmentSum(v, i, 1e10)",
  "oneHot(i, 1e9)",
])("%s is refused as too large", (source) => {
  expect(failure(source)).toMatch(new RegExp(`^ShapeError: ${source.split("(")[0]}: .* over the limit of 2147483647`));
});

test("every array function refuses arguments of the wrong kind with a typed error in its own name", () => {
  const names = Object.keys(core).filter((name) => !/^[A-Z]|Backend$|^tree$/.test(name));
  expect(names.length).toBeGreaterThan(100);
  for (const name of names) {
    for (const args of ["", "null, null, null", '{}, "1"', "[undefined], v"]) {
      expect(failure(`${name}(${args})`), args).toMatch(new RegExp(`^(Shape|DType|Index)Error: ${name}: `));
    }
  }
});
