/** Surrounding an array with a constant, or with more of itself. */
import { DTypeError, ShapeError } from "../errors.js";
import type { NDArray } from "../ndarray.js";
import type { Operand } from "../operand.js";
import * as op from "../operations.js";
import { checkOptions } from "../options.js";
import { repeated, showShape, type Shape } from "../shape.js";
import type { Value } from "../trace.js";
import type { Pad } from "../types/extend.js";
import type { Checked, NoOptions, Options, Result } from "../types/verdict.js";
import { checkSize } from "../typing.js";
import { checkChoice, checkCount, isList, listOf } from "./arguments.js";
import { formula } from "./formula.js";
import { gatherAlong } from "./indices.js";
import { onValue, storedAs } from "./promotion.js";

/** How much `pad` adds: one width for every side, one `[before, after]` for every axis, or such a pair for each. */
export type PadWidths = number | readonly number[] | readonly (readonly number[])[];

function widthPairs(widths: PadWidths, shape: Shape): (readonly [number, number])[] {
  const rows: readonly unknown[] = isList(widths) && widths.every(isList) ? widths : [widths];
  const pairs = rows.map((row) => listOf(row).map((width) => checkCount("pad", "each width", width)));
  if (![1, shape.length].includes(pairs.length) || pairs.some(({ length }) => length !== 1 && length !== 2)) {
    throw new ShapeError(
      `pad: widths ${JSON.stringify(widths)} do not fit shape ${showShape(shape)}; give [before, after] for each axis`,
    );
  }
  return shape.map((_, axis) => {
    const [before, after = before] = pairs[axis % pairs.length];
    return [before, after];
  });
}

/** A walk from 0 to `top` and back, over and over, that rests for `rest` steps at each end. */
function bounced(i: Value, top: number, rest: number): Value {
  const phase = op.apply("mod", i, 2 * (top + rest));
  return op.apply("minimum", phase, op.sub(2 * top + rest, phase));
}

/** Which of `n` elements each mode reads at a position `i` that may lie outside them. */
const SOURCES = {
  edge: (i: Value, n: number): Value => op.apply("minimum", op.apply("maximum", i, 0), n - 1),
  reflect: (i: Value, n: number): Value => bounced(i, n - 1, 0),
  symmetric: (i: Value, n: number): Value => bounced(i, n - 1, 1),
  wrap: (i: Value, n: number): Value => op.apply("mod", i, n),
};

type Extension = keyof typeof SOURCES;

/** Only the margins are gathered, so that the middle stays a plain copy. */
const extended = /* @__PURE__ */ formula(([x], mode: Extension, befores: Shape, afters: Shape) =>
  x.shape.reduce((grown: Value, extent, axis) => {
    const margin = (start: number, count: number): Value[] => {
      if (count === 0) return [];
      if (extent === 0)
        throw new ShapeError(
          `pad: axis ${axis} of shape ${showShape(x.shape)} is empty, so only a constant can extend it`,
        );
      const value = SOURCES[mode](op.add(op.iota(count), start), extent);
      return [gatherAlong("pad", grown, { value, inBounds: true, distinct: false }, axis)];
    };
    return op.concatenate([...margin(-befores[axis], befores[axis]), grown, ...margin(extent, afters[axis])], axis);
  }, x),
);

/** The options of `pad`. */
export interface PadOptions {
  /** The constant: 0 by default. */
  readonly value?: Operand | undefined;
  /**
   * What follows `1 2 3`: a `"constant"`, as by default, or `3 3` for `"edge"`, `2 1` for `"reflect"`, `3 2` for
   * `"symmetric"` and `1 2` for `"wrap"`.
   */
  readonly mode?: "constant" | "edge" | "reflect" | "symmetric" | "wrap" | undefined;
}

/**
 * Surrounds an array with `value`, which is 0 by default, or with its own elements as `mode` says.
 * @example pad(ones([2, 2]), [[1, 0], [0, 2]], { value: -1 });
 * @example pad(array([1, 2, 3]), 2, { mode: "reflect" }); // [3, 2, 1, 2, 3, 2, 1]
 */
export function pad<
  X extends Operand,
  const Widths extends PadWidths,
  const O extends PadOptions = NoOptions,
  G = unknown,
>(
  x: X,
  widths: Checked<Widths, Pad<G, X, Widths, O>>,
  options?: Options<G, "pad", O, PadOptions>,
): Result<Pad<G, X, Widths, O>>;
export function pad(x: Operand, widths: PadWidths, options?: PadOptions): NDArray {
  const { value: given, mode = "constant" } = checkOptions("pad", options, ["value", "mode"]);
  const kind = checkChoice("pad", "mode", mode, ["constant", ...(Object.keys(SOURCES) as Extension[])]);
  if (kind !== "constant" && given !== undefined)
    throw new DTypeError(`pad: mode "${kind}" takes no value; leave one of them out`);
  return onValue("pad", x, (value) => {
    const fill = storedAs("pad", given === undefined ? 0 : given, value.dtype);
    if (fill.shape.length > 0) throw new ShapeError(`pad: value must be a scalar, got shape ${showShape(fill.shape)}`);
    const pairs = widthPairs(widths, value.shape);
    const shape = pairs.map(([before, after], axis) => before + value.shape[axis] + after);
    checkSize("pad", shape);
    const [starts, afters] = [0, 1].map((side) => pairs.map((pair) => pair[side]));
    if (kind !== "constant") return extended([value], kind, starts, afters);
    return op.pad(value, fill, { starts, steps: repeated(shape.length, 1) }, shape);
  });
}
