"""The programs of field/programs.ts in JAX, written as a user would and not tuned."""

import math

import jax
import jax.numpy as jnp
from jax import grad, lax, nn, vmap
from jax.scipy.linalg import solve_triangular


def energy(x):
    return jnp.square(x).sum()


def squared_distances(x, y):
    return jnp.square(x[:, None] - y).sum(2)


def mixture_likelihood(weights, means, factors, x):
    z = jnp.einsum("kij,nkj->nki", jnp.tril(factors), x[:, None] - means)
    return nn.logsumexp(weights - 0.5 * jnp.square(z).sum(2), 1).sum()


def newton_terms(centres, points):
    return jax.jvp(grad(lambda c: squared_distances(points, c).min(1).sum()), [centres], [jnp.ones_like(centres)])


def process_evidence(log_scales, x, y):
    scaled = x / jnp.exp(log_scales)
    factor = jnp.linalg.cholesky(jnp.exp(-squared_distances(scaled, scaled)) + 0.1 * jnp.eye(len(x)))
    return energy(solve_triangular(factor, y, lower=True)) + jnp.log(jnp.diagonal(factor)).sum()


def filter_misfit(a, h, observations):
    def update(state, y):
        m, p = a @ state[0], a @ state[1] @ a.T + 0.1 * jnp.eye(4)
        error, s = y - h @ m, h @ p @ h.T + jnp.eye(2)
        gain = jnp.linalg.solve(s, h @ p).T
        misfit = error @ jnp.linalg.solve(s, error) + jnp.linalg.slogdet(s)[1]
        return (m + gain @ error, p - gain @ s @ gain.T), misfit

    return lax.scan(update, (jnp.zeros(4), jnp.eye(4)), observations)[1].sum()


def diffuse(conductivity, u):
    beside = [jnp.roll(u, 1, axis) + jnp.roll(u, -1, axis) for axis in (0, 1)]
    return u + conductivity * (beside[0] + beside[1] - 4 * u)


def laplacian_penalty(a, b, c, points):
    curvature = jax.hessian(lambda x: jnp.tanh(jnp.tanh(x @ a) @ b) @ c)
    return jnp.square(vmap(lambda x: jnp.trace(curvature(x)))(points)).mean()


def project(camera, point):
    rotation, x = camera[:3], point - camera[3:6]
    angle = jnp.linalg.norm(rotation)
    axis = rotation / angle
    cross = jnp.roll(axis, -1) * jnp.roll(x, 1) - jnp.roll(axis, 1) * jnp.roll(x, -1)
    turned = x * jnp.cos(angle) + cross * jnp.sin(angle) + axis * (axis @ x * (1 - jnp.cos(angle)))
    flat = turned[:2] / (turned[2] + 10)
    return flat * camera[6] * (1 + camera[7] * energy(flat))


def option_price(parameters, seed):
    shocks = jax.random.normal(jax.random.fold_in(jax.random.key(0), seed[0]), (20_000, 64))
    path = jnp.exp(jnp.cumsum(0.01 * parameters[0] + 0.1 * parameters[1] * shocks, 1))
    return jnp.maximum(path.mean(1) - 1, 0).mean()


def transport_potential(x, y):
    cost = 5 * squared_distances(x, y)

    def sweep(_, f):
        return -nn.logsumexp(-nn.logsumexp(f[:, None] - cost, 0) - cost, 1)

    return lax.fori_loop(0, 20, sweep, jnp.zeros(len(x))).sum()


def lstm_energy(w, xs):
    def cell(carry, x):
        gate, forget, candidate, output = jnp.split(jnp.concatenate([x, carry[0]], 1) @ w, 4, 1)
        state = nn.sigmoid(forget) * carry[1] + nn.sigmoid(gate) * jnp.tanh(candidate)
        hidden = nn.sigmoid(output) * jnp.tanh(state)
        return (hidden, state), hidden

    return energy(lax.scan(cell, (jnp.zeros((32, 128)),) * 2, xs)[1])


def block_energy(a, b, c, x):
    def activate(y):
        return nn.gelu((y - y.mean((0, 1, 2))) / jnp.sqrt(y.var((0, 1, 2)) + 1e-5))

    def conv(y, kernel, stride):
        return lax.conv_general_dilated(y, kernel, (stride,) * 2, "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))

    h = activate(conv(x, a, 2))
    return jnp.square(h + conv(activate(conv(h, b, 1)), c, 2).mean()).mean()


def attention_energy(q, k, v):
    scores = q @ k.mT / math.sqrt(q.shape[-1])
    return energy(nn.softmax(jnp.where(jnp.tri(q.shape[-2], dtype=bool), scores, -jnp.inf)) @ v)


def vocabulary_loss(table, ids, following):
    logits = nn.standardize(table[ids], epsilon=1e-5) @ table.T
    return -jnp.take_along_axis(nn.log_softmax(logits), following[:, None], 1).mean()


def graph_energy(w, x, sources, targets):
    for _ in range(2):
        x = jnp.tanh(jax.ops.segment_sum(0.1 * x[sources], targets, len(x)) @ w)
    return energy(x)


FIELD_PROGRAMS = {
    "gaussianMixture": grad(mixture_likelihood, (0, 1, 2)),
    "kMeansNewton": newton_terms,
    "polynomialFit": grad(lambda x, t: energy(jnp.sign(t) - (x * t[:, None] ** jnp.arange(x.size, dtype=t.dtype)).sum(1))),
    "gaussianProcess": jax.value_and_grad(process_evidence),
    "kalmanFilter": grad(filter_misfit),
    "nBodyForces": grad(lambda x: jnp.reciprocal(jnp.sqrt(squared_distances(x, x) + 0.01)).sum()),
    "heatAdjoint": grad(lambda k, start: energy(lax.fori_loop(0, 50, lambda _, u: diffuse(k, u), start))),
    "laplacianLoss": grad(laplacian_penalty, (0, 1, 2)),
    "cameraJacobians": lambda cameras, points, i, j: vmap(jax.jacrev(project, (0, 1)))(cameras[i], points[j]),
    "smallSolves": vmap(grad(lambda a, b: energy(jnp.linalg.solve(a + 4 * jnp.eye(3), b)))),
    "optionGreeks": grad(option_price),
    "sinkhorn": grad(transport_potential),
    "lstm": grad(lstm_energy),
    "residualBlock": grad(block_energy, (0, 1, 2)),
    "longAttention": grad(attention_energy, (0, 1, 2)),
    "vocabularyLoss": jax.value_and_grad(vocabulary_loss),
    "graphNetwork": grad(graph_energy),
    "principalAxes": grad(lambda x: jnp.sqrt(jnp.linalg.eigh(x.T @ x + jnp.eye(x.shape[1]))[0]).sum()),
}

# Those of field/algorithms.ts.
ALGORITHM_PROGRAMS = {
    "largeSolve": jnp.linalg.solve,
    "largeCholesky": jnp.linalg.cholesky,
    "largeQr": lambda a: tuple(jnp.linalg.qr(a)),
    "largeEigh": jnp.linalg.eigh,
    "largeSvd": lambda a: jnp.linalg.svd(a, full_matrices=False),
    "solveLoop": grad(lambda a, start: lax.fori_loop(0, 100, lambda _, h: jnp.linalg.solve(a, h) + start, start).sum()),
    "softmax": nn.softmax,
    "logsumexp": lambda x: nn.logsumexp(x, 1),
    "meanVariance": lambda x: (x.mean(1), x.var(1)),
    "topK": lambda x: lax.top_k(x, 10)[0],
}
