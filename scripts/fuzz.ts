/** Holds random programs to the laws of the transforms and the backends, and prints each fault, shrunken. */
import { currentBackend, useBackend, type BackendName } from "cotangent";
import { arbProgram } from "cotangent/props";
import { asyncProperty, check, oneof } from "fast-check";
import { parseArgs } from "node:util";
import { backendLaw, TRANSFORM_LAWS, type Law } from "./fuzz/laws.js";

const PROGRAMS_PER_SEED = 100;

const USAGE = `Usage: npm run fuzz -- [options] [law or backend ...]

  laws           ${Object.keys(TRANSFORM_LAWS).join(", ")} (by default, these and wasm)
  --runs N       programs for each law (1000)
  --seed N       the first seed; each ${PROGRAMS_PER_SEED} programs take the next (from the clock)
  --minutes N    stop after this long
  --max-steps N  statements in a program, in place of each law's own limit
  --max-side N   length of an axis, likewise`;

const PROGRESS_MS = process.stdout.isTTY ? 500 : 30_000;

interface Tally {
  readonly name: string;
  readonly law: Law;
  programs: number;
  faults: number;
}

const text = { type: "string" } as const;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: text, seed: text, minutes: text, "max-steps": text, "max-side": text, help: { type: "boolean" } },
});

function numberOption(name: Exclude<keyof typeof values, "help">): number | undefined {
  const number = values[name] === undefined ? undefined : Number(values[name]);
  if (number === undefined || number >= 0) return number;
  throw new Error(`fuzz: --${name} should be a number of 0 or more, but is ${values[name]}`);
}

async function tallyFor(name: string): Promise<Tally> {
  if (Object.hasOwn(TRANSFORM_LAWS, name)) return { name, law: TRANSFORM_LAWS[name], programs: 0, faults: 0 };
  // Opening a backend tells at once if there is none of this name, or if it cannot run here.
  const before = currentBackend();
  await useBackend(name as BackendName);
  await useBackend(before);
  return { name, law: backendLaw(name as BackendName), programs: 0, faults: 0 };
}

const showTallies = (tallies: readonly Tally[]): string =>
  tallies.map(({ name, programs, faults }) => `${name} ${programs}${faults ? ` (${faults} failed)` : ""}`).join(", ");

async function runSeed(tally: Tally, seed: number, numRuns: number): Promise<void> {
  const [maxSteps, maxSide] = [numberOption("max-steps"), numberOption("max-side")];
  const kinds = tally.law.programs.map((own) =>
    arbProgram({ ...own, maxSteps: maxSteps ?? own.maxSteps, maxSide: maxSide ?? own.maxSide }),
  );

  const result = await check(asyncProperty(oneof(...kinds), tally.law.check), { seed, numRuns });
  tally.programs += result.numRuns;
  if (!result.failed) return;
  tally.faults++;
  const { errorInstance: error, counterexample } = result;
  const reason = error instanceof Error && error.name !== "CheckError" ? error.stack : String(error);
  console.log(`\nFAULT in ${tally.name}, with --seed ${seed}\n${reason}\n\n${String(counterexample?.[0])}`);
}

async function fuzz(): Promise<void> {
  const [runs, first] = [numberOption("runs") ?? 1000, numberOption("seed") ?? Date.now() % 2 ** 30];
  const deadline = Date.now() + 60_000 * (numberOption("minutes") ?? Infinity);
  const tallies: Tally[] = [];
  for (const name of positionals.length > 0 ? positionals : [...Object.keys(TRANSFORM_LAWS), "wasm"]) {
    tallies.push(await tallyFor(name));
  }
  let [seed, shownAt] = [first, Date.now()];
  for (; Date.now() < deadline && tallies.some(({ programs }) => programs < runs); seed++) {
    for (const tally of tallies.filter(({ programs }) => programs < runs)) {
      await runSeed(tally, seed, Math.min(PROGRAMS_PER_SEED, runs - tally.programs));
      if (Date.now() - shownAt < PROGRESS_MS) continue;
      shownAt = Date.now();
      process.stdout.write(`seed ${seed}: ${showTallies(tallies)}${process.stdout.isTTY ? "\r" : "\n"}`);
    }
  }
  const seconds = Math.round(process.cpuUsage().user / 1e6);
  console.log(`\nSeeds ${first} to ${seed - 1}, in ${seconds} s of CPU time: ${showTallies(tallies)}`);
  process.exitCode = tallies.some(({ faults }) => faults > 0) ? 1 : 0;
}

if (values.help) console.log(USAGE);
else await fuzz();
