/** What the kernels are written for: the device's limits, and a model of a large GPU by which they are scheduled. */
import type { Gpu } from "../device/gpu.js";

export interface Profile {
  /** Storage buffers in one kernel. */
  readonly maxBindings: number;
  readonly maxWorkgroupBytes: number;
  /** Workgroups along one dimension of a dispatch. */
  readonly maxGroups: number;
  readonly hasSubgroups: boolean;
}

/** What every WebGPU device can do. */
export const BASELINE: Profile = { maxBindings: 8, maxWorkgroupBytes: 16384, maxGroups: 65535, hasSubgroups: false };

export const profileOf = ({ device: { limits, features }, language }: Gpu): Profile => ({
  // Metal has 31 slots for buffers of all kinds, and more than 16 would make no kernel faster.
  maxBindings: Math.min(limits.maxStorageBuffersPerShaderStage, 16),
  maxWorkgroupBytes: limits.maxComputeWorkgroupStorageSize,
  maxGroups: limits.maxComputeWorkgroupsPerDimension,
  hasSubgroups: features.has("subgroups") && language.has("subgroup_id"),
});

/** The most threads in a workgroup that every device allows. */
export const WORKGROUP = 256;

// WebGPU does not tell a device's size. These are an H100's; a smaller GPU is merely given more workgroups than it needs.
export const MULTIPROCESSORS = 132;
/** Enough threads to hide the latency of memory. */
export const BUSY_THREADS = 2 ** 17;
/** The cost of a dispatch, with the barrier after it. */
export const LAUNCH_MICROS = 3;
/** Elements read or written in a microsecond. */
export const ELEMENTS_PER_MICRO = 600_000;

export const ceilDiv = (a: number, b: number): number => Math.ceil(a / b);
export const powerOfTwoAbove = (n: number): number => 2 ** Math.ceil(Math.log2(Math.max(n, 1)));
export const powerOfTwoBelow = (n: number): number => 2 ** Math.floor(Math.log2(Math.max(n, 1)));
