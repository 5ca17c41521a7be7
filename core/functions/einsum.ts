/** Einstein summation, as a sequence of products of two arrays. */
import { BoundedCache } from "../cache.js";
import { describeValue, DTypeError, ShapeError } from "../errors.js";
import type { NDArray } from "../ndarray.js";
import type { Operand } from "../operand.js";
import * as op from "../operations.js";
import { range, showShape, sizeOf, type Shape } from "../shape.js";
import type { Value } from "../trace.js";
import type { Einsum } from "../types/einsum.js";
import type { Checked, Result } from "../types/verdict.js";
import { contractionOrder, countUses, without, type Step } from "./contraction-order.js";
import { arranged, product, summedTo, type Labelled, type Labels } from "./labelled.js";
import { promote, resultOf } from "./promotion.js";

// A letter's label is its character code. The axes under "..." are labelled -1, -2 and so on, from the last.
const TERM = /^([A-Za-z]*)(\.\.\.)?([A-Za-z]*)$/;
const nameOf = (label: number): string => (label < 0 ? '"..."' : `index ${String.fromCharCode(label)}`);
const distinct = (labels: Labels): number[] => [...new Set(labels)];

/** The labels of one term, where "..." stands for as many axes as `hidden` gives for that count of letters. */
function parseTerm(term: string, hidden: (letters: number) => number): number[] {
  const match = TERM.exec(term);
  if (!match) throw new ShapeError(`einsum: cannot read ${JSON.stringify(term)}; use letters, and "..." at most once`);
  const [before, after] = [match[1], match[3]].map((letters) => letters.split("").map((c) => c.charCodeAt(0)));
  const count = match[2] ? hidden(before.length + after.length) : 0;
  return [...before, ...range(count, -count), ...after];
}

function parse(subscripts: string, shapes: readonly Shape[]): { inputs: Labels[]; out: Labels } {
  const [left, right, ...excess] = subscripts.replaceAll(/\s/g, "").split("->");
  if (excess.length > 0) throw new ShapeError(`einsum: ${JSON.stringify(subscripts)} has more than one "->"`);
  const terms = left.split(",");
  if (terms.length !== shapes.length) {
    throw new ShapeError(
      `einsum: ${JSON.stringify(subscripts)} names ${terms.length} operands, but got ${shapes.length}`,
    );
  }
  const inputs = terms.map((term, i) => {
    const labels = parseTerm(term, (letters) => shapes[i].length - letters);
    if (labels.length === shapes[i].length) return labels;
    throw new ShapeError(
      `einsum: "${term}" names ${labels.length} axes, but its operand has shape ${showShape(shapes[i])}`,
    );
  });
  const used = inputs.flat();
  if (right === undefined) {
    const isFree = (label: number): boolean => label < 0 || used.indexOf(label) === used.lastIndexOf(label);
    return { inputs, out: distinct(used.filter(isFree)).sort((a, b) => a - b) };
  }
  const out = parseTerm(right, () => -Math.min(0, ...used));
  out.forEach((label, i) => {
    if (!used.includes(label)) throw new ShapeError(`einsum: output ${nameOf(label)} is in no operand`);
    if (out.indexOf(label) !== i) throw new ShapeError(`einsum: output ${nameOf(label)} is named twice`);
  });
  return { inputs, out };
}

/** The size of each label. Size 1 stretches between operands, but not within one. */
function extentsOf(inputs: readonly Labels[], shapes: readonly Shape[]): Map<number, number> {
  const extents = new Map<number, number>();
  inputs.forEach((labels, i) =>
    labels.forEach((label, axis) => {
      const [extent, own, seen] = [shapes[i][axis], shapes[i][labels.indexOf(label)], extents.get(label) ?? 1];
      if (own !== extent || (seen !== extent && seen !== 1 && extent !== 1)) {
        throw new ShapeError(
          `einsum: sizes ${own === extent ? seen : own} and ${extent} of ${nameOf(label)} differ, ` +
            `in shapes ${shapes.map(showShape).join(", ")}`,
        );
      }
      if (seen === 1) extents.set(label, extent);
    }),
  );
  return extents;
}

/** Takes the diagonal of the axes that share a label. */
function withoutRepeats(value: Value, labels: Labels): Labelled {
  const leading = labels.slice(0, labels.findLastIndex((label, axis) => labels.indexOf(label) !== axis) + 1);
  if (leading.length === 0) return { value, labels };
  const kept = distinct(leading);
  const indices = leading.map((label, axis) => op.iota(value.shape[axis], kept.length - 1 - kept.indexOf(label)));
  return { value: op.gather(value, indices, { inBounds: true, unique: true }), labels: distinct(labels) };
}

interface Plan {
  readonly inputs: readonly Labels[];
  /** The labels of each operand that the output or another operand has. The rest are summed first. */
  readonly shared: readonly Labels[];
  readonly steps: readonly Step[];
  readonly out: Labels;
}

/** Plans are weighed by their keys, which grow as they do: this is about 1,000 ordinary ones. */
const KEY_LENGTH_KEPT = 32_000;
const plans = new BoundedCache<string, Plan>(KEY_LENGTH_KEPT, (key) => key.length);

function planFor(subscripts: string, shapes: readonly Shape[]): Plan {
  const { inputs, out } = parse(subscripts, shapes);
  const extents = extentsOf(inputs, shapes);
  const uses = countUses([out, ...inputs.map(distinct)]);
  const shared = inputs.map((labels) => distinct(labels).filter((label) => uses.get(label)! > 1));
  const steps = contractionOrder(shared, out, (labels) => sizeOf(labels.map((label) => extents.get(label)!)));
  return { inputs, shared, steps, out };
}

/**
 * Multiplies the operands, and sums over each index that the output lacks. With no `->`, the output is the indices
 * that occur once, in alphabetical order. `...` stands for any other axes, which broadcast.
 * @example einsum("bij,bjk->bik", ones([5, 2, 3]), ones([5, 3, 4]));
 * @example einsum("ii", eye(3));
 */
export function einsum<S extends string, Xs extends readonly Operand[], G = unknown>(
  subscripts: Checked<S, Einsum<G, S, Xs>>,
  ...xs: Xs
): Result<Einsum<G, S, Xs>>;
export function einsum(subscripts: string, ...xs: readonly Operand[]): NDArray {
  if (typeof subscripts !== "string") {
    throw new DTypeError(`einsum: the subscripts come first, as a string, but got ${describeValue(subscripts)}`);
  }
  const values = promote("einsum", xs);
  const shapes = values.map(({ shape }) => shape);
  const key = JSON.stringify([subscripts, shapes]);
  const { inputs, shared, steps, out } = plans.get(key) ?? plans.set(key, planFor(subscripts, shapes));
  let terms = values.map((value, i) =>
    summedTo(withoutRepeats(value, inputs[i]), (label) => shared[i].includes(label)),
  );
  for (const { i, j, labels } of steps) {
    terms = [...without(terms, i, j), { value: product("einsum", terms[i], terms[j], labels), labels }];
  }
  return resultOf(arranged(terms[0], out), xs);
}
