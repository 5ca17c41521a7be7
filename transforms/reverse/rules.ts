/** Transposition: a rule for each linear primitive, which sends its results' cotangents back to its operands. */
import { isComplex } from "../../core/dtype.js";
import type { Graph, Node, Variable } from "../../core/graph.js";
import { add, broadcast, contract, convert, cumulate, div, full, gather, keepAxes } from "../../core/operations.js";
import { leadingIndices, mul, neg, pad, reduce, reshape, scatter, select, slice } from "../../core/operations.js";
import { apply, imagPart, realPart, sliceAlong, transpose, zeros } from "../../core/operations.js";
import { readsBeforeWrites } from "../../core/order.js";
import { inheritingOrigin } from "../../core/origin.js";
import { callOperands } from "../../core/parts.js";
import { graphOf, type Op, type PrimitiveName } from "../../core/primitive.js";
import type { ScalarFunction } from "../../core/scalar.js";
import { invertPermutation, padRank, range, repeated, sizeOf, type Shape } from "../../core/shape.js";
import { bindAgain, inline, type Value } from "../../core/trace.js";
import { VariableMap } from "../../core/variable-map.js";
import { dense, isPresent, times, type Tangent } from "../forward/tangent.js";
import { Account, creditAll, isKnown, isLinear, known, notLinear, typeOf, type Operand } from "./account.js";
import { transposeCheckpoint, transposeCond, transposeScan } from "./control.js";
import { lastWrites } from "./last-writes.js";
import { transposeWhile } from "./while.js";

/** In a loop, a slice of at most this share of its array is added to the total in place. A larger one is quicker padded. */
const SCATTERED_SHARE = 1 / 8;

/** At least one cotangent is present. `inLoop` says that the node runs many times, so should not touch whole arrays. */
type Rule<N extends PrimitiveName> = (
  op: Op<N>,
  operands: readonly Operand[],
  cts: readonly Tangent[],
  inLoop: boolean,
) => void;

/** Credits an operand, if the node is linear in it. */
function credit(operand: Operand, cotangent: (account: Account) => Value): void {
  if (isLinear(operand)) operand.add(cotangent(operand));
}

/** The rule of a primitive with one operand and one result. */
const unary =
  <O extends Op>(transposed: (op: O, ct: Value, x: Account["type"]) => Value) =>
  (op: O, [x]: readonly Operand[], [ct]: readonly Tangent[]): void =>
    credit(x, ({ type }) => transposed(op, ct!, type));

/** Sums away what broadcasting `shape` would add. */
function unbroadcast(ct: Value, shape: Shape): Value {
  const padded = padRank(shape, ct.shape.length);
  const axes = range(padded.length).filter((axis) => padded[axis] !== ct.shape[axis]);
  return reshape(reduce("sum", ct, axes), shape);
}

/** For each operand, its cotangent from the result's and the first other operand, which must then be known. */
type Transposes = readonly (((ct: Value, other: () => Value) => Value) | undefined)[];

const scaled: Transposes = repeated(2, (ct, other) => times(ct, other()));

export const ELEMENTWISE_TRANSPOSES: Partial<Record<ScalarFunction, Transposes>> = {
  neg: [(ct) => neg(ct)],
  add: [(ct) => ct, (ct) => ct],
  sub: [(ct) => ct, (ct) => neg(ct)],
  mul: scaled,
  absorb: scaled,
  div: [(ct, divisor) => times(ct, div(1, divisor()))],
  select: [undefined, (ct, test) => select(test(), ct, 0), (ct, test) => select(test(), 0, ct)],
  // A cotangent c pairs with a tangent t as Re(c · t), as in JAX, so no transpose conjugates.
  complex: [realPart, (ct) => neg(imagPart(ct))],
  real: [(ct) => apply("complex", ct, 0)],
  imag: [(ct) => apply("complex", 0, neg(ct))],
};

/** The rule of a node that holds its own transpose. */
function byOwnTranspose(op: Op<"call" | "adjoint">, operands: readonly Operand[], cts: readonly Tangent[]): void {
  const transposed = graphOf(op.transpose ?? notLinear(op));
  const { consts, args } = callOperands(op, operands);
  const given = callOperands(op, transposed.inputs).args.map((type, i) => dense(cts[i], type));
  creditAll(args, inline(transposed, [...consts.map((operand) => known(op, operand)), ...given]));
}

export const TRANSPOSE_RULES: { [N in PrimitiveName]: Rule<N> } = {
  literal: notLinear,
  constant: notLinear,
  iota: notLinear,
  sort: notLinear,
  effect: notLinear,
  elementwise: (op, operands, [ct]) =>
    operands.forEach((operand, i) =>
      credit(operand, ({ type }) => {
        const transposed = ELEMENTWISE_TRANSPOSES[op.fn]?.[i] ?? notLinear(op);
        const other = (): Value => known(op, operands[i === 0 ? 1 : 0]);
        return unbroadcast(transposed(ct!, other), type.shape);
      }),
    ),
  convert: unary((_, ct, x) => convert(isComplex(x.dtype) ? ct : realPart(ct), x.dtype)),
  stopGradient: unary((_, ct) => ct),
  broadcast: unary((_, ct, x) => unbroadcast(ct, x.shape)),
  reshape: unary((_, ct, x) => reshape(ct, x.shape)),
  transpose: unary(({ axes }, ct) => transpose(ct, invertPermutation(axes))),
  slice: (op, [x], [ct], inLoop) =>
    credit(x, (account) => {
      const { shape } = account.type;
      const total = inLoop && sizeOf(op.shape) <= SCATTERED_SHARE * sizeOf(shape) ? account.take() : undefined;
      if (!total) return pad(ct!, 0, op, shape);
      const indices = leadingIndices(op.shape, shape.length).map((i, axis) =>
        add(mul(i, op.steps[axis]), op.starts[axis]),
      );
      return scatter("sum", total, ct!, indices, { inBounds: true, unique: true });
    }),
  pad: (op, [x, fill], [ct]) => {
    const { shape } = typeOf(x);
    credit(x, () => slice(ct!, op, shape));
    credit(fill, () => unbroadcast(select(pad(full({ shape, dtype: "bool" }, 1), 0, op, op.shape), 0, ct!), []));
  },
  concatenate: ({ axis }, parts, [ct]) => {
    let start = 0;
    for (const part of parts) {
      credit(part, ({ type }) => sliceAlong(ct!, axis, start, type.shape[axis]));
      start += typeOf(part).shape[axis];
    }
  },
  reduce: unary((op, ct, { shape }) =>
    op.combine === "sum" ? broadcast(keepAxes(ct, shape, op.axes), shape) : notLinear(op),
  ),
  cumulate: unary((op, ct) => (op.combine === "sum" ? cumulate("sum", ct, op.axis, !op.reverse) : notLinear(op))),
  gather: (op, [x, ...rest], [ct]) => {
    const indices = rest.map((index) => known(op, index));
    credit(x, (account) => scatter("sum", dense(account.take(), account.type), ct!, indices, op));
  },
  scatter: (op, [x, update, ...rest], [ct]) => {
    if (op.combine !== "sum" && op.combine !== "set") notLinear(op);
    const indices = rest.map((index) => known(op, index));
    credit(update, () => {
      const picked = gather(ct!, indices, op);
      if (op.combine === "sum" || op.unique) return picked;
      const wins = lastWrites(indices, ct!.shape.slice(0, indices.length), op);
      return select(reshape(wins, [...wins.shape, ...repeated(ct!.shape.length - indices.length, 1)]), picked, 0);
    });
    credit(x, () => (op.combine === "sum" ? ct! : scatter("set", ct!, zeros(typeOf(update)), indices, op)));
  },
  contract: (op, [a, b], [ct]) => {
    credit(a, () => contract(ct!, known(op, b), { left: op.out, right: op.right, out: op.left }));
    credit(b, () => contract(known(op, a), ct!, { left: op.left, right: op.out, out: op.right }));
  },
  scan: transposeScan,
  cond: transposeCond,
  checkpoint: transposeCheckpoint,
  while: transposeWhile,
  call: byOwnTranspose,
  adjoint: byOwnTranspose,
};

const applyRule = <N extends PrimitiveName>(
  op: Op<N>,
  ...rest: [readonly Operand[], readonly Tangent[], boolean]
): void => TRANSPOSE_RULES[op.name](op, ...rest);

/** A graph with more slices and branches than this is taken for a loop that was written out. */
const UNROLLED = 64;

/** Adds the transpose of a graph to the open trace, crediting the accounts among `args`: the inputs it is linear in. */
export function pullBack(graph: Graph, args: readonly Operand[], cts: readonly Tangent[], inLoop = false): void {
  const operands = new VariableMap<Operand>();
  graph.inputs.forEach((input, i) => operands.set(input, args[i]));
  const read = (variable: Variable): Operand => operands.get(variable)!;
  const linearNodes: Node[] = [];
  for (const node of readsBeforeWrites(graph).nodes) {
    const inputs = node.inputs.map(read);
    const source = node.op.name === "reshape" ? inputs.find(isLinear) : undefined;
    const results = inputs.every(isKnown)
      ? inheritingOrigin(node.origin, () => bindAgain(node, inputs))
      : node.outputs.map((output) => new Account(output, source));
    node.outputs.forEach((output, i) => operands.set(output, results[i]));
    if (inputs.some(isLinear)) linearNodes.push(node);
  }

  const reshapes = new Map(
    linearNodes.filter(({ op }) => op.name === "reshape").map((node) => [node.outputs[0], node]),
  );
  const isRepeated =
    inLoop || linearNodes.filter(({ op }) => op.name === "slice" || op.name === "cond").length > UNROLLED;
  function transposeNode({ op, inputs, outputs, origin }: Node): void {
    const totals = outputs.map(read).map((output) => (isLinear(output) ? output.close() : undefined));
    if (!totals.some(isPresent)) return;
    inheritingOrigin(origin, () => applyRule(op, inputs.map(read), totals, isRepeated), "cotangent");
    inputs.forEach(passOn);
  }
  /** What a reshape is credited goes straight on to its source, where the next read of either can add to it. */
  function passOn(variable: Variable): void {
    const node = reshapes.get(variable);
    if (node) transposeNode(node);
  }

  graph.outputs.map(read).forEach((output, i) => isLinear(output) && output.add(cts[i]));
  graph.outputs.forEach(passOn);
  linearNodes.toReversed().forEach(transposeNode);
}
