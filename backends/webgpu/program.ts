/** A graph compiled for one kind of device: its commands, and where each of their buffers lives. */
import type { Explanation } from "../../core/backend.js";
import type { Graph } from "../../core/graph.js";
import { allCommands, launchesIn, type Block, type HostCommand } from "../device/command.js";
import { gatherHostSteps } from "../device/host-steps.js";
import type { DeviceProgram } from "../device/interpreter.js";
import { needsHostIn } from "../device/placement.js";
import { bytesIn, type Buffer } from "../../compiler/lower/index.js";
import type { Limits } from "../../compiler/lower/prepare.js";
import { lowerPrepared, prepare } from "../../compiler/passes.js";
import type { Profile } from "./profile.js";
import { schedule } from "./schedule.js";
import { assignSlots, type Slots } from "./slots.js";
import type { Dispatch } from "./wgsl/shader.js";

export interface Program extends DeviceProgram<Dispatch> {
  /** The outputs that kernels write, once each. */
  readonly results: readonly Buffer[];
  /** Where the other buffers that kernels use live, but for the inputs. */
  readonly slots: Slots;
}

/** A value goes up as soon as it is known, if a later kernel uses it: an upload between kernels would cost a submit. */
function uploadsOf(body: Block<Dispatch>, inputs: readonly Buffer[]): Program["uploads"] {
  const uploads = new Map<"start" | HostCommand, Buffer[]>();
  const usedLater = new Set<Buffer>();
  const isUsedLater = (buffer: Buffer): boolean => usedLater.has(buffer);
  for (const command of body.toReversed()) {
    for (const buffer of launchesIn([command]).flatMap(({ reads }) => reads)) usedLater.add(buffer);
    for (const inner of allCommands([command]))
      if (inner.kind === "host") uploads.set(inner, inner.writes.filter(isUsedLater));
  }
  return uploads.set("start", inputs.filter(isUsedLater));
}

export function compileProgram(graph: Graph, profile: Profile): Program {
  // Besides its target, a kernel may need a binding for partial totals.
  const limits: Limits = {
    maxReads: profile.maxBindings - 2,
    maxOperations: 400,
    writesInPlace: true,
    tilesFor: "memory",
  };
  const prepared = prepare(graph, limits);
  const plan = gatherHostSteps(lowerPrepared(prepared, { ...limits, needsHost: needsHostIn(prepared) }));
  const body = schedule(plan, plan.steps, { profile, gate: undefined });

  const [inputs, launches] = [plan.inputs.filter((input) => input !== undefined), launchesIn(body)];
  const written = new Set(launches.flatMap(({ writes }) => writes));
  const results = [...new Set(plan.outputs)].flatMap((output) => (output && written.has(output) ? [output] : []));
  const intermediates = new Set(launches.flatMap(({ reads }) => reads));
  for (const buffer of [...inputs, ...results]) intermediates.delete(buffer);
  return {
    inputs: plan.inputs,
    outputs: plan.outputs,
    outputTypes: graph.outputs.map(({ dtype }) => dtype),
    body,
    uploads: uploadsOf(body, inputs),
    results,
    slots: assignSlots(body, intermediates),
  };
}

export function explainProgram({ body, results, slots }: Program): Explanation {
  const parts = allCommands(body).map((command): Omit<Explanation, "backend"> => {
    if (command.kind === "host") return command.compiled().explain();
    const kernels =
      command.kind === "launch"
        ? [{ name: command.kernel.name, on: "webgpu", source: command.kernel.source } as const]
        : [];
    return { kernels, peakBytes: 0 };
  });
  const onDevice = [...results.map(bytesIn), ...slots.bytes].reduce((sum, bytes) => sum + bytes, 0);
  return {
    backend: "webgpu",
    kernels: parts.flatMap(({ kernels }) => kernels),
    peakBytes: onDevice + parts.reduce((most, { peakBytes }) => Math.max(most, peakBytes), 0),
  };
}
