/**
 * Complex operations as real ones. Wherever it enters or leaves a graph, a complex array is the real array of the same
 * memory, with a last axis of 2. In between it is two real values, which fuse as any others do.
 */
import { isComplex, TRAITS } from "../../core/dtype.js";
import type { Graph, Node } from "../../core/graph.js";
import { apply, broadcast, convert, literal, zeros } from "../../core/operations.js";
import { deinterleaved, interleaved, pairedType } from "../../core/pairs.js";
import { mapSubgraphs, type Op, type PrimitiveName } from "../../core/primitive.js";
import { productByHalves, runningProductByPairs } from "../../core/products.js";
import type { ArrayType } from "../../core/shape.js";
import { Tensor } from "../../core/tensor.js";
import { bind, buildGraph, interpret, type Value } from "../../core/trace.js";
import { bilinear, COMPLEX_FUNCTIONS, parts, type Parts } from "./complex-functions.js";

/** `packed` is the interleaved form, where there is one. */
type Split = Parts & { packed?: Value };
type Item = Value | Split;

const isSplit = (item: Item): item is Split => "re" in item;

const pack = (item: Item): Value => (isSplit(item) ? (item.packed ??= interleaved(item.re, item.im)) : item);

function unpack(packed: Value, { dtype }: ArrayType): Item {
  if (!isComplex(dtype)) return packed;
  const [re, im] = deinterleaved(packed);
  return { re, im, packed };
}

const fromReal = (re: Value): Split => ({ re, im: zeros(re), isReal: true });

/** Indexing leaves an interleaved array so, which keeps a loop's updates of it in place. */
function onPacked(op: Op): Op | undefined {
  if (op.name === "scatter" || (op.name === "gather" && !op.fill)) return op;
  if (op.name === "reshape") return { ...op, shape: [...op.shape, 2] };
  if (op.name !== "slice") return undefined;
  return { ...op, starts: [...op.starts, 0], steps: [...op.steps, 1], shape: [...op.shape, 2] };
}

/** The operations that act on each part alone, unless `rewritten` says otherwise. */
const PARTWISE: ReadonlySet<PrimitiveName> = new Set([
  ...(["elementwise", "stopGradient", "broadcast", "reshape", "transpose", "slice", "pad", "concatenate"] as const),
  ...(["reduce", "cumulate", "gather", "scatter"] as const),
]);

/** The one result of an operation that mixes or makes the parts. */
function rewritten({ op, inputs, outputs: [out] }: Node, operands: readonly Item[], step: Step): Item | undefined {
  const [a, b] = operands as readonly Split[];
  const through = (f: (x: Value) => Value): Item =>
    interpret(
      buildGraph(inputs, ([x]) => [f(x)]),
      operands,
      step,
    )[0];
  switch (op.name) {
    case "literal":
      return fromReal(literal(op.value, TRAITS[op.dtype].compute));
    case "constant":
      return unpack(bind({ ...op, tensor: new Tensor(pairedType(out), op.tensor.storage) }, [])[0], out);
    case "convert": {
      const [x, dtype] = [operands[0], TRAITS[op.dtype].compute];
      if (!isSplit(x)) return fromReal(convert(x, dtype));
      const [re, im] = [convert(x.re, dtype), convert(x.im, dtype)];
      return dtype === "bool" ? apply("or", re, im) : parts(re, im);
    }
    case "elementwise": {
      if (op.fn !== "complex") return COMPLEX_FUNCTIONS[op.fn]?.(a, b);
      const [re, im] = (operands as readonly Value[]).map((part) => broadcast(part, out.shape));
      return parts(re, im);
    }
    case "contract":
      return bilinear((x, y) => bind(op, [x, y])[0])(a, b);
    case "reduce":
      return op.combine === "prod" ? through((x) => productByHalves(x, op.axes)) : undefined;
    case "cumulate":
      return op.combine === "prod" ? through((x) => runningProductByPairs(x, op.axis, op.reverse)) : undefined;
    default:
      return undefined;
  }
}

type Step = (node: Node, operands: readonly Item[]) => readonly Item[];

/** `inner` rewrites the graphs that this one holds. */
export function withoutComplex(graph: Graph, inner: (graph: Graph) => Graph): Graph {
  const step: Step = (node, operands) => {
    const { op, outputs } = node;
    const asPairs = (packed: Op): Item[] =>
      bind(packed, operands.map(pack)).map((result, i) => unpack(result, outputs[i]));
    if (!operands.some(isSplit) && !outputs.some(({ dtype }) => isComplex(dtype)))
      return asPairs(mapSubgraphs(op, inner));

    const result = rewritten(node, operands, step);
    if (result) return [result];
    if (!PARTWISE.has(op.name)) return asPairs(mapSubgraphs(op, inner));
    const packed = (operands[0] as Split).packed && onPacked(op);
    if (packed) return asPairs(packed);
    const partOf = (part: "re" | "im"): Value =>
      bind(
        op.name === "gather" && part === "im" && op.fill ? { ...op, fill: 0 } : op,
        operands.map((item) => (isSplit(item) ? item[part] : item)),
      )[0];
    const isReal = operands.length === 1 && (operands[0] as Split).isReal === true;
    return [{ re: partOf("re"), im: partOf("im"), isReal }];
  };
  return buildGraph(graph.inputs.map(pairedType), (inputs) =>
    interpret(
      graph,
      inputs.map((input, i) => unpack(input, graph.inputs[i])),
      step,
    ).map(pack),
  );
}
