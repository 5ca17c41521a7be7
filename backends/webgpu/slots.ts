/**
 * Shares device buffers among a call's intermediate values. They are separate buffers rather than parts of one, since
 * a kernel may not bind one buffer both to read and to write.
 */
import { innerCommands, type Block, type Command } from "../device/command.js";
import { roomFor } from "../device/gpu.js";
import { bytesIn, type Buffer, type Span } from "../../compiler/lower/index.js";

/** A value may take a free buffer of up to this many times its size. */
const LOOSEST_FIT = 4;

function spansOf(commands: Block<unknown>): Map<Buffer, Span> {
  const spans = new Map<Buffer, Span>();
  let now = 0;
  const touch = (buffer: Buffer): void => void spans.set(buffer, { first: spans.get(buffer)?.first ?? now, last: now });
  const loops: Span[] = [];
  const visit = (command: Command<unknown>): void => {
    const first = ++now;
    if (command.kind === "launch" || command.kind === "host") [...command.reads, ...command.writes].forEach(touch);
    if (command.kind === "branch") touch(command.flag);
    innerCommands(command).forEach(visit);
    if (command.kind === "while" || command.kind === "gatedLoop") touch(command.flag);
    if (now > first && command.kind !== "branch") loops.push({ first, last: now });
  };
  commands.forEach(visit);
  // A value that is used both inside a loop and outside it lives through all of its iterations. Inner loops come first.
  for (const loop of loops) {
    for (const [buffer, { first, last }] of spans) {
      const crosses = (first <= loop.first && last > loop.first) || (first <= loop.last && last > loop.last);
      if (crosses) spans.set(buffer, { first: Math.min(first, loop.first), last: Math.max(last, loop.last) });
    }
  }
  return spans;
}

export interface Slots {
  /** The size of each slot. */
  readonly bytes: readonly number[];
  readonly slotOf: ReadonlyMap<Buffer, number>;
}

export function assignSlots(commands: Block<unknown>, intermediates: ReadonlySet<Buffer>): Slots {
  const spans = [...spansOf(commands)].filter(([buffer]) => intermediates.has(buffer));
  const slots: { readonly bytes: number; readonly number: number; busyUntil: number }[] = [];
  const slotOf = new Map<Buffer, number>();
  for (const [buffer, { first, last }] of spans.toSorted(([, a], [, b]) => a.first - b.first)) {
    const room = roomFor(bytesIn(buffer));
    const free = slots.filter(
      ({ bytes, busyUntil }) => busyUntil < first && bytes >= bytesIn(buffer) && bytes <= LOOSEST_FIT * room,
    );
    const [tightest] = free.toSorted((a, b) => a.bytes - b.bytes);
    const slot = tightest ?? slots[slots.push({ bytes: bytesIn(buffer), number: slots.length, busyUntil: 0 }) - 1];
    slot.busyUntil = last;
    slotOf.set(buffer, slot.number);
  }
  return { bytes: slots.map(({ bytes }) => bytes), slotOf };
}
