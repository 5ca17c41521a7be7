/** The library functions that StableHLO has operations for, by their names. */
import type { ArrayType } from "../../core/shape.js";
import type { Named, Writer } from "./text.js";

type Claim = (w: Writer, settings: never, operands: readonly Named[], out: ArrayType) => Named;

export const CLAIMS: Readonly<Record<string, Claim>> = {};
