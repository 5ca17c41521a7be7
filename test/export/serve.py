"""For each path on its input: runs PATH.mlir on the arrays in PATH.in, writes PATH.out, and answers with a line."""

import json
import sys
from pathlib import Path

import jax
import numpy as np

import cotangent_jax

jax.config.update("jax_enable_x64", True)

for line in sys.stdin:
    path = line.strip()
    try:
        f = cotangent_jax.load(f"{path}.mlir")
        given = json.loads(Path(f"{path}.in").read_text())
        args = [np.frombuffer(bytes.fromhex(x["bytes"]), jax.numpy.dtype(x["dtype"])).reshape(x["shape"]) for x in given]
        Path(f"{path}.out").write_text(json.dumps([np.asarray(x).tobytes().hex() for x in jax.jit(f)(*args)]))
        print("done", flush=True)
    except Exception as error:
        print(" ".join(f"{type(error).__name__}: {error}".split())[:600], flush=True)
