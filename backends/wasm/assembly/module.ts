/** Gathers functions into a module's binary form. */
import type { Callee, Code, FunctionBuilder } from "./function.js";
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
  readonly #exports: Callee[] = [];
  readonly #callees = new Map<string, Callee>();

  /** The function known by `key`, made on first use. */
  once(key: string, make: () => Callee): Callee {
    let callee = this.#callees.get(key);
    if (!callee) this.#callees.set(key, (callee = make()));
    return callee;
  }

  import(name: string, params: readonly ValueType[], result?: ValueType): Callee {
    return this.once(`import ${name}`, () => {
      const entry = [...encodeName("env"), ...encodeName(name), KINDS.function];
      return { index: this.#imports.push(pushUnsigned(entry, this.#signature(params, result))) - 1, result };
    });
  }

  define({ params, result, types, code }: FunctionBuilder): Callee {
    const signature = this.#signature(types.slice(0, params.length), result);
    const body = encodeLocals(types.slice(params.length)).concat(code, END);
    return { index: ~(this.#functions.push({ signature, body }) - 1), result };
  }

  /** Gives the number by which the function is exported. */
  export(callee: Callee): number {
    return this.#exports.push(callee) - 1;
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
    const exports = this.#exports.map(({ index }, i) => link([...encodeName(String(i)), KINDS.function, index]));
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

  #signature(params: readonly ValueType[], result: ValueType | undefined): number {
    const key = `${params.join()}:${result}`;
    if (!this.#signatures.has(key)) {
      const bytes = [FUNCTION_TYPE, ...encodeTypes(params), ...encodeTypes(result ? [result] : [])];
      this.#signatures.set(key, { index: this.#signatures.size, bytes });
    }
    return this.#signatures.get(key)!.index;
  }
}
