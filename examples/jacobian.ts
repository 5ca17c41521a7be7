/** The derivative of each of a network's 1024 outputs by each coordinate of its 1024 points. */
import { abs, jacrev, jit, makeGraph, matmul, max, reshape, slice, tanh, vmap, type NDArray } from "cotangent";
import { checkAgainstDifferences } from "./support/differences.js";
import { noise } from "./support/noise.js";
import { check, heading, solve } from "./support/report.js";

const hidden = noise([3072, 64], 0.03);
const output = noise([64, 1024], 0.2);

const network = (points: NDArray<[1024, 3]>): NDArray<[1024]> =>
  matmul(tanh(matmul(reshape(points, [-1]), hidden)), output);
const jacobian = jit(jacrev(network));

heading("The whole Jacobian", "jacrev of a network from 1024 points in space to 1024 outputs");
const batch = noise([16, 1024, 3]);
const points = slice(batch, 0);
const answer: NDArray<[1024, 1024, 3]> = await solve(jacobian, points);
await checkAgainstDifferences(network, points, answer);

const [few, all] = [8, 1000].map(
  (count) => makeGraph(jacrev((x: NDArray<[1024, 3]>) => slice(network(x), [0, count])))(points).size,
);
check(few === all, `the graph has ${few} operations for 8 outputs, and ${all} for 1000`);

const jacobians: NDArray<[16, 1024, 1024, 3]> = vmap(jacobian)(batch);
const [gap] = await max(abs(slice(jacobians, 0).sub(answer))).data();
check(gap < 1e-6, `vmap gives a batch of ${jacobians.shape[0]}, whose first is that Jacobian`);
