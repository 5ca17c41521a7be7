"""Complex numbers, FFTs, the everyday functions and further control flow, in terms of JAX."""

import jax
import jax.numpy as jnp
from jax import lax, nn, random
from jax.scipy import linalg as scipy_linalg
from jax.scipy import special, stats

from .arrays import along, snake_case
from .convention import exported, lists
from .library import per_axis


def same_names(module, names):
    return {name: getattr(module, snake_case(name)) for name in names.split()}


def over_axes(function):
    return lambda *args, axis=None, keepDims=False: function(*args, axis=axis, keepdims=keepDims)


def pad(x, widths, *, value=0, mode="constant"):
    return jnp.pad(x, widths, mode, **({"constant_values": value} if mode == "constant" else {}))


ARRAYS = {
    **same_names(jnp, """real imag conj angle cbrt exp2 sinc copysign fmod isinf logicalXor bitwiseNot cross diff swapaxes ravel
        unstack hstack vstack kron inner vdot interp polyval convolve correlate cov corrcoef nanToNum trapezoid meshgrid diag
        diagonal bincount"""),
    **{name: over_axes(getattr(jnp, name)) for name in "median quantile nansum nanmean nanmax nanmin".split()},
    "complex": lax.complex,
    "cummax": along(lambda x, axis: lax.cummax(x.ravel() if axis is None else x, (axis or 0) % x.ndim), None),
    "cummin": along(lambda x, axis: lax.cummin(x.ravel() if axis is None else x, (axis or 0) % x.ndim), None),
    "pad": pad,
}

FFT = same_names(jnp.fft, "fft ifft rfft irfft fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn irfftn fftshift ifftshift")
SPECIAL = same_names(special, "erfc erfinv ndtr logNdtr ndtri logit xlogy xlog1py digamma betaln gammainc gammaincc i0e i1e")

STATS = {
    name: exported({function: getattr(getattr(stats, snake_case(name)), function) for function in functions.split()})
    for name, functions in {
        "norm": "logpdf cdf logcdf ppf", "t": "logpdf", "gamma": "logpdf cdf", "beta": "logpdf", "expon": "logpdf",
        "laplace": "logpdf", "cauchy": "logpdf", "poisson": "logpmf", "binom": "logpmf", "dirichlet": "logpdf",
        "multivariateNormal": "logpdf",
    }.items()
}


def solve_tridiagonal(below, middle, above, b):
    return jnp.linalg.solve(jnp.diag(below, -1) + jnp.diag(middle) + jnp.diag(above, 1), b)


LINALG = {
    **same_names(jnp.linalg, "eigvalsh svdvals matrixPower"),
    "expm": scipy_linalg.expm,
    "choSolve": lambda lower, b: scipy_linalg.cho_solve((lower, True), b),
    "luFactor": scipy_linalg.lu_factor,
    "luSolve": lambda factors, b: scipy_linalg.lu_solve(tuple(factors), b),
    "solveTridiagonal": solve_tridiagonal,
}


def layout(rank):
    spatial = "XYZ"[:rank]
    return f"N{spatial}C", f"{spatial}IO", f"N{spatial}C"


def margins(padding, rank):
    return padding.upper() if isinstance(padding, str) else [per_axis(each, 2) for each in per_axis(padding, rank)]


def conv(x, kernel, *, stride=1, padding="valid", dilation=1, groups=1):
    rank = kernel.ndim - 2
    return lax.conv_general_dilated(
        x, kernel, per_axis(stride, rank), margins(padding, rank), rhs_dilation=per_axis(dilation, rank),
        dimension_numbers=layout(rank), feature_group_count=groups,
    )


def conv_transpose(x, kernel, *, stride=1, padding="valid"):
    rank = kernel.ndim - 2
    return lax.conv_transpose(x, kernel, per_axis(stride, rank), padding.upper(), dimension_numbers=layout(rank))


def attention(q, k, v, *, causal=False, offset=0, scale=None, bias=0):
    scores = q @ k.mT * (q.shape[-1] ** -0.5 if scale is None else scale) + bias
    return nn.softmax(jnp.where(jnp.tri(*scores.shape[-2:], offset, dtype=bool), scores, -jnp.inf) if causal else scores) @ v


def resize(x, size, *, method="linear"):
    return jax.image.resize(x, (x.shape[0], *size, x.shape[-1]), method, antialias=False)


NN = {
    **same_names(nn, "relu6 selu mish hardSwish glu"),
    "rmsNorm": lambda x, *, axis=-1, eps=1e-6: x / jnp.sqrt(jnp.mean(x * x, axis, keepdims=True) + eps),
    "binaryCrossEntropy": lambda logits, p: -p * nn.log_sigmoid(logits) - (1 - p) * nn.log_sigmoid(-logits),
    "conv": conv,
    "convTranspose": conv_transpose,
    "attention": attention,
    "resize": resize,
}

RANDOM = {
    **{name: lambda key, shape, draw=getattr(random, name): draw(key, shape) for name in "exponential gumbel laplace cauchy".split()},
    "truncatedNormal": random.truncated_normal,
    "multivariateNormal": random.multivariate_normal,
    "choice": random.choice,
}


def associative_scan(combine, xs, options=None):
    return lists(lax.associative_scan(combine, xs, **(options or {})))


def while_loop(test, body, init, options=None):
    if not options:
        return lax.while_loop(test, body, init)
    return lax.fori_loop(0, options["maxSteps"], lambda _, carry: lax.cond(test(carry), body, lambda same: same, carry), init)


def extend(names):
    """`names` with these added."""
    return {
        **names,
        **exported(ARRAYS),
        "fft": exported(FFT),
        "special": exported(SPECIAL),
        "stats": STATS,
        "linalg": {**names["linalg"], **exported(LINALG)},
        "nn": {**names["nn"], **exported(NN)},
        "random": {**names["random"], **exported(RANDOM)},
        "associativeScan": associative_scan,
        "switchOn": lax.switch,
        "whileLoop": while_loop,
    }
