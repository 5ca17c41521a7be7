/** Running totals in linear work: totals of blocks, their own running totals, and then the rest of each block. */
import { sizeOf } from "../../../core/shape.js";
import type { Buffer, CumulateKernel } from "../../../compiler/lower/index.js";
import type { Value } from "./code.js";
import type { Dialect } from "./dialect.js";
import { integerOf } from "./integers.js";
import { fillKernel, placeIn, type KernelSource, type KernelWriter } from "./kernel.js";
import { combined, identity } from "./reduction.js";

const BLOCK = 8;

export function cumulationKernels(dialect: Dialect, kernel: CumulateKernel): KernelSource[] {
  const { combine, reverse, extents, source, result } = kernel;
  const [outer, length, inner] = extents;
  const [how, name] = [{ combine, dtype: source.dtype }, `cum${combine}`];
  /** Turns a position into its number in the order of the run, and back. */
  const ordinal = ({ integers }: KernelWriter, position: Value): Value =>
    reverse ? integers.sub(length - 1, position) : position;

  /** `start`, combined with the elements of a block up to the one numbered `last`, or with all of them. */
  const withBlock = (
    writer: KernelWriter,
    [row, block, column]: readonly Value[],
    start: Value,
    last?: Value,
  ): Value => {
    const { code, integers } = writer;
    const first = integers.mul(block, BLOCK);
    return code.loop(Math.min(BLOCK, length), [start], (iteration, [total]) => {
      const number = integers.add(first, iteration);
      const position = ordinal(writer, last ? integers.minimum(number, last) : number);
      const next = combined(writer, how, total, writer.load(source, placeIn(extents, [row, position, column])));
      return [last ? integers.select(integers.lessEqual(number, last), next, total) : next];
    })[0];
  };

  // The last block comes before no other, so its total is not needed.
  const blocks = [outer, Math.ceil(length / BLOCK) - 1, inner] as const;
  const [totals, running] = [0, 1].map((): Buffer => ({ dtype: source.dtype, size: sizeOf(blocks) }));
  const last = fillKernel(dialect, name, result, extents, (writer, [row, position, column]) => {
    const { integers } = writer;
    const number = ordinal(writer, position);
    const [block] = integers.split(number, BLOCK, length);
    if (totals.size === 0) return withBlock(writer, [row, block, column], identity(writer, how), number);
    const isFirst = integers.equal(block, integerOf(0));
    const before = writer.load(
      running,
      placeIn(blocks, [row, integers.select(isFirst, block, integers.sub(block, 1)), column]),
    );
    return withBlock(writer, [row, block, column], integers.select(isFirst, identity(writer, how), before), number);
  });
  if (totals.size === 0) return [last];
  return [
    fillKernel(dialect, `${name} of blocks`, totals, blocks, (writer, index) =>
      withBlock(writer, index, identity(writer, how)),
    ),
    ...cumulationKernels(dialect, { ...kernel, reverse: false, extents: blocks, source: totals, result: running }),
    last,
  ];
}
