/** All that the scheduler knows of the hardware, or of the engine that stands in for it. */
export interface Processor {
  /** The 32-bit lanes in its widest vector: 4, 8 or 16. It has the narrower vectors too. */
  readonly lanes: number;
  /** The vector registers that a loop may fill. */
  readonly registers: number;
  /** Whether it has a multiply-add that rounds once. */
  readonly fused: boolean;
  /** Whether it has instructions for `min` and `max` that pass on NaN, and put -0 below 0. */
  readonly hasExtremes: boolean;
  /** Whether it has an instruction that widens float16. */
  readonly convertsHalves?: boolean;
  /** The data caches of one core. */
  readonly l1Bytes: number;
  readonly l2Bytes: number;
  /** Whether it can be asked for a cache line ahead of its use. */
  readonly prefetches?: boolean;
  /** Whether a map is to store its results past those caches, through the runtime's `stream`. */
  readonly streams?: boolean;
  /** The most copies of a costly loop body that repay the time to compile them. */
  readonly interleave: number;
  /** Whether compiling is so quick that a kernel may have a second, speculative form. */
  readonly speculates: boolean;
  /** The least work that repays handing it to other threads, in the units of `Routine.work`. */
  readonly parallelWork: number;
  /** That of a tile: enough to hide the cost of taking one, and little enough that no thread waits long for another. */
  readonly tileWork: number;
  /** It bears on how work is shared, and never on a result. */
  readonly threads: number;
}

/** The lanes of the narrowest vector, which has 128 bits. Scalar code uses it too. */
export const MIN_LANES = 4;

export const CACHE_LINE = 64;
