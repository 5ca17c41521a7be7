/** What an update of a few elements costs in a plain JavaScript loop, at a short and a long length of the array. */
import { figure, times, type Table } from "../report/table.js";
import type { Section } from "./section.js";

const PLAIN_LOOPS = {
  eager: { title: "an element, without jit", lengths: [1000, 100_000] },
  grad: { title: "the same under grad, run once", lengths: [10_000, 100_000] },
  cache: { title: "a row of a cache, in a jit call", lengths: [64, 128 * 64] },
};

export type PlainLoop = keyof typeof PLAIN_LOOPS;

export const updates: Section = {
  name: "updates",
  title: "Updates in a plain loop",
  rows: [],
  plan(session) {
    const { backend, onGpu } = session.settings.device;
    const isOnHost = !onGpu && !backend.startsWith("gpujs");
    const loops = isOnHost && session.among(["cotangent"]).length > 0 ? Object.entries(PLAIN_LOOPS) : [];
    async function run(): Promise<Table[]> {
      const rows: string[][] = [];
      for (const [name, { title, lengths }] of loops) {
        let shortest: number | undefined;
        for (const length of lengths) {
          session.progress.begin(`${title}, at ${length}`);
          const [call, step] = await session.probe("libraries/plain-loop.js", name, String(length), backend);
          shortest ??= step;
          rows.push([title, String(length), figure(step), figure(step / call), times(step / shortest)]);
        }
      }
      const header = ["Each step writes", "Length", "µs", "Warm jit calls", "vs the shorter"];
      return [{ caption: "The time of a step, also in units of one warm jit call on a small array", header, rows }];
    }
    return { steps: 2 * loops.length, run };
  },
};
