/** A sparse matrix whose entries can be ordered into a narrow band is block tridiagonal, and is factored in linear time. */
import { all, arange, at, eye, isfinite, lessEqual, take, where, zeros, zerosLike } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { wrap } from "../../core/operand.js";
import { scan } from "../../transforms/index.js";
import { integers } from "../../transforms/sparsity/facts.js";
import { rowsOf, transposed, type Pattern } from "../../transforms/sparsity/pattern.js";
import type { VectorFunction } from "../derivatives.js";
import { inv } from "../linalg/solve.js";

/** Factoring costs the square of this for each unknown. Beyond it, an iteration alone is quicker. */
export const WIDEST_BAND = 48;
/** Pivots are sought only within a block, so even a tridiagonal matrix gets some choice. */
const NARROWEST_BLOCK = 4;

export interface Band {
  readonly block: number;
  /** Of each unknown, in the band's order. */
  readonly positions: NDArray;
  /** Of each entry, in an array `[below, on or above the diagonal, blocks, block, block]`. */
  readonly places: NDArray;
}

/** The unknowns in breadth-first order, each connected part from one of its far ends (Cuthill and McKee, 1969). */
export function breadthFirst(pattern: Pattern): Int32Array {
  const sides = [pattern, transposed(pattern)];
  const [order, visits] = [new Int32Array(pattern.width), new Uint8Array(pattern.width)];
  const search = (start: number, from: number, visit: number): number => {
    let end = from;
    [order[end++], visits[start]] = [start, visit];
    for (let next = from; next < end; next++) {
      for (const { starts, indices } of sides) {
        for (let k = starts[order[next]]; k < starts[order[next] + 1]; k++) {
          if (visits[indices[k]] === visit) continue;
          visits[indices[k]] = visit;
          order[end++] = indices[k];
        }
      }
    }
    return end;
  };
  for (let start = 0, done = 0; done < order.length; start++)
    if (visits[start] === 0) done = search(order[search(start, done, 1) - 1], done, 2);
  return order;
}

/** The better of the given order and a breadth-first one, if that is narrow enough. */
export function bandOf(pattern: Pattern): Band | undefined {
  const [rows, columns] = [rowsOf(pattern), pattern.indices];
  const [{ positions, width }] = [new Int32Array(pattern.width).map((_, i) => i), breadthFirst(pattern)]
    .map((each) => {
      const inverse = new Int32Array(each.length);
      each.forEach((unknown, position) => (inverse[unknown] = position));
      const reach = rows.reduce((most, row, k) => Math.max(most, Math.abs(inverse[row] - inverse[columns[k]])), 0);
      return { positions: inverse, width: reach };
    })
    .sort((a, b) => a.width - b.width);
  if (width > WIDEST_BAND) return undefined;
  const block = Math.max(width, NARROWEST_BLOCK);
  const padded = Math.ceil(pattern.width / block) * block;
  const places = rows.map((row, k) => {
    const [i, j] = [positions[row], positions[columns[k]]];
    const side = Math.floor(j / block) - Math.floor(i / block) + 1;
    return (side * padded + i) * block + (j % block);
  });
  const vectorOf = (elements: Int32Array): NDArray => wrap(integers([elements.length], elements));
  return { block, positions: vectorOf(positions), places: vectorOf(places) };
}

type Pair = [NDArray, NDArray];

/** Applies the inverse of the matrix with these entries. A singular block spoils it, so it serves as a preconditioner. */
export function bandInverse({ block, positions, places }: Band, values: NDArray): VectorFunction {
  const [{ size }, { dtype }] = [positions, values];
  const count = Math.ceil(size / block);
  const identity: NDArray = eye(block, { dtype });
  const [below, on, above] = at(zeros([3 * count * block * block], { dtype }), places)
    .set(values)
    .reshape([3, count, block, block]) as NDArray;
  const padding: NDArray = identity.mul(lessEqual(size, arange(count * block)).reshape([count, block, 1]));
  const eliminate = (earlier: NDArray, [lower, diagonal, upper]: NDArray[]): [NDArray, Pair] => {
    const exact: NDArray = inv(diagonal.sub(lower.matmul(earlier)));
    const inverse: NDArray = where(all(isfinite(exact)), exact, identity);
    const coupling: NDArray = inverse.matmul(upper);
    return [coupling, [inverse, coupling]];
  };
  const [, [inverses, couplings]] = scan(
    eliminate,
    zerosLike(identity) as NDArray,
    [below, on.add(padding), above] as NDArray[],
  );
  const twice = (x: NDArray): Pair => [x, x];
  return (r) => {
    const none: NDArray = zeros([block], { dtype });
    const right: NDArray = at(zeros([count * block], { dtype }), positions)
      .add(r)
      .reshape([count, block]);
    const down = (y: NDArray, [lower, inverse, part]: NDArray[]): Pair =>
      twice(inverse.matmul(part.sub(lower.matmul(y))));
    const up = (x: NDArray, [coupling, y]: NDArray[]): Pair => twice(y.sub(coupling.matmul(x)));
    const [, ys] = scan(down, none, [below, inverses, right] as NDArray[]);
    const [, xs] = scan(up, none, [couplings, ys] as NDArray[], { reverse: true });
    return take(xs.reshape([-1]), positions);
  };
}
