import { arange, at, concatenate, diagonal, flip, tril, triu, zerosLike } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { checkFlag, checkOptions } from "../../core/options.js";
import { range } from "../../core/shape.js";
import type { Checked, Result } from "../../core/types/verdict.js";
import { named } from "../../transforms/api/named.js";
import { scan } from "../../transforms/index.js";
import type { Solved } from "../types/linalg.js";
import { batchedSolver, checkSquare, checkSystem } from "./batch.js";
import { cutColumns, cutRows, fromPanels, inPanels, isBlocked, PANEL_WIDTH, stripsOf } from "./blocks.js";
import { withDiagonal, type Pair } from "./blocks.js";

type Solver = (a: NDArray, b: NDArray) => NDArray;

/** So few right-hand sides make no matrix product, and panels would only add kernels. */
const NARROW_SIDES = 2;
/** Their strips only spare reading the zeros above the diagonal, which a few long ones do well enough. */
const NARROW_STRIPS = { width: 256, most: 4 };

function narrowStripsOf(size: number): number[] {
  const count = Math.min(Math.ceil(size / NARROW_STRIPS.width), NARROW_STRIPS.most);
  return range(count).map((i) => Math.floor((size + i) / count));
}

function substituteRows(l: NDArray, b: NDArray): NDArray {
  const rows = { index: arange(l.shape[0]), row: tril(l, { k: -1 }), pivot: diagonal(l), target: b };
  const step = (x: NDArray, { index, row, pivot, target }: Record<keyof typeof rows, NDArray>): [NDArray, null] => [
    at(x, index).set(target.sub(row.matmul(x)).div(pivot)),
    null,
  ];
  return scan(step, zerosLike(b), rows)[0];
}

function substitutePanels(l: NDArray, b: NDArray): NDArray {
  const [count, targets] = [l.shape[0] / PANEL_WIDTH, inPanels(b)];
  const tiles = l.reshape([count, PANEL_WIDTH, count, PANEL_WIDTH]).transpose({ axes: [0, 2, 1, 3] });
  const indices = arange(count);
  const panels = {
    index: indices,
    rows: inPanels(tril(l)),
    corner: at(tiles, indices, indices).get(),
    target: targets,
  };
  const step = (x: NDArray, { index, rows, corner, target }: Record<keyof typeof panels, NDArray>): [NDArray, null] => [
    at(x, index).set(substituteRows(corner, target.sub(rows.matmul(fromPanels(x))))),
    null,
  ];
  return fromPanels(scan(step, zerosLike(targets), panels)[0]);
}

/** Forward substitution, which reads only the lower triangle, and with `isUnit` takes its diagonal for ones. */
export function substitute(l: NDArray, b: NDArray, isUnit = false): NDArray {
  if (b.size === 0) return b;
  let [triangle, targets] = [l, b];
  const isNarrow = b.shape[1] <= NARROW_SIDES;
  const parts = (isNarrow ? narrowStripsOf : stripsOf)(l.shape[0]).map((width) => {
    const [strip, rest] = cutColumns(triangle, width);
    const [[corner, below], [first, later]] = [cutRows(strip, width), cutRows(targets, width)];
    const x = (isBlocked(width) && !isNarrow ? substitutePanels : substituteRows)(
      isUnit ? withDiagonal(corner, 1) : corner,
      first,
    );
    [triangle, targets] = [cutRows(rest, width)[1], later.sub(below.matmul(x))];
    return x;
  });
  return concatenate(parts);
}

/** Which part of a square matrix to read. */
export interface Triangle {
  readonly isLower: boolean;
  readonly isUnit: boolean;
}

/** Linear in `b`. With its rows and columns reversed, an upper triangle is a lower one. */
const substitution = named<Triangle, Pair, NDArray>("linalg.substitution", {
  consts: 1,
  body: ({ isLower, isUnit }, a, b) =>
    isLower ? substitute(a, b, isUnit) : flip(substitute(flip(a), flip(b, { axis: 0 }), isUnit), { axis: 0 }),
  transpose: (triangle, cotangent, _, [a]) => [solveWith({ ...triangle, isLower: !triangle.isLower }, a.T, cotangent)],
});

/** T⁻¹ b, with dx = T⁻¹ (db - dT x). */
export const solveWith: (triangle: Triangle, a: NDArray, b: NDArray) => NDArray = named<Triangle, Pair, NDArray>(
  "linalg.solveTriangular",
  {
    body: substitution,
    jvp(triangle, [a, b], [da, db]) {
      const [x, k] = [solveWith(triangle, a, b), Number(triangle.isUnit)];
      const moved: NDArray = triangle.isLower ? tril(da, { k: -k }) : triu(da, { k });
      return [x, solveWith(triangle, a, db.sub(moved.matmul(x)))];
    },
  },
);

export const solveLower: Solver = (l, b) => solveWith({ isLower: true, isUnit: false }, l, b);
export const solveUpper: Solver = (u, b) => solveWith({ isLower: false, isUnit: false }, u, b);

const [lowerSolver, upperSolver] = [solveLower, solveUpper].map(batchedSolver);

export interface TriangularOptions {
  /** Whether to read the lower triangle of `a`. By default the upper one is read. */
  readonly lower?: boolean | undefined;
}

/**
 * The `x` for which `a · x = b`, reading only one triangle of `a`.
 * @example linalg.solveTriangular(array([[2, 0], [1, 1]]), array([2, 3]), { lower: true });
 */
export function solveTriangular<A extends NDArray, B extends NDArray, G = unknown>(
  a: A,
  b: Checked<B, Solved<G, "linalg.solveTriangular", A, B>>,
  options?: TriangularOptions,
): Result<Solved<G, "linalg.solveTriangular", A, B>>;
export function solveTriangular(a: NDArray, b: NDArray, options?: TriangularOptions): NDArray {
  const caller = "linalg.solveTriangular";
  const { lower } = checkOptions(caller, options, ["lower"]);
  const [left, right] = checkSystem(caller, a, b);
  return (checkFlag(caller, "lower", lower) ? lowerSolver : upperSolver)(checkSquare(caller, left), right);
}
