/** Chooses a contraction's block of registers, its tiles, and which operands to pack. */
import { bytesPerElement, computeDTypeOf } from "../../../core/dtype.js";
import { range, sizeOf } from "../../../core/shape.js";
import type { Address, ContractKernel, Role } from "../../../compiler/lower/index.js";
import { CACHE_LINE, MIN_LANES, type Processor } from "../processor.js";
import { cheapest, vectoringsOf, workPerPoint } from "./cost.js";
import { countTiles, endingIn, growTile, productOf, stepsOf, type Sizes, type Vectoring } from "./loops.js";
import { cut, ENOUGH_TILES, type Cuts } from "./segments.js";

/** The terms that a block takes in before it stores its totals. A strip of that length stays in the L1 cache. */
const CHUNK = 256;
/** A wide panel flushes that cache anyway, so for each byte of its width it takes this many terms, up to the longest. */
const [TERMS_PER_BYTE, LONGEST_CHUNK] = [4, 1024];
/** The chunk where the wide operand is used too little to be packed, and its rows are read side by side. */
const STREAMED_CHUNK = 8;
/** The most rows of a tile whose tall operand is packed: enough that packing the wide one is a small part of its work. */
const TILE_ROWS = 256;
/** A result of one or two panels is broad if its rows have so many bytes, and are so many. */
const [BROAD_BYTES, BROAD_HEIGHT] = [4 * CACHE_LINE, 64];
/** Terms this far apart crowd into a few sets of the cache, so that even two panels repay packing them. */
const DISTANT_BYTES = 1024;
/** The share of the L2 cache that a tile's panels fill, at the usual chunk. */
const PANELS_SHARE = 1 / 4;
/** Enough that a thread which starts late leaves the others something to take over. */
const TILES_PER_THREAD = 4;
/** More rows than this make the code longer and no quicker. */
const MOST_BLOCK_ROWS = 8;
/** Multiply-adds must be this many to keep two units busy through a latency of four cycles. */
const PIPELINED = 8;
/** The cost of a broadcast, of a load from a panel, and of one more shape of block to compile, beside that of the multiply-adds. */
const [LOAD_COST, PANEL_COST, RAGGED_COST] = [0.35, 1, 0.03];
/** The costs, beside a multiply-add, of a total stored against the grain and of an operand read against it. */
const [STRIDED_STORE_COST, STRIDED_READ_COST] = [32, 6];
/** From this size and depth, half of a symmetric product costs more than mirroring the other half. */
const LEAST_SYMMETRIC = 256;
/** A sum is split among threads only into segments of this many terms, with this many partial results in all. */
const [LEAST_SEGMENT, MOST_PARTIALS] = [1024, 2 ** 17];

/** The vector axis is the last of `columns`, along which `wide` moves. The block's rows are the last of `rows`. */
export interface Roles {
  readonly lanes: number;
  readonly batch: readonly number[];
  readonly rows: readonly number[];
  readonly columns: readonly number[];
  readonly inner: readonly number[];
  readonly tall: Address;
  readonly wide: Address;
}

export interface ContractTiling extends Roles, Cuts {
  /** Those of a block of registers. */
  readonly steps: Sizes;
  /** Those of a tile, and of a chunk along the inner axes. */
  readonly sizes: Sizes;
  readonly packsTall: boolean;
  readonly packsWide: boolean;
  /** Whether a block asks for the place of its totals while it computes them. */
  readonly prefetchesTotals: boolean;
  /** Whether only the blocks that reach the diagonal, or lie above it, are computed. */
  readonly isSymmetric: boolean;
  readonly work: number;
}

export const lastOf = (axes: readonly number[]): number => axes[axes.length - 1];

/** Either operand may be the wide one: the choice goes by idle lanes, strided stores and strided packing. */
export function assignRoles({ extents, roles, left, right, target }: ContractKernel, processor: Processor): Roles {
  const playing = (role: Role): number[] => range(roles.length).filter((axis) => roles[axis] === role);
  const [batch, inner] = [playing("batch"), playing("inner")];
  const words = bytesPerElement(computeDTypeOf(left.buffer.dtype)) / 4;
  const sidesOf = (axis: number): Pick<Roles, "rows" | "columns" | "tall" | "wide"> =>
    roles[axis] === "column"
      ? { rows: playing("row"), columns: playing("column"), tall: left, wide: right }
      : { rows: playing("column"), columns: playing("row"), tall: right, wide: left };
  const costOf = ({ axis, lanes }: Vectoring): number => {
    const { rows, columns, tall, wide } = sidesOf(axis);
    const stores = target.strides[axis] === 1 ? 0 : STRIDED_STORE_COST / Math.min(productOf(extents, inner), CHUNK);
    // A read against the grain is paid once for all the rows, or columns, that a tile has.
    const reads = (stride: number, sharers: readonly number[]): number =>
      (stride === 1 ? 1 : STRIDED_READ_COST) / Math.min(productOf(extents, sharers), TILE_ROWS);
    const operands = reads(wide.strides[axis], rows) + reads(tall.strides[lastOf(inner)], columns);
    const products = workPerPoint(extents, { axis, lanes: lanes / words }) / words;
    // A block that is one register wide makes a load for each multiply-add.
    return products * (extents[axis] * words <= lanes ? 1 + LOAD_COST : 1) + stores + operands;
  };
  const { axis, lanes } = cheapest(vectoringsOf(processor, [...playing("row"), ...playing("column")]), costOf);
  const { rows, columns, tall, wide } = sidesOf(axis);
  const rowAxis = cheapest(rows, (each) => -Math.min(extents[each], MOST_BLOCK_ROWS));
  return { lanes, batch, inner, tall, wide, rows: endingIn(rows, rowAxis), columns: endingIn(columns, axis) };
}

/** The block, in rows and registers, that covers so many of each at least cost. Its operands need registers too. */
function chooseBlock(
  { registers }: Processor,
  height: number,
  width: number,
): readonly [rows: number, vectors: number] {
  const blocks = range(Math.min(width, Math.max(2, Math.floor(registers / 8))), 1).flatMap((vectors) => {
    const most = Math.min(height, MOST_BLOCK_ROWS, Math.floor((registers - vectors - 2) / vectors));
    return range(most, 1).map((rows) => [rows, vectors] as const);
  });
  const pieces = (extent: number, step: number): (readonly [size: number, count: number])[] =>
    [[step, Math.floor(extent / step)] as const, [extent % step, 1] as const].filter(([size]) => size > 0);
  return cheapest(blocks, ([rows, vectors]) => {
    const costs = pieces(height, rows).flatMap(([r, down]) =>
      pieces(width, vectors).map(
        ([v, across]) => down * across * (Math.max(r * v, PIPELINED) + LOAD_COST * r + PANEL_COST * v),
      ),
    );
    return costs.reduce((a, b) => a + b) * (1 + RAGGED_COST * costs.length);
  });
}

/** Whether the operands are one matrix and its transpose. */
function isGram({ rows, columns, tall, wide }: Roles): boolean {
  const swapped = (axis: number): number => (axis === rows[0] ? columns[0] : axis === columns[0] ? rows[0] : axis);
  const isSame = tall.buffer === wide.buffer && tall.offset === wide.offset;
  return (
    isSame &&
    rows.length + columns.length === 2 &&
    tall.strides.every((stride, axis) => stride === wide.strides[swapped(axis)])
  );
}

export function tileContraction(
  { extents, target }: ContractKernel,
  roles: Roles,
  processor: Processor,
): ContractTiling {
  const { lanes, batch, rows, columns, inner, tall, wide } = roles;
  const { threads, l1Bytes, l2Bytes, parallelWork, tileWork } = processor;
  const [height, width, depth] = [rows, columns, inner].map((axes) => productOf(extents, axes));
  const bytes = bytesPerElement(computeDTypeOf(wide.buffer.dtype));
  const isSymmetric = Math.min(width, depth) >= LEAST_SYMMETRIC && extents[lastOf(rows)] === width && isGram(roles);
  const perRegister = (4 * lanes) / bytes;
  const work = (sizeOf(extents) * MIN_LANES) / perRegister;
  const [blockRows, vectors] = chooseBlock(
    processor,
    extents[lastOf(rows)],
    Math.ceil(extents[lastOf(columns)] / perRegister),
  );
  const panel = vectors * perRegister;
  const steps = stepsOf(
    extents.length,
    [lastOf(rows), blockRows],
    [lastOf(columns), panel],
    [lastOf(inner), MIN_LANES],
  );

  const [isContiguous, isNarrow] = [wide.strides[lastOf(columns)] === 1, width <= 2 * panel];
  // Rows of several cache lines repay packing even where they lie end to end, as it aligns their vectors.
  const isBroad = width * bytes >= BROAD_BYTES && height >= BROAD_HEIGHT;
  const isNear = width * depth * bytes <= l1Bytes || (isNarrow && !isBroad && wide.strides[lastOf(inner)] === width);
  const isStreamed = isContiguous && !isNear && height <= Math.max(blockRows, MOST_BLOCK_ROWS);
  const packsWide = isContiguous ? !isNear && !isStreamed : height > blockRows || !isNear;
  const gap = Math.abs(tall.strides[lastOf(inner)]) * bytes;
  const isScattered = isNarrow ? isBroad && gap >= DISTANT_BYTES : gap >= CACHE_LINE;
  const packsTall = isScattered && height * depth * bytes > l1Bytes;

  // A tile of a cache line's width can afford a longer chunk, which reads the tall operand in longer runs.
  const longer = width * bytes <= CACHE_LINE ? LONGEST_CHUNK : Math.min(LONGEST_CHUNK, TERMS_PER_BYTE * panel * bytes);
  const length = isStreamed ? STREAMED_CHUNK : packsTall ? CHUNK : Math.max(CHUNK, longer);
  const least = steps.map((step, axis) => Math.min(step, extents[axis]));
  const chunk = growTile(extents, least, inner, length);
  const sizesFor = (tileRows: number, tileColumns: number): Sizes => {
    const plane = growTile(extents, growTile(extents, chunk, rows, tileRows), columns, tileColumns);
    return growTile(extents, plane, batch, tileWork / (productOf(plane, [...rows, ...columns]) * depth));
  };

  // Segments change the order of a sum, so they go by the shape. Tiles do not, and shrink to suit the threads.
  const results = sizeOf(extents) / depth;
  const most = Math.min(MOST_PARTIALS / results, depth / LEAST_SEGMENT, work / tileWork, ENOUGH_TILES);
  const cuts = cut(countTiles(extents, chunk, inner), work < parallelWork ? 1 : most);
  const wanted = threads === 1 || work < parallelWork ? 1 : Math.min(TILES_PER_THREAD * threads, work / tileWork);
  let tileRows = Math.min(height, Math.max((packsTall || isSymmetric ? 1 : 4) * TILE_ROWS, tileWork / (width * depth)));
  const terms = isStreamed ? CHUNK / 8 : Math.max(CHUNK, productOf(chunk, inner) / 2);
  let tileColumns = Math.min(width, (PANELS_SHARE * l2Bytes) / terms / bytes);
  const kept = [...batch, ...rows, ...columns];
  while (cuts.segments * countTiles(extents, sizesFor(tileRows, tileColumns), kept) < wanted) {
    // Each tile reads, and perhaps packs, its share of both operands. Halve the side that adds less of that.
    const [byRows, byColumns] = [(packsWide ? 4 : 1) / tileRows, (packsTall ? 4 : 1) / tileColumns];
    const mayNarrow = tileColumns > Math.max(panel, CACHE_LINE / bytes);
    if (tileRows > 4 * blockRows && (byRows <= byColumns || !mayNarrow)) tileRows /= 2;
    else if (mayNarrow) tileColumns /= 2;
    else break;
  }
  const sizes = sizesFor(tileRows, tileColumns);
  const prefetchesTotals = results * bytes > l2Bytes && target.strides[lastOf(columns)] === 1;
  return { ...roles, ...cuts, steps, sizes, packsTall, packsWide, prefetchesTotals, isSymmetric, work };
}
