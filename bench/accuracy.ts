/**
 * Prints the worst error of each float function on a backend, as a Markdown table.
 *
 *     node build/bench/accuracy.js [backend] [--samples 200000] [--only tanh]
 */
import * as cotangent from "cotangent";
import { parseArgs } from "node:util";
import { worstError, type Worst } from "./exact.js";
import { isFarAngle, MEASURED, samplesOf, staysNormal, type FloatType, type Measured } from "./ulps.js";

type BackendName = Parameters<typeof cotangent.useBackend>[0];

const SUSPECTS = 200;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { samples: { type: "string", default: "200000" }, only: { type: "string" } },
});
const backend = (positionals[0] ?? "wasm") as BackendName;
const functions = MEASURED.filter((fn) => fn === (values.only ?? fn));
const count = Number(values.samples);
if (functions.length === 0) throw new Error(`accuracy: --only is ${values.only}; give one of ${MEASURED.join(", ")}`);
if (!Number.isInteger(count) || count < 1) throw new Error(`accuracy: --samples is ${values.samples}; give a count`);

/** A GPU has no float64 of its own, flushes denormals, and need not keep the sign of a zero. */
const isGpu = backend !== "wasm" && backend !== "reference";
const dtypes: FloatType[] = isGpu ? ["float32"] : ["float32", "float64"];

async function evaluate(
  on: BackendName,
  fn: Measured,
  dtype: FloatType,
  samples: number[][],
): Promise<ArrayLike<number>> {
  await cotangent.useBackend(on);
  const columns = samples[0].map((_, k) =>
    cotangent.array(
      samples.map((operands) => operands[k]),
      { dtype },
    ),
  );
  const apply = { ...cotangent, ...cotangent.special }[fn] as (...operands: cotangent.NDArray[]) => cotangent.NDArray;
  return apply(...columns).data();
}

async function measure(fn: Measured, dtype: FloatType): Promise<Worst> {
  const samples = samplesOf(fn, dtype, count);
  const found = await evaluate(backend, fn, dtype, samples);
  const reference = await evaluate("reference", fn, "float64", samples);
  const trials = samples
    .map((operands, i) => ({ operands, found: found[i], reference: reference[i] }))
    .filter((trial) => !isGpu || (staysNormal(fn, trial.operands, trial.reference) && !isFarAngle(fn, trial.operands)));
  return worstError(fn, dtype, trials, SUSPECTS);
}

const printRow = (cells: readonly string[]): void => console.log(`| ${cells.join(" | ")} |`);

const heading = ["Function", ...dtypes.flatMap((dtype) => [dtype, "at"])];
printRow(heading);
printRow(heading.map(() => "---"));
for (const fn of functions) {
  const cells: string[] = [];
  for (const dtype of dtypes) {
    const { ulps, operands } = await measure(fn, dtype);
    cells.push(ulps.toFixed(1), operands.join(", "));
  }
  printRow([`\`${fn}\``, ...cells]);
}
