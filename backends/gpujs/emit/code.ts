/**
 * Writes the body of a function in gpu.js's kernel language. Each operation gets a statement and a name of its own,
 * since deep expressions do not compile and webasm ignores block scope. Equal operations are written once, in the
 * outermost loop that knows their operands.
 */
import type { Dialect } from "./dialect.js";
import { NATIVE_SIGNATURES, type NativeName, type NumberKind } from "./natives.js";

export type Kind = NumberKind | "mask";

export interface Value {
  readonly kind: Kind;
  /** A name, a literal, or a cheap expression in brackets. */
  readonly text: string;
  /** How many blocks deep it comes to be known. */
  readonly depth: number;
  readonly literal?: number;
}

/** A function that a kernel calls. Its types are spelled out, or gpu.js would take them from the first call. */
export interface Helper {
  readonly name: string;
  readonly source: string;
  readonly isNative: boolean;
  readonly parameters: readonly NumberKind[];
  readonly result: NumberKind;
}

type Piece = Value | string | number;
type Template = (parts: TemplateStringsArray, ...pieces: readonly Piece[]) => Value;

/** An expression that is written out wherever it is used. */
export const expression =
  (kind: Kind): Template =>
  (parts, ...pieces) => ({
    kind,
    text: String.raw(parts, ...pieces.map((piece) => (typeof piece === "object" ? piece.text : piece))),
    depth: Math.max(0, ...pieces.map((piece) => (typeof piece === "object" ? piece.depth : 0))),
  });

export const joined = (kind: Kind, values: readonly Value[], separator: string): Value => ({
  kind,
  text: values.map(({ text }) => text).join(separator),
  depth: Math.max(0, ...values.map(({ depth }) => depth)),
});

export const literal = (kind: NumberKind, value: number): Value => ({
  kind,
  text: value < 0 ? `(${value})` : String(value),
  depth: 0,
  literal: value,
});

interface Block {
  readonly lines: string[];
  readonly known: Map<string, Value>;
  /** The depth that nothing written here is moved out of. */
  readonly floor: number;
  /** How many times a thread runs it. */
  readonly repeats: number;
}

/** In one of the float functions, such as `sin`. */
const MATH_OPERATIONS = 30;

const PREFIXES = { float: "v", integer: "n", mask: "m" } as const;

export class Code {
  readonly dialect: Dialect;
  readonly helpers = new Map<string, Helper>();
  /** About how many a thread does. */
  operations = 0;
  readonly #blocks: Block[] = [{ lines: [], known: new Map(), floor: 0, repeats: 1 }];
  readonly #integers: string[] = [];
  #count = 0;

  constructor(dialect: Dialect) {
    this.dialect = dialect;
  }

  readonly float: Template = (parts, ...pieces) => this.name(expression("float")(parts, ...pieces));
  readonly integer: Template = (parts, ...pieces) => this.name(expression("integer")(parts, ...pieces));

  /** A variable that holds the value. */
  name({ kind, text, depth: needed }: Value): Value {
    const depth = Math.max(needed, this.#innermost.floor);
    const { lines, known, repeats } = this.#blocks[depth];
    let named = known.get(kind + text);
    if (!named) {
      known.set(kind + text, (named = this.#variable(kind, depth)));
      lines.push(this.#declaration("const", named, text));
      this.operations += repeats;
    }
    return named;
  }

  /** `value`, fit to stand alone or as a branch of `?:`, where gpu.js would read an integer literal as a float. */
  standalone(value: Value): Value {
    if (value.kind !== "integer" || value.literal === undefined) return value;
    return this.dialect.mode === "webasm" ? this.integer`${value} | 0` : this.name(value);
  }

  call(helper: Helper, args: readonly Value[]): Value {
    this.helpers.set(helper.name, helper);
    if (!helper.isNative) this.operations += MATH_OPERATIONS * this.#innermost.repeats;
    return this.name(expression(helper.result)`${helper.name}(${joined("float", args, ", ")})`);
  }

  /** Calls a native function, if this mode has it. */
  native(name: NativeName, ...args: readonly Value[]): Value | undefined {
    return this.dialect.natives[name] === undefined ? undefined : this.call(this.#nativeHelper(name), args);
  }

  /** Calls a native function for its effect, where `guard` holds. */
  perform(name: NativeName, args: readonly Value[], guard?: Value): void {
    this.helpers.set(name, this.#nativeHelper(name));
    const call = `${name}(${joined("float", args, ", ").text});`;
    this.#innermost.lines.push(guard ? `if (${guard.text}) ${call}` : call);
  }

  /** Runs `step` for each iteration from 0 up to `count`, feeding it what the last iteration gave. */
  loop(count: number, initial: readonly Value[], step: (iteration: Value, carried: Value[]) => Value[]): Value[] {
    const results = initial.map((value) => this.#mutable(value));
    const depth = this.#blocks.length;
    // In webasm a counter that the loop declares is a float.
    const isDeclared = this.dialect.mode === "webasm";
    const iteration = isDeclared ? this.#variable("integer", depth).text : `i${this.#count++}`;
    const head = `for (${isDeclared ? "" : "let "}${iteration} = 0; ${iteration} < ${count}; ${iteration}++)`;
    this.#block(head, this.#innermost.floor, count, () => {
      const carried = results.map((result) => ({ ...result, depth }));
      step({ kind: "integer", text: iteration, depth }, carried).forEach((next, i) => this.#assign(results[i], next));
    });
    return results;
  }

  /** `test ? other() : usual`, where what `other` writes runs only if it is needed. */
  branch(test: Value, usual: Value, other: () => Value): Value {
    const result = this.#mutable(usual);
    this.#block(`if (${test.text})`, this.#blocks.length, 1, () => this.#assign(result, other()));
    return result;
  }

  /** The whole function. */
  finish(name: string, parameters: readonly string[], result: Value | undefined): string {
    const integers = this.#integers;
    const lines = [
      ...(integers.length === 0
        ? []
        : [`let ${integers.map((n) => `${n} = ${this.dialect.integerSeed}`).join(", ")};`]),
      ...(integers.length === 0 ? [] : [`${integers.map((n) => `${n}++;`).join(" ")} // makes them int32`]),
      ...this.#innermost.lines,
      ...(result ? [`return ${result.text};`] : []),
    ];
    return `function ${name}(${parameters.join(", ")}) {\n${lines.map((line) => `  ${line}\n`).join("")}}`;
  }

  get #innermost(): Block {
    return this.#blocks[this.#blocks.length - 1];
  }

  #nativeHelper(name: NativeName): Helper {
    const [parameters, result = "float"] = NATIVE_SIGNATURES[name];
    return { name, source: this.dialect.natives[name]!, isNative: true, parameters, result };
  }

  #isSeeded(kind: Kind): boolean {
    return kind === "integer" && this.dialect.integerSeed !== undefined;
  }

  #variable(kind: Kind, depth: number): Value {
    const text = `${PREFIXES[kind]}${this.#count++}`;
    if (this.#isSeeded(kind)) this.#integers.push(text);
    return { kind, text, depth };
  }

  /** The cpu mode computes in doubles, so there each result is cut down to its 32 bits. */
  #declaration(keyword: "const" | "let", { kind, text: name }: Value, text: string): string {
    if (this.#isSeeded(kind)) return `${name} = ${text};`;
    if (this.dialect.mode !== "cpu" || kind === "mask") return `${keyword} ${name} = ${text};`;
    return `${keyword} ${name} = ${kind === "float" ? `Math.fround(${text})` : `(${text}) | 0`};`;
  }

  #mutable(initial: Value): Value {
    const variable = this.#variable(initial.kind, this.#blocks.length - 1);
    const declaration = this.#declaration("let", variable, this.standalone(initial).text);
    this.#innermost.lines.push(declaration);
    return variable;
  }

  #assign(variable: Value, value: Value): void {
    const { text } = this.standalone(value);
    this.#innermost.lines.push(`${variable.text} = ${text};`);
  }

  #block(head: string, floor: number, count: number, write: () => void): void {
    const lines: string[] = [];
    this.#blocks.push({ lines, known: new Map(), floor, repeats: count * this.#innermost.repeats });
    write();
    this.#blocks.pop();
    this.#innermost.lines.push(`${head} {`, ...lines.map((line) => `  ${line}`), "}");
  }
}
