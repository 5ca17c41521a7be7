/** `npm run bench`: cotangent beside its peers. docs/performance.md gives the method. */
import { BackendError, type BackendName } from "cotangent";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { findDevice } from "./device.js";
import { findLibraries, LIBRARY_IDS, type Library } from "./libraries/index.js";
import { parseOptions, USAGE, UsageError, type Options } from "./options.js";
import { filledIn, markerOf } from "./report/markers.js";
import { toMarkdown, toTerminal } from "./report/table.js";
import { SECTIONS } from "./sections/index.js";
import type { Plan, Section } from "./sections/section.js";
import { Session } from "./session.js";

function librariesFor({ libraries: asked, python }: Options, isSoftware: boolean): Library[] {
  // JAX cannot run on a software WebGPU driver.
  const wanted = asked ?? LIBRARY_IDS.filter((id) => (id !== "jax" && id !== "exported") || !isSoftware);
  const found = findLibraries(wanted, python);
  if (wanted.includes("jax") && !found.some(({ id }) => id === "jax")) {
    const missing = `${python ?? "no Python on the PATH"} has ${python ? "no " : ""}JAX; name one that has with --python`;
    if (asked ?? python) throw new UsageError(missing);
    console.error(`Leaving out native JAX: ${missing}.`);
  }
  return found;
}

function plansFor(session: Session, names: readonly string[]): (Section & Plan)[] {
  const plans = SECTIONS.flatMap((section) => {
    const picked = section.rows.filter((row) => names.includes(row));
    const isWhole = names.length === 0 || names.includes(section.name);
    return isWhole || picked.length > 0 ? { ...section, ...section.plan(session, isWhole ? undefined : picked) } : [];
  }).filter(({ steps }) => steps > 0);
  if (plans.length === 0) throw new UsageError("none of that runs in these libraries on this backend; see --help");
  return plans;
}

function writeInto(file: string, marker: string, text: string): void {
  const page = filledIn(readFileSync(file, "utf8"), marker, text);
  if (page === undefined) console.error(`${file} has no ${marker}, so those tables are not written there.`);
  else writeFileSync(file, page);
}

async function benchmark(options: Options): Promise<boolean> {
  const { budgetMs, markdown, into } = options;
  if (into !== undefined && !existsSync(into)) throw new UsageError(`--into is "${into}", which does not exist`);
  // `useBackend` checks the name.
  const device = await findDevice(options.backend as BackendName);
  const libraries = librariesFor(options, device.isSoftware);
  const capMs = options.capMs ?? (device.isSoftware ? 60_000 : 10_000);
  const session = new Session({ device, libraries, budgetMs, capMs });
  const plans = plansFor(session, options.names);
  session.progress.total = plans.reduce((total, { steps }) => total + steps, 0);

  const setting = `Backend \`${device.backend}\` on ${device.description}.`;
  const versions = libraries.flatMap(({ title, version }) => (version ? `${title} ${version}` : []));
  console.log(`${versions.join(", ")}\n${setting}`);
  const inColour = process.stdout.isTTY && process.stdout.hasColors();
  for (const { name, title, run } of plans) {
    const tables = await run();
    session.progress.clear();
    const shown = tables.map((table) => (markdown ? toMarkdown(table) : toTerminal(table, inColour)));
    console.log(`\n${markdown ? `## ${title}` : title.toUpperCase()}\n\n${shown.join("\n\n")}`);
    const marker = markerOf(name, device.backend, process.versions.node);
    if (into !== undefined) writeInto(into, marker, [setting, ...tables.map(toMarkdown)].join("\n\n"));
  }
  console.error(
    `\nDone in ${session.progress.seconds} s${session.isSound ? "" : ", but a run failed or an answer differed"}.`,
  );
  return session.isSound;
}

// Leaving through `exit` stops the measuring process and removes its temporary folder.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(130));

try {
  const options = parseOptions(process.argv.slice(2));
  if (options.help) console.log(USAGE);
  else if (!(await benchmark(options))) process.exitCode = 1;
} catch (error) {
  if (!(error instanceof UsageError || error instanceof BackendError)) throw error;
  console.error(`bench: ${error.message}`);
  process.exitCode = 2;
}
// Dawn keeps a process alive.
process.stdout.write("", () => process.exit());
