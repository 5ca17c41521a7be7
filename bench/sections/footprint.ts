/** What a library costs apart from its arithmetic: the time to import it, and memory over a long run. */
import { LIBRARY_IDS } from "../libraries/index.js";
import { median } from "../process/supervise.js";
import { figure, mebibytes, type Table } from "../report/table.js";
import type { Section } from "./section.js";

const IMPORTS = 5;

export const imports: Section = {
  name: "import",
  title: "Importing",
  rows: [],
  plan(session) {
    const libraries = session.among(LIBRARY_IDS).filter(({ modules }) => modules);
    async function run(): Promise<Table[]> {
      const rows: string[][] = [];
      for (const { title, modules = [] } of libraries) {
        session.progress.begin(`importing ${title}`);
        const samples: number[] = [];
        while (samples.length < IMPORTS) samples.push(...(await session.probe("peers/import-time.js", ...modules)));
        rows.push([title, figure(median(samples))]);
      }
      return [{ caption: `Time to import, the median of ${IMPORTS} fresh processes`, header: ["Library", "ms"], rows }];
    }
    return { steps: libraries.length, run };
  },
};

const LONG_RUNS = {
  compiled: "10,000 training steps under jit",
  eager: "10,000 training steps without jit",
  sizes: "one function at 2,000 sizes",
};

export type LongRun = keyof typeof LONG_RUNS;

export const memory: Section = {
  name: "memory",
  title: "Memory over a long run",
  rows: [],
  plan(session) {
    const { backend, onGpu } = session.settings.device;
    const runs = onGpu || session.among(["cotangent"]).length === 0 ? [] : Object.entries(LONG_RUNS);
    async function run(): Promise<Table[]> {
      const rows: string[][] = [];
      for (const [name, title] of runs) {
        session.progress.begin(title);
        rows.push([title, ...(await session.probe("libraries/long-run.js", name, backend)).map(mebibytes)]);
      }
      const header = ["Loop", "1st quarter", "2nd", "3rd", "4th"];
      return [{ caption: "The most resident memory in MiB, in each quarter of a synchronous loop", header, rows }];
    }
    return { steps: runs.length, run };
  },
};
