/** Follows a NaN or an infinity in a result back to where it was made. */
import { broadcastOffsets } from "../../backends/reference/layout.js";
import { hostArray } from "../../backends/reference/primitives.js";
import { isFloat, type Elements } from "../../core/dtype.js";
import { TraceError } from "../../core/errors.js";
import { Graph } from "../../core/graph.js";
import { recordingOrigins } from "../../core/origin.js";
import { subgraphsOf, titleOf } from "../../core/primitive.js";
import { countOf, drop, keep, merge } from "../../core/prune.js";
import { leafPaths } from "../../core/tree.js";
import { checkFunction, valuesOf } from "../../transforms/api/boundary.js";
import { traceExample } from "../../transforms/api/inspect.js";
import { runsOf } from "../../transforms/nesting.js";
import type { Traceable } from "../../transforms/types/function.js";
import { checkCall, refuseEmptyResult, showValue } from "../failure.js";
import { pullbackGraph } from "../grads/derivative.js";
import { indexAt, showPlace } from "../leaves.js";
import { culpritOf } from "./culprit.js";
import { replay, toHost, type HostArray, type Run } from "./replay.js";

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

/** A finding, which is put into words only if it is the one that matters. */
interface Source {
  readonly time: number;
  readonly describe: () => NonFinite;
}

const CALLER = "findNonFinite";

const firstNonFinite = ({ elements }: HostArray): number => elements.findIndex((x) => !Number.isFinite(x));
const isSpoilt = (array: HostArray): boolean => isFloat(array.dtype) && firstNonFinite(array) >= 0;
const earliest = (sources: readonly (Source | undefined)[]): Source | undefined =>
  sources.reduce((a, b) => (a && (!b || a.time < b.time) ? a : b), undefined);

/** For each operand, the element of it that bears on an element of the result: its own, or else the worst. */
function contributions({ node, operands }: Run, { shape }: HostArray): ((offset: number) => number)[] {
  return operands.map((operand) => {
    const { elements } = operand;
    if (node.op.name !== "elementwise") {
      const worst = elements.some(Number.isNaN) ? NaN : (elements[firstNonFinite(operand)] ?? 0);
      return () => worst;
    }
    const offsets = broadcastOffsets(operand.shape, shape);
    return (offset) => elements[offsets[offset]];
  });
}

function describeRun(run: Run, result: HostArray, offset: number, isBackward: boolean): NonFinite {
  const { op, origin } = run.node;
  const { operation, location } = culpritOf(run.node);
  const [value, index] = [result.elements[offset], indexAt(result.shape, offset)];
  const operands = contributions(run, result).map((at) => showValue(at(offset), 7));
  const step = op.name === "elementwise" ? `${op.fn}(${operands.join(", ")})` : titleOf(op);
  const inRule = operation === "custom";
  const pass = isBackward || inRule || (origin && origin.role !== "value") ? "backward" : "forward";
  const subject = inRule ? "a custom rule" : pass === "backward" ? `the derivative of ${operation}` : operation;
  const place = showPlace({ path: `${step} gives ${value}`, index });
  const message = `${subject}${location ? `, called at ${location}` : ""}: ${place}`;
  return { pass, operation, location, value, index, message };
}

function describeInput(input: HostArray, path: string): NonFinite {
  const offset = firstNonFinite(input);
  const [value, index] = [input.elements[offset], indexAt(input.shape, offset)];
  const message = `${showPlace({ path, index })} is already ${value}`;
  return { pass: "input", operation: path, location: undefined, value, index, message };
}

/** Each array that is not finite has a source: its own operation, or the earliest source that it inherits. */
function search(graph: Graph, args: readonly HostArray[], paths: string[], isBackward: boolean): NonFinite | undefined {
  const sources = new WeakMap<Elements, Source>();
  let time = 0;
  args.forEach((arg, i) => {
    if (isSpoilt(arg)) sources.set(arg.elements, { time: time++, describe: () => describeInput(arg, paths[i]) });
  });

  const sourceOf = (run: Run, result: HostArray): Source | undefined => {
    const given = contributions(run, result);
    const inherited = run.operands.map(({ elements }) => sources.get(elements));
    let made = -1;
    let best: Source | undefined;
    result.elements.forEach((value, offset) => {
      if (Number.isFinite(value)) return;
      const parts = given.map((at) => at(offset));
      best = earliest([best, ...inherited.filter((_, i) => !Number.isFinite(parts[i]))]);
      const isNew = Number.isNaN(value) ? !parts.some(Number.isNaN) : parts.every(Number.isFinite);
      if (isNew && made < 0) made = offset;
    });
    if (best || made < 0) return best;
    return { time: time++, describe: () => describeRun(run, result, made, isBackward) };
  };

  // A loop copies its rows in and out, which loses their sources, so it answers for the first that arose inside it.
  let firstInside: Source | undefined;
  const outputs = replay(graph, args, (node, operands, evaluate) => {
    const before = firstInside;
    firstInside = undefined;
    const results = evaluate(operands);
    for (const result of results.filter((each) => isSpoilt(each) && !sources.has(each.elements))) {
      // An infinity that is written in the code is meant, as a mask is.
      if (node.op.name === "literal" && !Number.isNaN(node.op.value)) continue;
      const inner: Source | undefined = subgraphsOf(node.op).length > 0 ? firstInside : undefined;
      const source: Source | undefined = inner ?? sourceOf({ node, operands, results }, result);
      if (source) sources.set(result.elements, source);
      firstInside ??= source;
    }
    firstInside = before ?? firstInside;
    return results;
  });
  return earliest(outputs.map(({ elements }) => sources.get(elements)))?.describe();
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
    const [call, { graph, captured }] = recordingOrigins(() => traceExample(CALLER, f, args));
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
