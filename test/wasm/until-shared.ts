import { Pool, type Job } from "../../backends/wasm/runtime/pool.js";

/** Repeats `round`, with pauses in which workers can start, until they have run tiles in three rounds. */
export async function untilShared(round: () => void): Promise<boolean> {
  const run: (this: Pool, job: Job) => void = Reflect.get(Pool.prototype, "run");
  const sharedRounds = new Set<number>();
  let rounds = 0;
  Pool.prototype.run = function (job) {
    const work = (thread: number): number => {
      const done = job.work(thread);
      if (done < job.tiles) sharedRounds.add(rounds);
      return done;
    };
    run.call(this, { ...job, work });
  };
  try {
    for (; sharedRounds.size < 3 && rounds < 400; rounds++) {
      round();
      await new Promise((resolve) => setTimeout(resolve, 25));
    }
  } finally {
    Pool.prototype.run = run;
  }
  return sharedRounds.size === 3;
}
