"""The workloads in native JAX. It speaks the protocol of process/protocol.ts, and times as process/measure.ts does."""

import json
import math
import re
import sys
import time
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import grad, lax, nn

sys.dont_write_bytecode = True
from field import ALGORITHM_PROGRAMS, FIELD_PROGRAMS

LEARNING_RATE = 0.01
HEAD = 32
LAYOUT = ("NHWC", "HWIO", "NHWC")
GPU_BATCH = 20
SHORTEST_SAMPLE_MS = 1
FEWEST_SAMPLES = 5


def step(loss):
    def descend(x, y, *parameters):
        return [p - LEARNING_RATE * slope for p, slope in zip(parameters, grad(loss)(parameters, x, y))]

    return descend


def squared_error(found, wanted):
    return jnp.square(found - wanted).sum(-1).mean()


def spin_energy(x, couplings):
    fixed = lax.stop_gradient(x)
    return jnp.sum(couplings * x[:, None, None] * fixed[None, :, None] * fixed[None, None, :])


def range_means(values, lo, hi):
    positions = jnp.arange(values.shape[1])[None, :, None]
    mask = (positions >= lo[:, None, None]) & (positions < hi[:, None, None])
    return (values * mask).sum(1) / (hi - lo)[:, None]


def recurrence(d):
    first = jnp.zeros_like(d).at[0].set(jnp.tanh(d[0]))
    return lax.fori_loop(1, d.size, lambda i, y: y.at[i].set(jnp.tanh(0.9 * y[i - 1] + d[i])), first)


def mlp_loss(parameters, x, y):
    w1, b1, w2, b2, w3, b3 = parameters
    return squared_error(jnp.tanh(jnp.tanh(x @ w1 + b1) @ w2 + b2) @ w3 + b3, y)


def gelu(x):
    return x * 0.5 * (jnp.tanh((x + x * x * x * 0.044715) * math.sqrt(2 / math.pi)) + 1)


def rosenbrock(x):
    return jnp.sum(100 * jnp.square(x[1:] - jnp.square(x[:-1])) + jnp.square(x[:-1] - 1))


def conv_loss(parameters, x, labels):
    *kernels, dense = parameters
    for kernel in kernels:
        x = nn.relu(lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=LAYOUT))
        x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
    return -(nn.log_softmax(x.reshape(len(x), -1) @ dense) * labels).sum(-1).mean()


def resize(x, side):
    return jax.image.resize(x, (len(x), side, side, x.shape[3]), "linear", antialias=False)


def transformer_loss(parameters, x, y):
    wq, wk, wv, wo, up, down = parameters
    normed = nn.standardize(x, epsilon=1e-5)
    q, k, v = ((normed @ w).reshape(*x.shape[:2], -1, HEAD) for w in (wq, wk, wv))
    mixed = x + nn.dot_product_attention(q, k, v, is_causal=True).reshape(x.shape) @ wo
    return squared_error(mixed + nn.gelu(nn.standardize(mixed, epsilon=1e-5) @ up) @ down, y)


def on_parts(f):
    def program(re, im):
        z = f(lax.complex(re, im))
        return z.real, z.imag

    return program


def programs_at(sizes):
    return {
        "jacobian": jax.jacrev(lambda x, w1, w2: jnp.tanh(x.ravel() @ w1) @ w2),
        "spinGlass": grad(spin_energy),
        "rangeMean": grad(lambda values, lo, hi: jnp.square(range_means(values, lo, hi)).sum()),
        "gatherGrad": grad(lambda w, ids, data: jnp.square(data - w[ids]).sum()),
        "indexedLoop": grad(lambda d: recurrence(d).sum()),
        "mlpStep": step(mlp_loss),
        "perExample": jax.vmap(grad(lambda w, v, x: jnp.square(jnp.tanh(x @ w) @ v)), (None, None, 0)),
        "matmul": jnp.matmul,
        "geluGrad": grad(lambda x: gelu(x).sum()),
        "hessianSmall": jax.hessian(rosenbrock),
        "solve": jnp.linalg.solve,
        "cholesky": jnp.linalg.cholesky,
        "eigh": jnp.linalg.eigh,
        "svd": lambda a: jnp.linalg.svd(a, full_matrices=False),
        "normal": lambda seed: jax.random.normal(jax.random.key(seed[0]), sizes),
        "sort": jnp.sort,
        "fft": on_parts(jnp.fft.fft),
        "fft2": on_parts(jnp.fft.fft2),
        "convStep": step(conv_loss),
        "transformerStep": step(transformer_loss),
        "depthwiseConv": lambda x, k: lax.conv_general_dilated(x, k, (1, 1), "SAME", dimension_numbers=LAYOUT, feature_group_count=x.shape[3]),
        "convTranspose": lambda x, k: lax.conv_transpose(x, k, (2, 2), "SAME", dimension_numbers=LAYOUT),
        "maxPool": lambda x: lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID"),
        "maxPoolOverlapping": lambda x: lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME"),
        "resizeUp": lambda x: resize(x, 2 * x.shape[1]),
        "resizeDown": lambda x: resize(x, 3 * x.shape[1] // 4),
        "warmCall": lambda a, b: a * b + a,
        "eagerCall": lambda a, b: a + b,
    }


def emit(event, **fields):
    print(json.dumps({"event": event, **fields}), flush=True)


def now():
    return 1000 * time.perf_counter()


def peak_bytes():
    status = Path("/proc/self/status")
    if status.exists():
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1])
    if sys.platform != "darwin":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def samples_of(call, job):
    """Milliseconds a call, once for each sample."""
    on_gpu, budget, cap = job["onGpu"], job["budgetMs"], job["capMs"]

    def sample(calls):
        start = now()
        for _ in range(calls):
            results = call()
            if not on_gpu:
                for result in results:
                    np.asarray(result)
        if on_gpu:
            results[-1].block_until_ready()
        return (now() - start) / calls

    def calls_for(ms):
        return min(GPU_BATCH, math.ceil(cap / 10 / ms)) if on_gpu else math.ceil(SHORTEST_SAMPLE_MS / ms)

    warming = now()
    ms = sample(1)
    if ms > cap / 2:
        return [ms]
    while now() - warming < budget / 3:
        ms = sample(calls_for(ms))

    calls, start = calls_for(ms), now()
    samples = [sample(calls)]
    while now() - start < (max(budget, cap / 3) if len(samples) < FEWEST_SAMPLES else budget):
        samples.append(sample(calls))
    return samples


def measure(job, exported=None):
    """`exported` is a file of StableHLO to run in place of the program in JAX."""
    jax.config.update("jax_default_matmul_precision", "highest")
    jax.config.update("jax_enable_x64", job["isFloat64"])
    try:
        device = jax.devices("gpu" if job["onGpu"] else "cpu")[0]
    except RuntimeError:
        return emit("lacks", reason="no GPU")
    folder = Path(job["folder"])
    inputs = [np.fromfile(folder / f"input{i}", x["dtype"]).reshape(x["shape"]) for i, x in enumerate(job["inputs"])]
    inputs = [x.astype(float) if job["isFloat64"] and x.dtype == "float32" else x for x in inputs]

    emit("started")
    start = now()
    args = [jax.device_put(x, device) for x in inputs]
    plain = {**programs_at(job["sizes"]), **FIELD_PROGRAMS, **ALGORITHM_PROGRAMS}[job["program"]]
    if exported:
        sys.path.append(str(Path(__file__).parents[2] / "python"))
        from cotangent_jax import load

        plain = load(exported)
    f = plain if job["program"] == "eagerCall" else jax.jit(plain)

    def call():
        results = f(*args)
        return results if isinstance(results, (list, tuple)) else [results]

    answer = [np.asarray(result) for result in call()]
    first = now() - start
    for i, result in enumerate(answer):
        result.astype("float32").tofile(folder / f"output{i}")
    emit("answered", firstMs=first, outputs=len(answer))
    del answer, result
    sys.stdin.read()
    emit("timed", samplesMs=samples_of(call, job), peakBytes=peak_bytes())


measure(json.loads(sys.argv[1]), *sys.argv[2:])
