/** From a plan's steps to commands. Loops and branches are steered on the device, unless the CPU has a part in them. */
import { range } from "../../core/shape.js";
import { hostCommand, innerCommands, runsOf, type Block, type Launch } from "../device/command.js";
import { LAUNCHES_PER_READ } from "../device/placement.js";
import { Expressions } from "../../compiler/lower/expression.js";
import { allSteps } from "../../compiler/lower/index.js";
import type {
  Address,
  BranchStep,
  Buffer,
  Expr,
  Plan,
  RepeatStep,
  Rows,
  Step,
  WhileStep,
} from "../../compiler/lower/index.js";
import { contractDispatches } from "./kernels/contract.js";
import { cumulateDispatches } from "./kernels/cumulate.js";
import { mapDispatch } from "./kernels/map.js";
import { reduceDispatches } from "./kernels/reduce.js";
import { scatterDispatches } from "./kernels/scatter.js";
import { sortDispatches } from "./kernels/sort.js";
import type { Dispatch, Site } from "./wgsl/shader.js";

/** Its `reads` are all that it binds, in order. */
function launch(kernel: Dispatch): Launch<Dispatch> {
  const { buffers, gate, written } = kernel;
  return { kind: "launch", kernel, reads: gate ? [...buffers, gate] : buffers, writes: written };
}

const scalarAt = (buffer: Buffer): Address => ({ buffer, offset: 0, strides: [] });

const setScalar = (name: string, buffer: Buffer, value: Expr, site: Site): Launch<Dispatch> =>
  launch(mapDispatch({ kind: "map", extents: [], target: scalarAt(buffer), value }, site, name));

/** Opens `gate` if the site's own gate is open and `condition` holds. It must run even where the site is shut. */
function setGate(gate: Buffer, site: Site, condition: (exprs: Expressions) => Expr): Launch<Dispatch> {
  const exprs = new Expressions();
  const value = site.gate ? exprs.apply("and", exprs.load(scalarAt(site.gate)), condition(exprs)) : condition(exprs);
  return setScalar("gate", gate, value, { ...site, gate: undefined });
}

const newGate = (): Buffer => ({ dtype: "bool", size: 1 });

const involvesHost = (steps: readonly Step[]): boolean => allSteps(steps).some(({ onHost }) => onHost);

/** The launches that commands make behind a shut gate. */
const countLaunches = (commands: Block<Dispatch>): number =>
  commands.reduce((sum, command) => {
    if (command.kind === "repeat") return sum + command.count * countLaunches(command.body);
    return sum + (command.kind === "launch" ? 1 : LAUNCHES_PER_READ + countLaunches(innerCommands(command)));
  }, 0);

/** A counter on the device numbers the row, so that every iteration launches the same kernels on the same buffers. */
function repeatCommands(plan: Plan, { count, reverse, reads, body, writes }: RepeatStep, site: Site): Block<Dispatch> {
  const inner = schedule(plan, body, site);
  const loop = { kind: "repeat", count, reverse, reads: [], writes: [] } as const;
  if (reads.length + writes.length === 0) return [{ ...loop, body: inner }];
  const exprs = new Expressions();
  const counter: Buffer = { dtype: "int32", size: 1 };
  const position = exprs.load(scalarAt(counter));
  const addresses = ({ stack, row }: Rows): [inStack: Address, inRow: Address] => [
    { buffer: stack, offset: 0, strides: [1], dynamic: exprs.apply("mul", position, row.size) },
    { buffer: row, offset: 0, strides: [1] },
  ];
  const copy = ({ row }: Rows, from: Address, target: Address): Launch<Dispatch> =>
    launch(mapDispatch({ kind: "map", extents: [row.size], target, value: exprs.load(from) }, site, "copy row"));
  const iteration = [
    ...reads.map((rows) => copy(rows, ...addresses(rows))),
    ...inner,
    ...writes.map((rows) => copy(rows, addresses(rows)[1], addresses(rows)[0])),
    setScalar("count", counter, exprs.apply("add", position, reverse ? -1 : 1), site),
  ];
  return [
    setScalar("count", counter, exprs.literal(reverse ? count - 1 : 0, "int32"), site),
    { ...loop, body: iteration },
  ];
}

function whileCommands(plan: Plan, step: WhileStep, site: Site): Block<Dispatch> {
  const { test, flag, body } = step;
  if (involvesHost([...test, ...body]))
    return [{ kind: "while", test: schedule(plan, test, site), flag, body: schedule(plan, body, site) }];
  const gate = newGate();
  const inside = { ...site, gate };
  const iteration = [
    ...schedule(plan, test, inside),
    setGate(gate, inside, (exprs) => exprs.load(scalarAt(flag))),
    ...schedule(plan, body, inside),
  ];
  return [setGate(gate, site, (exprs) => exprs.literal(1, "bool")), { kind: "gatedLoop", flag: gate, body: iteration }];
}

function branchCommands(plan: Plan, step: BranchStep, site: Site): Block<Dispatch> {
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
    const isLong = countLaunches(body) > LAUNCHES_PER_READ;
    return [{ opening, body: isLong ? [{ kind: "branch", flag: gate, onTrue: body, onFalse: [] } as const] : body }];
  });
  // Both gates are set first, as a side may write over the flag.
  return [...sides.map(({ opening }) => opening), ...sides.flatMap(({ body }) => body)];
}

function deviceCommands(plan: Plan, step: Step, site: Site): Block<Dispatch> {
  switch (step.kind) {
    case "map":
      return [launch(mapDispatch(step, site))];
    case "reduce":
      return reduceDispatches(step, site).map(launch);
    case "contract":
      return contractDispatches(step, site).map(launch);
    case "scatter":
      return scatterDispatches(step, site).map(launch);
    case "cumulate":
      return cumulateDispatches(step, site).map(launch);
    case "sort":
      return sortDispatches(step, site).map(launch);
    case "repeat":
      return repeatCommands(plan, step, site);
    case "while":
      return whileCommands(plan, step, site);
    case "branch":
      return branchCommands(plan, step, site);
  }
}

/** The commands for `steps`, which follow one another in `plan`. */
export function schedule(plan: Plan, steps: readonly Step[], site: Site): Block<Dispatch> {
  return runsOf(steps).flatMap((run) =>
    run[0].onHost ? [hostCommand(plan, run)] : deviceCommands(plan, run[0], site),
  );
}
