"""The problems of libraries/solvers.ts, in JAX's odeint and SciPy's Radau. Prints the same figures."""

import json
import statistics
import sys
import time

import numpy as np

name, size, budget_ms, accuracy = sys.argv[1], int(sys.argv[2]), float(sys.argv[3]), float(sys.argv[4])


def predators(tolerance):
    import jax
    import jax.numpy as jnp
    from jax.experimental.ode import odeint

    jax.config.update("jax_enable_x64", True)

    def rates(state, _, p):
        x, y = state
        return jnp.stack([x * (p[0] - p[1] * y), y * (p[2] * x - p[3])])

    def total(p):
        return odeint(rates, jnp.ones(2), jnp.array([0.0, 10.0]), p, rtol=tolerance, atol=tolerance)[-1].sum()

    one = jnp.array([1.5, 1, 1, 3])
    parameters = one if size == 1 else one * jnp.linspace(0.8, 1.2, size)[:, None]
    both = jax.jit(jax.value_and_grad(total) if size == 1 else jax.vmap(jax.value_and_grad(total)))
    return lambda: np.asarray(both(parameters)[1]).ravel()


def robertson(tolerance):
    from scipy.integrate import solve_ivp

    def rates(_, y):
        first, second = 0.04 * y[0] - 1e4 * y[1] * y[2], 3e7 * y[1] ** 2
        return [-first, first - second, second]

    def jacobian(_, y):
        first, second = np.array([0.04, -1e4 * y[2], -1e4 * y[1]]), np.array([0, 6e7 * y[1], 0])
        return np.array([-first, first - second, second])

    options = dict(method="Radau", jac=jacobian, rtol=tolerance, atol=1e-6 * tolerance)
    return lambda: solve_ivp(rates, [0, 1e5], [1, 0, 0], **options).y[:, -1]


def warm_time(call):
    samples, start = [], time.perf_counter()
    while len(samples) < 5 or 1000 * (time.perf_counter() - start) < budget_ms:
        before = time.perf_counter()
        call()
        samples.append(1000 * (time.perf_counter() - before))
    return statistics.median(samples)


solver_for, floor = (predators, 1) if name == "predators" else (robertson, 0)
exact = solver_for(1e-12)()
for digits in range(4, 12):
    call = solver_for(10.0**-digits)
    found = call()
    if np.all(np.abs(found - exact) <= accuracy * np.maximum(np.abs(exact), floor)):
        print(json.dumps([warm_time(call), 10.0**-digits, *found[:3].tolist()]))
        break
else:
    sys.exit(f"no tolerance reaches an accuracy of {accuracy}")
