/** What the kernels are written for: the device's limits, and a model of it by which they are scheduled. */
import type { Gpu } from "../device/gpu.js";

/** One side of a tile: the cells that a workgroup spans, and the quads of those that each thread keeps in registers. */
export interface Edge {
  readonly cells: number;
  readonly quads: number;
}

export interface Machine {
  readonly multiprocessors: number;
  /** Enough threads to hide the latency of memory. */
  readonly busyThreads: number;
  /** How many threads should read a row together, for their loads to coalesce. */
  readonly rowThreads: number;
  /** How many threads may share a running total. */
  readonly scanThreads: number;
  /** Whether a workgroup gathers its part of a scatter-add first, which spares atomics and costs two barriers. */
  readonly sharesSums: boolean;
  /** The sides that a contraction's tile may have, and its depths along the inner axis. */
  readonly edges: readonly Edge[];
  readonly depths: readonly number[];
  /** The fewest threads in a contraction's workgroup. Fewer would leave part of a wavefront idle. */
  readonly tileThreads: number;
  /** Whether to unroll inner loops, which runs faster and compiles slower. */
  readonly unrolls: boolean;
}

/** WebGPU does not tell a GPU's size. This is an H100; a smaller one merely gets more workgroups than it needs. */
export const LARGE_GPU: Machine = {
  multiprocessors: 132,
  busyThreads: 2 ** 17,
  rowThreads: 64,
  scanThreads: 256,
  sharesSums: true,
  edges: [
    { cells: 128, quads: 2 },
    { cells: 64, quads: 1 },
    { cells: 32, quads: 1 },
    { cells: 16, quads: 1 },
  ],
  depths: [8, 16, 32],
  tileThreads: 64,
  unrolls: true,
};

/** A driver on the CPU takes a millisecond over a barrier, and seconds to compile a large or unrolled tile. */
const SOFTWARE: Machine = {
  multiprocessors: 2,
  busyThreads: 64,
  rowThreads: 1,
  scanThreads: 1,
  sharesSums: false,
  edges: [
    { cells: 32, quads: 2 },
    { cells: 16, quads: 2 },
  ],
  depths: [4],
  tileThreads: 1,
  unrolls: false,
};

export interface Profile {
  readonly machine: Machine;
  /** Storage buffers in one kernel. */
  readonly maxBindings: number;
  readonly maxWorkgroupBytes: number;
  /** Workgroups along one dimension of a dispatch. */
  readonly maxGroups: number;
  readonly hasSubgroups: boolean;
}

/** What every WebGPU device can do. */
export const BASELINE: Profile = {
  machine: LARGE_GPU,
  maxBindings: 8,
  maxWorkgroupBytes: 16384,
  maxGroups: 65535,
  hasSubgroups: false,
};

export const profileOf = ({ adapter, device: { limits, features }, language }: Gpu): Profile => ({
  machine: adapter.info?.isFallbackAdapter ? SOFTWARE : LARGE_GPU,
  // Metal has 31 slots for buffers of all kinds, and more than 16 would make no kernel faster.
  maxBindings: Math.min(limits.maxStorageBuffersPerShaderStage, 16),
  maxWorkgroupBytes: limits.maxComputeWorkgroupStorageSize,
  maxGroups: limits.maxComputeWorkgroupsPerDimension,
  hasSubgroups: features.has("subgroups") && language.has("subgroup_id"),
});

/** The most threads in a workgroup that every device allows. */
export const WORKGROUP = 256;

/** The cost of a dispatch, with the barrier after it. */
export const LAUNCH_MICROS = 3;

export const ceilDiv = (a: number, b: number): number => Math.ceil(a / b);
export const powerOfTwoAbove = (n: number): number => 2 ** Math.ceil(Math.log2(Math.max(n, 1)));
export const powerOfTwoBelow = (n: number): number => 2 ** Math.floor(Math.log2(Math.max(n, 1)));
