/** Loops and branches as calls of `scan`, `foriLoop`, `whileLoop` and `cond`. */
import type { Graph, Node, Variable } from "../../core/graph.js";
import { condOperands, loopOperands, loopResults, type Control } from "../../core/parts.js";
import type { Op } from "../../core/primitive.js";
import type { VariableMap } from "../../core/variable-map.js";
import type { Block } from "./block.js";
import type { Names } from "./names.js";
import { call, list, options, strong, type Term } from "./term.js";

export interface Surroundings {
  readonly names: Names;
  /** What `firstIndexOf` gives. */
  readonly firstIndex: number | undefined;
  readonly print: (graph: Graph, inputs: readonly Term[]) => Block;
}

/** The pattern that takes a call's results apart, and the call. */
type Printed = readonly [pattern: string, text: string];

export type Producers = VariableMap<Node>;

/** Where a node is a scan that `foriLoop` can say, as it stacks nothing and reads at most a run of integers: the first. */
export function firstIndexOf({ op, inputs, outputs }: Node, producers: Producers): number | undefined {
  if (op.name !== "scan" || op.reverse || outputs.length > op.carries) return undefined;
  const [rows, ...others] = loopOperands(op, inputs).rows.map((xs) => producers.get(xs) ?? null);
  if (rows === undefined || (others.length === 0 && rows?.op.name === "iota")) return 0;
  if (others.length > 0 || rows?.op.name !== "elementwise" || rows.op.fn !== "add") return undefined;
  const [run, offset] = rows.inputs.map((input) => producers.get(input)?.op);
  return run?.name === "iota" && offset?.name === "literal" && offset.value + op.length < 2 ** 31
    ? offset.value
    : undefined;
}

/** Values as one tree. */
const packed = (terms: readonly Term[]): string =>
  terms.length === 1 ? strong(terms[0]) : terms.length === 0 ? "null" : list(terms.map(strong));

const patternOf = (terms: readonly Term[], names: Names): string =>
  terms.length > 0 ? packed(terms) : names.claim("_");

const parameters = (names: Names, stem: string, variables: readonly Variable[]): Term[] =>
  variables.map((type) => ({ text: names.claim(stem), type }));

function arrow(patterns: readonly string[], { statements, results }: Block, result = packed(results)): string {
  const head = `(${patterns.join(", ")}) =>`;
  if (statements.length === 0) return `${head} ${result}`;
  return [`${head} {`, ...[...statements, `return ${result};`].map((line) => `  ${line}`), "}"].join("\n");
}

function scanCall(op: Op<"scan">, operands: readonly Term[], results: readonly Term[], around: Surroundings): Printed {
  const { body, length, reverse } = op;
  const { names, firstIndex, print } = around;
  const { consts: outer, carry: init, rows: xs } = loopOperands(op, operands);
  const { carry: carryTypes, rows: rowTypes } = loopOperands(op, body.inputs);
  const { carry: last, rows: ys } = loopResults(op, results);

  const carry = parameters(names, "carry", carryTypes);
  if (firstIndex !== undefined) {
    const index = names.claim("i");
    const block = print(body, [...outer, ...carry, ...rowTypes.map((type) => ({ text: index, type }))]);
    return [
      packed(last),
      call(
        "foriLoop",
        String(firstIndex),
        String(firstIndex + length),
        arrow([index, packed(carry)], block),
        packed(init),
      ),
    ];
  }
  const row = parameters(names, "row", rowTypes);
  const block = print(body, [...outer, ...carry, ...row]);
  const step = arrow(
    row.length > 0 ? [patternOf(carry, names), packed(row)] : [patternOf(carry, names)],
    block,
    list(Object.values(loopResults(op, block.results)).map(packed)),
  );
  const settings = options({ length: xs.length > 0 ? undefined : length, reverse: reverse ? "true" : undefined });
  const pattern = list([last.length > 0 ? packed(last) : "", ...(ys.length > 0 ? [packed(ys)] : [])]);
  return [pattern, call("scan", step, packed(init), packed(xs), settings)];
}

export function controlCall(
  op: Control,
  operands: readonly Term[],
  results: readonly Term[],
  around: Surroundings,
): Printed {
  const { names, print } = around;
  switch (op.name) {
    case "scan":
      return scanCall(op, operands, results, around);
    case "while": {
      const { consts: outer, carry: init } = loopOperands(op, operands);
      const carry = parameters(names, "carry", loopOperands(op, op.body.inputs).carry);
      const [test, body] = [op.test, op.body].map((graph) =>
        arrow([packed(carry)], print(graph, [...outer, ...carry])),
      );
      return [packed(results), call("whileLoop", test, body, packed(init), options({ maxSteps: op.maxSteps }))];
    }
    case "cond": {
      const { args, index } = condOperands(operands);
      const branches = op.branches.map((graph) => arrow([], print(graph, args)));
      const isFlag = index.type.dtype === "bool";
      return [
        packed(results),
        isFlag ? call("cond", index.text, ...branches.toReversed()) : call("switchOn", index.text, list(branches)),
      ];
    }
    case "checkpoint":
      return [packed(results), `${call("checkpoint", arrow([], print(op.body, operands)))}()`];
  }
}
