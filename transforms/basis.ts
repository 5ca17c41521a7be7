/** The basis vectors that a Jacobian is built from. */
import { convert, equal, gather, iota, less, reshape, select, sub, transpose } from "../core/operations.js";
import type { Op } from "../core/primitive.js";
import { sizeOf, type ArrayType } from "../core/shape.js";
import { bind, interpret, traceClosure, type Traceable, type Value } from "../core/trace.js";
import { simplify } from "./simplify/simplify.js";

export const totalSize = (types: readonly ArrayType[]): number =>
  types.reduce((total, { shape }) => total + sizeOf(shape), 0);

/** A basis vector times an array, summed along the vector, is one slice of that array. */
function sliceFor(op: Op, operands: readonly Value[], places: ReadonlyMap<Value, Value>): Value | undefined {
  const side = operands.findIndex((operand) => operand.shape.length === 1 && places.has(operand));
  if (op.name !== "contract" || side < 0) return undefined;
  const [[label], others] = side === 0 ? [op.left, op.right] : [op.right, op.left];
  if (op.out.includes(label)) return undefined;
  const axes = [label, ...op.out].map((each) => others.indexOf(each));
  return gather(transpose(operands[1 - side], axes), [places.get(operands[side])!], { inBounds: false, unique: true });
}

/** `f` of arrays of these types that are 0 but for a 1 at element number `k`, counting through them all. */
export function atBasisVector(types: readonly ArrayType[], k: Value, f: Traceable): Value[] {
  const places = new Map<Value, Value>();
  const basis = types.map(({ shape, dtype }, i) => {
    const [start, size] = [totalSize(types.slice(0, i)), sizeOf(shape)];
    const place = start === 0 ? k : select(less(k, start), size, sub(k, start));
    const vector = convert(equal(reshape(iota(size), shape), place), dtype);
    places.set(vector, place);
    return vector;
  });
  const { graph, captured } = traceClosure(types, f);
  return interpret(simplify(graph), [...captured, ...basis], ({ op }, operands) => {
    const picked = sliceFor(op, operands, places);
    return picked ? [picked] : bind(op, operands);
  });
}
