/** Runs a function's graph as one program and on the reference backend. `KERNELS` names an engine for C in place of Wasm. */
import { expect } from "vitest";
import { CPU_TARGET } from "../../compiler/lower/index.js";
import { lower } from "../../compiler/passes.js";
import { referenceBackend } from "../../backends/reference/index.js";
import { Runner } from "../../backends/wasm/runner.js";
import { detectPlatform } from "../../backends/wasm/runtime/platform.js";
import type { Elements } from "../../core/dtype.js";
import type { NDArray } from "../../core/ndarray.js";
import { valueOf, wrap } from "../../core/operand.js";
import type { Storage, Tensor } from "../../core/tensor.js";
import { traceClosure } from "../../core/trace.js";
import { C_ENGINES, type Engine } from "../native/engines.js";

export type Program = (...args: NDArray[]) => NDArray | NDArray[];

export const runnerWith = (threads: number): Runner => new Runner(() => ({ ...detectPlatform(), threads }));

const shared: Engine = process.env.KERNELS ? C_ENGINES[process.env.KERNELS]() : runnerWith(3);

export function traced(f: Program, args: readonly NDArray[]) {
  const values = args.map(valueOf);
  const { graph, captured } = traceClosure(values, (inputs) => [f(...inputs.map((x) => wrap(x)))].flat().map(valueOf));
  return { graph, inputs: [...captured, ...values].map((value) => (value as Tensor).storage) };
}

const elementsOf = (results: readonly Storage[]): Elements[] => results.map((result) => result.peek()!);

/** A function that runs `f` on these arguments each time that it is called. */
export function onWasm(f: Program, args: readonly NDArray[], runner = shared): () => Elements[] {
  const { graph, inputs } = traced(f, args);
  const run = runner.prepare(lower(graph, CPU_TARGET));
  return () => elementsOf(run(inputs));
}

export function onReference(f: Program, args: readonly NDArray[]): Elements[] {
  const { graph, inputs } = traced(f, args);
  return elementsOf(referenceBackend.compile(graph).run(inputs));
}

type Agrees = (actual: number, expected: number) => boolean;

export const sameValue: Agrees = (a, b) => a === b || (Number.isNaN(a) && Number.isNaN(b));

export function expectElements(actual: readonly Elements[], expected: readonly Elements[], agrees = sameValue): void {
  const typesOf = (arrays: readonly Elements[]) => arrays.map((x) => `${x.constructor.name}(${x.length})`);
  expect(typesOf(actual)).toEqual(typesOf(expected));
  expected.forEach((wanted, output) => {
    const i = wanted.findIndex((element, at) => !agrees(actual[output][at], element));
    if (i >= 0) expect(actual[output][i], `element ${i} of output ${output}`).toBe(wanted[i]);
  });
}

export const expectAgreement = (f: Program, args: readonly NDArray[], agrees?: Agrees): void =>
  expectElements(onWasm(f, args)(), onReference(f, args), agrees);
