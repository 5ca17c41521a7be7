/** Follows a NaN or an infinity in a result back to where it was made. */
import { broadcastOffsets } from "../../backends/reference/layout.js";
import { hostArray } from "../../backends/reference/primitives.js";
import { isFloat } from "../../core/dtype.js";
import { TraceError } from "../../core/errors.js";
import { Graph } from "../../core/graph.js";
import { countOf, drop, keep, merge, runsOf } from "../../core/mask.js";
import { recordingOrigins } from "../../core/origin.js";
import { titleOf } from "../../core/primitive.js";
import { leafPaths } from "../../core/tree.js";
import { checkFunction, valuesOf } from "../../transforms/api/boundary.js";
import { traceExample } from "../../transforms/api/inspect.js";
import { forDerivatives } from "../../transforms/custom-rules.js";
import type { Traceable } from "../../transforms/types/function.js";
import { checkCall, refuseEmptyResult, showValue } from "../failure.js";
import { pullbackGraph } from "../grads/derivative.js";
import { indexAt, showPlace } from "../leaves.js";
import { culpritOf } from "./culprit.js";
import { firstBeginning } from "./marks.js";
import { toHost, type HostArray, type Run } from "./replay.js";

/** Where a NaN or an infinity comes from. */
export interface NonFinite {
  /** Whether it arose in computing a value or a derivative, or was in an array that the function was given. */
  readonly pass: "forward" | "backward" | "input";
  /** The operation that made it or whose derivative did, or else the path to the array that held it. */
  readonly operation: string;
  /** `file:line:column` of the call in the user's code. */
  readonly location: string | undefined;
  readonly value: number;
  /** Its index in that operation's result. */
  readonly index: readonly number[];
  readonly message: string;
}

const CALLER = "findNonFinite";

function describeRun({ node, operands, results: [result] }: Run, offset: number, isBackward: boolean): NonFinite {
  const { op, origin } = node;
  const { operation, location } = culpritOf(node);
  const [value, index] = [result.elements[offset], indexAt(result.shape, offset)];
  const show = ({ shape, elements }: HostArray): string =>
    showValue(elements[broadcastOffsets(shape, result.shape)[offset]], 7);
  const step = op.name === "elementwise" ? `${op.fn}(${operands.map(show).join(", ")})` : titleOf(op);
  const inRule = operation === "call";
  const pass = isBackward || inRule || (origin && origin.role !== "value") ? "backward" : "forward";
  const subject = inRule ? "a custom rule" : pass === "backward" ? `the derivative of ${operation}` : operation;
  const place = showPlace({ path: `${step} gives ${value}`, index });
  const message = `${subject}${location ? `, called at ${location}` : ""}: ${place}`;
  return { pass, operation, location, value, index, message };
}

function describeInput(input: HostArray, offset: number, path: string): NonFinite {
  const [value, index] = [input.elements[offset], indexAt(input.shape, offset)];
  const message = `${showPlace({ path, index })} is already ${value}`;
  return { pass: "input", operation: path, location: undefined, value, index, message };
}

function search(graph: Graph, args: readonly HostArray[], paths: string[], isBackward: boolean): NonFinite | undefined {
  const found = firstBeginning(graph, args);
  if (!found) return undefined;
  const { source, offset } = found;
  return "argument" in source
    ? describeInput(args[source.argument], offset, paths[source.argument])
    : describeRun(source, offset, isBackward);
}

/** The graph of the gradient of the sum of the float outputs, by the float arguments, if there is a reverse mode. */
function gradientGraph(graph: Graph, captured: number): Graph | undefined {
  const outputs = graph.outputs.filter(({ dtype }) => isFloat(dtype));
  const varies = graph.inputs.map(({ dtype }, i) => i >= captured && isFloat(dtype));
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
 * the line that called it. Gives `undefined` if there is none. Arrays on an asynchronous device must be `ready()`.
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
    const cotangents = gradient.inputs.slice(inputs.length).map((type) => hostArray(type));
    for (const { elements } of cotangents) elements.fill(1);
    return search(gradient, [...inputs, ...cotangents], paths, true);
  };
}
