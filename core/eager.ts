/** Outside a transform, an operation runs at once, as a graph of one node. */
import { activeBackend, type Backend, type Executable } from "./backend.js";
import { BoundedCache } from "./cache.js";
import { Graph, Variable } from "./graph.js";
import { opKey } from "./graph-text.js";
import type { Op } from "./primitive.js";
import type { ArrayType } from "./shape.js";
import { scalarTensor, Tensor } from "./tensor.js";
import { resultTypes } from "./typing.js";

interface Compiled {
  readonly executable: Executable;
  readonly results: readonly ArrayType[];
}

const OPERATIONS_KEPT = 512;
const caches = new WeakMap<Backend, BoundedCache<string, Compiled>>();

function compile(backend: Backend, op: Op, operands: readonly Tensor[]): Compiled {
  const inputs = operands.map((operand) => new Variable(operand));
  const outputs = resultTypes(op, inputs).map((type) => new Variable(type));
  return {
    executable: backend.compile(new Graph(inputs, [{ op, inputs, outputs }], outputs), "eager"),
    results: outputs,
  };
}

/** Runs an operation that holds no graph, on the default backend unless told. */
export function runEagerly(op: Op, operands: readonly Tensor[], on?: Backend): Tensor[] {
  if (op.name === "literal") return [scalarTensor(op.value, op.dtype)];
  if (op.name === "constant") return [op.tensor];
  if (op.name === "reshape" || op.name === "stopGradient") {
    return [new Tensor(resultTypes(op, operands)[0], operands[0].storage)];
  }
  const backend = on ?? activeBackend();
  const result = backend.evaluate?.(op, operands);
  if (result) return [result];

  let cache = caches.get(backend);
  if (!cache) caches.set(backend, (cache = new BoundedCache(OPERATIONS_KEPT)));
  let key = opKey(op);
  for (const { dtype, shape } of operands) {
    key += dtype;
    for (const extent of shape) key += `,${extent}`;
  }
  const { executable, results } = cache.get(key) ?? cache.set(key, compile(backend, op, operands));
  return executable.run(operands.map(({ storage }) => storage)).map((storage, i) => new Tensor(results[i], storage));
}
