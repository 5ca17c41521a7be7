/** Jacobians: a derivative along one basis vector, mapped over all of them. */
import { absorb, add, convert, iota, moveAxis, reduce, reshape, sliceAlong } from "../core/operations.js";
import { range, repeated, sizeOf, type ArrayType } from "../core/shape.js";
import { bind, inline, traceClosure, type Closure, type Traceable, type Value } from "../core/trace.js";
import { atBasisVector, totalSize } from "./basis.js";
import { batched, shared, spread } from "./batch/batched.js";
import { runBatched } from "./batch/rules.js";
import { pushForward } from "./forward/rules.js";
import { dense } from "./forward/tangent.js";
import { gradient } from "./reverse/linearize.js";

type Values = readonly Value[];

const dot = (as: Values, bs: Values): Value =>
  as.map((a, i) => convert(reduce("sum", absorb(a, bs[i]), range(a.shape.length)), as[0].dtype)).reduce(add);

/** `vmap` of `f` over a vector. */
function mapOver(ks: Value, f: Traceable): Value[] {
  const { graph, captured } = traceClosure([{ shape: [], dtype: ks.dtype }], f);
  return runBatched(graph, [...captured.map(shared), batched(ks)], { size: ks.shape[0] }).map((result) =>
    spread(result, ks.shape[0]),
  );
}

/** `f` of each basis vector of `types`, at most `chunkSize` at a time. What does not depend on the vector runs once. */
function tabulate(types: readonly ArrayType[], f: Traceable, chunkSize = Infinity): Value[] {
  const count = totalSize(types);
  const rowsAt = (ks: Value): Value[] => mapOver(ks, ([k]) => atBasisVector(types, k, f));
  if (chunkSize >= count) return rowsAt(iota(count));
  const length = Math.ceil(count / chunkSize);
  const { graph, captured } = traceClosure([{ shape: [chunkSize], dtype: "int32" }], ([ks]) => rowsAt(ks));
  const chunks = reshape(iota(length * chunkSize), [length, chunkSize]);
  return bind({ name: "scan", body: graph, consts: captured.length, carries: 0, length, reverse: false }, [
    ...captured,
    chunks,
  ]).map((rows) => sliceAlong(reshape(rows, [length * chunkSize, ...rows.shape.slice(2)]), 0, 0, count));
}

/** The rows of a table that belong to `types[i]`. */
const rowsOf = (table: Value, types: readonly ArrayType[], i: number): Value =>
  sliceAlong(table, 0, totalSize(types.slice(0, i)), sizeOf(types[i].shape));

/** For each output and each argument in turn, the block of shape `[...out, ...arg]`: `vmap` over `grad`. */
export function reverseJacobian({ graph, captured }: Closure, args: Values, chunkSize?: number): Value[] {
  const { outputs } = graph;
  if (outputs.length === 0) return [];
  const component = (e: Values): Closure => traceClosure(args, (xs) => [dot(e, inline(graph, [...captured, ...xs]))]);
  const tables = tabulate(outputs, (e) => gradient(component(e), args)[1], chunkSize);
  return outputs.flatMap(({ shape }, i) =>
    args.map((arg, j) => reshape(rowsOf(tables[j], outputs, i), [...shape, ...arg.shape])),
  );
}

/** The same blocks, as `vmap` over `jvp`. */
export function forwardJacobian({ graph, captured }: Closure, args: Values): Value[] {
  const tables = tabulate(args, (e) => {
    const [outputs, dots] = pushForward(graph, [...captured, ...args], [...repeated(captured.length, undefined), ...e]);
    return outputs.map((output, i) => dense(dots[i], output));
  });
  return graph.outputs.flatMap(({ shape }, i) =>
    args.map((arg, j) => reshape(moveAxis(rowsOf(tables[i], args, j), 0, shape.length), [...shape, ...arg.shape])),
  );
}
