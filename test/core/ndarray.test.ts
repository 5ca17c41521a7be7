import { add, allclose, arange, array, BackendError, exp, log, NDArray, ones, reshape, sum, zeros } from "cotangent";
import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { Tensor, type Storage } from "../../core/tensor.js";

describe("an array cannot be changed", () => {
  test("through the data that it was made from", () => {
    const [typed, row] = [new Float32Array([1, 2]), [3, 4]];
    const [x, y] = [array(typed), array([typed, row])];
    typed[0] = row[0] = 9;
    expect(x.toArray()).toEqual([1, 2]);
    expect([...y.dataSync()]).toEqual([1, 2, 3, 4]);
  });

  test("through what is read from it", async () => {
    const x = add(array([1, 2]), 1);
    x.dataSync().fill(9);
    (await x.data()).fill(9);
    reshape(x, [2, 1]).dataSync().fill(9);
    expect(x.toArray()).toEqual([2, 3]);
  });

  test("through a shape", () => {
    const shape = [2, 3];
    const made = [zeros(shape), reshape(arange(6), shape), array(new Float32Array(6), { shape })];
    shape[0] = 7;
    for (const x of made) {
      expect(Reflect.set(x.shape, 0, 7)).toBe(false);
      expect(Reflect.set(x, "shape", [6])).toBe(false);
      expect(x.shape).toEqual([2, 3]);
    }
  });
});

describe("reading", () => {
  test.each([
    ["float32", Float32Array],
    ["float64", Float64Array],
    ["int32", Int32Array],
    ["uint32", Uint32Array],
    ["bool", Uint8Array],
  ] as const)("%s gives a flat typed array", async (dtype, Typed) => {
    const x = ones([2, 1], { dtype });
    expect(x.dataSync()).toStrictEqual(new Typed([1, 1]));
    expect(await x.data()).toStrictEqual(new Typed([1, 1]));
  });

  test("gives numbers and booleans in the array's shape", () => {
    expect(array([[true], [false]]).toArray()).toEqual([[true], [false]]);
    expect(array(2).toArray()).toBe(2);
    expect(array([[2]]).item()).toBe(2);
    expect(array(true).item()).toBe(true);
    expect(JSON.stringify({ x: array([[1, 2]]) })).toBe('{"x":[[1,2]]}');
  });

  test("iterates over the first axis", () => {
    const [first, second] = reshape(arange(4), [2, 2]);
    expect(first.toArray()).toEqual([0, 1]);
    expect(second.toArray()).toEqual([2, 3]);
  });

  test("compares by value under a test runner's deep equality", () => {
    expect({ x: array([[1, 2]]), y: array(3) }).toEqual({ x: array([[1, 2]]), y: array(3) });
    expect(array([[1, 2]])).not.toEqual(array([[1, 3]]));
  });

  test("pipes through functions in order", () => {
    expect(
      array([0, 0])
        .pipe(exp, (x) => sum(x), log)
        .item(),
    ).toBeCloseTo(Math.LN2);
  });
});

describe("a value that is only on a device", () => {
  function onDevice(load: () => Promise<void> = () => Promise.resolve()): NDArray {
    let elements: Float32Array | undefined;
    const storage: Storage = {
      peek: () => elements,
      load: () => load().then(() => void (elements = new Float32Array([5]))),
    };
    return new NDArray(new Tensor({ shape: [1], dtype: "float32" }, storage));
  }

  test("can be read at once only after ready()", async () => {
    const x = onDevice();
    for (const read of [() => x.dataSync(), () => x.toArray(), () => x.item(), () => allclose(x, 5)]) {
      expect(read).toThrow(BackendError);
      expect(read).toThrow("await x.data()");
    }
    expect(await x.ready()).toBe(x);
    expect([x.item(), allclose(x, 5), String(x)]).toEqual([5, true, "[5.]"]);
  });

  test("prints its type without waiting", () => {
    expect(inspect(onDevice())).toBe("<float32[1] on a device; await x.ready() to print it>");
  });

  test("rejects with the device's failure", async () => {
    const x = onDevice(() => Promise.reject(new BackendError("lost")));
    await expect(x.data()).rejects.toThrow("lost");
    await expect(add(x, 1).data()).rejects.toThrow("lost");
  });
});
