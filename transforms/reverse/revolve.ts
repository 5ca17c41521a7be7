/**
 * Reverse mode through a loop whose number of steps is known only once it has run, by binomial checkpointing
 * (Griewank's "revolve"). A fixed stack of s carries reverses up to C(s + r, r) steps, running none more than r times.
 */
import { whileLoop } from "../../core/control.js";
import { runsOf } from "../../core/mask.js";
import { add, apply, convert, cumulate, div, equal, gather, iota, less, literal } from "../../core/operations.js";
import { reduce, scatter, select, sub, zeros } from "../../core/operations.js";
import type { Op } from "../../core/primitive.js";
import { bytesOf, type ArrayType } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";
import { guardedScatter } from "../../core/guard.js";

type Values = readonly Value[];

/** The stack is cleared at each call, so it holds only as many carries as fit in a core's cache, within these bounds. */
const STACK_BYTES = 2 ** 19;
const [FEWEST_SLOTS, MOST_SLOTS] = [16, 128];

const SLOT = { inBounds: true, unique: true };
const WRITE: Op<"scatter"> = { name: "scatter", combine: "set", ...SLOT };

export const totalBytes = (types: readonly ArrayType[]): number =>
  types.reduce((total, type) => total + bytesOf(type), 0);

/** Gives the distance from the checkpoint at `top` to the next, for `gap` steps: the largest C(s + r, r) below `gap`. */
function spacing(slots: number, maxSteps: number): (top: Value, gap: Value) => Value {
  let repeats = 1;
  for (let reach = slots + 1; reach < maxSteps; reach *= (slots + repeats) / repeats) repeats++;
  const r = convert(add(iota(repeats), 1), "float32");
  const free = convert(sub(slots, iota(slots, 1)), "float32");
  const reaches = convert(apply("round", cumulate("prod", div(add(free, r), r), 1)), "int32");
  return (top, gap) => {
    const row = gather(reaches, [top], SLOT);
    return select(less(top, slots - 1), reduce("max", select(less(row, gap), row, 1), [0]), gap);
  };
}

/** Calls `back` on the state before each of `count` steps, last first, threading `init` through those calls. */
export function revolve(
  advance: (state: Values) => Values,
  back: (state: Values, carry: Values) => Values,
  [start, init]: readonly [Values, Values],
  count: Value,
  maxSteps: number,
): Values {
  const fitting = Math.min(Math.max(Math.floor(STACK_BYTES / totalBytes(start)), FEWEST_SLOTS), MOST_SLOTS);
  const slots = Math.max(2, Math.min(fitting, maxSteps));
  const distance = spacing(slots, maxSteps);
  const zero = literal(0, "int32");
  /** A checkpoint is a step's number and its state. */
  const width = 1 + start.length;

  /** Runs on from the latest checkpoint to the last step that is left, leaving more on the way. */
  function forward(left: Value, top: Value, stacks: Values): Values {
    const latest = stacks.map((stack) => gather(stack, [top], SLOT));
    const dueAfter = (slot: Value, time: Value): Value => add(time, distance(slot, sub(left, time)));
    const step = ([slot, due, ...rest]: Values): Values => {
      const [held, [time, ...state]] = runsOf(rest, width);
      const next = [add(time, 1), ...advance(state)];
      const isDue = equal(next[0], due);
      const above = add(slot, convert(isDue, "int32"));
      const written = held.map((stack, i) => guardedScatter(WRITE, [stack, next[i], above], isDue));
      return [above, select(isDue, dueAfter(above, due), due), ...written, ...next];
    };
    const first = [top, dueAfter(top, latest[0]), ...stacks, ...latest];
    return whileLoop((carry) => less(add(carry[2 + width], 1), left), step, first, maxSteps);
  }

  /**
   * Goes back from a step for as long as the one before it is stored. As a loop of its own, this lets the examples of a
   * batch make their runs forward together: out of step, each run would be paid for by all.
   */
  function backward(top: Value, stacks: Values, last: Values, first: Values): Values {
    const step = ([, slot, ...rest]: Values): Values => {
      const [[time, ...state], carry] = runsOf(rest, width);
      const isSpent = equal(gather(stacks[0], [slot], SLOT), time);
      const below = apply("maximum", sub(slot, convert(isSpent, "int32")), 0);
      return [time, below, ...stacks.map((stack) => gather(stack, [below], SLOT)), ...back(state, carry)];
    };
    const isStored = ([left, , time]: Values): Value => equal(add(time, 1), left);
    const [place, , carry] = runsOf(
      whileLoop(isStored, step, [add(last[0], 1), top, ...last, ...first], slots + 1),
      2,
      width,
    );
    return [...place, ...stacks, ...carry];
  }

  const step = ([left, top, ...rest]: Values): Values => {
    const [stacks, carry] = runsOf(rest, width);
    const [[slot], held, last] = runsOf(forward(left, top, stacks), 2, width);
    return backward(slot, held, last, carry);
  };
  const stacks = [zero, ...start].map((x) =>
    scatter("set", zeros({ shape: [slots, ...x.shape], dtype: x.dtype }), x, [zero], SLOT),
  );
  return whileLoop(([left]) => less(0, left), step, [count, zero, ...stacks, ...init], maxSteps).slice(2 + width);
}
