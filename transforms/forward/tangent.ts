import { dynamicVariable } from "../../core/interruption.js";
import { absorb, add, mul, zeros, type Term } from "../../core/operations.js";
import type { ArrayType } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";

/** A tangent or cotangent. `undefined` is a symbolic zero, which costs nothing. */
export type Tangent = Value | undefined;

/** Values, and the tangent of each. */
export type Duals = readonly [values: readonly Value[], tangents: readonly Tangent[]];

export type Dual = readonly [value: Value, tangent: Tangent];

export const zip = ([values, tangents]: Duals): Dual[] => values.map((value, i) => [value, tangents[i]]);
export const unzip = (duals: readonly Dual[]): Duals => [duals.map(([value]) => value), duals.map(([, dot]) => dot)];

export const isPresent = (tangent: Tangent): tangent is Value => tangent !== undefined;
export const dense = (tangent: Tangent, type: ArrayType): Value => tangent ?? zeros(type);
export const plus = (a: Tangent, b: Tangent): Tangent => (a && b ? add(a, b) : (a ?? b));

const strictness = dynamicVariable(false);

export const isStrict = strictness.get;

/** Runs a rewrite, whose rules multiply as IEEE does if `strict`. */
export const withStrictness = strictness.during;

/** A tangent or cotangent times a slope. Zero absorbs NaN and infinity, unless the derivative is strict. */
export const times = (tangent: Value, slope: Term): Value => (isStrict() ? mul : absorb)(tangent, slope);
