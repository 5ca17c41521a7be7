/** From a node to the name of its operation and the line of the user's code that asked for it. */
import type { Node } from "../../core/graph.js";
import { titleOf } from "../../core/primitive.js";
import { hasRule } from "../../transforms/custom-rules.js";

/** An operation in the user's function. */
export interface Culprit {
  /** A primitive such as `div`, or the name of a function that has a custom rule. */
  readonly operation: string;
  readonly isCustom: boolean;
  /** `file:line:column`, where the stack trace reaches code outside this library. */
  readonly location: string | undefined;
}

const SOURCE_FOLDERS = ["core/", "transforms/", "backends/", "library/", "props/", "fp/", "fp.ts"];

/** The position in one line of a stack trace, as V8, SpiderMonkey and JavaScriptCore write it. */
const positionIn = (frame: string): string | undefined =>
  /(?:\(|@(?=\w+:)|^\s*at (?:async )?(?!.*\())(?:file:\/\/)?(.+:\d+:\d+)\)?$/.exec(frame)?.[1];

const positionsIn = (stack: string): string[] =>
  stack
    .split("\n")
    .filter((frame) => !frame.includes("(eval at "))
    .flatMap((frame) => positionIn(frame) ?? []);

/** What the library's own positions start with: its source folders, or the folder that it was built into. */
function ownPrefixes(): string[] {
  const [here = ""] = positionsIn(new Error().stack ?? "");
  const root = /^(.*[/\\])props[/\\]inspect[/\\][^/\\]*$/.exec(here)?.[1];
  if (root !== undefined) return SOURCE_FOLDERS.map((folder) => root + folder);
  return [here.replace(/(chunks[/\\])?[^/\\]*$/, "")];
}

function locationIn(stack: string): string | undefined {
  const skipped = [...ownPrefixes(), "node:"];
  return positionsIn(stack).find(
    (position) => !skipped.some((prefix) => position.startsWith(prefix)) && !position.includes("/node_modules/fp-ts/"),
  );
}

export const culpritOf = ({ op, origin }: Node): Culprit => ({
  operation: hasRule(op) ? op.label : (origin?.title ?? titleOf(op)),
  isCustom: hasRule(op),
  location: origin && locationIn(origin.stack),
});

export const showCulprit = ({ operation, isCustom, location }: Culprit): string =>
  (isCustom ? `the custom rule of ${operation}` : operation) + (location ? `, called at ${location}` : "");
