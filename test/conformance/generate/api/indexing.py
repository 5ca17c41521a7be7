"""Indexed reads and writes, with cotangent's rules for out-of-range and repeated indices."""

import math

import jax
import jax.numpy as jnp
from jax import lax

from .convention import exported


def index(value):
    return jnp.asarray(value, jnp.int32) if isinstance(value, list) else value


def starts(values):
    return [jnp.asarray(value, jnp.int32) for value in values]


def slice_(x, *specs):
    return x[tuple(slice(*(spec or [None])) if isinstance(spec, list) else spec for spec in specs)]


def set_last_wins(x, indices, value):
    """JAX leaves repeated writes unspecified, so every write but the last to a place is sent out of range."""
    indices = tuple(jnp.broadcast_arrays(*indices))
    turn = jnp.arange(math.prod(indices[0].shape), dtype=jnp.int32).reshape(indices[0].shape)
    last = jnp.full(x.shape[: len(indices)], -1, jnp.int32).at[indices].max(turn, mode="drop")
    wins = last.at[indices].get(mode="fill", fill_value=-1) == turn
    return x.at[(jnp.where(wins, indices[0], x.shape[0]), *indices[1:])].set(value, mode="drop")


def at(x, *indices):
    indices = tuple(map(index, indices))
    return exported({
        "get": lambda: x.at[indices].get(mode="fill"),
        "set": lambda value: set_last_wins(x, indices, value),
        "add": lambda value: x.at[indices].add(value, mode="drop"),
        "min": lambda value: x.at[indices].min(value, mode="drop"),
        "max": lambda value: x.at[indices].max(value, mode="drop"),
    })


def segment_sum(data, ids, count):
    return jax.ops.segment_sum(data, index(ids), count)


NAMES = exported({
    "slice": slice_,
    "take": lambda x, indices, *, axis=None: jnp.take(x, index(indices), axis=axis, mode="fill"),
    "takeAlongAxis": lambda x, indices, axis: jnp.take_along_axis(x, index(indices), axis, mode="fill"),
    "dynamicSlice": lambda x, at, sizes: lax.dynamic_slice(x, starts(at), sizes),
    "dynamicUpdateSlice": lambda x, update, at: lax.dynamic_update_slice(x, update, starts(at)),
    "segmentSum": segment_sum,
    "segmentMean": lambda data, ids, count: segment_sum(data, ids, count) / segment_sum(jnp.ones_like(data), ids, count),
    "segmentMax": lambda data, ids, count: jax.ops.segment_max(data, index(ids), count),
    "oneHot": lambda ids, count, *, dtype="float32": jax.nn.one_hot(index(ids), count, dtype=dtype),
})
NAMES["at"] = at
