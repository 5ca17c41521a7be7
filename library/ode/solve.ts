import { realDTypeOf } from "../../core/dtype.js";
import { DTypeError, ShapeError } from "../../core/errors.js";
import { checkReal } from "../../core/functions/promotion.js";
import { searchFor } from "../../core/graph.js";
import { all, array, isfinite, lessEqual, where } from "../../core/index.js";
import type { NDArray } from "../../core/ndarray.js";
import { checkOperand, converted, FRACTION, valueOf, wrap } from "../../core/operand.js";
import { convert, full, literal } from "../../core/operations.js";
import { checkFlag, checkOptions } from "../../core/options.js";
import { fromPairs, pairedType, toPairs } from "../../core/pairs.js";
import { showType, type ArrayType } from "../../core/shape.js";
import { inline, traceClosure, type Value } from "../../core/trace.js";
import { leafPaths, spreadPrefix } from "../../core/tree.js";
import type { Arrays } from "../../core/types/tree.js";
import {
  checkFunction,
  invoke,
  rebuild,
  staged,
  valuesLike,
  type TreeFunction,
} from "../../transforms/api/boundary.js";
import { named } from "../../transforms/api/named.js";
import { forDerivatives } from "../../transforms/custom-rules.js";
import { debug, vmap } from "../../transforms/index.js";
import { constantOf } from "../../transforms/sparsity/facts.js";
import { unknownOf, type Unknown } from "../implicit/problem.js";
import { every, some } from "../implicit/vectors.js";
import { EPSILON, TINY } from "../precision.js";
import { finestOf, lengthOf, ravel, unravel } from "../ravel.js";
import { checkSetting, NON_NEGATIVE, POSITIVE_COUNT } from "../settings.js";
import type { Trajectory } from "../types/solvers.js";
import { DORMAND_PRINCE } from "./explicit.js";
import { integrate } from "./integrate.js";
import type { Rates, State } from "./method.js";
import { rodas } from "./stiff.js";

const CALLER = "ode.solve";

/** A number for all of a tree, or a tree that covers it with numbers. */
export type Tolerances = number | readonly Tolerances[] | { readonly [key: string]: Tolerances };

/** The options of `ode.solve`. */
export interface OdeOptions {
  /** Whether to use an implicit method, whose steps are dearer but are not limited by fast decay. */
  readonly stiff?: boolean | undefined;
  /** Each step's error is kept within `atol + rtol · |y|`. By default it is 1e-5 in float32 and 1e-8 in float64. */
  readonly rtol?: number | undefined;
  /** One for all, or one for each leaf of `y0`. By default it is 1e-7 in float32 and 1e-10 in float64. */
  readonly atol?: Tolerances | undefined;
  /** The most steps to try, counting rejected ones: 100,000 by default. A larger bound costs nothing. */
  readonly maxSteps?: number | undefined;
}

/** What `ode.solve` gives. */
export interface OdeSolution<Ys> {
  /** The state at each time, along a new first axis. It is NaN at the times that were not reached. */
  readonly ys: Ys;
  /** Whether the last time was reached. */
  readonly converged: NDArray<[], "bool">;
  /** The steps that were tried. */
  readonly steps: NDArray<[], "int32">;
}

const DEFAULTS = { float32: { rtol: 1e-5, atol: 1e-7 }, float64: { rtol: 1e-8, atol: 1e-10 } } as const;
const MOST_STEPS = 2 ** 31 - 2;

function checkOrder(times: ArrayLike<number>): void {
  const direction = Math.sign(times[times.length - 1] - times[0]);
  for (let i = 0; i < times.length; i++) {
    if (!Number.isFinite(times[i]))
      throw new DTypeError(`${CALLER}: ts[${i}] is ${times[i]}; the times must be finite`);
  }
  for (let i = 1; i < times.length; i++) {
    if (times[i] === times[i - 1] || Math.sign(times[i] - times[i - 1]) === direction) continue;
    throw new DTypeError(
      `${CALLER}: the times must be monotonic, but they go from ${times[0]} to ${times[times.length - 1]}, and ts[${i}] is ` +
        `${times[i]} after ${times[i - 1]}; sort them, with the start first`,
    );
  }
}

/** The times, in the finer of their own dtype and the state's. */
function timesOf(given: unknown, dtype: "float32" | "float64"): NDArray {
  const ts = valueOf(Array.isArray(given) ? array(given as number[], { dtype }) : checkOperand(CALLER, given, "ts"));
  if (ts.shape.length !== 1 || ts.shape[0] === 0)
    throw new ShapeError(
      `${CALLER}: ts should be a vector of times that begins with the start, but is ${showType(ts)}`,
    );
  checkReal(CALLER, ts.dtype);
  const times = converted(ts, finestOf([ts, { dtype }]));
  const known = constantOf(convert(times, "float64"));
  if (known) checkOrder(known.storage.peek()!);
  return known ? wrap(times) : where(checkedOrder(CALLER, isMonotonic(wrap(times))), wrap(times), NaN);
}

/** An exporter that cannot assert claims this, and is left with a solve that fails on times of NaN. */
const checkedOrder = named("checkedOrder", {
  body: (caller: string, holds: NDArray): NDArray =>
    debug.assert(
      all(holds),
      `${caller}: the times must be finite and monotonic; sort them, with the start first`,
      holds,
    ),
  isVectorised: true,
});

function isMonotonic(ts: NDArray): NDArray {
  const [before, after]: NDArray[] = [ts.slice([0, -1]), ts.slice([1, null])];
  return every(all(isfinite(ts)), some(all(lessEqual(before, after)), all(lessEqual(after, before))));
}

/** How the leaves become the arrays that a method works on. */
interface Packing {
  readonly pack: (leaves: readonly Value[]) => State;
  readonly unpack: (state: State) => Value[];
}

/** A state of up to this many elements is kept as scalars. Those stay in registers, and under `vmap` each is a plain vector. */
const MOST_SCALARS = 8;

function packingOf(types: readonly ArrayType[], isStiff: boolean): Packing {
  const dtype = finestOf(types);
  if (isStiff) return { pack: (leaves) => [ravel(leaves)], unpack: ([vector]) => unravel(types, vector) };
  if (lengthOf(types) > MOST_SCALARS || lengthOf(types) === 0) {
    return {
      pack: (leaves) => leaves.map((leaf) => wrap(convert(toPairs(leaf), dtype))),
      unpack: (state) => types.map((type, i) => fromPairs(convert(valueOf(state[i]), realDTypeOf(type.dtype)), type)),
    };
  }
  return {
    pack: (leaves) => leaves.flatMap((leaf) => [...ravel([leaf], dtype)]),
    unpack: (state) => {
      let end = 0;
      const partsOf = (type: ArrayType): Value[] => state.slice(end, (end += lengthOf([type]))).map(valueOf);
      return types.map((type) => unravel([type], ravel(partsOf(type), dtype))[0]);
    },
  };
}

const mayContract = searchFor(({ name }) => name === "contract" || name === "call");

function absoluteTolerances(atol: unknown, { def, leaves, precision }: Unknown): Value[] {
  const paths = leafPaths(def, "atol");
  return spreadPrefix(CALLER, "atol", atol, def).map((each, i) => {
    const floor = Math.max(
      checkSetting(CALLER, typeof atol === "number" ? "atol" : paths[i], each, NON_NEGATIVE),
      TINY[precision],
    );
    return fromPairs(full(pairedType(leaves[i]), floor), leaves[i]);
  });
}

/**
 * Solves `dy/dt = f(t, y)` from `y0` at `ts[0]`, with adaptive steps of order 5, and gives `y` at each of `ts`, which may rise
 * or fall. It is differentiable by `y0`, `ts` and whatever `f` closes over.
 * @example ode.solve((t, y) => neg(y), array(1), array([0, 1])).ys; // [1, 0.368]
 */
export function solve<Y, Ts extends NDArray | readonly number[], G = unknown>(
  f: (t: NDArray<[]>, y: Arrays<G, Y>) => unknown,
  y0: Y,
  ts: Ts,
  options?: OdeOptions,
): OdeSolution<Trajectory<G, Y, Ts>>;
export function solve(f: TreeFunction, y0: unknown, ts: unknown, options?: OdeOptions): unknown {
  checkFunction(CALLER, f);
  const given = checkOptions(CALLER, options, ["stiff", "rtol", "atol", "maxSteps"]);
  const isStiff = checkFlag(CALLER, "stiff", given.stiff);
  const maxSteps = Math.min(checkSetting(CALLER, "maxSteps", given.maxSteps ?? 100_000, POSITIVE_COUNT), MOST_STEPS);
  return staged(CALLER, () => {
    const type = unknownOf(CALLER, "y0", y0, (y) => invoke(CALLER, f, [wrap(literal(0, "float64"), FRACTION), y]));
    const { leaves, precision } = type;
    if (leaves.length === 0) throw new ShapeError(`${CALLER}: y0 holds no array`);
    const times = timesOf(ts, finestOf(leaves));
    // A float64 time is weak beside a state that it would otherwise widen.
    const isWeak =
      times.dtype === "float64" && leaves.some(({ weakness, dtype }) => weakness || realDTypeOf(dtype) !== "float64");
    const { graph, captured } = forDerivatives(Number(isStiff), () =>
      traceClosure([{ shape: [], dtype: times.dtype }, ...leaves], ([t, ...y]) =>
        valuesLike(
          CALLER,
          "f(t, y)",
          type,
          invoke(CALLER, f, [wrap(t, isWeak ? FRACTION : undefined), rebuild(type, y)]),
        ),
      ),
    );
    const { pack, unpack } = packingOf(leaves, isStiff);
    const rates: Rates = (t, y) => pack(inline(graph, [...captured, valueOf(t), ...unpack(y)]));
    const integration = {
      caller: CALLER,
      method: isStiff ? rodas(CALLER, precision) : DORMAND_PRINCE,
      maxSteps,
      spreadsNaN: isStiff || graph.nodes.some(({ op }) => mayContract(op)),
      rtol: Math.max(
        checkSetting(CALLER, "rtol", given.rtol ?? DEFAULTS[precision].rtol, NON_NEGATIVE),
        4 * EPSILON[precision],
      ),
      atol: pack(absoluteTolerances(given.atol ?? DEFAULTS[precision].atol, type)),
    };
    const { ys, converged, steps } = integrate(integration, rates, pack(type.values), times);
    const stacks = vmap((state: NDArray[]) => unpack(state).map((leaf) => wrap(leaf)))([...ys]);
    return { ys: rebuild(type, stacks.map(valueOf)), converged, steps };
  });
}
