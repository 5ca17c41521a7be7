/** Runs a graph while each element that is not finite bears a mark: the number of the place where that began. */
import { evaluateNode, hostArray, type RunGraph } from "../../backends/reference/primitives.js";
import { isFloat, type Elements } from "../../core/dtype.js";
import { Variable, type Graph, type Node } from "../../core/graph.js";
import { runsOf } from "../../core/mask.js";
import { subgraphsOf, type Op } from "../../core/primitive.js";
import type { ScalarFunction } from "../../core/scalar.js";
import { range, type ArrayType } from "../../core/shape.js";
import { interpret } from "../../core/trace.js";
import type { HostArray, Run } from "./replay.js";

type Arrays = readonly HostArray[];

/** An element of an argument, or of an operation's first result. */
export interface Beginning {
  readonly source: Run | { readonly argument: number };
  readonly offset: number;
}

/** Marks rise with time, and the least of those that meet goes on. These two come after every place. */
const [MASK, NONE] = [Number.MAX_VALUE, Infinity];

const ARITHMETIC: readonly ScalarFunction[] = ["add", "sub", "mul", "div"];

const markType = ({ shape }: ArrayType): ArrayType => ({ shape, dtype: "float64" });
const isSpoilt = ({ dtype, elements }: HostArray): boolean => isFloat(dtype) && !elements.every(Number.isFinite);
const leastOf = (arrays: Arrays): number =>
  arrays.reduce((least, { elements }) => Array.from(elements).reduce((a, b) => Math.min(a, b), least), NONE);

function filled(type: ArrayType, mark: number): HostArray {
  const array = hostArray(markType(type));
  array.elements.fill(mark);
  return array;
}

/** For each element of a run's first result, the least mark among the elements that bear on it. */
function inherited({ node, operands, results: [result] }: Run, marks: Arrays): HostArray {
  const outputs = [new Variable(markType(result))];
  const evaluate = (op: Op, given: Arrays): HostArray => evaluateNode({ ...node, op, outputs }, given, () => [])[0];
  const { op } = node;
  switch (op.name) {
    case "literal":
      return filled(result, MASK);
    case "elementwise":
      if (op.fn === "select") return evaluate(op, marks.with(0, operands[0]));
      return evaluate({ ...op, fn: "minimum" }, [marks[0], marks[marks.length - 1]]);
    case "reduce":
      return evaluate({ ...op, combine: "min" }, marks);
    case "gather":
      return evaluate({ ...op, fill: NONE }, operands.with(0, marks[0]));
    case "scatter":
      return evaluate(
        op.combine === "set" ? op : { ...op, combine: "min" },
        operands.toSpliced(0, 2, marks[0], marks[1]),
      );
    case "constant":
    case "contract":
    case "cumulate":
    case "sort":
      return filled(result, leastOf(marks));
    default:
      return evaluate(op, marks);
  }
}

/** Where the earliest NaN or infinity that reaches an output began. An infinity in the code counts as a mask, and is meant. */
export function firstBeginning(graph: Graph, args: Arrays): Beginning | undefined {
  const [marks, literals] = [new WeakMap<Elements, Elements>(), new WeakSet<Elements>()];
  const marksOf = (x: HostArray): HostArray =>
    marks.has(x.elements) ? hostArray(markType(x), marks.get(x.elements)) : filled(x, NONE);
  const sources: { readonly source: Beginning["source"]; readonly first: number }[] = [];
  let next = 0;

  function mark(array: HostArray, source: Beginning["source"], given: Elements, passesMasks: boolean): void {
    const isNew = (i: number): boolean =>
      given[i] === NONE || (given[i] === MASK && (!passesMasks || Number.isNaN(array.elements[i])));
    const own = Float64Array.from(array.elements, (x, i) =>
      Number.isFinite(x) ? NONE : isNew(i) ? next + i : given[i],
    );
    marks.set(array.elements, own);
    if (!own.some((each) => each >= next && each < MASK)) return;
    sources.push({ source, first: next });
    next += own.length;
  }

  /** A scan copies its rows in and out, so their marks go through it as rows too. */
  function runScan(node: Node, { consts, carries }: Op<"scan">, operands: Arrays): Arrays {
    const adopt = (all: Arrays, count: number, from: number): Arrays => {
      const [arrays, theirs] = runsOf(all, count);
      for (const i of range(theirs.length)) marks.set(arrays[from + i].elements, theirs[i].elements);
      return arrays;
    };
    const withMarks = (arrays: Arrays, from: number): Arrays => [...arrays, ...arrays.slice(from).map(marksOf)];
    const outputs = [...node.outputs, ...node.outputs.slice(carries).map((type) => new Variable(markType(type)))];
    const turn: RunGraph = (body, all) => withMarks(run(body, adopt(all, operands.length, consts + carries)), carries);
    const results = evaluateNode({ ...node, outputs }, withMarks(operands, consts + carries), turn);
    return adopt(results, node.outputs.length, carries);
  }

  function step(node: Node, operands: Arrays): Arrays {
    const { op } = node;
    if (op.name === "scan") return runScan(node, op, operands);
    const results = evaluateNode(node, operands, run);
    if (subgraphsOf(op).length > 0 || !isSpoilt(results[0]) || marks.has(results[0].elements)) return results;
    if (op.name === "literal") literals.add(results[0].elements);
    // Adding an infinity to every element, or scaling each by one, masks nothing.
    const spoilsAll =
      op.name === "elementwise" &&
      ARITHMETIC.includes(op.fn) &&
      operands.some(({ elements }) => literals.has(elements));
    const source = { node, operands, results };
    mark(results[0], source, inherited(source, operands.map(marksOf)).elements, !spoilsAll);
    return results;
  }

  const run: RunGraph = (inner, inputs) => interpret(inner, inputs, step);
  args.forEach((arg, argument) => isSpoilt(arg) && mark(arg, { argument }, marksOf(arg).elements, false));
  const least = leastOf(run(graph, args).map(marksOf));
  const found = least < MASK ? sources.findLast(({ first }) => first <= least) : undefined;
  return found && { source: found.source, offset: least - found.first };
}
