/** Legalisation: the last rewrite before a backend sees a graph, of the dtypes that it lacks into those that it has. */
import { TRAITS } from "../../core/dtype.js";
import { perGraph, type Graph, type Variable } from "../../core/graph.js";
import { subgraphsOf } from "../../core/primitive.js";
import { prune } from "../../core/prune.js";
import { withoutComplex } from "./complex.js";
import { withoutNarrowArithmetic } from "./narrow.js";

const holdsOthers = (variables: readonly Variable[]): boolean =>
  variables.some(({ dtype }) => TRAITS[dtype].compute !== dtype);

/** A graph that takes and gives the same memory, and computes only in dtypes that every backend has. */
export const legalise: (graph: Graph) => Graph = perGraph((graph) => {
  const isLegal =
    !holdsOthers(graph.inputs) &&
    graph.nodes.every(
      ({ op, outputs }) => !holdsOthers(outputs) && subgraphsOf(op).every((inner) => legalise(inner) === inner),
    );
  return isLegal ? graph : prune(withoutNarrowArithmetic(withoutComplex(graph, legalise)));
});
