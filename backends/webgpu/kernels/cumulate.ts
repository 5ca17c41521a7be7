/**
 * Running totals. A team of threads takes a block of one line. A line of several blocks is done in three steps: the
 * total of each block, the running totals of those, and each block again, starting from what comes before it.
 */
import { range } from "../../../core/shape.js";
import type { Buffer, CumulateKernel } from "../../lower/index.js";
import { ceilDiv, powerOfTwoAbove, WORKGROUP } from "../profile.js";
import { Shader, type Dispatch, type Site } from "../wgsl/shader.js";
import { joinTeam, monoidOf, totalBefore } from "./workgroup.js";

/** Each thread takes this many elements in a row: the 32 bytes that a GPU fetches at once. */
const RUN = 8;

/** What a pass stores: the total of each block, or the running totals, which go on from `carries` if it is given. */
type Pass = { readonly totals: Buffer } | { readonly carries: Buffer | undefined };

function teamSizeOf({ extents: [, length, inner] }: CumulateKernel): number {
  const sideBySide = Math.min(powerOfTwoAbove(inner), 16);
  return Math.min(powerOfTwoAbove(length / RUN), WORKGROUP / sideBySide);
}

const blocksOf = (kernel: CumulateKernel): number => ceilDiv(kernel.extents[1], teamSizeOf(kernel) * RUN);

function emit(kernel: CumulateKernel, pass: Pass, site: Site): Dispatch {
  const { extents, combine, reverse, source, result } = kernel;
  const [outer, length, inner] = extents;
  const shader = new Shader(site);
  const { main } = shader;
  const monoid = monoidOf(shader, combine, source.dtype);

  const [size, blocks, lines] = [teamSizeOf(kernel), blocksOf(kernel), outer * inner];
  const teams = Math.min(WORKGROUP / size, powerOfTwoAbove(lines));
  const bundles = ceilDiv(lines, teams);
  const [block, bundle] = main.unravel("group", [blocks, bundles]);
  const [teamNumber, member] =
    inner === 1 ? main.unravel("local", [teams, size]) : main.unravel("local", [size, teams]).toReversed();
  const team = { size, member, stride: inner === 1 ? 1 : teams, threads: teams * size };
  const line = main.value(`${bundle} * ${teams}u + ${teamNumber}`);
  const exists = lines % teams !== 0 && `${line} < ${lines}u`;
  const [row, column] = main.unravel(`min(${line}, ${lines - 1}u)`, [outer, inner]);
  const indexOf = (position: string, count: number): string =>
    `(${row} * ${count}u + ${position}) * ${inner}u + ${column}`;

  const run = range(Math.min(RUN, length)).map((step) => {
    const position = main.value(`(${block} * ${size}u + ${member}) * ${RUN}u + ${step}u`);
    const clamped = `min(${position}, ${length - 1}u)`;
    const index = main.value(indexOf(reverse ? `${length - 1}u - ${clamped}` : clamped, length));
    const isInside = `${position} < ${length}u`;
    const element = main.value(`select(${monoid.empty}, ${shader.source(source)}[${index}], ${isInside})`);
    return { index, isInside, element };
  });
  const own = run.map(({ element }) => element).reduce((a, b) => main.value(monoid.join(a, b)));

  if ("totals" in pass) {
    const total = main.variable(own);
    joinTeam(shader, monoid, team, [total]);
    main.when([`${member} == 0u`, exists], () =>
      main.line(`${shader.target(pass.totals)}[${indexOf(block, blocks)}] = ${total};`),
    );
  } else {
    const total = main.variable(totalBefore(shader, monoid, team, own));
    if (pass.carries) {
      const carry = `${shader.source(pass.carries)}[${indexOf(`${block} - 1u`, blocks)}]`;
      main.when([`${block} > 0u`], () => main.line(`${total} = ${monoid.join(carry, total)};`));
    }
    for (const { index, isInside, element } of run) {
      main.line(`${total} = ${monoid.join(total, element)};`);
      main.when([isInside, exists], () => main.line(`${shader.target(result)}[${index}] = ${total};`));
    }
  }
  return shader.finish({
    name: `cumulate ${combine}`,
    groups: blocks * bundles,
    threads: team.threads,
    elements: 2 * source.size,
  });
}

export function cumulateDispatches(kernel: CumulateKernel, site: Site): Dispatch[] {
  const [[outer, , inner], blocks] = [kernel.extents, blocksOf(kernel)];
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
