/** The tables that set libraries side by side. */
import type { Library, LibraryId } from "../libraries/index.js";
import type { Outcome, Timing } from "../process/supervise.js";
import type { Result } from "../session.js";
import { figure, mebibytes, times, type Table } from "./table.js";

/** A column of ratios: our speed over that of the fastest of some libraries. */
export interface Rivalry {
  readonly title: string;
  readonly rivals: readonly LibraryId[];
}

export interface Layout {
  readonly rivalries: readonly Rivalry[];
  readonly unit: "ms" | "µs";
  /** Whether to add the geometric means, and a table of first calls and memory. */
  readonly isFull: boolean;
}

export const timingOf = (outcome: Outcome | undefined): Timing | undefined =>
  outcome?.kind === "timed" ? outcome : undefined;

export function speedOver({ outcomes }: Result, rivals: readonly LibraryId[]): number | undefined {
  const ours = timingOf(outcomes.cotangent);
  const theirs = rivals.flatMap((id) => timingOf(outcomes[id])?.ms ?? []);
  return ours && theirs.length > 0 ? Math.min(...theirs) / ours.ms : undefined;
}

export const geometricMean = (ratios: readonly number[]): number =>
  Math.exp(ratios.reduce((total, ratio) => total + Math.log(ratio), 0) / ratios.length);

export function cellOf(outcome: Outcome | undefined, show: (timing: Timing) => string): string {
  if (outcome === undefined) return "";
  if (outcome.kind === "timed") return show(outcome);
  return outcome.kind === "lacks" ? outcome.reason : outcome.kind;
}

/** Why a cell has no figure, and which answers had nothing to be compared with. */
export function notesOn(results: readonly Result[], libraries: readonly Library[]): string[] {
  const mishaps = results.flatMap(({ row, outcomes }) =>
    libraries.flatMap(({ id, title }) => {
      const outcome = outcomes[id];
      return !outcome || outcome.kind === "timed" || outcome.kind === "lacks"
        ? []
        : `${row.name} in ${title}: ${outcome.reason}.`;
    }),
  );
  const alone = results.filter(({ outcomes }) => Object.values(outcomes).filter(timingOf).length === 1);
  if (alone.length === 0 || libraries.length === 1) return mishaps;
  return [...mishaps, `No second answer to compare with: ${alone.map(({ row }) => row.name).join(", ")}.`];
}

export function comparison(results: readonly Result[], libraries: readonly Library[], layout: Layout): Table[] {
  const { unit, isFull } = layout;
  const titles = libraries.map(({ title }) => title);
  const cells = ({ outcomes }: Result, show: (timing: Timing) => string): string[] =>
    libraries.map(({ id }) => cellOf(outcomes[id], show));
  const columns = layout.rivalries
    .map(({ title, rivals }) => ({ title, ratios: results.map((result) => speedOver(result, rivals)) }))
    .filter(({ ratios }) => ratios.some((ratio) => ratio !== undefined));

  const rows = results.map((result, i) => [
    result.row.name,
    result.row.sizes.join(" × "),
    ...cells(result, ({ ms }) => figure(unit === "µs" ? 1000 * ms : ms)),
    ...columns.map(({ ratios: { [i]: ratio } }) => (ratio === undefined ? "" : times(ratio))),
  ]);
  const means = columns.map(({ ratios }) => times(geometricMean(ratios.filter((ratio) => ratio !== undefined))));
  const hasMeans = isFull && results.length > 1 && means.length > 0;
  const speeds: Table = {
    caption: `Median time of a call in ${unit}${columns.length > 0 ? ", and cotangent's speed as a multiple of the others'" : ""}`,
    header: ["Workload", "Sizes", ...titles, ...columns.map(({ title }) => title)],
    rows: hasMeans ? [...rows, ["geometric mean", "", ...titles.map(() => ""), ...means]] : rows,
    notes: notesOn(results, libraries),
  };
  const costs: Table = {
    caption: "The first call in ms, compilation included / the peak memory of the process in MiB",
    header: ["Workload", ...titles],
    rows: results.map((result) => [
      result.row.name,
      ...cells(
        result,
        ({ firstMs, peakBytes }) => `${figure(firstMs)} / ${peakBytes > 0 ? mebibytes(peakBytes) : "?"}`,
      ),
    ]),
  };
  return isFull ? [speeds, costs] : [speeds];
}
