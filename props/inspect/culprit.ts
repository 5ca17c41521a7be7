/** From a node to the name of its operation and the line of the user's code that asked for it. */
import type { Node } from "../../core/graph.js";
import { titleOf } from "../../core/primitive.js";
import { hasRule } from "../../transforms/custom-rules.js";
import { locationIn } from "./stack.js";

/** An operation in the user's function. */
export interface Culprit {
  /** A primitive such as `div`, or the name of a function that has a custom rule. */
  readonly operation: string;
  readonly isCustom: boolean;
  /** `file:line:column`, where the stack trace reaches code outside this library and `node_modules`. */
  readonly location: string | undefined;
}

export const culpritOf = ({ op, origin }: Node): Culprit => ({
  operation: hasRule(op) ? op.label : (origin?.title ?? titleOf(op)),
  isCustom: hasRule(op),
  location: origin && locationIn(origin.stack),
});

export const showCulprit = ({ operation, isCustom, location }: Culprit): string =>
  (isCustom ? `the custom rule of ${operation}` : operation) + (location ? `, called at ${location}` : "");
