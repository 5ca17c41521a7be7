/** Marks each element that is not finite with the place where that began. */
import { isFloat, type Elements } from "../../core/dtype.js";
import type { Graph } from "../../core/graph.js";
import type { ScalarFunction } from "../../core/scalar.js";
import { inherited, leastMark, NONE, Sources, type Arrays, type Finding, type Site } from "./marking.js";
import type { HostArray } from "./replay.js";

/** A run of an operation, or the position of an argument. */
export type Source = Site | number;

/** The mark of an infinity that is written in the code. It comes after every place. */
const MASK = Number.MAX_VALUE;

const ARITHMETIC: readonly ScalarFunction[] = ["add", "sub", "mul", "div"];

const isSpoilt = ({ dtype, elements }: HostArray): boolean => isFloat(dtype) && !elements.every(Number.isFinite);

/** Where the earliest NaN or infinity that reaches an output began. An infinity in the code counts as a mask, and is meant. */
export function firstBeginning(graph: Graph, args: Arrays): Finding<Source> | undefined {
  const [sources, literals] = [new Sources<Source>(), new WeakSet<Elements>()];

  function mark(source: Source, { elements }: HostArray, given: Elements, isNew: (mark: number) => boolean): Elements {
    const kept = given.map((each, i) => (Number.isFinite(elements[i]) ? NONE : each));
    const begins = (i: number): boolean =>
      kept[i] === NONE || isNew(kept[i]) || (kept[i] === MASK && Number.isNaN(elements[i]));
    return sources.mark(source, kept, (i) => !Number.isFinite(elements[i]) && begins(i));
  }

  const everywhere = ({ elements }: HostArray, each: number): Elements => new Float64Array(elements.length).fill(each);
  const writtenNaNs = new Set<number>();
  const argMarks = args.map((arg, i) => (isSpoilt(arg) ? mark(i, arg, everywhere(arg, NONE), () => false) : undefined));
  const least = leastMark(graph, args, argMarks, (site, operandMarks) => {
    const [{ op }, [result]] = [site.node, site.results];
    if (!isSpoilt(result)) return undefined;
    if (op.name === "literal") {
      const own = mark(site, result, everywhere(result, MASK), () => false);
      literals.add(result.elements);
      if (own[0] !== MASK) writtenNaNs.add(own[0]);
      return own;
    }
    const fn = op.name === "elementwise" ? op.fn : undefined;
    // Adding an infinity to every element, or scaling each by one, masks nothing.
    const spoilsAll = fn && ARITHMETIC.includes(fn) && site.operands.some(({ elements }) => literals.has(elements));
    // A NaN in the code begins where it is chosen, which tells the element.
    const isNew = (each: number): boolean =>
      each === MASK ? spoilsAll === true : fn === "select" && writtenNaNs.has(each);
    return mark(site, result, inherited(site, operandMarks()), isNew);
  });
  return sources.find(least);
}
