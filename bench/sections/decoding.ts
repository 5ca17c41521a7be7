/** The time of a token and the memory of a GPT-2-sized decoder in float16, beside onnxruntime-web. */
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { built } from "../libraries/index.js";
import { figure, type Table } from "../report/table.js";
import { distance } from "../workloads/answers.js";
import { POSITIONS, type Decoded } from "../workloads/decoder.js";
import type { Section } from "./section.js";

/** cotangent rounds each activation to float16, and the peer does not. */
const TOLERANCE = 0.01;

const runScript = async (script: string, ...args: string[]): Promise<string> =>
  (await promisify(execFile)(process.execPath, ["--expose-gc", built(script), ...args])).stdout;

export const decoding: Section = {
  name: "decoding",
  title: "Decoding",
  rows: [],
  plan(session) {
    const { backend } = session.settings.device;
    const runs = (backend === "wasm" || backend === "native") && session.among(["cotangent"]).length > 0;
    const libraries = runs ? session.among(["cotangent", "onnx"]) : [];
    async function run(): Promise<Table[]> {
      const folder = mkdtempSync(join(tmpdir(), "cotangent-bench-"));
      const cleanUp = (): void => rmSync(folder, { recursive: true, force: true });
      process.once("exit", cleanUp);
      const [file, rows] = [join(folder, "decoder"), [] as string[][]];
      let standard: Float32Array | undefined;
      for (const { id, title } of libraries) {
        session.progress.begin(`decoding in ${title}`);
        const script = id === "onnx" ? "peers/onnx.js" : "libraries/decoding.js";
        await runScript(script, "write", file);
        const { ms, logits, residentBytes }: Decoded = JSON.parse(await runScript(script, "run", file, backend));
        const found = Float32Array.from(logits);
        const agrees = distance([found], [(standard ??= found)]) <= TOLERANCE;
        session.isSound &&= agrees;
        rows.push([title, ...ms.map((each) => (agrees ? figure(each) : "differs")), figure(residentBytes / 1e6)]);
      }
      cleanUp();
      const header = ["Library", ...POSITIONS.map((position) => `ms at ${position}`), "Resident MB"];
      return [{ caption: "The time of a token at two positions, and the memory held after them", header, rows }];
    }
    return { steps: libraries.length, run };
  },
};
