/** A graph compiled for one kind of device: its commands, and where each of their buffers lives. */
import type { Explanation } from "../../core/backend.js";
import type { Graph } from "../../core/graph.js";
import { gatherHostSteps } from "../device/host-steps.js";
import { needsHostIn } from "../device/placement.js";
import { bytesIn, lowerPrepared, prepare, type Buffer, type Plan } from "../lower/index.js";
import { allCommands, bindingsOf, dispatchesIn, type Command, type HostCommand } from "./command.js";
import type { Profile } from "./profile.js";
import { schedule } from "./schedule.js";
import { assignSlots } from "./slots.js";

export interface Program {
  readonly plan: Plan;
  readonly commands: readonly Command[];
  /** The positions of the inputs that kernels read. */
  readonly deviceInputs: readonly number[];
  /** The outputs that kernels write, once each. */
  readonly results: readonly Buffer[];
  /** The sizes of the buffers that a call borrows. */
  readonly scratchBytes: readonly number[];
  /** Each device buffer's position in the list of the device inputs, the results and the scratch buffers. */
  readonly places: ReadonlyMap<Buffer, number>;
  /** What each CPU command writes that a kernel goes on to use. */
  readonly uploads: ReadonlyMap<HostCommand, readonly Buffer[]>;
}

function uploadsOf(commands: readonly Command[]): Map<HostCommand, Buffer[]> {
  const uploads = new Map<HostCommand, Buffer[]>();
  const usedLater = new Set<Buffer>();
  for (const command of commands.toReversed()) {
    for (const buffer of dispatchesIn([command]).flatMap(bindingsOf)) usedLater.add(buffer);
    for (const inner of allCommands([command])) {
      if (inner.kind === "host")
        uploads.set(
          inner,
          inner.writes.filter((buffer) => usedLater.has(buffer)),
        );
    }
  }
  return uploads;
}

export function compileProgram(graph: Graph, profile: Profile): Program {
  // Besides its target, a kernel may need a binding for partial totals.
  const limits = { maxReads: profile.maxBindings - 2, maxOperations: 400, writesInPlace: true };
  const prepared = prepare(graph, limits);
  const plan = gatherHostSteps(lowerPrepared(prepared, { ...limits, needsHost: needsHostIn(prepared) }));
  const commands = schedule(plan, plan.steps, { profile, gate: undefined });

  const dispatches = dispatchesIn(commands);
  const used = new Set(dispatches.flatMap(bindingsOf));
  const written = new Set(dispatches.flatMap((dispatch) => dispatch.written));
  const deviceInputs = plan.inputs.flatMap((input, i) => (input && used.has(input) ? [i] : []));
  const results = [...new Set(plan.outputs)].flatMap((output) => (output && written.has(output) ? [output] : []));
  const own = [...deviceInputs.map((i) => plan.inputs[i]!), ...results];
  for (const buffer of own) used.delete(buffer);
  const { bytes, slotOf } = assignSlots(commands, used);
  const places = new Map([
    ...own.map((buffer, place) => [buffer, place] as const),
    ...[...slotOf].map(([buffer, slot]) => [buffer, own.length + slot] as const),
  ]);
  return { plan, commands, deviceInputs, results, scratchBytes: bytes, places, uploads: uploadsOf(commands) };
}

export function explainProgram({ commands, results, scratchBytes }: Program): Explanation {
  const parts = allCommands(commands).map((command): Omit<Explanation, "backend"> => {
    if (command.kind === "host") return command.compiled.explain();
    const kernels =
      command.kind === "dispatch" ? [{ name: command.name, on: "webgpu", source: command.source } as const] : [];
    return { kernels, peakBytes: 0 };
  });
  const onDevice = [...results.map(bytesIn), ...scratchBytes].reduce((sum, bytes) => sum + bytes, 0);
  return {
    backend: "webgpu",
    kernels: parts.flatMap(({ kernels }) => kernels),
    peakBytes: onDevice + parts.reduce((most, { peakBytes }) => Math.max(most, peakBytes), 0),
  };
}
