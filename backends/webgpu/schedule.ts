/** From a plan's steps to commands. Loops and branches are steered on the device, unless the CPU has a part in them. */
import { range } from "../../core/shape.js";
import { LAUNCHES_PER_READ } from "../device/placement.js";
import { Expressions } from "../lower/expression.js";
import { allSteps, extractPlan } from "../lower/index.js";
import type { Address, BranchStep, Buffer, Expr, Plan, RepeatStep, Rows, Step, WhileStep } from "../lower/index.js";
import { compilePlan } from "../wasm/index.js";
import { innerCommands, type Command } from "./command.js";
import { contractDispatches } from "./kernels/contract.js";
import { cumulateDispatches } from "./kernels/cumulate.js";
import { mapDispatch } from "./kernels/map.js";
import { reduceDispatches } from "./kernels/reduce.js";
import { scatterDispatches } from "./kernels/scatter.js";
import { sortDispatches } from "./kernels/sort.js";
import type { Dispatch, Site } from "./wgsl/shader.js";

const scalarAt = (buffer: Buffer): Address => ({ buffer, offset: 0, strides: [] });

const setScalar = (name: string, buffer: Buffer, value: Expr, site: Site): Dispatch =>
  mapDispatch({ kind: "map", extents: [], target: scalarAt(buffer), value }, site, name);

/** Opens `gate` if the site's own gate is open and `condition` holds. It must run even where the site is shut. */
function setGate(gate: Buffer, site: Site, condition: (exprs: Expressions) => Expr): Dispatch {
  const exprs = new Expressions();
  const value = site.gate ? exprs.apply("and", exprs.load(scalarAt(site.gate)), condition(exprs)) : condition(exprs);
  return setScalar("gate", gate, value, { ...site, gate: undefined });
}

const newGate = (): Buffer => ({ dtype: "bool", size: 1 });

const involvesHost = (steps: readonly Step[]): boolean => allSteps(steps).some(({ onHost }) => onHost);

/** The launches that commands make behind a shut gate. */
const launchesIn = (commands: readonly Command[]): number =>
  commands.reduce((sum, command) => {
    if (command.kind === "repeat") return sum + command.count * launchesIn(command.body);
    return sum + (command.kind === "dispatch" ? 1 : LAUNCHES_PER_READ + launchesIn(innerCommands(command)));
  }, 0);

/** A counter on the device numbers the row, so that every turn launches the same kernels on the same buffers. */
function repeatCommands(plan: Plan, { count, reverse, reads, body, writes }: RepeatStep, site: Site): Command[] {
  const inner = schedule(plan, body, site);
  if (reads.length + writes.length === 0) return [{ kind: "repeat", count, body: inner }];
  const exprs = new Expressions();
  const counter: Buffer = { dtype: "int32", size: 1 };
  const turn = exprs.load(scalarAt(counter));
  const addresses = ({ stack, row }: Rows): [inStack: Address, inRow: Address] => [
    { buffer: stack, offset: 0, strides: [1], dynamic: exprs.apply("mul", turn, row.size) },
    { buffer: row, offset: 0, strides: [1] },
  ];
  const copy = ({ row }: Rows, from: Address, target: Address): Dispatch =>
    mapDispatch({ kind: "map", extents: [row.size], target, value: exprs.load(from) }, site, "copy row");
  const turnCommands = [
    ...reads.map((rows) => copy(rows, ...addresses(rows))),
    ...inner,
    ...writes.map((rows) => copy(rows, addresses(rows)[1], addresses(rows)[0])),
    setScalar("count", counter, exprs.apply("add", turn, reverse ? -1 : 1), site),
  ];
  return [
    setScalar("count", counter, exprs.literal(reverse ? count - 1 : 0, "int32"), site),
    { kind: "repeat", count, body: turnCommands },
  ];
}

function whileCommands(plan: Plan, step: WhileStep, site: Site): Command[] {
  const { test, flag, body } = step;
  if (involvesHost([...test, ...body]))
    return [{ kind: "while", test: schedule(plan, test, site), flag, body: schedule(plan, body, site) }];
  const gate = newGate();
  const inside = { ...site, gate };
  const turn = [
    ...schedule(plan, test, inside),
    setGate(gate, inside, (exprs) => exprs.load(scalarAt(flag))),
    ...schedule(plan, body, inside),
  ];
  return [setGate(gate, site, (exprs) => exprs.literal(1, "bool")), { kind: "gatedLoop", gate, body: turn }];
}

function branchCommands(plan: Plan, step: BranchStep, site: Site): Command[] {
  const { flag, onTrue, onFalse } = step;
  if (involvesHost([...onTrue, ...onFalse])) {
    return [{ kind: "branch", flag, onTrue: schedule(plan, onTrue, site), onFalse: schedule(plan, onFalse, site) }];
  }
  const sides = range(2).flatMap((value) => {
    const [steps, gate] = [value === 1 ? onTrue : onFalse, newGate()];
    if (steps.length === 0) return [];
    const opening = setGate(gate, site, (exprs) =>
      exprs.apply("equal", exprs.load(scalarAt(flag)), exprs.literal(value, "bool")),
    );
    const body = schedule(plan, steps, { ...site, gate });
    const isLong = launchesIn(body) > LAUNCHES_PER_READ;
    return [{ opening, body: isLong ? [{ kind: "branch", flag: gate, onTrue: body, onFalse: [] } as const] : body }];
  });
  // Both gates are set first, as a side may write over the flag.
  return [...sides.map(({ opening }) => opening), ...sides.flatMap(({ body }) => body)];
}

function deviceCommands(plan: Plan, step: Step, site: Site): readonly Command[] {
  switch (step.kind) {
    case "map":
      return [mapDispatch(step, site)];
    case "reduce":
      return reduceDispatches(step, site);
    case "contract":
      return contractDispatches(step, site);
    case "scatter":
      return scatterDispatches(step, site);
    case "cumulate":
      return cumulateDispatches(step, site);
    case "sort":
      return sortDispatches(step, site);
    case "repeat":
      return repeatCommands(plan, step, site);
    case "while":
      return whileCommands(plan, step, site);
    case "branch":
      return branchCommands(plan, step, site);
  }
}

/** The commands for `steps`, which follow one another in `plan`. */
export function schedule(plan: Plan, steps: readonly Step[], site: Site): Command[] {
  return steps.flatMap((step, i): readonly Command[] => {
    if (!step.onHost) return deviceCommands(plan, step, site);
    if (steps[i - 1]?.onHost) return [];
    const end = steps.findIndex((later, j) => j > i && !later.onHost);
    const { plan: part, reads, writes } = extractPlan(plan, steps.slice(i, end < 0 ? undefined : end));
    return [{ kind: "host", compiled: compilePlan(part), reads, writes }];
  });
}
