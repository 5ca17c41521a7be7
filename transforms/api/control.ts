/** The loops and branches of `core/control.ts` as a user's code binds them: what is provisional stays so. */
import * as control from "../../core/control.js";
import type { Value } from "../../core/trace.js";
import { tracked } from "../stage/provisional.js";

const tracking =
  <Args extends unknown[]>(bind: (...args: Args) => readonly Value[]) =>
  (...args: Args): readonly Value[] =>
    tracked(() => bind(...args));

export const bindScan = tracking(control.bindScan);
export const cond = tracking(control.cond);
export const countedLoop = tracking(control.countedLoop);
export const scan = tracking(control.scan);
export const whileLoop = tracking(control.whileLoop);
