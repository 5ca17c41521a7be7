/**
 * A map can read a padded or concatenated array that is never stored, if it runs as one kernel for each region in which
 * all its reads fall in one part. A stencil, written with `roll` or `pad`, is then one pass over its interior.
 */
import type { Node, Variable } from "../../core/graph.js";
import { repeated, sameShape, sizeOf, type Shape } from "../../core/shape.js";

/** A box within an array. */
export interface Region {
  readonly starts: readonly number[];
  readonly shape: Shape;
}

/** Each region is a kernel to compile and to start, so it must save a pass over this many elements on average. */
const LEAST_REGION = 2 ** 10;
/** The interior, faces, edges and corners of a stencil in three dimensions. */
const MOST_REGIONS = 27;
/** Rows that are cut shorter than this on average fill too few vectors. */
const LEAST_ROW = 8;

const isUnit = (steps: readonly number[]): boolean => steps.every((step) => step === 1);

export const isPiecewise = ({ op }: Node): boolean =>
  op.name === "concatenate" || (op.name === "pad" && isUnit(op.steps));

/** The parts of a piecewise node's result that its operands fill. A pad's scalar fills the rest. */
export function partsOf({ op, inputs }: Node): Region[] {
  if (op.name !== "concatenate") return op.name === "pad" ? [{ starts: op.starts, shape: inputs[0].shape }] : [];
  let end = 0;
  return inputs.map(({ shape }) => {
    end += shape[op.axis];
    return { starts: repeated(shape.length, 0).with(op.axis, end - shape[op.axis]), shape };
  });
}

/** The index in a value that goes with index 0 of the map, if the two move in step. */
type Origin = readonly number[] | undefined;

function originsOf(node: Node, origin: Origin): Origin[] {
  const { op, inputs, outputs } = node;
  const moved = (by: readonly number[], sign: number): Origin => origin?.map((start, axis) => start + sign * by[axis]);
  if (isPiecewise(node)) return partsOf(node).map(({ starts }) => moved(starts, -1));
  if (op.name === "slice" && isUnit(op.steps)) return [moved(op.starts, 1)];
  const isElementwise = op.name === "elementwise" || op.name === "convert";
  return inputs.map(({ shape }) => (isElementwise && sameShape(shape, outputs[0].shape) ? origin : undefined));
}

/** The regions of the map that computes `root`, given the nodes that are fused into it, or none if it should not be cut. */
export function regionsOf(root: Node, fusedProducerOf: (variable: Variable) => Node | undefined): Region[] | undefined {
  const { shape } = root.outputs[0];
  const [edges, seen] = [shape.map((extent) => new Set([0, extent])), new Map<Node, Set<string>>()];
  const isInStep = (node: Node | undefined, origin: Origin): boolean => {
    if (!node || seen.get(node)?.has(String(origin))) return true;
    seen.set(node, (seen.get(node) ?? new Set<string>()).add(String(origin)));
    if (isPiecewise(node)) {
      if (!origin) return false;
      for (const part of partsOf(node)) {
        part.starts.forEach((start, axis) => {
          for (const edge of [start, start + part.shape[axis]])
            edges[axis].add(Math.min(Math.max(edge - origin[axis], 0), shape[axis]));
        });
      }
    }
    const origins = originsOf(node, origin);
    return node.inputs.every((input, i) => isInStep(fusedProducerOf(input), origins[i]));
  };
  if (!isInStep(root, repeated(shape.length, 0))) return undefined;

  const counts = edges.map(({ size }) => size - 1);
  const isRowShort = counts.at(-1)! > 1 && shape.at(-1)! < LEAST_ROW * counts.at(-1)!;
  if (isRowShort || sizeOf(counts) > Math.min(MOST_REGIONS, sizeOf(shape) / LEAST_REGION)) return undefined;
  return edges.reduce<Region[]>(
    (regions, along) => {
      const sorted = [...along].toSorted((a, b) => a - b);
      return regions.flatMap((region) =>
        sorted
          .slice(1)
          .map((end, i) => ({ starts: [...region.starts, sorted[i]], shape: [...region.shape, end - sorted[i]] })),
      );
    },
    [{ starts: [], shape: [] }],
  );
}
