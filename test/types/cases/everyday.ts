import { arange, array, meshgrid, nn, ones, random, special, stats, tree, unique, type NDArray } from "cotangent";
import { cross, diag, slice } from "cotangent";
import * as F from "cotangent/fp";
import { pipe } from "fp-ts/lib/function.js";

declare let shown: "shown";
const [key, v, image] = [random.key(0), ones([3]), ones([2, 8, 8, 4])];

shown = v.pipe(diag); // is NDArray<[3, 3], "float32">
shown = meshgrid(arange(2), v); // is [NDArray<[3, 2], "int32">, NDArray<[3, 2], "float32">]
shown = unique(v); // is NDArray<[number], "float32">
shown = tree.ravel({ v, n: arange(2) })[0]; // is NDArray<[number], "float32">
shown = tree.ravel({ v })[1](v).v; // is NDArray<[3], "float32">
export const last = <S extends readonly number[]>(x: NDArray<[...S, 3], "float32">): NDArray<S, "float32"> => slice(x, "...", 0);
export const normal = <N extends number>(x: NDArray<[N, 3], "float32">): NDArray<[N, 3], "float32"> => cross(x, v);

shown = special.gammainc(2, v); // is NDArray<[3], "float32">
shown = stats.norm.logpdf(v, { loc: ones([2, 1], { dtype: "float64" }) }); // is NDArray<[2, 3], "float64">
shown = stats.binom.logpmf(arange(3), 5, 0.5); // is NDArray<[3], "float32">
shown = stats.multivariateNormal.logpdf(ones([5, 3]), v, ones([3, 3])); // is NDArray<[5], "float32">
shown = stats.dirichlet.logpdf(ones([3, 5]), v); // is NDArray<[5], "float32">
stats.gamma.logpdf(v, ones([2])); // refused: stats.gamma.logpdf: shapes [3] and [2] do not broadcast

shown = random.gumbel(key, [2]); // is NDArray<[2], "float32">
shown = random.gamma(key, v); // is NDArray<[3], "float32">
shown = random.beta(key, 1, 2, [4], { dtype: "float64" }); // is NDArray<[4], "float64">
shown = random.dirichlet(key, v, [5]); // is NDArray<[5, 3], "float32">
shown = random.multivariateNormal(key, v, ones([3, 3]), [5]); // is NDArray<[5, 3], "float32">
shown = random.poisson(key, 2, [4]); // is NDArray<[4], "int32">
shown = random.choice(key, 9, [4]); // is NDArray<[4], "int32">
shown = random.choice(key, ones([9, 2]), [4]); // is NDArray<[4, 2], "float32">
random.gamma(key, v, [2]); // refused: random.gamma: cannot broadcast [3] to [2]

shown = nn.conv(image, ones([3, 3, 1, 4]), { groups: 4, padding: 1, stride: 2 }); // is NDArray<[2, 4, 4, 4], "float32">
shown = nn.conv(image, ones([3, 3, 4, 1]), { padding: [[2, 0], 3] }); // is NDArray<[2, 8, 12, 1], "float32">
shown = nn.convTranspose(image, ones([3, 2, 4, 5]), { stride: 2 }); // is NDArray<[2, 17, 16, 5], "float32">
shown = nn.convTranspose(image, ones([3, 3, 4, 5]), { stride: 2, padding: "same" }); // is NDArray<[2, 16, 16, 5], "float32">
shown = nn.resize(image, [3, 5]); // is NDArray<[2, 3, 5, 4], "float32">
shown = nn.glu(image); // is NDArray<[2, 8, 8, 2], "float32">
shown = nn.batchNorm(image); // is NDArray<[2, 8, 8, 4], "float32">
shown = nn.crossEntropy(ones([2, 3]), ones([2, 3])); // is NDArray<[2], "float32">
nn.conv(image, ones([3, 3, 4, 4]), { groups: 2 }); // refused: nn.conv: 2 groups of 4 are not the input's 4 channels
nn.glu(v); // refused: nn.glu: size 3 does not divide into 2 equal parts

shown = pipe(image, F.nn.conv(ones([3, 3, 4, 6])), F.nn.relu, F.nn.maxPool([2, 2]), F.nn.layerNorm(), F.nn.dropout(key, 0.1)); // is NDArray<[2, 3, 3, 6], "float32">
shown = pipe(v, F.stats.gamma.logpdf(array([[1], [2]])), F.special.xlogy(2)); // is NDArray<[2, 3], "float32">
