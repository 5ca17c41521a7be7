/** Forward mode through nodes that hold graphs. */
import { analysis } from "../../core/analysis.js";
import { hasTangent } from "../../core/dtype.js";
import { silenced } from "../../core/effects.js";
import type { Graph } from "../../core/graph.js";
import { runsOf } from "../../core/mask.js";
import { callOperands, type Control } from "../../core/parts.js";
import { graphOf, type Op } from "../../core/primitive.js";
import { bind, inline, interpret, type Value } from "../../core/trace.js";
import { interpretControl, type Interpretation } from "../nesting.js";
import { CONTRIBUTIONS } from "./elementwise.js";
import { pushForward, runForward } from "./rules.js";
import { dense, isPresent, plus, times, unzip, zip, type Dual, type Duals, type Tangent } from "./tangent.js";

type Values = readonly Value[];
type Tangents = readonly Tangent[];

/** Which values have a tangent. */
export const TANGENTS = analysis({
  node: ({ op }, operands) =>
    op.name !== "stopGradient" &&
    operands.some((has, i) => has && (op.name !== "elementwise" || CONTRIBUTIONS[op.fn][i] !== undefined)),
  call: (op, operands) => (op.jvp || op.transpose ? operands.includes(true) : undefined),
  isByControl: false,
  admits: ({ dtype }) => hasTangent(dtype),
});

/** Each value is followed by its tangent, if it has one. */
const FORWARD: Interpretation<Dual> = {
  analysis: TANGENTS,
  flagOf: ([, tangent]) => isPresent(tangent),
  pack: (duals, flags) => duals.flatMap(([value, tangent], i) => (flags[i] ? [value, dense(tangent, value)] : [value])),
  unpack: (values, flags) => {
    let next = 0;
    return flags.map((flag) => [values[next++], flag ? values[next++] : undefined]);
  },
  run: (graph, args) => runForward(graph, args),
  decide: ([value]) => value,
};

export const forwardControl = (op: Control, primals: Values, tangents: Tangents): Duals =>
  unzip(interpretControl(op, zip([primals, tangents]), FORWARD));

/** The library's rules multiply as the elementwise ones do, strictly or not. */
const inlineLibraryRule = (rule: Graph, args: Values): Values =>
  interpret(rule, args, ({ op }, operands) =>
    op.name === "elementwise" && op.fn === "absorb" ? [times(operands[0], operands[1])] : bind(op, operands),
  );

/** The rule speaks for the arguments, and a linear function is its own. What it closes over goes through the body. */
export function forwardCall(op: Op<"call">, primals: Values, tangents: Tangents): Duals {
  if (!op.jvp && !op.transpose) return pushForward(op.body, primals, tangents);
  const [{ consts, args }, given] = [callOperands(op, primals), callOperands(op, tangents)];
  const byRule = (): Values => {
    const dots = args.map((arg, i) => dense(given.args[i], arg));
    if (op.jvp) return (op.identity ? inlineLibraryRule : inline)(graphOf(op.jvp), [...primals, ...dots]);
    return [...bind(op, primals), ...bind(op, [...consts, ...dots])];
  };
  const [outs, ruled] = runsOf(given.args.some(isPresent) ? byRule() : bind(op, primals), op.body.outputs.length);
  const closedOver = given.consts.some(isPresent) ? pushForward(silenced(op.body), primals, given.consts)[1] : [];
  return [outs, outs.map(({ dtype }, i) => (hasTangent(dtype) ? plus(ruled[i], closedOver[i]) : undefined))];
}
