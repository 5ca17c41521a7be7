/**
 * Running totals. A team of threads takes a block of one line. A line of several blocks is done in three steps: the
 * total of each block, the running totals of those, and each block again, starting from what comes before it.
 */
import { range } from "../../../core/shape.js";
import type { Buffer, CumulateKernel } from "../../../compiler/lower/index.js";
import { ceilDiv, powerOfTwoAbove, WORKGROUP } from "../profile.js";
import { Shader, type Dispatch, type Site } from "../wgsl/shader.js";
import { joinTeam, monoidOf, totalBefore } from "./workgroup.js";

/** Each thread takes this many elements in a row: the 32 bytes that a GPU fetches at once. */
const RUN = 8;
/** Where lines lie side by side in memory, a workgroup spans up to this many. */
const MOST_ABREAST = 16;

/** What a pass stores: the total of each block, or the running totals, which go on from `carries` if it is given. */
type Pass = { readonly totals: Buffer } | { readonly carries: Buffer | undefined };

function layoutOf(
  { extents: [, length, inner] }: CumulateKernel,
  { profile }: Site,
): [teamSize: number, blocks: number] {
  const abreast = Math.min(powerOfTwoAbove(inner), MOST_ABREAST);
  const size = Math.min(powerOfTwoAbove(length / RUN), WORKGROUP / abreast, profile.machine.scanThreads);
  return [size, ceilDiv(length, size * RUN)];
}

function emit(kernel: CumulateKernel, pass: Pass, site: Site): Dispatch {
  const { extents, combine, reverse, source, result } = kernel;
  const [[outer, length, inner], [size, blocks]] = [extents, layoutOf(kernel, site)];
  const shader = new Shader(site);
  const { main } = shader;
  const monoid = monoidOf(shader, combine, source.dtype);

  const jobs = outer * blocks * inner;
  const teams = Math.min(WORKGROUP / size, powerOfTwoAbove(jobs));
  const [teamNumber, member] =
    inner === 1 ? main.unravel("local", [teams, size]) : main.unravel("local", [size, teams]).toReversed();
  const team = { size, member, stride: inner === 1 ? 1 : teams, threads: teams * size };
  const job = main.value(`group * ${teams}u + ${teamNumber}`);
  const exists = jobs % teams !== 0 && `${job} < ${jobs}u`;
  const [row, block, column] = main.unravel(`min(${job}, ${jobs - 1}u)`, [outer, blocks, inner]);

  const run = range(Math.min(RUN, length)).map((step) => {
    const position = main.value(`(${block} * ${size}u + ${member}) * ${RUN}u + ${step}u`);
    const along = `${reverse ? `${length - 1}u - ` : ""}min(${position}, ${length - 1}u)`;
    const index = main.value(`(${row} * ${length}u + ${along}) * ${inner}u + ${column}`);
    const isInside = `${position} < ${length}u`;
    const element = main.value(`select(${monoid.empty}, ${shader.source(source)}[${index}], ${isInside})`);
    return { index, isInside, element };
  });
  const own = run.map(({ element }) => element).reduce((a, b) => main.value(monoid.join(a, b)));

  if ("totals" in pass) {
    const total = main.variable(own);
    joinTeam(shader, monoid, team, [total]);
    main.when([`${member} == 0u`, exists], () => main.line(`${shader.target(pass.totals)}[${job}] = ${total};`));
  } else {
    const total = main.variable(totalBefore(shader, monoid, team, own));
    if (pass.carries) {
      const carry = `${shader.source(pass.carries)}[${job} - ${inner}u]`;
      main.when([`${block} > 0u`, exists], () => main.line(`${total} = ${monoid.join(carry, total)};`));
    }
    for (const { index, isInside, element } of run) {
      main.line(`${total} = ${monoid.join(total, element)};`);
      main.when([isInside, exists], () => main.line(`${shader.target(result)}[${index}] = ${total};`));
    }
  }
  return shader.finish({
    name: `cumulate ${combine}`,
    groups: ceilDiv(jobs, teams),
    threads: team.threads,
    elements: 2 * source.size,
  });
}

export function cumulateDispatches(kernel: CumulateKernel, site: Site): Dispatch[] {
  const [[outer, , inner], [, blocks]] = [kernel.extents, layoutOf(kernel, site)];
  if (blocks === 1) return [emit(kernel, { carries: undefined }, site)];
  const [totals, carries] = range(2).map((): Buffer => ({ dtype: kernel.source.dtype, size: outer * blocks * inner }));
  return [
    emit(kernel, { totals }, site),
    ...cumulateDispatches(
      { ...kernel, reverse: false, extents: [outer, blocks, inner], source: totals, result: carries },
      site,
    ),
    emit(kernel, { carries }, site),
  ];
}
