/** Follows a NaN or an infinity in a result back to where it was made. */
import { legalise } from "../../compiler/legalise/index.js";
import { hasTangent, isComplex, partsIn } from "../../core/dtype.js";
import { TraceError } from "../../core/errors.js";
import { allNodes, Graph } from "../../core/graph.js";
import { countOf, drop, keep, merge, runsOf } from "../../core/mask.js";
import { recordingOrigins } from "../../core/origin.js";
import { pairedType } from "../../core/pairs.js";
import { prune } from "../../core/prune.js";
import { leafPaths } from "../../core/tree.js";
import { checkFunction, valuesOf } from "../../transforms/api/boundary.js";
import { traceExample } from "../../transforms/api/inspect.js";
import { forDerivatives } from "../../transforms/custom-rules.js";
import type { Traceable } from "../../transforms/types/function.js";
import { checkCall, refuseEmptyResult } from "../failure.js";
import { pullbackGraph } from "../grads/derivative.js";
import { firstBeginning } from "./beginning.js";
import { firstPole } from "./poles.js";
import { toHost, zerosOnHost, type HostArray } from "./replay.js";
import { describeBeginning, describeInput, describePole, type NonFinite } from "./report.js";

const CALLER = "findNonFinite";

/** Complex arrays are followed a part at a time. */
function search(
  given: Graph,
  arrays: readonly HostArray[],
  paths: string[],
  isBackward: boolean,
): NonFinite | undefined {
  const holdsComplex = [given.inputs, ...allNodes(given).map(({ outputs }) => outputs)]
    .flat()
    .some(({ dtype }) => isComplex(dtype));
  const graph = holdsComplex ? recordingOrigins(() => legalise(given)) : given;
  const args = arrays.map((array) => ({ ...array, ...pairedType(array) }));
  const beginning = firstBeginning(graph, args);
  if (beginning) {
    const { source, offset } = beginning;
    if (typeof source === "number") return describeInput(args[source], offset, paths[source]);
    return describeBeginning({ source, offset }, isBackward);
  }
  const mayAbsorb = allNodes(graph).some(({ op }) => op.name === "elementwise" && op.fn === "absorb");
  const pole = mayAbsorb ? firstPole(graph, args) : undefined;
  return pole && describePole(pole);
}

/** The graph of the gradient of the sum of the float outputs, by the float arguments, if there is a reverse mode. */
function gradientGraph(graph: Graph, captured: number): Graph | undefined {
  const outputs = graph.outputs.filter(({ dtype }) => hasTangent(dtype));
  const varies = graph.inputs.map(({ dtype }, i) => i >= captured && hasTangent(dtype));
  const fixed = drop(graph.inputs, varies);
  try {
    const reordered = new Graph([...fixed, ...keep(graph.inputs, varies)], graph.nodes, outputs);
    const both = recordingOrigins(() => pullbackGraph(reordered, fixed.length));
    const [held, varied, cotangents] = runsOf(both.inputs, fixed.length, countOf(varies));
    return new Graph([...merge(varies, varied, held), ...cotangents], both.nodes, both.outputs.slice(outputs.length));
  } catch (error) {
    if (error instanceof TraceError) return undefined;
    throw error;
  }
}

/**
 * Names the first operation to make a NaN or an infinity that reaches the result of `f`, or else its gradient, with
 * the line that called it. It also reports an infinite slope that a computed zero has hidden. Gives `undefined` if there
 * is none. Arrays on an asynchronous device must be `ready()`.
 * @example findNonFinite((x) => sum(sqrt(x)))(array([4, 0]))?.pass; // "backward"
 */
export function findNonFinite(fn: Traceable): (...args: unknown[]) => NonFinite | undefined {
  checkFunction(CALLER, fn);
  return (...args) => {
    const f = checkCall(CALLER, fn, args);
    const [call, { graph, captured }] = recordingOrigins(() => forDerivatives(1, () => traceExample(CALLER, f, args)));
    refuseEmptyResult(CALLER, graph.outputs);
    const inputs = [...captured, ...valuesOf(call)].map((value) => toHost(CALLER, value));
    const paths = [...captured.map(() => "an array that the function closes over"), ...leafPaths(call.def, "args")];
    const forward = search(graph, inputs, paths, false);
    const gradient = forward ? undefined : gradientGraph(graph, captured.length);
    if (!gradient) return forward;
    const cotangents = gradient.inputs.slice(inputs.length).map(zerosOnHost);
    for (const { dtype, elements } of cotangents)
      for (let i = 0; i < elements.length; i += partsIn(dtype)) elements[i] = 1;
    return search(prune(gradient), [...inputs, ...cotangents], paths, true);
  };
}
