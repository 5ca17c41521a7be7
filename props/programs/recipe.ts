/** What a program is grown from. Every recipe gives a well-typed program, so shrinking can cut one anywhere. */
import { isFloat, type AnyDType } from "../../core/dtype.js";
import { range, type ArrayType } from "../../core/shape.js";
import { choose, integerBelow, type Random } from "../random.js";

/** One statement: the rule that writes it, the seed of that rule's choices, and the statements nested in it. */
export interface Gene {
  readonly rule: string;
  readonly seed: number;
  readonly body: readonly Gene[];
}

export interface Parameter extends ArrayType {
  readonly seed: number;
}

export interface Settings {
  readonly dtypes: readonly AnyDType[];
  readonly maxSide: number;
  readonly edges: boolean;
}

export interface Recipe extends Settings {
  /** The first is a float. */
  readonly parameters: readonly Parameter[];
  readonly genes: readonly Gene[];
  /** Which of `whileLoop` and `customVjp` may appear. Both together would leave no mode to differentiate in. */
  readonly oneWay: "whileLoop" | "customVjp";
}

/** The rules to draw from, each repeated in proportion to its weight. */
export interface Menu {
  readonly plain: readonly string[];
  readonly nesting: readonly string[];
  readonly transforms: readonly string[];
}

const MOST_DEPTH = 3;

/** Mostly a few elements, with the sizes that have special cases (0 and 1), and now and then up to `maxSide`. */
export function drawSide(random: Random, maxSide: number): number {
  const [kind, size] = [random(), random()];
  const side = kind < 0.03 ? 0 : kind < 0.18 ? 1 : 2 + Math.floor(size * (kind < 0.6 ? 3 : maxSide - 1));
  return Math.min(side, maxSide);
}

/** Larger arrays are results only, so that sizes cannot compound. */
export const mostElements = (maxSide: number): number => Math.max(64, 2 * maxSide ** 2);

export const floatsAmong = (dtypes: readonly AnyDType[]): AnyDType[] => dtypes.filter(isFloat);

export function drawRecipe(random: Random, menu: Menu, settings: Settings, maxSteps: number): Recipe {
  const { dtypes, maxSide } = settings;
  const gene = (rules: readonly string[], body: readonly Gene[]): Gene => ({
    rule: choose(random, rules),
    seed: integerBelow(random, 2 ** 31),
    body,
  });
  const genesOf = (steps: number, depth: number): Gene[] => {
    const genes: Gene[] = [];
    for (let left = steps; left > 0; left--) {
      const inner = depth < MOST_DEPTH && random() < 0.2 ? integerBelow(random, Math.min(left, 7)) : -1;
      genes.push(inner < 0 ? gene(menu.plain, []) : gene(menu.nesting, genesOf(inner, depth + 1)));
      left -= Math.max(inner, 0);
    }
    return genes;
  };
  const stack = Math.min(choose(random, [0, 0, 0, 1, 1, 1, 2, 2, 3]), maxSteps - 1);
  const steps = 1 + Math.max(...range(2).map(() => integerBelow(random, maxSteps - stack)));
  const genes = range(stack).reduce((body) => [gene(menu.transforms, body)], genesOf(steps, Math.min(stack, 1)));

  const float = choose(random, floatsAmong(dtypes));
  const sides = range(3).map(() => drawSide(random, maxSide));
  const parameters = range(1 + integerBelow(random, 4)).map((position): Parameter => {
    let shape = range(choose(random, [0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4])).map(() => choose(random, sides));
    while (shape.reduce((size, side) => size * Math.max(side, 1), 1) > mostElements(maxSide)) shape = shape.slice(1);
    const dtype = position === 0 || random() < 0.6 ? float : choose(random, dtypes);
    return { shape, dtype, seed: integerBelow(random, 2 ** 31) };
  });
  return { ...settings, parameters, genes, oneWay: choose(random, ["whileLoop", "customVjp"]) };
}

function* fewerGenes(genes: readonly Gene[]): Generator<readonly Gene[]> {
  for (let count = genes.length; count > 0; count >>= 1) {
    for (let end = genes.length; end >= count; end -= count) yield genes.toSpliced(end - count, count);
  }
  for (const [i, { body }] of genes.entries()) {
    if (body.length > 0) yield genes.toSpliced(i, 1, ...body);
    for (const less of fewerGenes(body)) yield genes.with(i, { ...genes[i], body: less });
  }
}

function* smallerParameters(parameters: readonly Parameter[]): Generator<readonly Parameter[]> {
  for (const [i, parameter] of parameters.entries()) {
    const { shape } = parameter;
    if (i > 0 || parameters.at(1)?.dtype === parameter.dtype) yield parameters.toSpliced(i, 1);
    for (const [axis, side] of shape.entries()) {
      yield parameters.with(i, { ...parameter, shape: shape.toSpliced(axis, 1) });
      for (const less of new Set([1, 2, side >> 1, side - 1])) {
        if (less > 0 && less < side) yield parameters.with(i, { ...parameter, shape: shape.with(axis, less) });
      }
    }
  }
}

/** Simpler recipes, the boldest cuts first. */
export function* shrinkRecipe(recipe: Recipe): Generator<Recipe> {
  for (const genes of fewerGenes(recipe.genes)) yield { ...recipe, genes };
  if (recipe.edges) yield { ...recipe, edges: false };
  for (const parameters of smallerParameters(recipe.parameters)) yield { ...recipe, parameters };
  for (const maxSide of new Set([2, 3, recipe.maxSide >> 1])) {
    if (maxSide > 1 && maxSide < recipe.maxSide) yield { ...recipe, maxSide };
  }
}
