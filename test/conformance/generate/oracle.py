"""Runs one case on JAX in both precisions and turns it into a corpus record."""

import math
import re

import jax
import numpy as np

from api import NAMES, array_member
from case import rng_for
from interpreter import interpret

MARGIN = 20
TOLERANCES = [1e-5, 2e-5, 5e-5, 1e-4, 2e-4, 5e-4, 1e-3]
NUDGE, MOST_MOVEMENT = 1e-5, 3e-3
DRAWS = 12
FAINT, HUGE = 0.05, 500


class Unfit(Exception):
    """These inputs make a poor test."""


def runner(case, program, dtype):
    """float64 runs with 64-bit types on, float32 as JAX does by default, which cross-checks the integer rules."""
    function = interpret(program, {**NAMES, "F": dtype}, array_member)
    eager = case.eagerOnly or (dtype == "float64" and case.inputs and all(spec.literal for spec in case.inputs))
    compiled = function if eager else jax.jit(function)

    def run(values):
        with jax.enable_x64(dtype == "float64"):
            args = [jax.device_put(np.asarray(x, dtype if spec.dtype == "float" else spec.dtype)) for spec, x in zip(case.inputs, values)]
            result = compiled(*args)
            leaves = jax.tree.leaves(result)
            if dtype == "float64" and not case.float64Only and any(leaf.weak_type for leaf in leaves):
                raise TypeError("an output comes from plain numbers alone")
            if any(leaf.dtype.name not in (dtype, "int32", "uint32", "bool") for leaf in leaves):
                raise TypeError(f"output dtypes {[leaf.dtype.name for leaf in leaves]} under {dtype}")
            if dtype == "float64" and not (eager or case.float64Only) and "xf32>" in compiled.lower(*args).as_text():
                raise TypeError("float32 rounding inside a float64 run")
            return jax.tree.map(np.asarray, result)

    return run


def distance(got, want, relative):
    """The smallest tolerance at which ../check.ts would accept `got`."""
    worst = 0.0
    for a, b in zip(jax.tree.leaves(got), jax.tree.leaves(want), strict=True):
        exact = ~np.isfinite(b) if b.dtype.kind == "f" else np.ones(b.shape, bool)
        if a.dtype.kind != b.dtype.kind or not np.array_equal(a[exact], b[exact], equal_nan=True):
            return math.inf
        a, b = a[~exact].astype(float), b[~exact].astype(float)
        if b.size:
            scale = np.maximum(abs(b), 1e-30) if relative else max(1, abs(b).max())
            worst = max(worst, np.nan_to_num(abs(a - b) / scale, nan=math.inf).max())
    return worst


def nudged(case, values, rng):
    drawn = [spec.dtype == "float" and not spec.literal for spec in case.inputs]
    return [x + NUDGE * rng.uniform(-1, 1, np.shape(x)) if move else x for move, x in zip(drawn, values)]


def measure(case, runs, values, rng):
    want = runs[0](values)
    error = distance(runs[-1](values), want, case.relative)
    tol = next((tol for tol in TOLERANCES if tol >= max(MARGIN * error, case.least_tol)), None)
    if tol is None:
        raise Unfit(f"float32 is off by {error:.1e}")
    if any(distance(runs[0](nudged(case, values, rng)), want, case.relative) > MOST_MOVEMENT for _ in range(4)):
        raise Unfit("too near a kink, a tie or a pole")
    if case.optional and not FAINT < magnitude(want) < HUGE:
        raise Unfit("trivial or huge")
    return values, want, tol


def magnitude(tree):
    return np.max([abs(np.asarray(leaf, float)).max(initial=0) for leaf in jax.tree.leaves(tree)], initial=0)


def best_draw(case, runs):
    """The first fit draw whose result is not faint, or else the least faint."""
    faint, reason = [], None
    for attempt in range(1 if all(spec.literal for spec in case.inputs) else DRAWS):
        rng = rng_for(case.id, attempt)
        try:
            draw = measure(case, runs, [spec.draw(rng) for spec in case.inputs], rng)
        except Unfit as error:
            reason = error
            continue
        if not magnitude(draw[1]) < FAINT:
            return draw
        faint.append(draw)
    if not faint:
        raise reason
    return max(faint, key=lambda draw: magnitude(draw[1]))


def number(value, digits):
    if isinstance(value, int):
        return int(value)
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    value = float(f"{value:.{digits}g}")
    return int(value) if value.is_integer() and abs(value) < 2**53 and str(value) != "-0.0" else value


def encode(x, dtype, digits):
    return {"shape": list(x.shape), "dtype": dtype, "data": [number(value, digits) for value in x.ravel().tolist()]}


def encode_input(spec, x):
    x = np.asarray(x, float if spec.dtype == "float" else spec.dtype)
    if spec.dtype == "float" and not np.array_equal(x, x.astype("float32"), equal_nan=True):
        raise ValueError("an input is not exact in float32")
    return encode(x, spec.dtype, 17)


def encode_output(x):
    return encode(x + 0.0, "float", 13) if x.dtype.kind == "f" else encode(x, x.dtype.name, 0)


def record(case, program):
    dtypes = ["float32"] if case.float32Only else ["float64"] if case.float64Only else ["float64", "float32"]
    runs = [runner(case, program, dtype) for dtype in dtypes]
    values, want, tol = best_draw(case, runs)
    special = not np.isfinite(magnitude([values, want])) or re.search(r"Infinity|NaN", re.sub(r"ord: -?Infinity", "", case.source))
    flags = {name: True for name in ("relative", "float32Only", "float64Only", "eagerOnly") if getattr(case, name)}
    return {
        "id": case.id,
        "source": case.source,
        "tol": tol,
        **({"ieee": True} if case.ieee or special else {}),
        **flags,
        "inputs": [encode_input(spec, x) for spec, x in zip(case.inputs, values)],
        "expected": jax.tree.map(encode_output, want),
    }
