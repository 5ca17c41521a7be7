/** A subject's derivative by the rules, in one mode: to evaluate, and to be a subject in its turn. */
import { left, right, type Either } from "fp-ts/lib/Either.js";
import { TraceError } from "../../core/errors.js";
import { allNodes, type Graph, type Node } from "../../core/graph.js";
import { runsOf } from "../../core/mask.js";
import { prune, withInputs, withOutputs } from "../../core/prune.js";
import { buildGraph, inline } from "../../core/trace.js";
import { forwardGraph } from "../../transforms/forward/rules.js";
import { reverseGraph } from "../../transforms/reverse/linearize.js";
import { parted, totalSize, type Leaf } from "../leaves.js";
import { evaluator, type Subject } from "../numerical/subject.js";

/** A way to differentiate: by `jvp`, or by `vjp`. */
export type Mode = "forward" | "reverse";

export const MODES: readonly Mode[] = ["forward", "reverse"];

export interface Derivative {
  readonly mode: Mode;
  /** The arrays that make up a tangent (forward) or a cotangent (reverse). */
  readonly takes: readonly Leaf[];
  /** The subject's outputs as this mode computes them, and the Jacobian's product with a vector. */
  readonly at: (point: Float64Array) => (vector: Float64Array) => [value: Float64Array, product: Float64Array];
  /** That product as a function of the point. */
  readonly asSubject: (vector: Float64Array) => Subject;
}

function pushforwardGraph({ graph, fixed }: Subject): Graph {
  const varies = graph.inputs.map((_, i) => i >= fixed.length);
  return forwardGraph(graph, varies);
}

/** From a graph's inputs and then cotangents, to its outputs and then the cotangents of all but the `fixed` first inputs. */
export function pullbackGraph(graph: Graph, fixed: number): Graph {
  const { primal, backward } = reverseGraph({ graph, captured: graph.inputs.slice(0, fixed) }, graph.outputs.length);
  return buildGraph([...graph.inputs, ...graph.outputs], (inputs) => {
    const [args, cotangents] = runsOf(inputs, graph.inputs.length);
    const [outputs, residuals] = runsOf(inline(primal, args), graph.outputs.length);
    return [...outputs, ...inline(backward, [...residuals, ...cotangents])];
  });
}

function derive(subject: Subject, mode: Mode): Derivative {
  const { fixed, inputs, outputs } = subject;
  const graph = mode === "forward" ? pushforwardGraph(subject) : pullbackGraph(subject.graph, fixed.length);
  const evaluate = evaluator(graph);
  const [takes, gives] = mode === "forward" ? [inputs, outputs] : [outputs, inputs];
  return {
    mode,
    takes,
    at: (point) => {
      const base = [...fixed, ...parted(inputs, point)];
      return (vector) => {
        const both = evaluate([...base, ...parted(takes, vector)]);
        return [both.subarray(0, totalSize(outputs)), both.subarray(totalSize(outputs))];
      };
    },
    asSubject: (vector) => {
      const [held, varied, weights] = runsOf(graph.inputs, fixed.length, inputs.length);
      const product = prune(withOutputs(graph, graph.outputs.slice(outputs.length)));
      const role = mode === "forward" ? "tangent" : "cotangent";
      return {
        graph: withInputs(product, [...held, ...weights, ...varied]),
        fixed: [...fixed, ...parted(takes, vector)],
        inputs,
        hasRules: subject.hasRules,
        outputs: gives.map(({ path, shape }) => ({ path: `the ${role} of ${path}`, shape })),
      };
    },
  };
}

const OBSTACLES: Record<Mode, (node: Node) => boolean> = {
  forward: ({ op }) => op.name === "adjoint",
  reverse: ({ op }) => op.name === "while" && op.maxSteps === undefined,
};

export interface Refusal {
  readonly error: TraceError;
  /** Whether a `customVjp` or a `whileLoop` is in the mode's way, rather than a faulty rule. */
  readonly isExpected: boolean;
}

/** The derivative, or why the mode has none. */
export function derivativeOf(subject: Subject, mode: Mode): Either<Refusal, Derivative> {
  try {
    return right(derive(subject, mode));
  } catch (error) {
    if (!(error instanceof TraceError)) throw error;
    return left({
      error,
      isExpected: allNodes(pushforwardGraph(subject)).some(OBSTACLES[mode]),
    });
  }
}
