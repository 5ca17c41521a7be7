"""The nn, linalg and random namespaces. An option whose default is not pinned by the cases is required here."""

import math

import jax
import jax.numpy as jnp
from jax import lax, nn, random

from .convention import exported


def per_axis(value, rank):
    return (value,) * rank if isinstance(value, int) else tuple(value)


def conv(x, kernel, *, stride=1, padding="valid", dilation=1):
    rank = kernel.ndim - 2
    spatial = "XYZ"[:rank]
    layout = (f"N{spatial}C", f"{spatial}IO", f"N{spatial}C")
    return lax.conv_general_dilated(
        x, kernel, per_axis(stride, rank), padding.upper(), rhs_dilation=per_axis(dilation, rank), dimension_numbers=layout
    )


def windows(x, window, stride, padding, fill):
    """Every window's elements along a new leading axis: slices differentiate at all orders, unlike reduce_window."""
    stride = per_axis(stride, len(window))
    widths = lax.padtype_to_pads(x.shape[1:-1], window, stride, padding.upper())
    x = jnp.pad(x, [(0, 0), *widths, (0, 0)], constant_values=fill)
    views = [x]
    for axis, (size, step) in enumerate(zip(window, stride), start=1):
        span = x.shape[axis] - size + 1
        views = [lax.slice_in_dim(view, k, k + span, step, axis) for view in views for k in range(size)]
    return jnp.stack(views)


def layer_norm(x, *, axis, eps):
    return (x - x.mean(axis, keepdims=True)) / jnp.sqrt(x.var(axis, keepdims=True) + eps)


def cross_entropy(logits, labels):
    return -jnp.take_along_axis(nn.log_softmax(logits), labels[..., None], -1)[..., 0]


def attention(q, k, v, *, causal=False):
    """One head, [positions, features]. jax.nn.dot_product_attention would round the softmax to float32."""
    scores = q @ k.T / math.sqrt(q.shape[1])
    return nn.softmax(jnp.where(jnp.tri(*scores.shape, dtype=bool), scores, -jnp.inf) if causal else scores) @ v


NN = {
    "relu": nn.relu,
    "leakyRelu": nn.leaky_relu,
    "elu": nn.elu,
    "gelu": nn.gelu,
    "silu": nn.silu,
    "sigmoid": nn.sigmoid,
    "logSigmoid": nn.log_sigmoid,
    "softplus": nn.softplus,
    "softmax": nn.softmax,
    "logSoftmax": nn.log_softmax,
    "layerNorm": layer_norm,
    "crossEntropy": cross_entropy,
    "conv": conv,
    "maxPool": lambda x, window, *, stride, padding="valid": windows(x, window, stride, padding, -jnp.inf).max(0),
    "avgPool": lambda x, window, *, stride, padding="valid": windows(x, window, stride, padding, jnp.nan).mean(0),
    "attention": attention,
}

LINALG = {
    **{name: getattr(jnp.linalg, name) for name in "solve inv det slogdet cholesky qr eigh".split()},
    "norm": lambda x, *, ord=None, axis=None, keepDims=False: jnp.linalg.norm(x, ord, axis, keepDims),
    "solveTriangular": lambda a, b, *, lower: jax.scipy.linalg.solve_triangular(a, b, lower=lower),
    "svd": lambda a: jnp.linalg.svd(a, full_matrices=False),
    "lstsq": lambda a, b: jnp.linalg.lstsq(a, b)[0],
}

RANDOM = {
    "key": random.PRNGKey,
    "split": random.split,
    "foldIn": random.fold_in,
    "bits": random.bits,
    "uniform": lambda key, shape, *, min=0, max=1, dtype="float32": random.uniform(key, shape, dtype, min, max),
    "normal": lambda key, shape, *, dtype="float32": random.normal(key, shape, dtype),
    "bernoulli": random.bernoulli,
    "randint": random.randint,
    "categorical": random.categorical,
    "permutation": random.permutation,
}

NAMES = {"nn": exported(NN), "linalg": exported(LINALG), "random": exported(RANDOM)}
