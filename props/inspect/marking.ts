/** Runs a graph while each element bears a number, its mark. Where marks meet, the least goes on. */
import { evaluateNode, hostArray, type RunGraph } from "../../backends/reference/primitives.js";
import type { Elements } from "../../core/dtype.js";
import { Variable, type Graph, type Node } from "../../core/graph.js";
import { runsOf } from "../../core/mask.js";
import { subgraphsOf, type Op } from "../../core/primitive.js";
import type { ArrayType } from "../../core/shape.js";
import { interpret } from "../../core/trace.js";
import { evaluateOne, type HostArray, type Run } from "./replay.js";

export type Arrays = readonly HostArray[];

/** The mark of an element that has been given none. */
export const NONE = Infinity;

/** A loop or a call that is under way. A loop's `step` counts from 0, and in a `scan` it is the row. */
export interface Frame {
  readonly node: Node;
  readonly step?: number;
}

/** A run of a primitive, and what it is inside, outermost first. */
export interface Site extends Run {
  readonly frames: readonly Frame[];
}

/** The element at which a mark began. */
export interface Finding<Source = Site> {
  readonly source: Source;
  readonly offset: number;
}

const markType = ({ shape }: ArrayType): ArrayType => ({ shape, dtype: "float64" });

const leastOf = (arrays: Arrays): number =>
  arrays.reduce((least, { elements }) => Array.from(elements).reduce((a, b) => Math.min(a, b), least), NONE);

function filled(type: ArrayType, mark: number): HostArray {
  const array = hostArray(markType(type));
  array.elements.fill(mark);
  return array;
}

/** What `op` gives for these marks, in the place of a run's own operation. */
export const evaluateOnMarks = ({ node, results: [result] }: Run, op: Op, marks: Arrays): Elements =>
  evaluateNode({ ...node, op, outputs: [new Variable(markType(result))] }, marks, () => [])[0].elements;

/** For each element of a run's first result, the least mark among the elements that bear on it. */
export function inherited(run: Run, marks: Arrays): Elements {
  const [{ op }, { operands }] = [run.node, run];
  switch (op.name) {
    case "elementwise":
      if (op.fn === "select") return evaluateOnMarks(run, op, marks.with(0, operands[0]));
      return evaluateOnMarks(run, { ...op, fn: "minimum" }, [marks[0], marks[marks.length - 1]]);
    case "reduce":
      return evaluateOnMarks(run, { ...op, combine: "min" }, marks);
    case "gather":
      return evaluateOnMarks(run, { ...op, fill: NONE }, operands.with(0, marks[0]));
    case "scatter": {
      const combine = op.combine === "set" ? "set" : "min";
      return evaluateOnMarks(run, { ...op, combine }, operands.toSpliced(0, 2, marks[0], marks[1]));
    }
    case "literal":
    case "constant":
    case "contract":
    case "cumulate":
    case "sort":
      return filled(run.results[0], leastOf(marks)).elements;
    default:
      return evaluateOnMarks(run, op, marks);
  }
}

/** Gives the marks of a primitive's first result, if it has any. Those of its operands are made only if it asks. */
export type Marker = (site: Site, operandMarks: () => Arrays) => Elements | undefined;

/** The least mark that reaches an output. */
export function leastMark(
  graph: Graph,
  args: Arrays,
  argMarks: readonly (Elements | undefined)[],
  marker: Marker,
): number {
  const marks = new WeakMap<Elements, Elements>();
  const mark = (x: HostArray, own: Elements | undefined): void => {
    if (own) marks.set(x.elements, own);
  };
  const marksOf = (x: HostArray): HostArray =>
    marks.has(x.elements) ? hostArray(markType(x), marks.get(x.elements)) : filled(x, NONE);

  const runIn =
    (frames: readonly Frame[]): RunGraph =>
    (inner, inputs) =>
      interpret(inner, inputs, (node, operands) => runNode(node, operands, frames));

  /** A scan copies its rows in and out, so their marks go through it as rows too. */
  function runScan(node: Node, op: Op<"scan">, operands: Arrays, frames: readonly Frame[]): Arrays {
    const { consts, carries, length, reverse } = op;
    const adopt = (all: Arrays, count: number, from: number): Arrays => {
      const [arrays, theirs] = runsOf(all, count);
      theirs.forEach(({ elements }, i) => mark(arrays[from + i], elements));
      return arrays;
    };
    const withMarks = (arrays: Arrays, from: number): Arrays => [...arrays, ...arrays.slice(from).map(marksOf)];
    const outputs = [...node.outputs, ...node.outputs.slice(carries).map((type) => new Variable(markType(type)))];
    let done = 0;
    const iterate: RunGraph = (body, all) => {
      const run = runIn([...frames, { node, step: reverse ? length - ++done : done++ }]);
      return withMarks(run(body, adopt(all, operands.length, consts + carries)), carries);
    };
    const results = evaluateOne({ ...node, outputs }, withMarks(operands, consts + carries), iterate);
    return adopt(results, node.outputs.length, carries);
  }

  function runNode(node: Node, operands: Arrays, frames: readonly Frame[]): Arrays {
    const { op } = node;
    if (op.name === "scan") return runScan(node, op, operands, frames);
    let done = 0;
    const results = evaluateOne(node, operands, (inner, inputs) => {
      const frame = op.name === "while" ? { node, step: inner === op.body ? done++ : done } : { node };
      return runIn([...frames, frame])(inner, inputs);
    });
    // A result that shares an operand's elements shares its marks.
    if (subgraphsOf(op).length > 0 || marks.has(results[0].elements)) return results;
    mark(
      results[0],
      marker({ node, operands, results, frames }, () => operands.map(marksOf)),
    );
    return results;
  }

  args.forEach((arg, i) => mark(arg, argMarks[i]));
  return leastOf(runIn([])(graph, args).map(marksOf));
}

/** Hands out marks that rise with time, a run of them for each source, and finds the source again. */
export class Sources<Source> {
  readonly #runs: { readonly source: Source; readonly first: number }[] = [];
  #next = 0;

  /** `given`, with a new mark for each element that `begins`. */
  mark(source: Source, given: Elements, begins: (offset: number) => boolean): Elements {
    const first = this.#next;
    const own = Float64Array.from(given, (mark, offset) => (begins(offset) ? first + offset : mark));
    if (own.some((mark, offset) => mark !== given[offset])) {
      this.#runs.push({ source, first });
      this.#next += own.length;
    }
    return own;
  }

  find(mark: number): Finding<Source> | undefined {
    const run = mark < this.#next ? this.#runs.findLast(({ first }) => first <= mark) : undefined;
    return run && { source: run.source, offset: mark - run.first };
  }
}
