/** A function along straight lines through a point: all that numerical differentiation looks at. */
import { legalise } from "../../compiler/legalise/index.js";
import { once } from "../../core/cache.js";
import type { Graph } from "../../core/graph.js";
import { runsOf } from "../../core/mask.js";
import { add, mul } from "../../core/operations.js";
import type { ArrayType } from "../../core/shape.js";
import { scalarTensor } from "../../core/tensor.js";
import { buildGraph, inline } from "../../core/trace.js";
import { parted } from "../leaves.js";
import { inlineMoved, type Pair } from "./lockstep.js";
import { evaluator, type Subject } from "./subject.js";
import { largestOf } from "./vectors.js";

export interface Line {
  /** The outputs at the point itself. */
  readonly value: Float64Array;
  /** A step of 1 changes each input by about its own size. This step changes even small inputs by about 1. */
  readonly reach: number;
  /** The outputs at `point + step * direction`. */
  readonly at: (step: number) => Float64Array;
  /** The same with simulated rounding errors, which differ from call to call. */
  readonly roughlyAt: (step: number) => Float64Array;
}

/** The function around one point. */
export interface Neighbourhood {
  readonly point: Float64Array;
  readonly value: Float64Array;
  /** The size of each input as a power of two, by which to scale a direction. It is 0 for one that is not finite. */
  readonly scales: Float64Array;
  readonly along: (direction: Float64Array) => Line;
}

const SCALAR: ArrayType = { shape: [], dtype: "float64" };
const LEAST_EXPONENT = -900;

function scaleOf(x: number): number {
  if (!Number.isFinite(x)) return 0;
  return x === 0 ? 1 : 2 ** Math.max(LEAST_EXPONENT, Math.floor(Math.log2(Math.abs(x))));
}

/** From the subject's inputs, a direction, a step and perhaps a phase, to the outputs at the moved point. */
function lineGraph({ graph, fixed }: Subject, isRough: boolean): Graph {
  const varied = graph.inputs.slice(fixed.length);
  const types = [...graph.inputs, ...varied, SCALAR];
  // The move is a part of the graph, so that its own rounding is simulated too.
  const moving = buildGraph(types, (inputs) => {
    const [held, point, direction, [step]] = runsOf(inputs, fixed.length, varied.length, varied.length);
    return inline(graph, [...held, ...point.map((x, i) => add(x, mul(step, direction[i])))]);
  });
  // In real operations, whose rounding errors can be simulated. Complex memory is the same in either form.
  const real = legalise(moving);
  return buildGraph([...real.inputs, SCALAR, SCALAR], (inputs) => {
    const [same, [step, zero, phase]] = runsOf(inputs, types.length - 1);
    return inlineMoved(real, [...same.map((x): Pair => [x, x]), [zero, step]], isRough ? phase : undefined);
  });
}

/** Compiles the subject once, for use around any number of points. */
export function neighbourhoods(subject: Subject): (point: Float64Array) => Neighbourhood {
  const [smooth, rough] = [false, true].map((isRough) => once(() => evaluator(lineGraph(subject, isRough))));
  let phase = 0;
  return (point) => {
    const base = [...subject.fixed, ...parted(subject.inputs, point)];
    const sampler = (direction: Float64Array): ((evaluate: typeof smooth, step: number) => Float64Array) => {
      const args = [...base, ...parted(subject.inputs, direction)];
      return (evaluate, step) => evaluate()([...args, ...[step, 0, ++phase].map((x) => scalarTensor(x, "float64"))]);
    };
    const value = sampler(new Float64Array(point.length))(smooth, 0);
    const along = (direction: Float64Array): Line => {
      const sample = sampler(direction);

      const reach = 1 / Math.min(1, scaleOf(largestOf(direction)));
      return { value, reach, at: (step) => sample(smooth, step), roughlyAt: (step) => sample(rough, step) };
    };
    return { point, value, scales: point.map(scaleOf), along };
  };
}
