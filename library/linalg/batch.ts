/** Each algorithm is written for one matrix. These check a caller's arrays, and map an algorithm over their batch axes. */
import { ShapeError } from "../../core/errors.js";
import { checkRank, refuseExtra } from "../../core/functions/arguments.js";
import { expandDims, squeeze } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { jointShape } from "../../core/operations.js";
import { padRank, showShape } from "../../core/shape.js";
import { named } from "../../transforms/api/named.js";
import { vmap } from "../../transforms/index.js";
import { floatsOf, fused } from "../fused.js";

type Algorithm<R> = (...matrices: NDArray[]) => R;

/** An algorithm as a node of its own, which a backend may claim by its name, with a derivative in closed form. */
export function withRule<Args extends NDArray[], R>(
  name: string,
  algorithm: (...matrices: Args) => R,
  rule: (primals: Args, tangents: Args) => readonly [R, R],
): (...matrices: Args) => R {
  const call = named<null, Args, R>(`linalg.${name}`, {
    body: (_, ...matrices) => algorithm(...matrices),
    jvp: (_, primals, tangents) => rule(primals, tangents),
  });
  return (...matrices) => call(null, ...matrices);
}

/** A matrix that is broadcast along an axis stays unbatched there, so it is factored once. */
function overBatch<R>(algorithm: Algorithm<R>, matrices: readonly NDArray[]): R {
  const rank = Math.max(...matrices.map(({ ndim }) => ndim));
  if (rank === 2) return algorithm(...matrices);
  const shapes = matrices.map(({ shape }) => padRank(shape, rank));
  const extent = shapes.find(([first]) => first !== 1)?.[0] ?? 1;
  const inAxes = shapes.map(([first]) => (first === extent ? 0 : null));
  const mapped = vmap((...parts: NDArray[]) => overBatch(algorithm, parts), { inAxes }) as Algorithm<R>;
  return mapped(...matrices.map((x, i) => x.reshape(inAxes[i] === null ? shapes[i].slice(1) : shapes[i])));
}

/** The algorithm, compiled for stacks of matrices whose batch axes broadcast. */
export const batched = <R>(algorithm: Algorithm<R>): Algorithm<R> =>
  fused((...matrices: NDArray[]) => overBatch(algorithm, matrices));

/** The only argument of a call, as a stack of float matrices, or of whatever `promote` allows. */
export function checkMatrices(caller: string, matrices: NDArray, given: IArguments, promote = floatsOf): NDArray {
  refuseExtra(caller, given, 1);
  const [a] = promote(caller, matrices);
  checkRank(caller, a.shape, 2);
  return a;
}

export function checkSquare(caller: string, a: NDArray): NDArray {
  if (a.shape.at(-1) === a.shape.at(-2)) return a;
  throw new ShapeError(`${caller}: needs square matrices, got shape ${showShape(a.shape)}`);
}

/** A `batched` solver of `a · x = b` that also takes one vector for `b`, as a column. */
export function batchedSolver(solver: Algorithm<NDArray>): Algorithm<NDArray> {
  return fused((a: NDArray, b: NDArray, ...rest: NDArray[]): NDArray =>
    b.ndim > 1
      ? overBatch(solver, [a, b, ...rest])
      : squeeze(overBatch(solver, [a, expandDims(b, 1), ...rest]), { axis: -1 }),
  );
}

/** The two sides of `a · x = b`, in one float dtype. */
export function checkSystem(
  caller: string,
  left: NDArray,
  right: NDArray,
  promote = floatsOf,
): [a: NDArray, b: NDArray] {
  const [a, b] = promote(caller, left, right);
  checkRank(caller, a.shape, 2);
  checkRank(caller, b.shape, 1);
  const [has, needs] = [b.shape.at(b.ndim === 1 ? 0 : -2), a.shape.at(-2)];
  if (has !== needs) {
    throw new ShapeError(
      `${caller}: the matrix has ${needs} rows and the right-hand side ${has}, in shapes ${showShape(a.shape)} and ` +
        `${showShape(b.shape)}; pass one vector, or matrices whose columns are the right-hand sides`,
    );
  }
  jointShape(
    caller,
    [a, b].map(({ shape }) => ({ shape: shape.slice(0, -2) })),
  );
  return [a, b];
}
