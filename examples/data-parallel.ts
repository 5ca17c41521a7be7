// Trains data-parallel on XLA, in processes joined on loopback, and checks the weights against a run on wasm.
// It needs a Python with jax and safetensors: `PYTHON`, or else `python3`. The argument is the number of processes.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import {
  abs,
  argmax,
  io,
  jit,
  mean,
  nn,
  random,
  sin,
  toStableHLO,
  tree,
  valueAndGrad,
  zeros,
  type NDArray,
} from "cotangent";

const PROCESSES = Number(process.argv[2] ?? 2);
assert.ok(Number.isInteger(PROCESSES) && PROCESSES >= 2, "the number of processes should be 2 or more");
const [ROWS_EACH, FEATURES, HIDDEN, CLASSES, STEPS, RATE] = [256, 16, 64, 4, 100, 0.3];

const [dataKey, hiddenKey, outKey] = random.split(random.key(0), 3);
const x: NDArray = random.normal(dataKey, [PROCESSES * ROWS_EACH, FEATURES]);
const batch: Record<"labels" | "x", NDArray> = { x, labels: argmax(sin(x.slice([], [0, CLASSES])), { axis: 1 }) };
const start: Record<"b1" | "w1" | "w2", NDArray> = {
  w1: random.normal(hiddenKey, [FEATURES, HIDDEN]).mul(0.25),
  b1: zeros([HIDDEN]),
  w2: random.normal(outKey, [HIDDEN, CLASSES]).mul(0.1),
};
type Weights = typeof start;

/** Nothing here speaks of processes: it is written for the entire batch. */
function step(weights: Weights, { x: rows, labels }: typeof batch): [NDArray, Weights] {
  const loss = ({ w1, b1, w2 }: Weights): NDArray =>
    mean(nn.crossEntropy(nn.gelu(rows.matmul(w1).add(b1)).matmul(w2), labels));
  const [value, gradient] = valueAndGrad(loss)(weights);
  return [value, tree.map((w, g) => w.sub(g.mul(RATE)), weights, gradient)];
}

async function freeAddress(): Promise<string> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return `127.0.0.1:${port}`;
}

/** The first process to fail ends them all. */
async function runProcesses(folder: string): Promise<void> {
  const root = dirname(createRequire(import.meta.url).resolve("cotangent/package.json"));
  const [coordinator, ending] = [await freeAddress(), new AbortController()];
  const env = { ...process.env, PYTHONPATH: join(root, "python"), JAX_PLATFORMS: "cpu" };
  const run = async (index: number): Promise<void> => {
    const args = [
      join(root, "examples/data_parallel.py"),
      folder,
      coordinator,
      ...[PROCESSES, index, STEPS].map(String),
    ];
    const child = spawn(process.env.PYTHON ?? "python3", args, {
      env,
      stdio: "inherit",
      signal: ending.signal,
      killSignal: "SIGKILL",
    });
    const [code, signal] = await once(child, "exit");
    if (code !== 0) throw new Error(`process ${index} ended with ${signal ?? `code ${code}`}`);
  };
  await Promise.all(Array.from({ length: PROCESSES }, (_, index) => run(index))).finally(() => ending.abort());
}

const folder = mkdtempSync(join(tmpdir(), "cotangent-"));
try {
  writeFileSync(join(folder, "step.mlir"), toStableHLO(step)(start, batch));
  writeFileSync(join(folder, "start.safetensors"), io.encodeSafetensors(start));
  for (let index = 0; index < PROCESSES; index++) {
    const shard = tree.map((column) => column.slice([index * ROWS_EACH, (index + 1) * ROWS_EACH]), batch);
    writeFileSync(join(folder, `shard-${index}.safetensors`), io.encodeSafetensors(shard));
  }
  await runProcesses(folder);
  const end = io.decodeSafetensors(readFileSync(join(folder, "end.safetensors"))) as Weights;

  const compiled = jit(step);
  let weights = start;
  for (let done = 0; done < STEPS; done++) [, weights] = compiled(weights, batch);
  const gap = Math.max(
    ...tree.leaves(tree.map((a, b) => abs(a.sub(b)).max(), weights, end)).map((leaf) => Number(leaf.item())),
  );
  console.log(`the weights differ from those of one process on wasm by at most ${gap.toExponential(1)}`);
  assert.ok(gap < 1e-5);
} finally {
  rmSync(folder, { recursive: true });
}
