/** How much a plan computes, told from the plan alone, so that no choice made by it differs from run to run. */
import { hasOneResult } from "../../core/approximation.js";
import { sizeOf } from "../../core/shape.js";
import { blocksOf, exprsOf, inOrder, isKernel } from "./inspect.js";
import type { Expr, Kernel, Step } from "./plan.js";

/** Against a load or an addition: a polynomial with its range reduction, and one comparison of a sort, with its branch. */
const MATH_FUNCTION = 24;
const COMPARISON = 16;

const costOf = (expr: Expr): number =>
  expr.kind === "apply" && !hasOneResult(expr.fn, expr.dtype) ? MATH_FUNCTION : 1;

function workPerPoint(kernel: Kernel): number {
  if (kernel.kind === "sort") return COMPARISON * Math.log2(kernel.extents[1]);
  if (kernel.kind === "cumulate" || kernel.kind === "contract") return 1;
  return inOrder(exprsOf(kernel)).reduce((total, expr) => total + costOf(expr), 1);
}

/** About how many operations on elements the steps do at most, if each `while` has this many iterations. */
export function workOf(steps: readonly Step[], iterations = Infinity): number {
  const own = (step: Step): number => {
    if (isKernel(step)) return sizeOf(step.extents) * workPerPoint(step);
    const inner = 1 + workOf(blocksOf(step).flat(), iterations);
    return inner * (step.kind === "repeat" ? step.count : step.kind === "while" ? iterations : 1);
  };
  return steps.reduce((total, step) => total + own(step), 0);
}
