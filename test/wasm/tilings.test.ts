/** Scheduling alone is quick, so it can be tried on many large shapes, and for processors that this machine is not. */
import * as ct from "cotangent";
import fc from "fast-check";
import { expect, test } from "vitest";
import { compileKernel } from "../../backends/cpu/program/kernel.js";
import { signatureOf } from "../../backends/cpu/program/signature.js";
import { CPU_TARGET, isKernel } from "../../compiler/lower/index.js";
import { lower } from "../../compiler/passes.js";
import { ISAS } from "../../backends/native/c/isa.js";
import { processorFor } from "../../backends/native/runtime.js";
import { wasmProcessor } from "../../backends/wasm/assembly/processor.js";
import { valueOf, wrap } from "../../core/operand.js";
import { buildGraph } from "../../core/trace.js";
import { runs } from "./arrays.js";

const arbProcessor = fc.constantFrom(wasmProcessor(3), ...Object.values(ISAS).map((isa) => processorFor(isa, 3)));
const arbSide = fc.oneof(fc.integer({ min: 2, max: 70 }), fc.integer({ min: 2, max: 3000 }));

const work = (a, b) => [
  ct.neg(ct.matmul(a, b)),
  ct.matmul(b.T, a.T),
  ct.neg(a.T),
  ct.sum(a, { axis: 0 }),
  ct.max(b, { axis: 1 }),
];

test("every tile is a whole number of the steps that walk it", () => {
  const arbDType = fc.constantFrom("float32", "float64");
  const property = fc.property(arbProcessor, arbSide, arbSide, arbSide, arbDType, (processor, m, k, n, dtype) => {
    const types = [
      [m, k],
      [k, n],
    ].map((shape) => ({ shape, dtype }));
    const graph = buildGraph(types, ([a, b]) => work(wrap(a), wrap(b)).map(valueOf));
    for (const kernel of lower(graph, CPU_TARGET).steps.filter(isKernel)) {
      expect(() => compileKernel(kernel, signatureOf(kernel).buffers, processor)).not.toThrow();
    }
  });
  fc.assert(property, runs(60));
});
