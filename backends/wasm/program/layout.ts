/** Where each of a plan's buffers lies while it runs. */
import { BackendError } from "../../../core/errors.js";
import { rowsInPlace } from "../../cpu/program/rows.js";
import {
  bytesIn,
  planMemory,
  readsOf,
  timelineOf,
  type Buffer,
  type Plan,
  type Rows,
} from "../../../compiler/lower/index.js";
import { roundUp } from "../../cpu/kernels/loops.js";
import { CACHE_LINE } from "../../cpu/processor.js";
import { FRAME, HEAP } from "../runtime/address-map.js";

/** An argument or result of this size has a block of the heap, where it can stay between calls. */
const LARGE_BYTES = 2 ** 15;
/** A loop's row of this size costs more to copy than a constant address saves. */
const LARGE_ROW_BYTES = 2 ** 8;

/** Holds the address of the workspace: the temporaries that the frame cannot hold, then the kernels' scratch. */
export const WORKSPACE_SLOT = FRAME;

/** The address is `offset`, plus the word at `slot` if there is one. */
export interface Location {
  readonly slot?: number;
  readonly offset: number;
}

/** A buffer that crosses to or from JavaScript. `address` is that of its elements, or of its slot if it is large. */
export interface Port {
  readonly buffer: Buffer;
  readonly address: number;
  /** Its position among the plan's inputs or outputs. */
  readonly index: number;
}

export interface Placement {
  readonly locations: ReadonlyMap<Buffer, Location>;
  /** The rows that stay in their stacks. Each has a slot, which its loop sets. */
  readonly inPlace: ReadonlySet<Rows>;
  /** The bytes of the workspace that temporaries take. */
  readonly temporaryBytes: number;
  readonly smallInputs: readonly Port[];
  readonly largeInputs: readonly Port[];
  readonly smallResults: readonly Port[];
  readonly largeResults: readonly Port[];
  /** What each output is. Results are numbered through the small ones, then the large. */
  readonly outputs: readonly { readonly from: "input" | "result" | "nothing"; readonly index: number }[];
}

export function placeBuffers(plan: Plan): Placement {
  const locations = new Map<Buffer, Location>();
  let top = WORKSPACE_SLOT + 4;
  const claim = (bytes: number, alignment: number): number => (top = roundUp(top, alignment) + bytes) - bytes;
  // The frame's second half is kept for slots, of which there may be many.
  const fits = (bytes: number): boolean => top + bytes <= HEAP / 2;
  const portsOf = (buffers: Plan["inputs"], isWanted: (buffer: Buffer) => boolean): [small: Port[], large: Port[]] => {
    const ports: [Port[], Port[]] = [[], []];
    buffers.forEach((buffer, index) => {
      if (!buffer || locations.has(buffer) || !isWanted(buffer)) return;
      const isSmall = bytesIn(buffer) < LARGE_BYTES && fits(bytesIn(buffer));
      const address = isSmall ? claim(bytesIn(buffer), 16) : claim(4, 4);
      locations.set(buffer, isSmall ? { offset: address } : { slot: address, offset: 0 });
      ports[isSmall ? 0 : 1].push({ buffer, address, index });
    });
    return ports;
  };

  const read = new Set(plan.steps.flatMap(readsOf));
  const inputIndices = new Map(plan.inputs.map((buffer, index) => [buffer, index]));
  const [smallInputs, largeInputs] = portsOf(plan.inputs, (buffer) => read.has(buffer));
  const [smallResults, largeResults] = portsOf(plan.outputs, (buffer) => !inputIndices.has(buffer));
  for (const buffer of timelineOf(plan).buffers.keys()) {
    if (buffer.size === 1 && !locations.has(buffer) && fits(8)) locations.set(buffer, { offset: claim(8, 8) });
  }

  const inPlace = new Set<Rows>();
  for (const rows of rowsInPlace(plan)) {
    if (bytesIn(rows.row) < LARGE_ROW_BYTES || !fits(4)) continue;
    locations.set(rows.row, { slot: claim(4, 4), offset: 0 });
    inPlace.add(rows);
  }

  const placed = [...plan.inputs, ...locations.keys()];
  const { offsets, peakBytes } = planMemory({ inputs: placed, steps: plan.steps, outputs: [] }, CACHE_LINE);
  const base = fits(peakBytes) ? claim(peakBytes, CACHE_LINE) : undefined;
  for (const [buffer, offset] of offsets) {
    locations.set(buffer, base === undefined ? { slot: WORKSPACE_SLOT, offset } : { offset: base + offset });
  }

  if (top > HEAP) {
    const count = plan.inputs.length + plan.outputs.length;
    throw new BackendError(
      `wasm: ${count} arguments and results are too many for one call; stack them into fewer arrays`,
    );
  }

  const resultIndices = new Map([...smallResults, ...largeResults].map(({ buffer }, index) => [buffer, index]));
  const outputs = plan.outputs.map((buffer): Placement["outputs"][number] => {
    if (!buffer) return { from: "nothing", index: 0 };
    const index = inputIndices.get(buffer);
    return index === undefined ? { from: "result", index: resultIndices.get(buffer)! } : { from: "input", index };
  });
  const temporaryBytes = base === undefined ? peakBytes : 0;
  return { locations, inPlace, temporaryBytes, smallInputs, largeInputs, smallResults, largeResults, outputs };
}
