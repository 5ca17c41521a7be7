/** Up to four elements of one dtype, held in vector registers. */
import { ELEMENTS, type DType } from "../../../core/dtype.js";
import { range } from "../../../core/shape.js";
import type { FunctionBuilder, Local, Place } from "../assembly/function.js";
import type { ModuleBuilder } from "../assembly/module.js";
import { hasFusedMultiplyAdd } from "./features.js";

export const LANES = 4;

/**
 * A scalar is the same in every lane, so one emitter serves loops and scalar code alike. A bool is a lane of all
 * ones or all zeros. Four float64 lanes take two parts, and a lone part stands for both.
 */
export interface Lanes {
  readonly dtype: DType;
  readonly parts: readonly Local[];
  /** The value of every lane, where it is known. */
  readonly literal?: number;
}

/** Where code is being written. */
export interface Site {
  readonly module: ModuleBuilder;
  readonly fn: FunctionBuilder;
  /** How many lanes matter. */
  readonly count: number;
  /** Whether the code runs often enough to be worth a copy of each float function. */
  readonly hot: boolean;
}

export const partOf = ({ parts }: Lanes, i: number): Local => parts[i] ?? parts[0];

/** Applies `operate` to the first parts of the operands, and to the second where any has one. */
export function mapParts(dtype: DType, operands: readonly Lanes[], operate: (...parts: Local[]) => Local): Lanes {
  const parts = [operate(...operands.map((operand) => operand.parts[0]))];
  if (operands.some((operand) => operand.parts.length > 1)) {
    parts.push(operate(...operands.map((operand) => partOf(operand, 1))));
  }
  return { dtype, parts };
}

const ONE_VECTOR = new Uint8Array(16);

function bytesOf(dtype: DType, values: readonly number[]): number[] {
  const elements = new ELEMENTS[dtype](ONE_VECTOR.buffer);
  for (let lane = 0; lane < elements.length; lane++) elements[lane] = values[lane % values.length];
  return range(16).map((i) => ONE_VECTOR[i]);
}

/** A vector of these elements, repeated to fill it. */
export function constant(fn: FunctionBuilder, dtype: DType, ...values: number[]): Local {
  const label = dtype + (Object.is(values[0], -0) ? "-" : "") + values.join();
  return fn.opNamed(label, "v128.const", () => bytesOf(dtype, values));
}

export const literal = (fn: FunctionBuilder, dtype: DType, value: number): Lanes => ({
  dtype,
  parts: [constant(fn, dtype, dtype === "bool" ? -value : value)],
  literal: value,
});

/** Picks four 32-bit lanes, where those of `b` are numbered from 4. */
export function shuffle(fn: FunctionBuilder, a: Local, b: Local, lanes: readonly number[]): Local {
  const bytes = (): number[] => range(16).map((byte) => 4 * lanes[byte >> 2] + (byte & 3));
  return fn.opNamed(`shuffle${lanes.join("")}`, "i8x16.shuffle", bytes, a, b);
}

/** Chooses by a mask that is all ones or all zeros in each lane. */
export const blend = (fn: FunctionBuilder, mask: Local, ifTrue: Local, ifFalse: Local): Local =>
  fn.op(hasFusedMultiplyAdd() ? "i32x4.relaxed_laneselect" : "v128.bitselect", ifTrue, ifFalse, mask);

/** The low 32 bits of each float64 lane. */
export const narrow = (fn: FunctionBuilder, wide: Lanes): Local =>
  shuffle(fn, wide.parts[0], partOf(wide, 1), [0, 2, 4, 6]);

/** One lane, in every lane. */
export function spread(fn: FunctionBuilder, x: Lanes, lane: number): Lanes {
  const low = 2 * (lane % 2);
  const [part, pattern] =
    x.dtype === "float64"
      ? [partOf(x, lane >> 1), [low, low + 1, low, low + 1]]
      : [x.parts[0], [lane, lane, lane, lane]];
  return { dtype: x.dtype, parts: [shuffle(fn, part, part, pattern)] };
}

/** Column `column` of the 4 × 4 matrix of these rows. */
export function transposed(fn: FunctionBuilder, [a, b, c, d]: readonly Local[], column: number): Local {
  const half = column < 2 ? [0, 4, 1, 5] : [2, 6, 3, 7];
  return shuffle(fn, shuffle(fn, a, b, half), shuffle(fn, c, d, half), column % 2 ? [2, 3, 6, 7] : [0, 1, 4, 5]);
}

const areSpaced = (places: readonly Place[], gap: number): boolean =>
  places.every(({ base, delta }, lane) => base === places[0].base && delta === places[0].delta + lane * gap);

const inParts = (dtype: DType, places: readonly Place[]): (readonly Place[])[] =>
  dtype === "float64" && places.length > 2 ? [places.slice(0, 2), places.slice(2)] : [places];

function loadPart(fn: FunctionBuilder, bits: 32 | 64, places: readonly Place[]): Local {
  const isFull = places.length * bits === 128;
  if (areSpaced(places, 0)) return fn.load(`v128.load${bits}_splat`, places[0]);
  if (isFull && areSpaced(places, bits / 8)) return fn.load("v128.load", places[0]);
  if (isFull && areSpaced(places, -bits / 8)) {
    const backward = fn.load("v128.load", places[places.length - 1]);
    return shuffle(fn, backward, backward, bits === 32 ? [3, 2, 1, 0] : [2, 3, 0, 1]);
  }
  // Spare lanes repeat real ones, as zeros would send `log` down its slow path and make NaN of a division.
  const first = bits === 32 && areSpaced(places.slice(0, 2), 4) ? 2 : 1;
  let part = fn.load(first * bits === 64 ? "v128.load64_splat" : "v128.load32_splat", places[0]);
  for (let lane = first; lane < places.length; lane++)
    part = fn.load(`v128.load${bits}_lane`, places[lane], part, lane);
  return part;
}

function storePart(fn: FunctionBuilder, bits: 32 | 64, places: readonly Place[], part: Local): void {
  if (places.length * bits === 128 && areSpaced(places, bits / 8)) return fn.store("v128.store", places[0], part);
  const paired = bits === 32 && places.length > 1 && areSpaced(places.slice(0, 2), 4);
  if (paired) fn.store("v128.store64_lane", places[0], part, 0);
  for (let lane = paired ? 2 : 0; lane < places.length; lane++) {
    fn.store(`v128.store${bits}_lane`, places[lane], part, lane);
  }
}

const bitsOf = (dtype: DType): 32 | 64 => (dtype === "float64" ? 64 : 32);

/** Negation turns the 0 or 1 of a bool in memory into a mask, and back. */
export const recode = (fn: FunctionBuilder, dtype: DType, part: Local): Local =>
  dtype === "bool" ? fn.op("i32x4.neg", part) : part;

/** Reads one lane from each place, in as few instructions as their spacing allows. */
export function loadLanes(fn: FunctionBuilder, dtype: DType, places: readonly Place[]): Lanes {
  const groups = areSpaced(places, 0) ? [places] : inParts(dtype, places);
  return { dtype, parts: groups.map((group) => recode(fn, dtype, loadPart(fn, bitsOf(dtype), group))) };
}

export function storeLanes(fn: FunctionBuilder, places: readonly Place[], x: Lanes): void {
  inParts(x.dtype, places).forEach((group, i) =>
    storePart(fn, bitsOf(x.dtype), group, recode(fn, x.dtype, partOf(x, i))),
  );
}
