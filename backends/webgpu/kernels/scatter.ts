/** Scatters. Where points may share a target, they take turns within a thread if they are few, and use atomics if not. */
import { COMBINERS } from "../../../core/scalar.js";
import { range, sizeOf, stridesOf } from "../../../core/shape.js";
import { Expressions } from "../../lower/expression.js";
import type { Address, Expr, ScatterKernel } from "../../lower/index.js";
import { powerOfTwoBelow } from "../profile.js";
import { Point, withCounters, type Counters } from "../wgsl/point.js";
import { apply } from "../wgsl/scalar.js";
import { Shader, type Dispatch, type Site } from "../wgsl/shader.js";
import { pick, trafficOf } from "./access.js";
import { mapDispatch, threadPerPoint } from "./map.js";
import { reduceDispatches } from "./reduce.js";

/** The most points that one thread applies in turn. */
const MOST_TURNS = 16;
/** How many points, on average, may add to one element before the target is spread over several copies. */
const CROWD = 16;

const collidingAxes = ({ extents, collides }: ScatterKernel): number[] =>
  range(extents.length).filter((axis) => (collides >> axis) & 1);

/** Calls `write` with the target's element and the value, where the guard holds. */
function atPoint(
  shader: Shader,
  kernel: ScatterKernel,
  counters: Counters,
  write: (element: string, value: string) => void,
): void {
  const point = new Point(shader, shader.main, counters);
  shader.main.when([kernel.guard !== undefined && `${point.evaluate(kernel.guard)} != 0`], () =>
    write(`${shader.target(kernel.target.buffer)}[${point.indexIn(kernel.target)}]`, point.evaluate(kernel.value)),
  );
}

/** Each thread applies, in order, all the points that could collide with its own. */
function inTurns(kernel: ScatterKernel, site: Site): Dispatch {
  const { extents, combine, value } = kernel;
  const shader = new Shader(site);
  const { main } = shader;
  const serial = collidingAxes(kernel);
  const parallel = range(extents.length).filter((axis) => !serial.includes(axis));
  const { counters, ...launch } = threadPerPoint(shader, pick(extents, parallel));
  main.repeat(sizeOf(pick(extents, serial)), (turn) => {
    const all = withCounters([], [...parallel, ...serial], [...counters, ...main.unravel(turn, pick(extents, serial))]);
    atPoint(shader, kernel, all, (element, update) => {
      const next = combine === "set" ? update : apply(shader, COMBINERS[combine], value.dtype, element, update);
      main.line(`${element} = ${next};`);
    });
  });
  return shader.finish({ name: `scatter ${combine}`, ...launch, elements: trafficOf(kernel) });
}

/**
 * Takes the element's total out, adds to it and puts it back. Whatever another thread left there meanwhile comes back
 * as the next thing to add. Unlike compare-and-swap, a collision loses no work.
 */
function addFloat({ main }: Shader, element: string, value: string): void {
  const pending = main.variable(`bitcast<u32>(${value})`);
  main.block(`while (${pending} != 0u)`, () => {
    const total = main.snapshot(`bitcast<f32>(${pending}) + bitcast<f32>(atomicExchange(&${element}, 0u))`);
    main.line(`${pending} = atomicExchange(&${element}, bitcast<u32>(${total}));`);
  });
}

function boundFloat(shader: Shader, fn: "maximum" | "minimum", element: string, value: string): void {
  const { main } = shader;
  const seen = main.variable(`atomicLoad(&${element})`);
  main.block("loop", () => {
    const wanted = main.snapshot(`bitcast<u32>(${apply(shader, fn, "float32", `bitcast<f32>(${seen})`, value)})`);
    main.line(`if (${wanted} == ${seen}) { break; }`);
    const attempt = main.snapshot(`atomicCompareExchangeWeak(&${element}, ${seen}, ${wanted})`);
    main.line(`if (${attempt}.exchanged) { break; }`);
    main.line(`${seen} = ${attempt}.old_value;`);
  });
}

const ATOMICS = { set: "atomicStore", sum: "atomicAdd", max: "atomicMax", min: "atomicMin" };

/** A thread for each point. Only integers may be set so, and then any of the writes may win. */
function atomically(kernel: ScatterKernel, site: Site): Dispatch {
  const { combine } = kernel;
  const shader = new Shader(site);
  shader.prefer(kernel.target.buffer, "atomics");
  const { counters, ...launch } = threadPerPoint(shader, kernel.extents);
  atPoint(shader, kernel, counters, (element, value) => {
    if (kernel.value.dtype !== "float32") shader.main.line(`${ATOMICS[combine]}(&${element}, ${value});`);
    else if (combine === "sum") addFloat(shader, element, value);
    else boundFloat(shader, combine === "max" ? "maximum" : "minimum", element, value);
  });
  return shader.finish({ name: `scatter ${combine}`, ...launch, elements: 4 * sizeOf(kernel.extents) });
}

/** The number of a point among those that may collide with it. */
function rankOf(kernel: ScatterKernel, exprs: Expressions): Expr {
  const axes = collidingAxes(kernel);
  const strides = stridesOf(pick(kernel.extents, axes));
  return axes
    .map((axis, i) => exprs.apply("mul", exprs.index(axis), strides[i]))
    .reduce((a, b) => exprs.apply("add", a, b));
}

/** The last write wins: each element elects the latest of its points. Only the elements written to are touched. */
function byElection(kernel: ScatterKernel, site: Site): Dispatch[] {
  const exprs = new Expressions();
  const rank = rankOf(kernel, exprs);
  const winners: Address = { ...kernel.target, buffer: { dtype: "int32", size: kernel.target.buffer.size } };
  const wins = exprs.apply("equal", exprs.load(winners), rank);
  return [
    atomically({ ...kernel, target: winners, value: exprs.literal(0, "int32") }, site),
    atomically({ ...kernel, target: winners, value: rank, combine: "max" }, site),
    inTurns({ ...kernel, collides: 0, guard: kernel.guard ? exprs.apply("and", kernel.guard, wins) : wins }, site),
  ];
}

/** Many points add to few elements: neighbouring points go to different copies of the target, which are then summed. */
function throughCopies(kernel: ScatterKernel, copies: number, site: Site): Dispatch[] {
  const exprs = new Expressions();
  const { target } = kernel;
  const { dtype, size } = target.buffer;
  const buffer = { dtype, size: copies * size };
  const start = exprs.apply("mul", exprs.apply("and", rankOf(kernel, exprs), copies - 1), size);
  const dynamic = target.dynamic ? exprs.apply("add", target.dynamic, start) : start;
  const flat = (of: Address["buffer"]): Address => ({ buffer: of, offset: 0, strides: [1] });
  const term = exprs.load({ buffer, offset: 0, strides: [1, size] });
  const sum = exprs.apply("add", exprs.load(flat(target.buffer)), exprs.total(dtype, 1));
  return [
    mapDispatch({ kind: "map", extents: [buffer.size], target: flat(buffer), value: exprs.literal(0, dtype) }, site),
    atomically({ ...kernel, target: { ...target, buffer, dynamic } }, site),
    ...reduceDispatches(
      {
        kind: "reduce",
        combine: "sum",
        extents: [size, copies],
        kept: 1,
        term,
        target: flat(target.buffer),
        value: sum,
      },
      site,
    ),
  ];
}

export function scatterDispatches(kernel: ScatterKernel, site: Site): Dispatch[] {
  const colliding = sizeOf(pick(kernel.extents, collidingAxes(kernel)));
  if (colliding <= MOST_TURNS) return [inTurns(kernel, site)];
  if (kernel.combine === "set") return byElection(kernel, site);
  const copies = powerOfTwoBelow(sizeOf(kernel.extents) / (kernel.target.buffer.size * CROWD));
  return kernel.combine === "sum" && copies > 1 ? throughCopies(kernel, copies, site) : [atomically(kernel, site)];
}
