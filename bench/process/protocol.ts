/**
 * How the command and a measuring process talk. The process is given a `Job` as JSON, and its inputs in the files
 * `input0`, `input1`, ... of the job's folder. It prints one `Event` a line. After its first call it writes the files
 * `output0`, `output1`, ..., and waits for its standard input to close, which says that the answer was accepted.
 */
import type { BackendName } from "cotangent";
import type { Case, Sizes } from "../workloads/index.js";
import type { Input } from "../workloads/inputs.js";

export interface Job {
  readonly program: Case["program"];
  readonly isFloat64: boolean;
  readonly sizes: Sizes;
  readonly backend: BackendName;
  readonly onGpu: boolean;
  readonly folder: string;
  readonly inputs: readonly { readonly shape: readonly number[]; readonly dtype: "float32" | "int32" }[];
  /** How long to go on taking samples. */
  readonly budgetMs: number;
  /** The longest that one call may take. */
  readonly capMs: number;
}

export type Event =
  | { readonly event: "started" }
  | { readonly event: "answered"; readonly firstMs: number; readonly outputs: number }
  | { readonly event: "timed"; readonly samplesMs: readonly number[]; readonly peakBytes: number }
  | { readonly event: "lacks"; readonly reason: string };

/** A workload in a library whose arrays are `A`. */
export type ProgramOf<A> = (...inputs: A[]) => A | A[];

/** A program with its inputs in place, in a library whose arrays are `A`. */
export interface Subject<A> {
  readonly call: () => readonly A[];
  /** Copies a result from the CPU into a typed array, and lets go of it. */
  readonly readSync: (result: A) => unknown;
  /** Likewise, from any device. */
  readonly read: (result: A) => Promise<ArrayLike<number>>;
  /** Reads one element of a result, which on a GPU waits for all the work before it, and lets go of it. */
  readonly readOne: (result: A) => Promise<unknown>;
  /** Lets go of a result, having made sure that the device will compute it. */
  readonly drop: (result: A) => void;
}

/** Starts a library, outside the clock. What it resolves to counts as part of the first call. */
export type Opener<A> = (job: Job) => Promise<(inputs: readonly Input[]) => Subject<A>>;

/** Thrown where a library has no means to run a program. */
export class Lacking extends Error {}
