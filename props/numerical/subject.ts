/** A user's function at some arguments, as a float64 graph from one vector to another. */
import { backendNamed } from "../../core/backend.js";
import { hasTangent, TRAITS } from "../../core/dtype.js";
import { allNodes, type Graph, type Node } from "../../core/graph.js";
import { drop, keep, merge, runsOf } from "../../core/mask.js";
import { FRACTION } from "../../core/operand.js";
import { fromPairs, pairedType, toPairs } from "../../core/pairs.js";
import { subgraphsOf } from "../../core/primitive.js";
import { range, sizeOf, type ArrayType } from "../../core/shape.js";
import type { Tensor } from "../../core/tensor.js";
import { buildGraph, expectTensor } from "../../core/trace.js";
import { leafPaths } from "../../core/tree.js";

import { checkArgnums, positionsIn, type Argnums } from "../../transforms/api/arguments.js";
import { flattenArrays, invoke, rebuild, traceTrees, valuesOf } from "../../transforms/api/boundary.js";
import type { TreeFunction, TreeType } from "../../transforms/api/boundary.js";
import { hasCustomRules } from "../../transforms/custom-rules.js";
import { CALL, compileProgram } from "../../transforms/stage/stage.js";
import { refuseTracing } from "../failure.js";
import { joined, type Leaf } from "../leaves.js";
import { inlineWide, wideType } from "./widen.js";

export interface Subject {
  /** From the fixed values and then the inputs, to the outputs. */
  readonly graph: Graph;
  readonly fixed: readonly Tensor[];
  readonly inputs: readonly Leaf[];
  readonly outputs: readonly Leaf[];
  /** Whether a custom rule has a part in it, or in its derivative. */
  readonly hasRules: boolean;
}

export interface TracedSubject extends Subject {
  /** The inputs' values, in their own dtypes. */
  readonly given: readonly Tensor[];
  readonly result: TreeType;
  /** Whether any of it is written in float32, and so has constants that are only that accurate. */
  readonly isSingle: boolean;
}

/**
 * The inputs are the float leaves of the arguments at `argnums`, and the outputs are those of the result. A complex leaf
 * counts as a real one with a last axis of 2.
 */
export function traceSubject(
  caller: string,
  f: TreeFunction,
  args: readonly unknown[],
  argnums: Argnums = range(args.length),
  retype = (type: ArrayType): ArrayType => type,
): TracedSubject {
  refuseTracing(caller);
  const positions = positionsIn(caller, "argnums", checkArgnums(caller, "argnums", argnums), args.length);
  const parts = positions.map((position) => flattenArrays(caller, `args[${position}]`, args[position]));
  const leaves = parts
    .flatMap((part) => part.leaves)
    .map((leaf) => ({ ...retype(leaf), weakness: leaf.weakness && FRACTION }));
  const { graph, captured, result } = traceTrees(caller, leaves, (inputs) => {
    const trees = rebuild(
      { def: { kind: "list", children: parts.map(({ def }) => def) }, leaves },
      inputs,
    ) as unknown[];
    const all = args.map((arg, position) => (positions.includes(position) ? trees[positions.indexOf(position)] : arg));
    return invoke(caller, f, all);
  });

  const [varies, counts] = [leaves, result.leaves].map((types) => types.map(({ dtype }) => hasTangent(dtype)));
  const values = parts.flatMap(valuesOf).map((value) => expectTensor(value, caller));
  const fixed = [...captured.map((value) => expectTensor(value, caller)), ...drop(values, varies)];
  const given = keep(values, varies);
  const paths = parts.flatMap(({ def }, i) => leafPaths(def, `args[${positions[i]}]`));
  const named = (names: readonly string[], types: TreeType["leaves"]): Leaf[] =>
    names.map((path, i) => ({ path, shape: pairedType(types[i]).shape }));
  return {
    graph: buildGraph([...fixed, ...given.map(wideType).map(pairedType)], (inputs) => {
      const [outer, held, varied] = runsOf(inputs, captured.length, fixed.length - captured.length);
      const points = varied.map((pairs, i) => fromPairs(pairs, given[i]));
      return keep(inlineWide(graph, [...outer, ...merge(varies, points, held)]), counts).map(toPairs);
    }),
    fixed,
    given,
    result,
    inputs: keep(named(paths, leaves), varies),
    outputs: keep(named(leafPaths(result.def, "result"), result.leaves), counts),
    hasRules: hasCustomRules(graph),
    isSingle: allNodes(graph).some(({ outputs }) => outputs.some(({ dtype }) => TRAITS[dtype].compute === "float32")),
  };
}

/** Up to this many element operations, interpreting a graph a few dozen times costs less than compiling it. */
const MOST_INTERPRETED_WORK = 20_000;
const WORK_PER_NODE = 20;
const TYPICAL_WHILE_STEPS = 10;

function workOf({ op, inputs, outputs }: Node): number {
  const steps = op.name === "scan" ? op.length : op.name === "while" ? TYPICAL_WHILE_STEPS : 1;
  const own = [...inputs, ...outputs].reduce((most, { shape }) => Math.max(most, sizeOf(shape)), WORK_PER_NODE);
  return subgraphsOf(op).reduce((total, inner) => total + steps * totalWork(inner), own);
}

function totalWork({ nodes }: Graph): number {
  return nodes.reduce((total, node) => total + workOf(node), 0);
}

/** A float64 graph as a function on the CPU, whatever the default backend is. It gives its outputs as one vector. */
export function evaluator(graph: Graph): (args: readonly Tensor[]) => Float64Array {
  const backend = backendNamed("props", totalWork(graph) > MOST_INTERPRETED_WORK ? "wasm" : "reference");
  const { run } = compileProgram({ graph, captured: [] }, graph.inputs, CALL, backend);
  return (args) => joined("props", run(args));
}
