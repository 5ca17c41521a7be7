/** A user's program, which the package checks type-check and run against an installed copy. */
import { array, jacrev, matmul, tanh, useBackend, type NDArray } from "cotangent";
import * as fp from "cotangent/fp";
import { checkGrads } from "cotangent/props";

const w = array([
  [1, 2],
  [3, 4],
  [5, 6],
]);
const layer = (x: NDArray<[3]>): NDArray<[2]> => tanh(matmul(x, w));
const origin = array([0, 0, 0]);

for (const backend of ["wasm", "gpujs"] as const) {
  await useBackend(backend);
  const jacobian: NDArray<[2, 3]> = jacrev(layer)(origin);
  console.log(backend, (await jacobian.data()).join(" "));
}

await useBackend("wasm");
await checkGrads(layer, [origin]);
console.log("fp", fp.sum()(w).item());

// @ts-expect-error The inner dimensions differ, which only the package's own declarations can tell.
export const misfit = (): unknown => matmul(w, w);
