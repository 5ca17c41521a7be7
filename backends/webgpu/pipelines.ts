/** One device's compiled shaders, and the bind groups that launch them. */
import { BoundedCache } from "../../core/cache.js";
import { BackendError } from "../../core/errors.js";
import { messageOf } from "../device/adapter.js";
import { wordSetter } from "../device/first-row.js";
import { FOR_KERNELS, type Allocation, type Gpu } from "../device/gpu.js";
import type { Dispatch } from "./wgsl/shader.js";

const PIPELINES_KEPT = 512;
const BIND_GROUPS_KEPT = 16384;

/** A gate is a uniform, of which a binding may cover only so much. */
const GATE_BYTES = 16;

export interface Pipeline {
  readonly id: number;
  readonly compiled: GPUComputePipeline;
  readonly layout: GPUBindGroupLayout;
  readonly isGated: boolean;
  readonly isDivisible: boolean;
}

export class Pipelines {
  /** For the divisible dispatch that is launched next. */
  readonly setFirstRow: (row: number) => void;
  readonly #firstRow: GPUBuffer;
  readonly #gpu: Gpu;
  /** By source. An entry is emptied if its shader fails, so that a later call tries again. */
  readonly #pipelines = new BoundedCache<string, { building: Promise<Pipeline> | undefined }>(PIPELINES_KEPT);
  readonly #bindGroups = new BoundedCache<string, GPUBindGroup>(BIND_GROUPS_KEPT);
  #built = 0;

  constructor(gpu: Gpu) {
    this.#gpu = gpu;
    this.#firstRow = gpu.device.createBuffer({ size: GATE_BYTES, usage: FOR_KERNELS });
    this.setFirstRow = wordSetter(gpu, this.#firstRow, 0, 0);
  }

  /** Drivers compile on other threads, and several shaders at once. */
  get(dispatch: Dispatch): Promise<Pipeline> {
    const entry = this.#pipelines.get(dispatch.source) ?? this.#pipelines.set(dispatch.source, { building: undefined });
    return (entry.building ??= this.#build(dispatch).catch((error: unknown) => {
      entry.building = undefined;
      throw error;
    }));
  }

  bindGroup({ id, layout, isGated, isDivisible }: Pipeline, bindings: readonly Allocation[]): GPUBindGroup {
    let key = String(id);
    for (const allocation of bindings) key += `,${allocation.id}`;
    const known = this.#bindGroups.get(key);
    if (known) return known;
    const entries = bindings.map(({ buffer }, binding): GPUBindGroupEntry => ({
      binding,
      resource: isGated && binding === bindings.length - 1 ? { buffer, size: GATE_BYTES } : { buffer },
    }));
    if (isDivisible) entries.push({ binding: entries.length, resource: { buffer: this.#firstRow } });
    return this.#bindGroups.set(key, this.#gpu.device.createBindGroup({ layout, entries }));
  }

  async #build({ name, source, gate, isDivisible }: Dispatch): Promise<Pipeline> {
    const { device } = this.#gpu;
    device.pushErrorScope("validation");
    const module = device.createShaderModule({ code: source });
    const parsing = device.popErrorScope().catch(() => null);
    try {
      const compiled = await device.createComputePipelineAsync({ layout: "auto", compute: { module } });
      return {
        id: this.#built++,
        compiled,
        layout: compiled.getBindGroupLayout(0),
        isGated: gate !== undefined,
        isDivisible,
      };
    } catch (cause) {
      const reason = (await parsing)?.message ?? messageOf(cause);
      throw new BackendError(
        `webgpu: the device could not compile the kernel "${name}" (${reason.trim()}); ` +
          `use the "wasm" backend, and report the source that explain gives`,
        { cause },
      );
    }
  }
}
