/** Scatters. Where points may share a target, one thread applies them in order if they are few, and use atomics if not. */
import { COMBINERS } from "../../../core/scalar.js";
import { range, sizeOf, stridesOf } from "../../../core/shape.js";
import { collidingAxes, collisionsOf, FEW_COLLISIONS, isCrowdedSum, passesOf } from "../../device/scatter-sum.js";
import { Expressions } from "../../../compiler/lower/expression.js";
import type { Address, Expr, ScatterKernel } from "../../../compiler/lower/index.js";
import { Point, withCounters, type Counters } from "../wgsl/point.js";
import { apply } from "../wgsl/scalar.js";
import { Shader, type Dispatch, type Site } from "../wgsl/shader.js";
import { pick, effortOf } from "./access.js";
import { integerSumDispatch, passDispatch } from "./atomic-sum.js";
import { mapDispatch, threadPerPoint } from "./map.js";

/** Calls `write` with the target's element and the value, where the guard holds. */
function atPoint(
  shader: Shader,
  kernel: ScatterKernel,
  counters: Counters,
  write: (element: string, value: string, point: Point) => void,
): void {
  const point = new Point(shader, shader.main, counters);
  shader.main.when([kernel.guard !== undefined && `${point.evaluate(kernel.guard)} != 0`], () =>
    write(
      `${shader.target(kernel.target.buffer)}[${point.indexIn(kernel.target)}]`,
      point.evaluate(kernel.value),
      point,
    ),
  );
}

/** Each thread applies, in order, all the points that could collide with its own. */
function inOrder(kernel: ScatterKernel, site: Site): Dispatch {
  const { extents, combine, value } = kernel;
  const shader = new Shader(site);
  const { main } = shader;
  const serial = collidingAxes(kernel);
  const parallel = range(extents.length).filter((axis) => !serial.includes(axis));
  const { counters, ...launch } = threadPerPoint(shader, pick(extents, parallel));
  main.repeat(sizeOf(pick(extents, serial)), (point) => {
    const all = withCounters(
      [],
      [...parallel, ...serial],
      [...counters, ...main.unravel(point, pick(extents, serial))],
    );
    atPoint(shader, kernel, all, (element, update, point) => {
      const next = combine === "set" ? update : apply(shader, COMBINERS[combine], value.dtype, element, update);
      Point.store([point], kernel.target, [next]);
    });
  });
  return shader.finish({ name: `scatter ${combine}`, ...launch, elements: effortOf(kernel) });
}

function boundFloat(shader: Shader, fn: "maximum" | "minimum", element: string, value: string): void {
  const { main } = shader;
  const seen = main.variable(`atomicLoad(&${element})`);
  main.block("loop", () => {
    const wanted = main.snapshot(`bitcast<i32>(${apply(shader, fn, "float32", `bitcast<f32>(${seen})`, value)})`);
    main.line(`if (${wanted} == ${seen}) { break; }`);
    const attempt = main.snapshot(`atomicCompareExchangeWeak(&${element}, ${seen}, ${wanted})`);
    main.line(`if (${attempt}.exchanged) { break; }`);
    main.line(`${seen} = ${attempt}.old_value;`);
  });
}

const ATOMICS = { set: "atomicStore", max: "atomicMax", min: "atomicMin" };

/** A thread for each point. Only integers may be set so, and then any of the writes may win. */
function atomically(kernel: ScatterKernel, combine: keyof typeof ATOMICS, site: Site): Dispatch {
  const shader = new Shader(site);
  shader.prefer(kernel.target.buffer, "atomics");
  const { counters, ...launch } = threadPerPoint(shader, kernel.extents);
  atPoint(shader, kernel, counters, (element, value) => {
    if (kernel.value.dtype !== "float32") shader.main.line(`${ATOMICS[combine]}(&${element}, ${value});`);
    else boundFloat(shader, combine === "max" ? "maximum" : "minimum", element, value);
  });
  return shader.finish({
    name: `scatter ${combine}`,
    ...launch,
    elements: 4 * sizeOf(kernel.extents) + effortOf(kernel),
  });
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
    atomically({ ...kernel, target: winners, value: exprs.literal(0, "int32") }, "set", site),
    atomically({ ...kernel, target: winners, value: rank }, "max", site),
    inOrder({ ...kernel, collides: 0, guard: kernel.guard ? exprs.apply("and", kernel.guard, wins) : wins }, site),
  ];
}

export function scatterDispatches(kernel: ScatterKernel, site: Site): Dispatch[] {
  if (collisionsOf(kernel) <= FEW_COLLISIONS) return [inOrder(kernel, site)];
  if (kernel.combine === "set") return byElection(kernel, site);
  if (kernel.combine !== "sum") return [atomically(kernel, kernel.combine, site)];
  if (!isCrowdedSum(kernel)) return [integerSumDispatch({ ...kernel, args: [kernel.value] }, site)];
  return passesOf(kernel).map((pass) => (pass.kind === "map" ? mapDispatch(pass, site) : passDispatch(pass, site)));
}
