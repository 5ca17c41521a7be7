/** Each primitive as StableHLO. */
import { isFloat } from "../../core/dtype.js";
import { TraceError } from "../../core/errors.js";
import type { Graph } from "../../core/graph.js";
import { condOperands, loopOperands } from "../../core/parts.js";
import type { Op, PrimitiveName, Reduction } from "../../core/primitive.js";
import { COMBINERS, identityOf } from "../../core/scalar.js";
import type { ArrayType } from "../../core/shape.js";
import { interpret } from "../../core/trace.js";
import { CLAIMS } from "./claims.js";
import { converted, elementwise } from "./elementwise.js";
import { gather, scatter } from "./indexing.js";
import { EXACT, integers, listText, paddingText, scalarOf, type Named, type Region, type Writer } from "./text.js";

type Rule<N extends PrimitiveName> = (
  w: Writer,
  op: Op<N>,
  operands: readonly Named[],
  out: ArrayType,
  outs: readonly ArrayType[],
) => Named | readonly Named[];

/** The first operand and the region of a reduction. */
function reducer(w: Writer, combine: Reduction, x: Named): [Named, Region] {
  const scalar = scalarOf(x);
  return [
    w.fill(scalar, identityOf(combine, x.dtype)),
    [[scalar, scalar], (pair) => [elementwise(w, COMBINERS[combine], pair, [])]],
  ];
}

const gone = (_: Writer, { name }: Op): never => {
  throw new Error(`toStableHLO: an earlier pass should have removed ${name}`);
};

const RULES: { readonly [N in PrimitiveName]: Rule<N> } = {
  literal: (w, { value }, _, out) => w.fill(out, value),
  iota: (w, _, __, out) => ({ ...w.one("iota", [], out, { iota_dimension: 0 }), isCounting: true }),
  elementwise: (w, { fn }, operands, { shape }) => elementwise(w, fn, operands, shape),
  convert: (w, { dtype }, [x]) => converted(w, x, dtype),
  stopGradient: (_, __, [x]) => x,
  broadcast: (w, { shape }, [x]) => w.broadcast(x, shape),
  reshape: (w, { shape }, [x]) => w.reshape(x, shape),
  transpose: (w, { axes }, [x]) => w.transpose(x, axes),
  slice: (w, op, [x]) => w.slice(x, op, op.shape),
  pad: (w, op, [x, fill]) => w.pad(x, fill, op, op.shape),
  concatenate: (w, { axis }, parts, out) => w.one("concatenate", parts, out, { dimension: axis }),
  reduce: (w, { combine, axes }, [x], out) => {
    const [start, region] = reducer(w, combine, x);
    return w.one("reduce", [x, start], out, { dimensions: integers(axes) }, [region]);
  },
  cumulate: (w, { combine, axis, reverse }, [x]) => {
    const [[start, region], reach] = [reducer(w, combine, x), x.shape[axis] - 1];
    const padding = x.shape.map((_, each) => (each !== axis ? [0, 0] : reverse ? [0, reach] : [reach, 0]));
    const attributes = {
      window_dimensions: integers(x.shape.map((extent, each) => (each === axis ? extent : 1))),
      padding: paddingText(padding),
    };
    return w.one("reduce_window", [x, start], x, attributes, [region]);
  },
  sort: (w, _, [x], __, outs) => {
    const dimension = x.shape.length - 1;
    const positions = w.one("iota", [], outs[1], { iota_dimension: dimension });
    const precedes = ([a, b]: readonly Named[]): Named[] => {
      const isLess = w.apply("LT", a, b);
      return [
        isFloat(a.dtype) ? w.apply("or", isLess, w.apply("and", w.apply("EQ", a, a), w.apply("NE", b, b))) : isLess,
      ];
    };
    return w.many("sort", [x, positions], outs, { dimension, is_stable: true }, [
      [[x, x, positions, positions].map(scalarOf), precedes],
    ]);
  },
  gather,
  scatter,
  contract: (w, { left, right, out: kept }, [a, b], out) => {
    const both = left.filter((label) => right.includes(label));
    const [batch, summed] = [
      both.filter((label) => kept.includes(label)),
      both.filter((label) => !kept.includes(label)),
    ];
    const axes = (kind: string, labels: readonly number[]): string[] =>
      [left, right].map(
        (own, side) =>
          `${side ? "rhs" : "lhs"}_${kind}_dimensions = ${listText(labels.map((label) => own.indexOf(label)))}`,
      );
    const numbers = `#stablehlo.dot<${[...axes("batching", batch), ...axes("contracting", summed)].join(", ")}>`;
    const made = [...batch, ...[...left, ...right].filter((label) => !both.includes(label))];
    const type = { dtype: out.dtype, shape: made.map((label) => out.shape[kept.indexOf(label)]) };
    const product = w.one("dot_general", [a, b], type, { dot_dimension_numbers: numbers, ...EXACT });
    return w.transpose(
      product,
      kept.map((label) => made.indexOf(label)),
    );
  },
  while: (w, op, operands) => {
    const { consts, carry } = loopOperands(op, operands);
    const regions = [op.test, op.body].map((graph): Region => [
      carry,
      (state) => writeGraph(w, graph, [...consts, ...state]),
    ]);
    return w.many("while", carry, carry, {}, regions);
  },
  cond: (w, { branches }, operands, _, outs) => {
    const { args, index } = condOperands(operands);
    // An index that is out of range takes the last branch, which is right only above.
    const clamped = w.apply("maximum", w.convert(index, "int32"), 0);
    return w.many(
      "case",
      [clamped],
      outs,
      {},
      branches.map((branch) => [[], () => writeGraph(w, branch, args)]),
    );
  },
  // Without the barrier XLA would share this work with the forward pass, and so store it after all.
  checkpoint: (w, { body }, operands) =>
    writeGraph(w, body, operands.length > 0 ? w.many("optimization_barrier", operands, operands) : []),
  call: (w, { label, claimable }, operands, out) => CLAIMS[label](w, claimable!.settings as never, operands, out),
  effect: (_, { action, text }) => {
    const call = `debug.${action}(${JSON.stringify(text.join("…"))})`;
    const lack = action === "print" ? "print" : "fail";
    throw new TraceError(
      `toStableHLO: ${call} cannot be exported, as StableHLO has no way to ${lack}; ` +
        "take it out, or return the value and look at it there",
    );
  },
  constant: gone,
  scan: gone,
  adjoint: gone,
};

const applyRule = <N extends PrimitiveName>(
  w: Writer,
  op: Op<N>,
  operands: readonly Named[],
  outs: readonly ArrayType[],
): readonly Named[] => [RULES[op.name](w, op, operands, outs[0], outs)].flat();

export const writeGraph = (w: Writer, graph: Graph, args: readonly Named[]): Named[] =>
  interpret(graph, args, ({ op, outputs }, operands) => applyRule(w, op, operands, outputs));
