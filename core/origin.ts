/** Ties nodes to the user's code, through any number of rewrites, for tools that point at a line. */
import type { Origin } from "./graph.js";
import { titleOf, type Op } from "./primitive.js";

const FRAMES = 400;

let recording = false;
let inherited: Origin | undefined;

export const isRecordingOrigins = (): boolean => recording;

/** Runs `f`, noting a stack trace on each node that it makes. */
export function recordingOrigins<T>(f: () => T): T {
  const before = [recording, Error.stackTraceLimit] as const;
  [recording, Error.stackTraceLimit] = [true, FRAMES];
  try {
    return f();
  } finally {
    [recording, Error.stackTraceLimit] = before;
  }
}

/** Runs `f`, giving each node that it makes this origin, in `role` if that is given. */
export function inheritingOrigin<T>(origin: Origin | undefined, f: () => T, role?: Origin["role"]): T {
  if (origin === undefined && inherited === undefined) return f();
  const before = inherited;
  inherited = origin && role && origin.role !== "cotangent" ? { ...origin, role } : origin;
  try {
    return f();
  } finally {
    inherited = before;
  }
}

/** Runs `f`, noting that the nodes which it makes have one more leading axis, for a batch of this size. */
export const inBatchOf = <T>(size: number, f: () => T): T =>
  inheritingOrigin(inherited && { ...inherited, batchSizes: [size, ...(inherited.batchSizes ?? [])] }, f);

/** Runs `f`, which loops over the chunks of a batch. */
export const inChunks = <T>(f: () => T): T =>
  inheritingOrigin(
    recording ? { title: "vmap", stack: new Error().stack ?? "", role: "value", isChunking: true } : undefined,
    f,
  );

export const originFor = (op: Op): Origin | undefined =>
  inherited ?? (recording ? { title: titleOf(op), stack: new Error().stack ?? "", role: "value" } : undefined);
