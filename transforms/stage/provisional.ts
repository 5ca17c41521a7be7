/**
 * Provisional float32 values (`core/provisional.ts`) across the edge of a graph, which was traced as if every argument
 * were data. Running its nodes again on the real arguments finds the recipes that tracing would have found.
 */
import { analysis } from "../../core/analysis.js";
import { hasEffects, isEffectful, silenced } from "../../core/effects.js";
import { Graph, perGraph, perMask, type Node, type Variable } from "../../core/graph.js";
import type { Mask } from "../../core/mask.js";
import { converted } from "../../core/operand.js";
import type { Control } from "../../core/parts.js";
import { subgraphsOf, type Op } from "../../core/primitive.js";
import { areProvisional, bindTracked, extentOf, givesData, isData, isProvisional } from "../../core/provisional.js";
import {
  doubleOf,
  isDouble,
  isSingle,
  oncePerScope,
  recipeFor,
  SEED,
  withRecipe,
  type Seeded,
} from "../../core/provisional.js";
import {
  bind,
  buildGraph,
  inline,
  interpret,
  isTracing,
  traceClosure,
  type Closure,
  type Value,
} from "../../core/trace.js";
import { interpretControl } from "../nesting.js";

type Values = readonly Value[];

/** What one call or loop counts for in the depth of a recipe, since running it takes that much more of the stack. */
const STEPS_PER_GRAPH = 32;

const twinOf = (value: Value): Value => converted(value, doubleOf(value.dtype));

/** Which float32 values are data. A function with rules of its own gives data, unless it can be called again in float64. */
const DATA = analysis({
  node: ({ op, inputs }, operands) =>
    (op as Seeded)[SEED] === undefined && (givesData(op, inputs) || operands.includes(true) || !inputs.some(isSingle)),
  call: (op, operands) => !op.claimable?.again || operands.includes(true) || !op.body.inputs.some(isSingle),
  isByControl: false,
  admits: isSingle,
});

const isWidening = ({ op, inputs }: Node): boolean =>
  op.name === "convert"
    ? isSingle(inputs[0]) && isDouble(op.dtype)
    : op.name !== "call" && subgraphsOf(op).some(widens);

/** The graph that gives the float32 values which this one widens, or hands to a loop or branch that widens some. */
const toWidened = perGraph(({ inputs, nodes }): Graph => {
  const widened: Variable[] = nodes.filter(isWidening).flatMap((node) => node.inputs.filter(isSingle));
  return new Graph(inputs, nodes, widened);
});

const widens = (graph: Graph): boolean => toWidened(graph).outputs.length > 0;

/** Whether the graph would round these inputs, or something provisional made of them, on the way to float64. */
export const wouldRound = (graph: Graph, inputs: Values): boolean =>
  widens(graph) && DATA.outputs(toWidened(graph), inputs.map(isData)).includes(false);

/** Each float32 value that is not data is followed by its float64 twin, so that a loop's carry stays before its rows. */
const pack = (values: Values, areData: Mask): Value[] =>
  values.flatMap((value, i) => (isSingle(value) && !areData[i] ? [value, twinOf(value)] : [value]));

function unpack(packed: Values, areData: Mask): Value[] {
  let next = 0;
  return areData.map((flag) => {
    const value = packed[next++];
    if (flag || !isSingle(value)) return value;
    const twin = packed[next++];
    return withRecipe(value, { inFloat64: () => twin, depth: 0, bytes: 0 });
  });
}

const withTwins = (op: Control, operands: Values): Values =>
  interpretControl(op, operands, { analysis: DATA, flagOf: isData, pack, unpack, run: replay, decide: (x) => x });

/** Gives each result that is not data a recipe: to take its twin from what `again` makes of the operands. */
function recipesFrom(results: Values, areData: Mask, operands: Values, again: () => Values): Values {
  const { depth, bytes } = extentOf(STEPS_PER_GRAPH, operands, () => true);
  const twins = oncePerScope(again);
  return results.map((result, i) =>
    areData[i] ? result : withRecipe(result, { depth, bytes, inFloat64: twinAt(twins, i) }),
  );
}
const twinAt = (twins: () => Values, i: number) => (): Value => twins()[i];

/** The twins of the results that are not data. This is their second run, in which nothing prints. */
function twinsOf(build: () => Values, areData: Mask): Values {
  const { graph, captured } = traceClosure([], () =>
    build().map((value, i) => (isSingle(value) && !areData[i] ? twinOf(value) : value)),
  );
  return inline(silenced(graph), captured);
}

function step({ op }: Node, operands: Values): Values {
  if (op.name === "convert" && isDouble(op.dtype)) return [converted(operands[0], op.dtype)];
  if (op.name === "call") return callTracked(op, operands);
  if (subgraphsOf(op).length === 0) return bindTracked(op, operands);
  const control = op as Control;
  if (operands.some(isProvisional) && subgraphsOf(op).some(widens)) {
    return withTwins(control, operands);
  }
  // Within one program the twin's run could replace the first, or join it, so what prints gives data.
  if (isEffectful(op)) return bind(op, operands);
  const areData = DATA.results(control, operands.map(isData));
  return recipesFrom(bind(op, operands), areData, operands, () => twinsOf(() => withTwins(control, operands), areData));
}

function callTracked(op: Op<"call">, operands: Values): Values {
  const [results, again] = [bind(op, operands), op.claimable?.again];
  if (!again || !areProvisional(operands)) return results;
  return results.map((result, i) =>
    withRecipe(
      result,
      recipeFor(operands, (wide) => again(wide)[i]),
    ),
  );
}

/** `inline`, with recipes. */
const replay = (graph: Graph, args: Values): Value[] => interpret(graph, args, step);

/** The results of `build`, which adds a loop or a branch to the open trace, with recipes. */
export function tracked(build: () => Values): Values {
  const { graph, captured } = traceClosure([], build);
  return replay(graph, captured);
}

/** The graph that takes its inputs with their twins, and so rounds none. */
const takingTwins = perMask((graph, areData): Graph => {
  const types = graph.inputs.flatMap(({ shape, dtype }, i) =>
    (isSingle({ dtype }) && !areData[i] ? [dtype, doubleOf(dtype)] : [dtype]).map((each) => ({ shape, dtype: each })),
  );
  return buildGraph(types, (inputs) => replay(graph, unpack(inputs, areData)));
});

/** A closure and arguments that give the same results, and round nothing provisional. */
export function unrounding({ graph, captured }: Closure, args: Values): [Closure, args: Values] {
  const inputs = [...captured, ...args];
  const areData = inputs.map(isData);
  return [{ graph: takingTwins(graph, areData), captured: [] }, pack(inputs, areData)];
}

/**
 * Gives recipes to the results of a closure, or of a rewrite of it whose last results are the closure's.
 * `build` adds them to the open trace again, and `run` runs a closure.
 */
export function withRecipes(
  results: Values,
  { graph, captured }: Closure,
  args: Values,
  build: () => Values,
  run: (closure: Closure) => Values,
): Values {
  const isReturned = (value: Value, i: number): boolean =>
    isProvisional(value) && graph.outputs.includes(graph.inputs[i]);
  if (!args.some(isProvisional) && !graph.outputs.some(isProvisional) && !captured.some(isReturned)) return results;
  if (isTracing() && hasEffects(graph)) return results;
  const inputs = [...captured, ...args];
  const own = DATA.outputs(graph, inputs.map(isData));
  const areData = results.map((_, i) => own[i + own.length - results.length] ?? own.includes(true));
  return recipesFrom(results, areData, inputs, twinsBy(inputs, areData, build, run));
}

const twinsBy =
  (inputs: Values, areData: Mask, build: () => Values, run: (closure: Closure) => Values) => (): Values => {
    const twins = (): Values => twinsOf(() => tracked(build), areData);
    if (isTracing()) return twins();
    // Each earlier call of a chain is then a program of its own, and not a part of this one.
    inputs.filter(isProvisional).forEach(twinOf);
    return run(traceClosure([], twins));
  };
