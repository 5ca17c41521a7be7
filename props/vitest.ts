/** `cotangent/props/vitest`: importing it adds these matchers to `expect`, and makes `toEqual` compare arrays by value. */
import { isLeft, type Either } from "fp-ts/lib/Either.js";
// Unlike the next line, this one stays in the declarations, where the matchers' types need vitest's to come first.
import "vitest";
import { expect } from "vitest";
import { NDArray } from "../core/ndarray.js";
import { checkOptions } from "../core/options.js";
import { sameShape, showShape, type Shape } from "../core/shape.js";
import "../index.js";
import type { Traceable } from "../transforms/types/function.js";
import { verifyBackends, type CheckBackendsOptions } from "./compare/backends.js";
import { mismatch } from "./compare/close.js";
import { verifyJit, type CheckJitOptions } from "./compare/jit.js";
import { verifyVmap, type CheckVmapOptions } from "./compare/vmap.js";
import { checkTolerance, type Failure, type Tolerance } from "./failure.js";
import { verifyGrads, type CheckGradsOptions } from "./grads/check.js";

/** The matchers. Those that give a promise must be awaited. */
export interface CotangentMatchers {
  /** The function passes `checkGrads` at these arguments. */
  toHaveCorrectGrads(args: readonly unknown[], options?: CheckGradsOptions): Promise<void>;
  /** The function passes `checkVmap`. */
  toBatchLikeALoop(args: readonly unknown[], options?: CheckVmapOptions): Promise<void>;
  /** The function passes `checkJit`. */
  toAgreeUnderJit(args: readonly unknown[], options?: CheckJitOptions): Promise<void>;
  /** The function passes `checkBackends`. */
  toAgreeOnBackends(args: readonly unknown[], options?: CheckBackendsOptions): Promise<void>;
  /** The trees have the same shapes, and elements within `atol` (1e-8) + `rtol` (1e-5) of the expected ones. */
  toBeAllClose(expected: unknown, options?: Partial<Tolerance>): void;
  toHaveShape(shape: Shape): void;
}

declare module "vitest" {
  // oxlint-disable-next-line no-unused-vars -- Declarations merge only if their type parameters match.
  interface Assertion<T> extends CotangentMatchers {}
}

interface Outcome {
  readonly pass: boolean;
  readonly message: () => string;
}

/** `passed` is the message for a negated matcher. */
const outcome = (fault: string | undefined, passed: string): Outcome => ({
  pass: fault === undefined,
  message: () => fault ?? passed,
});

const checking =
  <O>(
    name: string,
    verify: (f: Traceable, args: readonly unknown[], options?: O) => Promise<Either<Failure, unknown>>,
  ) =>
  async (f: Traceable, args: readonly unknown[], options?: O): Promise<Outcome> => {
    const verdict = await verify(f, args, options);
    return outcome(isLeft(verdict) ? verdict.left.message : undefined, `expected the function to fail ${name}`);
  };

expect.extend({
  toHaveCorrectGrads: checking("checkGrads", verifyGrads),
  toBatchLikeALoop: checking("checkVmap", verifyVmap),
  toAgreeUnderJit: checking("checkJit", verifyJit),
  toAgreeOnBackends: checking("checkBackends", verifyBackends),
  toBeAllClose(actual: unknown, expected: unknown, options?: Partial<Tolerance>): Outcome {
    const { rtol = 1e-5, atol = 1e-8 } = checkOptions("toBeAllClose", options, ["rtol", "atol"]);
    checkTolerance("toBeAllClose", { rtol, atol });
    return outcome(mismatch(actual, expected, "received", { rtol, atol }), "expected the arrays to differ");
  },
  toHaveShape(actual: unknown, shape: Shape): Outcome {
    const found = actual instanceof NDArray ? `shape ${showShape(actual.shape)}` : "no array";
    const fits = actual instanceof NDArray && sameShape(actual.shape, shape);
    const fault = fits ? undefined : `expected shape ${showShape(shape)}, but received ${found}`;
    return outcome(fault, `expected another shape than ${showShape(shape)}`);
  },
});

expect.addEqualityTesters([
  (a: unknown, b: unknown): boolean | undefined =>
    a instanceof NDArray && b instanceof NDArray
      ? a.dtype === b.dtype && mismatch(a, b, "", { rtol: 0, atol: 0 }) === undefined
      : undefined,
]);
