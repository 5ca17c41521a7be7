/** Measures a workload in cotangent. */
import { array, jit, reshape, slice, useBackend, type NDArray } from "cotangent";
import { measure } from "../process/measure.js";
import { programOf } from "./programs.js";

await measure<NDArray>(async ({ backend, program, sizes, isFloat64, folder }) => {
  // The first process for a case finds no native kernels built, and a second finds those of the first.
  process.env.COTANGENT_CACHE = folder;
  await useBackend(backend);
  return (inputs) => {
    const args = inputs.map(({ data, shape }) =>
      array(isFloat64 && data instanceof Float32Array ? new Float64Array(data) : data, { shape }),
    );
    const plain = programOf(program, sizes);
    const f = program === "eagerCall" ? plain : jit(plain);
    return {
      call() {
        const results = f(...args);
        return Array.isArray(results) ? results : [results];
      },
      readSync: (result) => result.dataSync(),
      read: (result) => result.data(),
      readOne: (result) => slice(reshape(result, [-1]), 0).data(),
      drop: () => {},
    };
  };
});
