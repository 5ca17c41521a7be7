/** Reads the doc comment of every public export. This uses TypeScript 5, whose compiler can be called as a library. */
import { relative, sep } from "node:path";
import ts from "typescript-5";
import type { Documented, Field } from "../../repl/reference.js";

const ENTRIES = {
  cotangent: "index.ts",
  "cotangent/fp": "fp.ts",
  "cotangent/props": "props/index.ts",
  "cotangent/props/vitest": "props/vitest.ts",
};

/** The heading for each export of the main entry point, by the first pattern that its file matches. */
const GROUPS: readonly (readonly [heading: string, file: RegExp])[] = [
  ["Arrays", /core\/(ndarray|functions\/(array|create|ranges|assert))/],
  ["Elementwise", /functions\/(unary|binary|floating|select\.|compare)/],
  ["Complex numbers", /functions\/complex/],
  ["Reductions", /functions\/(reduce|running|order)/],
  ["Series and statistics", /functions\/(series|statistics|gaps)/],
  ["Indexing", /functions\/(gather|slice|window|segment|selection)/],
  ["Products", /functions\/(contract|einsum|products)/],
  ["Shapes", /functions\//],
  ["Loops and branches", /api\/(loops|cond|associative-scan)/],
  ["Inspection and export", /api\/inspect|print\/|^export\//],
  ["Transforms", /transforms\/|optim\/roots/],
  ["Backends", /backend/],
  ["Errors", /errors/],
];

/** This entry point has the names of the main one, and so is described once. */
const FLOAT64: Documented = {
  name: "float64",
  entry: "cotangent/float64",
  group: "cotangent/float64",
  usage: ['import * as float64 from "cotangent/float64"'],
  summary:
    "Every export of `cotangent`, with float64 wherever a dtype is left out and would be float32. " +
    "The arrays and transforms of the two are the same, and mix freely.",
  fields: [],
  examples: ['const { linspace } = await import("cotangent/float64");\nlinspace(0, 1, 5).dtype; // "float64"'],
};

const isOurs = (declaration: ts.Declaration): boolean => !declaration.getSourceFile().fileName.includes("node_modules");

function groupOf(symbol: ts.Symbol): string {
  const file = relative(".", symbol.declarations![0].getSourceFile().fileName).replaceAll(sep, "/");
  return (symbol.flags & ts.SymbolFlags.Value && GROUPS.find(([, pattern]) => pattern.test(file))?.[0]) || "Types";
}

/** Without the one that only a list's `map` passes. */
const parametersOf = ({ parameters }: ts.Signature): ts.Symbol[] => parameters.filter(({ name }) => name !== "mapped");

class Reader {
  readonly #checker: ts.TypeChecker;

  constructor(checker: ts.TypeChecker) {
    this.#checker = checker;
  }

  /** Those of a namespace are named with it, and stand under it. */
  exportsOf(module: ts.Symbol, entry: string, namespace?: string): Documented[] {
    return this.#checker.getExportsOfModule(module).flatMap((exported) => {
      const symbol = exported.flags & ts.SymbolFlags.Alias ? this.#checker.getAliasedSymbol(exported) : exported;
      const name = namespace ? `${namespace}.${exported.name}` : exported.name;
      if (symbol.flags & ts.SymbolFlags.ValueModule) return this.exportsOf(symbol, entry, name);
      const group = entry === "cotangent" ? (namespace ?? groupOf(symbol)) : entry;
      return { name, entry, group, ...this.#describe(symbol, name) };
    });
  }

  #summaryOf(symbol: ts.Symbol): string {
    return ts.displayPartsToString(symbol.getDocumentationComment(this.#checker)).replace(/(?<!\n)\n(?!\n)/g, " ");
  }

  #examplesOf(symbol: ts.Symbol): string[] {
    const tags = symbol.getJsDocTags(this.#checker).filter(({ name }) => name === "example");
    return tags.map(({ text }) => ts.displayPartsToString(text));
  }

  /** The public properties that this project declares, for a type or for what a type parameter extends. */
  #membersOf(type: ts.Type): ts.Symbol[] {
    const given = this.#checker.getNonNullableType(this.#checker.getBaseConstraintOfType(type) ?? type);
    const isIndexed = given.isUnion() && given.types.length === 2 && given.types[0].flags & ts.TypeFlags.Number;
    const plain = isIndexed ? given.types[1] : given;
    const isPublic = (member: ts.Symbol): boolean =>
      /^[a-z]/i.test(member.name) && !member.getJsDocTags().some(({ name }) => name === "internal");
    return this.#checker
      .getPropertiesOfType(plain)
      .filter((member) => member.declarations?.some(isOurs) && isPublic(member));
  }

  /**
   * The members of a trailing options object. Its type may be built on a type parameter, and then they are those of what
   * that extends: the whole type may also stand for the text of a fault, whose members are a string's.
   */
  #optionsOf(signature: ts.Signature): ts.Symbol[] {
    const [last, typeParameters = []] = [parametersOf(signature).at(-1), signature.typeParameters];
    if (!last || !/^(options|rules|placement)$/.test(last.name)) return [];
    const words: readonly string[] = last.valueDeclaration?.getText().match(/\w+/g) ?? [];
    const candidates = [
      ...typeParameters.filter(({ symbol }) => symbol.name === "O" && words.includes("O")),
      this.#checker.getTypeOfSymbol(last),
      ...typeParameters.filter(({ symbol }) => words.includes(symbol.name)),
    ];
    return candidates.map((type) => this.#membersOf(type)).find((members) => members.length > 0) ?? [];
  }

  #usageOf(name: string, signature: ts.Signature): string {
    const options = this.#optionsOf(signature);
    const parameters = parametersOf(signature).map((parameter, i, { length }) => {
      if (i === length - 1 && options.length > 0) return `{ ${options.map((option) => option.name).join(", ")} }`;
      const declaration = parameter.valueDeclaration as ts.ParameterDeclaration | undefined;
      const isOptional = declaration?.questionToken ?? declaration?.initializer;
      return `${declaration?.dotDotDotToken ? "..." : ""}${parameter.name}${isOptional ? "?" : ""}`;
    });
    return `${name}(${parameters.join(", ")})`;
  }

  #describe(symbol: ts.Symbol, name: string): Omit<Documented, "name" | "entry" | "group"> {
    const checker = this.#checker;
    const isType = symbol.flags & ts.SymbolFlags.Type;
    const signaturesOf = (callable: ts.Symbol): readonly ts.Signature[] =>
      checker.getTypeOfSymbol(callable).getCallSignatures();
    const signatures = isType ? [] : signaturesOf(symbol);
    const members = isType
      ? this.#membersOf(checker.getDeclaredTypeOfSymbol(symbol))
      : signatures.flatMap((s) => this.#optionsOf(s));
    const fields = members.flatMap((member): Field[] => {
      const [summary, method] = [this.#summaryOf(member), isType ? signaturesOf(member).at(-1) : undefined];
      return summary ? [{ name: method ? this.#usageOf(member.name, method) : member.name, summary }] : [];
    });
    const kind = symbol.flags & ts.SymbolFlags.Class ? "class " : isType ? "type " : "";
    return {
      usage: signatures.length > 0 ? [...new Set(signatures.map((s) => this.#usageOf(name, s)))] : [kind + name],
      summary: this.#summaryOf(symbol),
      fields: fields.filter((field, i) => fields.findIndex((other) => other.name === field.name) === i),
      examples: [symbol, ...members].flatMap((documented) => this.#examplesOf(documented)),
    };
  }
}

/** In the order of the reference: by entry point and heading, with types last, and then by name. */
export function collectReference(): Documented[] {
  const program = ts.createProgram(Object.values(ENTRIES), {
    module: ts.ModuleKind.NodeNext,
    target: ts.ScriptTarget.ES2023,
    lib: ["lib.es2023.d.ts"],
    types: [],
    strict: true,
  });
  const checker = program.getTypeChecker();
  return Object.entries(ENTRIES).flatMap(([entry, file]) => {
    const items = new Reader(checker).exportsOf(checker.getSymbolAtLocation(program.getSourceFile(file)!)!, entry);
    const namespaces = new Set(items.flatMap(({ name, group }) => (name.includes(".") ? group : [])));
    const order = [...GROUPS.map(([heading]) => heading), ...[...namespaces].sort(), "Types"];
    items.sort((a, b) => order.indexOf(a.group) - order.indexOf(b.group) || a.name.localeCompare(b.name, "en"));
    return entry === "cotangent" ? [...items, FLOAT64] : items;
  });
}
