/** Prints functions as C. Their text holds only numbers and names of ours, so nothing of a user's can reach a compiler. */
import type { FunctionBuilder, Statement, Value } from "../../cpu/code/function.js";
import type { ValueType } from "../../cpu/code/operations.js";
import { CACHE_LINE } from "../../cpu/processor.js";
import { digestOf } from "../digest.js";
import { formsFor, PRELUDE } from "./expressions.js";
import { FLOAT_VIEWS, type Isa, type Shape } from "./isa.js";

/** A C function, which is named by a digest of its text, and so of the names of those that it calls. */
export interface Definition {
  readonly name: string;
  readonly text: string;
  readonly callees: readonly Definition[];
}

const nameOf = (value: Value): string => (typeof value === "number" ? `${value}L` : `v${value.index}`);

const ARITHMETIC = /^f(32|64)\.(add|sub|mul|div|madd)$/;

/**
 * The locals that are declared as floats: the results of arithmetic, and the variables that hold them. An accumulator
 * that had to be viewed as floats in each iteration would cost GCC a second register and two moves.
 */
function floatViews(statements: readonly Statement[]): ReadonlyMap<Value, string> {
  const views = new Map<Value, string>();
  for (const { name, operands, result } of statements) {
    if (ARITHMETIC.test(name)) views.set(result!, FLOAT_VIEWS[name.slice(0, 3) as Shape]);
    if (name === "set" && views.has(operands[1])) views.set(operands[0], views.get(operands[1])!);
  }
  for (const { name, operands, result } of statements) {
    if (name === "copy" && views.has(operands[0]) && !views.has(result!)) views.set(result!, views.get(operands[0])!);
  }
  return views;
}

function named(head: string, rest: string, callees: readonly Definition[]): Definition {
  const name = `k${digestOf(head + rest)}`;
  return { name, text: `${head} ${name}${rest}`, callees };
}

const HELPER = "static __attribute__((noinline))";

/** Copies whole cache lines past the caches, and the ragged ends as usual. */
function streamFor({ lanes, stream }: Isa): Definition {
  const vectorAt = (start: string): string => `*(V${4 * lanes} *)(${start} + at)`;
  const rest = `(long to, long from, long bytes) {
  long gap = -to & ${CACHE_LINE - 1}, at = gap < bytes ? gap : bytes, end = bytes - (bytes - at) % ${CACHE_LINE};
  __builtin_memcpy((char *)to, (char *)from, at);
  for (; at < end; at += ${4 * lanes}) ${stream!.store(vectorAt("to"), vectorAt("from"))};
  __builtin_memcpy((char *)to + at, (char *)from + at, bytes - at);
  ${stream!.fence};
}`;
  return named(`${HELPER} void`, rest, []);
}

export class Printer {
  readonly #isa: Isa;
  readonly #forms = new Map<number, ReturnType<typeof formsFor>>();
  readonly #helpers = new WeakMap<FunctionBuilder, Definition>();

  constructor(isa: Isa) {
    this.#isa = isa;
  }

  /** As the runtime calls it: with a tile, its scratch, and the other parameters in an array. */
  entry(fn: FunctionBuilder): Definition {
    const unpacked = fn.params.slice(2).map((param, i) => `long ${nameOf(param)} = rest[${i}];`);
    return this.#define(fn, "void", "long v0, long v1, const long *rest", unpacked);
  }

  /** A translation unit that defines these. */
  unit(entries: readonly Definition[]): string {
    const texts = new Map<string, string>();
    const add = ({ name, text, callees }: Definition): void => {
      callees.forEach(add);
      texts.set(name, text);
    };
    entries.forEach(add);
    return [PRELUDE, this.#isa.prelude, ...texts.values()].join("\n");
  }

  #helper(fn: FunctionBuilder): Definition {
    if (!this.#helpers.has(fn)) {
      const typeName = (type: ValueType): string => (type === "int" ? "long" : `V${4 * fn.lanes}`);
      const params = fn.params.map((param) => `${typeName(param.type)} ${nameOf(param)}`).join(", ");
      const head = `${HELPER} ${fn.result ? typeName(fn.result) : "void"}`;
      this.#helpers.set(fn, this.#define(fn, head, params, []));
    }
    return this.#helpers.get(fn)!;
  }

  #define(fn: FunctionBuilder, head: string, params: string, opening: readonly string[]): Definition {
    const callees = new Set<Definition>();
    const lines = [`VIEWS(${4 * fn.lanes});`, ...opening];
    const statements = fn.statements();
    const views = floatViews(statements);
    const asBits = (value: Value): string => (views.has(value) ? `((V)${nameOf(value)})` : nameOf(value));
    let indent = "";
    for (const statement of statements) {
      const { name, operands, result } = statement;
      if (name === "else" || name === "end" || name === "end_loop_if") indent = indent.slice(2);
      const code = this.#code(fn, statement, operands.map(asBits), callees);
      const target = name === "set" ? operands[0] : result;
      if (target === undefined) {
        lines.push(indent + code + (/[{}]$/.test(code) ? "" : ";"));
      } else {
        const view = views.get(target);
        const type = result ? `${view ?? (result.type === "int" ? "long" : "V")} ` : "";
        lines.push(`${indent}${type}${nameOf(target)} = ${view ? `(${view})(${code})` : code};`);
      }
      if (name === "if" || name === "else" || name === "loop") indent += "  ";
    }
    // A cast to V that is at once undone is left out.
    const body = lines.join("\n  ").replace(/(\([FD]\))\(\(V\)(v\d+)\)/g, "$1$2");
    return named(head, `(${params}) {\n  ${body}\n}`, [...callees]);
  }

  #code(
    { lanes }: FunctionBuilder,
    statement: Statement,
    operands: readonly string[],
    callees: Set<Definition>,
  ): string {
    const { name, immediates, callee } = statement;
    const [a, b] = operands;
    switch (name) {
      case "copy":
        return a;
      case "set":
        return b;
      case "call": {
        const helper = callee === "stream" ? streamFor(this.#isa) : this.#helper(callee as FunctionBuilder);
        callees.add(helper);
        return `${helper.name}(${operands.join(", ")})`;
      }
      case "prefetch":
        return `__builtin_prefetch((char *)(${a} + ${immediates[0]}L))`;
      case "return":
        return `return ${a}`;
      case "if":
        return `if (${immediates[0] ? `__builtin_expect(${a}, 0)` : a}) {`;
      case "else":
        return "} else {";
      case "end":
        return "}";
      case "loop":
        return "for (;;) {";
      case "exit_if":
        return `if (${a}) break`;
      case "end_loop_if":
        return `  if (!${a}) break; }`;
      default:
        if (!this.#forms.has(lanes)) this.#forms.set(lanes, formsFor(this.#isa, lanes));
        return this.#forms.get(lanes)![name](operands, immediates);
    }
  }
}
