/** A function in WebAssembly's text format, one statement to a line. */
import { once } from "../../../core/cache.js";
import { range } from "../../../core/shape.js";
import type { FunctionBuilder } from "../../cpu/code/function.js";
import { WASM_TYPES, type Code } from "./encode.js";
import { OPCODES } from "./instructions.js";
import { ModuleBuilder } from "./module.js";

const namesByOpcode = once(() => new Map(Array.from(OPCODES, ([name, bytes]) => [bytes.join(), name])));

class Reader {
  readonly #code: Code;
  #next = 0;

  constructor(code: Code) {
    this.#code = code;
  }

  get done(): boolean {
    return this.#next >= this.#code.length;
  }

  byte(): number {
    return this.#code[this.#next++];
  }

  /** An LEB128 number. */
  number(signed = false): number {
    let [value, scale, byte] = [0, 1, 0x80];
    for (; byte & 0x80; scale *= 0x80) value += ((byte = this.byte()) & 0x7f) * scale;
    return signed && byte & 0x40 ? value - scale : value;
  }

  mnemonic(): string {
    let opcode = String(this.byte());
    while (!namesByOpcode().has(opcode)) opcode += `,${this.byte()}`;
    return namesByOpcode().get(opcode)!;
  }
}

function readImmediates(reader: Reader, name: string): (string | number)[] {
  const word = (): string => {
    const bytes = range(4).map(() => reader.byte().toString(16).padStart(2, "0"));
    return `0x${bytes.reverse().join("")}`;
  };
  if (name === "v128.const") return ["i32x4", ...range(4).map(word)];
  if (name === "i8x16.shuffle") return range(16).map(() => reader.byte());
  if (name === "i32.const") return [reader.number(true)];
  if (name === "call") return [reader.byte()].map((index) => (index < 0 ? `$f${~index}` : `$import${index}`));
  if (/^(local|br)/.test(name)) return [reader.number()];
  if (/^(block|loop|if)$/.test(name)) reader.byte();
  const [, offset] = /load|store|atomic/.test(name) ? [reader.number(), reader.number()] : [0, 0];
  return [...(offset ? [`offset=${offset}`] : []), ...(name.endsWith("_lane") ? [reader.byte()] : [])];
}

export function showFunction(name: string, fn: FunctionBuilder): string {
  const [params, types, code] = [fn.params, fn.types.map((type) => WASM_TYPES[type]), new ModuleBuilder().codeOf(fn)];
  const declare = (kind: string, list: readonly string[]): string => `(${[kind, ...list].join(" ")})`;
  const lines = [
    `(func $${name} ${declare("param", types.slice(0, params.length))}`,
    `  ${declare("local", types.slice(params.length))}`,
  ];
  const reader = new Reader(code);
  let depth = 1;
  let words: (string | number)[] = [];
  while (!reader.done) {
    const mnemonic = reader.mnemonic();
    words.push(mnemonic, ...readImmediates(reader, mnemonic));
    if (!/^(local\.set|block|loop|if|else|end|br|return)|store/.test(mnemonic)) continue;
    if (/^(else|end)$/.test(mnemonic)) depth--;
    lines.push("  ".repeat(depth) + words.join(" "));
    if (/^(block|loop|if|else)$/.test(mnemonic)) depth++;
    words = [];
  }
  return [...lines, ")"].join("\n");
}
