import fc from "fast-check";
import { expect, test } from "vitest";
import { compile, SHOWN, shownType } from "./compilers.js";

/** Of one to seven digits, and often next to a power of ten, where carries and borrows run far. */
const size = fc
  .tuple(
    fc.integer({ min: 0, max: 6 }),
    fc.oneof(fc.constant(1), fc.double({ min: 1, max: 9.9, noNaN: true })),
    fc.nat(2),
  )
  .map(([digits, lead, step]) => Math.max(1, Math.floor(lead * 10 ** digits) + step - 1));

test("sums, differences, products and quotients of sizes too large to run are exact", () => {
  const cases = fc.sample(fc.tuple(size, size), { seed: 1, numRuns: 60 }).flatMap(([a, b]): [string, number[]][] => [
    [`concatenate([ones([${a}]), ones([${b}])])`, [a + b]],
    [`slice(ones([${a}]), [${b}, null])`, [Math.max(a - b, 0)]],
    [`slice(ones([${a}]), [null, null, -${b}])`, [Math.ceil(a / b)]],
    [`reshape(ones([${a}, ${b}]), [-1])`, [a * b]],
    [`reshape(ones([${a * b}]), [-1, ${b}])`, [a, b]],
  ]);
  const head = `import { concatenate, ones, reshape, slice } from "cotangent"; ${SHOWN}`;
  const diagnostics = compile("TypeScript 7", {
    "sizes.ts": [head, ...cases.map(([call]) => `shown = ${call};`)].join("\n"),
  });
  expect(diagnostics.map(shownType)).toEqual(cases.map(([, shape]) => `NDArray<[${shape.join(", ")}], "float32">`));
});
