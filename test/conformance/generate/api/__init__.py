"""The public names of cotangent, in terms of JAX."""

from functools import reduce

from . import additions, arrays, indexing, library, transforms

NAMES = additions.extend({**arrays.NAMES, **indexing.NAMES, **transforms.NAMES, **library.NAMES})
METHODS = "add sub mul div pow neg matmul sum mean max min reshape transpose slice astype".split()


def array_member(x, name):
    if name in METHODS:
        return lambda *args: NAMES[name](x, *args)
    if name == "pipe":
        return lambda *functions: reduce(lambda value, f: f(value), functions, x)
    if name == "T":
        return x.T
    return {"shape": list(x.shape), "dtype": x.dtype.name, "ndim": x.ndim, "size": x.size}[name]
