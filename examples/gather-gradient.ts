/** The gradient of Σ (data - table[ids])² is dense and shaped like the table, and repeated ids add up. */
import { arange, array, grad, jit, mod, square, sum, take, type NDArray } from "cotangent";
import { checkAgainstDifferences } from "./support/differences.js";
import { noise } from "./support/noise.js";
import { checkValues, heading, solve } from "./support/report.js";

type Rows = NDArray<[number, number]>;

const loss = (table: Rows, ids: NDArray<[number], "int32">, data: Rows): NDArray<[]> =>
  sum(square(data.sub(take(table, ids, { axis: 0 }))));
const gradient = jit(grad(loss));

heading("The gradient of a gather", "50,000 ids into a table of 10,000 × 64");
const [table, data] = [noise([10_000, 64]), noise([50_000, 64])];
const ids = mod(noise([50_000], 1e6).astype("int32"), 10_000);
const answer = await solve(gradient, table, ids, data);
await checkAgainstDifferences((x) => loss(x, ids, data), table, answer);

const i = arange(10);
const small = gradient(array([[1], [2]]), mod(i, 2), square(i).reshape([10, 1]));
await checkValues("for the table [1, 2], data i² and ids i mod 2, it is", small, [-230, -310]);
