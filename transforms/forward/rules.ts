/** Forward mode: a rule for each primitive, from its operands and their tangents to its results and theirs. */
import { hasTangent } from "../../core/dtype.js";
import { forwardOnlyError } from "../../core/errors.js";
import type { Graph } from "../../core/graph.js";
import { keep, merge, runsOf, type Mask } from "../../core/mask.js";
import { broadcast, contract, convert, div, equal, gather, keepAxes } from "../../core/operations.js";
import { cumulate, leadingIndices, reduce, scatter, select } from "../../core/operations.js";
import { inheritingOrigin, originFor } from "../../core/origin.js";
import type { Op, PrimitiveName } from "../../core/primitive.js";
import { productByHalves, runningProductByPairs } from "../../core/products.js";
import { COMBINERS } from "../../core/scalar.js";
import { bind, bindAgain, buildGraph, interpret, type Value } from "../../core/trace.js";
import { simplify } from "../../compiler/simplify/simplify.js";
import { forwardCall, forwardControl } from "./control.js";
import { CONTRIBUTIONS } from "./elementwise.js";
import { withExactSquares } from "./squares.js";
import { dense, isPresent, plus, times, unzip, zip, type Dual, type Duals, type Tangent } from "./tangent.js";

type Values = readonly Value[];
type Tangents = readonly Tangent[];

/** At least one tangent is present. */
type Rule<N extends PrimitiveName> = (op: Op<N>, primals: Values, tangents: Tangents) => Duals;

/** A rule that computes the results as usual, and then the tangent of the first from them. */
const fromResults =
  <O extends Op>(tangentOf: (op: O, primals: Values, tangents: Tangents, results: Values) => Tangent) =>
  (op: O, primals: Values, tangents: Tangents): Duals => {
    const results = bind(op, primals);
    const derive = (): Tangent => tangentOf(op, primals, tangents, results);
    return [results, [hasTangent(results[0].dtype) ? inheritingOrigin(originFor(op), derive, "tangent") : undefined]];
  };

const applied = (op: Op, primals: Values, tangents: Tangents): Value =>
  bind(
    op,
    primals.map((primal, i) => dense(tangents[i], primal)),
  )[0];

const linear = fromResults(applied);
const constant = fromResults(() => undefined);

/** The tangent of `f`, found by differentiating its operations. */
const through = (f: (x: Value) => Value, x: Value, tangent: Tangent): Tangent =>
  pushForward(
    buildGraph([x], ([input]) => [f(input)]),
    [x],
    [tangent],
  )[1][0];

const indicator = (a: Value, b: Value): Value => convert(equal(a, b), a.dtype);

export const FORWARD_RULES: { [N in PrimitiveName]: Rule<N> } = {
  literal: constant,
  constant,
  iota: constant,
  stopGradient: constant,
  effect: constant,
  convert: linear,
  broadcast: linear,
  reshape: linear,
  transpose: linear,
  slice: linear,
  pad: linear,
  concatenate: linear,
  elementwise: fromResults(({ fn }, [x, y], tangents, [out]) => {
    const [, onTrue, onFalse] = tangents;
    const total =
      fn === "select" && onTrue && onFalse
        ? select(x, onTrue, onFalse)
        : tangents.map((tangent, i) => tangent && CONTRIBUTIONS[fn][i]?.(tangent, { x, y, out })).reduce(plus);
    return total && broadcast(total, out.shape);
  }),
  reduce: fromResults((op, [x], [tangent], [out]) => {
    if (op.combine === "sum") return applied(op, [x], [tangent]);
    if (op.combine === "prod") return through((input) => productByHalves(input, op.axes), x, tangent);
    // The extremes share equally.
    const hits = indicator(x, keepAxes(out, x.shape, op.axes));
    return times(reduce("sum", times(tangent!, hits), op.axes), div(1, reduce("sum", hits, op.axes)));
  }),
  cumulate: fromResults((op, [x], [tangent], [out]) => {
    if (op.combine === "sum") return applied(op, [x], [tangent]);
    if (op.combine === "prod") return through((input) => runningProductByPairs(input, op.axis, op.reverse), x, tangent);
    // A running extreme moves with the latest element that equals it.
    const places = leadingIndices(x.shape, x.shape.length);
    const hits = select(equal(x, out), places[op.axis], op.reverse ? x.shape[op.axis] - 1 : 0);
    const latest = cumulate(op.reverse ? "min" : "max", hits, op.axis, op.reverse);
    return gather(tangent!, places.with(op.axis, latest), { inBounds: true, unique: false });
  }),
  sort: fromResults((_, [{ shape }], [tangent], [, order]) =>
    gather(tangent!, [...leadingIndices(shape.slice(0, -1), shape.length), order], { inBounds: true, unique: true }),
  ),
  gather: fromResults((op, [, ...indices], [tangent]) => gather(tangent!, indices, op)),
  scatter: fromResults((op, [x, update, ...indices], [tx, tUpdate], [out]) => {
    if (op.combine === "sum" && !tUpdate) return tx;
    if (op.combine === "sum" || op.combine === "set")
      return applied(op, [x, update, ...indices], [tx, tUpdate, ...indices]);
    if (op.unique) {
      // Each place is a `maximum` or `minimum` of two numbers, so only the places that are written need be touched.
      const [old, dot] = [gather(x, indices, op), tx && gather(tx, indices, op)];
      const [, [joined]] = applyRule({ name: "elementwise", fn: COMBINERS[op.combine] }, [old, update], [dot, tUpdate]);
      return scatter("set", dense(tx, x), dense(joined, update), indices, op);
    }
    const [kept, taken] = [indicator(x, out), indicator(update, gather(out, indices, op))];
    const total = scatter(
      "sum",
      dense(tx && times(tx, kept), x),
      dense(tUpdate && times(tUpdate, taken), update),
      indices,
      op,
    );
    return times(total, div(1, scatter("sum", kept, taken, indices, op)));
  }),
  contract: fromResults((op, [a, b], [ta, tb]) => plus(ta && contract(ta, b, op), tb && contract(a, tb, op))),
  scan: forwardControl,
  while: forwardControl,
  cond: forwardControl,
  checkpoint: forwardControl,
  call: forwardCall,
  adjoint: ({ label }) => {
    throw forwardOnlyError(label);
  },
};

const applyRule = <N extends PrimitiveName>(op: Op<N>, primals: Values, tangents: Tangents): Duals =>
  FORWARD_RULES[op.name](op, primals, tangents);

/** A function's graph as a derivative should meet it. */
export const differentiable = (graph: Graph): Graph => withExactSquares(simplify(graph));

/** Adds a graph's operations and their tangents to the open trace. */
export const runForward = (graph: Graph, args: readonly Dual[]): Dual[] =>
  interpret(graph, args, (node, operands) => {
    const [values, dots] = unzip(operands);
    return zip(dots.some(isPresent) ? applyRule(node.op, values, dots) : [bindAgain(node, values), []]);
  });

export const pushForward = (graph: Graph, primals: Values, tangents: Tangents): Duals =>
  unzip(runForward(graph, zip([primals, tangents])));

/** From a graph's inputs and then the tangents that are `present`, to its outputs and then all their tangents. */
export const forwardGraph = (graph: Graph, present: Mask): Graph =>
  buildGraph([...graph.inputs, ...keep(graph.inputs, present)], (inputs) => {
    const [primals, given] = runsOf(inputs, graph.inputs.length);
    const [values, tangents] = pushForward(graph, primals, merge<Tangent>(present, given, []));
    return [...values, ...values.map((value, i) => dense(tangents[i], value))];
  });
