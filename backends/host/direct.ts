/**
 * Operations that are done directly on typed arrays, with no graph, cache or kernel: on a few elements, finding a
 * kernel costs more than the work. Each gives the bits that its kernel would, or `undefined` to leave the work to that.
 */
import { hasOneResult } from "../../core/approximation.js";
import { allocate, convertScalar, partsIn, TRAITS, type AnyDType, type Elements } from "../../core/dtype.js";
import type { Op } from "../../core/primitive.js";
import { accepts, COMBINERS, resultDType, scalarFunction } from "../../core/scalar.js";
import { sameShape, sizeOf, type Shape } from "../../core/shape.js";
import { HostStorage, scalarTensor, Tensor, updatable } from "../../core/tensor.js";
import { resultTypes } from "../../core/typing.js";
import { copyRun } from "../../core/versions.js";
import { broadcastOffsets } from "../reference/layout.js";
import { concatenate, slice } from "./copies.js";

type Tensors = readonly Tensor[];

/** With more indices than this, or more elements to compute, a kernel is quicker. */
const [MOST_INDICES, MOST_ELEMENTS] = [128, 16];
/** An update that is larger than this, and than this share of its array, is quicker as a copy of the whole. */
const SMALL_UPDATE = 64;
const SMALL_SHARE = 1 / 4;

/** Whether each element is one number of its typed array, with the value that it reads as. */
const isPlain = (dtype: AnyDType): boolean => TRAITS[dtype].compute === dtype;

function elementsOf({ storage }: Tensor): Elements | undefined {
  storage.reroot?.();
  return storage.peek();
}

/** How many numbers of the typed array one index of the first `indexed` axes selects. */
function runLength({ shape, dtype }: Tensor, indexed: number): number {
  let length = partsIn(dtype);
  for (let axis = indexed; axis < shape.length; axis++) length *= shape[axis];
  return length;
}

/** Where each selected run starts, or NaN where an index is out of range. The indices follow `first` other operands. */
function startsOf(operands: Tensors, first: number, joint: Shape, length: number): number[] | undefined {
  const count = sizeOf(joint);
  if (count > MOST_INDICES) return undefined;
  const starts: number[] = [];
  for (let run = 0; run < count; run++) starts.push(0);
  for (let axis = 0; first + axis < operands.length; axis++) {
    const [index, extent] = [operands[first + axis], operands[0].shape[axis]];
    const given = index.storage.peek();
    if (!given) return undefined;
    const places = given.length === count ? undefined : broadcastOffsets(index.shape, joint);
    for (let run = 0; run < count; run++) {
      const signed = given[places ? places[run] : run];
      const position = signed < 0 ? signed + extent : signed;
      starts[run] = position >= 0 && position < extent ? starts[run] * extent + position * length : NaN;
    }
  }
  return starts;
}

function gather(op: Op<"gather">, operands: Tensors): Tensor | undefined {
  const [x] = operands;
  const indexed = operands.length - 1;
  const shape = isScalarFrom(operands, 1) ? x.shape.slice(indexed) : resultTypes(op, operands)[0].shape;
  const length = runLength(x, indexed);
  const starts = startsOf(operands, 1, shape.slice(0, shape.length + indexed - x.shape.length), length);
  const from = starts && elementsOf(x);
  if (!from || (!isPlain(x.dtype) && starts.includes(NaN))) return undefined;
  const to = allocate(x.dtype, sizeOf(shape));
  for (let run = 0; run < starts.length; run++) {
    if (Number.isNaN(starts[run])) to.fill(op.fill, run * length, (run + 1) * length);
    else copyRun(from, starts[run], 1, length, to, run * length);
  }
  return new Tensor({ shape, dtype: x.dtype }, new HostStorage(to));
}

function scatter({ combine, unique }: Op<"scatter">, operands: Tensors): Tensor | undefined {
  const [x, update] = operands;
  if (sizeOf(update.shape) > Math.max(SMALL_UPDATE, SMALL_SHARE * sizeOf(x.shape))) return undefined;
  const indexed = operands.length - 2;
  const length = runLength(x, indexed);
  const all = startsOf(operands, 2, update.shape.slice(0, update.shape.length + indexed - x.shape.length), length);
  const given = all && update.storage.peek();
  if (!given || (combine !== "set" && !(isPlain(x.dtype) && (unique || all.length === 1)))) return undefined;

  const starts = all.includes(NaN) ? all.filter((start) => !Number.isNaN(start)) : all;
  const values = new TRAITS[x.dtype].storage(starts.length * length);
  for (let run = 0, kept = 0; run < all.length; run++) {
    if (!Number.isNaN(all[run])) copyRun(given, run * length, 1, length, values, kept++ * length);
  }
  if (!elementsOf(x)) return undefined;
  const storage = updatable(x.storage);
  if (combine !== "set") {
    const [join, old] = [scalarFunction(COMBINERS[combine], x.dtype), storage.writable()];
    for (let run = 0, i = 0; run < starts.length; run++) {
      for (let at = starts[run]; at < starts[run] + length; at++, i++) values[i] = join(old[at], values[i]);
    }
  }
  return new Tensor(x, storage.updated({ starts, values }));
}

function isScalarFrom(operands: Tensors, first: number): boolean {
  for (let i = first; i < operands.length; i++) if (operands[i].shape.length > 0) return false;
  return true;
}

/** The one shape of the operands that are not scalars, if it is small. */
function commonShape(operands: Tensors): Shape | undefined {
  let common = operands[0].shape;
  for (const { shape } of operands) {
    if (common.length === 0) common = shape;
    else if (shape.length > 0 && !sameShape(shape, common)) return undefined;
  }
  return sizeOf(common) <= MOST_ELEMENTS ? common : undefined;
}

function elementwise({ fn }: Op<"elementwise">, operands: Tensors): Tensor | undefined {
  const { dtype } = operands[operands.length - 1];
  const shape = commonShape(operands);
  if (!shape || !isPlain(dtype) || !accepts(fn, dtype)) return undefined;
  if (fn === "complex" || !hasOneResult(fn, dtype)) return undefined;
  const a = operands[0].storage.peek();
  const b = operands.length > 1 ? operands[1].storage.peek() : a;
  const c = operands.length > 2 ? operands[2].storage.peek() : a;
  if (!a || !b || !c) return undefined;
  const [compute, result] = [scalarFunction(fn, dtype), resultDType(fn, dtype)];
  if (shape.length === 0) return scalarTensor(compute(a[0], b[0], c[0]), result);
  const to = allocate(result, sizeOf(shape));
  const at = (elements: Elements, i: number): number => elements[elements.length > 1 ? i : 0];
  for (let i = 0; i < to.length; i++) to[i] = compute(at(a, i), at(b, i), at(c, i));
  return new Tensor({ shape, dtype: result }, new HostStorage(to));
}

function convert({ dtype }: Op<"convert">, x: Tensor): Tensor | undefined {
  const elements = x.shape.length === 0 && isPlain(x.dtype) && isPlain(dtype) ? x.storage.peek() : undefined;
  return elements && scalarTensor(convertScalar(elements[0], x.dtype, dtype), dtype);
}

/** This is one copy where a kernel would need three, and no kernel for each new offset, as when a loop walks through minibatches. */
function copy(op: Op<"slice" | "concatenate">, operands: Tensors): Tensor | undefined {
  if (op.name === "slice") operands[0].storage.reroot?.();
  const parts = operands.map(({ storage }) => storage.peek());
  if (partsIn(operands[0].dtype) > 1 || !parts.every((part) => part !== undefined)) return undefined;
  const [type] = resultTypes(op, operands);
  const to = allocate(type.dtype, sizeOf(type.shape));
  if (to.length > 0 && op.name === "slice") slice(op, operands[0].shape, parts[0], to);
  if (to.length > 0 && op.name === "concatenate") concatenate(op, type.shape, parts, to);
  return new Tensor(type, new HostStorage(to));
}

export function evaluateDirectly(op: Op, operands: Tensors): Tensor | undefined {
  switch (op.name) {
    case "gather":
      return gather(op, operands);
    case "scatter":
      return scatter(op, operands);
    case "elementwise":
      return elementwise(op, operands);
    case "convert":
      return convert(op, operands[0]);
    case "slice":
    case "concatenate":
      return copy(op, operands);
    default:
      return undefined;
  }
}
