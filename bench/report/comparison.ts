/** The tables that set libraries side by side. */
import type { Library, LibraryId } from "../libraries/index.js";
import type { Outcome, Timing } from "../process/supervise.js";
import type { Result } from "../session.js";
import { figure, mebibytes, times, type Table } from "./table.js";

/** A column of ratios: our speed over that of the fastest of some libraries. */
export interface Rivalry {
  readonly title: string;
  /** What a sentence calls them. */
  readonly name: string;
  readonly rivals: readonly LibraryId[];
  /** Which library stands for us: cotangent itself, by default. */
  readonly ours?: LibraryId;
}

export interface Layout {
  readonly rivalries: readonly Rivalry[];
  readonly unit: "ms" | "µs";
  /** Whether to add the geometric means, and a table of first calls and memory. */
  readonly isFull: boolean;
}

export const timingOf = (outcome: Outcome | undefined): Timing | undefined =>
  outcome?.kind === "timed" ? outcome : undefined;

function speedOver({ outcomes }: Result, { rivals, ours: id = "cotangent" }: Rivalry): number | undefined {
  const ours = timingOf(outcomes[id]);
  const theirs = rivals.flatMap((id) => timingOf(outcomes[id])?.ms ?? []);
  return ours && theirs.length > 0 ? Math.min(...theirs) / ours.ms : undefined;
}

const geometricMean = (ratios: readonly number[]): number =>
  Math.exp(ratios.reduce((total, ratio) => total + Math.log(ratio), 0) / ratios.length);

function cellOf(outcome: Outcome | undefined, show: (timing: Timing) => string): string {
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
  return [...mishaps, ...listing("No second answer to compare with", libraries.length > 1 ? alone : [])];
}

function listing(lead: string, results: readonly Result[]): string[] {
  return results.length > 0 ? [`${lead}: ${results.map(({ row }) => row.name).join(", ")}.`] : [];
}

/** Where cotangent loses to some rivals, and which rows their mean leaves out. */
function verdicts(results: readonly Result[], rivalry: Rivalry, hasMean: boolean): string[] {
  const { name } = rivalry;
  const losses = results.filter((result) => (speedOver(result, rivalry) ?? 1) < 1);
  const unmatched = results.filter((result) => hasMean && speedOver(result, rivalry) === undefined);
  return [...listing(`Slower than ${name}`, losses), ...listing(`Left out of the mean against ${name}`, unmatched)];
}

const cellsOf = ({ outcomes }: Result, libraries: readonly Library[], show: (timing: Timing) => string): string[] =>
  libraries.map(({ id }) => cellOf(outcomes[id], show));

function speeds(results: readonly Result[], libraries: readonly Library[], { unit, isFull, ...layout }: Layout): Table {
  const ratiosOver = (rivalry: Rivalry): number[] => results.flatMap((result) => speedOver(result, rivalry) ?? []);
  const rivalries = layout.rivalries.filter((rivalry) => ratiosOver(rivalry).length > 0);
  const hasMeans = isFull && results.length > 1 && rivalries.length > 0;
  const rows = results.map((result) => [
    result.row.name,
    result.row.sizes.join(" × "),
    ...cellsOf(result, libraries, ({ ms }) => figure(unit === "µs" ? 1000 * ms : ms)),
    ...rivalries.map((rivalry) => speedOver(result, rivalry)).map((ratio) => (ratio ? times(ratio) : "")),
  ]);
  const means = rivalries.map((rivalry) => times(geometricMean(ratiosOver(rivalry))));
  const ratios = rivalries.length > 0 ? ", and cotangent's speed as a multiple of the others'" : "";
  return {
    caption: `Median time of a call in ${unit}${ratios}`,
    header: ["Workload", "Sizes", ...[...libraries, ...rivalries].map(({ title }) => title)],
    rows: hasMeans ? [...rows, ["geometric mean", "", ...libraries.map(() => ""), ...means]] : rows,
    notes: [...rivalries.flatMap((rivalry) => verdicts(results, rivalry, hasMeans)), ...notesOn(results, libraries)],
  };
}

function firstCallsAndMemory(results: readonly Result[], libraries: readonly Library[]): Table {
  const show = ({ firstMs, peakBytes }: Timing): string =>
    `${figure(firstMs)} / ${peakBytes > 0 ? mebibytes(peakBytes) : "?"}`;
  const startsLater = ({ outcomes }: Result): boolean =>
    (timingOf(outcomes.cotangent)?.firstMs ?? 0) > (timingOf(outcomes["jax-js"])?.firstMs ?? Infinity);
  return {
    caption: "The first call in ms, compilation included / the peak memory of the process in MiB",
    header: ["Workload", ...libraries.map(({ title }) => title)],
    rows: results.map((result) => [result.row.name, ...cellsOf(result, libraries, show)]),
    notes: listing("A slower first call than jax-js's", results.filter(startsLater)),
  };
}

export const comparison = (results: readonly Result[], libraries: readonly Library[], layout: Layout): Table[] => [
  speeds(results, libraries, layout),
  ...(layout.isFull ? [firstCallsAndMemory(results, libraries)] : []),
];
