/** The checks can fail: each rule of each transform is broken in turn, and some case must then be found wrong. */
import { array, stack, useBackend, type NDArray } from "cotangent";
import { verifyVmap } from "cotangent/props";
import { isLeft } from "fp-ts/lib/Either.js";
import { beforeAll, describe, expect, it } from "vitest";
import { isFloat } from "../../core/dtype.js";
import { mul, reshape, slice, transpose } from "../../core/operations.js";
import type { Op } from "../../core/primitive.js";
import { range } from "../../core/shape.js";
import type { Value } from "../../core/trace.js";
import { checkOrders } from "../../props/grads/orders.js";
import { joined } from "../../props/leaves.js";
import { traceSubject } from "../../props/numerical/subject.js";
import { seeded } from "../../props/random.js";
import type { BatchValue } from "../../transforms/batch/batched.js";
import { BATCH_RULES } from "../../transforms/batch/rules.js";
import { forDerivatives } from "../../transforms/custom-rules.js";
import { CONTRIBUTIONS } from "../../transforms/forward/elementwise.js";
import { FORWARD_RULES } from "../../transforms/forward/rules.js";
import type { Duals, Tangent } from "../../transforms/forward/tangent.js";
import { ELEMENTWISE_TRANSPOSES, TRANSPOSE_RULES } from "../../transforms/reverse/rules.js";
import { forgetPrograms } from "../../transforms/stage/stage.js";
import { CASES, type Case } from "./cases.js";

type Rule = (...args: unknown[]) => unknown;
type Damage = (x: Value) => Value;

/** A place in a rule table, and how damage enters what it computes. */
interface Slot {
  readonly name: string;
  readonly table: object;
  readonly key: string | number;

  readonly broken: (rule: Rule, damage: Damage) => Rule;
}

const DAMAGES: Record<string, Damage> = {
  "a sign": (x) => mul(x, -1),
  "a factor of 1.001": (x) => mul(x, 1.001),
  "a swapped axis": (x) => {
    const { shape } = x;
    if (shape.filter((side) => side > 1).length > 1)
      return reshape(transpose(x, range(shape.length).toReversed()), shape);
    return slice(x, { starts: shape.map((side) => side - 1), steps: shape.map(() => -1) }, shape);
  },
};

function argumentsOf({ arity, domain: [min, max] }: Case, seed: number): NDArray[] {
  const random = seeded(seed);
  const element = (): number => min + (max - min) * random();
  return range(arity).map(() => array(range(4).map(element), { shape: [2, 2], dtype: "float64" }));
}

/** `checkGrads` up to its verdict, without the search for the worst element and the culprit. */
function failsGrads(each: Case, seed: number): boolean {
  const subject = forDerivatives(1, () => traceSubject("test", each.f, argumentsOf(each, seed)));
  const plan = { order: 1, modes: undefined, tolerance: { rtol: 1e-5, atol: 0 }, seed };
  return checkOrders(subject, joined("test", subject.given), plan).fault !== undefined;
}

async function failsVmap(each: Case, seed: number): Promise<boolean> {
  const [a, b] = [seed, -seed].map((own) => argumentsOf(each, own));
  return isLeft(
    await verifyVmap(
      each.f,
      [...a.keys()].map((i) => stack([a[i], b[i]])),
    ),
  );
}

/** Each gives whether a check finds its case wrong. */
const TRIALS = CASES.flatMap((each) =>
  [failsGrads, failsVmap].map((fails) => async (seed: number) => fails(each, seed)),
);

const onFloats = (damage: Damage) => (x: Tangent) => (x && isFloat(x.dtype) ? damage(x) : x);

const slotsIn = (title: string, table: object, broken: Slot["broken"]): Slot[] =>
  Object.keys(table)
    .filter((key) => Reflect.get(table, key) !== undefined)
    .map((key) => ({ name: `${title} ${key}`, table, key, broken }));

/** An elementwise function has a rule for each operand, and functions may share a list of them. */
const operandSlots = (title: string, table: Record<string, readonly unknown[] | undefined>): Slot[] =>
  Object.keys(table).flatMap((fn) =>
    slotsIn(
      `${title} ${fn}, operand`,
      (table[fn] = [...table[fn]!]),
      (rule, damage) =>
        (...args) =>
          damage(rule(...args) as Value),
    ),
  );

const SLOTS: readonly Slot[] = [
  ...operandSlots("the slope of", CONTRIBUTIONS),
  ...operandSlots("the transpose of", ELEMENTWISE_TRANSPOSES),
  ...slotsIn("forward", FORWARD_RULES, (rule, damage) => (op, primals, tangents) => {
    const [values, dots] = rule(op, primals, tangents) as Duals;
    // The rule that gives no tangent is broken by letting one through.
    const given = (op as Op).name === "stopGradient" ? (tangents as Tangent[]) : dots;
    return [values, given.map(onFloats(damage))];
  }),
  ...slotsIn(
    "transpose",
    TRANSPOSE_RULES,
    (rule, damage) => (op, operands, cts, inLoop) =>
      rule(op, operands, (cts as Tangent[]).map(onFloats(damage)), inLoop),
  ),
  ...slotsIn(
    "batch",
    BATCH_RULES,
    (rule, damage) =>
      (...args) =>
        (rule(...args) as BatchValue[]).map((result) => ({ ...result, value: onFloats(damage)(result.value) })),
  ),
];

/** Rules that only throw or give no float, or whose primitive has no operand to bring a tangent or a batch. */
const NEVER_COMPUTED = [
  ...["literal", "constant", "iota", "effect"].flatMap((name) => [
    `forward ${name}`,
    `transpose ${name}`,
    `batch ${name}`,
  ]),
  "forward adjoint",
  "transpose sort",
  // Only lowering makes these, after every derivative.
  "the slope of roundFloat16, operand 0",
  "the slope of roundBfloat16, operand 0",
];

async function replacing<T>(
  slots: readonly Slot[],
  by: (slot: Slot, rule: Rule) => Rule,
  run: () => Promise<T>,
): Promise<T> {
  const originals = slots.map(({ table, key }) => Reflect.get(table, key) as Rule);
  slots.forEach((slot, i) => Reflect.set(slot.table, slot.key, by(slot, originals[i])));
  forgetPrograms();
  try {
    return await run();
  } finally {
    slots.forEach(({ table, key }, i) => Reflect.set(table, key, originals[i]));
    forgetPrograms();
  }
}

/** The trials that reach each rule. */
const users = new Map(SLOTS.map((slot) => [slot, new Set<(typeof TRIALS)[number]>()]));

beforeAll(async () => {
  await useBackend("reference");
  for (const trial of TRIALS) {
    const noting =
      (slot: Slot, rule: Rule): Rule =>
      (...args) => {
        users.get(slot)!.add(trial);
        return rule(...args);
      };
    expect(await replacing(SLOTS, noting, () => trial(1))).toBe(false);
  }
});

describe.each(SLOTS.filter(({ name }) => !NEVER_COMPUTED.includes(name)))("$name", (slot) => {
  it.each(Object.keys(DAMAGES))("is caught with %s", async (name) => {
    const isCaught = async (): Promise<boolean> => {
      for (const seed of [1, 2, 3]) for (const trial of users.get(slot)!) if (await trial(seed)) return true;
      return false;
    };
    expect(await replacing([slot], (_, rule) => slot.broken(rule, DAMAGES[name]), isCaught)).toBe(true);
  });
});
