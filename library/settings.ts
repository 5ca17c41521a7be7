/** Checks on the numbers and names that tune a library function. */
import { DTypeError } from "../core/errors.js";
import { checkStatic } from "../core/functions/arguments.js";

export { checkChoice } from "../core/functions/arguments.js";

/** The numbers that a setting may take, and how a message describes them. */
export type Domain = readonly [words: string, holds: (value: number) => boolean];

export const POSITIVE: Domain = ["greater than 0", (value) => value > 0];
export const NON_NEGATIVE: Domain = ["0 or more", (value) => value >= 0];
export const FRACTIONAL: Domain = ["at least 0 and less than 1", (value) => value >= 0 && value < 1];
export const COUNT: Domain = ["a whole number of 0 or more", (value) => value >= 0 && Math.floor(value) === value];
export const POSITIVE_COUNT: Domain = ["a whole number of 1 or more", (value) => value >= 1 && Number.isInteger(value)];

export function checkSetting(caller: string, name: string, given: unknown, [words, holds]: Domain): number {
  const value = checkStatic(caller, name, given);
  if (holds(value)) return value;
  throw new DTypeError(`${caller}: ${name} must be ${words}, got ${value}`);
}
