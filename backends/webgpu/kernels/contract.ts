/**
 * Contractions, as tiled matrix products. A workgroup copies a stretch of both operands into workgroup memory, and
 * each thread multiplies it into up to 8 × 8 totals in registers, while the next stretch is on its way.
 */
import { range, sizeOf } from "../../../core/shape.js";
import { Expressions } from "../../../compiler/lower/expression.js";
import {
  loadsOf,
  type Address,
  type ContractKernel,
  type ReduceKernel,
  type Role,
} from "../../../compiler/lower/index.js";
import { ELEMENTS_PER_MICRO } from "../../device/watchdog.js";
import { ceilDiv, type Edge } from "../profile.js";
import type { Code } from "../wgsl/code.js";
import { Point, preferQuads, QUAD, withCounters, type Counters } from "../wgsl/point.js";
import { Shader, wgslType, type Dispatch, type Site } from "../wgsl/shader.js";
import { costOf, pick, trafficOf } from "./access.js";
import { inParts, reduceDispatches } from "./reduce.js";
import { chooseTiling, threadsAlong, type Problem, type Tiling } from "./tiling.js";

/** Thinner than this, most of a tile would be padding. */
const THINNEST_TILED = 8;
/** With fewer multiply-adds than this, a plain reduction is done as soon, and compiles much faster. */
const FEWEST_TILED = 2 ** 18;

/** Longer work after the product is done in a loop, rather than written out for each of a thread's totals. */
const MOST_UNROLLED_FINISH = 64;

const axesOf = ({ roles }: ContractKernel, role: Role): number[] =>
  range(roles.length).filter((axis) => roles[axis] === role);

const sizeOfRole = (kernel: ContractKernel, role: Role): number => sizeOf(pick(kernel.extents, axesOf(kernel, role)));

/** The role's last axis, if four neighbours in the role's order always lie along it. */
function quadAxisOf(kernel: ContractKernel, role: Role): number | undefined {
  const last = axesOf(kernel, role).at(-1)!;
  return kernel.extents[last] % QUAD === 0 ? last : undefined;
}

/** Adds the counters of a role's axes, given the number of the point among them. */
function locate(code: Code, kernel: ContractKernel, counters: Counters, role: Role, flat: string): Counters {
  const axes = axesOf(kernel, role);
  return withCounters(counters, axes, code.unravel(flat, pick(kernel.extents, axes)));
}

/** One operand's way from its buffer, through registers and workgroup memory, to the products. */
interface Feed {
  /** Starts to load the stretch that begins at this inner position. */
  fetch(start: string): void;
  /** Puts what was fetched for that stretch in a stage of workgroup memory. */
  deposit(stage: string, start: string): void;
  /** This thread's quads, at one position of the stretch. */
  read(stage: string, position: string): string[];
}

interface Side {
  readonly role: "row" | "column";
  readonly address: Address;
  readonly edge: Edge;
  /** The names of the tile's first cell, and of this thread's place along the edge. */
  readonly origin: string;
  readonly thread: string;
}

/** Defines the function that loads four neighbouring rows, or columns. Those past the end repeat the last. */
function defineFetch(shader: Shader, kernel: ContractKernel, { role, address }: Side, quad: string): string {
  const [size, axis] = [sizeOfRole(kernel, role), quadAxisOf(kernel, role)];
  return shader.define(`fetch_${role}s`, `(batch: u32, first: u32, inner: u32) -> ${quad}`, (code) => {
    const outer = locate(code, kernel, locate(code, kernel, [], "batch", "batch"), "inner", "inner");
    const at = (step: number, last: number): Counters =>
      locate(code, kernel, outer, role, `min(first + ${step}u, ${last}u)`);
    const points =
      axis === undefined
        ? range(QUAD).map((step) => new Point(shader, code, at(step, size - 1)))
        : Point.along(shader, code, at(0, size - QUAD), axis);
    return `${quad}(${points.map((point) => point.load(address)).join(", ")})`;
  });
}

function feedOf(shader: Shader, kernel: ContractKernel, tiling: Tiling, batch: string, side: Side): Feed {
  const { main } = shader;
  const { depth, iterations, parts } = tiling;
  const { role, address, edge, origin, thread } = side;
  const quad = `vec4<${wgslType(address.buffer.dtype)}>`;
  const [width, threads] = [edge.cells / QUAD, threadsAlong(tiling.row) * threadsAlong(tiling.column)];
  const inner = sizeOfRole(kernel, "inner");
  const overruns = parts * iterations * depth > inner;
  const fetcher = defineFetch(shader, kernel, side, quad);
  // The padding spreads a column over the memory banks. Nested arrays let bounds checks on constants fold away.
  const stages = shader.shared(`${role}s`, `array<array<array<${quad}, ${width + 1}>, ${depth}>, 2>`);

  // Neighbouring threads load along whichever way the operand is laid out.
  const strideOf = (of: Role): number => Math.abs(address.strides[axesOf(kernel, of).at(-1)!]) || Infinity;
  const loads = range(ceilDiv(width * depth, threads)).map((i) => {
    const slot = main.value(`local + ${i * threads}u`);
    const [position, across] =
      strideOf("inner") < strideOf(role)
        ? main.unravel(slot, [width, depth]).toReversed()
        : main.unravel(slot, [depth, width]);
    const exists = (i + 1) * threads > width * depth && `${slot} < ${width * depth}u`;
    return { position, across, exists, held: main.variable(`${quad}()`) };
  });
  return {
    fetch: (start) => {
      for (const { position, across, exists, held } of loads) {
        const at = overruns ? `min(${start} + ${position}, ${inner - 1}u)` : `${start} + ${position}`;
        main.when([exists], () => main.line(`${held} = ${fetcher}(${batch}, ${origin} + ${across} * 4u, ${at});`));
      }
    },
    deposit: (stage, start) => {
      for (const { position, across, exists, held } of loads) {
        const value = overruns ? `select(${quad}(), ${held}, ${start} + ${position} < ${inner}u)` : held;
        main.when([exists], () => main.line(`${stages}[${stage}][${position}][${across}] = ${value};`));
      }
    },
    // A thread's two quads lie half a tile apart, so that neighbouring threads read neighbouring banks.
    read: (stage, position) =>
      range(edge.quads).map((i) => {
        const across = main.affine([[thread, 1]], i * threadsAlong(edge));
        return main.snapshot(`${stages}[${stage}][${position}][${across}]`);
      }),
  };
}

/** Defines the function that takes the totals of four neighbouring columns through the kernel's last steps. */
function defineFinish(shader: Shader, kernel: ContractKernel, quad: string): string {
  const [rows, columns, axis] = [sizeOfRole(kernel, "row"), sizeOfRole(kernel, "column"), quadAxisOf(kernel, "column")];
  return shader.define("finish", `(part: u32, batch: u32, row: u32, first: u32, totals: ${quad})`, (code) => {
    code.line(`if (row >= ${rows}u || first >= ${columns}u) { return; }`);
    const part = withCounters([], [kernel.extents.length], ["part"]);
    const outer = locate(code, kernel, locate(code, kernel, part, "batch", "batch"), "row", "row");
    const store = (step: number, along: number | undefined): void => {
      const points = Point.along(shader, code, locate(code, kernel, outer, "column", `first + ${step}u`), along);
      const values = points.map((point, i) => point.evaluate(kernel.value, `totals[${step + i}]`));
      Point.store(points, kernel.target, values);
    };
    if (axis !== undefined) return store(0, axis);
    for (const step of range(QUAD))
      code.when([step > 0 && `first + ${step}u < ${columns}u`], () => store(step, undefined));
  });
}

function emit(kernel: ContractKernel, problem: Problem, tiling: Tiling, site: Site): Dispatch {
  const { row, column, depth, parts, iterations } = tiling;
  const shader = new Shader(site);
  const { main } = shader;
  const { unrolls } = site.profile.machine;
  const quad = `vec4<${wgslType(kernel.left.buffer.dtype)}>`;
  const [rowAxis, columnAxis] = [quadAxisOf(kernel, "row"), quadAxisOf(kernel, "column")];
  if (rowAxis !== undefined) preferQuads(shader, rowAxis, [kernel.left]);
  if (columnAxis !== undefined) preferQuads(shader, columnAxis, loadsOf(kernel), kernel.target);

  const grid = [problem.batch, parts, ceilDiv(problem.rows, row.cells), ceilDiv(problem.columns, column.cells)];
  const [batch, part, tileRow, tileColumn] = main.unravel("group", grid);
  // Threads zigzag over pairs of rows, which lets NVIDIA's workgroup memory serve half a warp's quads at once.
  const [pair, across, odd] = main.unravel("local", [threadsAlong(row) / 2, threadsAlong(column), 2]);
  const down = main.value(`${pair} * 2u + ${odd}`);
  const [top, left] = [main.affine([[tileRow, row.cells]]), main.affine([[tileColumn, column.cells]])];
  const feeds = [
    feedOf(shader, kernel, tiling, batch, { role: "row", address: kernel.left, edge: row, origin: top, thread: down }),
    feedOf(shader, kernel, tiling, batch, {
      role: "column",
      address: kernel.right,
      edge: column,
      origin: left,
      thread: across,
    }),
  ];

  const cells = range(row.quads).flatMap((r) =>
    range(QUAD).flatMap((lane) => range(column.quads).map((c) => ({ r, lane, c, totals: main.variable(`${quad}()`) }))),
  );
  const first = main.affine([[part, iterations * depth]]);
  for (const feed of feeds) feed.fetch(first);
  main.repeat(iterations, (iteration) => {
    // One barrier is enough: a stage is written again only two turns on, by when every thread has passed the next.
    const [stage, start] = [main.value(`${iteration} & 1u`), main.value(`${first} + ${iteration} * ${depth}u`)];
    for (const feed of feeds) feed.deposit(stage, start);
    main.line("workgroupBarrier();");
    if (iterations > 1)
      main.when([`${iteration} < ${iterations - 1}u`], () =>
        feeds.forEach((feed) => feed.fetch(`${start} + ${depth}u`)),
      );
    const multiply = (position: string): void => {
      const [rows, columns] = feeds.map((feed) => feed.read(stage, position));
      for (const { r, lane, c, totals } of cells) main.line(`${totals} += ${rows[r]}[${lane}] * ${columns[c]};`);
    };
    main.repeat(depth, multiply, unrolls);
  });

  const finish = defineFinish(shader, kernel, quad);
  const totals = main.value(`array(${cells.map((cell) => cell.totals).join(", ")})`);
  const finishQuad = (number: string): void => {
    const [r, lane, c] = main.unravel(number, [row.quads, QUAD, column.quads]);
    const ownRow = main.affine([
      [top, 1],
      [down, QUAD],
      [r, row.cells / row.quads],
      [lane, 1],
    ]);
    const ownColumn = main.affine([
      [left, 1],
      [across, QUAD],
      [c, column.cells / column.quads],
    ]);
    main.line(`${finish}(${part}, ${batch}, ${ownRow}, ${ownColumn}, ${totals}[${number}]);`);
  };
  main.repeat(cells.length, finishQuad, unrolls && costOf(kernel.value) <= MOST_UNROLLED_FINISH);
  return shader.finish({
    name: `contract ${row.cells}×${column.cells}`,
    groups: sizeOf(grid),
    threads: threadsAlong(row) * threadsAlong(column),
    elements: Math.max(trafficOf(kernel), tiling.micros * ELEMENTS_PER_MICRO),
  });
}

/** The same product, with the target's rows running along its columns, so that quads of totals are stored whole. */
function oriented(kernel: ContractKernel): ContractKernel {
  if (kernel.roles.findLast((role) => role === "row" || role === "column") === "column") return kernel;
  const roles = kernel.roles.map((role) => (role === "row" ? "column" : role === "column" ? "row" : role));
  return { ...kernel, roles, left: kernel.right, right: kernel.left };
}

function asReduction({ extents, roles, left, right, target, value }: ContractKernel): ReduceKernel {
  const exprs = new Expressions();
  const term = exprs.apply("mul", exprs.load(left), exprs.load(right));
  return { kind: "reduce", combine: "sum", extents, kept: roles.indexOf("inner"), term, target, value };
}

export function contractDispatches(given: ContractKernel, site: Site): Dispatch[] {
  const kernel = oriented(given);
  const [batch, rows, columns, inner] = (["batch", "row", "column", "inner"] as const).map((role) =>
    sizeOfRole(kernel, role),
  );
  const reduction = asReduction(kernel);
  if (Math.min(rows, columns) < THINNEST_TILED || sizeOf(kernel.extents) < FEWEST_TILED) {
    return reduceDispatches(reduction, site);
  }
  const problem = { batch, rows, columns, inner };
  const tiling = chooseTiling(problem, site.profile);
  if (tiling.parts === 1) return [emit(kernel, problem, tiling, site)];
  const { first, second } = inParts(reduction, reduction.term.dtype, tiling.parts);
  return [emit({ ...kernel, ...first }, problem, tiling, site), ...reduceDispatches(second, site)];
}
