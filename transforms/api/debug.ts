/** Looking at values while they are computed. Both functions are pure: they act only if the tree that they give is used. */
import { activeBackend } from "../../core/backend.js";
import { after } from "../../core/effects.js";
import { describeValue, DTypeError, TraceError } from "../../core/errors.js";
import { Graph, Variable } from "../../core/graph.js";
import type { Operand } from "../../core/operand.js";
import { apply, literal } from "../../core/operations.js";
import type { Op } from "../../core/primitive.js";
import { Tensor } from "../../core/tensor.js";
import { bind, expectTensor, isTracing, type Value } from "../../core/trace.js";
import type { TreeDef } from "../../core/tree.js";
import type { Arrays, Tree } from "../../core/types/tree.js";
import { compileWithEffects } from "../../compiler/effects/run.js";
import type { ScalarFault } from "../types/control.js";
import type { Unless } from "../types/function.js";
import { flattenArrays, rebuild, valuesOf, type Flat } from "./boundary.js";
import { predicateOf } from "./cond.js";

export { logCompiles } from "./compile-log.js";

type Values = readonly Value[];

function checkText(caller: string, what: string, text: unknown): string {
  if (typeof text === "string") return text;
  throw new DTypeError(`${caller}: ${what} should be a string, but is ${describeValue(text)}`);
}

/** Outside a trace there is nothing to compile. The values wait for the effect only if it waits for a device. */
function performed(caller: string, op: Op<"effect">, operands: Values, values: Values): Values {
  const [inputs, outputs] = [operands, values].map((list) => list.map((value) => new Variable(value)));
  const node = { op, inputs, outputs: [new Variable(operands[0])] };
  const { run } = compileWithEffects(new Graph([...inputs, ...outputs], [node], outputs), activeBackend());
  const storages = run([...operands, ...values].map((value) => expectTensor(value, caller).storage));
  return storages.map((storage, i) => new Tensor(values[i], storage));
}

function guardedTree(caller: string, op: Op<"effect">, operands: Values, flat: Flat): unknown {
  if (!isTracing()) return rebuild(flat, performed(caller, op, operands, valuesOf(flat)));
  if (flat.leaves.length > 0) return rebuild(flat, after(bind(op, operands)[0], valuesOf(flat)));
  throw new TraceError(`${caller}: the tree holds no array, so this would never run; pass one that is used afterwards`);
}

/** A tree's text, with `null` for each leaf. */
function skeleton(def: TreeDef): (string | null)[] {
  if (def.kind === "leaf" || def.kind === "empty") return [def.kind === "leaf" ? null : String(def.value)];
  const labelled = def.children.flatMap((child, i) => [
    `${i > 0 ? ", " : ""}${def.kind === "object" ? `${def.keys[i]}: ` : ""}`,
    ...skeleton(child),
  ]);
  return def.kind === "list" ? ["[", ...labelled, "]"] : ["{", ...labelled, "}"];
}

/**
 * `tree`, which is printed after the label each time that it is computed: at each step of a loop, for each example
 * under `vmap`, and in a branch only if that is taken. Use the result in place of `tree`, or nothing is printed.
 * @example jit((x) => sum(debug.print("squares", square(x))))(array([1, 2])); // 5
 */
export function print<T extends Tree, G = unknown>(label: string, tree: T): Arrays<G, T>;
export function print(label: string, tree: unknown): unknown {
  const flat = flattenArrays("debug.print", "tree", tree);
  const text = [`${checkText("debug.print", "label", label)}: `];
  for (const part of skeleton(flat.def)) text.push(part === null ? "" : text.pop() + part);
  return guardedTree(
    "debug.print",
    { name: "effect", action: "print", text },
    [literal(1, "bool"), ...valuesOf(flat)],
    flat,
  );
}

/**
 * `tree`. If the scalar `predicate` is false where that is computed, the call throws an `AssertionError` with the
 * message, or on an asynchronous backend the reading of its result does. Use the result in place of `tree`.
 * @example jit((x) => log(debug.assert(all(greater(x, 0)), "x must be positive", x)))(array([1])); // [0]
 */
export function assert<Predicate extends Operand, T extends Tree, G = unknown>(
  predicate: Unless<"debug.assert", ScalarFault<G, Predicate, "predicate">, Predicate>,
  message: string,
  tree: T,
): Arrays<G, T>;
export function assert(predicate: unknown, message: string, tree: unknown): unknown {
  const fails = apply("not", predicateOf("debug.assert", "predicate", predicate));
  const op: Op = { name: "effect", action: "assert", text: [checkText("debug.assert", "message", message)] };
  return guardedTree("debug.assert", op, [fails], flattenArrays("debug.assert", "tree", tree));
}
