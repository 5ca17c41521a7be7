/** Turns a graph's constants into inputs, so that one compiled program serves for all their values. */
import { rebind } from "../core/control.js";
import { producersOf, searchFor, type Graph } from "../core/graph.js";
import { graphKey } from "../core/graph-text.js";
import { keep, runsOf, type Mask } from "../core/mask.js";
import { definitionOf, type Op } from "../core/primitive.js";
import { showType, type ArrayType } from "../core/shape.js";
import { buildGraph, interpret, traceClosure, type Closure, type Value } from "../core/trace.js";
import { resultTypes } from "../core/typing.js";

export type Constant = Op<"literal" | "constant">;

/** A graph's structure, apart from the values of its constants. */
export interface Outline {
  readonly key: string;
  /** In the order of a walk through the graph. */
  readonly constants: readonly Constant[];
  /** Literals that count as structure: small integer exponents, which are multiplied out. */
  readonly fixed: ReadonlySet<Op>;
}

/** Lowering multiplies out no greater exponent, so a greater one need not count as structure. */
const MOST_MULTIPLIED = 8;

const FOLDED = new Set<Op["name"]>(["elementwise", "convert", "broadcast", "reshape"]);

function smallExponents(graph: Graph): Op[] {
  const powers = graph.nodes.filter(({ op }) => op.name === "elementwise" && op.fn === "pow");
  const producers = powers.length > 0 ? producersOf(graph) : undefined;
  // An exponent may be folded from several literals. The set grows as it is walked.
  const sources = new Set(powers.map(({ inputs }) => producers?.get(inputs[1])));
  for (const node of sources) {
    if (node && FOLDED.has(node.op.name)) for (const input of node.inputs) sources.add(producers?.get(input));
  }
  const own = [...sources]
    .flatMap((node) => node?.op ?? [])
    .filter((op) => op.name === "literal" && Number.isInteger(op.value) && Math.abs(op.value) <= MOST_MULTIPLIED);
  return [...own, ...graph.nodes.flatMap(({ op }) => definitionOf(op)).flatMap(smallExponents)];
}

const isConstant = (op: Op, fixed: ReadonlySet<Op>): op is Constant =>
  op.name === "constant" || (op.name === "literal" && !fixed.has(op));
const typeOf = (op: Constant): ArrayType => resultTypes(op, [])[0];

export function outlineOf(graph: Graph): Outline {
  const [fixed, constants]: [Set<Op>, Constant[]] = [new Set(smallExponents(graph)), []];
  const key = graphKey(graph, (op) => {
    if (!isConstant(op, fixed)) return undefined;
    constants.push(op);
    return op.name === "literal" ? op.dtype : showType(op.tensor);
  });
  return { key, constants, fixed };
}

/** Copies a graph into the open trace, with the operations that `replace` gives a value for left out, at any depth. */
function inlineReplacing(graph: Graph, args: readonly Value[], replace: (op: Op) => Value | undefined): Value[] {
  const run = (inner: Graph, inputs: readonly Value[]): Value[] =>
    interpret(inner, inputs, ({ op }, operands) => {
      const value = replace(op);
      return value ? [value] : rebind(op, operands, run);
    });
  return run(graph, args);
}

/** The graph with the `lifted` constants as its leading inputs. */
export function liftConstants(graph: Graph, { constants, fixed }: Outline, lifted: Mask): Graph {
  const types = keep(constants, lifted).map(typeOf);
  if (types.length === 0) return graph;
  return buildGraph([...types, ...graph.inputs], (inputs) => {
    const [values, args] = runsOf(inputs, types.length);
    let [seen, taken] = [0, 0];
    return inlineReplacing(graph, args, (op) =>
      isConstant(op, fixed) && lifted[seen++] ? values[taken++] : undefined,
    );
  });
}

const holdsArray = searchFor(({ name }) => name === "constant");

/** The graph with the arrays that inlined library functions hold as its leading inputs. */
export function liftArrays(graph: Graph): Closure {
  if (!graph.nodes.some(({ op }) => holdsArray(op))) return { graph, captured: [] };
  return traceClosure(graph.inputs, (inputs) =>
    inlineReplacing(graph, inputs, (op) => (op.name === "constant" ? op.tensor : undefined)),
  );
}
