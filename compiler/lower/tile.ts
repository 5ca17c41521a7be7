/**
 * Runs each chain of kernels over large arrays as a loop over tiles. A softmax or a variance then reads its input from
 * memory once, and what passes between the kernels, such as the N² terms of a pairwise gradient, is never stored whole.
 */
import { scan } from "../../core/control.js";
import { allNodes, type Graph, type Node, type Variable } from "../../core/graph.js";
import { add, apply, concatenate, full, gather, iota, leadingIndices, literal } from "../../core/operations.js";
import { moveAxis, mul, reshape } from "../../core/operations.js";
import { mapSubgraphs } from "../../core/primitive.js";
import { COMBINERS, identityOf } from "../../core/scalar.js";
import { bind, buildGraph, type Value } from "../../core/trace.js";
import { isLargeFor, Kernels, type Chain } from "./chains.js";
import { fuse } from "./fuse.js";
import type { Target } from "./plan.js";
import { cutsFor, resized, UNCUT, type Cut } from "./tile-axes.js";

/** The graph being built: its kernels, and the value in it of each of the old graph's variables. */
interface Outside {
  readonly kernels: Kernels;
  readonly valueOf: (variable: Variable) => Value;
}

/** The result of each member of a chain, for the tile of this size at `start`. */
function tileOf({ members }: Chain, { kernels, valueOf }: Outside, start: Value, size: number): Value[] {
  const tiles = new Map<Variable, Value[]>();
  const remember = (variable: Variable, cut: Cut, tile: Value): Value => {
    tiles.set(variable, Object.assign(tiles.get(variable) ?? [], { [cut]: tile }));
    return tile;
  };
  const compute = ({ op, inputs }: Node, axis: Cut, cuts: readonly Cut[]): Value =>
    op.name === "iota"
      ? add(start, iota(size))
      : bind(
          resized(op, axis, size),
          inputs.map((input, i) => part(input, cuts[i])),
        )[0];
  const read = (x: Value, cut: Cut): Value =>
    gather(x, [...leadingIndices(x.shape.slice(0, cut), cut + 1), add(start, iota(size))], {
      inBounds: true,
      unique: true,
    });

  function part(variable: Variable, cut: Cut): Value {
    const producer = kernels.fusedProducerOf(variable);
    if (cut === UNCUT) return producer?.op.name === "literal" ? bind(producer.op, [])[0] : valueOf(variable);
    const known = tiles.get(variable)?.[cut];
    if (known) return known;
    const cuts = producer && cutsFor(producer, cut);
    return remember(variable, cut, cuts ? compute(producer, cut, cuts) : read(valueOf(variable), cut));
  }

  return [...members].map(([node, { axis, cuts }]) => remember(node.outputs[0], axis, compute(node, axis, cuts)));
}

const combinerOf = ({ op }: Node): keyof typeof COMBINERS => (op.name === "reduce" ? op.combine : "sum");

/** The whole result of each member. Those that nothing reads are pruned later. */
function runChain(chain: Chain, outside: Outside): Value[] {
  const { extent, size } = chain;
  const [members, length, rest] = [[...chain.members], Math.floor(extent / size), extent % size];
  const sums = members.flatMap(([, { axis }], i) => (axis === UNCUT ? [i] : []));
  const combined = (i: number, a: Value, b: Value): Value => apply(COMBINERS[combinerOf(members[i][0])], a, b);
  const init = sums.map((i) => {
    const [node] = members[i];
    return full(node.outputs[0], identityOf(combinerOf(node), node.outputs[0].dtype));
  });
  const step = (carry: readonly Value[], [start]: readonly Value[]): Value[] => {
    const tiles = tileOf(chain, outside, start, size);
    return [...sums.map((i, j) => combined(i, carry[j], tiles[i])), ...tiles];
  };
  const results = scan(step, init, [mul(iota(length), size)], { length, reverse: false });
  const last = rest === 0 ? undefined : tileOf(chain, outside, literal(length * size, "int32"), rest);
  return members.map(([{ outputs }, { axis }], i) => {
    if (axis === UNCUT) return last ? combined(i, results[sums.indexOf(i)], last[i]) : results[sums.indexOf(i)];
    const joined = reshape(moveAxis(results[sums.length + i], 0, axis), outputs[0].shape.with(axis, length * size));
    return last ? concatenate([joined, last[i]], axis) : joined;
  });
}

export function tileChains(graph: Graph, target: Target): Graph {
  const { tilesFor, isolatesSums } = target;
  if (!tilesFor || isolatesSums) return graph;
  const isLarge = (variable: Variable): boolean => isLargeFor(tilesFor, variable);
  if (!allNodes(graph).some(({ inputs, outputs }) => inputs.some(isLarge) || outputs.some(isLarge))) return graph;
  const kernels = new Kernels(graph, fuse(graph, target), tilesFor);
  return buildGraph(graph.inputs, (inputs) => {
    const values = new Map<Variable, Value>(graph.inputs.map((input, i) => [input, inputs[i]]));
    const emit = ({ op, inputs: operands, outputs }: Node): void =>
      bind(
        mapSubgraphs(op, (inner) => tileChains(inner, target)),
        operands.map(valueOf),
      ).forEach((result, i) => values.set(outputs[i], result));
    function valueOf(variable: Variable): Value {
      if (!values.has(variable)) emit(kernels.fusedProducerOf(variable)!);
      return values.get(variable)!;
    }
    for (const unit of kernels.inChains()) {
      if (!("members" in unit)) emit(unit);
      else {
        // A tile's trace must not be the first to ask for a value, or that value would belong to it.
        unit.given.forEach(valueOf);
        const results = runChain(unit, { kernels, valueOf });
        [...unit.members.keys()].forEach(({ outputs }, i) => values.set(outputs[0], results[i]));
      }
    }
    return graph.outputs.map(valueOf);
  });
}
