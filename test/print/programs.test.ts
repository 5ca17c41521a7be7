import { jit, useBackend, type NDArray } from "cotangent";
import { arbProgram } from "cotangent/props";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { viaSource } from "./printed.js";

beforeAll(() => useBackend("reference"));

/** Adding 0 drops the sign of a zero, which the absorbing product leaves open. */
const facts = (x: NDArray) => [x.shape, x.dtype, Array.from(x.dataSync(), (element) => element + 0)];

test.each([false, true])("the printed source of a random program gives its values (edge values: %s)", (edges) => {
  fc.assert(
    fc.property(arbProgram({ edges }), ({ f, args }) => {
      expect(viaSource(f)(...args).map(facts)).toEqual(jit(f)(...args).map(facts));
    }),
    { seed: 9, numRuns: 40 },
  );
});
