/** What each primitive computes, written as plainly as it can be: the oracle for the other backends. */
import {
  allocate,
  convertScalar,
  decoded,
  encoded,
  isFloat,
  TRAITS,
  type AnyDType,
  type Elements,
} from "../../core/dtype.js";
import { BackendError } from "../../core/errors.js";
import type { Graph, Node } from "../../core/graph.js";
import { branchAt, condOperands, loopOperands, loopResults, withCarry } from "../../core/parts.js";
import type { Op, PrimitiveName, Reduction } from "../../core/primitive.js";
import { COMBINERS, identityOf, scalarFunction } from "../../core/scalar.js";
import { range, sameShape, sizeOf, type ArrayType, type Shape } from "../../core/shape.js";
import type { Patch } from "../../core/versions.js";
import { axisOffsets, broadcastOffsets, windowOffsets } from "./layout.js";

export interface HostArray extends ArrayType {
  readonly elements: Elements;
}

type Arrays = readonly HostArray[];

/** Runs a graph that a node holds. */
export type RunGraph = (graph: Graph, args: Arrays) => Arrays;

type Rule<N extends PrimitiveName> = (
  op: Op<N>,
  operands: Arrays,
  results: readonly ArrayType[],
  run: RunGraph,
) => Arrays;

export const hostArray = ({ shape, dtype }: ArrayType, elements = allocate(dtype, sizeOf(shape))): HostArray => ({
  shape,
  dtype,
  elements,
});

function tabulate(type: ArrayType, element: (i: number) => number): HostArray {
  const result = hostArray(type);
  for (let i = 0; i < result.elements.length; i++) result.elements[i] = element(i);
  return result;
}

const pick = (type: ArrayType, { elements }: HostArray, places: Int32Array): HostArray =>
  tabulate(type, (i) => elements[places[i]]);

const stretched = (x: HostArray, shape: Shape): HostArray =>
  sameShape(x.shape, shape) ? x : pick({ shape, dtype: x.dtype }, x, broadcastOffsets(x.shape, shape));

const combiner = (combine: Reduction, dtype: AnyDType): ((a: number, b: number) => number) =>
  scalarFunction(COMBINERS[combine], TRAITS[dtype].accumulator);

const scatterCombiner = (combine: Op<"scatter">["combine"], dtype: AnyDType): ((a: number, b: number) => number) =>
  combine === "set" ? (_, next) => next : combiner(combine, dtype);

/** A sum of one term is that term, even if it is -0, as in JAX. */
const startOfSum = (terms: number): number => (terms === 1 ? -0 : 0);

const otherAxes = (shape: Shape, axes: readonly number[]): number[] =>
  range(shape.length).filter((axis) => !axes.includes(axis));

/** Where each element of a selection lies in `x`, or -1 where an index is out of range. */
function selectedOffsets(x: HostArray, indices: Arrays, selection: Shape): Int32Array {
  const trailing = x.shape.slice(indices.length);
  const block = sizeOf(trailing);
  const indexShape = selection.slice(0, selection.length - trailing.length);
  const columns = indices.map((index) => stretched(index, indexShape).elements);
  const places = new Int32Array(sizeOf(selection));
  for (let row = 0; row * block < places.length; row++) {
    let start = 0;
    columns.forEach((column, axis) => {
      const index = column[row] < 0 ? column[row] + x.shape[axis] : column[row];
      start = index >= 0 && index < x.shape[axis] ? start * x.shape[axis] + index : NaN;
    });
    for (let i = 0; i < block; i++) places[row * block + i] = Number.isNaN(start) ? -1 : start * block + i;
  }
  return places;
}

/** A scatter as the places that it writes to, and what they hold after it. */
export function scatterPatch({ combine }: Op<"scatter">, [x, update, ...indices]: Arrays): Patch {
  const totals = new Map<number, number>();
  const join = scatterCombiner(combine, x.dtype);
  selectedOffsets(x, indices, update.shape).forEach((place, i) => {
    if (place >= 0) totals.set(place, join(totals.get(place) ?? x.elements[place], update.elements[i]));
  });
  const values = [...totals.values()];
  return { starts: [...totals.keys()], values: tabulate({ ...x, shape: [values.length] }, (i) => values[i]).elements };
}

const nanLast = (a: number, b: number): number => (a < b ? -1 : a > b ? 1 : Number(a !== a) - Number(b !== b));

const RULES: { readonly [N in PrimitiveName]: Rule<N> } = {
  literal: ({ value }, _, [out]) => [tabulate(out, () => encoded(value, out.dtype))],
  constant: ({ tensor }) => [hostArray(tensor, tensor.storage.peek()!.slice())],
  iota: (_op, _, [out]) => [tabulate(out, (i) => i)],
  elementwise: ({ fn }, operands, [out]) => {
    const f = scalarFunction(fn, operands[operands.length - 1].dtype);
    const [a, b = a, c = a] = operands.map((operand) => stretched(operand, out.shape).elements);
    return [tabulate(out, (i) => f(a[i], b[i], c[i]))];
  },
  convert: ({ dtype }, [x], [out]) => {
    const numbers = decoded(x.elements, x.dtype);
    return [tabulate(out, (i) => encoded(convertScalar(numbers[i], x.dtype, dtype), dtype))];
  },
  stopGradient: (_, [x]) => [hostArray(x, x.elements)],
  broadcast: ({ shape }, [x]) => [stretched(x, shape)],
  reshape: (_, [x], [out]) => [hostArray(out, x.elements)],
  transpose: ({ axes }, [x], [out]) => [pick(out, x, axisOffsets(x.shape, axes))],
  slice: (op, [x], [out]) => [pick(out, x, windowOffsets(op, op.shape, x.shape))],
  pad: (op, [x, fill], [out]) => {
    const result = tabulate(out, () => fill.elements[0]);
    windowOffsets(op, x.shape, op.shape).forEach((place, i) => (result.elements[place] = x.elements[i]));
    return [result];
  },
  concatenate: ({ axis }, parts, [out]) => {
    const result = hostArray(out);
    for (let row = 0, next = 0; next < result.elements.length; row++) {
      for (const { shape, elements } of parts) {
        const block = sizeOf(shape.slice(axis));
        for (let i = 0; i < block; i++) result.elements[next++] = elements[row * block + i];
      }
    }
    return [result];
  },
  reduce: ({ combine, axes }, [x], [out]) => {
    const [starts, steps] = [axisOffsets(x.shape, otherAxes(x.shape, axes)), axisOffsets(x.shape, axes)];
    const join = combiner(combine, x.dtype);
    const identity = combine === "sum" ? startOfSum(steps.length) : identityOf(combine, x.dtype);
    return [tabulate(out, (i) => steps.reduce((total, step) => join(total, x.elements[starts[i] + step]), identity))];
  },
  cumulate: ({ combine, axis, reverse }, [x]) => {
    const [result, join, steps] = [hostArray(x), combiner(combine, x.dtype), axisOffsets(x.shape, [axis])];
    if (reverse) steps.reverse();
    for (const start of axisOffsets(x.shape, otherAxes(x.shape, [axis]))) {
      let total = identityOf(combine, x.dtype);
      for (const step of steps) result.elements[start + step] = total = join(total, x.elements[start + step]);
    }
    return [result];
  },
  sort: (_, [x], [, orderType]) => {
    const length = x.shape[x.shape.length - 1];
    const order = tabulate(orderType, (i) => i % length);
    for (let start = 0; start < x.elements.length; start += length) {
      order.elements
        .subarray(start, start + length)
        .sort((i, j) => nanLast(x.elements[start + i], x.elements[start + j]));
    }
    return [tabulate(x, (i) => x.elements[i - (i % length) + order.elements[i]]), order];
  },
  gather: ({ fill }, [x, ...indices], [out]) => {
    const places = selectedOffsets(x, indices, out.shape);
    return [tabulate(out, (i) => (places[i] < 0 ? encoded(fill, x.dtype) : x.elements[places[i]]))];
  },
  scatter: ({ combine }, [x, update, ...indices]) => {
    const join = scatterCombiner(combine, x.dtype);
    const totals = allocate(TRAITS[x.dtype].accumulator, x.elements.length);
    totals.set(x.elements);
    selectedOffsets(x, indices, update.shape).forEach((place, i) => {
      if (place >= 0) totals[place] = join(totals[place], update.elements[i]);
    });
    return [tabulate(x, (i) => totals[i])];
  },
  contract: ({ left, right, out: kept }, [a, b], [out]) => {
    const summed = left.filter((label) => !kept.includes(label));
    const walk = (x: HostArray, own: readonly number[], labels: readonly number[], extents?: Shape): Int32Array =>
      axisOffsets(
        x.shape,
        labels.map((label) => own.indexOf(label)),
        extents && [...extents],
      );
    const [aStarts, bStarts] = [walk(a, left, kept, out.shape), walk(b, right, kept, out.shape)];
    const [aSteps, bSteps] = [walk(a, left, summed), walk(b, right, summed)];
    const exact = isFloat(a.dtype);
    return [
      tabulate(out, (i) => {
        let total = startOfSum(aSteps.length);
        for (let k = 0; k < aSteps.length; k++) {
          const x = a.elements[aStarts[i] + aSteps[k]];
          const y = b.elements[bStarts[i] + bSteps[k]];
          total = exact ? total + x * y : (total + Math.imul(x, y)) | 0;
        }
        return total;
      }),
    ];
  },
  scan: (op, operands, results, run) => {
    const { length, reverse } = op;
    const { consts, rows: stacks, carry: init } = loopOperands(op, operands);
    const ys = loopResults(op, results).rows.map((type) => hostArray(type));
    let carry = init;
    for (let step = 0; step < length; step++) {
      const row = reverse ? length - 1 - step : step;
      const rows = stacks.map(({ shape, dtype, elements }) => {
        const size = elements.length / length;
        return { shape: shape.slice(1), dtype, elements: elements.slice(row * size, (row + 1) * size) };
      });
      const outputs = loopResults(op, run(op.body, [...consts, ...carry, ...rows]));
      carry = outputs.carry;
      outputs.rows.forEach(({ elements }, i) => ys[i].elements.set(elements, row * elements.length));
    }
    return [...carry, ...ys];
  },
  while: (op, operands, _, run) => {
    let state = operands;
    while (run(op.test, state)[0].elements[0]) state = withCarry(op, operands, run(op.body, state));
    return loopOperands(op, state).carry;
  },
  cond: ({ branches }, operands, _, run) => {
    const { args, index } = condOperands(operands);
    return run(branchAt(branches, index.elements[0]), args);
  },
  // Effects are performed before a graph reaches a backend. A replay of one passes over them.
  effect: (_, __, [out]) => [tabulate(out, () => 1)],
  checkpoint: ({ body }, operands, _, run) => run(body, operands),
  call: ({ body }, operands, _, run) => run(body, operands),
  adjoint: ({ label }) => {
    throw new BackendError(`${label}: a derivative that is known only in reverse mode cannot be run forward`);
  },
};

const applyRule = <N extends PrimitiveName>(op: Op<N>, ...rest: [Arrays, readonly ArrayType[], RunGraph]): Arrays =>
  RULES[op.name](op, ...rest);

/** The results of one node. The operands are never changed, and may be returned. */
export const evaluateNode = ({ op, outputs }: Node, operands: Arrays, run: RunGraph): Arrays =>
  applyRule(op, operands, outputs, run);
