/** A step is an array function that has all of its arguments but the data. */
import { describeValue, DTypeError } from "../core/errors.js";
import type { Places } from "../core/functions/gather.js";
import { NDArray } from "../core/ndarray.js";
import type { Operand } from "../core/operand.js";
import type { Shape } from "../core/shape.js";
import type { AxesOf, KindOf } from "../core/types/arguments.js";
import type * as Arranging from "../core/types/arrange.js";
import type { Axes } from "../core/types/axes.js";
import type { Clip, Mapped, Paired, PairRule, Where } from "../core/types/broadcast.js";
import type { Dot, Matmul, Outer, Tensordot } from "../core/types/contract.js";
import type { Astype, FullLike } from "../core/types/create.js";
import type { Rule } from "../core/types/dtypes.js";
import type { Einsum } from "../core/types/einsum.js";
import type { Pad, Repeat, Tile } from "../core/types/extend.js";
import type { At, OneHot, Segments, Take, TakeAlong } from "../core/types/gather.js";
import type { Concatenate, Split, Stack } from "../core/types/join.js";
import type * as Layout from "../core/types/layout.js";
import type { Mismatch } from "../core/types/assert.js";
import type * as Products from "../core/types/products.js";
import type { Bounded, Concrete, IsConcrete, Lazy, Once, Proves } from "../core/types/proof.js";
import type { Reduction, SearchSorted, Swept, TopK } from "../core/types/reduce.js";
import type { Bincount, Compress, Nonzero, Unique } from "../core/types/selection.js";
import type { Diff, Interp, Trapezoid } from "../core/types/series.js";
import type { DynamicSlice, DynamicUpdate, Slice } from "../core/types/slice.js";
import type { Covariance, Quantile } from "../core/types/statistics.js";
import type { After, ArrayOf, Checked, Fault, Result } from "../core/types/verdict.js";
import type { Spectra, Spectrum, Way } from "../library/types/fft.js";
import type * as Layers from "../library/types/nn.js";
import type { Dirichlet, MultivariateNormal, Pointwise } from "../library/types/stats.js";
import type { Conv, ConvTranspose, Pool, Resize } from "../library/types/windows.js";

/** Each rule's verdict on the data `X`, with the other arguments `P`. A family's `P` starts with a name and a rule. */
interface Verdicts<in out G, in out X, in out P extends readonly unknown[]> {
  binary: Paired<G, P[0] & string, P[1] & PairRule, X, P[2]>;
  reduction: Reduction<G, P[0] & string, P[1] & Rule, X, P[2]>;
  sweep: Swept<G, P[0] & string, P[1] & Rule, X, P[2], P[3]>;
  segments: Segments<G, P[0] & string, P[1] & Rule, X, P[2], P[3]>;
  triangle: Layout.Triangle<G, P[0] & string, X>;
  where: Where<G, X, P[0], P[1]>;
  clip: Clip<G, X, P[0], P[1]>;
  astype: Astype<G, X, P[0]>;
  assertShape: After<Mismatch<AxesOf<G, X>, Axes<G, P[0]>>, ArrayOf<Axes<G, P[0]>, KindOf<G, X>>>;
  matmul: Matmul<G, X, P[0]>;
  dot: Dot<G, X, P[0]>;
  outer: Outer<G, X, P[0]>;
  tensordot: Tensordot<G, X, P[0], P[1]>;
  einsum: Einsum<G, P[0], P[1] extends readonly unknown[] ? [X, ...P[1]] : never>;
  reshape: Layout.Reshape<G, X, P[0]>;
  transpose: Layout.Transpose<G, X, P[0]>;
  moveaxis: Layout.Moveaxis<G, X, P[0], P[1]>;
  expandDims: Layout.ExpandDims<G, X, P[0]>;
  squeeze: Layout.Squeeze<G, X, P[0]>;
  broadcastTo: Layout.BroadcastInto<G, X, P[0]>;
  flip: Layout.Flip<G, X, P[0]>;
  roll: Layout.Roll<G, X, P[0]>;
  tile: Tile<G, X, P[0]>;
  repeat: Repeat<G, X, P[0], P[1]>;
  pad: Pad<G, X, P[0], P[1]>;
  concatenate: Concatenate<G, X, P[0]>;
  stack: Stack<G, X, P[0]>;
  split: Split<G, X, P[0], P[1]>;
  slice: Slice<G, X, P[0]>;
  take: Take<G, X, P[0], P[1]>;
  takeAlongAxis: TakeAlong<G, X, P[0], P[1]>;
  at: Beside<At<G, X, P[0]>, Mapped<G, "at", "same", X>>;
  dynamicSlice: DynamicSlice<G, X, P[0], P[1]>;
  dynamicUpdateSlice: DynamicUpdate<G, X, P[0], P[1]>;
  oneHot: OneHot<G, X, P[0], P[1]>;
  topK: TopK<G, X, P[0]>;
  searchsorted: SearchSorted<G, X, P[0]>;
  mapped: Mapped<G, P[0] & string, P[1] & Rule, X>;
  fullLike: FullLike<G, X, P[0], P[1]>;
  swapaxes: Arranging.Swapaxes<G, X, P[0], P[1]>;
  unstack: Arranging.Unstack<G, X, P[0]>;
  atSlice: Beside<Slice<G, X, P[0], "atSlice">, Mapped<G, "atSlice", "same", X>>;
  inner: Products.Inner<G, X, P[0]>;
  vdot: Products.Vdot<G, X, P[0]>;
  kron: Products.Kron<G, X, P[0]>;
  cross: Products.Cross<G, X, P[0], P[1]>;
  convolve: Products.Convolve<G, P[0] & string, X, P[1], P[2]>;
  polyval: Products.Polyval<G, X, P[0]>;
  diff: Diff<G, X, P[0]>;
  trapezoid: Trapezoid<G, X, P[0]>;
  interp: Interp<G, X, P[0], P[1]>;
  quantile: Quantile<G, X, P[0], P[1]>;
  covariance: Covariance<G, P[0] & string, X, P[1]>;
  bincount: Bincount<G, X, P[0]>;
  nonzero: Nonzero<G, X, P[0]>;
  compress: Compress<G, P[0], X, P[1]>;
  unique: Unique<G, X, P[0]>;
  spectrum: Spectrum<G, P[0] & Way, X, P[1]>;
  spectra: Spectra<G, P[0] & Way, P[1] & ("2" | "n"), X, P[2]>;
  normalised: Layers.Normalised<G, P[0] & string, X, P[1]>;
  batchNorm: Layers.BatchNormalised<G, X, P[1]>;
  glu: Layers.Glu<G, X, P[1]>;
  crossEntropy: Layers.CrossEntropy<G, X, P[0]>;
  attention: Layers.Attention<G, X, P[0], P[1]>;
  conv: Conv<G, X, P[0], P[1]>;
  convTranspose: ConvTranspose<G, X, P[0], P[1]>;
  pool: Pool<G, P[0] & string, P[1] & Rule, X, P[2], P[3]>;
  resize: Resize<G, X, P[0], P[1]>;
  pointwise: Pointwise<G, P[0] & string, P[1] extends readonly unknown[] ? [X, ...P[1]] : never, P[2]>;
  dirichlet: Dirichlet<G, X, P[0]>;
  multivariateNormal: MultivariateNormal<G, X, P[0], P[1]>;
}

type Beside<Part, Whole> = Part extends Fault ? Part : [Part, Whole];

type RuleName = keyof Verdicts<unknown, unknown, []>;

type Ruling<G, Name extends RuleName, X, P extends readonly unknown[]> = Lazy<G, Verdicts<G, X, P>, Name>;

/**
 * In `flow` a step meets a shape that is not resolved until the whole chain is called. Where its verdict `V` on that
 * would be a bare array, the gate stays shut until then.
 */
type ResultGate<G, X, V> =
  Concrete<G, X, null> extends NDArray<infer S, unknown>
    ? Proves<G, NDArray<Shape, never>, Item<V, 0>> extends true
      ? Once<S>
      : G
    : Proves<G, X, readonly unknown[]> extends true
      ? IsConcrete<G, X> extends true
        ? G
        : Once<X>
      : G;

/** What a step gives, in a form that the next one can take apart even while the verdict `V` is unresolved. */
interface Forms<in out V> {
  array: Result<V>;
  list: [...Bounded<Once<V>, Result<V, NDArray[]>, NDArray[]>];
  any: Once<V> extends unknown ? V : never;
  pair: [values: Result<Item<V, 0>>, indices: Result<Item<V, 1>>];
  places: Places<Result<Item<V, 1>>, Result<Item<V, 0>>>;
}

type Item<V, I extends number> = V extends readonly unknown[] ? V[I] : V;

/** The function that waits for the data, given the rule `Name` for its result and the other arguments `P`. */
export interface Step<
  in out Name extends RuleName,
  in out P extends readonly unknown[],
  in out Data = Operand,
  in out Form extends keyof Forms<unknown> = "array",
> {
  <const X extends Data, G = unknown>(
    x: Checked<X, Ruling<G, Name, X, P>>,
  ): Forms<Ruling<ResultGate<NoInfer<G>, X, Ruling<NoInfer<G>, Name, X, P>>, Name, X, P>>[Form];
}

/** The result suits any signature: this is where the typed ones meet the untyped functions. */
type DataLast = (...others: readonly unknown[]) => never;

/** `f`, taking its first argument last. */
export const dataLast =
  (f: (...args: never[]) => unknown): DataLast =>
  (...others) =>
    ((x: unknown): unknown => Reflect.apply(f, undefined, [x, ...others])) as never;

/** `dataLast` for a function whose other arguments are all optional, and which is easily passed on uncalled. */
export const optionsFirst =
  (caller: string, f: (...args: never[]) => unknown): DataLast =>
  (options) => {
    if (options instanceof NDArray || Array.isArray(options)) {
      throw new DTypeError(
        `${caller}: got ${describeValue(options)} in place of options; in cotangent/fp write ${caller}()(x), or pipe(x, ${caller}())`,
      );
    }
    return dataLast(f)(options);
  };
