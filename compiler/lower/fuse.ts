/**
 * Fusion: which values get a buffer, and which are computed inside the kernels that read them. The graph is walked
 * backwards, so that all the readers of a value are known when its turn comes.
 */
import { computeDTypeOf } from "../../core/dtype.js";
import { producersOf, readOnceIn, type Graph, type Node, type Variable } from "../../core/graph.js";
import { opKey } from "../../core/graph-text.js";
import { basesIn, overwrittenIn } from "../../core/order.js";
import { isRearrangement } from "../../core/primitive.js";
import type { ScalarFunction } from "../../core/scalar.js";
import { sizeOf } from "../../core/shape.js";
import type { Target } from "./plan.js";
import { isPiecewise, regionsOf, type Region } from "./regions.js";

export interface Fusion {
  /** The nodes that become steps. The others are computed where they are read. */
  readonly roots: ReadonlySet<Node>;
  /** The reduction or contraction whose kernel also does a root's elementwise work. */
  readonly anchors: ReadonlyMap<Node, Node>;
  /** The regions of each map that has a pad or a concatenation fused into it. */
  readonly regions: ReadonlyMap<Node, readonly Region[]>;
  /** The position of the last root that reads a stored value: `Infinity` for an output, and none if it is unread. */
  readonly lastReads: ReadonlyMap<Variable, number>;
}

/** A kernel being assembled. */
interface Group {
  readonly root: Node;
  readonly position: number;
  readonly onHost: boolean;
  /** The values that it would read if nothing more were fused into it. */
  readonly frontier: Set<Variable>;
  operations: number;
}

/** One way in which a kernel walks over a value. A value is computed once for each of its uses. */
interface Use {
  readonly group: Group;
  /** `whole`: one point for each element of the root. `repeats`: elements are visited many times. `strided`: it must be a view. */
  readonly manner: "whole" | "once" | "repeats" | "strided";
  readonly derived: Map<string, Use>;
}

/** Bounds on recomputing cheap work in place of storing it. */
const MOST_COPIES = 6;
const MOST_COPIED_DEPTH = 8;
const MOST_VIEW_COPIES = 32;
const LARGEST_PATTERN = 24;

const CHEAP = new Set<ScalarFunction>([
  ...(["neg", "abs", "sign", "floor", "ceil", "round", "trunc", "add", "sub", "mul", "absorb", "maximum"] as const),
  ...(["minimum", "equal", "notEqual", "less", "lessEqual", "not", "and", "or", "xor", "select"] as const),
]);

const isCheap = ({ op }: Node): boolean => op.name === "convert" || (op.name === "elementwise" && CHEAP.has(op.fn));
const isStrided = ({ op }: Node): boolean => isRearrangement(op) || op.name === "slice";
/** A load does this by itself. */
const isWidening = ({ op, inputs }: Node): boolean =>
  op.name === "convert" && op.dtype === computeDTypeOf(inputs[0].dtype);
/** Up to this size, a narrow array that a kernel reads many times is widened once, as the copy stays in cache. */
const MOST_WIDENED = 2 ** 14;
const isWorthWidening = (x: Variable): boolean => countOf(x) > 1 && countOf(x) <= MOST_WIDENED;
const isPointwise = (node: Node): boolean =>
  isStrided(node) || ["elementwise", "convert", "gather", "iota"].includes(node.op.name);
const isAnchor = ({ op }: Node): boolean => op.name === "reduce" || op.name === "contract";
const countOf = (variable: Variable): number => sizeOf(variable.shape);

/** Patterns come from literals and `iota` by a little arithmetic. They read nothing, and are never stored. */
function findPatterns(graph: Graph, target: Target): ReadonlyMap<Variable, number> {
  const costs = new Map<Variable, number>();
  for (const node of graph.nodes) {
    const { op, inputs, outputs } = node;
    const qualifies = op.name === "literal" || op.name === "iota" || isCheap(node) || isStrided(node);
    if (!qualifies) continue;
    const cost = inputs.reduce((total, input) => total + (costs.get(input) ?? Infinity), 1);
    if (cost <= LARGEST_PATTERN && (op.name === "literal" || !target.needsHost(node))) costs.set(outputs[0], cost);
  }
  return costs;
}

/** How a node that is walked by `use` walks its operand number `i`. */
function operandUse(node: Node, i: number, use: Use): Use {
  const { op } = node;
  const [from, to] = [node.inputs[i], node.outputs[0]];
  const keepsOrder =
    op.name === "elementwise" || op.name === "convert" || op.name === "reshape" || op.name === "broadcast";
  if (keepsOrder && countOf(from) === countOf(to)) return use;

  const walked = op.name === "scatter" ? node.inputs[1] : to;
  const repeats =
    use.manner === "repeats" ||
    (op.name !== "reduce" && op.name !== "pad" && op.name !== "concatenate" && countOf(from) < countOf(walked));
  const manner = op.name === "contract" || use.manner === "strided" ? "strided" : repeats ? "repeats" : "once";
  if (!isStrided(node) && !keepsOrder) return { group: use.group, manner, derived: new Map() };
  const key = `${keepsOrder ? "" : opKey(op)} ${from.shape.join()} ${to.shape.join()}`;
  if (!use.derived.has(key)) use.derived.set(key, { group: use.group, manner, derived: new Map() });
  return use.derived.get(key)!;
}

export function fuse(graph: Graph, target: Target): Fusion {
  const patterns = findPatterns(graph, target);
  const [baseOf, isReadOnce] = [basesIn(graph), readOnceIn(graph)];
  const overwritten = overwrittenIn(graph);
  const [roots, anchors] = [new Set<Node>(), new Map<Node, Node>()];
  const [producers, fused, regions] = [producersOf(graph), new Map<Variable, Node>(), new Map<Node, Region[]>()];
  const lastReads = new Map<Variable, number>(graph.outputs.map((output) => [output, Infinity]));
  const uses = new Map<Variable, Set<Use>>();
  const copiedDepths = new Map<Variable, number>();

  const readAt = (variable: Variable, position: number): void =>
    void lastReads.set(variable, Math.max(position, lastReads.get(variable) ?? -1));

  function addUse(variable: Variable, use: Use): void {
    if (patterns.has(variable)) return;
    use.group.frontier.add(variable);
    uses.set(variable, (uses.get(variable) ?? new Set<Use>()).add(use));
  }

  /** A pattern, or one that a scalar moves. */
  const isRegular = (index: Variable): boolean => {
    const { op, inputs = [] } = producers.get(index) ?? {};
    const isMoved = op?.name === "elementwise" && op.fn === "add" && countOf(index) > 1;
    return patterns.has(index) || (isMoved && inputs.every((input) => patterns.has(input) || countOf(input) === 1));
  };

  const isView = (node: Node): boolean =>
    isStrided(node) ||
    isWidening(node) ||
    (node.op.name === "gather" && node.op.inBounds && node.inputs.slice(1).every(isRegular));

  function hasRoom(node: Node, { group }: Use): boolean {
    const added = new Set(node.inputs.filter((input) => !patterns.has(input) && !group.frontier.has(input)));
    const isNeutral = group.onHost && isStrided(node);
    const isSameSide = isNeutral || group.onHost === target.needsHost(node);
    return (
      isSameSide && group.operations < target.maxOperations && group.frontier.size - 1 + added.size <= target.maxReads
    );
  }

  /** Scalars and index arithmetic cost next to nothing, however often they are repeated. */
  const isNegligible = (node: Node): boolean =>
    isCheap(node) &&
    (countOf(node.outputs[0]) === 1 ||
      (node.outputs[0].dtype === "int32" && node.inputs.some((input) => patterns.has(input) && countOf(input) > 1)));

  /** The regions of each map that reads a piecewise node, if all can be cut to suit it. */
  function regionsFor(node: Node, readers: readonly Use[]): Map<Node, Region[]> | undefined {
    const found = new Map<Node, Region[]>();
    for (const root of new Set(readers.map(({ group }) => group.root))) {
      const isMap = target.writesInPlace && isPointwise(root) && !anchors.has(root);
      const own = isMap && regionsOf(root, (variable) => (variable === node.outputs[0] ? node : fused.get(variable)));
      if (!own) return undefined;
      found.set(root, own);
    }
    return found;
  }

  /** Whether storing this node would spare storing a contraction or reduction that only it reads. */
  function followsAnchor({ op, inputs, outputs }: Node, depth = 0): boolean {
    if (op.name !== "elementwise" || depth === MOST_COPIED_DEPTH || countOf(outputs[0]) === 1) return false;
    return inputs.some((input) => {
      const producer = isReadOnce(input) && countOf(input) === countOf(outputs[0]) ? producers.get(input) : undefined;
      return producer !== undefined && (isAnchor(producer) || followsAnchor(producer, depth + 1));
    });
  }

  function isWorthFusing(node: Node, readers: readonly Use[]): boolean {
    // Fused, a read could drift past the write that follows it, which would then need a copy of the whole array.
    const isPartRead = node.op.name === "gather" || node.op.name === "slice";
    if (isPartRead && overwritten.has(baseOf(node.inputs[0]))) return false;
    if (isWidening(node) && readers.some(({ manner }) => manner === "repeats") && isWorthWidening(node.outputs[0]))
      return false;
    if (isView(node)) return readers.length <= MOST_VIEW_COPIES;
    if (isPiecewise(node)) return readers.length <= MOST_VIEW_COPIES && regionsFor(node, readers) !== undefined;
    if (isAnchor(node)) {
      const isFree = ({ group: { root }, manner }: Use): boolean =>
        manner === "whole" && !anchors.has(root) && !regions.has(root);
      return readers.length === 1 && isFree(readers[0]);
    }
    if (!isPointwise(node) || readers.some(({ manner }) => manner === "strided")) return false;
    if (readers.some(({ manner }) => manner === "repeats") && !isNegligible(node)) return false;
    const depth = copiedDepths.get(node.outputs[0]) ?? 0;
    if (readers.length > 1 && followsAnchor(node)) return false;
    return readers.length === 1 || (isCheap(node) && readers.length <= MOST_COPIES && depth < MOST_COPIED_DEPTH);
  }

  function fuseInto(node: Node, readers: readonly Use[]): void {
    if (isPiecewise(node)) regionsFor(node, readers)!.forEach((own, root) => regions.set(root, own));
    fused.set(node.outputs[0], node);
    const depth = readers.length > 1 ? (copiedDepths.get(node.outputs[0]) ?? 0) + Number(!isView(node)) : 0;
    for (const input of node.inputs) copiedDepths.set(input, Math.max(depth, copiedDepths.get(input) ?? 0));
    for (const use of readers) {
      use.group.operations += 1;
      use.group.frontier.delete(node.outputs[0]);
      if (isAnchor(node)) anchors.set(use.group.root, node);
      node.inputs.forEach((input, i) => addUse(input, operandUse(node, i, use)));
    }
  }

  function makeRoot(node: Node, position: number): void {
    roots.add(node);
    const start = (): Use => {
      const group = {
        root: node,
        position,
        onHost: target.needsHost(node),
        frontier: new Set<Variable>(),
        operations: 1,
      };
      return { group, manner: "whole", derived: new Map() };
    };
    const { name } = node.op;
    const shared = start();
    node.inputs.forEach((input, i) => {
      if (name === "pad" || name === "concatenate") addUse(input, operandUse(node, i, start()));
      else if (isPointwise(node) || isAnchor(node) || (name === "scatter" && i > 0))
        addUse(input, operandUse(node, i, shared));
      else readAt(input, position);
    });
  }

  const store = (variable: Variable): void =>
    uses.get(variable)?.forEach(({ group }) => readAt(variable, group.position));

  for (let position = graph.nodes.length - 1; position >= 0; position--) {
    const node = graph.nodes[position];
    const [output] = node.outputs;
    if (patterns.has(output)) continue;
    const readers = [...(uses.get(output) ?? [])];
    const mayFuse = node.outputs.length === 1 && !lastReads.has(output);
    if (mayFuse && isWorthFusing(node, readers) && readers.every((use) => hasRoom(node, use))) {
      fuseInto(node, readers);
    } else {
      node.outputs.forEach(store);
      makeRoot(node, position);
    }
  }
  graph.inputs.forEach(store);
  return { roots, anchors, regions, lastReads };
}
