/** What `checkGrads` says. */
import { showRows, showValue, type Failure } from "../failure.js";
import { showCulprit, type Culprit } from "../inspect/culprit.js";
import { showPlace, type Place } from "../leaves.js";
import type { Mode } from "./derivative.js";
import type { Entry, Fault, Outcome, Skip } from "./orders.js";

/** A fault that `checkGrads` found. */
export interface GradFailure extends Failure {
  /**
   * A `"derivative"` differs from the numerical one. A `"transpose"` differs from forward mode. A `"value"` is a result
   * that a custom rule computes differently from its function. A fault of `"linearity"` is a rule whose result does not
   * scale with its tangent or cotangent. `"unchecked"` means that nothing could be compared.
   */
  readonly kind: "derivative" | "transpose" | "value" | "linearity" | "unchecked";
  /** The mode that disagrees. */
  readonly mode: Mode;
  /** Every mode that was applied, the innermost first. There are `order` of them. */
  readonly modes: readonly Mode[];
  readonly order: number;
  /** The worst element of the Jacobian. A side is missing where only a sum over many elements shows the fault. */
  readonly input: Place | undefined;
  readonly output: Place | undefined;
  /** What the rules give. */
  readonly actual: number;
  /** What they should give, and the estimated error of that. */
  readonly expected: number;
  readonly error: number;
  readonly seed: number;
  /** The first custom rule, or else the first operation, that fails the same check on its own. */
  readonly culprit: Culprit | undefined;
}

/** What `checkGrads` checked, and what it could not. */
export interface GradReport {
  /** Each mix of modes that was checked, the innermost first. */
  readonly checked: readonly (readonly Mode[])[];
  /** How many slopes agreed with differences. */
  readonly comparisons: number;
  /** What could not be checked at the given point, with the first case of each reason. */
  readonly skipped: readonly { readonly reason: Skip["reason"]; readonly message: string }[];
}

const showOutput = ({ output }: Entry): string => (output ? showPlace(output) : "a random sum of the outputs");
const showInput = ({ input }: Entry): string => (input ? `by ${showPlace(input)}` : "along a random direction");

function showSkip(skip: Skip): string {
  const derivative = `the derivative of ${showOutput(skip)} ${showInput(skip)}`;
  const messages: Record<Skip["reason"], string> = {
    kink: `${derivative} is at a kink or a jump, so a point close by was checked instead`,
    edge: `${derivative} is at the edge of the function's domain, so a point close by was checked instead`,
    noise: `${derivative} is lost in rounding errors, even in float64`,
    notFinite: `${showOutput(skip)} is not finite, so the point is outside the function's domain; see findNonFinite`,
    noMode: skip.detail ?? "",
  };
  return messages[skip.reason];
}

export const reportOf = ({ checked, confirmed, skipped }: Outcome): GradReport => ({
  checked,
  comparisons: confirmed,
  skipped: skipped.map((skip) => ({ reason: skip.reason, message: showSkip(skip) })),
});

const EXTENTS: Record<Fault["extent"], string | undefined> = {
  around: undefined,
  onlyHere: "it is right close by, so a special case or a tie at exactly this point loses the slope",
  nearby: "the given point is on a kink or an edge, so these numbers are from a point close by",
};

/** The ratio of the two numbers, where it is simple enough to suggest a slip. */
function hintFor({ kind, actual, expected }: Fault): string | undefined {
  if (kind === "value") return undefined;
  if (kind === "linearity") return "multiply each slope by the tangent or cotangent, and do nothing else to that";
  if (!Number.isFinite(actual)) return "findNonFinite names the operation that first makes this";
  const ratio = Number((actual / expected).toPrecision(6));
  if (ratio === -1) return "the sign is wrong";
  if (actual === 0) return "no derivative gets through here";
  const isSimple = [ratio, Number((1 / ratio).toPrecision(5))].some((x) => Number.isInteger(x) && Math.abs(x) <= 1000);
  return isSimple && Number.isFinite(ratio) ? `it is ${ratio} times what it should be` : undefined;
}

export function failureOf(fault: Fault, seed: number, culprit: Culprit | undefined): GradFailure {
  const { kind, modes, input, output, actual, expected, error } = fault;
  const [mode, order] = [modes[modes.length - 1], modes.length];
  const subject = `${modes.toReversed().join(" over ")} mode`;
  const [headline, source] = {
    derivative: [`${subject} gives a wrong derivative of order ${order}`, "numerical"],
    transpose: [`${subject} is not the transpose of forward mode, at order ${order}`, "forward mode"],
    value: [`${subject} changes the function's value, at order ${order}`, "plain call"],
    linearity: [
      `${subject} is not linear in its ${mode === "forward" ? "" : "co"}tangent, at order ${order}`,
      "if linear",
    ],
  }[kind];
  const rows = showRows([
    ["element", kind === "value" ? showOutput(fault) : `${showOutput(fault)}, ${showInput(fault)}`],
    [`${mode} mode`, showValue(actual)],
    [source, showValue(expected) + (error > 0 ? ` ± ${showValue(error, 1)}` : "")],
    ["at fault", culprit && showCulprit(culprit)],
    ["hint", hintFor(fault)],
    ["note", EXTENTS[fault.extent]],
    ["seed", String(seed)],
  ]);
  const message = [`checkGrads: ${headline}`, ...rows].join("\n");
  return { kind, mode, modes, order, input, output, actual, expected, error, seed, culprit, message };
}

export function uncheckedFailure({ checked, skipped }: GradReport, seed: number): GradFailure {
  const [modes] = checked;
  const reasons = skipped.map(({ message }) => `  ${message}`);
  return {
    kind: "unchecked",
    mode: modes[0],
    modes,
    order: 1,
    input: undefined,
    output: undefined,
    actual: NaN,
    expected: NaN,
    error: NaN,
    seed,
    culprit: undefined,
    message: ["checkGrads: no derivative could be checked at these arguments", ...reasons].join("\n"),
  };
}
