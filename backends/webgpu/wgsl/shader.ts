/** A WGSL module under construction: its bindings, its functions and its entry point. */
import { bytesPerElement, computeDTypeOf, isNarrow, type AnyDType } from "../../../core/dtype.js";
import type { Buffer } from "../../../compiler/lower/index.js";
import { ELEMENTS_PER_MICRO, gridOf, SAFE_LOAD } from "../../device/watchdog.js";
import type { Profile } from "../profile.js";
import { Code } from "./code.js";

export type WgslType = "f32" | "i32" | "u32";

/** The type in which a dtype is computed. A bool is an i32 of 0 or 1. No float64 gets this far. */
export function wgslType(dtype: AnyDType): WgslType {
  const computed = computeDTypeOf(dtype);
  return computed === "float32" ? "f32" : computed === "uint32" ? "u32" : "i32";
}

/** The type that holds four narrow elements. */
export const packedQuadType = (dtype: AnyDType): string => (bytesPerElement(dtype) === 1 ? "u32" : "vec2<u32>");

/** Where a kernel will run. */
export interface Site {
  readonly profile: Profile;
  /** Inside a branch or a `while`: a bool on the device. Where it holds 0, the kernel returns at once. */
  readonly gate: Buffer | undefined;
}

/** A kernel, ready to compile and launch. */
export interface Dispatch {
  readonly name: string;
  readonly source: string;
  /** The storage buffers, by binding. The gate, if there is one, is a uniform at the next binding. */
  readonly buffers: readonly Buffer[];
  readonly gate: Buffer | undefined;
  readonly written: readonly Buffer[];
  readonly grid: readonly [x: number, y: number];
  /** A guess at its microseconds on a large GPU. */
  readonly load: number;
  /** Whether rows of the grid may be launched apart. The first is then a uniform at the last binding. */
  readonly isDivisible: boolean;
}

export interface Launch {
  readonly name: string;
  readonly groups: number;
  /** Threads in each workgroup. */
  readonly threads: number;
  /** Its work, counted in elements that could be moved in the time. */
  readonly elements: number;
}

/** How a buffer's elements are declared. Quads are `vec4`s, for which every buffer is padded to 16 bytes. */
export type Layout = "scalars" | "quads" | "atomics";

/**
 * A u32 that is 0, though no compiler can know it. Mixed into a value, it keeps the driver from folding or
 * reassociating that value.
 */
export const UNKNOWN_ZERO = "unknown_zero";

export class Shader {
  readonly site: Site;
  /** The body of the entry point, where `group` numbers the workgroup and `local` the thread within it. */
  readonly main = new Code();
  readonly #bound: Buffer[] = [];
  readonly #written = new Set<Buffer>();
  readonly #layouts = new Map<Buffer, Layout>();
  readonly #declarations = new Map<string, string>();
  #usesSubgroups = false;

  constructor(site: Site) {
    this.site = site;
  }

  /** Fixes a buffer's layout, unless it is fixed already. The layout is "scalars" from its first use on otherwise. */
  prefer(buffer: Buffer, layout: Layout): void {
    if (!this.#layouts.has(buffer)) this.#layouts.set(buffer, layout);
  }

  layoutOf(buffer: Buffer): Layout {
    this.prefer(buffer, "scalars");
    const layout = this.#layouts.get(buffer)!;
    // Threads share the words of a narrow target, unless each has a quad.
    return layout === "scalars" && isNarrow(buffer.dtype) && this.#written.has(buffer) ? "atomics" : layout;
  }

  /** The name of a buffer that is read. */
  source(buffer: Buffer): string {
    if (!this.#bound.includes(buffer)) this.#bound.push(buffer);
    return `b${this.#bound.indexOf(buffer)}`;
  }

  /** The name of a buffer that is written. */
  target(buffer: Buffer): string {
    this.#written.add(buffer);
    return this.source(buffer);
  }

  /** Declares an array in workgroup memory. */
  shared(name: string, type: string): string {
    this.#declarations.set(name, `var<workgroup> ${name}: ${type};`);
    return name;
  }

  /** Declares a function, unless one of this name exists. `body` gives the result, if there is one. */
  define(name: string, signature: string, body: (code: Code) => string | void): string {
    if (!this.#declarations.has(name)) {
      const code = new Code();
      const result = body(code);
      if (result) code.line(`return ${result};`);
      this.#declarations.set(name, `fn ${name}${signature} {\n${code.text}\n}`);
    }
    return name;
  }

  /** Lets the entry point use the subgroup functions, `subgroup`, which numbers its own, and their count `subgroups`. */
  enableSubgroups(): void {
    this.#usesSubgroups = true;
  }

  finish({ name, groups, threads, elements }: Launch): Dispatch {
    const { gate, profile } = this.site;
    const load = elements / ELEMENTS_PER_MICRO;
    const [columns, rows] = gridOf(groups, load, profile.maxGroups);
    const isDivisible = load > SAFE_LOAD && rows > 1;
    const row = isDivisible ? "(first_row + workgroup.y)" : "workgroup.y";
    const declarations = [...this.#declarations.values()];
    const hidesValues = [...declarations, this.main.text].some((text) => text.includes(UNKNOWN_ZERO));
    const builtins = [
      "@builtin(workgroup_id) workgroup: vec3<u32>",
      "@builtin(local_invocation_index) local: u32",
      ...(this.#usesSubgroups ? ["@builtin(subgroup_id) subgroup: u32", "@builtin(num_subgroups) subgroups: u32"] : []),
    ];
    const lines = [
      this.#usesSubgroups && "enable subgroups;",
      ...this.#bound.map((buffer, binding) => this.#declareBinding(buffer, binding)),
      gate && `@group(0) @binding(${this.#bound.length}) var<uniform> gate: i32;`,
      isDivisible && `@group(0) @binding(${this.#bound.length + (gate ? 1 : 0)}) var<uniform> first_row: u32;`,
      hidesValues && `var<private> ${UNKNOWN_ZERO}: u32;`,
      ...declarations,
      `@compute @workgroup_size(${threads})`,
      `fn main(${builtins.join(", ")}) {`,
      gate && "  if (gate == 0) { return; }",
      hidesValues && `  ${UNKNOWN_ZERO} = workgroup.z;`,
      `  let group = ${rows === 1 ? "workgroup.x" : `${row} * ${columns}u + workgroup.x`};`,
      rows * columns > groups && `  if (group >= ${groups}u) { return; }`,
      this.main.text,
      "}",
    ];
    return {
      name,
      source: lines.filter((line) => typeof line === "string").join("\n"),
      buffers: this.#bound,
      gate,
      written: [...this.#written],
      grid: [columns, rows],
      load,
      isDivisible,
    };
  }

  #declareBinding(buffer: Buffer, binding: number): string {
    const type = wgslType(buffer.dtype);
    // WGSL has no atomic floats, so those are held as their bits.
    const element = isNarrow(buffer.dtype)
      ? { scalars: "u32", quads: packedQuadType(buffer.dtype), atomics: "atomic<i32>" }
      : { scalars: type, quads: `vec4<${type}>`, atomics: `atomic<${type === "f32" ? "i32" : type}>` };
    const access = this.#written.has(buffer) ? "read_write" : "read";
    return `@group(0) @binding(${binding}) var<storage, ${access}> b${binding}: array<${element[this.layoutOf(buffer)]}>;`;
  }
}
