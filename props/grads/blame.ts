/** Finds the operation at fault by checking each one alone, on the operands that it really gets. */
import { isFloat } from "../../core/dtype.js";
import { drop, keep, withInputs, withOutputs } from "../../core/prune.js";
import { culpritOf, type Culprit } from "../inspect/culprit.js";
import { alone, replay, thinning, toHost, toTensor, type HostArray, type Visit } from "../inspect/replay.js";
import { joined, parted, type Leaf } from "../leaves.js";
import type { Subject } from "../numerical/subject.js";
import { checkOrders, type Plan } from "./orders.js";

interface Suspect extends Visit {
  readonly varies: readonly boolean[];
}

const MOST_SUSPECTS = 200;

/** The runs of operations that a derivative passes through, with custom rules first. */
function suspectsIn({ graph, fixed, inputs }: Subject, point: Float64Array): Suspect[] {
  const args = [...fixed, ...parted(inputs, point)].map((tensor) => toHost("checkGrads", tensor));
  const constants = new WeakSet<HostArray>(args.slice(0, fixed.length));
  const isKept = thinning();
  const [custom, plain]: Suspect[][] = [[], []];
  replay(graph, args, (visit) => {
    const { node, operands, results } = visit;
    const varies = operands.map((operand) => isFloat(operand.dtype) && !constants.has(operand));
    const kind = node.op.name === "custom" ? custom : plain;
    if (!varies.includes(true)) for (const result of results) constants.add(result);
    else if (kind.length < MOST_SUSPECTS && isKept(node)) kind.push({ ...visit, varies });
  });
  return [...custom, ...plain];
}

function isFaulty({ node, operands, varies }: Suspect, plan: Plan): boolean {
  const graph = alone(node);
  const outputs = graph.outputs.filter(({ dtype }) => isFloat(dtype));
  const unnamed = ({ shape }: Pick<Leaf, "shape">): Leaf => ({ path: "", shape });
  const subject = {
    graph: withOutputs(withInputs(graph, [...drop(graph.inputs, varies), ...keep(graph.inputs, varies)]), outputs),
    fixed: drop(operands, varies).map(toTensor),
    inputs: keep(operands, varies).map(unnamed),
    outputs: outputs.map(unnamed),
  };
  const point = joined("checkGrads", keep(operands, varies).map(toTensor));
  return checkOrders(subject, point, { ...plan, modes: undefined }).fault !== undefined;
}

export function blame(subject: Subject, point: Float64Array, plan: Plan): Culprit | undefined {
  const suspect = suspectsIn(subject, point).find((candidate) => isFaulty(candidate, plan));
  return suspect && culpritOf(suspect.node);
}
