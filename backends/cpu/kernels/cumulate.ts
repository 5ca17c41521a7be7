/** Running sums and products. Floats run in float64, and the lanes follow separate sequences. */
import { isFloat } from "../../../core/dtype.js";
import { COMBINERS, identityOf } from "../../../core/scalar.js";
import { sizeOf } from "../../../core/shape.js";
import type { Buffer, CumulateKernel } from "../../../compiler/lower/index.js";
import { MIN_LANES, type Processor } from "../processor.js";
import { convert } from "../vector/convert.js";
import { apply } from "../vector/elementwise.js";
import { literal } from "../vector/lanes.js";
import { Accumulator } from "../vector/accumulator.js";
import { cheapest, vectoringsOf, workPerPoint } from "./cost.js";
import { readView, siteOf, viewOf, writeView, type View } from "./evaluate.js";
import { cornerOf, countTiles, firstTile, growTile, moveTile, stepsOf, vectorsOf, walk } from "./loops.js";
import type { Routine } from "./routine.js";

const [OUTER, ALONG, INNER] = [0, 1, 2];
/** The work at one point, which is mostly that of waiting for the total before it. */
const COST = 16;

export function cumulateRoutine(
  { combine, reverse, extents, source, result }: CumulateKernel,
  processor: Processor,
): Routine {
  const [, length, inner] = extents;
  const axis = inner > 1 ? INNER : OUTER;
  // Separate rows are read an element at a time, which wider vectors would not speed up.
  const { lanes } = cheapest(vectoringsOf(processor, axis === INNER ? [axis] : []), (each) =>
    workPerPoint(extents, each),
  );
  const steps = stepsOf(3, [axis, axis === INNER ? 4 * MIN_LANES : lanes]);
  const least = steps.map((step, each) => (each === ALONG ? length : Math.min(step, extents[each])));
  const sizes = growTile(extents, least, [OUTER, INNER], processor.tileWork / COST / length);
  const dtype = isFloat(source.dtype) ? "float64" : source.dtype;
  const walked = { offset: reverse ? (length - 1) * inner : 0, strides: [length * inner, reverse ? -inner : inner, 1] };
  return {
    lanes,
    tiles: countTiles(extents, sizes, [OUTER, INNER]),
    work: sizeOf(extents) * COST,
    scratchBytes: 0,
    emit(context, index) {
      const { fn } = context;
      const [from, to] = [source, result].map((buffer: Buffer): View => viewOf(context, { buffer, ...walked }));
      const tile = moveTile(fn, firstTile(extents, sizes), [OUTER, INNER], index);
      const identity = literal(fn, dtype, identityOf(combine, dtype));
      walk(fn, tile, [OUTER, INNER], steps, cornerOf(tile), (sequences) => {
        const totals = vectorsOf(fn, sequences, axis).map(({ count }) => new Accumulator(fn, identity, count));
        walk(fn, tile, [ALONG], steps, sequences, (block) =>
          vectorsOf(fn, block, axis).forEach((vector, i) => {
            const site = siteOf(context, vector.count);
            const total = apply(
              site,
              COMBINERS[combine],
              totals[i].get(),
              convert(site, readView(fn, from, vector), dtype),
            );
            totals[i].set(total);
            writeView(fn, to, vector, convert(site, total, result.dtype));
          }),
        );
      });
    },
  };
}
