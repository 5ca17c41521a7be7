/** What a kernel becomes: code for one tile, which any thread may run. */
import type { Buffer } from "../../../compiler/lower/index.js";
import type { Value } from "../code/function.js";
import type { Lanes, Site } from "../vector/lanes.js";

/** A one-element buffer's value, kept in a local as well as in memory. */
export interface Cell {
  get(): Lanes;
  set(value: Lanes): void;
}

export interface Context extends Omit<Site, "count"> {
  readonly pointerOf: (buffer: Buffer) => Value;
  readonly cellOf: (buffer: Buffer) => Cell | undefined;
  /** The address of this thread's own `scratchBytes`. */
  readonly scratch: Value;
}

export interface Routine {
  /** Those of the function that it must be written in. */
  readonly lanes: number;
  /** They are independent, and how they are shared among threads has no bearing on the result. */
  readonly tiles: number;
  /** An estimate for all the tiles. A unit is a quarter of a plain vector instruction. */
  readonly work: number;
  readonly scratchBytes: number;
  readonly emit: (context: Context, tile: Value) => void;
  /** Quicker code to try first. It gives a value other than 0 if the tile must be run again as `emit` has it. */
  readonly attempt?: ((context: Context, tile: Value) => Value) | undefined;
}

/** Routines to run one after another. */
export interface Schedule {
  readonly routines: readonly Routine[];
  /** A buffer of the schedule's own, which carries results from one routine to the next. */
  readonly partials?: Buffer | undefined;
}

export const WORK_PER_MICROSECOND = 30_000;
