/**
 * Runs a graph at a base point and at a moved one side by side, step for step through its loops. So `stopGradient`
 * can give the base's value to both, and rounding errors can be simulated in just those values that the move changes.
 */
import { isNested } from "../../core/analysis.js";
import { cond, loopLike, type Step } from "../../core/control.js";
import { isFloat } from "../../core/dtype.js";
import { allNodes, type Graph } from "../../core/graph.js";
import { add, apply, convert, iota, mul, reshape, select, sub } from "../../core/operations.js";
import { condOperands, loopOperands, type Loop } from "../../core/parts.js";
import { subgraphsOf, type Op } from "../../core/primitive.js";
import { resultDType, type ScalarFunction } from "../../core/scalar.js";
import { range, sizeOf, type Shape } from "../../core/shape.js";
import { bind, interpret, type Value } from "../../core/trace.js";

export type Pair = readonly [base: Value, moved: Value];

interface Settings {
  /** False in the body of a custom function, whose rule speaks for the function's value as a whole. */
  readonly holds: boolean;
  /** A scalar that picks the simulated rounding errors, or nothing for none. */
  readonly phase: readonly Value[];
  /** Gives each rounded operation a number of its own. */
  readonly nextNumber: () => number;
}

const JITTER = 6 * Number.EPSILON;

const EXACT: ReadonlySet<ScalarFunction> = new Set([
  "neg",
  "abs",
  "sign",
  "floor",
  "ceil",
  "round",
  "trunc",
  "floorDiv",
  "maximum",
  "minimum",
  "select",
]);

const abs = (x: Value): Value => (isFloat(x.dtype) ? apply("abs", x) : x);
const differs = ([base, moved]: Pair): Value => apply("notEqual", base, moved);
const paired = (values: readonly Value[]): Pair[] =>
  range(values.length / 2).map((i) => [values[2 * i], values[2 * i + 1]]);

/** Whether an operation's float results can be inexact. */
export function isRounded(op: Op): boolean {
  if (op.name === "elementwise") return !EXACT.has(op.fn) && resultDType(op.fn, "float64") !== "bool";
  return op.name === "contract" || ("combine" in op && (op.combine === "sum" || op.combine === "prod"));
}

/** What an operation's rounding error is in proportion to: for a sum, the sum of the terms' sizes. */
function roundedSize(op: Op, operands: readonly Value[], result: Value): Value {
  if (op.name !== "elementwise") return bind(op, operands.map(abs))[0];
  return op.fn === "add" || op.fn === "sub" ? add(abs(operands[0]), abs(operands[1])) : abs(result);
}

/** Numbers from -1 to 1 that differ from element to element: equal errors would vanish when a mean is subtracted. */
function scattered(shape: Shape, angle: Value): Value {
  const positions = add(convert(reshape(iota(sizeOf(shape)), shape), "float64"), 1);
  const turns = mul(positions, mul(1000, apply("sin", angle)));
  return mul(2, sub(turns, apply("round", turns)));
}

function jittered(op: Op, operands: readonly Pair[], [base, moved]: Pair, { phase, nextNumber }: Settings): Pair {
  const values = operands.map(([, value]) => value);
  if (!isFloat(moved.dtype) || !isRounded(op)) return [base, moved];
  const size = roundedSize(op, values, moved);
  const isFinite = apply("less", size, Infinity);
  // A sum may cancel to the base's value although its terms have moved, so it is always disturbed.
  const hasMoved = (): Value => operands.map(differs).reduce((a, b) => apply("or", a, b));
  const isDisturbed = op.name === "elementwise" ? apply("and", isFinite, hasMoved()) : isFinite;
  const error = mul(size, mul(JITTER, scattered(moved.shape, mul(phase[0], nextNumber() ** 2))));
  return [base, select(isDisturbed, add(moved, error), moved)];
}

/** One loop or branch that carries both values of everything. The moved ones decide its course. */
function together(op: Loop | Op<"cond">, operands: readonly Pair[], settings: Settings): Pair[] {
  const doubled = (graph: Graph, args: readonly Pair[]): Value[] => run(graph, args, settings).flat();
  if (op.name === "cond") {
    const { args, index } = condOperands(operands);
    return paired(
      cond(
        index[1],
        op.branches.map((branch) => () => doubled(branch, args)),
      ),
    );
  }
  const { consts, carry, rows } = loopOperands(op, operands);
  // Simulated errors could keep a test for convergence from ever passing, so then the base decides.
  const test = (graph: Graph, state: readonly Value[]): Value =>
    doubled(graph, [...consts, ...paired(state)])[settings.phase.length > 0 ? 0 : 1];
  const step: Step = (state, row) => doubled(op.body, [...consts, ...paired(state), ...paired(row)]);
  return paired(loopLike(op, test, step, carry.flat(), rows.flat()));
}

const hasStop = (graph: Graph): boolean => allNodes(graph).some(({ op }) => op.name === "stopGradient");

function run(graph: Graph, args: readonly Pair[], settings: Settings): Pair[] {
  const { holds, phase } = settings;
  return interpret(graph, args, ({ op }, operands): readonly Pair[] => {
    const [bases, moved] = [0, 1].map((side) => operands.map((pair) => pair[side]));
    if (op.name === "stopGradient") return holds ? [[bases[0], bases[0]]] : operands;
    if (op.name === "call") return run(op.body, operands, { ...settings, holds: holds && !op.jvp });
    if (op.name === "checkpoint") return run(op.body, operands, settings);
    if (bases.every((base, i) => base === moved[i])) return bind(op, bases).map((result) => [result, result]);
    if (isNested(op) && subgraphsOf(op).some((inner) => phase.length > 0 || (holds && hasStop(inner)))) {
      return together(op, operands, settings);
    }
    const before = bind(op, bases);
    const results = bind(op, moved).map((result, i): Pair => [before[i], result]);
    return phase.length > 0 ? results.with(0, jittered(op, operands, results[0], settings)) : results;
  });
}

/** Adds the graph to the open trace, and gives its moved outputs. Each value of `phase` rounds them in another way. */
export function inlineMoved(graph: Graph, args: readonly Pair[], phase?: Value): Value[] {
  let count = 0;
  const settings = { holds: true, phase: phase ? [phase] : [], nextNumber: () => ++count };
  return run(graph, args, settings).map(([, moved]) => moved);
}
