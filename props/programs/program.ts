/** From a recipe to source text, and from that same text to a function, so what is printed is what ran. */
import { isComplex, isFloat, isInexact, isSigned, type AnyDType } from "../../core/dtype.js";
import type { NDArray } from "../../core/ndarray.js";
import { range, repeated, sizeOf } from "../../core/shape.js";
import * as cotangent from "../../index.js";
import { EDGE_VALUES } from "../edge-values.js";
import type { Mode } from "../grads/derivative.js";
import { choose, integerBelow, seeded } from "../random.js";
import { freeResults } from "./bodies.js";
import { COMPLEX } from "./complex.js";
import { CONTROL } from "./control.js";
import { ELEMENTWISE } from "./elementwise.js";
import { INDEXING } from "./indexing.js";
import type { Menu, Parameter, Recipe } from "./recipe.js";
import { Scope, type Draft, type Rule } from "./scope.js";
import { STRUCTURE } from "./structure.js";
import { call } from "./term.js";
import { TRANSFORMS } from "./transforms.js";

/** A random function, and arguments for it. */
export interface Program {
  readonly f: (...args: NDArray[]) => NDArray[];
  readonly args: readonly NDArray[];
  /** Other arguments of the same types. `argsFor(0)` equals `args`. */
  readonly argsFor: (variant: number) => NDArray[];
  /** The modes that it is sure to have: a `whileLoop` without `maxSteps` rules out reverse mode, and a `customVjp` forward mode. */
  readonly modes: readonly Mode[];
  /** A module that defines `f` and `args`. */
  toString(): string;
}

type Weighted = Readonly<Record<string, readonly [number, Rule]>>;

const PLAIN: Weighted = { ...ELEMENTWISE, ...STRUCTURE, ...INDEXING };
const NESTING: Weighted = { ...CONTROL, ...TRANSFORMS };
const RULES = Object.fromEntries(
  Object.entries({ ...PLAIN, ...COMPLEX, ...NESTING }).map(([name, [, rule]]) => [name, rule]),
);

const namesIn = (rules: Weighted): string[] =>
  Object.entries(rules).flatMap(([name, [weight]]) => repeated(weight, name));

export const menuFor = (dtypes: readonly AnyDType[]): Menu => ({
  plain: namesIn(dtypes.some(isComplex) ? { ...PLAIN, ...COMPLEX } : PLAIN),
  nesting: namesIn(NESTING),
  transforms: namesIn(TRANSFORMS),
});

/** Floats have four decimals: short enough to read, and seldom tied. */
function elementsOf(
  { shape, dtype, seed }: Parameter,
  variant: number,
  edges: boolean,
): (number | { re: number; im: number })[] {
  const random = seeded(seed ^ Math.imul(variant, 0x2545f491));
  const draw = (): number => {
    const [isEdge, edge] = [random() < 0.25, choose(random, EDGE_VALUES[dtype])];
    // Whether a sum of the greatest floats overflows depends on its order, which no backend promises.
    if (edges && isEdge && !(Number.isFinite(edge) && edge > 2 ** 64)) return edge;
    if (isInexact(dtype)) return (2 * integerBelow(random, 20_000) - 19_999) / 10_000;
    return dtype === "bool" ? integerBelow(random, 2) : integerBelow(random, 9) - (isSigned(dtype) ? 3 : 0);
  };
  return range(sizeOf(shape)).map(() => (isComplex(dtype) ? { re: draw(), im: draw() } : draw()));
}

const importsOf = (source: string): string[] =>
  [...new Set(source.match(/(?<![.\w])\w+(?=(\.\w+)?\()/g))].filter((name) => name in cotangent).toSorted();

export function programOf(recipe: Recipe): Program {
  const { parameters, genes, oneWay, edges } = recipe;
  const draft: Draft = { recipe, rules: RULES, features: new Set(), names: 0 };
  const scope = new Scope(draft, parameters[0].seed, [oneWay === "whileLoop" ? "customVjp" : "whileLoop"]);
  const names = parameters.map((parameter) => scope.declare(parameter, parameter.seed));
  scope.grow(genes);
  const computed = freeResults(scope).filter((result) => !names.includes(result) || scope.chance(0.1));
  const { code } = scope.close(
    names,
    computed.some(({ dtype }) => isFloat(dtype)) ? computed : [...computed, names[0]],
  );

  const argsFor = (variant: number): NDArray[] =>
    parameters.map((p) => cotangent.array(elementsOf(p, variant, edges), { shape: p.shape, dtype: p.dtype }));
  const toString = (): string => {
    const args = parameters.map((p) => call("array", elementsOf(p, 0, edges), { shape: p.shape, dtype: p.dtype }).code);
    const body = `const f = ${code};\nconst args = [\n  ${args.join(",\n  ")},\n];`;
    return `import { ${importsOf(body).join(", ")} } from "cotangent";\n\n${body}\n`;
  };
  // oxlint-disable-next-line no-implied-eval -- The text is made from the tables above alone.
  const f = new Function(`{ ${importsOf(code).join()} }`, `return ${code};`)(cotangent) as Program["f"];
  const lacking = { forward: draft.features.has("customVjp"), reverse: draft.features.has("whileLoop") };
  const modes = (["forward", "reverse"] as const).filter((mode) => !lacking[mode]);
  return { f, args: argsFor(0), argsFor, modes, toString };
}
