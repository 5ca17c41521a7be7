/** What lies where in the one memory that all programs and threads share. Programs run one at a time. */

export const MAX_THREADS = 64;

/** The job that threads are asked to join, as indices of 32-bit words. */
export const JOB = { state: 0, failed: 1, width: 2, task: 3, module: 4, moduleAddress: 5, moduleBytes: 6 } as const;

/** Set in `JOB.state` while workers may join. The other bits count those that have. */
export const OPEN = 1 << 30;

/** Each thread has these words. Its queue of tiles and its bell lie in separate cache lines. */
export const THREAD = { first: 32, words: 32, next: 0, end: 1, bell: 16, asleep: 17 } as const;

/** The addresses of the buffers that a job's kernel takes. */
export const ARGUMENTS = 2 ** 14;

/** The running program's small buffers, which so have constant addresses, and the addresses of its large ones. */
export const FRAME = 2 ** 15;

/** Blocks that come and go lie from here up. */
export const HEAP = 2 ** 21;

export const PAGE = 2 ** 16;
export const ADDRESS_SPACE = 2 ** 32;
