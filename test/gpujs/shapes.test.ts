/** Seeded properties over shapes and layouts. `GPUJS_RUNS` multiplies the number of runs, and `GPUJS_SEED` changes them. */
import * as ct from "cotangent";
import fc from "fast-check";
import { describe, test } from "vitest";
import { range } from "../../core/shape.js";
import { describeOnGpu } from "../support/gpu.js";
import { arbLayout, arbShape, viewed } from "../wasm/arrays.js";
import { expectAgreement } from "./agreement.js";

const arbDType = fc.constantFrom<ct.AnyDType>("float32", "float32", "int32");
const arbAxes = fc.array(fc.boolean(), { minLength: 4, maxLength: 4 });
const arbSubscripts = fc.constantFrom("ik,kj->ij", "ik,kj->ji", "bik,bkj->ijb", "aik,kj->iaj", "ikl,lkj->ij");

function declareProperties(backend: ct.BackendName, numRuns: number): void {
  const runs = { numRuns: numRuns * Number(process.env.GPUJS_RUNS ?? 1), seed: Number(process.env.GPUJS_SEED ?? 1) };

  test("reductions and running totals along any axes of any view", () =>
    fc.assert(
      fc.asyncProperty(arbShape(1, 4, 200_000), arbDType, arbLayout, arbAxes, (shape, dtype, layout, chosen) => {
        const [stored, view] = viewed(shape, dtype, layout);
        const axis = range(shape.length).filter((i) => !chosen[i]);
        const f = (x: ct.NDArray) => [
          ct.sum(view(x), { axis }),
          ct.less(ct.max(view(x), { axis }), 4),
          ct.cumsum(view(x), { axis: axis[0] }),
        ];
        return expectAgreement(backend, f, [stored]);
      }),
      runs,
    ));

  test("contractions of any views", () =>
    fc.assert(
      fc.asyncProperty(
        arbSubscripts,
        fc.gen(),
        arbDType,
        arbLayout,
        arbLayout,
        (subscripts, gen, dtype, ...layouts) => {
          const labels = [...new Set(subscripts.match(/\w/g))];
          const extents = gen(arbShape, labels.length, labels.length, 2_000_000);
          const shapes = subscripts
            .split(/,|->/)
            .map((own) => Array.from(own, (label) => extents[labels.indexOf(label)]));
          const [[a, viewA], [b, viewB]] = layouts.map((layout, i) => viewed(shapes[i], dtype, layout));
          return expectAgreement(backend, (x, y) => ct.maximum(ct.einsum(subscripts, viewA(x), viewB(y)), -9), [a, b]);
        },
      ),
      runs,
    ));
}

describe("the webasm mode", () => declareProperties("gpujs:webasm", 15));
describeOnGpu("the webgpu mode", () => declareProperties("gpujs:webgpu", 6));
