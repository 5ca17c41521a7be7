/** A decoder of GPT-2's size without biases, which every library in the decoding section runs on the same weights. */
import { setTimeout } from "node:timers/promises";
import { median } from "../process/supervise.js";

export const [LAYERS, WIDTH, HEADS, TOKENS, SLOTS] = [12, 768, 12, 50_257, 1024];
export const HEAD_WIDTH = WIDTH / HEADS;

/** The token that is decoded, and the positions that it is decoded at. They fall, so the slots before each hold zeros. */
export const [TOKEN, POSITIONS] = [1, [SLOTS - 1, 8]];

/** Enough steps to compile, and then to time. */
const [WARM_STEPS, TIMED_STEPS] = [4, 21];

const LAYER = { qkv: [WIDTH, 3 * WIDTH], out: [WIDTH, WIDTH], up: [WIDTH, 4 * WIDTH], down: [4 * WIDTH, WIDTH] };

export const SHAPES: Readonly<Record<string, readonly number[]>> = Object.fromEntries([
  ["tokens", [TOKENS, WIDTH]],
  ["positions", [SLOTS, WIDTH]],
  ...Array.from({ length: LAYERS }, (_, layer) =>
    Object.entries(LAYER).map(([name, shape]) => [name + layer, shape]),
  ).flat(),
]);

export interface Decoded {
  /** The median time of a step, at each position. */
  readonly ms: readonly number[];
  /** The first few logits at each position, end to end. */
  readonly logits: readonly number[];
  readonly residentBytes: number;
}

const SHOWN_LOGITS = 256;

/** Times `step`, which gives the logits at a position, and prints a `Decoded`. */
export async function reportDecoding(step: (position: number) => Promise<ArrayLike<number>>): Promise<never> {
  const [ms, logits]: number[][] = [[], []];
  for (const position of POSITIONS) {
    logits.push(...Array.from(await step(position)).slice(0, SHOWN_LOGITS));
    const samples: number[] = [];
    for (let i = 0; i < WARM_STEPS + TIMED_STEPS; i++) {
      const start = performance.now();
      await step(position);
      samples.push(performance.now() - start);
    }
    ms.push(median(samples.slice(WARM_STEPS)));
  }
  // The memory of a collected buffer is returned on another thread.
  for (let i = 0; i < 2; i++) {
    gc!();
    await setTimeout(300);
  }
  const decoded: Decoded = { ms, logits, residentBytes: process.memoryUsage.rss() };
  await new Promise((written) => process.stdout.write(JSON.stringify(decoded), written));
  process.exit(0);
}
