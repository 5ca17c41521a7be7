/** Turns a graph's constants into inputs, so that one compiled program serves for all their values. */
import { allNodes, producersOf, type Graph } from "../../core/graph.js";
import { graphKey, opKey } from "../../core/graph-text.js";
import { subgraphsOf, type Op } from "../../core/primitive.js";
import { keep, type Mask } from "../../core/prune.js";
import { showType, type ArrayType } from "../../core/shape.js";
import { bind, buildGraph, interpret, type Value } from "../../core/trace.js";
import { resultTypes } from "../../core/typing.js";
import { bindWithExtra } from "../nesting.js";

export type Constant = Op<"literal" | "constant">;

/** A graph's structure, apart from the values of its constants. */
export interface Outline {
  readonly key: string;
  /** In the order of a walk through the graph. */
  readonly constants: readonly Constant[];
  /** Literals that count as structure: small whole exponents, which are multiplied out. */
  readonly fixed: ReadonlySet<Op>;
}

function smallExponents(graph: Graph): Op[] {
  const powers = graph.nodes.filter(({ op }) => op.name === "elementwise" && op.fn === "pow");
  const producers = powers.length > 0 ? producersOf(graph) : undefined;
  return powers
    .flatMap(({ inputs }) => producers?.get(inputs[1])?.op ?? [])
    .filter((op) => op.name === "literal" && Number.isInteger(op.value) && Math.abs(op.value) <= 8);
}

const isConstant = (op: Op, fixed: ReadonlySet<Op>): op is Constant =>
  op.name === "constant" || (op.name === "literal" && !fixed.has(op));
const typeOf = (op: Constant): ArrayType => resultTypes(op, [])[0];

export function outlineOf(graph: Graph): Outline {
  const ops = allNodes(graph).map(({ op }) => op);
  const fixed = new Set([graph, ...ops.flatMap(subgraphsOf)].flatMap(smallExponents));
  const key = graphKey(graph, (op) => (isConstant(op, fixed) ? `${op.name} ${showType(typeOf(op))}` : opKey(op)));
  return { key, constants: ops.filter((op) => isConstant(op, fixed)), fixed };
}

/** The graph with the `lifted` constants as its leading inputs. */
export function liftConstants(graph: Graph, { constants, fixed }: Outline, lifted: Mask): Graph {
  const types = keep(constants, lifted).map(typeOf);
  if (types.length === 0) return graph;
  let [seen, taken] = [0, 0];
  const run = (inner: Graph, extra: readonly Value[], inputs: readonly Value[]): Value[] =>
    interpret(inner, inputs, ({ op }, operands) => {
      if (isConstant(op, fixed) && lifted[seen++]) return [extra[taken++]];
      return subgraphsOf(op).length > 0 ? bindWithExtra(op, extra, operands, run) : bind(op, operands);
    });
  return buildGraph([...types, ...graph.inputs], (all) =>
    run(graph, all.slice(0, types.length), all.slice(types.length)),
  );
}
