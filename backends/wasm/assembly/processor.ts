/** A WebAssembly engine, as the scheduler sees it. */
import { once } from "../../../core/cache.js";
import { FunctionBuilder } from "../../cpu/code/function.js";
import type { Processor } from "../../cpu/processor.js";
import { constant } from "../../cpu/vector/lanes.js";
import { ModuleBuilder } from "./module.js";

/** An engine hides the hardware, so these are the figures of a common x86-64 core. */
const ENGINE: Processor = {
  lanes: 4,
  // Of the 16, V8 keeps one for itself, and needs others for its moves.
  registers: 13,
  fused: false,
  hasExtremes: false,
  l1Bytes: 2 ** 15,
  l2Bytes: 2 ** 20,
  interleave: 4,
  speculates: true,
  // About 35 µs, which covers a round trip through JavaScript.
  parallelWork: 2 ** 20,
  tileWork: 2 ** 18,
  threads: 1,
};

/** Whether relaxed SIMD exists and its multiply-add rounds once, so that (1 + ε)(1 - ε) - 1 is not 0. */
const hasFusedMultiplyAdd = once((): boolean => {
  const probe = new FunctionBuilder(ENGINE, []);
  const epsilon = 2 ** -30;
  const [a, b, c, exact] = [1 + epsilon, 1 - epsilon, -1, -(epsilon ** 2)].map((x) => constant(probe, "float64", x));
  probe.return(probe.op("vec.any_true", probe.op("f64.eq", probe.op("f64.madd", a, b, c), exact)));
  const module = new ModuleBuilder();
  module.export(probe);
  try {
    const compiled = new WebAssembly.Module(module.encode(false));
    const { exports } = new WebAssembly.Instance(compiled, {
      env: { memory: new WebAssembly.Memory({ initial: 0, maximum: 0 }) },
    });
    return (exports[0] as () => number)() === 1;
  } catch {
    return false;
  }
});

/** x86 alone makes NaNs with the sign bit set. */
function isX86(): boolean {
  const floats = Float32Array.of(Infinity);
  floats[0] -= floats[0];
  return new Int32Array(floats.buffer)[0] < 0;
}

export const wasmProcessor = (threads: number): Processor => ({
  ...ENGINE,
  fused: hasFusedMultiplyAdd(),
  hasExtremes: !isX86(),
  threads,
});
