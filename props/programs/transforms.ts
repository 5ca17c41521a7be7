/** Rules that write transforms of functions which may close over anything in reach. */
import { isFloat } from "../../core/dtype.js";
import { sizeOf } from "../../core/shape.js";
import { declared, enter, freeResults, totalResult } from "./bodies.js";
import { asShape, ofType, withAxis } from "./fit.js";
import type { Rule, Scope } from "./scope.js";
import { call, member, typed, type Term } from "./term.js";

const MOST_JACOBIAN_SIDE = 6;

const floatsFor = (scope: Scope): Term[] => scope.some(2, () => scope.float());

function floatResults(inner: Scope): Term[] {
  const floats = freeResults(inner).filter(({ dtype }) => isFloat(dtype));
  return floats.length > 0 ? floats : [inner.float()];
}

const chunking = (scope: Scope): { chunkSize: number } => ({ chunkSize: scope.oneOf([1, 2, 2, 3]) });

const grad: Rule = (scope, body) => {
  const [args, inner] = [floatsFor(scope), scope.inner("whileLoop")];
  const parameters = enter(inner, args, body);
  const total = call("sum", call("sin", totalResult(inner, args[0])));
  const gradients = call(call("grad", inner.close(parameters, total), { argnums: [...args.keys()] }), ...args);
  return scope.bind(declared(scope, args), gradients);
};

const jvp: Rule = (scope, body) => {
  const [args, inner] = [floatsFor(scope), scope.inner("customVjp")];
  const tangents = args.map((x) => ofType(scope, x));
  const parameters = enter(inner, args, body);
  const results = floatResults(inner);
  const both = call("jvp", inner.close(parameters, results), args, tangents);
  return scope.bind([declared(scope, results), declared(scope, results)], both);
};

const vjp: Rule = (scope, body) => {
  const [args, inner] = [floatsFor(scope), scope.inner("whileLoop")];
  const parameters = enter(inner, args, body);
  const results = floatResults(inner);
  const cotangents = results.map((result) => ofType(scope, result));
  const pulled = call(member(call("vjp", inner.close(parameters, results), args), 1), cotangents);
  return scope.bind(declared(scope, args), pulled);
};

const jacobian: Rule = (scope, body) => {
  const name = scope.oneOf(["jacrev", "jacrev", "jacfwd", "jacfwd", "hessian"]);
  const given = scope.float();
  const x = sizeOf(given.shape) > MOST_JACOBIAN_SIDE ? asShape(scope, given, [2, 2]) : given;
  const inner = scope.inner(
    ...(name === "jacfwd" ? [] : ["whileLoop" as const]),
    ...(name === "jacrev" ? [] : ["customVjp" as const]),
  );
  const parameters = enter(inner, [x], body);
  const shape = name === "hessian" ? [] : [Math.min(scope.side(), MOST_JACOBIAN_SIDE)];
  const f = inner.close(parameters, totalResult(inner, { shape, dtype: x.dtype }));
  const options = scope.chance(0.3) ? [chunking(scope)] : [];
  return typed(call(call(name, f, ...options), x), [...(name === "hessian" ? x.shape : shape), ...x.shape], x.dtype);
};

const vmap: Rule = (scope, body) => {
  const [[x, axis], inner] = [withAxis(scope), scope.inner()];
  const size = x.shape[axis];
  const others = scope.some(3, (): readonly [Term, number | null] => {
    const [y, along] = withAxis(scope);
    return scope.chance(0.3) ? [y, null] : [asShape(scope, y, y.shape.with(along, size)), along];
  });
  const all = [[x, axis] as const, ...others.slice(1)];
  const examples = all.map(([{ shape, dtype }, along]) => ({
    shape: along === null ? shape : shape.toSpliced(along, 1),
    dtype,
  }));
  const parameters = enter(inner, examples, body);
  const results = freeResults(inner);
  const outAxes = results.map(({ shape }) => (scope.chance(0.6) ? 0 : scope.below(shape.length + 1)));
  const options = { inAxes: all.map(([, along]) => along), outAxes, ...(scope.chance(0.25) && chunking(scope)) };
  const batched = call("vmap", inner.close(parameters, results), options);
  const types = results.map(({ shape, dtype }, i) => ({ shape: shape.toSpliced(outAxes[i], 0, size), dtype }));
  return scope.bind(declared(scope, types), call(batched, ...all.map(([arg]) => arg)));
};

/** Each rule with its weight. */
export const TRANSFORMS: Readonly<Record<string, readonly [number, Rule]>> = {
  grad: [3, grad],
  jvp: [2, jvp],
  vjp: [2, vjp],
  jacobian: [1, jacobian],
  vmap: [4, vmap],
};
