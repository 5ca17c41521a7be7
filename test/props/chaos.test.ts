/** A program that the fuzzer found, whose slopes reach 1e11, so that the least step of a difference is barely small enough. */
import {
  array,
  astype,
  at,
  broadcastTo,
  cumprod,
  einsum,
  foriLoop,
  jit,
  mod,
  mul,
  pad,
  reshape,
  sin,
  slice,
  sub,
  sum,
  tile,
  variance,
  vmap,
} from "cotangent";
import { verifyGrads } from "cotangent/props";
import { expect, it } from "vitest";

const f = (v0) => {
  const [v18, v19, v20, v21] = vmap(
    (v1) => {
      const [v15, v16, v17] = foriLoop(
        0,
        2,
        (v2, [v3, v4, v5]) => {
          const v6 = at(
            v5,
            astype(
              mul(
                pad(slice(v4, [0, 2], [0, 2]), [
                  [0, 0],
                  [1, 0],
                ]),
                2.7,
              ),
              "int32",
            ),
            sub(mod(astype(mul(pad(sum(v3, { axis: [0] }), [[1, 0]]), 2.7), "int32"), 4), 2),
          ).set(reshape(slice(reshape(v0, [16]), [0, 2]), [2, 1]));
          const [v12, v13] = jit((v7, v8) => {
            const v9 = at(v8, mod(broadcastTo(v2, [3]), 4)).add(slice(v7, [0, 3], [0, 1]));
            const v10 = einsum("ij,kj->i", v7, v9);
            const v11 = variance(v10, { axis: [0] });
            return [v11, v4];
          })(v5, v6);
          const v14 = cumprod(broadcastTo(v12, [4]), { axis: 0 });
          return [broadcastTo(v12, [4, 2]), v13, sin(sub(v13, reshape(tile(v14, 2), [4, 2])))];
        },
        [v1, v1, v1],
      );
      return [v15, v16, v17, v17];
    },
    { inAxes: [0], outAxes: [0, 0, 0, 0] },
  )(v0);
  return [v18, v19, v20, v21];
};
const args = [
  array(
    [
      -1.2133, -1.7537, 1.4345, -1.7109, -1.3195, -1.1379, 1.3289, 0.1059, 0.9565, -1.5321, 1.8543, 0.6767, -1.9787,
      -0.0137, -1.6835, -0.2327,
    ],
    { shape: [2, 4, 2], dtype: "float64" },
  ),
];

it("a slope that differences can barely resolve is no false alarm", async () => {
  const skipped = expect.arrayContaining([expect.objectContaining({ reason: "kink" })]);
  expect(await verifyGrads(f, args)).toMatchObject({ right: { skipped } });
});
