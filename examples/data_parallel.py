"""One process of the run that data-parallel.ts starts: FOLDER COORDINATOR PROCESSES INDEX STEPS."""

import sys
from pathlib import Path

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from safetensors.numpy import load_file, save_file

import cotangent_jax

folder, coordinator = Path(sys.argv[1]), sys.argv[2]
processes, index, steps = map(int, sys.argv[3:])

# With the timeouts, a process whose peer has died ends with an error too.
jax.distributed.initialize(
    coordinator,
    processes,
    index,
    coordinator_bind_address=coordinator,
    initialization_timeout=120,
    heartbeat_timeout_seconds=20,
    shutdown_timeout_seconds=60,
)
mesh = Mesh(np.array(jax.devices()), "batch")
everywhere, split = NamedSharding(mesh, PartitionSpec()), NamedSharding(mesh, PartitionSpec("batch"))


def leaves_of(file, sharding):
    """The names in a file and their arrays, with the names sorted, as cotangent sorts the keys of a tree."""
    record = sorted(load_file(folder / file).items())
    return [name for name, _ in record], [jax.make_array_from_process_local_data(sharding, x) for _, x in record]


names, weights = leaves_of("start.safetensors", everywhere)
_, batch = leaves_of(f"shard-{index}.safetensors", split)

step = jax.jit(cotangent_jax.load(folder / "step.mlir"), out_shardings=everywhere).lower(*weights, *batch).compile()
program = step.as_text()
assert "all-reduce" in program and "all-gather" not in program, "XLA should sum gradients, and never join the batch"
held = sum(shard.data.shape[0] for shard in batch[0].addressable_shards)
print(f"process {index} holds {held} of {batch[0].shape[0]} rows", flush=True)

for _ in range(steps):
    loss, *weights = jax.block_until_ready(step(*weights, *batch))

if index == 0:
    print(f"loss {loss.addressable_data(0):.4f} after {steps} steps on XLA", flush=True)
    save_file({name: np.asarray(x.addressable_data(0)) for name, x in zip(names, weights)}, folder / "end.safetensors")
jax.distributed.shutdown()
