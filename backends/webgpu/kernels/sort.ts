/**
 * A merge sort with a thread for each element. A pass merges sorted runs: an element's new place is its place in its
 * own run, plus the number of elements that go before it in each of the others, which a binary search finds.
 */
import type { AnyDType } from "../../../core/dtype.js";
import type { Buffer, SortKernel } from "../../../compiler/lower/index.js";
import { ceilDiv } from "../profile.js";
import { isNaNBits } from "../wgsl/float.js";
import { Shader, wgslType, type Dispatch, type Site } from "../wgsl/shader.js";
import { threadPerPoint } from "./map.js";

/** How many runs a pass merges. Those of the first pass are single elements, which cost one comparison each. */
const [FIRST_WAYS, WAYS] = [64, 4];

/** Rows of values, and the position that each came from. With no `order`, a source is in its first order. */
type Rows = Pick<SortKernel, "values" | "order">;

/** Defines the function that maps elements to u32s in the order of the sort. */
function defineKey(shader: Shader, dtype: AnyDType): string {
  const type = wgslType(dtype);
  return shader.define("key", `(a: ${type}) -> u32`, (code) => {
    if (type !== "f32") return type === "u32" ? "a" : "u32(a) ^ 0x80000000u";
    const [bits, middle] = [code.value("bitcast<u32>(a)"), "0x80000000u"];
    const magnitude = code.value(`${bits} & 0x7fffffffu`);
    return `select(select(${middle} + ${magnitude}, ${middle} - ${magnitude}, ${bits} >= ${middle}), 0xffffffffu, ${isNaNBits("a")})`;
  });
}

function mergePass(
  { extents, source }: SortKernel,
  from: Rows,
  to: Rows,
  run: number,
  ways: number,
  site: Site,
): Dispatch {
  const [, length] = extents;
  const shader = new Shader(site);
  const { main } = shader;
  const [values, key] = [shader.source(from.values!), defineKey(shader, source.dtype)];
  const { counters, ...launch } = threadPerPoint(shader, extents);
  const [base, position] = [main.affine([[counters[0], length]]), counters[1]];
  const value = main.value(`${values}[${base} + ${position}]`);
  const ownKey = main.value(`${key}(${value})`);
  const ownRun = main.value(`${position} / ${run}u`);
  const firstRun = main.value(`${ownRun} - ${ownRun} % ${ways}u`);
  const place = main.variable(`${firstRun} * ${run}u + ${position} % ${run}u`);
  const halvings = Math.ceil(Math.log2(run + 1));

  main.repeat(ways, (way) => {
    const other = main.value(`${firstRun} + ${way}`);
    main.when([`${other} != ${ownRun}`, `${other} < ${ceilDiv(length, run)}u`], () => {
      const start = main.value(`${other} * ${run}u`);
      const size = main.value(`min(${run}u, ${length}u - ${start})`);
      const before = main.variable("0u");
      main.repeat(halvings, (halving) => {
        const tried = main.snapshot(`${before} + (${2 ** (halvings - 1)}u >> ${halving})`);
        const found = main.value(`${key}(${values}[${base} + ${start} + min(${tried}, ${size}) - 1u])`);
        // Ties go to the earlier run, which keeps the sort stable.
        const precedes = `(${found} < ${ownKey} || (${found} == ${ownKey} && ${other} < ${ownRun}))`;
        main.when([`${tried} <= ${size}`, precedes], () => main.line(`${before} = ${tried};`));
      });
      main.line(`${place} += ${before};`);
    });
  });

  if (to.values) main.line(`${shader.target(to.values)}[${base} + ${place}] = ${value};`);
  if (to.order) {
    const origin = from.order ? `${shader.source(from.order)}[${base} + ${position}]` : `i32(${position})`;
    main.line(`${shader.target(to.order)}[${base} + ${place}] = ${origin};`);
  }
  return shader.finish({ name: "sort", ...launch, elements: source.size * ways * halvings });
}

export function sortDispatches(kernel: SortKernel, site: Site): Dispatch[] {
  const { extents, source, order } = kernel;
  const like = (buffer: Buffer | undefined): Buffer | undefined => buffer && { ...buffer };
  const passes: Dispatch[] = [];
  let from: Rows = { values: source, order: undefined };
  for (let run = 1, ways = FIRST_WAYS; ; run *= ways, ways = WAYS) {
    const runs = ceilDiv(extents[1], run);
    const to = runs <= ways ? kernel : { values: like(source), order: like(order) };
    passes.push(mergePass(kernel, from, to, run, Math.min(ways, runs), site));
    if (runs <= ways) return passes;
    from = to;
  }
}
