/** What a worker runs: a function in source text, so that it needs no file of its own. */
import { JOB, OPEN, THREAD } from "./address-map.js";

/** What float functions call on their slow paths. The worker's source has the same. */
export const HOST_IMPORTS = {
  sin: Math.sin,
  cos: Math.cos,
  tan: Math.tan,
  remainder: (a: number, b: number): number => a % b,
};

/** How long a worker stays awake after a job. The next often follows at once, and waking takes some 100 µs. */
const LINGER_MS = 1;
const INSTANCES_KEPT = 64;

/**
 * A worker never returns to its event loop. It finds each module's bytes in the shared memory, and the engine gives it
 * the machine code that the main thread already has. It compiles outside the job, so that nobody waits for that.
 */
export const SERVE = `({ memory, thread }) => {
  const words = new Int32Array(memory.buffer);
  const own = ${THREAD.first} + ${THREAD.words} * thread, bell = own + ${THREAD.bell}, asleep = own + ${THREAD.asleep};
  const env = { memory, parallel() {}, sin: Math.sin, cos: Math.cos, tan: Math.tan, remainder: (a, b) => a % b };
  const instances = new Map();
  const join = () => {
    try {
      if (!(Atomics.add(words, ${JOB.state}, 1) & ${OPEN}) || thread >= words[${JOB.width}]) return;
      const id = words[${JOB.module}], tasks = instances.get(id);
      if (tasks) return void tasks[words[${JOB.task}]](thread);
      memory.grow(0); // Its buffer may not yet show what the main thread has added.
      const address = words[${JOB.moduleAddress}] >>> 0;
      return { id, bytes: new Uint8Array(memory.buffer, address, words[${JOB.moduleBytes}]).slice() };
    } catch (error) {
      Atomics.store(words, ${JOB.failed}, 1);
      throw error;
    } finally {
      if (Atomics.sub(words, ${JOB.state}, 1) === 1) Atomics.notify(words, ${JOB.state});
    }
  };
  for (;;) {
    const heard = Atomics.load(words, bell);
    for (let missing; (missing = join()); ) {
      if (instances.size === ${INSTANCES_KEPT}) instances.delete(instances.keys().next().value);
      instances.set(missing.id, new WebAssembly.Instance(new WebAssembly.Module(missing.bytes), { env }).exports);
    }
    const until = performance.now() + ${LINGER_MS};
    while (Atomics.load(words, bell) === heard && performance.now() < until);
    Atomics.store(words, asleep, 1);
    Atomics.wait(words, bell, heard);
    Atomics.store(words, asleep, 0);
  }
}`;
