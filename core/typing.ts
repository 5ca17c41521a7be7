/** The type rule of every primitive: the types of its results, or why its operands do not fit. */
import { flatMap, isLeft, left, right, type Either } from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import { isComplex } from "./dtype.js";
import { DTypeError, ShapeError } from "./errors.js";
import type { Graph } from "./graph.js";
import { callOperands, condOperands, loopOperands, loopResults } from "./parts.js";
import { titleOf, type Op, type PrimitiveName, type Window } from "./primitive.js";
import { accepts, resultDType, SCALAR_FUNCTIONS } from "./scalar.js";
import { broadcastShapes, broadcastsTo, MAX_SIZE, sameShape, sameType, showShape, showType, sizeOf } from "./shape.js";
import type { ArrayType, Shape } from "./shape.js";

interface Fault {
  readonly kind: typeof ShapeError | typeof DTypeError;
  readonly reason: string;
}
type Types = readonly ArrayType[];
type Typed = Either<Fault, Types>;

const FLAG: ArrayType = { shape: [], dtype: "bool" };
const INDEX: ArrayType = { shape: [], dtype: "int32" };

const shapeFault = (reason: string): Fault => ({ kind: ShapeError, reason });
const badShape = (reason: string): Typed => left(shapeFault(reason));
const badDType = (reason: string): Typed => left({ kind: DTypeError, reason });
const showTypes = (types: Types): string => types.map(showType).join(", ");
const isAxis = (axis: number, { shape }: ArrayType): boolean => shape[axis] !== undefined;
const isDistinct = (items: readonly number[]): boolean => new Set(items).size === items.length;
const sameTypes = (a: Types, b: Types): boolean => a.length === b.length && a.every((type, i) => sameType(type, b[i]));

const shaped = ({ dtype }: Pick<ArrayType, "dtype">, shape: Shape): Typed => right([{ shape, dtype }]);

/** Operands of arithmetic share a dtype, which is not bool. */
const arithmetic = (operands: Types, result: Typed): Typed =>
  operands.every(({ dtype }) => dtype !== "bool" && dtype === operands[0].dtype)
    ? result
    : badDType(`needs numbers of one dtype, got ${showTypes(operands)}`);

/** Why an operation refuses a complex operand. */
export const needsReal = (dtype: string): string => `needs real numbers, got ${dtype}; take real, imag or abs first`;

const unlessComplex = ({ dtype }: ArrayType, result: Typed): Typed =>
  isComplex(dtype) ? badDType(needsReal(dtype)) : result;

/** Complex numbers have no order, so no greatest or least. */
const combining = (combine: string, x: ArrayType, result: Typed): Typed =>
  arithmetic([x], combine === "sum" || combine === "prod" ? result : unlessComplex(x, result));

function broadcast(operands: Types): Either<Fault, Shape> {
  if (operands.length === 1) return right(operands[0].shape);
  const joint = broadcastShapes(operands.map(({ shape }) => shape));
  return isLeft(joint) ? left(shapeFault(joint.left)) : joint;
}

function fitsWindow({ starts, steps }: Window, window: Shape, whole: Shape): boolean {
  const inside = (index: number, axis: number): boolean => index >= 0 && index < whole[axis];
  const fits = (extent: number, axis: number): boolean =>
    extent === 0 || (inside(starts[axis], axis) && inside(starts[axis] + (extent - 1) * steps[axis], axis));
  return window.length === whole.length && window.every(fits);
}

/** The type of what the indices, which follow `first` other operands, pick out of the array. */
function selection(operands: Types, first: number): Typed {
  const x = operands[0];
  const indices = operands.slice(first);
  if (indices.some(isNoIndex)) return badDType(`needs int32 indices, got ${showTypes(indices)}`);
  if (indices.length > x.shape.length) return badShape(`${indices.length} indices are too many for ${showType(x)}`);
  const joint = broadcast(indices);
  if (isLeft(joint)) return joint;
  const rest = x.shape.slice(indices.length);
  return shaped(x, joint.right.length === 0 ? rest : joint.right.concat(rest));
}

const isNoIndex = ({ dtype }: ArrayType): boolean => dtype !== "int32";

const calling = (graph: Graph, operands: Types): Typed =>
  sameTypes(graph.inputs, operands)
    ? right(graph.outputs)
    : badShape(`its graph takes ${showTypes(graph.inputs)}, not ${showTypes(operands)}`);

const matching = (what: string, a: Types, b: Types, result: Typed): Typed =>
  sameTypes(a, b) ? result : badShape(`${what} differ: ${showTypes(a)} and ${showTypes(b)}`);

const TYPE_RULES: { readonly [N in PrimitiveName]: (op: Op<N>, operands: Types) => Typed } = {
  literal: (op) => shaped(op, []),
  constant: ({ tensor }) => shaped(tensor, tensor.shape),
  iota: ({ size }) => shaped({ dtype: "int32" }, [size]),
  elementwise: ({ fn }, operands) => {
    const { dtype } = operands[operands.length - 1];
    const fits = (operand: ArrayType, i: number): boolean =>
      operand.dtype === (fn === "select" && i === 0 ? "bool" : dtype);
    if (operands.length !== SCALAR_FUNCTIONS[fn].arity || !accepts(fn, dtype) || !operands.every(fits)) {
      const refusal = badDType(`does not take ${showTypes(operands)}`);
      return accepts(fn, dtype) ? refusal : unlessComplex(operands[operands.length - 1], refusal);
    }
    const joint = broadcast(operands);
    return isLeft(joint) ? joint : right([{ shape: joint.right, dtype: resultDType(fn, dtype) }]);
  },
  convert: (op, [x]) =>
    isComplex(op.dtype) || op.dtype === "bool" ? shaped(op, x.shape) : unlessComplex(x, shaped(op, x.shape)),
  stopGradient: (_, [x]) => shaped(x, x.shape),
  broadcast: ({ shape }, [x]) =>
    broadcastsTo(x.shape, shape)
      ? shaped(x, shape)
      : badShape(`cannot broadcast ${showShape(x.shape)} to ${showShape(shape)}`),
  reshape: ({ shape }, [x]) =>
    sizeOf(x.shape) === sizeOf(shape)
      ? shaped(x, shape)
      : badShape(`cannot reshape ${showShape(x.shape)} to ${showShape(shape)}`),
  transpose: ({ axes }, [x]) =>
    axes.length === x.shape.length && isDistinct(axes) && axes.every((axis) => isAxis(axis, x))
      ? shaped(
          x,
          axes.map((axis) => x.shape[axis]),
        )
      : badShape(`${showShape(axes)} is not an order of the axes of ${showShape(x.shape)}`),
  slice: (op, [x]) =>
    fitsWindow(op, op.shape, x.shape) ? shaped(x, op.shape) : badShape(`the window leaves ${showShape(x.shape)}`),
  pad: (op, [x, fill]) =>
    fitsWindow(op, x.shape, op.shape) && sameType(fill, { shape: [], dtype: x.dtype })
      ? shaped(x, op.shape)
      : badShape(`cannot place ${showType(x)} among ${showType(fill)} in ${showShape(op.shape)}`),
  concatenate: ({ axis }, parts) => {
    const [first] = parts;
    const fits = (part: ArrayType): boolean =>
      isAxis(axis, part) &&
      part.dtype === first.dtype &&
      sameShape(part.shape.with(axis, 0), first.shape.with(axis, 0));
    if (!parts.every(fits)) return badShape(`cannot join ${showTypes(parts)} along axis ${axis}`);
    const extent = parts.reduce((total, { shape }) => total + shape[axis], 0);
    return shaped(first, first.shape.with(axis, extent));
  },
  reduce: ({ combine, axes }, [x]) => {
    const kept = x.shape.filter((_, axis) => !axes.includes(axis));
    return axes.every((axis, i) => isAxis(axis, x) && (i === 0 || axes[i - 1] < axis))
      ? combining(combine, x, shaped(x, kept))
      : badShape(`${showShape(axes)} are not rising axes of ${showShape(x.shape)}`);
  },
  cumulate: ({ axis }, [x]) =>
    isAxis(axis, x) ? arithmetic([x], shaped(x, x.shape)) : badShape(`${showShape(x.shape)} has no axis ${axis}`),
  sort: (_, [x]) =>
    isAxis(0, x)
      ? combining("min", x, right([x, { shape: x.shape, dtype: "int32" }]))
      : badShape("cannot sort a scalar"),
  gather: (_, operands) => selection(operands, 1),
  scatter: ({ combine }, operands) => {
    const selected = selection(operands, 2);
    if (isLeft(selected)) return selected;

    const result = matching("the selection and the update", selected.right, [operands[1]], right([operands[0]]));
    return combine === "set" ? result : combining(combine, operands[0], result);
  },
  contract: (op, [a, b]) => {
    const extents = new Map([...op.left, ...op.right].map((label, i) => [label, [...a.shape, ...b.shape][i]]));
    const shapeOf = (labels: readonly number[]): Shape => labels.map((label) => extents.get(label) ?? NaN);
    const lists = [op.left, op.right, op.out];
    const isShared = (label: number): boolean => lists.filter((list) => list.includes(label)).length > 1;
    const isSound = lists.every((list) => isDistinct(list) && list.every(isShared));
    return isSound && sameShape(shapeOf(op.left), a.shape) && sameShape(shapeOf(op.right), b.shape)
      ? arithmetic([a, b], shaped(a, shapeOf(op.out)))
      : badShape(`labels ${lists.map(showShape).join(", ")} do not fit ${showTypes([a, b])}`);
  },
  effect: () => right([FLAG]),
  scan: (op, operands) => {
    const stacked = ({ shape, dtype }: ArrayType): ArrayType => ({ shape: [op.length, ...shape], dtype });
    const [before, after] = [loopOperands(op, op.body.inputs), loopResults(op, op.body.outputs)];
    const expected = [...before.consts, ...before.carry, ...before.rows.map(stacked)];
    const carried = matching("carries", before.carry, after.carry, right([...after.carry, ...after.rows.map(stacked)]));
    return matching("the body's inputs and the operands", expected, operands, carried);
  },
  while: (op, operands) =>
    pipe(
      calling(op.test, operands),
      flatMap((flag) => matching("the test and a bool", flag, [FLAG], calling(op.body, operands))),
      flatMap((carry) => matching("carries", loopOperands(op, operands).carry, carry, right(carry))),
    ),
  cond: ({ branches }, operands) => {
    const [{ args, index }, [{ outputs }]] = [condOperands(operands), branches];
    const chooses = sameType(index, INDEX) || (sameType(index, FLAG) && branches.length === 2);
    if (!chooses) return badDType(`${showType(index)} cannot choose among ${branches.length} branches`);
    const results = branches.map((branch) => matching("branches", outputs, branch.outputs, calling(branch, args)));
    return results.find(isLeft) ?? results[0];
  },
  checkpoint: ({ body }, operands) => calling(body, operands),
  call: ({ body }, operands) => calling(body, operands),
  adjoint: (op, operands) => {
    const [tangents, cotangents] = [operands, op.transpose.inputs].map((types) => callOperands(op, types).args);
    return matching("tangents and cotangents", tangents, op.transpose.outputs, right(cotangents));
  },
};

const applyRule = <N extends PrimitiveName>(op: Op<N>, operands: Types): Typed => TYPE_RULES[op.name](op, operands);

/** Throws, before anything is allocated, if an array of this shape would be too large to index. */
export function checkSize(caller: string, shape: Shape): void {
  const size = sizeOf(shape);
  if (size > MAX_SIZE) {
    throw new ShapeError(`${caller}: shape ${showShape(shape)} has ${size} elements, over the limit of ${MAX_SIZE}`);
  }
}

/** The types of an operation's results. Throws where its operands do not fit. */
export function resultTypes(op: Op, operands: Types): Types {
  const typed = applyRule(op, operands);
  if (isLeft(typed)) throw new typed.left.kind(`${titleOf(op)}: ${typed.left.reason}`);
  for (const { shape } of typed.right) checkSize(titleOf(op), shape);
  return typed.right;
}
