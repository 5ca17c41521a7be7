/** Runs exported functions on XLA, through the Python module that the package ships. */
import { jit, toStableHLO, tree } from "cotangent";
import { spawn, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { afterAll } from "vitest";
import { deferredStorages } from "../../core/backend.js";
import { ELEMENTS } from "../../core/dtype.js";
import { valueOf } from "../../core/operand.js";
import { borrow } from "../../core/read.js";
import { HostStorage, Tensor } from "../../core/tensor.js";
import { isTracing } from "../../core/trace.js";
import { rebuild } from "../../transforms/api/boundary.js";
import { traceExample } from "../../transforms/api/inspect.js";

export const PYTHON = process.env.PYTHON ?? "python3";

const probe = "from importlib.metadata import version; version('jax'); version('safetensors')";
export const xlaLacking =
  spawnSync(PYTHON, ["-c", probe]).status === 0 ? undefined : `${PYTHON} has no jax and safetensors; set PYTHON`;

const folder = mkdtempSync(join(tmpdir(), "cotangent-xla-"));
let [server, answers, count] = [undefined, undefined, 0];

afterAll(() => {
  server?.kill();
  rmSync(folder, { recursive: true });
});

function encoded(leaf) {
  const { shape, dtype } = valueOf(leaf);
  const elements = borrow("test", valueOf(leaf));
  const { buffer, byteOffset, byteLength } = dtype === "bool" ? new Uint8Array(elements) : elements;
  return { shape, dtype, bytes: Buffer.from(buffer, byteOffset, byteLength).toString("hex") };
}

/** The bytes of each result of a module. */
export async function runModule(text, leaves) {
  const env = { ...process.env, PYTHONPATH: "python", JAX_PLATFORMS: "cpu" };
  server ??= spawn(PYTHON, ["test/export/serve.py"], { env, stdio: ["pipe", "pipe", "inherit"] });
  answers ??= createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  const path = join(folder, `f${count++}`);
  writeFileSync(`${path}.mlir`, text);
  writeFileSync(`${path}.in`, JSON.stringify(leaves.map(encoded)));
  server.stdin.write(`${path}\n`);
  const { value } = await answers.next();
  if (value !== "done") throw new Error(value);
  return JSON.parse(readFileSync(`${path}.out`, "utf8")).map((hex) => new Uint8Array(Buffer.from(hex, "hex")));
}

/** As `jit`, with results that arrive from XLA. */
export const onXla =
  (f, options?) =>
  (...args) => {
    if (isTracing()) return jit(f, options)(...args);
    const { result } = traceExample("test", f, args)[1];
    const elements = (bytes, i) =>
      new HostStorage(new ELEMENTS[result.leaves[i].dtype](result.leaves[i].dtype === "bool" ? bytes : bytes.buffer));
    const pending = runModule(toStableHLO(f)(...args), tree.leaves(args)).then((all) => all.map(elements));
    const storages = deferredStorages(result.leaves.length, pending);
    return rebuild(
      result,
      result.leaves.map((type, i) => new Tensor(type, storages[i])),
    );
  };
