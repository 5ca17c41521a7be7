/** How cotangent's speed holds at awkward sizes, and at ten times the work. */
import { notesOn, timingOf } from "../report/comparison.js";
import { figure, times, type Table } from "../report/table.js";
import type { Result } from "../session.js";
import type { Case } from "../workloads/index.js";
import { product } from "../workloads/inputs.js";
import { MAIN_CASES } from "./comparisons.js";
import type { Section } from "./section.js";

const SCALED = MAIN_CASES.filter(({ scaled }) => scaled);

const variantsOf = (row: Case): Case[] => [
  row,
  { ...row, sizes: row.scaled!.awkward },
  { ...row, sizes: row.scaled!.tenfold },
];

const workOf = ({ row: { work = product, sizes } }: Result): number => work(sizes);

function cellsOf(results: readonly Result[]): string[] {
  const [usual, awkward, tenfold] = results.map(({ outcomes }) => timingOf(outcomes.cotangent));
  const perWork = (i: number, ms: number | undefined): string =>
    usual && ms ? (ms / workOf(results[i]) / (usual.ms / workOf(results[0]))).toFixed(2) : "";
  return [
    results[0].row.name,
    usual ? figure(usual.ms) : "",
    results[1].row.sizes.join(" × "),
    perWork(1, awkward?.ms),
    results[2].row.sizes.join(" × "),
    perWork(2, tenfold?.ms),
    usual && tenfold ? times(tenfold.peakBytes / usual.peakBytes) : "",
  ];
}

export const sizes: Section = {
  name: "sizes",
  title: "Other sizes",
  rows: [],
  plan(session) {
    const libraries = session.settings.device.isSoftware ? [] : session.among(["cotangent"]);
    async function run(): Promise<Table[]> {
      const groups: Result[][] = [];
      for (const row of SCALED) {
        const group: Result[] = [];
        for (const variant of variantsOf(row)) group.push(await session.measure(variant, libraries));
        groups.push(group);
      }
      return [
        {
          caption: "Time per unit of work, where that at the usual sizes is 1, and the growth of the peak memory",
          header: ["Workload", "Usual, ms", "Awkward sizes", "Time", "Tenfold sizes", "Time", "Memory"],
          rows: groups.map(cellsOf),
          notes: notesOn(groups.flat(), libraries),
        },
      ];
    }
    return { steps: 3 * SCALED.length * libraries.length, run };
  },
};
