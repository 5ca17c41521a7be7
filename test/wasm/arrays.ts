/** Arrays of small whole numbers, whose sums are exact in any order, and views to read them through. */
import { array, astype, broadcastTo, flip, slice, transpose, type AnyDType, type NDArray } from "cotangent";
import fc from "fast-check";
import { invertPermutation, range, sizeOf } from "../../core/shape.js";

/** Whole numbers from `least` to `most`, the same for the same seed. */
export function wholeNumbers(shape: readonly number[], dtype: AnyDType, seed = 1, least = -4, most = 4): NDArray {
  let state = Math.imul(seed + 1, 0x9e3779b1) | 1;
  const elements = new Int32Array(sizeOf(shape)).map(() => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return least + ((state >>> 4) % (most - least + 1));
  });
  return astype(array(elements, { shape }), dtype);
}

/** Either side of each vector, unrolled block, panel, stretch and tile. */
const EXTENTS = [
  1, 2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 31, 33, 63, 64, 65, 100, 129, 255, 257, 300, 513, 1025, 4099, 70001,
];

/** Shapes of at most `most` elements. */
export const arbShape = (minLength: number, maxLength: number, most: number): fc.Arbitrary<number[]> =>
  fc.array(fc.constantFrom(...EXTENTS), { minLength, maxLength }).map((wanted) => {
    const shape = [...wanted];
    while (sizeOf(shape) > most) {
      const longest = shape.indexOf(Math.max(...shape));
      shape[longest] = EXTENTS[EXTENTS.indexOf(shape[longest]) - 1];
    }
    return shape;
  });

export const arbNumberType = fc.constantFrom<AnyDType>("float32", "float32", "float64", "int32");

const arbWalk = fc.constantFrom("plain", "plain", "plain", "plain", "reversed", "stepped", "broadcast");

export interface Layout {
  readonly seed: number;
  /** How each axis is read, and a key that orders the axes in memory. */
  readonly axes: readonly { readonly walk: string; readonly order: number }[];
}

export const arbLayout: fc.Arbitrary<Layout> = fc.record({
  seed: fc.nat(1000),
  axes: fc.array(fc.record({ walk: arbWalk, order: fc.constantFrom(0, 0, 0, 1, 2) }), { minLength: 6, maxLength: 6 }),
});

/** A stored array, and the function that views it as an array of this shape. */
export function viewed(
  shape: readonly number[],
  dtype: AnyDType,
  { seed, axes }: Layout,
): [NDArray, (x: NDArray) => NDArray] {
  const order = range(shape.length).sort((a, b) => axes[a].order - axes[b].order);
  const extents = shape.map((extent, a) => ({ stepped: 2 * extent, broadcast: 1 })[axes[a].walk] ?? extent);
  const view = (stored: NDArray): NDArray => {
    const specs = shape.map((_, a): [] | [number, null, number] => (axes[a].walk === "stepped" ? [1, null, 2] : []));
    const reversed = range(shape.length).filter((a) => axes[a].walk === "reversed");
    const inOrder = transpose(stored, { axes: invertPermutation(order) });
    return broadcastTo(flip(slice(inOrder, ...specs), { axis: reversed }), shape);
  };
  return [
    wholeNumbers(
      order.map((a) => extents[a]),
      dtype,
      seed,
    ),
    view,
  ];
}

/** `WASM_RUNS` multiplies the number of runs, and `WASM_SEED` changes them. */
export const runs = (numRuns: number) => ({
  numRuns: Math.ceil(numRuns * Number(process.env.WASM_RUNS ?? 1)),
  seed: Number(process.env.WASM_SEED ?? 1),
});
