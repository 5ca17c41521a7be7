/** Writes the lowering's kernels in gpu.js's kernel language. Nothing here needs gpu.js itself. */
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
