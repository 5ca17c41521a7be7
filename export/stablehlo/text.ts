/** StableHLO as text, in MLIR's generic form, which every version reads alike. */
import { encoded, isInexact, TRAITS, type AnyDType, type Elements } from "../../core/dtype.js";
import { windowAlong } from "../../core/operations.js";
import type { Window } from "../../core/primitive.js";
import { range, sameShape, sizeOf, type ArrayType, type Shape } from "../../core/shape.js";

/** A value in the module. */
export interface Named extends ArrayType {
  readonly name: string;
  /** Set where it is 0, 1, 2, … along its only axis that is longer than 1. */
  readonly isCounting?: boolean | undefined;
}

/** Each is already in MLIR's syntax. */
export type Attributes = Readonly<Record<string, string | number | boolean>>;

/** A block's parameter types, and what writes its operations and gives its results. */
export type Region = readonly [
  parameters: readonly ArrayType[],
  write: (parameters: readonly Named[]) => readonly Named[],
];

function elementType(dtype: AnyDType): string {
  const {
    kind,
    bytes,
    range: [least],
  } = TRAITS[dtype];
  if (kind === "complex") return `complex<f${4 * bytes}>`;
  if (kind === "float") return `${dtype === "bfloat16" ? "bf" : "f"}${8 * bytes}`;
  return kind === "bool" ? "i1" : `${least < 0 ? "i" : "ui"}${8 * bytes}`;
}

export const typeText = ({ shape, dtype }: ArrayType): string => `tensor<${[...shape, elementType(dtype)].join("x")}>`;

export const scalarOf = ({ dtype }: Pick<ArrayType, "dtype">): ArrayType => ({ shape: [], dtype });
export const integers = (numbers: readonly number[]): string =>
  `array<i64${numbers.length > 0 ? ": " : ""}${numbers.join(", ")}>`;
export const listText = (items: readonly unknown[]): string => `[${items.join(", ")}]`;
export const paddingText = (pairs: readonly (readonly number[])[]): string =>
  `dense<${pairs.length > 0 ? listText(pairs.map(listText)) : ""}> : tensor<${pairs.length}x2xi64>`;

function hex(bytes: Uint8Array): string {
  const digits = new TextEncoder().encode("0123456789ABCDEF");
  const text = new Uint8Array(2 * bytes.length);
  bytes.forEach((byte, i) => ([text[2 * i], text[2 * i + 1]] = [digits[byte >> 4], digits[byte & 15]]));
  return new TextDecoder().decode(text);
}

const bytesOf = ({ buffer, byteOffset, byteLength }: Elements): Uint8Array =>
  new Uint8Array(buffer, byteOffset, byteLength);

/** Every byte but those of letters, digits and the marks of a path is escaped. */
export const stringText = (text: string): string =>
  `"${text.replace(/[^\w .[\]]/gu, (mark) => hex(new TextEncoder().encode(mark)).replace(/../g, "\\$&"))}"`;

function numberText(value: number, dtype: AnyDType): string {
  if (!isInexact(dtype)) return dtype === "bool" ? String(value !== 0) : String(value);
  if (Number.isFinite(value) && !Object.is(value, -0)) return value.toExponential().replace(/^-?\d(?=e)/, "$&.0");
  return `0x${hex(bytesOf(new TRAITS[dtype].storage([encoded(value, dtype)])).toReversed())}`;
}

/** Accelerators would otherwise multiply float32 at a lower precision. */
export const EXACT: Attributes = { precision_config: "[#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]" };

/** A window of this shape with every step positive, and the axes along which it went backward. */
function rising({ starts, steps }: Window, shape: Shape): Record<"starts" | "ends" | "steps" | "backward", number[]> {
  const lasts = shape.map((extent, axis) => starts[axis] + (extent - 1) * steps[axis]);
  return {
    starts: lasts.map((last, axis) => (shape[axis] === 0 ? 0 : Math.min(last, starts[axis]))),
    ends: lasts.map((last, axis) => (shape[axis] === 0 ? 0 : Math.max(last, starts[axis]) + 1)),
    steps: steps.map((step, axis) => (shape[axis] > 1 ? Math.abs(step) : 1)),
    backward: range(shape.length).filter((axis) => steps[axis] < 0),
  };
}

/** Writes the operations of one function. */
export class Writer {
  readonly lines: string[] = [];
  #count = 0;
  #indent = "    ";

  fresh({ shape, dtype }: ArrayType): Named {
    return { shape, dtype, name: `%${this.#count++}` };
  }

  #say(line: string): void {
    this.lines.push(this.#indent + line);
  }

  #region([types, write]: Region): void {
    const parameters = types.map((type) => this.fresh(type));
    if (types.length > 0) this.#say(`^bb0(${parameters.map((x) => `${x.name}: ${typeText(x)}`).join(", ")}):`);
    const outer = this.#indent;
    this.#indent += " ";
    this.many("return", write(parameters), []);
    this.#indent = outer;
  }

  many(
    op: string,
    operands: readonly Named[],
    types: readonly ArrayType[],
    attributes: Attributes = {},
    regions: readonly Region[] = [],
  ): Named[] {
    const results = types.map((type) => this.fresh(type));
    const names = (values: readonly Named[]): string => values.map(({ name }) => name).join(", ");
    const head = `${results.length > 0 ? `${names(results)} = ` : ""}"stablehlo.${op}"(${names(operands)})`;
    const listed = Object.entries(attributes).map(([key, value]) => `${key} = ${value}`);
    const signature = `(${operands.map(typeText).join(", ")}) -> (${types.map(typeText).join(", ")})`;
    const tail = `${listed.length > 0 ? ` {${listed.join(", ")}}` : ""} : ${signature}`;
    regions.forEach((region, i) => {
      this.#say(i === 0 ? `${head} ({` : "}, {");
      this.#region(region);
    });
    this.#say((regions.length > 0 ? "})" : head) + tail);
    return results;
  }

  one(
    op: string,
    operands: readonly Named[],
    type: ArrayType = operands[0],
    attributes?: Attributes,
    regions?: readonly Region[],
  ): Named {
    return this.many(op, operands, [type], attributes, regions)[0];
  }

  fill(type: ArrayType, value: number): Named {
    const scalar = scalarOf(type);
    const text = `dense<${numberText(TRAITS[type.dtype].stored(value), type.dtype)}> : ${typeText(scalar)}`;
    return this.broadcast(this.one("constant", [], scalar, { value: text }), type.shape);
  }

  /** The bytes in hexadecimal, or of one element if all are the same. Bools go as bytes, whose layout is sure. */
  constant(type: ArrayType, elements: Elements): Named {
    if (type.dtype === "bool")
      return this.convert(this.constant({ ...type, dtype: "uint8" }, new Uint8Array(elements)), "bool");
    const [bytes, width] = [bytesOf(elements), TRAITS[type.dtype].bytes];
    const data = bytes.every((byte, i) => byte === bytes[i % width]) ? bytes.subarray(0, width) : bytes;
    return this.one("constant", [], type, {
      value: `dense<${data.length > 0 ? `"0x${hex(data)}"` : ""}> : ${typeText(type)}`,
    });
  }

  broadcast(x: Named, shape: Shape): Named {
    if (sameShape(x.shape, shape)) return x;
    const axes = range(x.shape.length, shape.length - x.shape.length);
    return this.one("broadcast_in_dim", [x], { ...x, shape }, { broadcast_dimensions: integers(axes) });
  }

  reshape(x: Named, shape: Shape): Named {
    if (sameShape(x.shape, shape)) return x;
    return { ...this.one("reshape", [x], { ...x, shape }), isCounting: x.isCounting && shape.includes(sizeOf(shape)) };
  }

  transpose(x: Named, axes: readonly number[]): Named {
    if (axes.every((axis, i) => axis === i)) return x;
    return this.one(
      "transpose",
      [x],
      { ...x, shape: axes.map((axis) => x.shape[axis]) },
      { permutation: integers(axes) },
    );
  }

  reverse(x: Named, axes: readonly number[]): Named {
    return axes.length === 0 ? x : this.one("reverse", [x], x, { dimensions: integers(axes) });
  }

  slice(x: Named, window: Window, shape: Shape): Named {
    const { starts, ends, steps, backward } = rising(window, shape);
    const attributes = { start_indices: integers(starts), limit_indices: integers(ends), strides: integers(steps) };
    return this.reverse(this.one("slice", [x], { ...x, shape }, attributes), backward);
  }

  pad(x: Named, fill: Named, window: Window, shape: Shape): Named {
    const { starts, ends, steps, backward } = rising(window, x.shape);
    return this.one(
      "pad",
      [this.reverse(x, backward), fill],
      { ...x, shape },
      {
        edge_padding_low: integers(starts),
        edge_padding_high: integers(ends.map((end, axis) => shape[axis] - end)),
        interior_padding: integers(steps.map((step) => step - 1)),
      },
    );
  }

  /** Arrays side by side along a new last axis. */
  stack(parts: readonly Named[]): Named {
    const [{ shape, dtype }] = parts;
    const columns = parts.map((x) => this.reshape(x, [...shape, 1]));
    return this.one("concatenate", columns, { shape: [...shape, parts.length], dtype }, { dimension: shape.length });
  }

  column(x: Named, index: number): Named {
    const shape = x.shape.slice(0, -1);
    return this.reshape(this.slice(x, windowAlong(x.shape.length, shape.length, index), [...shape, 1]), shape);
  }

  convert(x: Named, dtype: AnyDType): Named {
    return x.dtype === dtype ? x : this.one("convert", [x], { ...x, dtype });
  }

  /** An elementwise operation, or a comparison by its direction. A number stands for an array like the other operands. */
  apply(op: string, ...terms: readonly (Named | number)[]): Named {
    const like = terms.findLast((term) => typeof term !== "number")!;
    const operands = terms.map((term) => (typeof term === "number" ? this.fill(like, term) : term));
    if (!/^[A-Z]{2}$/.test(op)) return this.one(op, operands, like);
    return this.one(
      "compare",
      operands,
      { ...like, dtype: "bool" },
      { comparison_direction: `#stablehlo<comparison_direction ${op}>` },
    );
  }
}
