/** Hosts that forbid what a backend needs. Each program starts the built package in a Node that is made to act as one. */
import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";

const printedBy = (prelude: string, program: string, ...flags: string[]): string[] =>
  execFileSync(
    process.execPath,
    [
      ...flags,
      "--input-type=module",
      "--eval",
      `${prelude};
      const ct = await import("cotangent"), x = ct.array([1, 2]);
      const show = (f) => Promise.resolve().then(f).then(String, String).then(console.log);
      ${program}`,
    ],
    { encoding: "utf8" },
  ).split("\n");

test("where no code may be made, the first operation names the backend that works, and useBackend refuses the rest", () => {
  const [first, webasm, cpu, reference] = printedBy(
    `WebAssembly.Module = function () { throw new WebAssembly.CompileError("disallowed by embedder"); }`,
    `await show(() => x.add(x));
    for (const name of ["gpujs:webasm", "gpujs:cpu"]) await show(() => ct.useBackend(name));
    await ct.useBackend("reference");
    await show(() => Array.from({ length: 100 }, () => ct.jit(ct.sum)(x.add(x)).item()).at(-1));`,
    "--disallow-code-generation-from-strings",
  );
  expect(first).toMatch(/^BackendError: wasm: .*disallowed by embedder.*useBackend\("reference"\)/);
  expect(webasm).toMatch(/^BackendError: gpujs:webasm: this host does not compile WebAssembly/);
  expect(cpu).toMatch(/^BackendError: gpujs:cpu: this host does not compile JavaScript/);
  expect(reference).toBe("6");
});

test("wasm reads nothing that Deno has not allowed", () => {
  const [answer] = printedBy(
    `globalThis.Deno = { permissions: { querySync: () => ({ state: "prompt" }) } };
    const get = (env, name) => (name === "COTANGENT_THREADS" ? process.exit(1) : env[name]);
    process.env = new Proxy({ ...process.env }, { get })`,
    `await show(() => ct.jit((y) => ct.sum(ct.exp(y.sub(y))))(x).item());`,
  );
  expect(answer).toBe("2");
});
