/**
 * Reductions. Each total is shared by a team of threads within a workgroup. Where that leaves a GPU idle, several
 * workgroups each take a part of the terms, and a second kernel combines the parts.
 */
import { range, sizeOf } from "../../../core/shape.js";
import { Expressions } from "../../../compiler/lower/expression.js";
import { inOrder, loadsOf, type Address, type Expr, type ReduceKernel } from "../../../compiler/lower/index.js";
import { ceilDiv, powerOfTwoAbove, powerOfTwoBelow, WORKGROUP } from "../profile.js";
import { Point, preferQuads, QUAD, variesAlong, withCounters } from "../wgsl/point.js";
import { Shader, type Dispatch, type Site } from "../wgsl/shader.js";
import { denseAddress, pick, smoothestAxis, suitsQuads, effortOf } from "./access.js";
import { joinTeam, monoidOf } from "./workgroup.js";

/** A thread takes at least this many terms, or the team's barriers would be most of its work. */
const FEWEST_ITERATIONS = 4;
/** Up to this many terms, a thread is done before a team, or a second kernel, could have helped it. */
const [ITERATIONS_ALONE, ITERATIONS_UNSPLIT] = [16, 32];
/** A thread adds its terms one after another, so this bounds the growth of rounding errors. */
const MOST_ITERATIONS = 1024;
/** Where there are subgroups, a team of this size is worth a workgroup of its own. */
const LONE_TEAM = 64;

/** The order of the loops, with neighbouring threads along the axis where memory is contiguous. */
interface Walk {
  readonly kept: readonly number[];
  readonly reduced: readonly number[];
  /** Whether that axis is a reduced one. */
  readonly alongRows: boolean;
  /** That axis, if threads take quads along it. */
  readonly quadAxis: number | undefined;
  /** The kernel's extents, counted in quads along `quadAxis`. */
  readonly steps: readonly number[];
}

interface Division {
  readonly teamSize: number;
  /** Teams in a workgroup. */
  readonly teams: number;
  readonly parts: number;
  /** Terms for each thread. */
  readonly iterations: number;
}

const loadsIn = (expr: Expr): Address[] => inOrder([expr]).flatMap((e) => (e.kind === "load" ? [e.address] : []));

function walkOf(kernel: ReduceKernel): Walk {
  const { extents, kept } = kernel;
  const loads = loadsIn(kernel.term);
  const smoothest = smoothestAxis(loads, extents);
  const order = [...range(extents.length).filter((axis) => axis !== smoothest), smoothest];
  const inQuads = suitsQuads(kernel, smoothest, loads);
  return {
    kept: order.filter((axis) => axis < kept),
    reduced: order.filter((axis) => axis >= kept),
    alongRows: smoothest >= kept,
    quadAxis: inQuads ? smoothest : undefined,
    steps: inQuads ? extents.with(smoothest, extents[smoothest] / QUAD) : extents,
  };
}

function divisionOf({ kept, reduced, alongRows, quadAxis, steps }: Walk, { profile }: Site): Division {
  const [totals, terms] = [sizeOf(pick(steps, kept)), sizeOf(pick(steps, reduced))];
  const { busyThreads, rowThreads } = profile.machine;
  const forSpeed = powerOfTwoAbove(Math.max(busyThreads / totals, alongRows ? rowThreads : 1));
  const wanted = Math.max(forSpeed, powerOfTwoAbove(terms / MOST_ITERATIONS));
  const sharers = terms <= ITERATIONS_ALONE ? 1 : Math.min(wanted, powerOfTwoBelow(terms / FEWEST_ITERATIONS));
  // Down columns, the teams side by side should span a cache line of 128 bytes.
  const fewestTeams = alongRows ? 1 : Math.min(powerOfTwoAbove(totals), quadAxis === undefined ? 32 : 32 / QUAD);
  const teamSize = Math.min(sharers, forSpeed, WORKGROUP / fewestTeams);
  const iterations = ceilDiv(terms, terms <= teamSize * ITERATIONS_UNSPLIT ? teamSize : sharers);
  const isAlone = alongRows && profile.hasSubgroups && teamSize >= LONE_TEAM;
  const teams = isAlone ? 1 : Math.min(WORKGROUP / teamSize, powerOfTwoAbove(totals));
  return { teamSize, teams, parts: ceilDiv(terms, teamSize * iterations), iterations };
}

/** The counter of the axis after the kernel's last is the number of the part. */
function emit(
  kernel: ReduceKernel,
  walk: Walk,
  { teamSize, teams, parts, iterations }: Division,
  site: Site,
): Dispatch {
  const { kept, reduced, alongRows, quadAxis, steps } = walk;
  const shader = new Shader(site);
  const { main } = shader;
  const monoid = monoidOf(shader, kernel.combine, kernel.term.dtype);
  if (quadAxis !== undefined) preferQuads(shader, quadAxis, loadsOf(kernel), kernel.target);
  const countersOf = (flat: string, axes: readonly number[]): string[] =>
    main.unravel(flat, pick(steps, axes)).map((name, i) => main.affine([[name, axes[i] === quadAxis ? QUAD : 1]]));

  const [totalCount, termCount] = [sizeOf(pick(steps, kept)), sizeOf(pick(steps, reduced))];
  const blocks = ceilDiv(totalCount, teams);
  const [part, block] = main.unravel("group", [parts, blocks]);
  const [team, member] = alongRows
    ? main.unravel("local", [teams, teamSize])
    : main.unravel("local", [teamSize, teams]).toReversed();
  const place = main.value(`${block} * ${teams}u + ${team}`);
  // A team past the end repeats the last total, as it must still reach the barriers.
  const hasSpareTeams = totalCount % teams !== 0;
  const own = countersOf(hasSpareTeams ? `min(${place}, ${totalCount - 1}u)` : place, kept);
  const outer = withCounters([], [...kept, steps.length], [...own, part]);
  const outputs = Point.along(shader, main, outer, alongRows ? undefined : quadAxis);

  const invariants = inOrder([kernel.term]).filter((expr) => !reduced.some((axis) => variesAlong(expr, axis)));
  for (const output of outputs) for (const expr of invariants) output.evaluate(expr);
  const totals = outputs.map(() => main.variable(monoid.empty));
  main.repeat(iterations, (iteration) => {
    const position = main.value(`(${part} * ${iterations}u + ${iteration}) * ${teamSize}u + ${member}`);
    main.when([parts * iterations * teamSize > termCount && `${position} < ${termCount}u`], () => {
      const points = Point.along(shader, main, withCounters(outer, reduced, countersOf(position, reduced)), quadAxis);
      const terms = points.map((point) => point.evaluate(kernel.term));
      const shares = alongRows ? [terms.reduce((a, b) => main.value(monoid.join(a, b)))] : terms;
      totals.forEach((total, i) => main.line(`${total} = ${monoid.join(total, shares[i])};`));
    });
  });

  const threads = teams * teamSize;
  joinTeam(shader, monoid, { size: teamSize, member, stride: alongRows ? 1 : teams, threads }, totals);
  main.when([teamSize > 1 && `${member} == 0u`, hasSpareTeams && `${place} < ${totalCount}u`], () => {
    const values = outputs.map((output, i) => output.evaluate(kernel.value, totals[i]));
    Point.store(outputs, kernel.target, values);
  });
  return shader.finish({ name: kernel.combine, groups: parts * blocks, threads, elements: effortOf(kernel) });
}

/**
 * Splits a kernel that ends in a total. `first` makes it store the bare total of each part, numbered by an axis after
 * its last, and `second` combines those and does the rest.
 */
export function inParts(
  { extents, kept, combine, target, value }: Pick<ReduceKernel, "extents" | "kept" | "combine" | "target" | "value">,
  dtype: Expr["dtype"],
  parts: number,
): { readonly first: Pick<ReduceKernel, "target" | "value">; readonly second: ReduceKernel } {
  const exprs = new Expressions();
  const outputs = extents.slice(0, kept);
  const buffer = { dtype, size: parts * sizeOf(outputs) };
  const addressIn = (loops: readonly number[]): Address =>
    denseAddress(buffer, [...loops, parts], [loops.length, ...range(kept)]);
  const term = exprs.load(addressIn(outputs));
  return {
    first: { target: addressIn(extents), value: exprs.total(dtype, 2 ** kept - 1) },
    second: { kind: "reduce", combine, extents: [...outputs, parts], kept, term, target, value },
  };
}

export function reduceDispatches(kernel: ReduceKernel, site: Site): Dispatch[] {
  const walk = walkOf(kernel);
  const division = divisionOf(walk, site);
  if (division.parts === 1) return [emit(kernel, walk, division, site)];
  const { first, second } = inParts(kernel, kernel.term.dtype, division.parts);
  return [emit({ ...kernel, ...first }, walk, division, site), ...reduceDispatches(second, site)];
}
