/**
 * Evaluates a kernel's expressions at a point of its loops. A thread may take a quad: four points in a row along one
 * axis. Each is evaluated by itself, and `Code` shares what they have in common, which includes a `vec4` load.
 */
import { isNarrow } from "../../../core/dtype.js";
import { range } from "../../../core/shape.js";
import { inOrder, type Address, type Expr } from "../../../compiler/lower/index.js";
import type { Code } from "./code.js";
import { loadElement, packQuad, storeElement, unpackQuad } from "./narrow.js";
import { apply, convert, literal } from "./scalar.js";
import { wgslType, type Shader } from "./shader.js";

export const QUAD = 4;

function isMultipleOfQuad(expr: Expr): boolean {
  if (expr.kind === "literal") return expr.value % QUAD === 0;
  if (expr.kind !== "apply") return false;
  if (expr.fn === "mul") return expr.args.some(isMultipleOfQuad);
  return (expr.fn === "add" || expr.fn === "sub") && expr.args.every(isMultipleOfQuad);
}

export const variesAlong = (expr: Expr | undefined, axis: number): boolean => (((expr?.varies ?? 0) >> axis) & 1) === 1;

/** Whether each quad along `axis` is one `vec4` at this address. */
export const holdsQuads = ({ offset, strides, dynamic }: Address, axis: number): boolean =>
  strides[axis] === 1 &&
  offset % QUAD === 0 &&
  strides.every((stride, other) => other === axis || stride % QUAD === 0) &&
  (!dynamic || (!variesAlong(dynamic, axis) && isMultipleOfQuad(dynamic)));

/**
 * Declares as `vec4`s the buffers that quads along `axis` can use so. The target is settled first: a thread that
 * stored one component of a `vec4` would race with its neighbours.
 */
export function preferQuads(shader: Shader, axis: number, loads: readonly Address[], target?: Address): void {
  if (target) shader.prefer(target.buffer, holdsQuads(target, axis) ? "quads" : "scalars");
  for (const load of loads) if (holdsQuads(load, axis)) shader.prefer(load.buffer, "quads");
}

/** The name of the u32 counter of each axis, where it is known. */
export type Counters = readonly (string | undefined)[];

/** `counters`, with those of `axes` set. */
export function withCounters(counters: Counters, axes: readonly number[], names: readonly string[]): Counters {
  const joined = [...counters];
  axes.forEach((axis, i) => (joined[axis] = names[i]));
  return joined;
}

/** Where a point lies in its quad. The counter of `axis` is that of the quad's first point, a multiple of 4. */
interface Lane {
  readonly axis: number;
  readonly step: number;
}

export class Point {
  readonly #shader: Shader;
  readonly #code: Code;
  readonly #counters: Counters;
  readonly #lane: Lane | undefined;

  constructor(shader: Shader, code: Code, counters: Counters, lane?: Lane) {
    this.#shader = shader;
    this.#code = code;
    this.#counters = counters;
    this.#lane = lane;
  }

  /** The quad that starts at `counters` and runs along `axis`, or with no axis that point alone. */
  static along(shader: Shader, code: Code, counters: Counters, axis: number | undefined): Point[] {
    if (axis === undefined) return [new Point(shader, code, counters)];
    return range(QUAD).map((step) => new Point(shader, code, counters, { axis, step }));
  }

  /** Stores a value for each of the points that `along` gave, or of any points if the target holds scalars. */
  static store(points: readonly Point[], target: Address, values: readonly string[]): void {
    const [first] = points;
    const [shader, code, name] = [first.#shader, first.#code, first.#shader.target(target.buffer)];
    if (shader.layoutOf(target.buffer) === "quads") {
      const { dtype } = target.buffer;
      const quad = isNarrow(dtype) ? packQuad(dtype, values) : `vec4<${wgslType(dtype)}>(${values.join(", ")})`;
      return code.line(`${name}[${first.indexIn(target)} >> 2u] = ${quad};`);
    }
    points.forEach((point, i) => {
      const [{ dtype }, index] = [target.buffer, point.indexIn(target)];
      if (isNarrow(dtype)) storeElement(code, dtype, name, index, values[i]);
      else code.line(`${name}[${index}] = ${values[i]};`);
    });
  }

  /** The name of an expression's value here. `total` names the result of the kernel's reduction. */
  evaluate(root: Expr, total?: string): string {
    const names = new Map<Expr, string>();
    for (const expr of inOrder([root])) {
      names.set(expr, this.#code.value(expr.kind === "total" ? total! : this.#text(expr, names)));
    }
    return names.get(root)!;
  }

  load(address: Address): string {
    return this.#code.value(this.#loadText(address, address.dynamic && this.evaluate(address.dynamic)));
  }

  /** The position of an element in its buffer. */
  indexIn(address: Address): string {
    return this.#index(address, address.dynamic && this.evaluate(address.dynamic), this.#lane?.step ?? 0);
  }

  #text(expr: Exclude<Expr, { kind: "total" }>, names: ReadonlyMap<Expr, string>): string {
    switch (expr.kind) {
      case "literal":
        return literal(expr.value, expr.dtype);
      case "index": {
        const step = this.#lane?.axis === expr.axis ? this.#lane.step : 0;
        return `i32(${this.#code.affine([[this.#counters[expr.axis]!, 1]], step)})`;
      }
      case "load":
        return this.#loadText(expr.address, expr.address.dynamic && names.get(expr.address.dynamic));
      case "convert":
        return convert(names.get(expr.arg)!, expr.arg.dtype, expr.dtype);
      case "apply":
        return apply(this.#shader, expr.fn, expr.args.at(-1)!.dtype, ...expr.args.map((arg) => names.get(arg)!));
    }
  }

  #index({ offset, strides }: Address, dynamic: string | undefined, step: number): string {
    const terms = strides.map((stride, axis) => [this.#counters[axis]!, stride] as const);
    const along = this.#lane ? step * (strides[this.#lane.axis] ?? 0) : 0;
    return this.#code.affine(dynamic ? [...terms, [`u32(${dynamic})`, 1]] : terms, offset + along);
  }

  #loadText(address: Address, dynamic: string | undefined): string {
    const [shader, lane, { dtype }] = [this.#shader, this.#lane, address.buffer];
    const [name, layout] = [shader.source(address.buffer), shader.layoutOf(address.buffer)];
    const quadAt = (index: string): string =>
      isNarrow(dtype) ? unpackQuad(shader, dtype, `${name}[${index} >> 2u]`) : `${name}[${index} >> 2u]`;
    if (layout === "quads" && lane && holdsQuads(address, lane.axis)) {
      return `${this.#code.value(quadAt(this.#index(address, dynamic, 0)))}[${lane.step}]`;
    }
    const index = this.#index(address, dynamic, lane?.step ?? 0);
    if (layout === "quads") return `${quadAt(index)}[${index} & 3u]`;
    return isNarrow(dtype) ? loadElement(shader, dtype, name, index, layout === "atomics") : `${name}[${index}]`;
  }
}
