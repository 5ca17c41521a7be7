/** `cotangent doctor`. Each backend is examined in a process of its own, as a faulty driver may end or hang the one it is in. */
import type { BackendName } from "cotangent";
import { spawnSync } from "node:child_process";
import { availableParallelism, cpus, release, totalmem } from "node:os";

const PATIENCE_MS = 300_000;
const LAST_LINES = 5;

/** Prints the finding for one backend, and gives the exit code. */
export async function examineHere(backend: BackendName): Promise<number> {
  const { examine, isFaulty, showFinding } = await import("./examine.js");
  const finding = await examine(backend);
  console.log(showFinding(finding));
  return isFaulty(finding) ? 1 : 0;
}

function examineApart(backend: string): { readonly text: string; readonly isSound: boolean } {
  const args = [...process.execArgv, process.argv[1], "--backend", backend, "doctor"];
  const { status, signal, error, stdout, stderr } = spawnSync(process.execPath, args, {
    encoding: "utf8",
    timeout: PATIENCE_MS,
  });
  if (stdout && signal === null) return { text: stdout.trimEnd(), isSound: status === 0 };
  const lines = [
    error?.message ?? `its process ended with ${signal ?? status}`,
    ...(stderr ?? "").trim().split("\n").slice(-LAST_LINES),
  ];
  return { text: [`${backend}: CRASHED`, ...lines.filter(Boolean)].join("\n  "), isSound: false };
}

/** Prints the report, and gives the exit code. A backend that cannot run here is no fault. */
export function runDoctor(version: string, backends: readonly string[]): number {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  console.log(`cotangent ${version}, Node ${process.versions.node}, ${process.platform} ${release()} ${process.arch}`);
  console.log(`${cpus()[0]?.model.trim() ?? "an unknown processor"}, ${availableParallelism()} cores, ${memory}`);
  let code = 0;
  for (const backend of backends) {
    const { text, isSound } = examineApart(backend);
    console.log(`\n${text}`);
    if (!isSound) code = 1;
  }
  return code;
}
