/** Rules that write loops, branches and custom derivatives. */
import { range, type ArrayType } from "../../core/shape.js";
import { declared, enter, freeResults, totalResult, typedResults } from "./bodies.js";
import { asShape, bounded, ofType, withAxis } from "./fit.js";
import type { Gene } from "./recipe.js";
import type { Feature, Rule, Scope } from "./scope.js";
import { arrow, call, mapped, member, typed, type Argument, type Code, type Term } from "./term.js";

const INDEX: ArrayType = { shape: [], dtype: "int32" };
const FLAG: ArrayType = { shape: [], dtype: "bool" };

/** Carries, often of one type so that the body can swap them. */
function carriesFor(scope: Scope): Term[] {
  const first = scope.float();
  const rest = scope.some(3, () => (scope.chance(0.5) ? ofType(scope, first) : scope.any())).slice(1);
  return [first, ...rest];
}

const stepsFor = (scope: Scope): number => scope.oneOf([0, 1, 2, 2, 3, 3, 3, 4, 4, 5]);

/** A count from 0 to 3 that depends on the data, so that it differs across a batch. */
const computedCount = (scope: Scope): Term => mapped("mod", ofType(scope, INDEX), 4);

/** The results of a body, now and then behind an assertion that holds only where the body is meant to run. */
const asserted = (inner: Scope, holds: Code, results: readonly Term[]): Argument =>
  inner.chance(0.3) ? call("debug.assert", holds, "this should not run", results) : results;

const scan: Rule = (scope, body) => {
  const [init, length, inner] = [carriesFor(scope), stepsFor(scope), scope.inner()];
  const sources = scope.some(3, () => scope.any()).slice(1);
  const xs = sources.map((x) => asShape(scope, x, [length, ...x.shape.slice(1)]));
  const parameters = enter(inner, [...init, ...xs.map(({ shape, dtype }) => ({ shape: shape.slice(1), dtype }))], body);
  const next = typedResults(inner, init);
  const ys = inner.chance(0.7) ? freeResults(inner) : [];
  const step = inner.close([parameters.slice(0, init.length), parameters.slice(init.length)], [next, ys]);
  const loop = call("scan", step, init, xs, scope.chance(0.3) ? { length, reverse: true } : { length });
  return scope.bind([declared(scope, init), declared(scope, ys, length)], loop);
};

const foriLoop: Rule = (scope, body) => {
  const [init, start, inner] = [carriesFor(scope), scope.oneOf([0, 0, 1, -1]), scope.inner()];
  const stop = scope.chance(0.25) && scope.claim("whileLoop") ? computedCount(scope) : start + stepsFor(scope);
  const [i, ...carry] = enter(inner, [INDEX, ...init], body);
  const step = inner.close([i, carry], asserted(inner, call("less", i, stop), typedResults(inner, init)));
  return scope.bind(declared(scope, init), call("foriLoop", start, stop, step, init));
};

/** With `maxSteps` it has a reverse mode, and so may appear anywhere. */
const whileLoop: Rule = (scope, body) => {
  const options = scope.chance(0.5) && scope.claim("whileLoop") ? [] : [{ maxSteps: scope.oneOf([0, 1, 2, 3, 5, 40]) }];
  const [init, asking, inner] = [carriesFor(scope), scope.inner(), scope.inner()];
  const limit = scope.chance(0.6) ? computedCount(scope) : stepsFor(scope);
  const asked = enter(asking, [INDEX, ...init], []);
  const isEarly = call("less", asked[0], limit);
  const test = asking.close([asked], asking.chance(0.3) ? call("logicalAnd", isEarly, ofType(asking, FLAG)) : isEarly);
  const carry = enter(inner, [INDEX, ...init], body);
  const next = [mapped("add", carry[0], 1), ...typedResults(inner, init)];
  const step = inner.close([carry], asserted(inner, call("less", carry[0], limit), next));
  const loop = call("whileLoop", test, step, [call("array", 0, { dtype: "int32" }), ...init], ...options);
  return scope.bind(declared(scope, [INDEX, ...init]), loop);
};

/** Functions from the operands to their like, which share out the statements. */
function branchesFor(
  scope: Scope,
  conditions: readonly Code[],
  operands: readonly Term[],
  body: readonly Gene[],
): Code[] {
  return conditions.map((isTaken, side) => {
    const inner = scope.inner();
    const genes = body.filter(({ seed }) => seed % conditions.length === side);
    return inner.close(enter(inner, operands, genes), asserted(inner, isTaken, typedResults(inner, operands)));
  });
}

const cond: Rule = (scope, body) => {
  const [operands, predicate] = [carriesFor(scope), ofType(scope, FLAG)];
  const branches = branchesFor(scope, [predicate, call("logicalNot", predicate)], operands, body);
  return scope.bind(declared(scope, operands), call("cond", predicate, ...branches, ...operands));
};

/** The index is often out of range. */
const switchOn: Rule = (scope, body) => {
  const [operands, index] = [carriesFor(scope), ofType(scope, INDEX)];
  const count = scope.oneOf([1, 2, 3, 3, 4]);
  const conditions = range(count).map((side) => call("equal", call("clip", index, 0, count - 1), side));
  const branches = branchesFor(scope, conditions, operands, body);
  return scope.bind(declared(scope, operands), call("switchOn", index, branches, ...operands));
};

/** A linear recurrence, whose steps do not commute, or a plainer combination that closes over a scalar. */
const associativeScan: Rule = (scope) => {
  const [x, axis] = withAxis(scope, scope.float());
  const options = { axis, reverse: scope.chance(0.3) };
  if (scope.chance(0.5)) {
    const compose = arrow("[a, b], [c, d]", { code: "[mul(a, c), add(mul(b, c), d)]" });
    const steps = [bounded(x), ofType(scope, x)];
    return scope.bind(declared(scope, steps), call("associativeScan", compose, steps, options));
  }
  const [name, scalar] = [scope.oneOf(["add", "maximum", "logaddexp"]), ofType(scope, { shape: [], dtype: x.dtype })];
  const combine = arrow("a, b", call(name, { code: `${name}(a, b)` }, scalar));
  return typed(call("associativeScan", combine, x, options), x.shape, x.dtype);
};

/** A wrapper that changes no value. */
const wrapper =
  (name: string): Rule =>
  (scope, body) => {
    const [args, inner] = [scope.some(2, () => scope.any()), scope.inner()];
    const parameters = enter(inner, args, body);
    const results = freeResults(inner);
    return scope.bind(declared(scope, results), call(call(name, inner.close(parameters, results)), ...args));
  };

/** A named function from floats to one like the first. A custom rule speaks for its whole value, so it has no stop. */
function ruledFunction(scope: Scope, body: readonly Gene[], barred: Feature): [f: Code, args: Term[]] {
  const [args, inner] = [scope.some(2, () => scope.float()), scope.inner(barred, "stopGradient")];
  const parameters = enter(inner, args, body);
  return [scope.named(inner.close(parameters, totalResult(inner, args[0]))), args];
}

const customJvp: Rule = (scope, body) => {
  const [f, args] = ruledFunction(scope, body, "customVjp");
  const [{ shape, dtype }] = args;
  const both = call("jvp", f, { code: "primals" }, { code: "tangents" });
  // An array that is made inside a rule which reaches a self-calling custom function is a primitive of its own.
  const total = { code: "((self) => (self = customJvp((x) => sum(x), ([x], [t]) => [self(x), sum(t)])))()" };
  const one = call(total, call("array", [0.25, 0.75], { dtype }));
  const scaled = [member(both, 0), call("mul", member(both, 1), one)];
  const rule = arrow("primals, tangents", scope.chance(0.3) ? scaled : both);
  return typed(call(call("customJvp", f, rule), ...args), shape, dtype);
};

const customVjp: Rule = (scope, body) => {
  if (!scope.claim("customVjp")) return customJvp(scope, body);
  const [f, args] = ruledFunction(scope, body, "whileLoop");
  const saved = { code: "saved" };
  const forward = arrow("...saved", [call(f, { code: "...saved" }), saved]);
  const backward = arrow("saved, ct", call(member(call("vjp", f, saved), 1), { code: "ct" }));
  return typed(call(call("customVjp", f, { forward, backward }), ...args), args[0].shape, args[0].dtype);
};

/** Each rule with its weight. */
export const CONTROL: Readonly<Record<string, readonly [number, Rule]>> = {
  scan: [5, scan],
  foriLoop: [4, foriLoop],
  whileLoop: [4, whileLoop],
  cond: [4, cond],
  switchOn: [3, switchOn],
  associativeScan: [2, associativeScan],
  checkpoint: [2, wrapper("checkpoint")],
  jit: [1, wrapper("jit")],
  customJvp: [1, customJvp],
  customVjp: [2, customVjp],
};
