/**
 * A custom rule is traced as its function is called. What it reads from outside must become operands of the node, or
 * would be gone by the time that the node is differentiated.
 */
import type { Graph } from "../../core/graph.js";
import { repairer } from "../../core/interruption.js";
import type { ArrayType } from "../../core/shape.js";
import { traceClosure, type Traceable, type Value } from "../../core/trace.js";

export interface Survey {
  readonly captured: readonly Value[];
  /** Missing where the rule must be traced again when it is needed. */
  readonly graph?: Graph;
}

/** Rules call custom functions, their own among them, so the surveys have to stop somewhere. */
const DEEPEST = 3;

const underWay: { readonly owner: object; isPartial: boolean }[] = [];
const endLeftovers = repairer(() => (underWay.length = 0));

/** `owner` is the same for every call of one custom function. */
export function survey(owner: object, types: readonly ArrayType[], rule: Traceable): Survey {
  if (underWay.length >= DEEPEST || underWay.some((outer) => outer.owner === owner)) {
    for (const outer of underWay) outer.isPartial = true;
    return { captured: [] };
  }
  const state = { owner, isPartial: false };
  endLeftovers();
  underWay.push(state);
  try {
    const closure = traceClosure(types, rule);
    return state.isPartial ? { captured: closure.captured } : closure;
  } catch {
    // A function may be used where its rule is not. A faulty rule fails again, and is reported, if it is ever needed.
    return { captured: [] };
  } finally {
    underWay.pop();
  }
}
