/** What the engine can do beyond fixed 128-bit SIMD. */
import { once } from "../../../core/cache.js";
import { FunctionBuilder } from "../assembly/function.js";
import { ModuleBuilder } from "../assembly/module.js";

/** Whether relaxed SIMD exists and its multiply-add rounds once, so that (1 + ε)(1 - ε) - 1 is not 0. */
export const hasFusedMultiplyAdd = once((): boolean => {
  const probe = new FunctionBuilder(["f64", "f64", "f64"], "f64");
  const result = probe.op("f64x2.relaxed_madd", ...probe.params.map((param) => probe.op("f64x2.splat", param)));
  probe.return(probe.laneOp("f64x2.extract_lane", 0, result));
  const module = new ModuleBuilder();
  module.export(module.define(probe));
  const epsilon = 2 ** -30;
  try {
    const compiled = new WebAssembly.Module(module.encode(false));
    const { exports } = new WebAssembly.Instance(compiled, {
      env: { memory: new WebAssembly.Memory({ initial: 0, maximum: 0 }) },
    });
    return (exports[0] as (...args: number[]) => number)(1 + epsilon, 1 - epsilon, -1) === -(epsilon ** 2);
  } catch {
    return false;
  }
});
