/** Chooses the tile of a contraction, and into how many parts to split its inner axis, by a model of the cost. */
import { range } from "../../../core/shape.js";
import { ELEMENTS_PER_MICRO } from "../../device/watchdog.js";
import { ceilDiv, LAUNCH_MICROS, type Edge, type Machine, type Profile } from "../profile.js";
import { QUAD } from "../wgsl/point.js";

export interface Problem {
  readonly batch: number;
  readonly rows: number;
  readonly columns: number;
  readonly inner: number;
}

export interface Tiling {
  readonly row: Edge;
  readonly column: Edge;
  /** The stretch of the inner axis that workgroup memory holds at a time. */
  readonly depth: number;
  readonly parts: number;
  /** How many such stretches make a part. */
  readonly iterations: number;
  readonly micros: number;
}

const SPLITS = range(11).map((power) => 2 ** power);

/** An iteration is unrolled, so its multiply-adds are bounded, as are the registers that hold the values on their way in. */
const [MOST_UNROLLED, MOST_HELD] = [512, 32];

// One multiprocessor.
const CYCLES_PER_MICRO = 1700;
const [REGISTERS, WORKGROUP_BYTES, MOST_GROUPS, WARP] = [65536, 2 ** 17, 32, 32];
/** The cycles taken by a multiply-add, a read of workgroup memory, and a value brought in from device memory. */
const [MULTIPLY_ADD_CYCLES, READ_CYCLES, FETCH_CYCLES] = [1 / 128, 1 / 128, 1 / 8];
/** The wait for device memory, which only other workgroups can fill. */
const LATENCY_CYCLES = 500;

export const threadsAlong = ({ cells, quads }: Edge): number => cells / (quads * QUAD);

/** A tile, and what a workgroup needs for it. */
interface Tile extends Pick<Tiling, "row" | "column" | "depth"> {
  readonly bytes: number;
  /** How many such workgroups a multiprocessor holds at once. */
  readonly resident: number;
  /** How long an iteration keeps the multiprocessor busy. */
  readonly cycles: number;
}

function tilesOf(row: Edge, column: Edge, depths: readonly number[]): Tile[] {
  const threads = threadsAlong(row) * threadsAlong(column);
  const lanes = Math.max(threads, WARP);
  const [totals, reads, fetches] = [
    row.quads * column.quads * QUAD ** 2,
    (row.quads + column.quads) * QUAD,
    row.cells + column.cells,
  ];
  return depths.flatMap((depth) => {
    const held = (depth * fetches) / threads;
    if (depth * totals > MOST_UNROLLED || held > MOST_HELD) return [];
    // Each operand has two stages, whose rows are padded by a quad.
    const bytes = 2 * depth * (fetches + 2 * QUAD) * 4;
    const registers = lanes * (totals + 2 * reads + held + 24);
    const resident = Math.floor(Math.min(MOST_GROUPS, REGISTERS / registers, WORKGROUP_BYTES / bytes));
    const cycles = depth * (lanes * (totals * MULTIPLY_ADD_CYCLES + reads * READ_CYCLES) + fetches * FETCH_CYCLES);
    return [{ row, column, depth, bytes, resident, cycles }];
  });
}

function tilingOf({ batch, rows, columns, inner }: Problem, machine: Machine, tile: Tile, split: number): Tiling {
  const { row, column, depth, resident } = tile;
  const iterations = ceilDiv(inner, depth * split);
  const parts = ceilDiv(inner, depth * iterations);
  const groups = batch * ceilDiv(rows, row.cells) * ceilDiv(columns, column.cells) * parts;
  const groupsEach = ceilDiv(groups, machine.multiprocessors);
  const waiting = ceilDiv(groupsEach, resident) * (LATENCY_CYCLES + tile.cycles / 2);
  const micros = (iterations * Math.max(groupsEach * tile.cycles, waiting)) / CYCLES_PER_MICRO;
  // A second kernel costs a launch on the device, and as much again to encode.
  const combining = parts === 1 ? 0 : 2 * LAUNCH_MICROS + (2 * parts * batch * rows * columns) / ELEMENTS_PER_MICRO;
  return { row, column, depth, parts, iterations, micros: micros + combining };
}

export const chooseTiling = (problem: Problem, { machine, maxWorkgroupBytes }: Profile): Tiling =>
  machine.edges
    .flatMap((row) => machine.edges.flatMap((column) => tilesOf(row, column, machine.depths)))
    .filter(({ bytes }) => bytes <= maxWorkgroupBytes)
    .filter(({ row, column }) => threadsAlong(row) * threadsAlong(column) >= machine.tileThreads)
    .flatMap((tile) => SPLITS.map((split) => tilingOf(problem, machine, tile, split)))
    .reduce((best, tiling) => (tiling.micros < best.micros ? tiling : best));
