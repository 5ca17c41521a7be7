/** Contractions, with a tile of cells for each thread, so that an element that is loaded serves several. */
import { computeDTypeOf } from "../../../core/dtype.js";
import { range, sizeOf, stridesOf, type Shape } from "../../../core/shape.js";
import { inOrder, type Address, type ContractKernel, type Role } from "../../../compiler/lower/index.js";
import { expression, joined, type Value } from "./code.js";
import type { Dialect } from "./dialect.js";
import { fillKernel, KernelWriter, placeIn, type DeviceBuffer, type ElementAt, type KernelSource } from "./kernel.js";
import { accumulate, foldKernels, shareOut, type Fold } from "./reduction.js";

/** Below these, a tile saves less than it costs to compile and to unpack. */
const [FEWEST_PRODUCTS, FEWEST_TERMS] = [2 ** 15, 4];
/** With this many cells, large tiles still leave a GPU enough threads. */
const MANY_CELLS = 2 ** 21;
/** The most operations that a thread spends on finishing its cells. A longer finish gets a kernel of its own. */
const LONGEST_FINISH = 256;
/** An operand is worth rearranging if it overflows a first-level cache, and each element is used this often. */
const [FEWEST_REARRANGED, FEWEST_USES] = [2 ** 15, 128];

/** The cells of a tile across the threads' direction, and along it. A kernel can return no more than four. */
function tileShape({ mode }: Dialect, cells: number): readonly [across: number, along: number] | undefined {
  if (mode === "webgpu") return cells >= MANY_CELLS ? [8, 8] : [4, 4];
  // In webasm a load along the threads is a gather, and one across them is a single read. The cpu mode would
  // allocate an array for every tile.
  return mode === "webgl2" ? [2, 2] : mode === "webasm" ? [4, 1] : undefined;
}

/** The longest row axis and the longest column axis, in order. Threads run along the second. */
function tiledAxes({ roles, extents }: ContractKernel): number[] {
  const longest = (role: Role): number =>
    range(roles.length)
      .filter((axis) => roles[axis] === role)
      .reduce((a, b) => (extents[b] >= extents[a] ? b : a));
  return [longest("row"), longest("column")].toSorted((a, b) => a - b);
}

/**
 * An operand with its elements side by side along the axis that is walked fastest: that of the threads on a GPU, and
 * the innermost loop's on the CPU. It is copied into that order where that pays.
 */
function rearranged(dialect: Dialect, kernel: ContractKernel, operand: Address): [Address, ...KernelSource[]] {
  const [{ extents }, { buffer, strides }] = [kernel, operand];
  const fastest = dialect.isShader ? tiledAxes(kernel)[1] : extents.length - 1;
  const axes = [...range(extents.length).filter((axis) => strides[axis] !== 0 && axis !== fastest), fastest];
  const shape = axes.map((axis) => extents[axis]);
  const size = sizeOf(shape);
  const pays = size >= FEWEST_REARRANGED && size <= buffer.size && sizeOf(extents) >= FEWEST_USES * size;
  if (Math.abs(strides[fastest]) <= 1 || !pays) return [operand];
  const copy = fillKernel(dialect, "rearrange", { dtype: computeDTypeOf(buffer.dtype), size }, shape, (writer, index) =>
    writer.load(buffer, { offset: operand.offset, terms: axes.map((axis, i) => [index[i], strides[axis]]) }),
  );
  return [
    { buffer: copy.target, offset: 0, strides: extents.map((_, axis) => stridesOf(shape)[axes.indexOf(axis)] ?? 0) },
    copy,
  ];
}

/** Every index among these extents, in row-major order. */
const indicesOf = (extents: Shape): number[][] =>
  extents.reduce<number[][]>((heads, extent) => heads.flatMap((head) => range(extent).map((i) => [...head, i])), [[]]);

type FactorsAt = (writer: KernelWriter, index: readonly Value[]) => Value[];

/** `tile` is how many cells a thread has along each kept axis. */
function tiledKernels(
  dialect: Dialect,
  fold: Fold,
  factorsAt: FactorsAt,
  tile: Shape,
  finishLength: number,
): KernelSource[] {
  const { name, dtype, kept, reduced } = fold;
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

  if (dialect.storesFreely && parts === 1 && cells.length * finishLength <= LONGEST_FINISH) {
    cells.forEach((cell, i) =>
      writer.store(fold.target.dtype, placeIn(kept, cell), fold.finish(writer, cell, totals[i])),
    );
    return [writer.finish(name, fold.target)];
  }
  /** `term` takes the cell, followed by the part. */
  const finishing = (term: ElementAt): KernelSource[] =>
    foldKernels(dialect, { ...fold, name: `finish ${name}`, reduced: [parts], term });

  if (dialect.storesFreely) {
    const partials: DeviceBuffer = { dtype, size: parts * sizeOf(kept) };
    cells.forEach((cell, i) => writer.store(fold.dtype, placeIn([...lanes, ...kept], [...lane, ...cell]), totals[i]));
    return [
      writer.finish(name, partials),
      ...finishing((next, index) => next.load(partials, placeIn([parts, ...kept], [index[kept.length], ...index]))),
    ];
  }
  const packed: DeviceBuffer = { dtype, size: parts * sizeOf(tiles) * cells.length, packed: true };
  return [
    writer.finish(name, packed, expression("float")`[${joined("float", totals, ", ")}]`),
    ...finishing((next, index) => {
      const pairs = kept.map((extent, axis) => next.integers.split(index[axis], tile[axis], extent));
      const place = [index[kept.length], ...pairs.map(([outer]) => outer), ...pairs.map(([, inner]) => inner)];
      return next.load(packed, placeIn([parts, ...tiles, ...tile], place));
    }),
  ];
}

export function contractionKernels(dialect: Dialect, kernel: ContractKernel): KernelSource[] {
  const { extents, roles, value, target } = kernel;
  const [kept, reduced] = [extents.slice(0, roles.indexOf("inner")), extents.slice(roles.indexOf("inner"))];
  const [[left, ...ofLeft], [right, ...ofRight]] = [kernel.left, kernel.right].map((operand) =>
    rearranged(dialect, kernel, operand),
  );
  const dtype = computeDTypeOf(left.buffer.dtype);
  const factorsAt: FactorsAt = (writer, index) =>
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
    return [...ofLeft, ...ofRight, ...foldKernels(dialect, fold)];
  }
  const axes = tiledAxes(kernel);
  const tile = kept.map((extent, axis) =>
    Math.min(shape[axes.indexOf(axis)] ?? 1, dialect.storesFreely ? extent : Infinity),
  );
  return [...ofLeft, ...ofRight, ...tiledKernels(dialect, fold, factorsAt, tile, inOrder([value]).length)];
}
