/**
 * Finds where "zero stays zero" may have given a wrong derivative: a zero that was computed, as sin(√x) is at 0, times a
 * slope that is infinite there. The limit of such a product may be anything. A zero from a mask or an index is exact.
 */
import { broadcastOffsets } from "../../backends/reference/layout.js";
import { isFloat, type Elements } from "../../core/dtype.js";
import type { Graph } from "../../core/graph.js";
import type { Op } from "../../core/primitive.js";
import type { ScalarFunction } from "../../core/scalar.js";
import { CONTRIBUTIONS } from "../../transforms/forward/elementwise.js";
import {
  evaluateOnMarks,
  inherited,
  leastMark,
  NONE,
  Sources,
  type Arrays,
  type Finding,
  type Site,
} from "./marking.js";

/**
 * The marks of an element that no such product has reached. `GIVEN` is a zero in an argument, or a multiple of one: it
 * is a mask, or else vanishes faster than the slope of a finite function can grow.
 */
const [COMPUTED, GIVEN, CONSTANT] = [2 ** 53, 2 ** 54, NONE];

const KEEPS_GIVEN: readonly ScalarFunction[] = ["neg", "abs", "add", "sub", "select"];

interface Element {
  readonly value: number;
  readonly mark: number;
}

const isExactZero = ({ value, mark }: Element): boolean => value === 0 && mark >= GIVEN;
const isComputedZero = ({ value, mark }: Element): boolean => value === 0 && mark < GIVEN;
const isPole = ({ value, mark }: Element): boolean => !Number.isFinite(value) && mark !== CONSTANT;
const computed = (mark: number): number => (mark === GIVEN ? COMPUTED : mark);

/** The mark of one element of a function's result, given the least of its operands' marks. */
function markOf(
  fn: ScalarFunction,
  isSquare: boolean,
  operands: readonly Element[],
  result: number,
  least: number,
): number {
  if (fn === "select") return least;
  if (CONTRIBUTIONS[fn].length === 0) return CONSTANT;
  // An overflow or a mask is no pole: that takes a zero, as in 1 / 0 and log(0).
  if (!Number.isFinite(result) && !operands.some((x) => x.value === 0 || isPole(x))) return CONSTANT;
  if (result !== 0 || isSquare) return computed(least);
  if (fn === "maximum" || fn === "minimum")
    return Math.min(...operands.map((x) => (x.value === 0 ? x.mark : CONSTANT)));
  const factors = fn === "mul" || fn === "absorb" ? operands : fn === "div" ? [operands[0]] : [];
  const exact = factors.filter(isExactZero).map(({ mark }) => mark);
  if (exact.length > 0) return Math.max(...exact);
  return KEEPS_GIVEN.includes(fn) ? least : computed(least);
}

/** A sum of products is an exact zero if each of them has a factor that is. */
function sumOfProducts(site: Site, op: Op, marks: Arrays): Elements {
  const isLive = marks.map((own, k) => ({
    ...own,
    elements: own.elements.map((mark, i) => Number(!isExactZero({ value: site.operands[k].elements[i], mark }))),
  }));
  const liveTerms = evaluateOnMarks(site, op, isLive);
  return inherited(site, marks).map((mark, i) => (liveTerms[i] === 0 ? CONSTANT : computed(mark)));
}

/** The earliest such product that reaches an output. */
export function firstPole(graph: Graph, args: Arrays): Finding | undefined {
  const sources = new Sources<Site>();

  function elementwise(site: Site, fn: ScalarFunction, marks: Arrays): Elements {
    const [{ operands, node }, [result]] = [site, site.results];
    const offsets = operands.map(({ shape }) => broadcastOffsets(shape, result.shape));
    const operandsAt = (i: number): Element[] =>
      offsets.map((own, k) => ({ value: operands[k].elements[own[i]], mark: marks[k].elements[own[i]] }));
    const isSquare = node.inputs[0] === node.inputs[1];
    const own = inherited(site, marks).map((least, i) =>
      markOf(fn, isSquare, operandsAt(i), result.elements[i], least),
    );
    if (fn !== "absorb") return own;
    return sources.mark(
      site,
      own,
      (i) => own[i] === COMPUTED && operandsAt(i).some(isComputedZero) && operandsAt(i).some(isPole),
    );
  }

  const argMarks = args.map(({ dtype, elements }) =>
    isFloat(dtype)
      ? Float64Array.from(elements, (x) => (x === 0 ? GIVEN : Number.isFinite(x) ? COMPUTED : CONSTANT))
      : undefined,
  );
  const least = leastMark(graph, args, argMarks, (site, operandMarks) => {
    const { op } = site.node;
    if (!isFloat(site.results[0].dtype)) return undefined;
    if (op.name === "elementwise") return elementwise(site, op.fn, operandMarks());
    const isProduct =
      op.name === "contract" || op.name === "cumulate" || (op.name === "reduce" && op.combine === "prod");
    return isProduct ? sumOfProducts(site, op, operandMarks()) : inherited(site, operandMarks());
  });
  return sources.find(least);
}
