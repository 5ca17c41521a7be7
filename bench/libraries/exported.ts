/** A workload in cotangent, exported to StableHLO, and then measured by the command of native JAX that follows. */
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { toStableHLO, zeros } from "cotangent";
import type { Job } from "../process/protocol.js";
import { programOf } from "./programs.js";

const [python, script, text] = process.argv.slice(2);
const { program, sizes, inputs, folder }: Job = JSON.parse(text);
const file = join(folder, "program.mlir");
writeFileSync(
  file,
  toStableHLO(programOf(program, sizes))(...inputs.map(({ shape, dtype }) => zeros(shape, { dtype }))),
);
process.exitCode = spawnSync(python, [script, text, file], { stdio: "inherit" }).status ?? 1;
