/** Each factorisation must give back its matrix, on matrices that are known to be hard and at sizes that span several panels. */
import { describe, expect, test } from "vitest";
import {
  abs,
  arange,
  array,
  diag,
  diagonal,
  equal,
  eye,
  flip,
  isfinite,
  linalg,
  linspace,
  ones,
  outer,
} from "cotangent";
import {
  argsort,
  at,
  grad,
  jvp,
  pow,
  random,
  roll,
  sort,
  stack,
  tril,
  triu,
  vmap,
  where,
  zeros,
  type NDArray,
} from "cotangent";
import { expectClose, numbersIn } from "./close.js";

const EPSILON = { float32: 2 ** -23, float64: 2 ** -52 };
type Float = keyof typeof EPSILON;

/** One size for the QR iteration, and one for two levels of divide and conquer. LINALG_SIZES=1,2,5,333 tries others. */
const SIZES = (process.env.LINALG_SIZES ?? "21,101").split(",").map(Number);

const noise = (shape: number[], dtype: Float, seed = 0): NDArray => random.normal(random.key(seed), shape, { dtype });

function hardMatrices(n: number, dtype: Float): Record<string, NDArray> {
  const [g, places, identity] = [noise([n, n], dtype), arange(n).astype(dtype), eye(n, { dtype })];
  const grades = pow(10, linspace(0, -14, n, { dtype }));
  const shift = triu(roll(identity, 1, { axis: 1 }));
  const extreme = dtype === "float32" ? 1e30 : 1e290;
  return {
    random: g,
    zero: zeros([n, n], { dtype }),
    identity,
    ones: ones([n, n], { dtype }),
    "rank two": g.slice([], [0, 2]).matmul(g.slice([0, 2])),
    Hilbert: places
      .add(places.reshape([n, 1]))
      .add(1)
      .pow(-1),
    Wilkinson: diag(abs(places.sub((n - 1) / 2)))
      .add(shift)
      .add(shift.T),
    nilpotent: shift,
    "zeros on a bidiagonal": diag(where(equal(places, n >> 1), 0, places)).add(shift),
    cyclic: roll(identity, 1, { axis: 1 }),
    "graded down": g.mul(outer(grades, grades)),
    "graded up": flip(g.mul(outer(grades, grades))),
    "graded band": flip(identity.add(shift).mul(grades)).T,
    clustered: identity.add(g.mul(10 * EPSILON[dtype])),
    huge: g.mul(extreme),
    tiny: g.mul(1 / extreme),
  };
}

function checks(a: NDArray, dtype: Float): { gives: (b: NDArray) => void; orthonormal: (q: NDArray) => void } {
  const tolerance = 4 * (Math.max(...a.shape) + 4) * EPSILON[dtype];
  return {
    gives: (b) => expectClose(b, a, tolerance * abs(a).max().item()),
    orthonormal: (q) => expectClose(q.T.matmul(q), eye(q.shape[1]), tolerance),
  };
}

function checkQr(a: NDArray, dtype: Float): void {
  const [[q, r], { gives, orthonormal }] = [linalg.qr(a), checks(a, dtype)];
  gives(q.matmul(r));
  orthonormal(q);
  expectClose(r, triu(r), 0);
}

function checkSvd(a: NDArray, dtype: Float): void {
  const [[u, s, vt], { gives, orthonormal }] = [linalg.svd(a), checks(a, dtype)];
  gives(u.mul(s).matmul(vt));
  [u, vt.T].forEach(orthonormal);
  expectClose(s, flip(sort(abs(s))), 0);
}

function checkEigh(a: NDArray, dtype: Float): void {
  const [[values, vectors], { gives, orthonormal }] = [linalg.eigh(a), checks(a.add(a.T).div(2), dtype)];
  gives(vectors.mul(values).matmul(vectors.T));
  orthonormal(vectors);
  expectClose(values, sort(values), 0);
}

describe.each(["float32", "float64"] as const)("in %s", (dtype) => {
  describe.each(SIZES)("of size %i", (n) => {
    test.each(Object.entries(hardMatrices(n, dtype)))("qr, svd and eigh of a matrix that is %s", (_, a) => {
      for (const check of [checkQr, checkSvd, checkEigh]) check(a, dtype);
    });
  });
});

describe("across several panels", () => {
  const [n, dtype] = [203, "float64"] as const;
  const a = noise([n, n], dtype);

  test("solve pivots", () => {
    const [hollow, b] = [a.sub(diag(diagonal(a))), noise([n, 3], dtype, 1)];
    expectClose(hollow.matmul(linalg.solve(hollow, b)), b, 1e-10);
  });

  test("slogdet has the sign of the row order", () => {
    const triangle = triu(a, { k: 1 }).div(n).add(eye(n).mul(2));
    expectClose(linalg.slogdet(flip(triangle, { axis: 0 })), [(-1) ** (n >> 1), n * Math.LN2], 1e-10);
  });

  test("cholesky", () => {
    const l = tril(a, { k: -1 }).div(n).add(eye(n));
    expectClose(linalg.cholesky(l.matmul(l.T)), l, 1e-13);
  });

  test("cholesky has its derivative, in both modes", () => {
    const [l, dl] = [
      tril(a, { k: -1 }).div(n).add(eye(n)).slice([0, 101], [0, 101]),
      tril(noise([101, 101], dtype, 1)),
    ];
    const [square, moved] = [l.matmul(l.T), dl.matmul(l.T).add(l.matmul(dl.T))];
    expectClose(jvp((x: NDArray) => linalg.cholesky(x), [square], [moved])[1], dl, 1e-12);
    expectClose(
      grad((x: NDArray) => linalg.cholesky(x.matmul(x.T)).mul(dl).sum())(l).mul(tril(ones(l.shape))),
      dl,
      1e-12,
    );
  });

  test("eigh and svd, in several stages", () => {
    for (const check of [checkEigh, checkSvd]) check(a, dtype);
  });

  test("eigh and svd of a common offset, which the first step all but cancels", () => {
    for (const check of [checkEigh, checkSvd]) check(a.mul(1e-3).add(1), dtype);
  });

  test("the values of a diagonal matrix are exact, however graded", () => {
    const values = pow(10, linspace(-20, 0, 101, { dtype }));
    expectClose(linalg.eigh(diag(values))[0], values, 0);
  });

  test("qr and svd of a tall matrix", () => {
    for (const check of [checkQr, checkSvd]) check(a.slice([], [0, 67]), dtype);
  });
});

test.each([1, 2, 3, 4])("solve and inv of size %i pivot in any order, and have their gradients", (n) => {
  const orders = argsort(noise([200, n], "float64"));
  const a = at(eye(n), orders)
    .get()
    .add(noise([200, n, n], "float64", 1).mul(1e-14));
  const [b, weights] = [2, 3].map((seed) => noise([200, n, 2], "float64", seed));
  const [x, turned] = [linalg.solve(a, b), (m: NDArray): NDArray => m.transpose({ axes: [0, 2, 1] })];
  expectClose([a.matmul(x), linalg.inv(a).matmul(b)], [b, x], 1e-14);
  const slopes = grad((m: NDArray) => linalg.solve(m, b).mul(weights).sum())(a);
  expectClose(turned(a).matmul(slopes), weights.matmul(turned(x)).neg(), 1e-14);
});

describe("degenerate input", () => {
  test.each([NaN, Infinity])("%d ends the iterations with NaN, and spoils only its own matrix", (bad) => {
    const pair = array([
      [
        [1, bad],
        [2, 3],
      ],
      [
        [2, 0],
        [0, 1],
      ],
    ]);
    expect(numbersIn(linalg.eigh(pair)[0])).toEqual([NaN, NaN, 1, 2]);
    expect(numbersIn(linalg.svd(pair)[1])).toEqual([NaN, NaN, 2, 1]);
    expect(numbersIn(linalg.lstsq(pair, ones([2])))).toEqual([NaN, NaN, 0.5, 1]);
  });

  test("a singular matrix has no finite solution, and an indefinite one no factor", () => {
    expect(
      numbersIn(
        isfinite(
          linalg.solve(
            array([
              [1, 2],
              [2, 4],
            ]),
            array([1, 0]),
          ),
        ),
      ),
    ).toEqual([0, 0]);
    expect(
      numbersIn(
        linalg.cholesky(
          array([
            [1, 2],
            [2, 1],
          ]),
        ),
      ),
    ).toEqual([NaN, 0, NaN, NaN]);
    expect(numbersIn(linalg.cholesky(ones([2, 2])))).toEqual([NaN, 0, NaN, NaN]);
  });

  test("lstsq gives the shortest solution at deficient rank", () => {
    expectClose(
      linalg.lstsq(
        array([
          [1, 1],
          [2, 2],
          [3, 3],
        ]),
        array([2, 4, 6]),
      ),
      [1, 1],
      1e-6,
    );
    expectClose(linalg.lstsq(zeros([3, 2]), ones([3])), [0, 0], 0);
    expectClose(linalg.lstsq(diag(array([1, 1e-3])), ones([2]), { rcond: 0.01 }), [1, 0], 0);
  });

  test("det survives a partial product that overflows", () => {
    expectClose(linalg.det(diag(array([1e30, 1e30, 1e30, 1e-30, 1e-30, 2e-30]))), [2], 1e-3);
  });

  test("solveTriangular never reads the other half", () => {
    expectClose(
      linalg.solveTriangular(
        array([
          [2, 1],
          [NaN, 1],
        ]),
        array([3, 1]),
      ),
      [1, 1],
      0,
    );
  });

  test("empty matrices and empty stacks", () => {
    const shapes = (arrays: NDArray[]): unknown => arrays.map(({ shape }) => shape);
    const none = zeros([0, 0]);
    expect(shapes([linalg.inv(none), linalg.cholesky(none), linalg.solve(none, zeros([0]))])).toEqual([
      [0, 0],
      [0, 0],
      [0],
    ]);
    expect(numbersIn([linalg.det(none), linalg.slogdet(none), linalg.norm(none, { ord: 2 })])).toEqual([1, 1, 0, 0]);
    expect(shapes(linalg.eigh(none))).toEqual([[0], [0, 0]]);
    expect(shapes(linalg.qr(zeros([3, 0])))).toEqual([
      [3, 0],
      [0, 0],
    ]);
    expect(shapes(linalg.svd(zeros([0, 3])))).toEqual([[0, 0], [0], [0, 3]]);
    expect(shapes(linalg.svd(zeros([0, 3, 2])))).toEqual([
      [0, 3, 2],
      [0, 2],
      [0, 2, 2],
    ]);
    expect(numbersIn(linalg.lstsq(zeros([0, 2]), zeros([0])))).toEqual([0, 0]);
  });
});

describe("batches", () => {
  test("broadcast against each other", () => {
    const [a, b] = [noise([2, 1, 3, 3], "float64"), noise([4, 3, 2], "float64", 1)];
    const x = linalg.solve(a, b);
    expect(x.shape).toEqual([2, 4, 3, 2]);
    expectClose(a.matmul(x), stack([b, b]), 1e-12);
  });

  test("may need different numbers of sweeps", () => {
    const matrices = Object.values(hardMatrices(21, "float32")).slice(0, 10);
    const alone = stack(matrices.map((a) => linalg.svd(a)[1]));
    expectClose(vmap((a: NDArray) => linalg.svd(a)[1])(stack(matrices)), alone, 1e-4);
  });
});
