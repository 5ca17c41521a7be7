/** Jacobians: a derivative along one basis vector, mapped over all of them. */
import { allNodes } from "../core/graph.js";
import { runsOf } from "../core/mask.js";
import { absorb, add, convert, equal, iota, moveAxis, reduce, reshape, sliceAlong, sub } from "../core/operations.js";
import { MAX_SIZE, range, repeated, sizeOf, totalSize, type ArrayType } from "../core/shape.js";
import { inline, traceClosure, type Closure, type Value } from "../core/trace.js";
import { batched, shared, spread } from "./batch/batched.js";
import { runInChunks } from "./batch/chunks.js";
import { differentiable, pushForward } from "./forward/rules.js";
import { dense, isStrict } from "./forward/tangent.js";
import { gradient } from "./reverse/linearize.js";
import { simplifier } from "../compiler/simplify/simplify.js";

type Values = readonly Value[];

/** The blocks of shape `[...out, ...arg]`, for each of the first `count` outputs and each argument, and then the other outputs. */
export type Jacobian = (closure: Closure, args: Values, count: number, chunkSize: number | undefined) => Value[];

/** Where all the directions at once would be too many elements to index, a chunk has about this many in any array. */
const ELEMENTS_PER_CHUNK = 2 ** 22;

const dot = (as: Values, bs: Values): Value =>
  as.map((a, i) => convert(reduce("sum", absorb(a, bs[i]), range(a.shape.length)), as[0].dtype)).reduce(add);

/** Arrays of these types that are 0 but for a 1 at element number `k`, counting through them all. */
const basisVector = (types: readonly ArrayType[], k: Value): Value[] =>
  types.map(({ shape, dtype }, i) =>
    convert(equal(reshape(iota(sizeOf(shape)), shape), sub(k, totalSize(types.slice(0, i)))), dtype),
  );

/** The zeros of a basis vector stay zero, even in a product with an array that is not finite. */
const simplifyAtBasis = simplifier({ isZeroAbsorbing: true });

/** A table of each of the first `count` results of `f`, with a row for each basis vector, and then the other results. */
function tabulate(
  types: readonly ArrayType[],
  f: (e: Values) => Values,
  count: number,
  chunkSize: number | undefined,
): Value[][] {
  const size = totalSize(types);
  const { graph, captured } = traceClosure([{ shape: [], dtype: "int32" }], ([k]) => f(basisVector(types, k)));
  const largest = allNodes(graph).reduce((most, { outputs }) => Math.max(most, totalSize(outputs)), 1);
  const atOnce = chunkSize ?? (size * largest > MAX_SIZE ? Math.ceil(ELEMENTS_PER_CHUNK / largest) : size);
  const args = [...captured.map(shared), batched(iota(size))];
  const [tables, others] = runsOf(runInChunks(isStrict() ? graph : simplifyAtBasis(graph), args, size, atOnce), count);
  return [tables.map((table) => spread(table, size)), others.map(({ value }) => value)];
}

/** The rows of a table that belong to `types[i]`. */
const rowsOf = (table: Value, types: readonly ArrayType[], i: number): Value =>
  sliceAlong(table, 0, totalSize(types.slice(0, i)), sizeOf(types[i].shape));

/** `vmap` over `grad`. */
export const reverseJacobian: Jacobian = ({ graph, captured }, args, count, chunkSize) => {
  if (count === 0) return inline(graph, [...captured, ...args]);
  const outputs = graph.outputs.slice(0, count);
  const row = (e: Values): Values => {
    const component = traceClosure(args, (xs) => {
      const results = inline(graph, [...captured, ...xs]);
      return [dot(e, results), ...results.slice(count)];
    });
    const [[, ...aux], gradients] = gradient(component, args);
    return [...gradients, ...aux];
  };
  const [tables, aux] = tabulate(outputs, row, args.length, chunkSize);
  const blocks = outputs.flatMap(({ shape }, i) =>
    args.map((arg, j) => reshape(rowsOf(tables[j], outputs, i), [...shape, ...arg.shape])),
  );
  return [...blocks, ...aux];
};

/** `vmap` over `jvp`. */
export const forwardJacobian: Jacobian = ({ graph, captured }, args, count, chunkSize) => {
  const column = (e: Values): Values => {
    const tangents = [...repeated(captured.length, undefined), ...e];
    const [outputs, dots] = pushForward(differentiable(graph), [...captured, ...args], tangents);
    return outputs.map((output, i) => (i < count ? dense(dots[i], output) : output));
  };
  const [tables, aux] = tabulate(args, column, count, chunkSize);
  const blocks = tables.flatMap((table, i) => {
    const { shape } = graph.outputs[i];
    return args.map((arg, j) => reshape(moveAxis(rowsOf(table, args, j), 0, shape.length), [...shape, ...arg.shape]));
  });
  return [...blocks, ...aux];
};
