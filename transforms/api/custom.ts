/** Functions with a derivative of the user's own, and `checkpoint`. */
import { sharingCaptures } from "../../core/control.js";
import { DTypeError } from "../../core/errors.js";
import { runsOf } from "../../core/mask.js";
import { zeros } from "../../core/operations.js";
import { checkOptions } from "../../core/options.js";
import { wrap } from "../../core/operand.js";
import type { Op, Rule } from "../../core/primitive.js";
import { bind, isTracing, traceClosure, type Closure, type Value } from "../../core/trace.js";
import { unflatten } from "../../core/tree.js";
import { traceRule } from "../custom-rules.js";
import {
  checkFunction,
  checkPair,
  childTypes,
  flattenArrays,
  invoke,
  rebuild,
  traceTrees,
  valuesLike,
  valuesOf,
} from "./boundary.js";
import type { Tree } from "../../core/types/tree.js";
import { derivedFrom } from "../print/lineage.js";
import { forgetsTangents } from "../reverse/forgotten-tangents.js";
import { tracked } from "../stage/provisional.js";
import type { BackwardFault, Carried, ForwardFault, JvpRuleFault, RuleArguments } from "../types/control.js";
import type { Callback, ResultOf, Retyped, Traceable, Unless } from "../types/function.js";
import type { TreeFunction, TreeType } from "./boundary.js";
import { withArguments } from "./flags.js";
import { tangentType } from "./linear.js";

type Values = readonly Value[];

interface CustomCall {
  readonly label: string;
  readonly args: TreeType;
  readonly result: TreeType;
}

/** Traces a call's rules. */
type Rules = (call: CustomCall) => Partial<Record<"jvp" | "transpose", Closure | (() => never)>>;

const callWith = (caller: string, f: TreeFunction, args: TreeType, values: Values): unknown =>
  withArguments(args, values, (list) => invoke(caller, f, list as unknown[]));

function withRules(caller: string, f: TreeFunction, rules: Rules): (...args: unknown[]) => unknown {
  checkFunction(caller, f);
  const label = f.name || "a function";
  return derivedFrom(caller, f, (...given) => {
    if (!isTracing()) return invoke(caller, f, given);
    const args = flattenArrays(caller, "args", given);
    const body = traceTrees(caller, args.leaves, (inputs) => callWith(caller, f, args, inputs));
    const { jvp, transpose } = rules({ label, args, result: body.result });
    const closures = [body, jvp, transpose].filter((part) => typeof part === "object");
    const [consts, graphs] = sharingCaptures(closures);
    const ruleOf = (rule: typeof jvp): Rule | undefined =>
      typeof rule === "object" ? graphs[closures.indexOf(rule)] : rule;
    const op: Op = {
      name: "call",
      label,
      body: graphs[0],
      consts: consts.length,
      jvp: ruleOf(jvp),
      forgetsTangents: typeof jvp === "object" && forgetsTangents(jvp),
      transpose: ruleOf(transpose),
    };
    return rebuild(body.result, bind(op, [...consts, ...valuesOf(args)]));
  });
}

/** `rule` adds a call's outputs and then their tangents to the open trace. */
const withJvp = (
  caller: string,
  f: TreeFunction,
  rule: (call: CustomCall, primals: Values, tangents: Values) => Values,
): ((...args: unknown[]) => unknown) =>
  withRules(caller, f, (call) => {
    const { leaves } = call.args;
    const apply = (inputs: Values): Values => rule(call, inputs.slice(0, leaves.length), inputs.slice(leaves.length));
    return { jvp: traceRule(() => traceClosure([...leaves, ...leaves], apply)) };
  });

/** For the library: a function that is linear in its one argument, with its transpose, which reverse mode then calls. */
export function withTranspose<X, Y>(caller: string, f: (x: X) => Y, transposed: (cotangent: Y) => X): (x: X) => Y {
  return withRules(caller, f, ({ args, result }) => ({
    transpose: traceClosure(result.leaves, (cts) =>
      valuesLike(caller, "the transpose", args, [transposed(rebuild(tangentType(result), cts) as Y)]),
    ),
  })) as (x: X) => Y;
}

/**
 * `f` with your forward rule, `(primals, tangents) => [out, tangentOut]`, which must be linear in the tangents.
 * Reverse mode follows from it.
 * @example grad(customJvp(round, ([x], [t]) => [round(x), t]))(0.3); // 1
 */
export function customJvp<F extends Traceable, R extends Tree, G = unknown>(
  f: Unless<"customJvp", JvpRuleFault<G, F, R>, F>,
  rule: Callback<[primals: RuleArguments<G, F>, tangents: RuleArguments<G, F>], R>,
): Retyped<G, F>;
export function customJvp(f: TreeFunction, rule: TreeFunction): (...args: unknown[]) => unknown {
  checkFunction("customJvp", rule, "rule");
  return withJvp("customJvp", f, ({ args, result }, primals, tangents) => {
    const given = withArguments(args, primals, (list) =>
      invoke("customJvp", rule, [list, rebuild(tangentType(args), tangents)]),
    );
    const [out, tangentOut] = checkPair("customJvp", "[out, tangentOut] from its rule", given);
    return [
      ...valuesLike("customJvp", "the rule's out", result, out),
      ...valuesLike("customJvp", "the rule's tangentOut", result, tangentOut),
    ];
  });
}

export interface CustomVjpRules<Forward = TreeFunction, Backward = TreeFunction> {
  /** Gives `[out, saved]`, where `saved` is any tree of arrays that `backward` needs. */
  readonly forward: Forward;
  /** Gives a list with a cotangent for each argument, or `null` for one that has none, from `saved` and that of `out`. */
  readonly backward: Backward;
}

/** The list that `backward` gave, with zeros for each `null`. */
function withZeros(args: TreeType, cotangents: unknown): unknown {
  if (!Array.isArray(cotangents)) return cotangents;
  const fallbacks = childTypes(args).map(({ def, leaves }) =>
    unflatten(
      def,
      leaves.map((leaf) => wrap(zeros(leaf))),
    ),
  );
  return cotangents.map((cotangent: unknown, i) => cotangent ?? fallbacks[i]);
}

/**
 * `f` with your reverse rule. It has no forward derivative.
 * @example grad(customVjp((x) => x, { forward: (x) => [x, null], backward: (_, ct) => [neg(ct)] }))(2); // -1
 */
export function customVjp<
  F extends Traceable,
  Out extends Tree,
  Saved extends Tree,
  Cotangents extends Tree,
  G = unknown,
>(
  f: Unless<"customVjp", ForwardFault<G, F, Out> | BackwardFault<G, F, Cotangents>, F>,
  rules: CustomVjpRules<
    Callback<RuleArguments<G, F>, readonly [Out, Saved]>,
    Callback<[saved: Carried<G, Saved>, cotangent: Carried<G, ResultOf<G, F>>], Cotangents>
  >,
): Retyped<G, F>;
export function customVjp(f: TreeFunction, rules: CustomVjpRules): (...args: unknown[]) => unknown {
  const { forward, backward } = checkOptions("customVjp", rules, ["forward", "backward"]);
  if (typeof forward !== "function" || typeof backward !== "function") {
    throw new DTypeError("customVjp: needs two functions, as { forward, backward }");
  }
  return withJvp("customVjp", f, ({ label, args, result }, primals, tangents) => {
    const [out, kept] = checkPair(
      "customVjp",
      "[out, saved] from forward",
      callWith("customVjp", forward, args, primals),
    );
    const saved = flattenArrays("customVjp", "saved", kept);
    const { graph, captured } = traceClosure([...saved.leaves, ...result.leaves], (inputs) => {
      const [residuals, cts] = runsOf(inputs, saved.leaves.length);
      const given = withArguments(saved, residuals, (tree) =>
        invoke("customVjp", backward, [tree, rebuild(tangentType(result), cts)]),
      );
      return valuesLike("customVjp", "backward's result", args, withZeros(args, given));
    });
    const operands = [...captured, ...valuesOf(saved)];
    const dots = bind({ name: "adjoint", label, transpose: graph, consts: operands.length }, [
      ...operands,
      ...tangents,
    ]);
    return [...valuesLike("customVjp", "forward's out", result, out), ...dots];
  });
}

/**
 * `f`, whose intermediate values reverse mode computes again instead of storing them.
 * @example grad(checkpoint((x) => sin(sin(x))))(0); // 1
 */
export function checkpoint<F extends Traceable, G = unknown>(f: F): Retyped<G, F>;
export function checkpoint(f: TreeFunction): (...args: unknown[]) => unknown {
  checkFunction("checkpoint", f);
  return derivedFrom("checkpoint", f, (...args) => {
    if (!isTracing()) return invoke("checkpoint", f, args);
    const { graph, captured, result } = traceTrees("checkpoint", [], () => invoke("checkpoint", f, args));
    return rebuild(
      result,
      tracked(() => bind({ name: "checkpoint", body: graph }, captured)),
    );
  });
}
