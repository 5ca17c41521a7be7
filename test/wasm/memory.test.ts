import * as ct from "cotangent";
import type { NDArray } from "cotangent";
import { execFileSync } from "node:child_process";
import { describe, expect, test, vi } from "vitest";
import { CPU_TARGET } from "../../compiler/lower/index.js";
import { lower } from "../../compiler/passes.js";
import { HEAP } from "../../backends/wasm/runtime/address-map.js";
import { Heap } from "../../backends/wasm/runtime/heap.js";
import { Residents } from "../../backends/wasm/runtime/residents.js";
import { HostStorage } from "../../core/tensor.js";
import { bundled } from "./bundle.js";
import { onWasm, runnerWith, traced } from "./compare.js";

const storageOf = (size: number): HostStorage => new HostStorage(new Float32Array(size));

describe("the heap", () => {
  test("joins freed blocks, in whatever order they are freed", () => {
    const heap = new Heap(false);
    const blocks = [1000, 50, 70_000, 4096, 1].map((bytes) => heap.allocate(bytes)!);
    for (const i of [3, 0, 1, 4, 2]) heap.free(blocks[i]);
    expect(heap.allocate(1e6)!.address).toBe(HEAP);
  });

  test("copies in an argument once while it stays in use, and drops it afterwards", () => {
    const heap = new Heap(false);
    const [residents, write] = [new Residents(heap), vi.spyOn(heap, "write")];
    const call = (storage: HostStorage): void => {
      residents.open([storage]);
      residents.addressOf(storage, "float32");
    };
    const weights = storageOf(10_000);
    for (let step = 0; step < 100; step++) [weights, storageOf(10_000)].forEach(call);
    expect(write).toHaveBeenCalledTimes(1 + 100);
    for (let step = 0; step < 2000; step++) residents.open([]);
    expect(heap.allocate(1e6)!.address).toBe(HEAP);
  });

  test("stays the same size while results feed later calls", () => {
    const runner = runnerWith(1);
    const { graph, inputs } = traced((x) => ct.add(x, 1), [ct.zeros([50_000])]);
    const step = runner.prepare(lower(graph, CPU_TARGET));
    let state = inputs;
    const sizeAfter = (steps: number): number => {
      for (let i = 0; i < steps; i++) state = step(state.map((storage) => (storage.peek(), storage)));
      return runner.machine.memoryBytes;
    };
    expect(sizeAfter(10)).toBe(sizeAfter(990));
    expect(state[0].peek()![49_999]).toBe(1000);
  });
});

test("work too large for the address space is refused with its size, and arrays stay whole", () => {
  const x = ct.arange(40_000, 80_000, { dtype: "float32" });
  const earlier = ct.add(x, 1);
  const outer = ct.jit((y: NDArray) => ct.outer(y, y));
  expect(() => outer(x)).toThrow(ct.BackendError);
  expect(() => outer(x)).toThrow(/needs 5\.96 GiB \(64\d{8} bytes\).*can address 4\.00 GiB/);
  expect(ct.max(ct.sub(earlier, x)).item()).toBe(1);
});

test("an engine without WebAssembly is refused, with the cure", () => {
  vi.stubGlobal("WebAssembly", undefined);
  const run = onWasm(ct.exp, [ct.array([1])], runnerWith(1));
  try {
    expect(run).toThrow(ct.BackendError);
    expect(run).toThrow(/useBackend\("reference"\)/);
  } finally {
    vi.unstubAllGlobals();
  }
});

test("synchronous loops hold the process's memory flat, and workers let it exit", async () => {
  const program = await bundled("test/wasm/long-runs.ts");
  const output = execFileSync(process.execPath, ["--input-type=module"], {
    input: program,
    encoding: "utf8",
    timeout: 110_000,
  });
  const growth: Record<string, number> = JSON.parse(output);
  expect(Object.keys(growth)).toEqual(["jit", "eager", "sizes"]);
  for (const [name, mebibytes] of Object.entries(growth)) expect(mebibytes, name).toBeLessThan(48);
});
