/** The function body that is being written: the variables in reach, and the choices that a rule can make. */
import { isFloat, type AnyDType } from "../../core/dtype.js";
import { range, sameType, sizeOf, type ArrayType } from "../../core/shape.js";
import { choose, integerBelow, seeded, type Random } from "../random.js";
import { drawSide, mostElements, type Gene, type Recipe } from "./recipe.js";
import { typed, written, type Argument, type Code, type Term } from "./term.js";

export interface Variable extends Term {
  /** Stays the same when other statements are cut, and so does every choice that rests on it. */
  readonly tag: number;
  readonly owner: Scope;
  isRead: boolean;
}

/** What an enclosing transform may rule out. */
export type Feature = "whileLoop" | "customVjp" | "stopGradient";

/** Writes a statement's expression, or defines its own variables and gives nothing. */
export type Rule = (scope: Scope, body: readonly Gene[]) => Term | undefined;

/** What all the scopes of a program share. */
export interface Draft {
  readonly recipe: Recipe;
  readonly rules: Readonly<Record<string, Rule>>;
  readonly features: Set<Feature>;
  names: number;
}

export class Scope {
  readonly draft: Draft;
  readonly #variables: Variable[];
  readonly #barred: readonly Feature[];
  readonly #lines: string[] = [];
  #random: Random;

  constructor(draft: Draft, seed: number, barred: readonly Feature[], outer: readonly Variable[] = []) {
    this.draft = draft;
    this.#random = seeded(seed);
    this.#barred = barred;
    this.#variables = [...outer];
  }

  below(count: number): number {
    return integerBelow(this.#random, count);
  }

  chance(probability: number): boolean {
    return this.#random() < probability;
  }

  oneOf<const T>(items: readonly T[]): T {
    return choose(this.#random, items);
  }

  side(): number {
    return drawSide(this.#random, this.draft.recipe.maxSide);
  }

  shuffled<T>(items: readonly T[]): T[] {
    const rest = [...items];
    return items.map(() => rest.splice(this.below(rest.length), 1)[0]);
  }

  /** One of these dtypes that the program may use. */
  dtypeAmong(dtypes: readonly AnyDType[]): AnyDType | undefined {
    return this.oneOf(dtypes.filter((dtype) => this.draft.recipe.dtypes.includes(dtype)));
  }

  /** Whether a feature may be used here. If so, the program counts as using it. */
  claim(feature: Feature): boolean {
    return !this.#barred.includes(feature) && Boolean(this.draft.features.add(feature));
  }

  /** A variable that passes the test, with a leaning towards those that are local and not read yet. */
  find(test: (x: Term) => boolean): Term | undefined {
    const [salt, most] = [this.below(2 ** 31), mostElements(this.draft.recipe.maxSide)];
    let [best, bestScore]: [Variable | undefined, number] = [undefined, -1];
    for (const x of this.#variables) {
      if (sizeOf(x.shape.map((side) => side || 1)) > most || x.shape.length > 5 || !test(x)) continue;
      const score = seeded(salt ^ x.tag)() + (x.isRead ? 0 : 0.4) + (x.owner === this ? 0.25 : 0);
      if (score > bestScore) [best, bestScore] = [x, score];
    }
    if (best) best.isRead = true;
    return best;
  }

  float(): Term {
    return this.find(({ dtype }) => isFloat(dtype))!;
  }

  /** Any variable, but a float more often than not. */
  any(): Term {
    return this.chance(0.5) ? this.float() : this.find(() => true)!;
  }

  /** A variable that is of this type or passes the test, if there is one, and now and then any other. */
  like(type: ArrayType, test = (x: Term): boolean => sameType(x, type)): Term {
    return (this.chance(0.8) ? this.find(test) : undefined) ?? (isFloat(type.dtype) ? this.float() : this.any());
  }

  /** The local variables that nothing reads, which count as read from here on. */
  takeUnread(): Term[] {
    const unread = this.#variables.filter((x) => x.owner === this && !x.isRead);
    for (const x of unread) x.isRead = true;
    return unread;
  }

  /** A new variable, whose value comes from a parameter list or a pattern. */
  declare({ shape, dtype }: ArrayType, tag = this.below(2 ** 31)): Term {
    const variable = { ...typed({ code: `v${this.draft.names++}` }, shape, dtype), tag, owner: this, isRead: false };
    this.#variables.push(variable);
    return variable;
  }

  /** Writes `const pattern = value`. */
  bind(pattern: Argument, value: Code): undefined {
    this.#lines.push(`const ${written(pattern).code} = ${value.code};`);
  }

  /** Gives a function a name, so that it can be mentioned twice. */
  named(f: Code): Code {
    const name = { code: `g${this.draft.names++}` };
    this.bind(name, f);
    return name;
  }

  grow(genes: readonly Gene[]): void {
    const own = this.#random;
    for (const { rule, seed, body } of genes) {
      this.#random = seeded(seed);
      const term = this.draft.rules[rule](this, body);
      if (term) this.bind(this.declare(term, seed), term);
    }
    this.#random = own;
  }

  /** The scope of a function that is written here, and can read everything so far. */
  inner(...barred: readonly Feature[]): Scope {
    return new Scope(this.draft, this.below(2 ** 31), [...this.#barred, ...barred], this.#variables);
  }

  /** The finished function. */
  close(parameters: readonly Argument[], result: Argument): Code {
    const [head, value] = [`(${written(parameters).code.slice(1, -1)}) =>`, written(result).code];
    if (this.#lines.length === 0) return { code: `${head} ${value}` };
    const body = [...this.#lines, `return ${value};`].join("\n").replaceAll("\n", "\n  ");
    return { code: `${head} {\n  ${body}\n}` };
  }

  /** From 1 to `most` items. */
  some<T>(most: number, make: () => T): T[] {
    return range(1 + this.below(most)).map(make);
  }
}
