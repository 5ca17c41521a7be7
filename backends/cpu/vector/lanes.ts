/** Elements of one dtype, held in the lanes of vector registers. */
import { ELEMENTS, type AnyDType } from "../../../core/dtype.js";
import { range } from "../../../core/shape.js";
import type { FunctionBuilder, Local } from "../code/function.js";

/**
 * Up to `fn.lanes` elements. A scalar is the same in every lane, so one emitter serves loops and scalar code alike. A
 * bool is a lane of all ones or all zeros. A full set of float64 lanes takes two parts, and a lone part stands for both.
 */
export interface Lanes {
  readonly dtype: AnyDType;
  readonly parts: readonly Local[];
  /** The value of every lane, where it is known. */
  readonly literal?: number;
  /** A bool as masks for float64 lanes, where it began as those. */
  readonly wide?: Lanes;
  /** A cheaper form, in which a zero may have either sign. */
  readonly upToZeroSign?: Lanes;
}

/** Where code is being written. */
export interface Site {
  readonly fn: FunctionBuilder;
  /** How many lanes matter. */
  readonly count: number;
  /** Whether the code runs often enough to be worth a copy of each float function. */
  readonly hot: boolean;
}

export const partOf = ({ parts }: Lanes, i: number): Local => parts[i] ?? parts[0];

/** The numbers of the parts that `count` elements take. */
export const partsFor = ({ lanes }: FunctionBuilder, dtype: AnyDType, count: number): number[] =>
  dtype === "float64" && 2 * count > lanes ? [0, 1] : [0];

/** Applies `operate` to the first parts of the operands, and to the second where any has one. */
export function mapParts(dtype: AnyDType, operands: readonly Lanes[], operate: (...parts: Local[]) => Local): Lanes {
  const parts = [operate(...operands.map((operand) => operand.parts[0]))];
  if (operands.some((operand) => operand.parts.length > 1)) {
    parts.push(operate(...operands.map((operand) => partOf(operand, 1))));
  }
  return { dtype, parts };
}

/** Room for the widest vector. */
const WORDS = new Int32Array(16);

/** A vector of these elements, repeated to fill it. */
export function constant(fn: FunctionBuilder, dtype: AnyDType, ...values: number[]): Local {
  return fn.derive(dtype + (Object.is(values[0], -0) ? "-" : "") + values.join(), [], () => {
    const elements = new ELEMENTS[dtype](WORDS.buffer);
    for (let lane = 0; lane < elements.length; lane++) elements[lane] = values[lane % values.length];
    return fn.opWith(
      "vec.const",
      range(fn.lanes).map((lane) => WORDS[lane]),
    );
  });
}

export const literal = (fn: FunctionBuilder, dtype: AnyDType, value: number): Lanes => ({
  dtype,
  parts: [constant(fn, dtype, dtype === "bool" ? -value : value)],
  literal: value,
});

/** Chooses by a mask that is all ones or all zeros in each lane. */
export const blend = (fn: FunctionBuilder, mask: Local, ifTrue: Local, ifFalse: Local): Local =>
  fn.op("vec.blend", ifTrue, ifFalse, mask);

/** One 32-bit lane, as an `int`. */
export const extract = (fn: FunctionBuilder, vector: Local, lane: number): Local =>
  fn.opWith("i32.extract_lane", [lane], vector);
