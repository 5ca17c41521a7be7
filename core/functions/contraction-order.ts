/** The order in which an einsum multiplies its operands, two at a time. */
import { range } from "../shape.js";
import type { Labels } from "./labelled.js";

/** Terms `i` and `j` leave the list, and their product, with these labels, joins its end. */
export interface Step {
  readonly i: number;
  readonly j: number;
  readonly labels: Labels;
}

type Size = (labels: Labels) => number;

/** A product of two terms, which are known by their identity. */
interface Candidate {
  readonly a: Labels;
  readonly b: Labels;
  readonly labels: Labels;
  /** The elements that it adds to those held, less those that it frees. */
  readonly growth: number;
}

/** Up to this many terms, every order is tried. Beyond it, the step that frees the most memory is taken. */
const MOST_SEARCHED = 5;

export const without = <T>(items: readonly T[], i: number, j: number): T[] =>
  items.filter((_, k) => k !== i && k !== j);

/** How many of the lists hold each label. */
export function countUses(lists: readonly Labels[]): Map<number, number> {
  const uses = new Map<number, number>();
  for (const labels of lists) for (const label of labels) uses.set(label, (uses.get(label) ?? 0) + 1);
  return uses;
}

const union = (a: Labels, b: Labels): Labels => [...a, ...b.filter((label) => !a.includes(label))];

/** The product of each term from `first` on with each term before it. */
function candidatesFrom(first: number, terms: readonly Labels[], out: Labels, size: Size): Candidate[] {
  const uses = countUses([out, ...terms]);
  return range(terms.length - first, first).flatMap((j) =>
    terms.slice(0, j).map((a) => {
      const b = terms[j];
      const isNeeded = (label: number): boolean =>
        uses.get(label)! > Number(a.includes(label)) + Number(b.includes(label));
      const labels = terms.length === 2 ? out : union(a, b).filter(isNeeded);
      return { a, b, labels, growth: size(labels) - size(a) - size(b) };
    }),
  );
}

const stepFor = (terms: readonly Labels[], { a, b, labels }: Candidate): Step => ({
  i: terms.indexOf(a),
  j: terms.indexOf(b),
  labels,
});

const after = (terms: readonly Labels[], { i, j, labels }: Step): Labels[] => [...without(terms, i, j), labels];

/** The order with the fewest multiplications. */
function cheapestOrder(terms: readonly Labels[], out: Labels, size: Size): { steps: Step[]; cost: number } {
  if (terms.length < 2) return { steps: [], cost: 0 };
  return candidatesFrom(0, terms, out, size)
    .sort((p, q) => p.growth - q.growth)
    .map((candidate) => {
      const step = stepFor(terms, candidate);
      const rest = cheapestOrder(after(terms, step), out, size);
      return { steps: [step, ...rest.steps], cost: size(union(candidate.a, candidate.b)) + rest.cost };
    })
    .reduce((best, order) => (order.cost < best.cost ? order : best));
}

/** No term repeats a label, and no two are the same list. */
export function contractionOrder(operands: readonly Labels[], out: Labels, size: Size): Step[] {
  const steps: Step[] = [];
  let terms = operands;
  let candidates: Candidate[] = [];
  for (let first = 0; terms.length > MOST_SEARCHED; first = terms.length - 1) {
    // A product keeps every label that another term has, so the other candidates stay as they were.
    candidates = candidates.concat(candidatesFrom(first, terms, out, size));
    const best = candidates.reduce((p, q) => (q.growth < p.growth ? q : p));
    candidates = candidates.filter(({ a, b }) => a !== best.a && a !== best.b && b !== best.a && b !== best.b);
    steps.push(stepFor(terms, best));
    terms = after(terms, steps[steps.length - 1]);
  }
  return [...steps, ...cheapestOrder(terms, out, size).steps];
}
