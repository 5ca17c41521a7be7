/** Gathers functions into a module's binary form. */
import type { Callee, FunctionBuilder } from "../../cpu/code/function.js";
import { encodeFunction, WASM_TYPES, type Code } from "./encode.js";
import { pushUnsigned, VALUE_TYPES, type ValueType } from "./instructions.js";

const HEADER = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
const SECTIONS = { type: 1, import: 2, function: 3, export: 7, code: 10 } as const;
const [FUNCTION_TYPE, END] = [0x60, 0x0b];
const KINDS = { function: 0, memory: 2 } as const;
const MAX_PAGES = 65536;

const counted = (items: readonly number[]): number[] => pushUnsigned([], items.length).concat(items);
const encodeName = (name: string): number[] => counted(Array.from(name, (letter) => letter.charCodeAt(0)));
const encodeTypes = (types: readonly ValueType[]): number[] => counted(types.map((type) => VALUE_TYPES[type]));

/** Locals are declared in runs of one type. */
function encodeLocals(types: readonly ValueType[]): number[] {
  const runs: number[] = [];
  let count = 0;
  for (let start = 0, end = 0; start < types.length; start = end, count++) {
    while (types[end] === types[start]) end++;
    pushUnsigned(runs, end - start).push(VALUE_TYPES[types[start]]);
  }
  return pushUnsigned([], count).concat(runs);
}

function concatenate(chunks: readonly (readonly number[])[]): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(chunks.reduce((length, chunk) => length + chunk.length, 0));
  let end = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, end);
    end += chunk.length;
  }
  return bytes;
}

function section(id: number, entries: readonly (readonly number[])[]): (readonly number[])[] {
  const count = pushUnsigned([], entries.length);
  const length = entries.reduce((total, entry) => total + entry.length, count.length);
  return [pushUnsigned([id], length), count, ...entries];
}

/** Everything is imported from `env`, and functions are exported by number. */
export class ModuleBuilder {
  readonly #signatures = new Map<string, { readonly index: number; readonly bytes: number[] }>();
  readonly #imports: number[][] = [];
  readonly #functions: { readonly signature: number; readonly body: Code }[] = [];
  readonly #exports: number[] = [];
  readonly #indices = new Map<Callee, number>();

  /** Adds the function and all that it calls, and gives the number by which it is exported. */
  export(fn: FunctionBuilder): number {
    return this.#exports.push(this.#indexOf(fn, [])) - 1;
  }

  /** Adds what the function calls. */
  codeOf(fn: FunctionBuilder): Code {
    return encodeFunction(fn, (callee, params, result) => this.#indexOf(callee, params, result));
  }

  encode(sharedMemory: boolean): Uint8Array<ArrayBuffer> {
    const link = (code: Code): number[] => {
      const bytes: number[] = [];
      for (const item of code) {
        if (item >= 0) bytes.push(item);
        else pushUnsigned(bytes, this.#imports.length + ~item);
      }
      return bytes;
    };
    const limits = pushUnsigned([sharedMemory ? 3 : 1, 0], MAX_PAGES);
    const memory = [...encodeName("env"), ...encodeName("memory"), KINDS.memory, ...limits];
    const signatures = Array.from(this.#signatures.values(), ({ bytes }) => bytes);
    const declarations = this.#functions.map(({ signature }) => pushUnsigned([], signature));
    const exports = this.#exports.map((index, i) => link([...encodeName(String(i)), KINDS.function, index]));
    const bodies = this.#functions.map(({ body }) => counted(link(body)));
    return concatenate([
      HEADER,
      ...section(SECTIONS.type, signatures),
      ...section(SECTIONS.import, [...this.#imports, memory]),
      ...section(SECTIONS.function, declarations),
      ...section(SECTIONS.export, exports),
      ...section(SECTIONS.code, bodies),
    ]);
  }

  #indexOf(callee: Callee, params: readonly ValueType[], result?: ValueType): number {
    if (!this.#indices.has(callee)) {
      this.#indices.set(
        callee,
        typeof callee === "string" ? this.#import(callee, params, result) : this.#define(callee),
      );
    }
    return this.#indices.get(callee)!;
  }

  #import(name: string, params: readonly ValueType[], result: ValueType | undefined): number {
    const entry = [...encodeName("env"), ...encodeName(name), KINDS.function];
    return this.#imports.push(pushUnsigned(entry, this.#signature(params, result))) - 1;
  }

  #define(fn: FunctionBuilder): number {
    const types = fn.types.map((type) => WASM_TYPES[type]);
    const signature = this.#signature(types.slice(0, fn.params.length), fn.result && WASM_TYPES[fn.result]);
    const body = encodeLocals(types.slice(fn.params.length)).concat(this.codeOf(fn), END);
    return ~(this.#functions.push({ signature, body }) - 1);
  }

  #signature(params: readonly ValueType[], result: ValueType | undefined): number {
    const key = `${params.join()}:${result}`;
    if (!this.#signatures.has(key)) {
      const bytes = [FUNCTION_TYPE, ...encodeTypes(params), ...encodeTypes(result ? [result] : [])];
      this.#signatures.set(key, { index: this.#signatures.size, bytes });
    }
    return this.#signatures.get(key)!.index;
  }
}
