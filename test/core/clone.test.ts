import { add, arange, array, at, jit, NDArray, ones, sqrt, tree, zeros } from "cotangent";
import { expect, test } from "vitest";
import { Deferred } from "../../core/deferred.js";
import { DTYPES } from "../../core/dtype.js";
import { valueOf } from "../../core/operand.js";
import { Tensor } from "../../core/tensor.js";

const plain = (x) => [x.dtype, x.shape, x.toArray()];

test.each(DTYPES)("a clone of %s is the array again", (dtype) => {
  for (const x of [arange(6).reshape([2, 3]).astype(dtype), zeros([0, 2], { dtype }), ones([], { dtype })]) {
    expect(plain(array(structuredClone(x)))).toEqual(plain(x));
  }
});

test("a compiled result, an older version and a weak scalar cross a message port, with their own elements alone", async () => {
  const older = jit((x) => x.mul(0.5))(arange(100_000));
  const sent = { older, newer: at(older, 0).set(7), root: sqrt(2) };
  const { port1, port2 } = new MessageChannel();
  port1.postMessage(sent);
  const clones = await new Promise((resolve) => (port2.onmessage = ({ data }) => resolve(data)));
  port2.close();
  const received = tree.map((clone) => array(clone), clones);
  expect([received.older, received.newer].map((x) => x.slice([0, 2]).toArray())).toEqual([
    [0, 0.5],
    [7, 0.5],
  ]);
  expect([received.root.item(), ones([]).mul(received.root).dtype]).toEqual([Math.SQRT2, "float32"]);
  expect(clones.older["cotangent.NDArray"].elements.buffer.byteLength).toBe(400_000);
});

test("neither the array nor the one made from its clone shares memory with the clone", () => {
  const x = array([1, 2]);
  const clone = structuredClone(x);
  const back = array(clone, { shape: [2, 1] });
  clone["cotangent.NDArray"].elements.fill(9);
  expect([x.toArray(), back.toArray()]).toEqual([
    [1, 2],
    [[1], [2]],
  ]);
});

test("what has no elements at hand refuses to be cloned", async () => {
  expect(() => jit((x) => structuredClone(x))(ones([2]))).toThrow(/^structuredClone: cannot read a traced/);
  const source = valueOf(array([1, 2]));
  const storage = new Deferred();
  const pending = new NDArray(new Tensor(source, storage));
  expect(() => structuredClone({ pending })).toThrow(/^structuredClone: .*await x\.ready\(\)/);
  storage.settle(source.storage);
  expect(array(structuredClone(await pending.ready())).toArray()).toEqual([1, 2]);
});

test("a clone is no array until array has made it one, and a damaged one never is", () => {
  const clone = structuredClone(array([1, 2]));
  expect(() => add(clone, 1)).toThrow(/make one with array/);
  expect(() => jit((x) => x)(clone)).toThrow(/make one with array/);
  expect(() => array(JSON.parse(JSON.stringify(clone)))).toThrow(/has lost its elements/);
});
