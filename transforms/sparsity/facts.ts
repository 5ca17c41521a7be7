/** What is known of each value while a pattern is found. */
import { backendNamed } from "../../core/backend.js";
import { silenced } from "../../core/effects.js";
import { Graph, Variable } from "../../core/graph.js";
import { keep } from "../../core/mask.js";
import type { Op } from "../../core/primitive.js";
import { pruneTo, withInputs } from "../../core/prune.js";
import { sizeOf, type Shape } from "../../core/shape.js";
import { HostStorage, Tensor } from "../../core/tensor.js";
import { traceSoFar, type Value } from "../../core/trace.js";
import { resultTypes } from "../../core/typing.js";

/** An array that is the same for every input. It is computed only if a rule asks for it. */
export interface Known {
  readonly inputs: readonly Known[];
  readonly compute: (inputs: readonly Tensor[]) => Tensor;
  tensor?: Tensor;
}

export interface Facts {
  /** For each element, as an int32, the set of the inputs that it depends on. Absent where all are empty. */
  readonly sets?: Tensor | undefined;
  readonly value?: Known | undefined;
  /**
   * An array with zeros where the value has them. For a value made of integers and bools alone it is `value` itself.
   * A float that was computed has none, so that a pattern never rests on a coefficient that happens to be 0.
   */
  readonly support?: Known | undefined;
}

export const UNKNOWN: Facts = {};

/** The value, if it is known and no float went into it: a mask or a table, and not data. */
export const discreteValue = ({ value, support }: Facts): Known | undefined => (value === support ? value : undefined);

export function read(known: Known): Tensor {
  for (const pending = [known]; !known.tensor;) {
    const next = pending[pending.length - 1];
    const missing = next.inputs.find(({ tensor }) => !tensor);
    if (missing) pending.push(missing);
    else pending.pop()!.tensor ??= next.compute(next.inputs.map(({ tensor }) => tensor!));
  }
  return known.tensor;
}

/** Runs a graph on the host, whatever backend is in use, and whether or not a trace is open. */
export const runGraph = (graph: Graph, args: readonly Tensor[]): Tensor[] =>
  backendNamed("sparse", "reference")
    .compile(graph)
    .run(args.map(({ storage }) => storage))
    .map((storage, i) => new Tensor(graph.outputs[i], storage));

/** A value as an array, if it is one on the host, or an open trace computes it from such arrays alone. */
export function constantOf(value: Value): Tensor | undefined {
  if (value instanceof Tensor) return value.storage.peek() && value;
  const closure = traceSoFar(value);
  if (!closure) return undefined;
  const { graph, reads } = pruneTo(closure.graph, [true]);
  const defined = new Set([...graph.inputs, ...graph.nodes.flatMap(({ outputs }) => outputs)]);
  if (![value, ...graph.nodes.flatMap(({ inputs }) => inputs)].every((input) => defined.has(input))) return undefined;
  const args = keep(closure.captured, reads).map(constantOf);
  return args.every((arg) => arg !== undefined)
    ? runGraph(silenced(withInputs(graph, keep(graph.inputs, reads))), args)[0]
    : undefined;
}

export function run(op: Op, ...operands: readonly Tensor[]): Tensor {
  const inputs = operands.map((operand) => new Variable(operand));
  const outputs = resultTypes(op, inputs).map((type) => new Variable(type));
  return runGraph(new Graph(inputs, [{ op, inputs, outputs }], outputs), operands)[0];
}

/** An int32 array, of zeros (which are empty sets) by default. */
export const integers = (shape: Shape, elements: Int32Array = new Int32Array(sizeOf(shape))): Tensor =>
  new Tensor({ shape, dtype: "int32" }, new HostStorage(elements));

export const elementsOf = ({ storage }: Tensor): Int32Array => storage.peek() as Int32Array;

export const reshaped = ({ dtype, storage }: Tensor, shape: Shape): Tensor => new Tensor({ shape, dtype }, storage);

export const stretched = (x: Tensor, shape: Shape): Tensor =>
  sizeOf(x.shape) === sizeOf(shape) ? reshaped(x, shape) : run({ name: "broadcast", shape }, x);

export const permuted = (x: Tensor, axes: readonly number[]): Tensor =>
  axes.every((axis, i) => axis === i) ? x : run({ name: "transpose", axes }, x);

/** 1 where an array is not zero. */
export const nonzeros = (x: Tensor): Tensor =>
  integers(x.shape, elementsOf(run({ name: "convert", dtype: "bool" }, x)));
