/** `.check`: the checks of `cotangent/props` on one call. */
import { currentBackend, mul, NDArray, stack, tree } from "cotangent";
import { checkBackends, CheckError, checkJit, checkVmap, verifyGrads } from "cotangent/props";
import { isLeft } from "fp-ts/lib/Either.js";
import { arraysIn, counted } from "../show.js";
import type { Subject } from "../subject.js";
import { dim, painted } from "./output.js";

const UNCHECKED = "not checked";

const isFloat = (x: unknown): boolean =>
  typeof x === "number" || (x instanceof NDArray && /float|complex/.test(x.dtype));

async function derivatives({ f, args }: Subject): Promise<string> {
  if (!tree.leaves(args).some(isFloat)) return `${UNCHECKED}, as no float argument is traced`;
  const verdict = await verifyGrads(f, args, { order: 2 });
  if (isLeft(verdict)) throw new CheckError(verdict.left);
  const { checked, comparisons, skipped } = verdict.right;
  const modes = [...new Set(checked.flat())].join(" and ");
  const notes = skipped.map(({ message }) => `\n    ${dim(message)}`).join("");
  return `${counted(comparisons, "slope")} agree with finite differences, in ${modes} mode, to second order${notes}`;
}

/** Maps over the arrays, or else the numbers. The second example has other floats, so that a mix-up shows. */
async function batching({ f, args }: Subject): Promise<string> {
  const leaves = args as NDArray[];
  if (tree.leaves(leaves).length === 0) return `${UNCHECKED}, as no argument is traced`;
  const isMapped = (x: unknown): boolean => x instanceof NDArray || arraysIn(args).length === 0;
  const batch = tree.map((x) => (isMapped(x) ? stack([x, isFloat(x) ? mul(x, 0.75) : x]) : x), leaves);
  await checkVmap(f, batch, { inAxes: tree.map((x) => (isMapped(x) ? 0 : null), leaves) });
  return "vmap agrees with a loop";
}

async function backend({ f, args }: Subject): Promise<string> {
  await checkBackends(f, args);
  return `${currentBackend()} agrees with the reference interpreter`;
}

async function jit({ f, args }: Subject): Promise<string> {
  await checkJit(f, args);
  return "compiling does not change the result";
}

/** Rejects, with every verdict in the message, if any check fails. */
export async function checked(subject: Subject): Promise<string> {
  // Ctrl-C can stop only what runs before the first await, so an endless call has to show itself here.
  void subject.f(...subject.args);
  const lines: string[] = [];
  let failure: CheckError["failure"] | undefined;
  for (const [name, check] of Object.entries({ derivatives, batching, backend, jit })) {
    try {
      const verdict = await check(subject);
      lines.push(`${verdict.startsWith(UNCHECKED) ? dim("-") : painted("32", "✓")} ${name}: ${verdict}`);
    } catch (error) {
      if (!(error instanceof CheckError)) throw error;
      failure = error.failure;
      lines.push(`✗ ${name}: ${error.message.replaceAll("\n", "\n    ")}`);
    }
  }
  if (failure) throw new CheckError({ ...failure, message: ["a check failed", ...lines].join("\n") });
  return lines.join("\n");
}
