/** Combining the values that the threads of a workgroup hold. */
import type { AnyDType } from "../../../core/dtype.js";
import type { Reduction } from "../../../core/primitive.js";
import { COMBINERS, identityOf } from "../../../core/scalar.js";
import { range } from "../../../core/shape.js";
import { isNaNBits } from "../wgsl/float.js";
import { apply, literal } from "../wgsl/scalar.js";
import { wgslType, type Shader } from "../wgsl/shader.js";

/** A reduction on one dtype, in one shader. */
export interface Monoid {
  readonly combine: Reduction;
  readonly dtype: AnyDType;
  readonly empty: string;
  readonly join: (a: string, b: string) => string;
}

export const monoidOf = (shader: Shader, combine: Reduction, dtype: AnyDType): Monoid => ({
  combine,
  dtype,
  empty: literal(identityOf(combine, dtype), dtype),
  join: (a, b) => apply(shader, COMBINERS[combine], dtype, a, b),
});

/** Threads that share a total. A workgroup holds several teams. */
export interface Team {
  /** A power of two. */
  readonly size: number;
  /** The name of this thread's place in its team. */
  readonly member: string;
  /** The distance, in `local`, from one member to the next. */
  readonly stride: number;
  /** The threads of the whole workgroup. */
  readonly threads: number;
}

/** How many values a thread joins between two barriers. */
const RADIX = 8;

function joinInMemory(shader: Shader, { dtype, join }: Monoid, team: Team, totals: readonly string[]): void {
  const { main } = shader;
  const rows = shader.shared("totals", `array<array<${wgslType(dtype)}, ${team.threads}>, ${totals.length}>`);
  const publish = (): void => totals.forEach((total, i) => main.line(`${rows}[${i}][local] = ${total};`));
  publish();
  for (let left = team.size; left > 1; left = Math.ceil(left / RADIX)) {
    const joiners = Math.ceil(left / RADIX);
    main.line("workgroupBarrier();");
    main.when([`${team.member} < ${joiners}u`], () => {
      main.repeat(left / joiners - 1, (iteration) => {
        const from = main.value(`local + (${iteration} + 1u) * ${joiners * team.stride}u`);
        totals.forEach((total, i) => main.line(`${total} = ${join(total, `${rows}[${i}][${from}]`)};`));
      });
      if (joiners > 1) publish();
    });
  }
}

const SUBGROUP_FUNCTIONS = { sum: "subgroupAdd", prod: "subgroupMul", max: "subgroupMax", min: "subgroupMin" };

/** For a team that is the whole workgroup. It assumes nothing about the size of subgroups or who is in which. */
function joinInSubgroups(shader: Shader, { combine, dtype, empty, join }: Monoid, team: Team, total: string): void {
  const { main } = shader;
  shader.enableSubgroups();
  const totals = shader.shared("totals", `array<${wgslType(dtype)}, ${team.threads}>`);
  const joined = `${SUBGROUP_FUNCTIONS[combine]}(${total})`;
  const dropsNaN = dtype === "float32" && (combine === "max" || combine === "min");
  const own = main.snapshot(
    dropsNaN ? `select(${joined}, ${literal(NaN, dtype)}, subgroupAny(${isNaNBits(total)}))` : joined,
  );
  main.when(["subgroupElect()"], () => main.line(`${totals}[subgroup] = ${own};`));
  main.line("workgroupBarrier();");
  main.when(["local == 0u"], () => {
    main.line(`${total} = ${empty};`);
    main.block("for (var i = 0u; i < subgroups; i++)", () => main.line(`${total} = ${join(total, `${totals}[i]`)};`));
  });
}

/** Leaves the team's totals in the variables `totals` of its member 0. Every thread must get here. */
export function joinTeam(shader: Shader, monoid: Monoid, team: Team, totals: readonly string[]): void {
  if (team.size === 1) return;
  const inSubgroups = shader.site.profile.hasSubgroups && team.size === team.threads && totals.length === 1;
  if (inSubgroups) joinInSubgroups(shader, monoid, team, totals[0]);
  else joinInMemory(shader, monoid, team, totals);
}

/** The name of the total of the members before this one, each of which holds `value`. Every thread must get here. */
export function totalBefore(shader: Shader, { dtype, empty, join }: Monoid, team: Team, value: string): string {
  const { main } = shader;
  if (team.size === 1) return main.value(empty);
  // Hillis and Steele's scan. Rounds alternate between two rows, so that each needs one barrier.
  const rows = shader.shared("totals", `array<array<${wgslType(dtype)}, ${team.threads}>, 2>`);
  const [through, before] = [main.variable(value), main.variable(empty)];
  for (const round of range(Math.log2(team.size))) {
    main.line(`${rows}[${round % 2}][local] = ${through};`);
    main.line("workgroupBarrier();");
    main.when([`${team.member} >= ${2 ** round}u`], () => {
      const earlier = main.snapshot(`${rows}[${round % 2}][local - ${2 ** round * team.stride}u]`);
      for (const total of [through, before]) main.line(`${total} = ${join(earlier, total)};`);
    });
  }
  return main.snapshot(before);
}
