/**
 * Writes the lowering's kernels in gpu.js's kernel language. Nothing here needs gpu.js itself.
 * - Map: A thread for each element. Up to about 128 operations fuse, over 6 arrays on webgpu, 13 on webgl2 and 31 on
 *   the CPU.
 * - Reduction: Cut into parts until there are about 65,536 threads on a GPU, and the parts are reduced in turn. A long
 *   float sum goes by blocks within each thread too.
 * - Contraction: A tile of cells for each thread: 4 × 4 or 8 × 8 on webgpu, 2 × 2 on webgl2 and 4 × 1 on webasm. A
 *   large strided operand is first copied into walking order, and a small result is split along the inner axis.
 * - Running total: Totals of blocks of 8, their own running totals, and then the rest of each block.
 *
 * Left alone, gpu.js and the drivers under it are silently wrong in these ways, which `test/gpujs/traps.ts` checks.
 * - A variable is a float, exact only to 2²⁴, and so are stored integers. Guard: Integer variables are declared in the
 *   one way that each mode makes int32. webgpu buffers are retyped as int32, and the other modes store two 16-bit
 *   halves.
 * - `/` and `%` are always float, and 41 / 41 can fall short of 1. Guard: Shaders divide integers natively. The CPU
 *   modes correct two float estimates.
 * - WebGL's bit operators fail once bit 31 is set. Guard: Native GLSL functions.
 * - A loop may stop after 1,000 iterations, and some drivers stop a thread at 65,535. Guard: The cap is lifted, and no
 *   thread's loops take that many.
 * - Too many arguments miscompute, and deep expressions do not compile. Guard: Limits for the fuser, and one statement
 *   for each operation.
 * - `Infinity` becomes 3.4e38, `-0` becomes 0, and `x * 0` is folded. Guard: Such constants are made from their bits,
 *   behind a value that the compiler cannot know.
 * - `x !== x` is false for NaN, and `max` drops it. Guard: A test of the bits, and comparisons that pass NaN on.
 * - `pow(-2, 3)` is 8, `tanh(100)` is NaN, `log(0)` is finite, and `sin` is loose. Guard: Shaders use the project's
 *   own functions.
 * - `round` and `%` err. Guard: Ties go to the even side, and the remainder is exact.
 * - A call overwrites the last result, and empty arrays throw. Guard: Each result has its own memory, and no kernel
 *   meets an empty array.
 * - A failed dispatch gives zeros. Guard: Every command runs inside an error scope.
 */
import { isCrowdedSum, passesOf, type Pass } from "../../device/scatter-sum.js";
import { loadsOf, type Kernel, type ReduceKernel, type ScatterKernel } from "../../../compiler/lower/index.js";
import { contractionKernels } from "./contraction.js";
import { cumulationKernels } from "./cumulation.js";
import type { Dialect } from "./dialect.js";
import { fillKernel, KernelWriter, type KernelSource } from "./kernel.js";
import { foldKernels } from "./reduction.js";

export { DIALECTS, type Dialect, type Mode } from "./dialect.js";
export { needsTwoWords, wordsIn, type DeviceBuffer, type KernelSource } from "./kernel.js";

function reductionKernels(dialect: Dialect, kernel: ReduceKernel): KernelSource[] {
  const { combine, extents, kept, term, value, target } = kernel;
  const [largest] = loadsOf(kernel).toSorted((a, b) => b.buffer.size - a.buffer.size);
  return foldKernels(dialect, {
    name: combine,
    combine,
    dtype: term.dtype,
    target: target.buffer,
    kept: extents.slice(0, kept),
    reduced: extents.slice(kept),
    isAlongRows: largest?.strides[extents.length - 1] === 1,
    term: (writer, index) => writer.at(index).valueOf(term),
    finish: (writer, index, total) => writer.at(index, total).valueOf(value),
  });
}

/** For a mode that stores freely. A `set` names no place twice. */
function scatterKernel(dialect: Dialect, { combine, extents, target, value, guard }: ScatterKernel): KernelSource {
  const writer = new KernelWriter(dialect, extents);
  const { valueOf, placeOf } = writer.at(writer.index);
  const [place, update, test] = [placeOf(target), valueOf(value), guard && valueOf(guard)];
  if (combine === "set") writer.store(target.buffer.dtype, place, update, test);
  else {
    const kind = value.dtype === "float32" ? "Float" : "Integer";
    const name =
      value.dtype === "uint32" && combine !== "sum" ? (`${combine}Unsigned` as const) : (`${combine}${kind}` as const);
    writer.code.perform(name, [writer.address(place), writer.asStored(update)], test);
  }
  return writer.finish(`scatter ${combine}`, target.buffer, undefined, combine === "set" ? "part" : "atomically");
}

function passKernel(dialect: Dialect, { action, extents, target, args, guard }: Pass): KernelSource {
  const writer = new KernelWriter(dialect, extents);
  const { valueOf, placeOf } = writer.at(writer.index);
  const values = args.map(valueOf);
  writer.code.perform(action, [writer.address(placeOf(target)), ...values], guard && valueOf(guard));
  return writer.finish(`scatter sum: ${action}`, target.buffer, undefined, "atomically");
}

/** The gpu.js kernels that do a step, in order. The buffers between them are theirs alone. */
export function kernelsFor(dialect: Dialect, kernel: Kernel | Pass): KernelSource[] {
  switch (kernel.kind) {
    case "map":
      return [
        fillKernel(dialect, "map", kernel.target.buffer, kernel.extents, (writer, index) =>
          writer.at(index).valueOf(kernel.value),
        ),
      ];
    case "reduce":
      return reductionKernels(dialect, kernel);
    case "contract":
      return contractionKernels(dialect, kernel);
    case "cumulate":
      return cumulationKernels(dialect, kernel);
    case "scatter":
      if (isCrowdedSum(kernel)) return passesOf(kernel).flatMap((pass) => kernelsFor(dialect, pass));
      return [scatterKernel(dialect, kernel)];
    case "pass":
      return [passKernel(dialect, kernel)];
    case "sort":
      throw new Error("a sort runs on the CPU");
  }
}
