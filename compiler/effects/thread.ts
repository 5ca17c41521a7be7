/**
 * Turns assertions into data, so that a loop which holds one is still compiled as a whole: an int32 goes through every
 * loop and branch, and keeps the number of the first that failed. It ends loops of unknown length, and later printing.
 */
import { cond, scan, scanByWhile, whileLoop, type Step } from "../../core/control.js";
import { isEffectful } from "../../core/effects.js";
import { searchFor, type Graph, type Node } from "../../core/graph.js";
import { apply, equal, less, literal, select } from "../../core/operations.js";
import { condOperands, loopOperands, loopResults } from "../../core/parts.js";
import type { Op } from "../../core/primitive.js";
import { bind, buildGraph, interpret, type Value } from "../../core/trace.js";
import { isAnyOf } from "../../core/guard.js";

type Values = readonly Value[];

const NONE = -1;

const prints = searchFor((op) => op.name === "effect" && op.action === "print");
const isSound = (failure: Value): Value => equal(failure, NONE);

/** For a graph with no call left. It gets one assertion, at its end. No token is read any more, so it must not be pruned. */
export function threadAssertions(graph: Graph): Graph {
  const messages: string[] = [];

  /** These take the failure so far, and give it before their results. */
  function runGraph(inner: Graph, args: Values, before: Value): Values {
    let failure = before;
    const outputs = interpret(inner, args, (node, operands) => {
      if (!isEffectful(node.op)) return bind(node.op, operands);
      const [next, ...results] = runNode(node, operands, failure);
      failure = next;
      return results;
    });
    return [failure, ...outputs];
  }

  function runEffect(op: Op<"effect">, [fires, ...values]: Values, failure: Value): Values {
    const token = literal(1, "bool");
    if (op.action === "assert") {
      const isFirst = apply("and", isAnyOf(fires), isSound(failure));
      return [select(isFirst, messages.push(op.text[0]) - 1, failure), token];
    }
    bind(op, [apply("and", fires, isSound(failure)), ...values]);
    return [failure, token];
  }

  /** The test runs at the end of each iteration, where it can pass a failure on. */
  function runWhile(op: Op<"while">, operands: Values, before: Value): Values {
    const { consts, carry } = loopOperands(op, operands);
    const tested = ([given, ...state]: Values): Values => {
      const [failure, flag] = runGraph(op.test, [...consts, ...state], given);
      return [apply("and", flag, isSound(failure)), failure, ...state];
    };
    const step = ([, failure, ...state]: Values): Values => tested(runGraph(op.body, [...consts, ...state], failure));
    return whileLoop(([isRunning]) => isRunning, step, tested([before, ...carry])).slice(1);
  }

  function runNode({ op, outputs }: Node, operands: Values, before: Value): Values {
    switch (op.name) {
      case "effect":
        return runEffect(op, operands, before);
      case "while":
        return runWhile(op, operands, before);
      case "scan": {
        const { consts, carry, rows } = loopOperands(op, operands);
        const step: Step = ([failure, ...state], row) => runGraph(op.body, [...consts, ...state, ...row], failure);
        // Only a `while` can be stepped from outside.
        if (prints(op)) return scanByWhile(step, [before, ...carry], rows, op, loopResults(op, outputs).rows);
        return scan(step, [before, ...carry], rows, op);
      }
      case "cond": {
        const { args, index } = condOperands(operands);
        return cond(
          index,
          op.branches.map((branch) => () => runGraph(branch, args, before)),
        );
      }
      default:
        return runGraph((op as Op<"checkpoint">).body, operands, before);
    }
  }

  return buildGraph(graph.inputs, (inputs) => {
    const [failure, ...outputs] = runGraph(graph, inputs, literal(NONE, "int32"));
    bind({ name: "effect", action: "assert", text: messages }, [less(NONE, failure), failure]);
    return outputs;
  });
}
