/** Regroups sums, so that their terms are added where that is cheapest. Only the rounding changes. */
import { scan } from "../../core/control.js";
import { perGraph, producersOf, readOnceIn, type Graph, type Node, type Variable } from "../../core/graph.js";
import { add, contract, scatter } from "../../core/operations.js";
import { inheritingOrigin } from "../../core/origin.js";
import { loopOperands, loopResults } from "../../core/parts.js";
import { mapSubgraphs, subgraphsOf, type Op } from "../../core/primitive.js";
import { prune, withOutputs } from "../../core/prune.js";
import type { ScalarFunction } from "../../core/scalar.js";
import { sameShape, sizeOf, type ArrayType } from "../../core/shape.js";
import { bind, buildGraph, inline, type Value } from "../../core/trace.js";
import { narrowedReduction, slicedProduct, symmetrisedProduct, transposedProduct } from "./contractions.js";
import type { Producer, Rewrite } from "./contractions.js";

/** The factors that a loop stacks may take this many elements, or this many times what it reads from stacks already. */
const MOST_STACKED = { elements: 2 ** 22, growth: 4 };
/** A scatter that touches at most this share of an array may add into another in place of zeros. */
const SPARSE_SHARE = 1 / 8;

const total = (types: readonly ArrayType[]): number => types.reduce((sum, { shape }) => sum + sizeOf(shape), 0);
const applies = ({ op }: Node, fn: ScalarFunction): boolean => op.name === "elementwise" && op.fn === fn;

/** Finds the producers only of variables that are read just once. */
function soleIn(graph: Graph): Producer {
  const [producers, isReadOnce] = [producersOf(graph), readOnceIn(graph)];
  return (variable) => (isReadOnce(variable) ? producers.get(variable) : undefined);
}

/** The terms of a sum whose partial sums nothing else reads. */
function termsOf(sum: Variable, sole: Producer): Variable[] {
  const [terms, pending] = [[] as Variable[], [sum]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const node = sole(next);
    const isSum = node && applies(node, "add") && node.inputs.every(({ shape }) => sameShape(shape, sum.shape));
    if (isSum) pending.push(...node.inputs.toReversed());
    else terms.push(next);
  }
  return terms;
}

/** A contraction, and the linear operations that make a term of it. */
interface Product {
  readonly op: Op<"contract">;
  readonly factors: readonly Variable[];
  readonly after: readonly Op[];
}

function productIn(term: Variable, sole: Producer): Product | undefined {
  const node = sole(term);
  if (!node) return undefined;
  const { op, inputs } = node;
  if (op.name === "contract") return { op, factors: inputs, after: [] };
  const isLinear = op.name === "transpose" || op.name === "reshape" || applies(node, "neg");
  const inner = isLinear ? productIn(inputs[0], sole) : undefined;
  return inner && { ...inner, after: [...inner.after, op] };
}

/** The sum of a product over the rows of its factors' stacks. */
function summed({ op, after }: Product, [a, b]: readonly Value[]): Value {
  const step = Math.max(-1, ...op.left, ...op.right) + 1;
  const sum = contract(a, b, { left: [step, ...op.left], right: [step, ...op.right], out: op.out });
  return after.reduce((x, linear) => bind(linear, [x])[0], sum);
}

/**
 * A carry that only adds up products of small factors, as the gradient of a recurrent weight does, is read and written
 * whole at each step. Instead the loop stacks the factors, and one contraction follows it.
 */
function deferProducts(op: Op<"scan">, inputs: readonly Variable[]): Rewrite | undefined {
  const [sole, isReadOnce] = [soleIn(op.body), readOnceIn(op.body)];
  const [given, made] = [loopOperands(op, op.body.inputs), loopResults(op, op.body.outputs)];
  let room = Math.max(MOST_STACKED.elements / op.length, MOST_STACKED.growth * total(given.rows));
  const sums = made.carry.map((sum, i) => {
    const terms = termsOf(sum, sole);
    const onlyAdds = op.length > 1 && isReadOnce(given.carry[i]) && terms.includes(given.carry[i]);
    const products = terms.map((term) => {
      const product = onlyAdds ? productIn(term, sole) : undefined;
      if (!product || total(product.factors) >= Math.min(total([sum]), room)) return undefined;
      room -= total(product.factors);
      return product;
    });
    const deferred = products.filter((product) => product !== undefined);
    return { deferred, kept: deferred.length === 0 ? [sum] : terms.filter((_, j) => !products[j]) };
  });
  const factors = sums.flatMap(({ deferred }) => deferred.flatMap((product) => product.factors));
  if (factors.length === 0) return undefined;

  const body = prune(withOutputs(op.body, [...sums.flatMap(({ kept }) => kept), ...made.rows, ...factors]));
  return (valueOf) => {
    const { consts, carry: init, rows: stacks } = loopOperands(op, inputs.map(valueOf));
    const step = (carry: readonly Value[], rows: readonly Value[]): Value[] => {
      const results = inline(body, [...consts, ...carry, ...rows]);
      return [...sums.map(({ kept }) => results.splice(0, kept.length).reduce((a, b) => add(a, b))), ...results];
    };
    const { carry, rows } = loopResults(op, scan(step, init, stacks, op));
    const stackOf = (factor: Variable): Value =>
      stacks[given.rows.indexOf(factor)] ?? rows[made.rows.length + factors.indexOf(factor)];
    const totals = sums.map(({ deferred }, i) =>
      deferred.reduce((sum, product) => add(sum, summed(product, product.factors.map(stackOf))), carry[i]),
    );
    return [...totals, ...rows.slice(0, made.rows.length)];
  };
}

/** A few updates of zeros, added to another array, are updates of that array. */
function scatterOntoSum({ inputs }: Node, sole: Producer, any: Producer): Rewrite | undefined {
  const isZero = (x: Variable): boolean => {
    const { op, inputs: [source] = [] } = any(x) ?? {};
    return op?.name === "broadcast" ? isZero(source) : op?.name === "literal" && op.value === 0;
  };
  for (const [term, other] of [inputs, inputs.toReversed()]) {
    const { op, inputs: [base, update, ...indices] = [] } = sole(term) ?? {};
    if (op?.name !== "scatter" || op.combine !== "sum" || !sameShape(term.shape, other.shape)) continue;
    if (isZero(base) && total([update]) <= SPARSE_SHARE * total([term]))
      return (valueOf) => [scatter("sum", valueOf(other), valueOf(update), indices.map(valueOf), op)];
  }
  return undefined;
}

export const regroupSums: (graph: Graph) => Graph = perGraph((graph: Graph): Graph => {
  const [sole, producers] = [soleIn(graph), producersOf(graph)];
  const any: Producer = (variable) => producers.get(variable);
  const rewrites = graph.nodes.map((node): Rewrite | undefined => {
    if (node.op.name === "transpose") return transposedProduct(node.op, sole(node.inputs[0]));
    if (node.op.name === "slice") return slicedProduct(node.op, sole(node.inputs[0]));
    if (node.op.name === "reduce") return narrowedReduction(node.op, any(node.inputs[0]));
    if (applies(node, "add")) return scatterOntoSum(node, sole, any) ?? symmetrisedProduct(node, sole, any);
    const { op: old, inputs } = node;
    const op = mapSubgraphs(old, regroupSums);
    const isSame = subgraphsOf(op).every((inner, i) => inner === subgraphsOf(old)[i]);
    const deferred = op.name === "scan" ? deferProducts(op, inputs) : undefined;
    return deferred ?? (isSame ? undefined : (valueOf) => bind(op, inputs.map(valueOf)));
  });
  if (!rewrites.some(Boolean)) return graph;
  return prune(
    buildGraph(graph.inputs, (inputs) => {
      const values = new Map<Variable, Value>(graph.inputs.map((input, i) => [input, inputs[i]]));
      const valueOf = (variable: Variable): Value => values.get(variable)!;
      graph.nodes.forEach((node, position) => {
        const emit = (): readonly Value[] => rewrites[position]?.(valueOf) ?? bind(node.op, node.inputs.map(valueOf));
        inheritingOrigin(node.origin, emit).forEach((result, i) => values.set(node.outputs[i], result));
      });
      return graph.outputs.map(valueOf);
    }),
  );
});
