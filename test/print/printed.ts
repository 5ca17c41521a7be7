/** Runs printed source. */
import * as cotangent from "cotangent";
import { toSource } from "cotangent";

type Printed = (...args: any[]) => any; // oxlint-disable-line typescript/no-explicit-any

/** The default export of a printed module, in strict mode and with nothing in scope but what it imports. */
export function loadPrinted(source: string): Printed {
  const body = source
    .replace(/^import (\{[^}]*\}) from "cotangent";/, "const $1 = library;")
    .replace(/^export default /m, "return ");
  // oxlint-disable-next-line typescript/no-implied-eval -- running the text is the test
  return new Function("library", `"use strict"; ${body}`)(cotangent);
}

/** `f`, by way of its source at each call's arguments. */
export const viaSource =
  (f: Printed): Printed =>
  (...args) =>
    loadPrinted(toSource(f)(...args))(...args);
