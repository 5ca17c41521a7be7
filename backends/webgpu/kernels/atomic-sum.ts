/** Sums by integer atomics: those of integers, and those of floats in fixed point. */
import { sizeOf } from "../../../core/shape.js";
import { addDigits, addRecord, DIGITS_OF, raiseExponent, SUM_WORDS } from "../../device/fixed-point.js";
import { collidingAxes, type Pass } from "../../device/scatter-sum.js";
import { OPERATIONS_PER_ELEMENT } from "../../device/watchdog.js";
import { ceilDiv, WORKGROUP } from "../profile.js";
import { Point } from "../wgsl/point.js";
import { Shader, wgslType, type Dispatch, type Launch, type Site } from "../wgsl/shader.js";
import { costOf } from "./access.js";
import { threadPerPoint } from "./map.js";

/** The sums that a workgroup keeps in its own memory. A prime, so that strided places spread over them. */
const TABLE_SIZE = 509;
/** Each thread takes up to this many points, which makes a frequent element's atomics that much rarer again. */
const MOST_POINTS_EACH = 8;

type Grid = Pick<Launch, "groups" | "threads">;
type Points = Omit<Pass, "kind" | "action">;
type Visit = (at: string, args: readonly string[]) => void;

/** Visits the target's index and the arguments, where the guard holds. */
function visitPoint(shader: Shader, { guard, target, args }: Points, counters: readonly string[], visit: Visit): void {
  const point = new Point(shader, shader.main, counters);
  shader.main.when([guard !== undefined && `${point.evaluate(guard)} != 0`], () =>
    visit(
      shader.main.value(`i32(${point.indexIn(target)})`),
      args.map((arg) => point.evaluate(arg)),
    ),
  );
}

function visitAll(shader: Shader, points: Points, visit: Visit): Grid {
  const { counters, ...grid } = threadPerPoint(shader, points.extents);
  visitPoint(shader, points, counters, visit);
  return grid;
}

const defineText = (shader: Shader, name: string, signature: string, body: string): string =>
  shader.define(name, signature, (code) => code.line(body));

/**
 * Adds each point's digits to an integer of so many words. A workgroup first gathers them in a table of its own, where a
 * slot goes to the first element that asks, so a frequent element costs the device one atomic for each workgroup.
 */
function addAll(
  shader: Shader,
  points: Points,
  words: number,
  termAt: (at: string, value: string) => [at: string, digits: string],
): Grid {
  const [{ main, site }, { extents, target }] = [shader, points];
  const adder = (name: string, array: string, type: string): string =>
    defineText(shader, name, "(at: i32, digits: vec3<u32>)", addDigits(array, words, type));
  const addToTarget = adder("addToTarget", shader.target(target.buffer), wgslType(target.buffer.dtype));
  const rowLength = sizeOf(extents.slice(collidingAxes(points).at(-1)! + 1));
  if (!site.profile.machine.sharesSums || rowLength > WORKGROUP) {
    return visitAll(shader, points, (place, [value]) =>
      main.line(`${addToTarget}(${termAt(place, value).join(", ")});`),
    );
  }

  const owners = shader.shared("owners", `array<atomic<i32>, ${TABLE_SIZE}>`);
  const sums = shader.shared("sums", `array<atomic<u32>, ${TABLE_SIZE * words}>`);
  const addToTable = adder("addToTable", sums, "u32");
  const eachSlot = (body: (owner: string, digits: readonly string[]) => void): void =>
    main.block(`for (var slot = local; slot < ${TABLE_SIZE}u; slot += ${WORKGROUP}u)`, () =>
      body(
        `&${owners}[slot]`,
        Array.from({ length: words }, (_, i) => `&${sums}[slot * ${words}u + ${i}u]`),
      ),
    );
  const count = sizeOf(extents);
  const each = Math.min(MOST_POINTS_EACH, ceilDiv(count, site.profile.machine.busyThreads));

  eachSlot((owner, digits) =>
    [`${owner}, -1`, ...digits.map((digit) => `${digit}, 0u`)].forEach((store) => main.line(`atomicStore(${store});`)),
  );
  main.line("workgroupBarrier();");
  main.repeat(each, (step) => {
    const number = main.value(`(group * ${each}u + ${step}) * ${WORKGROUP}u + local`);
    main.when([`${number} < ${count}u`], () =>
      visitPoint(shader, points, main.unravel(number, extents), (place, [value]) => {
        const [at, digits] = termAt(place, value).map((text) => main.snapshot(text));
        const slot = main.value(`${at} % ${TABLE_SIZE}`);
        const claim = main.snapshot(`atomicCompareExchangeWeak(&${owners}[${slot}], -1, ${at})`);
        main.block(`if (${claim}.exchanged || ${claim}.old_value == ${at})`, () =>
          main.line(`${addToTable}(${slot} * ${words}, ${digits});`),
        );
        main.block("else", () => main.line(`${addToTarget}(${at}, ${digits});`));
      }),
    );
  });
  main.line("workgroupBarrier();");
  eachSlot((owner, digits) => {
    const at = main.snapshot(`atomicLoad(${owner})`);
    main.when([`${at} >= 0`], () =>
      main.line(`${addToTarget}(${at}, vec3(${digits.map((digit) => `atomicLoad(${digit})`).join(", ")}));`),
    );
  });
  return { groups: ceilDiv(count, each * WORKGROUP), threads: WORKGROUP };
}

function dispatchOn(
  points: Points,
  site: Site,
  name: string,
  write: (shader: Shader, array: string) => Grid,
): Dispatch {
  const shader = new Shader(site);
  shader.prefer(points.target.buffer, "atomics");
  const grid = write(shader, shader.target(points.target.buffer));
  const each = 4 + costOf(...points.args) / OPERATIONS_PER_ELEMENT;
  return shader.finish({ name, ...grid, elements: each * sizeOf(points.extents) });
}

/** A scatter-add of integers. */
export const integerSumDispatch = (points: Points, site: Site): Dispatch =>
  dispatchOn(points, site, "scatter sum", (shader) =>
    addAll(shader, points, 1, (at, value) => [at, `vec3(u32(${value}))`]),
  );

export const passDispatch = (pass: Pass, site: Site): Dispatch =>
  dispatchOn(pass, site, `scatter sum: ${pass.action}`, (shader, array) => {
    const callAll = (parameters: string, body: string): Grid => {
      const name = defineText(shader, pass.action, `(at: i32, ${parameters})`, body);
      return visitAll(shader, pass, (at, args) => shader.main.line(`${name}(${[at, ...args].join(", ")});`));
    };
    switch (pass.action) {
      case "storeOwner":
        return callAll("value: i32", `atomicStore(&${array}[at], value);`);
      case "raiseExponent":
        return callAll("value: f32", raiseExponent(array));
      case "addRecord":
        return callAll("largest: i32, low: i32, middle: i32, high: i32", addRecord(array));
      case "addTerm": {
        const digitsOf = defineText(shader, "digitsOf", "(value: f32, largest: i32) -> vec3<u32>", DIGITS_OF);
        return addAll(shader, pass, SUM_WORDS, (at, value) => [
          `${at} + 1`,
          `${digitsOf}(${value}, atomicLoad(&${array}[${at}]))`,
        ]);
      }
    }
  });
