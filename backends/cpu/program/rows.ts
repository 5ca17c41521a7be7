/** A loop's row need not be copied if its kernels can be pointed at the stack instead. */
import { allSteps, timelineOf, writesOf, type Plan, type Rows } from "../../../compiler/lower/index.js";

/** The rows that a loop only reads, and those that exist only inside one iteration and go to one stack. */
export function rowsInPlace(plan: Plan): ReadonlySet<Rows> {
  const timeline = timelineOf(plan);
  const inPlace = new Set<Rows>();
  for (const step of allSteps(plan.steps)) {
    if (step.kind !== "repeat") continue;
    const [loop, unclaimed] = [timeline.steps.get(step)!, new Set(step.body.flatMap(writesOf))];
    for (const rows of step.reads) if (!unclaimed.has(rows.row)) inPlace.add(rows);
    for (const rows of step.writes) {
      const { first, last } = timeline.buffers.get(rows.row)!;
      if (first > loop.first && last <= loop.last && unclaimed.delete(rows.row)) inPlace.add(rows);
    }
  }
  return inPlace;
}
