/** What the backend makes of a plan: dispatches, the control flow around them, and the work left to the CPU. */
import type { Buffer } from "../lower/index.js";
import type { CompiledPlan } from "../wasm/index.js";
import type { Dispatch } from "./wgsl/shader.js";

/** Steps that run on the CPU. They fetch from the device whatever of `reads` it has written. */
export interface HostCommand {
  readonly kind: "host";
  readonly compiled: CompiledPlan;
  readonly reads: readonly Buffer[];
  readonly writes: readonly Buffer[];
}

export interface RepeatCommand {
  readonly kind: "repeat";
  readonly count: number;
  readonly body: readonly Command[];
}

/** Runs `test`, reads `flag`, and if it is set runs `body` and starts again. */
export interface WhileCommand {
  readonly kind: "while";
  readonly test: readonly Command[];
  readonly flag: Buffer;
  readonly body: readonly Command[];
}

/** A loop that the device stops by clearing `gate`. Turns are launched ahead, and those past the end do nothing. */
export interface GatedLoopCommand {
  readonly kind: "gatedLoop";
  readonly gate: Buffer;
  readonly body: readonly Command[];
}

/** Reads `flag`, and runs one side. */
export interface BranchCommand {
  readonly kind: "branch";
  readonly flag: Buffer;
  readonly onTrue: readonly Command[];
  readonly onFalse: readonly Command[];
}

export type Command = Dispatch | HostCommand | RepeatCommand | WhileCommand | GatedLoopCommand | BranchCommand;

/** The commands directly inside one, in order. */
export function innerCommands(command: Command): readonly Command[] {
  if (command.kind === "dispatch" || command.kind === "host") return [];
  if (command.kind === "branch") return [...command.onTrue, ...command.onFalse];
  return command.kind === "while" ? [...command.test, ...command.body] : command.body;
}

/** These commands and all that they hold, each holder first. */
export const allCommands = (commands: readonly Command[]): Command[] =>
  commands.flatMap((command) => [command, ...allCommands(innerCommands(command))]);

export const dispatchesIn = (commands: readonly Command[]): Dispatch[] =>
  allCommands(commands).filter((command) => command.kind === "dispatch");

/** The buffers that a dispatch binds, in order. */
export const bindingsOf = ({ buffers, gate }: Dispatch): readonly Buffer[] => (gate ? [...buffers, gate] : buffers);
