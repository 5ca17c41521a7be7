/** What a GPU backend makes of a plan: launches of its own kernels, the control flow around them, and work for the CPU. */
import { once } from "../../core/cache.js";
import { extractPlan, type Buffer, type Plan, type Rows, type Step } from "../../compiler/lower/index.js";
import { compilePlan, type CompiledPlan } from "../wasm/index.js";

export interface Launch<Kernel> {
  readonly kind: "launch";
  readonly kernel: Kernel;
  readonly reads: readonly Buffer[];
  readonly writes: readonly Buffer[];
  /** Whether it needs the old value of what it writes, though that is not among its `reads`. */
  readonly updates?: boolean;
}

/** Steps that run on the CPU. They fetch from the device whatever of `reads` it has written. */
export interface HostCommand {
  readonly kind: "host";
  readonly compiled: () => CompiledPlan;
  readonly reads: readonly Buffer[];
  readonly writes: readonly Buffer[];
}

/** As the plan's `RepeatStep`. */
export interface Repeat<Kernel> {
  readonly kind: "repeat";
  readonly count: number;
  readonly reverse: boolean;
  readonly reads: readonly Rows[];
  readonly body: Block<Kernel>;
  readonly writes: readonly Rows[];
}

/** A loop that the device stops by clearing `flag`. Iterations are launched ahead, and those past the end do nothing. */
export interface GatedLoop<Kernel> {
  readonly kind: "gatedLoop";
  readonly flag: Buffer;
  readonly body: Block<Kernel>;
}

export type Command<Kernel> =
  | Launch<Kernel>
  | HostCommand
  | Repeat<Kernel>
  | GatedLoop<Kernel>
  // These two read their flag back each time.
  | { readonly kind: "while"; readonly test: Block<Kernel>; readonly flag: Buffer; readonly body: Block<Kernel> }
  | { readonly kind: "branch"; readonly flag: Buffer; readonly onTrue: Block<Kernel>; readonly onFalse: Block<Kernel> }
  | { readonly kind: "copy"; readonly from: Buffer; readonly to: Buffer }
  | { readonly kind: "free"; readonly buffers: readonly Buffer[] };

export type Block<Kernel> = readonly Command<Kernel>[];

/** Each step on the device by itself, and neighbours on the CPU together. */
export function runsOf(steps: readonly Step[]): Step[][] {
  const runs: Step[][] = [];
  for (const step of steps) {
    if (step.onHost && runs.at(-1)?.[0].onHost) runs[runs.length - 1].push(step);
    else runs.push([step]);
  }
  return runs;
}

export function hostCommand(plan: Plan, run: readonly Step[]): HostCommand {
  const { plan: part, reads, writes } = extractPlan(plan, run);
  return { kind: "host", compiled: once(() => compilePlan(part)), reads, writes };
}

/** The commands directly inside one, in order. */
export function innerCommands<Kernel>(command: Command<Kernel>): Block<Kernel> {
  if (command.kind === "branch") return [...command.onTrue, ...command.onFalse];
  if (command.kind === "while") return [...command.test, ...command.body];
  return "body" in command ? command.body : [];
}

/** These commands and all that they hold, each holder first. */
export const allCommands = <Kernel>(block: Block<Kernel>): Command<Kernel>[] =>
  block.flatMap((command) => [command, ...allCommands(innerCommands(command))]);

export const launchesIn = <Kernel>(block: Block<Kernel>): Launch<Kernel>[] =>
  allCommands(block).filter((command) => command.kind === "launch");
