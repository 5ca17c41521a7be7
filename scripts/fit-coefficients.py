"""Fits the approximations of backends/math and writes their coefficients. It needs mpmath.

    python scripts/fit-coefficients.py > backends/math/coefficients.ts && npm run format
"""
import sys
from mpmath import mp, mpf, asin, atan, atanh, cos, erf, erfc, exp, expm1, fdot, log, log1p, loggamma
from mpmath import lu_solve, matrix, pi, polyval, sin, sqrt, tan, tanh, workprec

mp.dps = 70
POINTS = 120
BITS = {"float32": 24, "float64": 53}


def fit(f, weight, low, high, bits, above, below=0, first=None):
    """P/Q with the least weighted maximum error, by Lawson's reweighting of linearised least squares.

    P has `above` coefficients, and Q has `below` after its leading 1. They are rounded one at a time, lowest power
    first, and the rest are fitted again to make up for it.
    """
    xs = [low + (high - low) * (1 - cos(pi * (i + 0.5) / POINTS)) / 2 for i in range(POINTS)]
    ys, ws = [f(x) for x in xs], [abs(weight(x)) for x in xs]
    columns = [[x**k for x in xs] for k in range(above)]
    columns += [[-y * x ** (k + 1) for x, y in zip(xs, ys)] for k in range(below)]
    c, free = [mpf(0)] * len(columns), list(range(len(columns)))
    emphasis, qs = [mpf(1)] * POINTS, [mpf(1)] * POINTS

    def errors():
        qs[:] = [polyval([*c[above:][::-1], 1], x) for x in xs]
        return [abs(polyval(c[:above][::-1], x) / q - y) * w for x, y, w, q in zip(xs, ys, ws, qs)]

    def improve():
        fixed = [k for k in range(len(c)) if k not in free]
        rest = [y - fdot((c[k], columns[k][i]) for k in fixed) for i, y in enumerate(ys)]
        scales = [e * (w / q) ** 2 for e, w, q in zip(emphasis, ws, qs)]
        rows = [[s * v for s, v in zip(scales, columns[k])] for k in free]
        normal = matrix([[fdot(row, columns[k]) for k in free] for row in rows])
        for k, value in zip(free, lu_solve(normal, [fdot(row, rest) for row in rows])):
            c[k] = value
        return errors()

    if first is not None:
        c[free.pop(0)] = mpf(first)
    for step in range(16):
        found = improve()
        if step >= 3:
            emphasis[:] = [e * (error / max(found) + 1e-3) for e, error in zip(emphasis, found)]
    for k in sorted(free, key=lambda k: k if k < above else k - above + 1):
        improve()
        with workprec(bits):
            c[k] = +c[k]
        free.remove(k)
    return c[:above], [1, *c[above:]], max(errors()) * 2**bits


def odd_tail(g):
    """The P of g(x) = x + x³ P(x²), and the weight that makes its error relative to g."""
    return lambda z: (g(sqrt(z)) / sqrt(z) - 1) / z, lambda z: z * sqrt(z) / g(sqrt(z))


def relative(f):
    return f, lambda x: 1 / f(x)


def over_x(g):
    return relative(lambda z: g(sqrt(z)) / sqrt(z))


def log_tail(s):
    return (3 * atanh(s) - 3 * s - s**3) / s**5


def stirling(u):
    x = 1 / sqrt(u)
    return x * (loggamma(x) - (x - 0.5) * log(x) + x - log(2 * pi) / 2)


S2 = mpf("0.1722") ** 2
# name, what is approximated, (function, weight), interval, and the numbers of coefficients in each dtype
FITS = [
    ("EXP", "eʳ = 1 + r + r² P(r) for |r| ≤ 0.35",
     (lambda r: (expm1(r) - r) / r**2, lambda r: r**2 / expm1(r)), -0.35, 0.35, dict(float32=[5], float64=[10])),
    ("LOG", "log(1 + f) = f + f² P(f) for -0.294 ≤ f ≤ 0.416",
     (lambda f: (log1p(f) - f) / f**2, lambda f: f**2 / log1p(f)), -0.294, 0.416, dict(float32=[8])),
    ("LOG_RATIO", "log((1 + s) / (1 - s)) = 2s + s³ P(s²) for |s| ≤ 0.1722",
     (lambda z: 2 * odd_tail(atanh)[0](z), lambda z: z / 2), 0, S2, dict(float64=[7])),
    ("ATANH", "3 atanh s = 3s + s³ + s⁵ P(s²) for |s| ≤ 0.1722",
     (lambda z: log_tail(sqrt(z)), lambda z: z * z / 3), 0, S2, dict(float32=[3], float64=[7])),
    ("SIN", "sin r = r + r³ P(r²) for |r| ≤ 1.58", odd_tail(sin), 0, 1.58**2, dict(float32=[4], float64=[8])),
    ("TAN", "tan r = r + r³ P(r²) for |r| ≤ 0.795", odd_tail(tan), 0, 0.795**2, dict(float32=[6], float64=[14])),
    ("ASIN", "asin x = x + x³ P(x²) for |x| ≤ ½", odd_tail(asin), 0, 0.25, dict(float32=[5], float64=[12])),
    ("ATAN", "atan x = x + x³ P(x²) for |x| ≤ 1", odd_tail(atan), 0, 1, dict(float32=[8], float64=[20])),
    ("TANH", "tanh x = x P(x²) / Q(x²) for |x| ≤ 9", over_x(tanh), 0, 81, dict(float32=[5, 4, 1])),
    ("ERF", "erf x = x P(x²) / Q(x²) for |x| ≤ 4", over_x(erf), 0, 16, dict(float32=[6, 5])),
    ("ERF_SMALL", "erf x = x + x P(x²) for |x| ≤ 1",
     (lambda z: erf(sqrt(z)) / sqrt(z) - 1, lambda z: 1), 0, 1, dict(float64=[12])),
    ("ERFC", "erfc x = exp(-x²) P(x) / Q(x) for 1 ≤ x ≤ 6, to an absolute error",
     (lambda x: erfc(x) * exp(x * x), lambda x: exp(-x * x)), 1, 6, dict(float64=[6, 6])),
    ("ERFC_SINGLE", "erfc x = exp(-x²) P(x) / Q(x) for 0 ≤ x ≤ 10.1",
     relative(lambda x: erfc(x) * exp(x * x)), 0, 10.1, dict(float32=[5, 5, 1])),
    ("ERFC_DOUBLE", "erfc x = exp(-x²) P(x) / Q(x) for 0 ≤ x ≤ 27.3",
     relative(lambda x: erfc(x) * exp(x * x)), 0, 27.3, dict(float64=[10, 10, 1])),
    ("LGAMMA", "log Γ(x) = (x - 1)(x - 2) P(x - ½) / Q(x - ½) for ½ ≤ x ≤ 8",
     relative(lambda t: loggamma(t + 0.5) / (t - 0.5) / (t - 1.5)), 0, 7.5, dict(float32=[5, 5], float64=[11, 11])),
    ("STIRLING", "log Γ(x) = (x - ½) log x - x + ½ log 2π + P(1/x²) / x for x ≥ 8",
     (stirling, lambda u: sqrt(u) / 8), 0, 1 / 64, dict(float32=[2], float64=[6])),
]


def listed(values, dtype):
    return "[" + ", ".join(f"{float(v):.9g}" if dtype == "float32" else repr(float(v)) for v in values) + "]"


print("/** Minimax fits, lowest power first, as scripts/fit-coefficients.py writes them. */")
for name, meaning, (f, weight), low, high, sizes in FITS:
    entries = []
    for dtype, size in sizes.items():
        p, q, error = fit(f, weight, mpf(low), mpf(high), BITS[dtype], *size)
        print(f"{name} {dtype}: {float(error):.3f} units of roundoff", file=sys.stderr)
        text = listed(p, dtype) if len(q) == 1 else f"{{ p: {listed(p, dtype)}, q: {listed(q, dtype)} }}"
        entries.append(f"{dtype}: {text}")
    print(f"\n/** {meaning}. */\nexport const {name} = {{ {', '.join(entries)} }};")
