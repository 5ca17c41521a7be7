import { array, customRoot, grad, jit, linalg, ode, ones, optim, sparse, vmap, zeros, type NDArray } from "cotangent";

declare let shown: "shown";
const state = { w: zeros([3]), b: array(0) };

shown = ode.solve((_, y) => y.neg(), ones([2]), zeros([5])).ys; // is NDArray<[5, 2], "float32">
shown = ode.solve((_, y) => y, state, [0, 1]).ys.w; // is NDArray<[number, 3], "float32">
shown = ode.solve((_, y) => y, state, [0, 1]).converged; // is NDArray<[], "bool">
ode.solve((_, y) => y.add(ones([3])), ones([2]), [0, 1]); // refused: do not broadcast

shown = optim.root((x) => x, state).x.w; // is NDArray<[3], "float32">
shown = optim.argmin(({ w }) => w.sum(), state).iterations; // is NDArray<[], "int32">
shown = customRoot((x) => x, ones([2]), (_, x0) => x0); // is NDArray<[2], "float32">
shown = linalg.cg((x) => x.mul(2), ones([4, 4])).x; // is NDArray<[4, 4], "float32">
shown = linalg.gmres(ones([4, 4]), ones([4]), { x0: zeros([4]) }).x; // is NDArray<[4], "float32">
shown = vmap((p: NDArray<[], "float32">) => optim.fixedPoint((x) => x.mul(p), array(1)))(ones([7])).converged; // is NDArray<[7], "bool">
grad((p: NDArray<[]>) => optim.root((x) => x.sub(p), 1).x)(2);
shown = (await optim.minimize(({ w }) => [w.sum(), { w }], state, { hasAux: true, bounds: [0, null] })).aux.w; // is NDArray<[3], "float32">

const jacobian = jit(sparse.jacobian((x: NDArray<[3]>) => x.mul(x)))(ones([3]));
export const passes: number = jacobian.passes;
vmap(sparse.toDense)(vmap(sparse.jacobian((x: NDArray<[3]>) => x))(ones([2, 3])));
export const size: number = jacobian.shape[0];
shown = sparse.matmul(jacobian, ones([3, 2])).shape[1]; // is 2
sparse.matmul(jacobian, ones([3, 2, 2])); // refused: sparse.matmul: needs a vector or a matrix
