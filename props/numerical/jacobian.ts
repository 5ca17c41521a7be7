/** Derivatives from function values alone. */
import { runWhenLoaded } from "../../core/backend.js";
import { allocate, encoded, isComplex, isFloat, partsIn } from "../../core/dtype.js";
import { DTypeError, ShapeError } from "../../core/errors.js";
import type { NDArray } from "../../core/ndarray.js";
import { FRACTION, wrap } from "../../core/operand.js";
import { checkOptions } from "../../core/options.js";
import { range, showType, sizeOf } from "../../core/shape.js";
import { HostStorage, Tensor } from "../../core/tensor.js";
import { resultTypes } from "../../core/typing.js";
import { leafPaths, unflatten } from "../../core/tree.js";
import type { Tree } from "../../core/types/tree.js";
import type { NoOptions, Options } from "../../core/types/verdict.js";
import { checkArgnums, differentiated, type Argnums } from "../../transforms/api/arguments.js";
import { checkFunction, type TreeFunction, type TreeType } from "../../transforms/api/boundary.js";
import type { Grad, GradFault, Jacobian } from "../../transforms/types/derivative.js";
import type { ArgnumsOf, FittingArguments, Selected, Traceable, Unless } from "../../transforms/types/function.js";
import { joined } from "../leaves.js";
import { slopesAlong } from "./extrapolate.js";
import { neighbourhoods, type Line } from "./line.js";
import { traceSubject, type TracedSubject } from "./subject.js";
import { axisVector } from "./vectors.js";

/** The options of `numericalGrad` and `numericalJacobian`. */
export interface NumericalOptions {
  /** Which argument to differentiate by, or a list of them for a list of results. The first, by default. */
  readonly argnums?: Argnums;
}

const FIRST_STEP = 2 ** -14;
const AGREEMENT = 1e-7;

/** Every output's slope: from four evaluations where they look like a parabola's, and otherwise from the ladder. */
function slopesOf(line: Line): Float64Array {
  const step = FIRST_STEP * line.reach;
  const [farBehind, behind, ahead, farAhead] = [-2, -1, 1, 2].map((multiple) => line.at(multiple * step));
  const unsettled: number[] = [];
  const slopes = line.value.map((value, i) => {
    if (!Number.isFinite(value)) return NaN;
    const [rise, farRise] = [ahead[i] - behind[i], farAhead[i] - farBehind[i]];
    const [bend, farBend] = [ahead[i] + behind[i] - 2 * value, farAhead[i] + farBehind[i] - 2 * value];
    const allowed = AGREEMENT * Math.abs(rise) + 32 * Number.EPSILON * Math.abs(value);
    if (!(Math.max(Math.abs(farRise - 2 * rise), Math.abs(farBend - 4 * bend)) <= allowed)) unsettled.push(i);
    return (8 * rise - farRise) / (12 * step);
  });
  if (unsettled.length > 0) slopesAlong(line, unsettled).forEach(({ value }, k) => (slopes[unsettled[k]] = value));
  return slopes;
}

/** One block for each output and input, in row-major order. */
function blocksOf(caller: string, subject: TracedSubject): HostStorage[] {
  const { given, outputs } = subject;
  const { point, scales, along } = neighbourhoods(subject)(joined(caller, given));
  const blocks = outputs.map((out) =>
    given.map(({ shape, dtype }) => allocate(dtype, sizeOf([...out.shape, ...shape]))),
  );
  let position = 0;
  given.forEach(({ shape, dtype }, input) => {
    const width = sizeOf(shape) * partsIn(dtype);
    for (const column of range(width)) {
      const scale = scales[position];
      const slopes = slopesOf(along(axisVector(point.length, position++, scale)));
      // The gradient by x + iy is ∂/∂x - i ∂/∂y.
      const sign = isComplex(dtype) && column % 2 === 1 ? -1 : 1;
      let next = 0;
      for (const { [input]: block } of blocks) {
        for (let place = column; place < block.length; place += width)
          block[place] = encoded((sign * slopes[next++]) / scale, dtype);
      }
    }
  });
  return blocks.flat().map((block) => new HostStorage(block));
}

function numerical(
  caller: string,
  f: TreeFunction,
  options: NumericalOptions | undefined,
  checkResult: (result: TreeType) => void,
): (...args: unknown[]) => unknown {
  checkFunction(caller, f);
  const { argnums = 0 } = checkOptions(caller, options, ["argnums"]);
  checkArgnums(caller, "argnums", argnums);
  return (...args) => {
    const by = differentiated(caller, args, argnums);
    const subject = traceSubject(caller, f, args, argnums);
    const { def, leaves } = subject.result;
    checkResult(subject.result);
    const stray = leaves.findIndex(({ dtype }) => !isFloat(dtype));
    if (stray >= 0) {
      const path = leafPaths(def, "result")[stray];
      throw new DTypeError(`${caller}: ${path} should be a float, but is ${showType(leaves[stray])}`);
    }
    const types = leaves.map((out) =>
      by.leaves.map((arg) => resultTypes({ name: "broadcast", shape: [...out.shape, ...arg.shape] }, [arg])[0]),
    );
    const needed = [...subject.fixed, ...subject.given].map(({ storage }) => storage);
    const blocks = runWhenLoaded(needed, types.flat().length, () => blocksOf(caller, subject));
    const rows = types.map((row, i) =>
      row.map((type, j) => wrap(new Tensor(type, blocks[i * row.length + j]), by.leaves[j].weakness && FRACTION)),
    );
    return unflatten(
      def,
      rows.map((row) => unflatten(by.def, row)),
    );
  };
}

/**
 * What `grad` gives, from values of `f` in float64 and no derivative rule. It takes about four evaluations for each
 * element of the argument. Values under `stopGradient` stay as they are at the given point.
 * @example numericalGrad((x) => sum(square(x)))(array([1, 2, 3])); // [2, 4, 6]
 */
export function numericalGrad<F extends Traceable, const O extends NumericalOptions = NoOptions, G = unknown>(
  f: Unless<"numericalGrad", GradFault<G, F, O>, F>,
  options?: Options<G, "numericalGrad", O, NumericalOptions>,
): Grad<G, F, O>;
export function numericalGrad(f: TreeFunction, options?: NumericalOptions): (...args: unknown[]) => unknown {
  return numerical("numericalGrad", f, options, ({ def, leaves }) => {
    if (def.kind === "leaf" && leaves[0].shape.length === 0) return;
    const found = def.kind === "leaf" ? showType(leaves[0]) : "a tree";
    throw new ShapeError(
      `numericalGrad: the function should return a scalar, but returned ${found}; reduce it with sum, or use numericalJacobian`,
    );
  });
}

/**
 * What `jacrev` gives, found as `numericalGrad` finds a gradient.
 * @example numericalJacobian(square)(array([1, 2])); // [[2, 0], [0, 4]]
 */
export function numericalJacobian<
  Args extends readonly unknown[] = NDArray[],
  R extends Tree = Tree,
  const O extends NumericalOptions = NoOptions,
  G = unknown,
>(
  f: (...args: Args) => R,
  options?: Options<G, "numericalJacobian", O, NumericalOptions>,
): (...args: FittingArguments<G, Args>) => Jacobian<R, Selected<Args, ArgnumsOf<G, O>>, "reverse">;
export function numericalJacobian(f: TreeFunction, options?: NumericalOptions): (...args: unknown[]) => unknown {
  return numerical("numericalJacobian", f, options, () => {});
}
