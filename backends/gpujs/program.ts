/** A graph as instructions for one mode of gpu.js: which kernels to launch, what the CPU does, and when to free. */
import type { BackendName, Explanation } from "../../core/backend.js";
import { once } from "../../core/cache.js";
import type { DType } from "../../core/dtype.js";
import { allNodes, type Graph, type Node } from "../../core/graph.js";
import { subgraphsOf } from "../../core/primitive.js";
import { showShape, sizeOf } from "../../core/shape.js";
import { gatherHostSteps } from "../device/host-steps.js";
import { needsHost } from "../device/placement.js";
import { repeatedBuffer } from "../lower/frame.js";
import { bytesIn, extractPlan, lower, readsOf, timelineOf, writesOf } from "../lower/index.js";
import type { Buffer, Plan, RepeatStep, Step, Target } from "../lower/index.js";
import { compilePlan, type CompiledPlan } from "../wasm/index.js";
import { kernelsFor, wordsIn, type Dialect, type KernelSource } from "./emit/index.js";
import { speculate } from "./speculation.js";

type Action =
  | { readonly kind: "launch"; readonly kernel: KernelSource }
  | { readonly kind: "copy"; readonly from: Buffer; readonly to: Buffer }
  | {
      readonly kind: "host";
      readonly plan: () => CompiledPlan;
      readonly reads: readonly Buffer[];
      readonly writes: readonly Buffer[];
    }
  | (Omit<RepeatStep, "body"> & { readonly body: Block })
  | { readonly kind: "while"; readonly test: Block; readonly flag: Buffer; readonly body: Block }
  | { readonly kind: "branch"; readonly flag: Buffer; readonly onTrue: Block; readonly onFalse: Block };

/** An action, and the buffers that nothing needs after it. */
export type Instruction = Action & { readonly frees: readonly Buffer[] };
export type Block = readonly Instruction[];

export interface Program extends Omit<Plan, "steps"> {
  readonly dialect: Dialect;
  readonly outputTypes: readonly DType[];
  readonly body: Block;
}

/** gpu.js takes time quadratic in the length of a kernel to compile it. */
const MOST_OPERATIONS = 128;

/** gpu.js has no means to sort. Nor can it scatter, but for WGSL's atomics, and those leave open which write is last. */
function isBeyond({ storesFreely }: Dialect, { op, inputs }: Node): boolean {
  if (op.name !== "scatter") return op.name === "sort";
  const mayCollide = !op.unique && inputs.slice(2).some(({ shape }) => sizeOf(shape) > 1);
  return !storesFreely || (op.combine === "set" && mayCollide);
}

const targetFor = (dialect: Dialect): Target => ({
  // The last stage of a reduction also reads the totals of the one before.
  maxReads: dialect.maxArguments - 1,
  maxOperations: MOST_OPERATIONS,
  writesInPlace: false,
  // A loop goes whole, or else its arrays would cross over on every turn.
  needsHost(node) {
    const isLoop = node.op.name === "scan" || node.op.name === "while";
    const inside = isLoop ? subgraphsOf(node.op).flatMap((graph) => allNodes(graph)) : [];
    return needsHost(node) || [node, ...inside].some((part) => isBeyond(dialect, part));
  },
});

/** Each step on the device by itself, and neighbours on the CPU together. */
function runsOf(steps: readonly Step[]): Step[][] {
  const runs: Step[][] = [];
  for (const step of steps) {
    if (step.onHost && runs.at(-1)?.[0].onHost) runs[runs.length - 1].push(step);
    else runs.push([step]);
  }
  return runs;
}

export function compileProgram(graph: Graph, dialect: Dialect): Program {
  const target = targetFor(dialect);
  const plan = gatherHostSteps(lower(dialect.isShader ? speculate(graph, target) : graph, target));
  const timeline = timelineOf(plan);

  const actionsFor = (run: readonly Step[]): Action[] => {
    const [step] = run;
    if (step.onHost) {
      const { plan: part, reads, writes } = extractPlan(plan, run);
      return [{ kind: "host", plan: once(() => compilePlan(part)), reads, writes }];
    }
    if (step.kind === "repeat") return [{ ...step, body: blockOf(step.body) }];
    if (step.kind === "while") return [{ ...step, test: blockOf(step.test), body: blockOf(step.body) }];
    if (step.kind === "branch") return [{ ...step, onTrue: blockOf(step.onTrue), onFalse: blockOf(step.onFalse) }];
    const from = step.kind === "map" && repeatedBuffer(step);
    if (from) return [{ kind: "copy", from, to: step.target.buffer }];
    return kernelsFor(dialect, step).map((kernel) => ({ kind: "launch", kernel }));
  };

  const scratchOf = (action: Action): Buffer[] =>
    action.kind === "launch" ? action.kernel.reads.filter((buffer) => !timeline.buffers.has(buffer)) : [];

  const blockOf = (steps: readonly Step[]): Block =>
    runsOf(steps).flatMap((run) => {
      const end = timeline.steps.get(run[run.length - 1])!.last;
      const used = run.flatMap((step) => [...readsOf(step), ...writesOf(step)]);
      const spent = used.filter((buffer) => timeline.buffers.get(buffer)!.last <= end);
      const actions = actionsFor(run);
      // The buffers between a step's kernels are not in the plan, and each is freed by the last kernel that reads it.
      const lastReaders = new Map(actions.flatMap((action) => scratchOf(action).map((buffer) => [buffer, action])));
      return actions.map((action, i) => {
        const scratch = scratchOf(action).filter((buffer) => lastReaders.get(buffer) === action);
        return { ...action, frees: i === actions.length - 1 ? [...scratch, ...spent] : scratch };
      });
    });

  const outputTypes = graph.outputs.map(({ dtype }) => dtype);
  return { dialect, inputs: plan.inputs, outputs: plan.outputs, outputTypes, body: blockOf(plan.steps) };
}

function blocksIn(instruction: Instruction): readonly Block[] {
  if (instruction.kind === "repeat") return [instruction.body];
  if (instruction.kind === "while") return [instruction.test, instruction.body];
  return instruction.kind === "branch" ? [instruction.onTrue, instruction.onFalse] : [];
}

const allInstructions = (block: Block): Instruction[] =>
  block.flatMap((instruction) => [instruction, ...blocksIn(instruction).flatMap(allInstructions)]);

export const kernelsIn = ({ body }: Program): KernelSource[] =>
  allInstructions(body).flatMap((instruction) => (instruction.kind === "launch" ? [instruction.kernel] : []));

function writtenBy(instruction: Instruction): readonly Buffer[] {
  if (instruction.kind === "launch") return [instruction.kernel.target];
  if (instruction.kind === "copy") return [instruction.to];
  if (instruction.kind === "host") return instruction.writes;
  if (instruction.kind !== "repeat") return [];
  return [...instruction.reads.map(({ row }) => row), ...instruction.writes.map(({ stack }) => stack)];
}

function peakBytesOf({ dialect, body }: Program): number {
  const bytesOf = (buffer: Buffer): number => Math.max(4 * wordsIn(dialect, buffer), bytesIn(buffer));
  const live = new Set<Buffer>();
  let [held, peak] = [0, 0];
  const walk = (instruction: Instruction): void => {
    if (instruction.kind === "host") peak = Math.max(peak, held + instruction.plan().explain().peakBytes);
    for (const buffer of writtenBy(instruction)) if (!live.has(buffer) && live.add(buffer)) held += bytesOf(buffer);
    peak = Math.max(peak, held);
    blocksIn(instruction).flat().forEach(walk);
    for (const buffer of instruction.frees) if (live.delete(buffer)) held -= bytesOf(buffer);
  };
  body.forEach(walk);
  return peak;
}

export const explainProgram = (program: Program, backend: BackendName): Explanation => ({
  backend,
  kernels: allInstructions(program.body).flatMap((instruction) => {
    if (instruction.kind === "host") return instruction.plan().explain().kernels;
    if (instruction.kind !== "launch") return [];
    const { name, grid, source } = instruction.kernel;
    return [{ name: `${name} ${showShape(grid.toReversed())}`, on: backend, source }];
  }),
  peakBytes: peakBytesOf(program),
});
