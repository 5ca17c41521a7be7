/** Derivatives as linear maps: `jvp`, `linearize` and `vjp`. */
import type { Graph } from "../../core/graph.js";
import { runsOf } from "../../core/mask.js";
import { FRACTION } from "../../core/operand.js";
import { checkFlag, checkOptions } from "../../core/options.js";
import { range, repeated } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";
import { hasRulesNeeded } from "../custom-rules.js";
import { differentiable, pushForward } from "../forward/rules.js";
import { dense } from "../forward/tangent.js";
import { linearizeGraph, reverseGraph } from "../reverse/linearize.js";
import { stage, type Rewrite } from "../stage/stage.js";
import type { Unlike } from "../../core/types/agree.js";
import type { Arrays, Tree } from "../../core/types/tree.js";
import type { NoOptions, Options } from "../../core/types/verdict.js";
import type { Linearized, PrimalFault, Primals, Vjp, VjpFault } from "../types/derivative.js";
import type { Unless } from "../types/function.js";
import { differentiated, type Differentiated } from "./arguments.js";
import { checkFunction, checkList, checkPair, childTypes, rebuild, traceTrees, valuesLike } from "./boundary.js";
import type { Traced, TreeFunction, TreeType } from "./boundary.js";

function traceAt(
  caller: string,
  f: TreeFunction,
  primals: unknown,
  check = (result: unknown): unknown => result,
): [Differentiated, Traced] {
  checkFunction(caller, f);
  const args = checkList(caller, "primals", primals);
  const by = differentiated(caller, args, range(args.length));
  return [by, traceTrees(caller, by.leaves, (inputs) => check(by.call(f, inputs)))];
}

/** The type of a tree's tangents. */
export const tangentType = ({ def, leaves }: TreeType): TreeType => ({
  def,
  leaves: leaves.map((leaf) => ({ ...leaf, weakness: leaf.weakness && FRACTION })),
});

const JVP: Rewrite = {
  key: "jvp",
  apply: ({ graph, captured }, args) => {
    const [primals, tangents] = runsOf(args, args.length / 2);
    const [outputs, dots] = pushForward(
      differentiable(graph),
      [...captured, ...primals],
      [...repeated(captured.length, undefined), ...tangents],
    );
    return [...outputs, ...outputs.map((output, i) => dense(dots[i], output))];
  },
};

/**
 * `[out, tangentOut]`: the value of `f` at `primals`, and its derivative there along `tangents`.
 * @example jvp(sin, [0], [2]); // [0, 2]
 */
export function jvp<P extends readonly Tree[] | [], R extends Tree, T extends readonly Tree[] | [], G = unknown>(
  f: (...args: Primals<G, P>) => R,
  primals: Unless<"jvp", PrimalFault<G, P>, P>,
  tangents: Unless<"jvp", Unlike<G, P, T, "tangents">, T>,
): [out: Arrays<G, R>, tangentOut: Arrays<G, R>];
export function jvp(f: TreeFunction, primals: readonly unknown[], tangents: readonly unknown[]): [unknown, unknown] {
  const [by, traced] = traceAt("jvp", f, primals);
  const args = [...by.values, ...valuesLike("jvp", "tangents", by, checkList("jvp", "tangents", tangents))];
  const [outputs, dots] = runsOf(stage("jvp", traced, args, JVP), traced.result.leaves.length);
  return [rebuild(traced.result, outputs), rebuild(tangentType(traced.result), dots)];
}

/** Runs the primal part of a traced function. */
function runPrimal(
  caller: string,
  by: Differentiated,
  traced: Traced,
  primal: Graph,
): [outputs: Value[], residuals: Value[]] {
  const results = stage(caller, { graph: primal, captured: traced.captured }, by.values);
  const [outputs, residuals] = runsOf(results, traced.result.leaves.length);
  return [outputs, residuals];
}

/**
 * `[out, pushforward]`, where `pushforward(...tangents)` gives the tangent of `out` without running `f` again.
 * @example linearize(sin, [0])[1](2); // 2
 */
export function linearize<P extends readonly Tree[] | [], R extends Tree, G = unknown>(
  f: (...args: Primals<G, P>) => R,
  primals: Unless<"linearize", PrimalFault<G, P>, P>,
): Linearized<G, P, R>;
export function linearize(
  f: TreeFunction,
  primals: readonly unknown[],
): [unknown, (...tangents: unknown[]) => unknown] {
  const [by, traced] = traceAt("linearize", f, primals);
  const { primal, linear: graph } = linearizeGraph(traced);
  const [outputs, captured] = runPrimal("linearize", by, traced, primal);
  const pushforward = (...tangents: unknown[]): unknown =>
    rebuild(
      tangentType(traced.result),
      stage("linearize", { graph, captured }, valuesLike("linearize", "tangents", by, tangents)),
    );
  return [rebuild(traced.result, outputs), pushforward];
}

export interface VjpOptions {
  /** Whether the function returns `[out, aux]`, where `aux` is any tree to be passed out as it is. */
  readonly hasAux?: boolean;
}

/**
 * `[out, pullback]`, and then `aux` with `hasAux`. `pullback(cotangent)` gives a list: one cotangent for each primal.
 * @example vjp(mul, [2, 3])[1](1); // [3, 2]
 */
export function vjp<
  P extends readonly Tree[] | [],
  R extends Tree,
  const O extends VjpOptions = NoOptions,
  G = unknown,
>(
  f: (...args: Primals<G, P>) => R,
  primals: Unless<"vjp", PrimalFault<G, P>, P>,
  options?: Unless<"vjp", VjpFault<G, R, O>, Options<G, "vjp", O, VjpOptions>>,
): Vjp<G, P, R, O>;
export function vjp(f: TreeFunction, primals: readonly unknown[], options?: VjpOptions): unknown[] {
  return pullbackAt(f, primals, checkFlag("vjp", "hasAux", checkOptions("vjp", options, ["hasAux"]).hasAux));
}

function pullbackAt(
  f: TreeFunction,
  primals: unknown,
  hasAux: boolean,
): [unknown, (ct: unknown) => unknown, ...unknown[]] {
  const [by, traced] = traceAt("vjp", f, primals, (result) =>
    hasAux ? checkPair("vjp", "[out, aux], as hasAux is set", result) : [result],
  );
  const [outType] = childTypes(traced.result);
  const { primal, backward: graph } = reverseGraph(traced, outType.leaves.length);
  const [outputs, captured] = runPrimal("vjp", by, traced, primal);
  const [out, ...aux] = rebuild(traced.result, outputs) as unknown[];
  const pullback = (cotangent: unknown): unknown => {
    if (!hasRulesNeeded(graph)) return pullbackAt(f, primals, hasAux)[1](cotangent);
    return rebuild(by, stage("vjp", { graph, captured }, valuesLike("vjp", "cotangent", outType, cotangent)));
  };
  return [out, pullback, ...aux];
}
