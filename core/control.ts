/** Loops and branches as functions on values. What a body reads from outside becomes an operand by itself. */
import { Variable, type Graph } from "./graph.js";
import { runsOf } from "./mask.js";
import { add, gather, less, literal, scatter, sub, zeros } from "./operations.js";
import type { Loop } from "./parts.js";
import { definitionOf, mapDefinition, type Op } from "./primitive.js";
import { withInputs } from "./prune.js";
import type { ArrayType } from "./shape.js";
import { bind, traceClosure, type Closure, type Value } from "./trace.js";

type Values = readonly Value[];

/** All that some closures captured, and their graphs, each with a leading input for every one of those values. */
export function sharingCaptures(closures: readonly Closure[]): [captured: Value[], graphs: Graph[]] {
  const all = [...new Set(closures.flatMap(({ captured }) => captured))];
  const graphs = closures.map(({ graph, captured }) => {
    const own = new Map(captured.map((value, i) => [value, graph.inputs[i]]));
    const leading = all.map((value) => own.get(value) ?? new Variable(value));
    return withInputs(graph, [...leading, ...graph.inputs.slice(captured.length)]);
  });
  return [all, graphs];
}

const rowOf = ({ shape, dtype }: ArrayType): ArrayType => ({ shape: shape.slice(1), dtype });

/** From the carry and one row of each stack, to the next carry and then the rows that are to be stacked. */
export type Step = (carry: Values, rows: Values) => Values;

export type Extent = Pick<Op<"scan">, "length" | "reverse">;

/** `body` takes the carry and the rows, after what it captured. */
export const bindScan = ({ graph, captured }: Closure, init: Values, stacks: Values, extent: Extent): Values => {
  const { length, reverse } = extent;
  const op: Op = { name: "scan", body: graph, consts: captured.length, carries: init.length, length, reverse };
  return bind(op, [...captured, ...init, ...stacks]);
};

export function scan(step: Step, init: Values, stacks: Values, extent: Extent): Values {
  const body = traceClosure([...init, ...stacks.map(rowOf)], (inputs) =>
    step(inputs.slice(0, init.length), inputs.slice(init.length)),
  );
  return bindScan(body, init, stacks, extent);
}

export function whileLoop(
  isRunning: (carry: Values) => Value,
  step: (carry: Values) => Values,
  init: Values,
  maxSteps?: number,
): Values {
  const closures = [traceClosure(init, (carry) => [isRunning(carry)]), traceClosure(init, step)];
  const [consts, [test, body]] = sharingCaptures(closures);
  return bind({ name: "while", test, body, consts: consts.length, carries: init.length, maxSteps }, [
    ...consts,
    ...init,
  ]);
}

/** A `while` whose test and step also get the number of the iteration. Gives the count of them, and then the carry. */
export const countedLoop = (
  isRunning: (carry: Values, i: Value) => Value,
  step: (carry: Values, i: Value) => Values,
  init: Values,
  maxSteps?: number,
): Values =>
  whileLoop(
    ([i, ...carry]) => isRunning(carry, i),
    ([i, ...carry]) => [add(i, 1), ...step(carry, i)],
    [literal(0, "int32"), ...init],
    maxSteps,
  );

/** `scan` as a `while`, which reads and writes rows by index. `stacked` are the types of the stacks that it gives. */
export function scanByWhile(
  step: Step,
  init: Values,
  stacks: Values,
  extent: Extent,
  stacked: readonly ArrayType[],
): Values {
  const indexing = { inBounds: true, unique: true };
  const iterate = (state: Values, i: Value): Values => {
    const [[carry, written], row] = [runsOf(state, init.length), extent.reverse ? sub(extent.length - 1, i) : i];
    const [next, rows] = runsOf(
      step(
        carry,
        stacks.map((stack) => gather(stack, [row], indexing)),
      ),
      init.length,
    );
    return [...next, ...rows.map((y, k) => scatter("set", written[k], y, [row], indexing))];
  };
  return countedLoop((_, i) => less(i, extent.length), iterate, [...init, ...stacked.map(zeros)]).slice(1);
}

/** A loop of the kind and extent of another. `test` runs the given graph of a `while` on the new carry. */
export const loopLike = (
  op: Loop,
  test: (graph: Graph, carry: Values) => Value,
  step: Step,
  init: Values,
  stacks: Values,
): Values =>
  op.name === "scan"
    ? scan(step, init, stacks, op)
    : whileLoop(
        (carry) => test(op.test, carry),
        (carry) => step(carry, []),
        init,
        op.maxSteps,
      );

/** The results of the branch at `index`: for a bool, the first is that of false. */
export function cond(index: Value, options: readonly (() => Values)[]): Values {
  const [args, branches] = sharingCaptures(options.map((branch) => traceClosure([], branch)));
  return bind({ name: "cond", branches }, [...args, index]);
}

export function checkpoint(f: () => Values): Values {
  const { graph, captured } = traceClosure([], f);
  return bind({ name: "checkpoint", body: graph }, captured);
}

/** `op` with other graphs, in the order of `definitionOf`, which take `count` more leading inputs. */
export function withGraphs(op: Op, graphs: readonly Graph[], count: number): Op {
  let next = 0;
  const replaced = mapDefinition(op, () => graphs[next++]);
  return "consts" in replaced ? { ...replaced, consts: replaced.consts + count } : replaced;
}

/** Binds any operation, with each graph that defines it traced again through `run`. */
export function rebind(op: Op, operands: Values, run: (graph: Graph, inputs: Values) => Values): Values {
  const closures = definitionOf(op).map((graph) => traceClosure(graph.inputs, (inputs) => run(graph, inputs)));
  if (closures.length === 0) return bind(op, operands);
  const [captured, graphs] = sharingCaptures(closures);
  return bind(withGraphs(op, graphs, captured.length), [...captured, ...operands]);
}
