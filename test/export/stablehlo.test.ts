import * as ct from "cotangent";
import { array, at, grad, ones, sum, toStableHLO, zeros } from "cotangent";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { expect, test } from "vitest";
import { failureOf } from "../conformance/check.js";
import { selectCases } from "../conformance/harness.js";
import { describeUnless } from "../support/requirement.js";
import { onXla, PYTHON, runModule, xlaLacking } from "./xla.js";

const int = (data, dtype = "int32") => array(data, { dtype });

test("loops stay rolled, and a captured array is written once, compactly", () => {
  const w = ct.random.normal(ct.random.key(0), [1000]);
  const f = (steps) => grad((x) => sum(ct.foriLoop(0, steps, (_, c) => ct.sin(c.mul(w)).add(w), x.add(ones([1000])))));
  const [few, many] = [10, 10_000].map((steps) => toStableHLO(f(steps))(w));
  expect(many.split("\n").length).toBe(few.split("\n").length);
  expect(few.match(/"0x[\dA-F]{8000}"/g)).toHaveLength(1);
});

test.each([
  [(x) => ct.debug.assert(ct.all(x), "not all", x), 'debug.assert("not all") cannot be exported'],
  [(x) => ct.foriLoop(0, 2, (_, c) => ct.debug.print("c", c), x), "debug.print("],
  [ct.jacfwd(ct.customVjp(ct.sin, { forward: (x) => [x, null], backward: (_, g) => [g] })), "reverse mode only"],
])("what cannot be exported is refused by name: %#", (f, message) => {
  expect(() => toStableHLO(f)(ones([2]))).toThrow(ct.TraceError);
  expect(() => toStableHLO(f)(ones([2]))).toThrow(message);
});

describeUnless(xlaLacking, "on XLA", () => {
  test("a sample of the conformance cases agrees with JAX", async () => {
    const failures = [];
    for (const each of selectCases({ sample: 0.04 }).filter(({ eagerOnly }) => !eagerOnly)) {
      const failure = await failureOf(each, { ...ct, jit: onXla }, "float32", "jit");
      if (failure) failures.push(`${each.id}: ${failure}`);
    }
    expect(failures).toEqual([]);
  });

  const specials = array([NaN, Infinity, -Infinity, -0, 3e9, -3e9, 2.5, -0.5, 300]);
  const [dividends, divisors] = [int([7, -7, 7, -(2 ** 31), 0]), int([0, 2, -2, -1, 33])];

  test.each([
    ["zero stays zero", grad((x) => sum(ct.where(ct.greater(x, 0), ct.sqrt(x), 0))), [array([-1, 0, 4])]],
    [
      "an index out of range reads the fill",
      (x, i) => [at(x, i).get(), at(x.astype("int32"), i).get()],
      [array([1, 2]), int([-1, 2, -3])],
    ],
    ["the last write wins", (x, i) => at(x, i).set(array([1, 2, 3, 4, 5])), [zeros([3]), int([1, 7, -2, 0, 1])]],
    [
      "integers divide by zero and shift far",
      (a, b) => [ct.floorDiv, ct.mod, ct.pow, ct.leftShift, ct.rightShift].map((f) => f(a, b)),
      [dividends, divisors],
    ],
    [
      "conversion saturates",
      (x) => ["int32", "uint32", "int8", "uint8", "bool"].map((dtype) => x.astype(dtype)),
      [specials],
    ],
    ["NaN sorts last", (x) => [ct.sort(x), ct.argsort(x)], [specials]],
    ["halves round", (x) => ["float16", "bfloat16"].map((dtype) => x.astype(dtype).mul(3)), [specials]],
    ["complex arrays go in and out", (z) => ct.conj(z).mul(z).add(z), [ct.complex(array([1, 2]), array([3, -4]))]],
    [
      "bools and empty arrays are captured",
      (x) => [ct.where(array([true, false]), x, 0), sum(x.slice([0, 0]))],
      [array([1, 2])],
    ],
    ["plain numbers and flags are leaves", ({ k, flag }) => (flag ? ct.mul(k, 2) : k), [{ k: 0.1, flag: true }]],
    ["a key gives the same stream", (key) => ct.random.bits(key, [5]), [ct.random.key(7)]],
  ])("%s", async (_, f, args) => {
    const read = (result) => Promise.all(ct.tree.leaves(result).map(async (x) => [x.dtype, ...(await x.data())]));
    expect(await read(onXla(f)(...args))).toEqual(await read(f(...args)));
  });

  const noise = (shape) => ct.random.normal(ct.random.key(shape[1]), shape);
  const withGradients = (f) => ct.valueAndGrad((a, b) => sum(ct.sin(f(a, b))), { argnums: [0, 1] });

  test.each([
    [
      "convolution",
      3,
      (x, k) =>
        ct.nn.conv(x, k, {
          stride: [2, 3],
          padding: [
            [2, 0],
            [1, 3],
          ],
          groups: 2,
        }),
      [2, 7, 9, 4],
      [3, 2, 2, 6],
    ],
    ["convolution", 3, (x, k) => ct.nn.conv(x, k, { dilation: 2, stride: 2 }), [2, 10, 3], [3, 3, 2]],
    ["convolution", 3, (x, k) => ct.nn.convTranspose(x, k, { stride: 2, padding: "same" }), [2, 4, 3], [3, 3, 2]],
    [
      "fft",
      6,
      (x, k) =>
        ct.fft.irfft(
          ct
            .vmap((row) => ct.fft.rfft(row))(x)
            .mul(ct.fft.rfft(k)),
        ),
      [2, 12],
      [1, 12],
    ],
  ])("a %s and its gradients are StableHLO's own operation: %#", async (name, count, f, ...shapes) => {
    const [g, args] = [withGradients(f), shapes.map(noise)];
    expect(toStableHLO(g)(...args).split(`"stablehlo.${name}"`)).toHaveLength(count + 1);
    const [found, expected] = [onXla(g)(...args), g(...args)].map(ct.tree.leaves);
    for (const [i, x] of found.entries()) expect(ct.allclose(await x.ready(), expected[i], { atol: 1e-4 })).toBe(true);
  });

  test("the functions that StableHLO lacks are accurate in float64", async () => {
    const f = (x) => [ct.erf, ct.lgamma, ct.asinh, ct.atan, ct.log2, ct.cosh].map((g) => g(x));
    const x = array([1e-300, 0.3, 1.5, 7, 650, 1e308], { dtype: "float64" });
    const found = await Promise.all(onXla(f)(x).map((y) => y.ready()));
    expect(found.map((y, i) => ct.allclose(y, f(x)[i], { rtol: 1e-14, atol: 0 }))).not.toContain(false);
  });

  test("an ODE takes its times as an input, and fails where they are out of order", async () => {
    const solve = (ts) => ct.ode.solve((_, y) => y.neg(), array(1), ts);
    const { ys, converged } = onXla(ct.vmap(solve))(array([0, 1, 2, 0, 2, 1]).reshape([2, 3]));
    expect([...(await ys.data())].map((y) => +y.toFixed(3))).toEqual([1, 0.368, 0.135, NaN, NaN, NaN]);
    expect((await converged.ready()).toArray()).toEqual([true, false]);
  });

  test("the loader refuses a wrong shape by its name, which stays text", async () => {
    const key = 'w"}) { é\\';
    const text = toStableHLO((params) => params[key])({ [key]: ones([2]) });
    await expect(runModule(text, [ones([3])])).rejects.toThrow(
      `args[0][${JSON.stringify(key)}] should be float32[2], but is float32[3]`,
    );
  });

  test.each([0, 120])("the loader refuses a file that is cut off after %i characters", async (length) => {
    const text = toStableHLO(ct.sin)(ones([2])).slice(0, length);
    await expect(runModule(text, [ones([2])])).rejects.toThrow("not a complete module from toStableHLO");
  });

  const example = ["build/examples/data-parallel.js"];

  test("the data-parallel example ends with the weights of one process", () => {
    const { status, stdout, stderr } = spawnSync(process.execPath, example, { encoding: "utf8" });
    expect(status, stderr).toBe(0);
    expect(stdout).toContain("process 1 holds 256 of 512 rows");
  });

  test("that example ends with an error when a process dies", async () => {
    const child = spawn(process.execPath, example, { env: { ...process.env, PYTHON }, stdio: "ignore" });
    const kill = () => expect(spawnSync("pkill", ["-KILL", "-n", "-P", String(child.pid)]).status).toBe(0);
    await expect
      .poll(() => spawnSync("pgrep", ["-c", "-P", String(child.pid)]).stdout.toString(), { timeout: 60_000 })
      .toBe("2\n");
    kill();
    expect(await once(child, "exit")).toEqual([1, null]);
  });
});
