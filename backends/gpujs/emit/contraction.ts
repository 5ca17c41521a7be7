/** Contractions, with a tile of cells for each thread, so that an element that is loaded serves several. */
import { range, sizeOf } from "../../../core/shape.js";
import { inOrder, type ContractKernel, type Role } from "../../lower/index.js";
import { expression, joined, type Value } from "./code.js";
import type { Dialect } from "./dialect.js";
import { KernelWriter, placeIn, type DeviceBuffer, type ElementAt, type KernelSource } from "./kernel.js";
import { accumulate, foldKernels, shareOut, type Fold } from "./reduction.js";

/** Below these, a tile saves less than it costs to compile and to unpack. */
const FEWEST_PRODUCTS = 2 ** 15;
const FEWEST_TERMS = 4;
/** With this many cells, large tiles still leave a GPU enough threads. */
const MANY_CELLS = 2 ** 21;
/** The most operations that a thread spends on finishing its cells. A longer finish gets a kernel of its own. */
const LONGEST_FINISH = 256;

/** The cells of a tile across the threads' direction, and along it. A kernel can return no more than four. */
function tileShape({ mode }: Dialect, cells: number): readonly [number, number] | undefined {
  if (mode === "webgpu") return cells >= MANY_CELLS ? [8, 8] : [4, 4];
  // In webasm a load along the threads is a gather, and one across them is a single read. The cpu mode would
  // allocate an array for every tile.
  return mode === "webgl2" ? [2, 2] : mode === "webasm" ? [4, 1] : undefined;
}

/** For each axis of the result, how many cells of it a thread has: more than one on one row and one column axis. */
function tileOf(
  { roles }: ContractKernel,
  kept: readonly number[],
  [across, along]: readonly [number, number],
): number[] {
  const longest = (role: Role): number =>
    range(kept.length)
      .filter((axis) => roles[axis] === role)
      .reduce((a, b) => (kept[b] >= kept[a] ? b : a));
  const [row, column] = [longest("row"), longest("column")];
  return kept.map((_, axis) => (axis === Math.max(row, column) ? along : axis === Math.min(row, column) ? across : 1));
}

/** Every index among these extents, in row-major order. */
const indicesOf = (extents: readonly number[]): number[][] =>
  extents.reduce<number[][]>((heads, extent) => heads.flatMap((head) => range(extent).map((i) => [...head, i])), [[]]);

export function contractionKernels(dialect: Dialect, kernel: ContractKernel): KernelSource[] {
  const { extents, roles, left, right, value, target } = kernel;
  const [kept, reduced] = [extents.slice(0, roles.indexOf("inner")), extents.slice(roles.indexOf("inner"))];
  const { dtype } = left.buffer;
  const factorsAt = (writer: KernelWriter, index: readonly Value[]): Value[] =>
    [left, right].map((address) => writer.load(address.buffer, writer.at(index).placeOf(address)));
  const fold: Fold = {
    name: "contract",
    combine: "sum",
    dtype,
    target: target.buffer,
    kept,
    reduced,
    isAlongRows: false,
    term: (writer, index) => writer.apply("mul", dtype, factorsAt(writer, index)),
    finish: (writer, index, total) => writer.at(index, total).valueOf(value),
  };
  const shape = tileShape(dialect, sizeOf(kept));
  if (!shape || dtype !== "float32" || sizeOf(extents) < FEWEST_PRODUCTS || sizeOf(reduced) < FEWEST_TERMS) {
    return foldKernels(dialect, fold);
  }

  const tile = tileOf(kernel, kept, shape).map((cells, axis) =>
    dialect.storesFreely ? Math.min(cells, kept[axis]) : cells,
  );
  const tiles = kept.map((extent, axis) => Math.ceil(extent / tile[axis]));
  const shares = shareOut(dialect, sizeOf(tiles), reduced, Infinity);
  const lanes = shares.map((share) => share.lanes);
  const parts = sizeOf(lanes);

  const writer = new KernelWriter(dialect, [...lanes, ...tiles]);
  const { integers } = writer;
  const [lane, corner] = [writer.index.slice(0, lanes.length), writer.index.slice(lanes.length)];
  // Where cells are stored one by one they lie far apart, so that neighbouring threads touch neighbouring elements.
  // A cell past the edge repeats the last one.
  const cells = indicesOf(tile).map((cell) =>
    cell.map((step, axis) => {
      const [stride, offset] = dialect.storesFreely ? [1, step * tiles[axis]] : [tile[axis], step];
      const position = integers.add(integers.mul(corner[axis], stride), offset);
      return (tiles[axis] - 1) * stride + offset < kept[axis] ? position : integers.minimum(position, kept[axis] - 1);
    }),
  );
  const totals = accumulate(writer, fold, shares, lane, cells.length, (inner) =>
    cells.map((cell) => expression("float")`(${joined("float", factorsAt(writer, [...cell, ...inner]), " * ")})`),
  );

  if (dialect.storesFreely && parts === 1 && cells.length * inOrder([value]).length <= LONGEST_FINISH) {
    cells.forEach((cell, i) => writer.store(placeIn(kept, cell), fold.finish(writer, cell, totals[i])));
    return [writer.finish(fold.name, fold.target)];
  }
  const finishing = (term: ElementAt): KernelSource[] =>
    foldKernels(dialect, { ...fold, name: "finish contract", reduced: [parts], term });
  const partFirst = (index: readonly Value[]): Value[] => [index[kept.length], ...index.slice(0, kept.length)];

  if (dialect.storesFreely) {
    const partials: DeviceBuffer = { dtype, size: parts * sizeOf(kept) };
    cells.forEach((cell, i) => writer.store(placeIn([...lanes, ...kept], [...lane, ...cell]), totals[i]));
    return [
      writer.finish(fold.name, partials),
      ...finishing((next, index) => next.load(partials, placeIn([parts, ...kept], partFirst(index)))),
    ];
  }
  const packed: DeviceBuffer = { dtype, size: parts * sizeOf(tiles) * cells.length, packed: true };
  return [
    writer.finish(fold.name, packed, expression("float")`[${joined("float", totals, ", ")}]`),
    ...finishing((next, index) => {
      const [part, ...cell] = partFirst(index);
      const pairs = cell.map((position, axis) => next.integers.split(position, tile[axis], kept[axis]));
      const place = [part, ...pairs.map(([outer]) => outer), ...pairs.map(([, inner]) => inner)];
      return next.load(packed, placeIn([parts, ...tiles, ...tile], place));
    }),
  ];
}
