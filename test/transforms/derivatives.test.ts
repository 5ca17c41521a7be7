import * as ct from "cotangent";
import { describe, expect, test } from "vitest";

const { add, array, at, div, full, grad, hessian, jacfwd, jacrev, jit, jvp, less, linearize, makeGraph, matmul, mul } =
  ct;
const { ones, pow, prod, sin, sqrt, square, stopGradient, sub, sum, tanh, valueAndGrad, vjp, vmap, where, zeros } = ct;

const forward = (f) => (x) => jvp(f, [x], [1])[1];
const MODES = { forward, reverse: grad };

describe.each(["reference", "wasm"])("on %s", (backend) => {
  const run = (f, ...args) => jit(f, { backend })(...args).toArray();

  describe.each(Object.entries(MODES))("in %s mode", (_, derive) => {
    test("the branch that where does not take leaves no NaN", () => {
      expect(
        run(
          derive((x) => where(less(x, 2), mul(3, x), sqrt(sub(x, 2)))),
          array(1),
        ),
      ).toBe(3);
    });

    test("a polynomial written with pow has its slope at 0", () => {
      expect(
        run(
          derive((x) => sum(mul(array([5, 3, 2]), pow(x, array([0, 1, 2]))))),
          array(0),
        ),
      ).toBe(3);
    });

    test.each(Object.entries(MODES))("sin² has curvature 2 at 0, over %s mode", (_name, inner) => {
      expect(run(derive(inner((x) => square(sin(x)))), array(0))).toBe(2);
    });

    test("a quotient of tiny numbers does not underflow", () => {
      expect(
        run(
          derive((y) => div(3e-25, y)),
          array(1e-25),
        ) / -3e25,
      ).toBeCloseTo(1, 6);
    });

    test("a zero that meets a pole gives 0", () => {
      expect(
        run(
          derive((x) => ct.cos(sqrt(x))),
          array(0),
        ),
      ).toBeCloseTo(0, 30);
    });

    test.each(Object.entries(MODES))(
      "an inner derivative in %s mode does not see the outer variable",
      (_name, inner) => {
        expect(
          run(
            derive((x) => mul(x, inner((y) => add(x, y))(x))),
            array(1),
          ),
        ).toBe(1);
      },
    );

    test("stopGradient holds at the second order", () => {
      expect(run(derive(grad((x) => mul(square(x), stopGradient(x)))), array(3))).toBe(6);
    });
  });

  test("prod has a gradient at a zero", () => {
    expect(run(grad(prod), array([4, 0, -2.5])).map((value) => value + 0)).toEqual([0, -10, 0]);
  });

  test("a long float32 sum stays accurate", () => {
    expect(Math.abs(run(sum, full([500_000], 0.3)) - 150_000)).toBeLessThan(1);
  });

  test("the other rows of a Jacobian, and an overwritten element, leave no NaN", () => {
    expect(run(jacrev(sqrt), array([0, 4]))).toEqual([
      [Infinity, 0],
      [0, 0.25],
    ]);
    expect(
      run(
        grad((x) => sum(at(sqrt(x), 0).set(1))),
        array([-1, 4]),
      ),
    ).toEqual([0, 0.25]);
  });

  test("of repeated writes only the last gets a gradient, few or many", () => {
    for (const size of [3, 100]) {
      const f = (v) => sum(at(zeros([size]), [1, 2, 1 - size, 2]).set(v));
      expect(run(grad(f), ones([4]))).toEqual([0, 0, 1, 1]);
    }
  });
});

describe("plain numbers", () => {
  test("are differentiated as doubles", () => {
    expect(grad(sin)(1).item()).toBeCloseTo(Math.cos(1), 15);
    expect(mul(ones([2]), grad(sin)(1)).dtype).toBe("float32");
  });

  test("keep their derivative beside integers, even when whole", () => {
    const f = (x) => sum(mul(x, ct.arange(4)));
    expect([grad(f)(2).item(), jit(grad(f))(2).item(), grad(jit(f))(2).item()]).toEqual([6, 6, 6]);
  });
});

describe("the forms of a derivative", () => {
  const f = (p, scale) => [sum(mul(mul(p.w, p.b), scale)), { seen: p.w }];
  const p = { w: array([1, 2]), b: array(3) };
  const read = (tree) => ct.tree.map((x) => x.toArray(), tree);

  test("valueAndGrad follows argnums and hasAux", () => {
    expect(read(valueAndGrad(f, { argnums: [1, 0], hasAux: true })(p, 2))).toEqual([
      [18, { seen: [1, 2] }],
      [9, { w: [6, 6], b: 6 }],
    ]);
  });

  test("a pullback and a pushforward serve many times, and under vmap", () => {
    const [, pullback, aux] = vjp((q) => f(q, 1), [p], { hasAux: true });
    expect(read([aux, pullback(2), vmap(pullback)(array([1, -1]))[0].b])).toEqual([
      { seen: [1, 2] },
      [{ w: [6, 6], b: 6 }],
      [3, -3],
    ]);
    expect(read(vmap(linearize(square, [p.w])[1])(ct.eye(2)))).toEqual([
      [2, 0],
      [0, 4],
    ]);
  });

  test("Jacobians of trees have the result's tree outside and the argument's inside", () => {
    const g = (q) => [mul(q.w, q.b), q.b];
    const wanted = [
      {
        w: [
          [3, 0],
          [0, 3],
        ],
        b: [1, 2],
      },
      { w: [0, 0], b: 1 },
    ];
    for (const jacobian of [jacrev(g), jacfwd(g), jacrev(g, { chunkSize: 2 })])
      expect(read(jacobian(p))).toEqual(wanted);
    expect(read(hessian((q) => f(q, 1)[0])(p)).w.b).toEqual([1, 1]);
  });
});

describe("jacrev", () => {
  const network = (outputs) => (x) => matmul(tanh(matmul(x, ones([64, 512]))), ones([512, outputs]));

  test("has one graph for any number of outputs, with one forward pass", () => {
    const [few, many] = [8, 1024].map((outputs) => makeGraph(jacrev(network(outputs)))(zeros([64])));
    expect(many.size).toBe(few.size);
    expect(String(many).match(/tanh/g)).toHaveLength(1);
  });

  test("reads a linear layer's rows instead of multiplying by the basis", () => {
    const w = array([
      [1, 2, 3],
      [4, 5, 6],
    ]);
    const f = ([a, b]) => [matmul(a, w), matmul(w, b)];
    const xs = [ones([2]), ones([3])];
    const wanted = [
      [w.T, zeros([3, 3])],
      [zeros([2, 2]), w],
    ]
      .flat()
      .map((block) => block.toArray());
    for (const jacobian of [jacrev(f), jacrev(f, { chunkSize: 2 }), jacfwd(f)]) {
      expect(
        jacobian(xs)
          .flat()
          .map((block) => block.toArray()),
      ).toEqual(wanted);
      expect(String(makeGraph(jacobian)(xs))).not.toMatch(/contract/);
    }
  });

  test("in chunks needs less memory, and still runs the forward pass once", () => {
    const [whole, chunked] = [undefined, 16].map((chunkSize) => jacrev(network(1024), { chunkSize }));
    const peak = (f) => ct.explain(f)(zeros([64])).peakBytes;
    expect(peak(chunked)).toBeLessThan(peak(whole) * 0.6);
    expect(String(makeGraph(chunked)(zeros([64])))).toMatch(/tanh[^]*scan/);
  });
});

describe("long graphs", () => {
  test("a chain 20,000 deep differentiates", () => {
    const chain = (x) => Array.from({ length: 20_000 }).reduce((y) => sin(y), x);
    let [y, slope] = [1, 1];
    for (let i = 0; i < 20_000; i++) [y, slope] = [Math.sin(y), slope * Math.cos(y)];
    expect(grad(chain)(1).item() / slope).toBeCloseTo(1, 9);
  });

  test("sharing does not blow up", () => {
    const rounds = (count) => (x) => Array.from({ length: count }).reduce((y) => div(add(y, y), 2), x);
    expect(valueAndGrad(rounds(60))(array(3)).map((x) => x.item())).toEqual([3, 1]);
    const size = (count) => makeGraph(valueAndGrad((x) => sum(square(rounds(count)(x)))))(ones([3])).size;
    expect(size(60) - size(40)).toBe(size(40) - size(20));
  });
});
