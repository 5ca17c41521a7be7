/** A graph as commands for one mode of gpu.js: which kernels to launch, what the CPU does, and when to free. */
import type { BackendName, Explanation } from "../../core/backend.js";
import { allNodes, type Graph, type Node } from "../../core/graph.js";
import { loopOperands, loopResults } from "../../core/parts.js";
import { subgraphsOf } from "../../core/primitive.js";
import { bytesOf, showShape, sizeOf } from "../../core/shape.js";
import type { Storage } from "../../core/tensor.js";
import { allCommands, hostCommand, runsOf, type Block, type Command, type Launch } from "../device/command.js";
import { gatherHostSteps } from "../device/host-steps.js";
import type { DeviceProgram } from "../device/interpreter.js";
import { needsHost } from "../device/placement.js";
import { repeatedBuffer } from "../../compiler/lower/frame.js";
import { bytesIn, readsOf, timelineOf, writesOf } from "../../compiler/lower/index.js";
import { lower } from "../../compiler/passes.js";
import type { Buffer, Step, Target } from "../../compiler/lower/index.js";
import { kernelsFor, wordsIn, type Dialect, type KernelSource } from "./emit/index.js";
import { speculate } from "./speculation.js";

export interface Program extends DeviceProgram<KernelSource> {
  readonly dialect: Dialect;
}

export type Run = (program: Program, inputs: readonly Storage[]) => readonly Storage[];

/** A mode that has opened. */
export interface Device {
  readonly run: Run;
  /** Builds the program's kernels ahead of a run. */
  build(program: Program): void;
  describe?(): string;
}

/** gpu.js takes time quadratic in the length of a kernel to compile it. */
const MOST_OPERATIONS = 128;

/** Whether a loop has rows that WebGPU cannot copy, as they are not whole words. */
function hasOddRows({ op, inputs, outputs }: Node): boolean {
  const stacks = op.name === "scan" ? [...loopOperands(op, inputs).rows, ...loopResults(op, outputs).rows] : [];
  return stacks.some(({ shape, dtype }) => bytesOf({ shape: shape.slice(1), dtype }) % 4 !== 0);
}

/** gpu.js has no means to sort. Nor can it scatter, but for WGSL's atomics, and those leave open which write is last. */
function isBeyond({ storesFreely }: Dialect, node: Node): boolean {
  const { op, inputs } = node;
  if (storesFreely && hasOddRows(node)) return true;
  if (op.name !== "scatter") return op.name === "sort";
  const mayCollide = !op.unique && inputs.slice(2).some(({ shape }) => sizeOf(shape) > 1);
  return !storesFreely || (op.combine === "set" && mayCollide);
}

const targetFor = (dialect: Dialect): Target => ({
  // The last stage of a reduction also reads the totals of the one before.
  maxReads: dialect.maxArguments - 1,
  maxOperations: MOST_OPERATIONS,
  writesInPlace: false,
  tilesFor: "memory",
  // A loop goes whole, or else its arrays would cross over at every iteration.
  needsHost(node) {
    const isLoop = node.op.name === "scan" || node.op.name === "while";
    const inside = isLoop ? subgraphsOf(node.op).flatMap((graph) => allNodes(graph)) : [];
    return needsHost(node) || [node, ...inside].some((part) => isBeyond(dialect, part));
  },
});

const launch = (kernel: KernelSource): Launch<KernelSource> => ({
  kind: "launch",
  kernel,
  reads: kernel.reads,
  writes: [kernel.target],
  updates: kernel.writes !== "all",
});

export function compileProgram(graph: Graph, dialect: Dialect): Program {
  const target = targetFor(dialect);
  const plan = gatherHostSteps(lower(dialect.isShader ? speculate(graph, target) : graph, target));
  const timeline = timelineOf(plan);

  const commandsFor = (run: readonly Step[]): Block<KernelSource> => {
    const [step] = run;
    if (step.onHost) return [hostCommand(plan, run)];
    if (step.kind === "repeat") return [{ ...step, body: blockOf(step.body) }];
    if (step.kind === "while") return [{ ...step, test: blockOf(step.test), body: blockOf(step.body) }];
    if (step.kind === "branch") return [{ ...step, onTrue: blockOf(step.onTrue), onFalse: blockOf(step.onFalse) }];
    const from = step.kind === "map" && repeatedBuffer(step);
    if (from) return [{ kind: "copy", from, to: step.target.buffer }];
    return kernelsFor(dialect, step).map(launch);
  };

  const scratchOf = (command: Command<KernelSource>): Buffer[] =>
    command.kind === "launch" ? command.reads.filter((buffer) => !timeline.buffers.has(buffer)) : [];

  const blockOf = (steps: readonly Step[]): Block<KernelSource> =>
    runsOf(steps).flatMap((run) => {
      const end = timeline.steps.get(run[run.length - 1])!.last;
      const used = run.flatMap((step) => [...readsOf(step), ...writesOf(step)]);
      const spent = used.filter((buffer) => timeline.buffers.get(buffer)!.last <= end);
      const commands = commandsFor(run);
      // The buffers between a step's kernels are not in the plan, and each is freed by the last kernel that reads it.
      const lastReaders = new Map(commands.flatMap((command) => scratchOf(command).map((buffer) => [buffer, command])));
      return commands.flatMap((command, i): Block<KernelSource> => {
        const scratch = scratchOf(command).filter((buffer) => lastReaders.get(buffer) === command);
        return [command, { kind: "free", buffers: i === commands.length - 1 ? [...scratch, ...spent] : scratch }];
      });
    });

  const outputTypes = graph.outputs.map(({ dtype }) => dtype);
  return { dialect, inputs: plan.inputs, outputs: plan.outputs, outputTypes, body: blockOf(plan.steps) };
}

function writtenBy(command: Command<KernelSource>): readonly Buffer[] {
  if (command.kind === "launch" || command.kind === "host") return command.writes;
  if (command.kind === "copy") return [command.to];
  if (command.kind !== "repeat") return [];
  return [...command.reads.map(({ row }) => row), ...command.writes.map(({ stack }) => stack)];
}

function peakBytesOf({ dialect, body }: Program): number {
  const roomFor = (buffer: Buffer): number => Math.max(4 * wordsIn(dialect, buffer), bytesIn(buffer));
  const live = new Set<Buffer>();
  let [held, peak] = [0, 0];
  for (const command of allCommands(body)) {
    if (command.kind === "host") peak = Math.max(peak, held + command.compiled().explain().peakBytes);
    if (command.kind === "free") for (const buffer of command.buffers) if (live.delete(buffer)) held -= roomFor(buffer);
    for (const buffer of writtenBy(command)) if (!live.has(buffer) && live.add(buffer)) held += roomFor(buffer);
    peak = Math.max(peak, held);
  }
  return peak;
}

export const explainProgram = (program: Program, backend: BackendName): Explanation => ({
  backend,
  kernels: allCommands(program.body).flatMap((command) => {
    if (command.kind === "host") return command.compiled().explain().kernels;
    if (command.kind !== "launch") return [];
    const { name, grid, source } = command.kernel;
    return [{ name: `${name} ${showShape(grid.toReversed())}`, on: backend, source }];
  }),
  peakBytes: peakBytesOf(program),
});
