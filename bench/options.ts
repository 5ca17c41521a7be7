/** The command line. */
import { parseArgs } from "node:util";
import { LIBRARY_IDS, type LibraryId } from "./libraries/index.js";
import { SECTIONS } from "./sections/index.js";

export const USAGE = `npm run bench -- [sections and workloads] [options]

Sections, with their workloads (all of them by default):
${SECTIONS.map(({ name, rows }) => `  ${name.padEnd(11)}${rows.join(" ")}`.trimEnd()).join("\n")}

Options:
  --libraries A,B   any of ${LIBRARY_IDS.join(", ")} (all that can run, by default)
  --backend NAME    cotangent's backend (wasm); on WebGPU the peers run on the same adapter
  --python PATH     a Python that has JAX (COTANGENT_PYTHON, or else the first on the PATH)
  --time SECONDS    how long to time each workload in each library (0.6)
  --cap SECONDS     stop a library whose first call takes longer (10, or 60 on a software GPU driver)
  --markdown        print Markdown
  --into FILE       also write the tables between the matching markers of a Markdown file
  --help`;

export class UsageError extends Error {}

export interface Options {
  /** Sections and workloads. None means all. */
  readonly names: readonly string[];
  /** Those asked for by name, if any were. */
  readonly libraries: readonly LibraryId[] | undefined;
  readonly backend: string;
  readonly python: string | undefined;
  readonly budgetMs: number;
  readonly capMs: number | undefined;
  readonly markdown: boolean;
  readonly into: string | undefined;
  readonly help: boolean;
}

function oneOf<T extends string>(what: string, known: readonly T[], given: string): T {
  const found = known.find((name) => name === given);
  if (found === undefined) throw new UsageError(`"${given}" is no ${what}; use one of ${known.join(", ")}`);
  return found;
}

function milliseconds(option: string, given: string): number {
  const seconds = Number(given);
  if (seconds > 0 && seconds <= 3600) return 1000 * seconds;
  throw new UsageError(`--${option} is "${given}"; give seconds, above 0 and at most 3600`);
}

const FLAGS = {
  libraries: { type: "string" },
  backend: { type: "string", default: "wasm" },
  python: { type: "string" },
  time: { type: "string", default: "0.6" },
  cap: { type: "string" },
  markdown: { type: "boolean", default: false },
  into: { type: "string" },
  help: { type: "boolean", default: false },
} as const;

export function parseOptions(args: string[]): Options {
  try {
    const { values, positionals } = parseArgs({ args, options: FLAGS, allowPositionals: true });
    const known = SECTIONS.flatMap(({ name, rows }) => [name, ...rows]);
    return {
      names: positionals.flatMap((word) => word.split(",")).map((name) => oneOf("section or workload", known, name)),
      libraries: values.libraries?.split(",").map((id) => oneOf("library", LIBRARY_IDS, id)),
      backend: values.backend,
      python: values.python ?? (process.env.COTANGENT_PYTHON || undefined),
      budgetMs: milliseconds("time", values.time),
      capMs: values.cap === undefined ? undefined : milliseconds("cap", values.cap),
      markdown: values.markdown,
      into: values.into,
      help: values.help,
    };
  } catch (error) {
    throw error instanceof TypeError ? new UsageError(`${error.message.split(". ")[0]}; see --help`) : error;
  }
}
