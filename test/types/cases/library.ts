import { arange, grad, jit, linalg, mean, nn, ones, optim, random, zeros, type Dim, type NDArray } from "cotangent";

declare let shown: "shown";
declare const bare: NDArray;
declare const batch: Dim<"batch">;
const key = random.key(0);

// linalg
shown = linalg.solve(ones([3, 3]), ones([3])); // is NDArray<[3], "float32">
shown = linalg.solve(ones([5, 1, 3, 3]), ones([4, 3, 2], { dtype: "float64" })); // is NDArray<[5, 4, 3, 2], "float64">
shown = linalg.lstsq(ones([batch, 2]), ones([batch])); // is NDArray<[2], "float32">
shown = linalg.inv(ones([2, 2], { dtype: "int32" })); // is NDArray<[2, 2], "float32">
shown = linalg.det(ones([7, 2, 2])); // is NDArray<[7], "float32">
shown = linalg.pinv(ones([4, 2])); // is NDArray<[2, 4], "float32">
shown = linalg.qr(ones([4, 2]))[0]; // is NDArray<[4, 2], "float32">
shown = linalg.svd(ones([2, 4]))[2]; // is NDArray<[2, 4], "float32">
shown = linalg.eigh(ones([5, 3, 3]))[0]; // is NDArray<[5, 3], "float32">
shown = linalg.norm(ones([2, 3]), { ord: 1, axis: -1 }); // is NDArray<[2], "float32">
shown = linalg.eigvalsh(ones([5, 3, 3])); // is NDArray<[5, 3], "float32">
shown = linalg.svdvals(ones([2, 4])); // is NDArray<[2], "float32">
shown = linalg.expm(ones([2, 2], { dtype: "int32" })); // is NDArray<[2, 2], "float32">
shown = linalg.matrixPower(ones([2, 2], { dtype: "int32" }), 3); // is NDArray<[2, 2], "int32">
shown = linalg.luFactor(ones([5, 3, 3]))[1]; // is NDArray<[5, 3], "int32">
shown = linalg.luSolve(linalg.luFactor(ones([5, 3, 3])), ones([3])); // is NDArray<[5, 3], "float32">
shown = linalg.choSolve(ones([3, 3]), ones([3, 2])); // is NDArray<[3, 2], "float32">
shown = linalg.solveTridiagonal(ones([2]), ones([5, 3]), ones([2]), ones([3])); // is NDArray<[5, 3], "float32">
linalg.solveTridiagonal(ones([2]), ones([3]), ones([2]), ones([4])); // refused: the matrix has 3 rows and the right-hand side 4
linalg.cholesky(ones([2, 3])); // refused: linalg.cholesky: needs square matrices, got shape [2, 3]
linalg.svd(ones([3])); // refused: linalg.svd: needs at least 2 axes, got shape [3]
linalg.solve(ones([3, 3]), ones([2])); // refused: linalg.solve: the matrix has 3 rows and the right-hand side 2
export const anything: NDArray[] = [linalg.solve(bare, bare), ...linalg.svd(bare), nn.conv(bare, bare), nn.attention(bare, bare, bare)];
export const whiten = <N extends number>(a: NDArray<[N, N]>, y: NDArray<[N]>): NDArray<[N]> =>
  linalg.solveTriangular(linalg.cholesky(a), y, { lower: true });

// random
shown = random.split(key, 3); // is NDArray<[3, 2], "uint32">
shown = random.normal(key); // is NDArray<[], "float32">
shown = random.uniform(key, [2, 3], { dtype: "float64" }); // is NDArray<[2, 3], "float64">
shown = random.bernoulli(key, ones([4])); // is NDArray<[4], "bool">
shown = random.bernoulli(key, 0.5, [2, 4]); // is NDArray<[2, 4], "bool">
shown = random.categorical(key, ones([6, 4])); // is NDArray<[6], "int32">
shown = random.permutation(key, 5); // is NDArray<[5], "int32">
random.bernoulli(key, ones([4]), [3]); // refused: random.bernoulli: cannot broadcast [4] to [3]
random.normal(random.split(key, 2), [3]); // refused: not assignable

// nn
shown = nn.gelu(arange(3)); // is NDArray<[3], "float32">
shown = nn.crossEntropy(ones([3, 4]), arange(3)); // is NDArray<[3], "float32">
shown = nn.attention(ones([2, 5, 8]), ones([7, 8]), ones([7, 3])); // is NDArray<[2, 5, 3], "float32">
shown = nn.conv(ones([8, 28, 28, 1]), ones([5, 3, 1, 16])); // is NDArray<[8, 24, 26, 16], "float32">
shown = nn.conv(ones([8, 9, 9, 1]), ones([3, 3, 1, 4]), { stride: 2, padding: "same" }); // is NDArray<[8, 5, 5, 4], "float32">
shown = nn.conv(ones([8, 9, 9, 1]), ones([3, 3, 1, 4]), { stride: [2, 1], dilation: [1, 2] }); // is NDArray<[8, 4, 5, 4], "float32">
shown = nn.maxPool(ones([8, 9, 8, 3]), [2, 2]); // is NDArray<[8, 4, 4, 3], "float32">
shown = nn.avgPool(ones([8, 9, 3]), [3], { stride: 1 }); // is NDArray<[8, 7, 3], "float32">
nn.softmax(ones([3]), { axis: 1 }); // refused: nn.softmax: axis 1 is out of range for shape [3]
nn.crossEntropy(ones([3, 4]), arange(4)); // refused: nn.crossEntropy: labels of shape [4] do not fit logits of shape [3, 4]
nn.attention(ones([5, 8]), ones([7, 4]), ones([7, 3])); // refused: nn.attention: queries have 8 features and keys 4
nn.conv(ones([8, 9, 3]), ones([3, 1, 4])); // refused: nn.conv: the input has 3 channels and the kernel takes 1
nn.maxPool(ones([9, 9, 3]), [2, 2]); // refused: nn.maxPool: a window of [2, 2] needs 4 axes, got shape [9, 9, 3]
export const block = <B extends number>(x: NDArray<[B, 8, 8, 3]>): NDArray<[B, 4, 4, 5]> =>
  nn.maxPool(nn.relu(nn.conv(x, ones([3, 3, 3, 5]), { padding: "same" })), [2, 2]);
export const activate = <S extends readonly number[]>(x: NDArray<S, "float32">): NDArray<S, "float32"> => nn.layerNorm(nn.silu(x));

// optim
const { init, update } = optim.adam(0.1);
const params = { w: zeros([3]) };
const step = jit((p: typeof params, state: optim.OptimizerState<typeof params>) =>
  update(p, grad(({ w }: typeof params) => mean(w))(p), state),
);
shown = step(params, init(params))[0].w; // is NDArray<[3], "float32">
update(params, { w: zeros([4]) }, init(params)); // refused: not assignable
shown = (await optim.minimize(({ w }) => mean(w), params)).x.w; // is NDArray<[3], "float32">
export const train = <P>(p: P, grads: P): P => update(p, grads, init(p))[0];
