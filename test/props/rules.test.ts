/** Every primitive's derivative and batching rule, over generated shapes and values. */
import { stack, useBackend, type NDArray, type Shape } from "cotangent";
import { arbArray, arbBroadcastShapes, arbShape, checkGrads, checkVmap } from "cotangent/props";
import * as fc from "fast-check";
import { beforeAll, describe, it } from "vitest";
import { CASES, type Case } from "./cases.js";

const BATCH = 3;

const shapesFor = ({ arity, broadcasts }: Case): fc.Arbitrary<Shape[]> =>
  broadcasts
    ? arbBroadcastShapes({ count: arity, maxRank: 2, maxSide: 3 })
    : arbShape({ minRank: 2, maxRank: 3, maxSide: 3 }).map((shape) => Array.from({ length: arity }, () => shape));

const argumentsOf = ({ domain: [min, max] }: Case, shapes: readonly Shape[]): fc.Arbitrary<NDArray[]> =>
  fc.tuple(...shapes.map((shape) => arbArray({ shape, dtype: "float64", min, max })));

beforeAll(() => useBackend("reference"));

describe.each(CASES.map((each, seed) => [each.name, each, seed] as const))("%s", (_, each, seed) => {
  it("has the numerical derivatives in every mix of modes, to second order", async () => {
    const points = shapesFor(each).chain((shapes) => argumentsOf(each, shapes));
    const holds = (args: NDArray[]): Promise<void> => checkGrads(each.f, args, { order: 2 });
    await fc.assert(fc.asyncProperty(points, holds), { seed, numRuns: 3 });
  });

  it("batches as a loop does, along any axis of any arguments", async () => {
    const batches = shapesFor(each).chain((shapes) =>
      fc.tuple(
        fc.array(argumentsOf(each, shapes), { minLength: BATCH, maxLength: BATCH }),
        fc.tuple(...shapes.map(({ length }) => fc.option(fc.nat(length), { freq: 3 }))),
      ),
    );
    const holds = async ([examples, inAxes]: [NDArray[][], (number | null)[]]): Promise<void> => {
      fc.pre(inAxes.some((axis) => axis !== null));
      const column = (i: number): NDArray[] => examples.map((example) => example[i]);
      const args = inAxes.map((axis, i) => (axis === null ? examples[0][i] : stack(column(i), { axis })));
      await checkVmap(each.f, args, { inAxes });
    };
    await fc.assert(fc.asyncProperty(batches, holds), { seed, numRuns: each.broadcasts ? 3 : 8 });
  });
});
